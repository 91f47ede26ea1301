//! Faults: whom they strike, what they do, and how they end.

use super::app::{Affliction, Answer, App};
use super::calendar::Occurrence;
use super::engine::Engine;
use super::probe::Prober;
use super::queue::VmTimer;
use super::random::{Key, Purpose};
use super::vm::Vm;
use super::{Change, Note, Observer, Why, preemptible};
use crate::model::time::NEVER;
use crate::model::{Cure, Fault, Millis, Trigger, Victims};

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    #[inline(always)]
    pub(super) fn meet_fault(&mut self, fault: &Fault, occurrence: Occurrence, vms: &mut [Vm<P>]) {
        let Occurrence { event, key, slot } = occurrence;
        let Some(slot) = slot else { return self.meet_shock(fault, occurrence, vms) };
        let Some(vm) = self.running_in(slot, vms) else { return };
        let spared = fault.zone.is_some_and(|zone| zone != vm.zone)
            || matches!(&event.trigger, Trigger::Hazard(steps)
                if !preemptible::strikes_at(steps, vm.age(self.now), key));
        if !spared {
            self.strike(vm, fault, lasts(fault, key), key.to(Purpose::Repair));
        }
    }

    /// One event for the whole group, which may have many victims.
    fn meet_shock(
        &mut self,
        fault: &Fault,
        Occurrence { event, key, .. }: Occurrence,
        vms: &mut [Vm<P>],
    ) {
        let lasts = lasts(fault, key);
        if fault.cured_by == Cure::Nothing {
            return self.begin_shared_fault(fault, lasts, key, vms);
        }
        for slot in self.aim(fault, key.to(Purpose::Victims)) {
            match self.running_in(slot, vms) {
                Some(vm) => {
                    self.strike(vm, fault, lasts, key.to(Purpose::Repair).with(slot.into()))
                }
                None if matches!(event.trigger, Trigger::At(_)) => {
                    self.observer.note(self.now, Note::Missed)
                }
                None => {}
            }
        }
    }

    /// The slots that a shock aims at, in order. Each slot has a lot of its own, so a larger share
    /// or count strikes the same slots and more.
    fn aim(&self, fault: &Fault, key: Key) -> Vec<u32> {
        let in_scope = |zone: &usize| fault.zone.is_none_or(|only| only == *zone);
        let lot = |slot: u32| key.with(slot.into()).fraction();
        let slots = |beyond_share_too: bool| {
            (0..self.config.group.zones.len()).filter(in_scope).flat_map(move |zone| {
                let held = if beyond_share_too { self.slots.held_in(zone) } else { 0 };
                let places = held.max(self.group.share(zone));
                (0..places).map(move |place| self.slots.number(zone, place))
            })
        };
        let mut aimed: Vec<u32> = match fault.victims {
            Victims::All => slots(true).collect(),
            Victims::Share(share) => slots(true).filter(|&slot| lot(slot) < share).collect(),
            Victims::Slots(ref named) => {
                named.iter().copied().filter(|&slot| in_scope(&self.slots.zone(slot))).collect()
            }
            Victims::Count(count) => {
                let mut drawn: Vec<_> = slots(false).collect();
                drawn.sort_by_cached_key(|&slot| lot(slot).to_bits());
                drawn.truncate(count as usize);
                drawn
            }
        };
        aimed.sort_unstable();
        aimed
    }

    #[inline(always)]
    fn running_in<'v>(&self, slot: u32, vms: &'v mut [Vm<P>]) -> Option<&'v mut Vm<P>> {
        Some(&mut vms[self.slots.holder(slot)?]).filter(|vm| vm.status.is_running())
    }

    #[inline(always)]
    fn strike(&mut self, vm: &mut Vm<P>, fault: &Fault, lasts: Option<Millis>, cause: Key) {
        let kind = fault.kind;
        self.report(vm, Change::Fault(kind.name()), Why::Struck { kind, lasts });
        vm.blame(cause);
        vm.relapses.meet_new_fault();
        if kind.cuts_power() {
            return self.cut_power(vm);
        }
        let until = lasts.map_or(NEVER, |lasts| self.now + lasts);
        Affliction { kind, cure: fault.cured_by, zone: None, until }.add_to(&mut vm.afflictions);
        if lasts.is_some() {
            self.await_passing(vm);
        }
        self.update_app(vm);
    }

    /// The group finds out at its next status poll, or from a failed check.
    pub(super) fn cut_power(&mut self, vm: &mut Vm<P>) {
        if vm.is_powering_on() {
            vm.cancel(&[VmTimer::Stage]);
        }
        self.power_off(vm);
        self.update_app(vm);
        self.await_poll(vm);
    }

    fn await_passing(&mut self, vm: &mut Vm<P>) {
        let first = vm.afflictions.iter().map(|affliction| affliction.until).min();
        self.set_timer(vm, VmTimer::FaultPasses, first.unwrap_or(NEVER));
    }

    pub(super) fn let_faults_pass(&mut self, vm: &mut Vm<P>) {
        let now = self.now;
        self.clear(vm, |affliction| affliction.until <= now, "has passed by itself");
        self.await_passing(vm);
        self.update_app(vm);
    }

    #[inline(always)]
    pub(super) fn cure_by_restart(&mut self, vm: &mut Vm<P>) {
        self.clear(vm, |affliction| affliction.cure == Cure::Restart, "is cured by the stop");
    }

    #[inline(always)]
    fn clear(&mut self, vm: &mut Vm<P>, is_over: impl Fn(&Affliction) -> bool, how: &'static str) {
        while let Some(over) = vm.afflictions.iter().position(&is_over) {
            let kind = vm.afflictions.swap_remove(over).kind.name();
            self.report(vm, Change::Cleared, Why::Ended(kind, how));
        }
    }

    /// The faults of a VM's application: its own, and those of what it depends on.
    #[inline(always)]
    fn for_each_affliction(&self, vm: &Vm<P>, mut visit: impl FnMut(&Affliction)) {
        vm.afflictions.iter().for_each(&mut visit);
        self.conditions.shared_faults.iter().filter(|fault| fault.reaches(vm.zone)).for_each(visit);
    }

    /// When a VM would be well if nothing were done to it; 0 if nothing is wrong with it.
    #[inline(always)]
    pub(super) fn well_by_itself_at(&self, vm: &Vm<P>) -> Millis {
        let mut latest = 0;
        self.for_each_affliction(vm, |affliction| {
            if affliction.is_real() {
                latest = affliction.until.max(latest);
            }
        });
        latest
    }

    #[inline(always)]
    pub(super) fn app_of(&self, vm: &Vm<P>) -> App {
        if !vm.powered {
            return App::OFF;
        }
        let mut app = App::steady(if vm.booted {
            Answer::after(self.traffic.latency_of(vm))
        } else {
            Answer::REFUSAL
        });
        self.for_each_affliction(vm, |affliction| app.suffer(affliction.kind));
        app
    }

    /// Passes a change in a VM's application on to its probes and to the traffic.
    #[inline(always)]
    pub(super) fn update_app(&mut self, vm: &mut Vm<P>) {
        let app = self.app_of(vm);
        if app != vm.app {
            vm.app = app;
            self.reprobe(vm);
            self.update_route(vm);
        }
    }
}

#[inline(always)]
fn lasts(fault: &Fault, key: Key) -> Option<Millis> {
    fault.lasts.as_ref().map(|lasts| key.draw(Purpose::Lasts, lasts))
}
