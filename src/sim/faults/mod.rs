//! What is wrong at present: with each application, with each zone, and with the whole group.

mod calendar;
mod victims;

pub(super) use calendar::{Calendar, Occurrence, Schedule};

use super::app::{Answer, App};
use super::fleet::Vm;
use super::observer::Condition;
use super::timers::{GroupTimer, Timer, Timers, VmTimer};
use crate::model::time::NEVER;
use crate::model::{Config, Cure, FaultKind, Millis};
use crate::policy::ZoneState;

/// A fault of an application, while it lasts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct ActiveFault {
    pub kind: FaultKind,
    pub cure: Cure,
    /// The zone that a shared fault is confined to.
    pub zone: Option<usize>,
    pub until: Millis,
    /// The index of the scenario's event that began it.
    pub event: usize,
}

impl ActiveFault {
    /// A repeat only prolongs the fault, so that a list never grows with time.
    #[inline(always)]
    fn add_to(self, faults: &mut Vec<Self>) {
        let Self { until, event, .. } = self;
        match faults.iter_mut().find(|other| Self { until, event, ..**other } == self) {
            Some(same) => same.until = same.until.max(self.until),
            None => faults.push(self),
        }
    }
}

#[derive(Clone)]
struct VmFaults {
    own: Vec<ActiveFault>,
    app: App,
}

impl VmFaults {
    const NONE: Self = Self { own: Vec::new(), app: App::OFF };
}

pub(super) struct Faults {
    vms: Vec<VmFaults>,
    /// Faults of something that the VMs depend on, which no restart cures.
    shared: Vec<ActiveFault>,
    /// Each with its end. A repeat only prolongs one.
    conditions: Vec<(Condition, Millis)>,
    cold_capacity: f64,
}

impl Faults {
    pub fn new(config: &Config) -> Self {
        Self {
            vms: vec![VmFaults::NONE; config.group.size as usize],
            shared: Vec::new(),
            conditions: Vec::new(),
            cold_capacity: config.application.as_ref().map_or(1.0, |it| it.cold_capacity),
        }
    }

    pub fn add_vm(&mut self, vm: usize) {
        self.vms.resize(self.vms.len().max(vm + 1), VmFaults::NONE);
        self.vms[vm] = VmFaults::NONE;
    }

    pub fn app(&self, vm: usize) -> &App {
        &self.vms[vm].app
    }

    /// Works out how a VM's application behaves, given its latency without faults. Returns whether
    /// that has changed.
    #[inline(always)]
    pub fn update_app(&mut self, vm: &Vm, latency: Millis) -> bool {
        let mut app = App::OFF;
        if vm.powered {
            app = App::steady(if vm.booted { Answer::after(latency) } else { Answer::REFUSAL });
            if vm.cold {
                app.capacity = self.cold_capacity;
            }
            self.visit(vm, |fault| app.apply_fault(fault.kind));
        }
        std::mem::replace(&mut self.vms[vm.index()].app, app) != app
    }

    /// When a VM would recover if nothing were done to it; 0 if nothing is wrong with it. Lost
    /// probes do not count, since the application is fine.
    #[inline]
    pub fn recovers_at(&self, vm: &Vm) -> Millis {
        let mut latest = 0;
        self.visit(vm, |fault| {
            if !matches!(fault.kind, FaultKind::Flaky { .. }) {
                latest = fault.until.max(latest);
            }
        });
        latest
    }

    pub fn may_have_any(&self, vm: usize) -> bool {
        !self.vms[vm].own.is_empty() || !self.shared.is_empty()
    }

    /// The event behind the first of a VM's faults.
    pub fn event_behind(&self, vm: &Vm) -> Option<usize> {
        let mut first = None;
        self.visit(vm, |fault| first = first.or(Some(fault.event)));
        first
    }

    /// The latency of a VM's slowest fault, and the event behind it.
    pub fn slowness(&self, vm: &Vm) -> Option<(Millis, usize)> {
        let mut slowest = None;
        self.visit(vm, |fault| {
            if let FaultKind::Slow { latency } = fault.kind {
                slowest = slowest.max(Some((latency, fault.event)));
            }
        });
        slowest
    }

    /// The event behind a VM's error rate.
    pub fn event_behind_errors(&self, vm: &Vm) -> Option<usize> {
        let (kind, mut event) =
            (FaultKind::HttpErrors { error_rate: self.app(vm.index()).error_rate }, None);
        self.visit(vm, |fault| event = event.or((fault.kind == kind).then_some(fault.event)));
        event
    }

