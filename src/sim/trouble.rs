//! Tells an observer what keeps a VM from serving.

use super::checks::{Checker, Prober};
use super::diagnosis::Inspector;
use super::fleet::Vm;
use super::observer::{Activity, Inspect, Role, Route, Stage, Trouble};
use crate::model::{HealingAction, Status};
use crate::policy::Backlog;

impl<P: Prober> Inspect for Inspector<'_, P> {
    fn trouble(&self, index: usize) -> Option<Trouble> {
        let (vm, fails) = (&self.fleet[index], self.traffic.fails(index));
        let activity = match self.traffic.is_serving(index) {
            true if fails == 0.0 && !vm.is_new && !vm.cold => return None,
            true if fails == 0.0 && vm.cold => Activity::Serving(Stage::Warming),
            true => Activity::Serving(self.unnoticed(vm)),
            false if vm.status.is_running() => self.of_running(vm),
            false => self.in_transit(vm)?,
        };
        let role = match vm {
            Vm { leaving: true, .. } => Role::Leaving,
            Vm { is_new: true, .. } => Role::New,
            _ => Role::Member,
        };
        let answers = self.traffic.route(index) == Route::Answered;
        let (is_slow, event) = if answers { self.symptoms(vm) } else { (false, None) };
        let delays = if is_slow { 1.0 - fails } else { 0.0 };
        let cold = if activity.is_serving() { 1.0 - self.faults.app(index).capacity } else { 0.0 };
        Some(Trouble { zone: vm.zone, role, activity, fails, delays, cold, event })
    }

    #[inline(always)]
    fn sole_failing_vm(&self) -> Option<(usize, Stage)> {
        let index = self.traffic.sole_failing_vm()?;
        let vm = Some(&self.fleet[index]).filter(|vm| vm.status.is_running())?;
        let Activity::In(stage) = self.of_running(vm) else { return None };
        Some((index, stage))
    }

    fn backlog(&self, zone: usize) -> Backlog {
        self.group.backlog(zone)
    }

    fn vacancies(&self, zone: usize) -> u32 {
        self.group.vacancies(zone)
    }

    fn backlog_version(&self) -> u64 {
        self.group_version
    }

    fn traffic_share(&self, zone: usize) -> f64 {
        self.traffic.share(zone)
    }

    fn empty_zones_share(&self) -> f64 {
        self.traffic.stranded_share(|zone| self.group.share(zone) == 0)
    }

    fn is_overloaded(&self) -> bool {
        self.traffic.is_overloaded()
    }

    fn for_each_abandoned(&self, visit: &mut dyn FnMut(usize, f64)) {
        self.traffic.abandoned().for_each(|(vm, share)| visit(vm, share));
    }
}

impl<P: Prober> Inspector<'_, P> {
    /// For a VM that answers in rotation: whether a fault makes it late, and the event behind that
    /// or behind its errors.
    fn symptoms(&self, vm: &Vm) -> (bool, Option<u32>) {
        if !self.faults.may_have_any(vm.index()) {
            return (false, None);
        }
        let slow = self.faults.slowness(vm).filter(|it| it.0 > self.config.slo.max_latency);
        let event = slow.map(|(_, event)| event).or(self.faults.event_behind_errors(vm));
        (slow.is_some(), event.map(|event| event as u32))
    }

    /// The stage of a VM with a fault that no check is going to find.
    fn unnoticed(&self, vm: &Vm) -> Stage {
        if self.awaits_rollback(vm) { Stage::Rollback } else { Stage::NeverHealed }
    }

    #[inline(always)]
    fn of_running(&self, vm: &Vm) -> Activity {
        let is_failing = self.checks.is_failing(vm.index());
        if is_failing && self.heals() {
            return Activity::Failed;
        }
        Activity::In(if !vm.powered {
            self.noticing(true)
        } else if vm.template.broken || self.faults.recovers_at(vm) > 0 {
            match self.noticing(!is_failing && self.expects_verdict(vm, Checker::Group)) {
                Stage::NeverHealed => self.unnoticed(vm),
                stage => stage,
            }
        } else if !vm.booted {
            // With no check to wait for, a VM is called running while it still boots.
            Stage::Booting
        } else if vm.cold {
            Stage::Warming
        } else if self.traffic.route(vm.index()) == Route::Ejected {
            Stage::Opening
        } else {
            Stage::Overloaded
        })
    }

    #[inline(never)]
    fn in_transit(&self, vm: &Vm) -> Option<Activity> {
        Some(Activity::In(match vm.status {
            Status::Deleted => return None,
            Status::ClosingTraffic
            | Status::StoppingInstance
            | Status::UpdatingInstance
            | Status::DeletingInstance => Stage::Stopping,
            Status::Stopped => return Some(Activity::Stopped),
            _ if !vm.powered && !vm.is_powering_on(self.timers) => self.noticing(true),
            Status::CheckingHealth if self.faults.is_paused() => Stage::Paused,
            Status::CheckingHealth | Status::OpeningTraffic if self.is_stuck(vm) => {
                Stage::NeverHealed
            }
            Status::AwaitingWarmupDuration if vm.cold => Stage::Warming,
            Status::OpeningTraffic | Status::AwaitingWarmupDuration => Stage::Opening,
            _ => Stage::Booting,
        }))
    }

    /// The stage of a broken VM that the group has not acted on.
    fn noticing(&self, will_notice: bool) -> Stage {
        if self.faults.is_paused() {
            Stage::Paused
        } else if will_notice && self.heals() {
            Stage::Detecting
        } else {
            Stage::NeverHealed
        }
    }

    pub fn heals(&self) -> bool {
        self.config.group.settings.auto_healing_action != HealingAction::None
    }
}
