//! Looks at a group as its run ends, for healing that is stalled or looping. A wait that ends by
//! itself, such as for an outage or a shortage to be over, is neither.

use std::collections::BTreeSet;

use super::autoscaler::Autoscaler;
use super::checks::{Checker, Checks, Prober};
use super::faults::Faults;
use super::finding::Finding;
use super::fleet::{Fleet, SOON, Vm};
use super::timers::{GroupTimer, Timer, Timers, VmTimer};
use super::traffic::Traffic;
use crate::model::time::NEVER;
use crate::model::{Config, Status, Strategy};
use crate::policy::{Groups, Hold, Reason, Wait};

#[derive(Clone, Debug, Default)]
pub(crate) struct Diagnosis {
    pub findings: Vec<Finding>,
    /// VMs that hold a slot and do not serve, with nothing under way that would change that.
    pub unhealed: u32,
    pub events: u64,
    /// Its observer ended the run early.
    pub is_cut_short: bool,
}

/// A read-only view of the parts.
pub(super) struct Inspector<'a, P> {
    pub config: &'a Config,
    pub timers: &'a Timers,
    pub fleet: &'a Fleet<'a>,
    pub faults: &'a Faults,
    pub checks: &'a Checks<P>,
    pub traffic: &'a Traffic<'a>,
    pub group: &'a Groups,
    pub group_version: u64,
}

