//! What the scenario's events do: faults, resizes, outages, pauses and spikes.

use super::Run;
use crate::model::time::NEVER;
use crate::model::{Cure, Distribution, EventKind, EventType, Fault, Millis, Trigger};
use crate::sim::checks::Prober;
use crate::sim::faults::{ActiveFault, Occurrence};
use crate::sim::observer::{Cause, Change, Condition, Observer, SimEvent};
use crate::sim::random::{Purpose, RngKey};
use crate::sim::timers::{Timer, VmTimer};

impl<O: Observer, P: Prober> Run<'_, O, P> {
    #[inline(always)]
    pub(super) fn on_scenario_event(&mut self) {
        let Some(occurrence) = self.calendar.pop() else { return };
        let (EventKind::Fault(fault), Some(slot)) = (&occurrence.event.kind, occurrence.slot)
        else {
            return self.on_group_event(occurrence);
        };
        if let Some(vm) = self.running_in(slot)
            && occurrence.hits(fault, &self.fleet[vm], self.now())
        {
            let (event, key) = (occurrence.event.item, occurrence.key.to(Purpose::Repair));
            self.fleet.relapses(vm).on_new_fault();
            self.apply_fault(vm, event, fault, occurrence.lasts(fault), key);
        }
    }

    #[inline(never)]
    fn on_group_event(&mut self, occurrence: Occurrence) {
        let (event, key) = (occurrence.event.item, occurrence.key);
        match &occurrence.event.kind {
            EventKind::Fault(fault) if fault.cured_by == Cure::Nothing => {
                self.on_shared_fault(fault, occurrence);
            }
            EventKind::Fault(fault) => self.on_group_fault(fault, occurrence),
            EventKind::Resize { size } => {
                self.controller.change().resize(*size);
                self.update_target(Cause::Resized { event });
            }
            EventKind::Update { action, broken, bad } => {
                self.release(*action, *broken, bad.as_ref(), occurrence);
            }
            EventKind::NoCapacity { zone, lasts, .. } => {
                for zone in zone.map_or(0..self.config.group.zones.len(), |zone| zone..zone + 1) {
                    self.begin_condition(Condition::NoCapacity(zone), lasts, occurrence);
                }
            }
            EventKind::ZoneOutage { zone, lasts } => {
                self.begin_condition(Condition::Outage(*zone), lasts, occurrence);
                self.for_each_vm_in(Some(*zone), |run, vm| {
                    if run.fleet[vm].powered || run.fleet[vm].is_powering_on(&run.timers) {
                        let change = Change::Fault(EventType::ZoneOutage);
                        run.report(vm, change, Cause::ZoneLostPower { event });
                        run.fleet.set_repair_key_by_slot(vm, key);
                        run.cut_power(vm);
                    }
                });
            }
            EventKind::Pause { lasts } => self.begin_condition(Condition::Pause, lasts, occurrence),
            EventKind::Spike { factor, lasts } => {
                self.begin_condition(Condition::Spike(*factor), lasts, occurrence);
            }
        }
    }

    /// One fault for the whole group, which may have many victims.
    fn on_group_fault(&mut self, fault: &Fault, occurrence: Occurrence) {
        let (event, lasts) = (occurrence.event, occurrence.lasts(fault));
        let share_of = |zone| self.controller.group().share(zone);
        for slot in occurrence.slots(fault, self.fleet.slots(), &share_of) {
            if let Some(vm) = self.running_in(slot) {
                let key = occurrence.key.to(Purpose::Repair).with(slot.into());
                self.fleet.relapses(vm).on_new_fault();
                self.apply_fault(vm, event.item, fault, lasts, key);
            } else if matches!(event.trigger, Trigger::At(_)) {
                self.observer.on_event(self.now(), SimEvent::FaultFoundNoVm);
            }
        }
    }

    fn on_shared_fault(&mut self, fault: &Fault, occurrence: Occurrence) {
        let (event, kind, lasts) = (occurrence.event.item, fault.kind, occurrence.lasts(fault));
        let until = lasts.map_or(NEVER, |lasts| self.now() + lasts);
        let active = ActiveFault { kind, cure: Cure::Nothing, zone: fault.zone, until, event };
        self.faults.add_shared(active, &mut self.timers);
        self.for_each_vm_in(fault.zone, |run, vm| {
            run.report(vm, Change::Fault(kind.event_type()), Cause::Fault { event, kind, lasts });
            run.fleet.set_repair_key_by_slot(vm, occurrence.key);
            run.update_app(vm);
        });
    }

    /// Applies the faults that are due now after a VM's boot, and waits for the next. They come with
    /// every boot, so a VM that fails of one has relapsed.
    #[inline(never)]
    pub(super) fn strike_after_boot(&mut self, vm: usize) {
        let Some(booted_at) = self.fleet[vm].booted_at else { return };
        let mut next = NEVER;
        for (delay, occurrence) in self.calendar.after_boot(&self.fleet[vm]) {
            let (event, due) = (occurrence.event, booted_at + delay);
            if due > self.now() {
                next = next.min(due);
            } else if let Some(fault) = event.kind.fault().filter(|_| due == self.now()) {
                let key = occurrence.key.to(Purpose::Repair);
                self.apply_fault(vm, event.item, fault, occurrence.lasts(fault), key);
            }
            if !self.fleet[vm].powered {
                return;
            }
        }
        self.timers.set(Timer::Vm(vm, VmTimer::AfterBoot), next);
    }

    #[inline(always)]
    fn apply_fault(
        &mut self,
        vm: usize,
        event: usize,
        fault: &Fault,
        lasts: Option<Millis>,
        key: RngKey,
    ) {
        let kind = fault.kind;
        self.report(vm, Change::Fault(kind.event_type()), Cause::Fault { event, kind, lasts });
        self.fleet.set_repair_key(vm, key);
        if kind.cuts_power() {
            return self.cut_power(vm);
        }
        let until = lasts.map_or(NEVER, |lasts| self.now() + lasts);
        let active = ActiveFault { kind, cure: fault.cured_by, zone: None, until, event };
        self.faults.add(vm, active, &mut self.timers);
        self.update_app(vm);
    }

    /// The group finds out at its next status poll, or from a failed check.
    pub(super) fn cut_power(&mut self, vm: usize) {
        self.fleet.power_off(vm, &mut self.timers);
        self.update_app(vm);
        self.checks.schedule_poll(&self.fleet[vm], &mut self.timers);
    }

    pub(super) fn end_faults(&mut self, vm: usize) {
        while let Some(kind) = self.faults.pop_passed(vm, &mut self.timers) {
            self.report(vm, Change::Cleared, Cause::FaultPassed(kind));
        }
        self.update_app(vm);
    }

    fn begin_condition(
        &mut self,
        condition: Condition,
        lasts: &Distribution,
        occurrence: Occurrence,
    ) {
        let (event, lasts) = (occurrence.event.item, occurrence.key.draw(Purpose::Lasts, lasts));
        let cause = Cause::ConditionBegan { event, condition, lasts };
        self.report_for_group(condition.zone(), Change::Fault(condition.event_type()), cause);
        if self.faults.begin(condition, self.now() + lasts, &mut self.timers) {
            self.on_condition_change(condition);
        }
    }

    pub(super) fn end_conditions(&mut self) {
        while let Some(condition) = self.faults.pop_condition(self.now()) {
            let cause = Cause::ConditionEnded(condition);
            self.report_for_group(condition.zone(), Change::Cleared, cause);
            self.on_condition_change(condition);
        }
        while let Some(fault) = self.faults.pop_shared(&mut self.timers) {
            self.for_each_vm_in(fault.zone, |run, vm| {
                run.report(vm, Change::Cleared, Cause::FaultPassed(fault.kind));
                run.update_app(vm);
            });
        }
    }

    fn on_condition_change(&mut self, condition: Condition) {
        let faults = &self.faults;
        let zones = (0..self.config.group.zones.len()).map(|zone| faults.zone_state(zone));
        self.controller.set_conditions(zones, faults.is_paused());
        self.traffic.set_outages(|zone| faults.is_out(zone));
        self.traffic.set_demand_factor(faults.demand_factor());
        if condition == Condition::Pause && faults.is_paused() {
            self.checks.pause(&mut self.timers);
        } else if condition == Condition::Pause {
            self.checks.resume(self.fleet.all(), |vm| *faults.app(vm), &mut self.timers);
            self.for_each_vm_in(None, |run, vm| run.traffic.revisit(vm));
        }
    }

    fn running_in(&self, slot: u32) -> Option<usize> {
        self.fleet.slots().holder(slot).filter(|&vm| self.fleet[vm].status.is_running())
    }

    pub(super) fn for_each_vm_in(
        &mut self,
        zone: Option<usize>,
        mut visit: impl FnMut(&mut Self, usize),
    ) {
        for vm in 0..self.fleet.all().len() {
            if self.fleet[vm].exists_in(zone) {
                visit(self, vm);
            }
        }
    }
}
