//! Follows the demand, the capacity and the queues through an overload.

use std::ops::ControlFlow;

use super::{Curve, Levels, Overload};
use crate::metrics::{GroupSnapshot, TraceEntry, trace};
use crate::model::Millis;
use crate::model::time::{HOUR, SECOND, seconds};
use crate::sim::{Runaway, Simulator};

/// Of a longer overload only the start is shown, or its steps would be too small to see.
const LONGEST_SHOWN: Millis = HOUR;
/// A growing queue is drawn in so many steps across the chart.
const SAMPLES: Millis = 800;

pub(super) fn record(
    (began, ended): (Millis, Millis),
    simulator: &Simulator,
    seed: u64,
    run: u64,
) -> Result<Overload, Runaway> {
    let shown = (ended - began).min(LONGEST_SHOWN);
    let margin = (shown / 10).max(5 * SECOND);
    let to = (began + shown + margin).min(simulator.config().duration);
    let levels = Levels { from: began.saturating_sub(margin), to, ..Levels::default() };
    let [attempts, capacity, waiting] = [(); 3].map(|()| Curve::default());
    let mut overload = Overload { began, ended, levels, attempts, capacity, waiting };
    let mut last = None;
    trace(0..0, simulator, seed, run, &mut |entry| {
        if let TraceEntry::Group(time, level) = entry {
            if time >= to {
                return ControlFlow::Break(());
            }
            last.replace((time, level)).inspect(|(from, last)| overload.add(*from, time, last));
        }
        ControlFlow::Continue(())
    })?;
    last.inspect(|(from, last)| overload.add(*from, to, last));
    Ok(overload)
}

impl Overload {
    fn add(&mut self, from: Millis, to: Millis, level: &GroupSnapshot) {
        let (first, queues) = (from.max(self.levels.from), level.queues);
        let gap = ((self.levels.to - self.levels.from) / SAMPLES).max(1);
        for time in (first..to).step_by(gap as usize) {
            self.levels.set(time, *level);
            self.attempts.set(time, level.demand * queues.attempts);
            self.capacity.set(time, queues.capacity);
            self.waiting.set(time, queues.waiting + queues.growth * seconds(time - from));
        }
    }
}