impl<P: Prober> Inspector<'_, P> {
    pub fn diagnose(&self, autoscaler: Option<&Autoscaler>, events: u64) -> Diagnosis {
        let vms = self.fleet.all();
        let existing = || vms.iter().filter(|vm| vm.exists_in(None));
        let waits = self.group.waits();
        let is_idle = !existing().any(|vm| self.is_moving(vm));
        let awaits_the_cloud =
            waits.iter().any(|wait| matches!(wait.hold, Hold::Capacity | Hold::ZoneOutage));
        let is_stalled = is_idle && !awaits_the_cloud;
        // A zone that comes back frees no quota, unless a VM is on its way in or out.
        let needs_quota = is_idle
            && self.config.group.settings.max_unavailable == 0
            && existing().all(Vm::holds_a_slot);
        let newcomers = existing().filter(|vm| vm.is_new && !vm.leaving && self.is_moving(vm));
        let zones_with_a_new_vm: BTreeSet<usize> = newcomers.map(|vm| vm.zone).collect();

        let mut problems: Vec<(Option<&Vm>, Finding)> = Vec::new();
        for vm in existing() {
            match self.problem_of(vm) {
                Some(Finding::Stuck(_)) if zones_with_a_new_vm.contains(&vm.zone) => {}
                finding => problems.extend(finding.map(|finding| (Some(vm), finding))),
            }
        }
        for wait in waits {
            let vm = wait.vm.map(|vm| &vms[vm.index()]);
            let is_permanent = is_stalled || wait.hold == Hold::Quota && needs_quota;
            let is_healing = matches!(wait.reason, Reason::Unhealthy | Reason::ReplacesBroken(_));
            if is_permanent && !(is_healing && vm.is_some_and(|vm| self.will_recover(vm))) {
                problems.push((vm, held(wait)));
            }
        }

        // When nothing moves, a failed VM whose replacement is stuck is not being healed either.
        let failed = existing()
            .filter(|vm| is_stalled && !problems.is_empty() && self.checks.is_failing(vm.index()));
        let failed = failed.filter(|vm| !self.will_recover(vm));
        let affected = problems.iter().filter_map(|(vm, _)| *vm).chain(failed);
        let unhealed: BTreeSet<_> = affected
            .filter(|vm| vm.holds_a_slot() && !self.traffic.is_serving(vm.index()))
            .map(|vm| vm.id)
            .collect();
        let is_misled = autoscaler.is_some_and(|it| it.misled_for(self.timers.now()) > SOON);
        let misled = (is_misled && !self.faults.is_paused()).then_some(Finding::ScalerMisled);
        let all_serve = existing().all(|vm| self.traffic.is_serving(vm.index()));
        let findings = problems
            .iter()
            .map(|(_, finding)| *finding)
            .filter(|finding| !(all_serve && finding.is_loop()));
        let findings: BTreeSet<_> = findings.chain(misled).collect();
        Diagnosis {
            findings: findings.into_iter().collect(),
            unhealed: unhealed.len() as u32,
            events,
            is_cut_short: self.timers.now() < self.timers.horizon(),
        }
    }

    /// Whether a VM is on its way to running or to being gone, or is about to be found down.
    fn is_moving(&self, vm: &Vm) -> bool {
        let is_at_rest = vm.status.is_running() && vm.powered || vm.status == Status::Stopped;
        !is_at_rest && self.problem_of(vm).is_none()
    }

    /// Whether a running VM has a fault that will pass by itself.
    fn will_recover(&self, vm: &Vm) -> bool {
        vm.status.is_running()
            && !vm.template.broken
            && (1..NEVER).contains(&self.faults.recovers_at(vm))
    }

    fn problem_of(&self, vm: &Vm) -> Option<Finding> {
        if self.faults.is_paused() {
            return (!self.traffic.is_serving(vm.index()) && vm.holds_a_slot())
                .then_some(Finding::Paused);
        }
        let heals = self.heals();
        let stall = match vm.status {
            Status::CheckingHealth | Status::OpeningTraffic => {
                self.is_stuck(vm).then_some(Finding::Stuck(vm.status))
            }
            Status::Stopped => (!heals).then_some(Finding::HealingOff),
            status
                if !status.is_running() || self.traffic.is_serving(vm.index()) || !vm.powered =>
            {
                None
            }
            _ if self.will_recover(vm) => None,
            _ if self.checks.is_failing(vm.index()) => (!heals).then_some(Finding::HealingOff),
            _ if !vm.template.broken && self.faults.recovers_at(vm) != NEVER => None,
            _ if self.awaits_rollback(vm) => None,
            _ if self.only_fails_requests(vm) => Some(Finding::ErrorsUnseen),
            _ if self.config.group.health_checks.is_empty() => Some(Finding::NoHealthCheck),
            _ if self.expects_verdict(vm, Checker::Group) => None,
            _ if self.config.group.is_blind() => Some(Finding::CheckBlind),
            _ => Some(Finding::CheckTooSoft),
        };
        stall.or(vm.relapses.finding(vm.status.is_running(), self.timers.now()))
    }

    fn only_fails_requests(&self, vm: &Vm) -> bool {
        let app = self.faults.app(vm.index());
        app.error_rate > 0.0 && app.answer.comes() && self.faults.slowness(vm).is_none()
    }

    /// Whether its fault is that of a bad release, which is about to be taken back.
    pub fn awaits_rollback(&self, vm: &Vm) -> bool {
        let is_proactive = self.config.group.settings.strategy == Strategy::Proactive;
        let is_due = self.timers.is_set(Timer::Group(GroupTimer::Rollback));
        let is_under_way = self.fleet.template().bad_release.is_none();
        vm.template.bad_release.is_some() && is_proactive && (is_due || is_under_way)
    }

    pub fn expects_verdict(&self, vm: &Vm, checker: Checker) -> bool {
        self.checks.expects_verdict(vm.index(), checker, self.timers)
    }

    /// For a VM that waits for a check: nothing is due that could let it go on.
    pub fn is_stuck(&self, vm: &Vm) -> bool {
        let group = &self.config.group;
        let is_opening = vm.status == Status::OpeningTraffic;
        let deadline = match group.balancer {
            Some(balancer) if is_opening => balancer.max_opening_traffic_duration,
            _ => group.max_checking_health_duration,
        };
        let checker = if is_opening { Checker::Balancer } else { Checker::Group };
        let recovers_at = if vm.template.broken { NEVER } else { self.faults.recovers_at(vm) };
        let may_change = self.timers.is_set(Timer::Vm(vm.index(), VmTimer::Boot))
            && recovers_at != NEVER
            || (1..NEVER).contains(&recovers_at);
        deadline.is_none() && vm.powered && !may_change && !self.expects_verdict(vm, checker)
    }
}

fn held(wait: Wait) -> Finding {
    match wait.reason {
        Reason::Outdated | Reason::ReplacesOutdated(_) => Finding::UpdateHeld(wait.hold),
        _ => Finding::HealingHeld(wait.hold),
    }
}
