//! The group's health checks, the balancer's check and the status poll.

use super::engine::Engine;
use super::probe::Prober;
use super::queue::{Timer, VmTimer};
use super::random::{Key, Purpose};
use super::{Change, Observer, Why};
use crate::model::time::NEVER;
use crate::model::{Check, GroupSpec, Millis, Status};
use crate::policy::Observation;

#[derive(Clone)]
struct Watch<P> {
    prober: P,
    probing: bool,
    verdict: Option<bool>,
    due: Millis,
}

/// Every check of every VM.
pub(super) struct Watches<P> {
    /// The group's checks, and then the balancer's.
    checks: Vec<Check>,
    health_checks: usize,
    watches: Vec<Watch<P>>,
}

impl<P: Prober> Watches<P> {
    pub fn new(group: &GroupSpec) -> Self {
        let mut checks = group.health_checks.clone();
        checks.extend(group.balancer.map(|balancer| balancer.check));
        let watches = Vec::with_capacity(checks.len() * group.size as usize);
        Self { checks, health_checks: group.health_checks.len(), watches }
    }

    /// For one more VM.
    pub fn make_room(&mut self) {
        let idle = Watch { prober: P::default(), probing: false, verdict: None, due: NEVER };
        self.watches.resize(self.watches.len() + self.checks.len(), idle);
    }

    #[inline(always)]
    fn get(&mut self, vm: usize, check: usize) -> (&mut Watch<P>, &Check) {
        (&mut self.watches[vm * self.checks.len() + check], &self.checks[check])
    }

    #[inline(always)]
    pub fn due(&mut self, vm: usize, check: usize) -> &mut Millis {
        &mut self.get(vm, check).0.due
    }

    /// Whether one of the group's checks, or else the balancer's, may yet change its verdict.
    pub fn expects_verdict(&self, vm: usize, of_balancer: bool) -> bool {
        let watches = &self.watches[vm * self.checks.len()..][..self.checks.len()];
        let (health, balancer) = watches.split_at(self.health_checks);
        if of_balancer { balancer } else { health }.iter().any(|watch| watch.due != NEVER)
    }
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    pub(super) fn begin_probing_healthy(&mut self, vm: usize) {
        for check in 0..self.watches.checks.len() {
            self.begin_probing(vm, check, Some(true), self.vms[vm].cycle);
        }
    }

    /// A booting VM starts unhealthy.
    #[inline(always)]
    pub(super) fn begin_health_checks(&mut self, vm: usize) {
        self.vms[vm].failing_checks = self.watches.health_checks as u32;
        for check in 0..self.watches.health_checks {
            self.begin_probing(vm, check, Some(false), self.vms[vm].cycle);
        }
    }

    pub(super) fn begin_balancer_check(&mut self, vm: usize) {
        self.begin_probing(vm, self.watches.health_checks, None, self.vms[vm].cycle);
    }

    #[inline(always)]
    fn begin_probing(&mut self, vm: usize, index: usize, verdict: Option<bool>, key: Key) {
        let of_balancer = index == self.watches.health_checks;
        // The balancer's draws stay the same however many checks the group has.
        let name = if of_balancer { GroupSpec::MAX_HEALTH_CHECKS } else { index };
        let key = key.with(Purpose::Probes as u64 | (name as u64) << 32);
        let (watch, check) = self.watches.get(vm, index);
        watch.verdict = verdict;
        watch.probing = of_balancer || !self.conditions.is_paused();
        if watch.probing {
            let first_probe = self.now + 1 + key.below(check.interval);
            watch.prober = P::start(check, first_probe, verdict, self.vms[vm].app, key);
            self.queue.set(&mut watch.due, watch.prober.due(check), Timer::Verdict(index), vm);
        }
    }

    #[inline(always)]
    pub(super) fn end_probing(&mut self, vm: usize) {
        for check in 0..self.watches.checks.len() {
            let (watch, _) = self.watches.get(vm, check);
            (watch.probing, watch.verdict, watch.due) = (false, None, NEVER);
        }
        (self.vms[vm].failing_checks, self.vms[vm].admitted) = (0, false);
    }