    /// Visits a VM's own faults, and those of what it depends on.
    #[inline(always)]
    fn visit(&self, vm: &Vm, mut visit: impl FnMut(&ActiveFault)) {
        match &self.vms[vm.index()].own[..] {
            // The usual case needs no loop.
            [only] => visit(only),
            own => own.iter().for_each(&mut visit),
        }
        self.shared.iter().filter(|it| it.zone.is_none_or(|zone| zone == vm.zone)).for_each(visit);
    }

    #[inline(always)]
    pub fn add(&mut self, vm: usize, fault: ActiveFault, timers: &mut Timers) {
        fault.add_to(&mut self.vms[vm].own);
        if fault.until != NEVER {
            self.schedule_fault_end(vm, timers);
        }
    }

    /// Removes a fault whose time is over. Call it until there is none.
    pub fn pop_passed(&mut self, vm: usize, timers: &mut Timers) -> Option<FaultKind> {
        let passed = self.pop_if(vm, |fault| fault.until <= timers.now());
        if passed.is_none() {
            self.schedule_fault_end(vm, timers);
        }
        passed
    }

    /// Removes a fault that a restart cures. Call it until there is none.
    pub fn pop_cured(&mut self, vm: usize) -> Option<FaultKind> {
        self.pop_if(vm, |fault| fault.cure == Cure::Restart)
    }

    fn pop_if(&mut self, vm: usize, is_over: impl Fn(&ActiveFault) -> bool) -> Option<FaultKind> {
        let own = &mut self.vms[vm].own;
        Some(own.swap_remove(own.iter().position(is_over)?).kind)
    }

    fn schedule_fault_end(&self, vm: usize, timers: &mut Timers) {
        let first = self.vms[vm].own.iter().map(|fault| fault.until).min();
        timers.set(Timer::Vm(vm, VmTimer::FaultEnd), first.unwrap_or(NEVER));
    }

    /// It holds for every VM of the group or zone, running or not, and for new ones too.
    pub fn add_shared(&mut self, fault: ActiveFault, timers: &mut Timers) {
        fault.add_to(&mut self.shared);
        self.schedule_condition_end(timers);
    }

    /// Returns whether the condition is new, and not only prolonged.
    pub fn begin(&mut self, condition: Condition, until: Millis, timers: &mut Timers) -> bool {
        let same = self.conditions.iter_mut().find(|(other, _)| *other == condition);
        let is_new = same.map(|(_, end)| *end = until.max(*end)).is_none();
        self.conditions.extend(is_new.then_some((condition, until)));
        self.schedule_condition_end(timers);
        is_new
    }

    /// Removes a condition whose time is over. Call it until there is none, and then `pop_shared`.
    pub fn pop_condition(&mut self, now: Millis) -> Option<Condition> {
        let over = self.conditions.iter().position(|(_, end)| *end <= now)?;
        Some(self.conditions.remove(over).0)
    }

    /// Removes a shared fault whose time is over. Call it until there is none.
    pub fn pop_shared(&mut self, timers: &mut Timers) -> Option<ActiveFault> {
        let over = self.shared.iter().position(|fault| fault.until <= timers.now());
        if over.is_none() {
            self.schedule_condition_end(timers);
        }
        Some(self.shared.remove(over?))
    }

    fn schedule_condition_end(&self, timers: &mut Timers) {
        let ends = self.conditions.iter().map(|(_, end)| *end);
        let first = ends.chain(self.shared.iter().map(|fault| fault.until)).min();
        timers.set(Timer::Group(GroupTimer::ConditionEnd), first.unwrap_or(NEVER));
    }

    fn has(&self, wanted: Condition) -> bool {
        self.conditions.iter().any(|(condition, _)| *condition == wanted)
    }

    pub fn is_paused(&self) -> bool {
        self.has(Condition::Pause)
    }

    pub fn is_out(&self, zone: usize) -> bool {
        self.has(Condition::Outage(zone))
    }

    pub fn zone_state(&self, zone: usize) -> ZoneState {
        if self.is_out(zone) {
            ZoneState::Outage
        } else if self.has(Condition::NoCapacity(zone)) {
            ZoneState::NoCapacity
        } else {
            ZoneState::Available
        }
    }

    /// Of spikes that overlap, the highest counts.
    pub fn demand_factor(&self) -> f64 {
        let factors = self.conditions.iter().filter_map(|(condition, _)| match condition {
            Condition::Spike(factor) => Some(*factor),
            _ => None,
        });
        factors.reduce(f64::max).unwrap_or(1.0)
    }
}
