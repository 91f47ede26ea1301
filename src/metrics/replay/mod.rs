//! Plays a run again and keeps what charts need of it, in a size that neither the length of the
//! run nor the size of the group can raise past a bound.

mod backlog;
mod curve;
mod lanes;
mod overload;
mod recording;
#[cfg(test)]
mod tests;
mod window;

use std::ops::{ControlFlow, Range};

pub(crate) use backlog::Backlog;
pub(crate) use curve::Curve;
pub(crate) use lanes::MOST_LANES;
pub(crate) use recording::{Incident, Lane, Levels, Note, Overload, Recording, VmState};
pub(crate) use window::Window;

use super::{Change, GroupSnapshot, TraceEntry, TraceRow, trace};
use crate::model::{Config, Millis, Status};
use crate::sim::{Runaway, Simulator};

pub(crate) fn record(simulator: &Simulator, seed: u64, run: u64) -> Result<Recording, Runaway> {
    let simulator = &*simulator.of_run(seed, run);
    let mut whole = Levels::new(0..simulator.config().duration, simulator.config());
    let figures = trace(0..0, simulator, seed, run, &mut |entry| {
        if let TraceEntry::Group(time, level) = entry {
            whole.set(time, level);
        }
        ControlFlow::Continue(())
    })?;
    let mut incident = None;
    if let Some(spell) = figures.worst_spell {
        let window = Window::around(spell, simulator, seed, run)?;
        incident = Some(record_window(window, simulator, seed, run)?);
    }
    let overload = figures.worst_overload.map(|it| overload::record(it, simulator, seed, run));
    let lost_traffic_share = Some(figures.lost_traffic_share);
    let vm_capacity = simulator.config().load.as_ref().map(|load| load.vm_capacity);
    Ok(Recording {
        run,
        whole,
        incident,
        lost_traffic_share,
        vm_capacity,
        overload: overload.transpose()?,
        backlog: backlog::record(&figures, simulator, seed, run)?,
    })
}

/// The lanes of a period that the caller has chosen.
pub(crate) fn record_period(
    period: Range<Millis>,
    simulator: &Simulator,
    seed: u64,
    run: u64,
) -> Result<Incident, Runaway> {
    let window = Window {
        spell: period.clone(),
        shown: period.clone(),
        onsets: Vec::new(),
        explained: period,
    };
    record_window(window, simulator, seed, run)
}

fn record_window(
    window: Window,
    simulator: &Simulator,
    seed: u64,
    run: u64,
) -> Result<Incident, Runaway> {
    let explained = window.explained.clone();
    let mut recorder = lanes::Recorder::new(window, simulator.config());
    trace(explained, simulator, seed, run, &mut |entry| recorder.take(entry))?;
    Ok(recorder.finish())
}

/// Whether a row only says that a VM is there when the run begins.
pub(crate) fn is_initial_row(row: &TraceRow) -> bool {
    row.time == 0
        && matches!(row.change, Change::Status(Status::RunningActual) | Change::Serving(true))
}

impl Levels {
    fn new(Range { start, end }: Range<Millis>, config: &Config) -> Self {
        let bad_share = config.slo.requests_alone.then(Curve::default);
        Self { from: start, to: end, bad_share, ..Self::default() }
    }

    fn set(&mut self, time: Millis, level: GroupSnapshot) {
        self.serving.set(time, level.serving.into());
        self.target.set(time, level.target.into());
        if let Some(bad_share) = &mut self.bad_share {
            bad_share.set(time, level.bad_share().min(1.0));
            self.down.set(time, (level.bad_share() > 0.0).into());
        } else {
            self.required.set(time, level.required.into());
            self.down.set(time, (level.serving < level.required).into());
        }
        self.demand.set(time, level.demand);
        self.lost_share.set(time, level.lost_share);
    }
}
