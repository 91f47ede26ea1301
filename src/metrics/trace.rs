//! Hands over a run as it goes, change by change, with the same figures as `measure` gives.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use super::Figures;
use super::tally::Tally;
use crate::model::Millis;

use crate::policy::{Hold, Operation, VmId, Wait};
use crate::sim::{Change, Level, Note, Observer, Runaway, Simulator, Why};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Entry {
    Row(Row),
    /// The group is at this level from now on.
    Level(Millis, Level),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Row {
    pub time: Millis,
    pub vm: Option<u32>,
    pub zone: Option<usize>,
    pub change: Change,
    pub reason: Why,
}

type Sink<'a> = &'a mut dyn FnMut(Entry) -> ControlFlow<()>;

/// There are `waiting` rows only within `period`, as they are what costs in a large group.
/// If `sink` breaks, the run stops there and its figures mean nothing.
pub(crate) fn trace_explaining(
    period: Range<Millis>,
    simulator: &Simulator,
    seed: u64,
    run: u64,
    sink: Sink,
) -> Result<Figures, Runaway> {
    let config = simulator.config();
    let tracer = Tracer {
        tally: Tally::new(config),
        sink,
        flow: ControlFlow::Continue(()),
        period,
        level: None,
        waiting: BTreeSet::new(),
    };
    let (tracer, ending) = simulator.run(seed, run, tracer)?;
    Ok(tracer.tally.finish(config, ending))
}

struct Tracer<'a> {
    tally: Tally,
    sink: Sink<'a>,
    flow: ControlFlow<()>,
    period: Range<Millis>,
    level: Option<Level>,
    /// A wait gets a row when it begins.
    waiting: BTreeSet<(usize, Option<VmId>, Operation, Hold)>,
}

impl Tracer<'_> {
    fn send(&mut self, entry: Entry) {
        if self.flow.is_continue() {
            self.flow = (self.sink)(entry);
        }
    }

    fn send_row(
        &mut self,
        time: Millis,
        vm: Option<VmId>,
        zone: Option<usize>,
        change: Change,
        reason: Why,
    ) {
        self.send(Entry::Row(Row { time, vm: vm.map(VmId::number), zone, change, reason }));
    }
}

impl Observer for Tracer<'_> {
    fn note(&mut self, now: Millis, note: Note) {
        self.tally.note(now, note);
        match note {
            Note::Vm { vm, zone, change, why } => {
                self.send_row(now, Some(vm), Some(zone), change, why)
            }
            Note::Group { zone, change, why } => self.send_row(now, None, zone, change, why),
            Note::Retired { .. } | Note::Restarting { .. } | Note::Missed => {}
        }
    }

    fn span(&mut self, from: Millis, to: Millis, level: &Level) -> ControlFlow<()> {
        if self.level.replace(*level) != Some(*level) {
            self.send(Entry::Level(from, *level));
        }
        self.tally.span(from, to, level)?;
        self.flow
    }

    fn wants_waits(&self, now: Millis) -> bool {
        self.period.contains(&now)
    }

    fn waits(&mut self, now: Millis, waits: Vec<Wait>) {
        let identity = |wait: &Wait| (wait.zone, wait.vm, wait.operation, wait.hold);
        let known = std::mem::replace(&mut self.waiting, waits.iter().map(identity).collect());
        for wait in waits.into_iter().filter(|wait| !known.contains(&identity(wait))) {
            self.send_row(
                now,
                wait.vm,
                Some(wait.zone),
                Change::Waiting(wait.hold),
                Why::Held(wait),
            );
        }
    }
}