    /// Lets a VM's probes meet its application as it now is.
    #[inline(always)]
    pub(super) fn reprobe(&mut self, vm: usize) {
        for index in 0..self.watches.checks.len() {
            let (watch, check) = self.watches.get(vm, index);
            if watch.probing {
                watch.prober.meet(check, self.now, self.vms[vm].app);
                self.queue.set(&mut watch.due, watch.prober.due(check), Timer::Verdict(index), vm);
            }
        }
    }

    #[inline(always)]
    pub(super) fn hear_check(&mut self, vm: usize, index: usize) {
        let of_balancer = index == self.watches.health_checks;
        let (watch, check) = self.watches.get(vm, index);
        let verdict = watch.prober.wake(check, self.now);
        self.queue.set(&mut watch.due, watch.prober.due(check), Timer::Verdict(index), vm);
        let Some(passed) = verdict else { return };
        watch.verdict = verdict;
        let in_a_row = if passed { check.healthy_threshold } else { check.unhealthy_threshold };
        let why = Why::Probes { passed, in_a_row };
        match (of_balancer, passed) {
            (true, _) => self.hear_balancer(vm, passed, why),
            (false, true) => self.hear_healthy(vm, why),
            (false, false) => self.hear_unhealthy(vm, why),
        }
    }

    /// The group waits for the first HEALTHY. After that the verdict only steers traffic.
    fn hear_balancer(&mut self, vm: usize, healthy: bool, why: Why) {
        self.vms[vm].admitted = healthy;
        self.report(vm, Change::Balancer(healthy), why);
        self.traffic.mark_changed();
        self.update_route(vm);
        if healthy && self.vms[vm].status == Status::OpeningTraffic {
            self.warm_up(vm, "the balancer calls it HEALTHY");
        }
    }

    #[inline(always)]
    fn hear_healthy(&mut self, vm: usize, why: Why) {
        self.vms[vm].failing_checks -= 1;
        if self.vms[vm].failing_checks > 0 {
            return;
        }
        self.report(vm, Change::Health(true), why);
        if self.vms[vm].status == Status::CheckingHealth {
            self.open_traffic(vm, "it has passed the group's checks");
        } else {
            self.tell(vm, Observation::Healthy);
        }
    }

    #[inline(always)]
    fn hear_unhealthy(&mut self, index: usize, why: Why) {
        let vm = &mut self.vms[index];
        vm.failing_checks += 1;
        if vm.failing_checks > 1 {
            return;
        }
        if vm.status.is_running() {
            vm.relapses.fail(self.now);
        }
        self.report(index, Change::Health(false), why);
        if self.vms[index].powered {
            self.tell(index, Observation::Unhealthy);
        } else {
            self.find_down(index, "the failed check shows it to be powered off");
        }
    }

    /// Has the next status poll find a VM that has lost its power, unless it is stopping anyway.
    pub(super) fn await_poll(&mut self, vm: usize) {
        let Self { now, world, .. } = *self;
        let is_up = self.vms[vm].status < Status::ClosingTraffic;
        if is_up && !self.conditions.is_paused() && !self.vms[vm].awaits(VmTimer::Poll) {
            let period = world.timings.status_poll.max(1);
            let phase = self.key.to(Purpose::PollPhase).below(period);
            self.set_timer(vm, VmTimer::Poll, now + (phase + period - now % period) % period);
        }
    }

    /// In a pause the group looks at nothing. The balancer goes on.
    pub(super) fn suspend_checks(&mut self) {
        for vm in self.vms_in(None) {
            self.vms[vm].cancel(&[VmTimer::Poll]);
            for check in 0..self.watches.health_checks {
                let (watch, _) = self.watches.get(vm, check);
                (watch.probing, watch.due) = (false, NEVER);
            }
        }
    }

    /// Each check starts from its last verdict.
    pub(super) fn resume_checks(&mut self) {
        for vm in self.vms_in(None) {
            if !self.vms[vm].powered && !self.is_powering_on(vm) {
                self.await_poll(vm);
            }
            for check in 0..self.watches.health_checks {
                if let verdict @ Some(_) = self.watches.get(vm, check).0.verdict {
                    self.begin_probing(vm, check, verdict, self.vms[vm].cycle.with(self.now));
                }
            }
        }
    }

    pub(super) fn is_powering_on(&self, vm: usize) -> bool {
        let vm = &self.vms[vm];
        matches!(vm.status, Status::CreatingInstance | Status::StartingInstance)
            && vm.awaits(VmTimer::Stage)
    }
}
