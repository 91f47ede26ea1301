//! Hands over a run as it goes, change by change, with the same figures as `measure` gives.

use std::ops::{ControlFlow, Range};

use super::Figures;
use super::meter::Meter;
use crate::model::time::seconds;
use crate::model::{Demand, Millis};
use crate::policy::{VmId, Wait};
use crate::sim::{
    Cause, Change, GroupSnapshot, Inspect, Observer, Runaway, SimEvent, Simulator, VmSnapshot,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TraceEntry {
    Row(TraceRow),
    /// The group is like this from now on.
    Group(Millis, GroupSnapshot),
    WaitEnded(Millis, Wait),
}

impl TraceEntry {
    pub fn time(&self) -> Millis {
        match *self {
            Self::Row(TraceRow { time, .. }) | Self::Group(time, _) | Self::WaitEnded(time, _) => {
                time
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TraceRow {
    pub time: Millis,
    pub vm: Option<u32>,
    pub zone: Option<usize>,
    pub change: Change,
    pub cause: Cause,
    /// Of the VM, except in a row that begins a wait.
    pub state: Option<VmSnapshot>,
}

type Sink<'a> = &'a mut dyn FnMut(TraceEntry) -> ControlFlow<()>;

/// There are `waiting` rows only within `period`, as they are slow to find in a large group.
/// If `sink` breaks, the run stops there and its figures mean nothing.
pub(crate) fn trace(
    period: Range<Millis>,
    simulator: &Simulator,
    seed: u64,
    run: u64,
    sink: Sink,
) -> Result<Figures, Runaway> {
    let simulator = simulator.of_run(seed, run);
    let config = simulator.config();
    let mut tracer = Tracer {
        meter: Meter::new(config),
        sink,
        flow: ControlFlow::Continue(()),
        period,
        demand: config.load.as_ref().map(|load| &load.demand),
        group: None,
    };
    let diagnosis = simulator.watch(seed, run, &mut tracer)?;
    Ok(tracer.meter.finish(config, diagnosis))
}

struct Tracer<'a> {
    meter: Meter,
    sink: Sink<'a>,
    flow: ControlFlow<()>,
    period: Range<Millis>,
    demand: Option<&'a Demand>,
    group: Option<GroupSnapshot>,
}

impl Tracer<'_> {
    fn send(&mut self, entry: TraceEntry) {
        if self.flow.is_continue() {
            self.flow = (self.sink)(entry);
        }
    }
}

impl Observer for Tracer<'_> {
    fn wants_a_look(&self) -> bool {
        self.meter.wants_a_look()
    }

    fn on_event(&mut self, time: Millis, event: SimEvent) {
        self.meter.on_event(time, event);
        let (vm, zone, change, cause, state) = match event {
            SimEvent::Vm { vm, change, cause } => {
                (Some(vm.id), Some(vm.zone), change, cause, Some(vm))
            }
            SimEvent::Group { zone, change, cause } => (None, zone, change, cause, None),
            SimEvent::WaitBegan(wait) => {
                (wait.vm, Some(wait.zone), Change::Waiting(wait.hold), Cause::Held(wait), None)
            }
            SimEvent::WaitEnded(wait) => return self.send(TraceEntry::WaitEnded(time, wait)),
            _ => return,
        };
        let vm = vm.map(VmId::number);
        self.send(TraceEntry::Row(TraceRow { time, vm, zone, change, cause, state }));
    }

    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        self.meter.on_harm(from, to, group, sim);
    }

    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()> {
        let mut time = from;
        while time < to {
            let step = self.demand.map(|demand| demand.step_at(time));
            let demand = step.map_or(group.demand, |step| step.level * group.spike);
            let mut level = GroupSnapshot { demand, ..*group };
            level.queues.waiting += level.queues.growth * seconds(time - from);
            if self.group.replace(level) != Some(level) {
                self.send(TraceEntry::Group(time, level));
            }
            time = step.map_or(to, |step| step.ends);
        }
        self.meter.on_span(from, to, group)?;
        self.flow
    }

    fn wants_waits(&self, now: Millis) -> bool {
        self.period.contains(&now)
    }
}
