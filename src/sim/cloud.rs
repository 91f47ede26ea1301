//! What befalls a whole group or zone: resizes, updates, outages, pauses and spikes.

use super::app::Affliction;
use super::engine::Engine;
use super::probe::Prober;
use super::queue::GroupTimer;
use super::random::{Key, Purpose};
use super::vm::{Template, Vm};
use super::{Change, Observer, Why};
use crate::model::time::NEVER;
use crate::model::{Cure, EventKind, Fault, Millis, Status, UpdateAction};
use crate::policy::ZoneState;

/// A state of affairs that passes after a time.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Condition {
    NoCapacity(usize),
    Outage(usize),
    Pause,
    Spike(f64),
}

impl Condition {
    /// Its zone, the kind of its event, and what to say when it begins and when it ends.
    fn describe(self) -> (Option<usize>, [&'static str; 3]) {
        match self {
            Self::NoCapacity(zone) => (
                Some(zone),
                [
                    "no_capacity",
                    "the zone has no room for preemptible VMs",
                    "the zone has room again",
                ],
            ),
            Self::Outage(zone) => {
                (Some(zone), ["zone_outage", "the zone is out", "the zone is back"])
            }
            Self::Pause => (None, ["pause", "the group is paused", "the group is resumed"]),
            Self::Spike(_) => (None, ["spike", "the demand spikes", "the spike is over"]),
        }
    }
}

#[derive(Default)]
pub(super) struct Conditions {
    /// Each with its end. A repeat only prolongs one.
    present: Vec<(Condition, Millis)>,
    /// Faults of something that the VMs depend on, which no restart cures.
    pub shared_faults: Vec<Affliction>,
}

impl Conditions {
    #[inline]
    fn has(&self, wanted: Condition) -> bool {
        self.present.iter().any(|(condition, _)| *condition == wanted)
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.has(Condition::Pause)
    }

    pub fn is_out(&self, zone: usize) -> bool {
        self.has(Condition::Outage(zone))
    }

    /// Of spikes that overlap, the highest holds.
    pub fn demand_factor(&self) -> f64 {
        let factors = self.present.iter().filter_map(|(condition, _)| match condition {
            Condition::Spike(factor) => Some(*factor),
            _ => None,
        });
        factors.reduce(f64::max).unwrap_or(1.0)
    }
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    #[inline(always)]
    pub(super) fn meet_event(&mut self, vms: &mut [Vm<P>]) {
        let Some(occurrence) = self.calendar.pop() else { return };
        match &occurrence.event.kind {
            EventKind::Fault(fault) => self.meet_fault(fault, occurrence, vms),
            kind => self.meet_group_event(kind, occurrence.key, vms),
        }
    }

    fn meet_group_event(&mut self, kind: &EventKind, key: Key, vms: &mut [Vm<P>]) {
        let draw = |lasts| key.draw(Purpose::Lasts, lasts);
        match kind {
            EventKind::Resize { size } => {
                self.group.resize(*size);
                self.announce_target("the group is resized");
            }
            EventKind::Update { action, broken } => {
                self.change_template(*action, *broken, key, vms)
            }
            EventKind::NoCapacity { zone, lasts } if self.config.group.preemptible => {
                let zones = zone.map_or(0..self.config.group.zones.len(), |zone| zone..zone + 1);
                zones.for_each(|zone| self.begin(Condition::NoCapacity(zone), draw(lasts), vms));
            }
            EventKind::ZoneOutage { zone, lasts } => {
                self.begin(Condition::Outage(*zone), draw(lasts), vms);
                self.black_out(*zone, key, vms);
            }
            EventKind::Pause { lasts } => self.begin(Condition::Pause, draw(lasts), vms),
            EventKind::Spike { factor, lasts } => {
                self.begin(Condition::Spike(*factor), draw(lasts), vms)
            }
            EventKind::NoCapacity { .. } | EventKind::Fault(_) => {}
        }
    }

    pub(super) fn adopt_target(&mut self) {
        self.level.target = self.group.target();
        let follows_at_once = self.config.group.auto_scale.is_none();
        self.set_slo_size(if follows_at_once { self.level.target } else { self.slo_size });
    }

    /// It is kept between the VMs that serve and the target. Demand needs a VM even at size 0.
    pub(super) fn set_slo_size(&mut self, size: u32) {
        self.slo_size = size.max(self.level.serving).min(self.level.target);
        let has_demand = self.config.load.is_some() && self.level.demand > 0.0;
        self.level.required = self.config.slo.min_serving.of(self.slo_size).max(has_demand.into());
    }

    pub(super) fn announce_target(&mut self, cause: &'static str) {
        self.has_news = true;
        if self.level.target != self.group.target() {
            self.adopt_target();
            self.report_for_group(None, Change::Target(self.level.target), Why::Because(cause));
        }
    }

