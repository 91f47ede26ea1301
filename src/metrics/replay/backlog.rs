//! Follows a broker's backlog around the longest wait.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::{Curve, Levels};
use crate::metrics::{Figures, GroupSnapshot, TraceEntry, trace};
use crate::model::Millis;
use crate::model::time::{MINUTE, SECOND, seconds};
use crate::sim::{Runaway, Simulator};

/// A slope is drawn in so many steps across the chart.
const SAMPLES: Millis = 800;

/// Of a backlog that took longer to build up than so many of its waits, only the end is shown.
const MOST_RISE: Millis = 50;

/// Part of a `Recording`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Backlog {
    pub longest_wait_s: f64,
    pub longest_at: Millis,
    pub allowed_wait_s: f64,
    pub levels: Levels,
    /// Jobs a second that the VMs can do.
    pub capacity: Curve,
    pub waiting: Curve,
    /// Of the oldest job.
    pub wait_s: Curve,
}

/// None if no job waited.
pub(super) fn record(
    figures: &Figures,
    simulator: &Simulator,
    seed: u64,
    run: u64,
) -> Result<Option<Backlog>, Runaway> {
    let config = simulator.config();
    let (Some(longest_wait_s), Some((began, longest_at)), Some(allowed)) =
        (figures.longest_wait_s, figures.worst_backlog, config.allowed_wait())
    else {
        return Ok(None);
    };
    let reach = ((longest_wait_s * SECOND as f64) as Millis).max(MINUTE);
    let rise = longest_at.saturating_sub(began).min(MOST_RISE * reach);
    let (from, to) = (longest_at.saturating_sub(rise + reach), longest_at + rise / 4 + 4 * reach);
    let levels = Levels { from, to: to.min(config.duration), ..Levels::default() };
    let (allowed_wait_s, to) = (seconds(allowed), levels.to);
    let mut backlog =
        Backlog { longest_wait_s, longest_at, allowed_wait_s, levels, ..Backlog::default() };
    let mut last = None;
    trace(0..0, simulator, seed, run, &mut |entry| {
        match entry {
            TraceEntry::Group(time, _) if time >= to => return ControlFlow::Break(()),
            TraceEntry::Group(time, level) => {
                last.replace((time, level)).inspect(|(from, last)| backlog.add(*from, time, last));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    last.inspect(|(from, last)| backlog.add(*from, to, last));
    Ok(Some(backlog))
}

impl Backlog {
    fn add(&mut self, from: Millis, to: Millis, level: &GroupSnapshot) {
        let gap = ((self.levels.to - self.levels.from) / SAMPLES).max(1);
        for time in (from.max(self.levels.from)..to).step_by(gap as usize) {
            let along = |first: f64, slope: f64| (first + slope * seconds(time - from)).max(0.0);
            self.levels.demand.set(time, level.demand);
            self.capacity.set(time, level.queues.capacity);
            self.waiting.set(time, along(level.queues.waiting, level.queues.growth));
            self.wait_s.set(time, along(level.backlog.wait_s, level.backlog.ageing));
        }
    }
}
