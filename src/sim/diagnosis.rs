//! Looks at a group as its run ends, for healing that is stalled or looping. A wait that ends by
//! itself, such as for an outage or a shortage to be over, is neither.

use std::collections::BTreeSet;

use super::engine::Engine;
use super::probe::Prober;
use super::queue::VmTimer;
use super::vm::Vm;
use super::{Finding, Observer};
use crate::model::time::{MINUTE, NEVER};
use crate::model::{HealingAction, Millis, Status};
use crate::policy::{self, Hold, Reason, Wait};

/// A VM that fails within this time of running, with no new fault, has relapsed.
const SOON: Millis = 10 * MINUTE;
const RELAPSES_IN_A_LOOP: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ending {
    pub findings: Vec<Finding>,
    /// VMs that hold a slot and do not serve, with nothing under way that would change that.
    pub unhealed: u32,
}

/// How often in a row a VM, and those that it was created for, failed to come up and stay up.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Relapses {
    in_a_row: u32,
    /// The status whose deadline the last one missed; `None` if it failed while running.
    missed: Option<Status>,
    /// When it last relapsed or arrived.
    at: Millis,
    /// It has been running since `at` with neither a fault nor a failure.
    on_trial: bool,
}

impl Relapses {
    #[inline]
    pub fn arrive(&mut self, now: Millis) {
        if self.missed.take().is_some() {
            self.in_a_row = 0;
        }
        (self.at, self.on_trial) = (now, true);
    }

    #[inline]
    pub fn meet_new_fault(&mut self) {
        (self.in_a_row, self.on_trial) = (0, false);
    }

    #[inline]
    pub fn fail(&mut self, now: Millis) {
        if std::mem::take(&mut self.on_trial) {
            self.in_a_row = if now - self.at <= SOON { self.in_a_row + 1 } else { 0 };
            self.at = now;
        }
    }

    pub fn miss_deadline(&mut self, status: Status, now: Millis) {
        *self =
            Self { in_a_row: self.in_a_row + 1, missed: Some(status), at: now, on_trial: false };
    }

    /// What a VM that is created now inherits from one that was given up on.
    pub fn handed_down(self, now: Millis) -> Self {
        if now - self.at <= SOON { self } else { Self::default() }
    }

    pub fn or_worse(self, other: Self) -> Self {
        if other.in_a_row > self.in_a_row { other } else { self }
    }

    fn finding(self, is_running: bool, now: Millis) -> Option<Finding> {
        let goes_on = self.in_a_row >= RELAPSES_IN_A_LOOP && (!is_running || now - self.at <= SOON);
        goes_on.then(|| self.missed.map_or(Finding::FailureLoop, Finding::DeadlineLoop))
    }
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    pub(super) fn diagnose(&self, vms: &[Vm<P>]) -> Ending {
        let existing = || vms.iter().filter(|vm| vm.exists_in(None));
        let waits = policy::waits(&self.group);
        let is_idle = !existing().any(|vm| self.is_moving(vm));
        let awaits_the_cloud =
            waits.iter().any(|wait| matches!(wait.hold, Hold::Capacity | Hold::ZoneOutage));
        let is_still = is_idle && !awaits_the_cloud;
        // A zone that comes back frees no quota, unless a VM is on its way in or out.
        let needs_quota = is_idle
            && self.config.group.settings.max_unavailable == 0
            && existing().all(Vm::holds_a_slot);
        let rivals = existing().filter(|vm| vm.is_new && !vm.leaving && self.is_moving(vm));
        let zones_with_a_rival: BTreeSet<usize> = rivals.map(|vm| vm.zone).collect();

        let mut troubles: Vec<(Option<&Vm<P>>, Finding)> = Vec::new();
        for vm in existing() {
            match self.trouble_with(vm) {
                Some(Finding::Stuck(_)) if zones_with_a_rival.contains(&vm.zone) => {}
                finding => troubles.extend(finding.map(|finding| (Some(vm), finding))),
            }
        }
        for wait in waits {
            let vm = wait.vm.map(|vm| &vms[vm.index()]);
            let is_for_good = is_still || wait.hold == Hold::Quota && needs_quota;
            let is_healing = matches!(wait.reason, Reason::Unhealthy | Reason::ReplacesBroken(_));
            if is_for_good && !(is_healing && vm.is_some_and(|vm| self.will_recover(vm))) {
                troubles.push((vm, held(wait)));
            }
        }

        // With all at a standstill, a failed VM whose replacement is stuck is not being healed either.
        let failed =
            existing().filter(|vm| is_still && !troubles.is_empty() && vm.failing_checks > 0);
        let failed = failed.filter(|vm| !self.will_recover(vm));
        let troubled = troubles.iter().filter_map(|(vm, _)| *vm).chain(failed);
        let unhealed: BTreeSet<_> =
            troubled.filter(|vm| vm.holds_a_slot() && !vm.serving).map(|vm| vm.id).collect();
        let findings = troubles.iter().map(|(_, finding)| *finding);
        let findings: BTreeSet<_> = findings.chain(self.trouble_with_scaling()).collect();
        Ending { findings: findings.into_iter().collect(), unhealed: unhealed.len() as u32 }
    }