    fn change_template(&mut self, action: UpdateAction, broken: bool, key: Key, vms: &mut [Vm<P>]) {
        self.template = Template { version: self.template.version + 1, broken };
        self.group.change_template(action);
        self.has_news = true;
        for vm in vms.iter_mut().filter(|vm| vm.exists_in(None)) {
            self.blame_by_slot(vm, key);
            if vm.status == Status::RunningActual {
                self.enter(vm, Status::RunningOutdated, Why::Because("the template has changed"));
            }
        }
    }

    fn black_out(&mut self, zone: usize, key: Key, vms: &mut [Vm<P>]) {
        for vm in vms.iter_mut().filter(|vm| vm.exists_in(Some(zone))) {
            if vm.powered || vm.is_powering_on() {
                self.report(vm, Change::Fault("zone_outage"), Why::Because("its zone loses power"));
                self.blame_by_slot(vm, key);
                self.cut_power(vm);
            }
        }
    }

    fn blame_by_slot(&self, vm: &mut Vm<P>, key: Key) {
        if let Some(slot) = self.slots.of(vm.index()) {
            vm.blame(key.to(Purpose::Repair).with(slot.into()));
        }
    }

    /// It holds for every VM of the group or zone, running or not, and for new ones too.
    pub(super) fn begin_shared_fault(
        &mut self,
        fault: &Fault,
        lasts: Option<Millis>,
        key: Key,
        vms: &mut [Vm<P>],
    ) {
        let Fault { kind, zone, .. } = *fault;
        let until = lasts.map_or(NEVER, |lasts| self.now + lasts);
        Affliction { kind, cure: Cure::Nothing, zone, until }
            .add_to(&mut self.conditions.shared_faults);
        for vm in vms.iter_mut().filter(|vm| vm.exists_in(zone)) {
            self.report(vm, Change::Fault(kind.name()), Why::Struck { kind, lasts });
            self.blame_by_slot(vm, key);
            self.update_app(vm);
        }
        self.await_next_end();
    }

    fn begin(&mut self, condition: Condition, lasts: Millis, vms: &mut [Vm<P>]) {
        let (zone, [kind, beginning, _]) = condition.describe();
        self.report_for_group(zone, Change::Fault(kind), Why::Lasts(beginning, lasts));
        let until = self.now + lasts;
        match self.conditions.present.iter_mut().find(|(other, _)| *other == condition) {
            Some((_, end)) => *end = until.max(*end),
            None => {
                self.conditions.present.push((condition, until));
                self.feel(condition, vms);
            }
        }
        self.await_next_end();
    }

    pub(super) fn let_conditions_pass(&mut self, vms: &mut [Vm<P>]) {
        let now = self.now;
        while let Some(over) = self.conditions.present.iter().position(|(_, end)| *end <= now) {
            let (condition, _) = self.conditions.present.remove(over);
            let (zone, [.., ending]) = condition.describe();
            self.report_for_group(zone, Change::Cleared, Why::Because(ending));
            self.feel(condition, vms);
        }
        while let Some(over) =
            self.conditions.shared_faults.iter().position(|fault| fault.until <= now)
        {
            let fault = self.conditions.shared_faults.remove(over);
            for vm in vms.iter_mut().filter(|vm| vm.exists_in(fault.zone)) {
                self.report(
                    vm,
                    Change::Cleared,
                    Why::Ended(fault.kind.name(), "has passed by itself"),
                );
                self.update_app(vm);
            }
        }
        self.await_next_end();
    }

    /// Passes on that a condition has begun or ended.
    fn feel(&mut self, condition: Condition, vms: &mut [Vm<P>]) {
        self.has_news = true;
        self.traffic.mark_changed();
        match condition {
            Condition::NoCapacity(zone) | Condition::Outage(zone) => {
                let state = if self.conditions.is_out(zone) {
                    ZoneState::Outage
                } else if self.conditions.has(Condition::NoCapacity(zone)) {
                    ZoneState::NoCapacity
                } else {
                    ZoneState::Available
                };
                self.group.set_zone_state(zone, state);
            }
            Condition::Pause => {
                let paused = self.conditions.is_paused();
                self.group.set_paused(paused);
                for vm in vms {
                    if paused { self.suspend_checks(vm) } else { self.resume_checks(vm) }
                }
            }
            Condition::Spike(_) => {}
        }
    }

    fn await_next_end(&mut self) {
        let Conditions { present, shared_faults } = &self.conditions;
        let ends = present
            .iter()
            .map(|(_, end)| *end)
            .chain(shared_faults.iter().map(|fault| fault.until));
        self.set_group_timer(GroupTimer::ConditionPasses, ends.min().unwrap_or(NEVER));
    }
}