    fn trouble_with_scaling(&self) -> Option<Finding> {
        let since = self.scaler.as_ref()?.misled_since()?;
        let window = self.config.group.auto_scale?.measurement_duration;
        let is_stalled = self.now - since > SOON + window && !self.conditions.is_paused();
        is_stalled.then_some(Finding::ScalerMisled)
    }

    /// Whether a VM is on its way to running or to being gone, or is about to be found down.
    fn is_moving(&self, vm: &Vm<P>) -> bool {
        let is_at_rest = vm.status.is_running() && vm.powered || vm.status == Status::Stopped;
        !is_at_rest && self.trouble_with(vm).is_none()
    }

    /// Whether a running VM has a fault that will pass by itself.
    fn will_recover(&self, vm: &Vm<P>) -> bool {
        vm.status.is_running()
            && !vm.template.broken
            && (1..NEVER).contains(&self.well_by_itself_at(vm))
    }

    fn trouble_with(&self, vm: &Vm<P>) -> Option<Finding> {
        if self.conditions.is_paused() {
            return (!vm.serving && vm.holds_a_slot()).then_some(Finding::Paused);
        }
        let heals = self.config.group.settings.auto_healing_action != HealingAction::None;
        let stall = match vm.status {
            Status::CheckingHealth | Status::OpeningTraffic => {
                self.is_stuck(vm).then_some(Finding::Stuck(vm.status))
            }
            Status::Stopped => (!heals).then_some(Finding::HealingOff),
            status if !status.is_running() || vm.serving || !vm.powered => None,
            _ if self.will_recover(vm) => None,
            _ if vm.failing_checks > 0 => (!heals).then_some(Finding::HealingOff),
            _ if !vm.template.broken && self.well_by_itself_at(vm) != NEVER => None,
            _ if self.config.group.health_checks.is_empty() => Some(Finding::NoHealthCheck),
            _ => (!vm.expects_verdict(false)).then_some(Finding::CheckTooSoft),
        };
        stall.or(vm.relapses.finding(vm.status.is_running(), self.now))
    }

    /// For a VM that waits for a check: nothing is due that could let it go on.
    fn is_stuck(&self, vm: &Vm<P>) -> bool {
        let group = &self.config.group;
        let is_opening = vm.status == Status::OpeningTraffic;
        let deadline = match group.balancer {
            Some(balancer) if is_opening => balancer.max_opening_traffic_duration,
            _ => group.max_checking_health_duration,
        };
        let well_at = if vm.template.broken { NEVER } else { self.well_by_itself_at(vm) };
        let may_change =
            vm.awaits(VmTimer::Boot) && well_at != NEVER || (1..NEVER).contains(&well_at);
        deadline.is_none() && vm.powered && !may_change && !vm.expects_verdict(is_opening)
    }
}

fn held(wait: Wait) -> Finding {
    match wait.reason {
        Reason::Outdated | Reason::ReplacesOutdated(_) => Finding::UpdateHeld(wait.hold),
        _ => Finding::HealingHeld(wait.hold),
    }
}
