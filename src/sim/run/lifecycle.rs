//! What the policy's orders, the checks' verdicts and the end of each status do to a VM.

use super::Run;
use crate::model::time::NEVER;
use crate::model::{Millis, Status};
use crate::policy::{Action, Observation, Operation, Reason, VmId};
use crate::sim::checks::{Checker, Prober, Verdict};
use crate::sim::observer::{Cause, Change, Observer, Route, SimEvent};
use crate::sim::timers::{Timer, VmTimer};

impl<O: Observer, P: Prober> Run<'_, O, P> {
    #[inline(always)]
    pub(super) fn carry_out(&mut self, action: Action) {
        let (vm, cause) = (action.vm.index(), Cause::Ordered(action.operation, action.reason));
        match action.operation {
            Operation::Create => {
                self.fleet.add(&action, self.now());
                self.timers.add_vm(vm);
                self.faults.add_vm(vm);
                self.checks.add_vm(vm);
                self.traffic.add_vm(vm, action.zone);
                self.begin_stage(vm, Status::CreatingInstance, cause);
            }
            Operation::Start => self.begin_stage(vm, Status::StartingInstance, cause),
            Operation::Stop => self.stop(vm, action.reason),
            Operation::Retire => {
                self.fleet.retire(vm, action.reason);
                let event = SimEvent::Retired { vm: self.snapshot(vm), reason: action.reason };
                self.observer.on_event(self.now(), event);
            }
            Operation::Update => {
                self.fleet.apply_template(vm);
                self.begin_stage(vm, Status::UpdatingInstance, cause);
            }
            Operation::Delete => {
                self.timers.cancel(vm, &VmTimer::ALL);
                self.fleet.end_start(vm, &mut self.timers);
                self.begin_stage(vm, Status::DeletingInstance, cause);
            }
        }
    }

    #[inline(always)]
    fn stop(&mut self, vm: usize, reason: Reason) {
        let state = &self.fleet[vm];
        if reason == Reason::Unhealthy && !state.leaving {
            let would_recover_at = self.faults.recovers_at(state);
            let event = SimEvent::Restarting { vm: state.id, would_recover_at };
            self.observer.on_event(self.now(), event);
        }
        if reason == Reason::Unhealthy
            && self.traffic.has_queues()
            && self.faults.recovers_at(state) == 0
        {
            self.traffic.on_false_alarm(vm);
        }
        self.checks.stop(vm, &mut self.timers);
        self.timers.cancel(vm, &[VmTimer::Stage, VmTimer::Boot, VmTimer::Poll, VmTimer::Expiry]);
        self.fleet.end_start(vm, &mut self.timers);
        self.fleet.begin_cycle(vm);
        let cause = Cause::Ordered(Operation::Stop, reason);
        let group = &self.config.group;
        // A preempted node is assumed to get no time to drain.
        let is_drained = group.is_of_nodes() && reason != Reason::Expired && self.fleet[vm].powered;
        if (group.balancer.is_some() || is_drained) && self.traffic.route(vm) != Route::Detached {
            self.begin_stage(vm, Status::ClosingTraffic, cause);
        } else {
            self.begin_stage(vm, Status::StoppingInstance, cause);
        }
    }

    #[inline(always)]
    pub(super) fn on_verdict(&mut self, vm: usize, verdict: Verdict) {
        let (Verdict { checker, healthy, in_a_row }, status) = (verdict, self.fleet[vm].status);
        let cause = Cause::Probes { passed: healthy, in_a_row };
        if !healthy && self.traffic.is_serving(vm) {
            let (id, fault) = (self.fleet[vm].id, self.faults.event_behind(&self.fleet[vm]));
            self.observer.on_event(self.now(), SimEvent::Suspected { vm: id, fault });
        }
        if checker == Checker::Balancer {
            // The group waits for the first HEALTHY. After that the verdict only steers traffic.
            self.traffic.set_admitted(vm, healthy);
            self.report(vm, Change::Balancer(healthy), cause);
            self.update_route(vm);
            if healthy && status == Status::OpeningTraffic {
                self.continue_startup(vm, Cause::Finished(status));
            }
            return;
        }
        if !healthy && status.is_running() {
            self.fleet.relapses(vm).on_failure(self.timers.now());
        }
        self.report(vm, Change::Health(healthy), cause);
        match (healthy, status) {
            (true, Status::CheckingHealth) => self.continue_startup(vm, Cause::Finished(status)),
            (true, _) => self.tell_policy(vm, Observation::Healthy),
            (false, _) if self.fleet[vm].powered => self.tell_policy(vm, Observation::Unhealthy),
            (false, _) => self.on_found_off(vm, Cause::FoundOffByCheck),
        }
    }

    /// The group learns that a VM has lost its power.
    pub(super) fn on_found_off(&mut self, vm: usize, cause: Cause) {
        self.checks.stop(vm, &mut self.timers);
        self.fleet.begin_cycle(vm);
        self.enter_stopped(vm, cause);
    }

    pub(super) fn finish_stage(&mut self, vm: usize) {
        let status = self.fleet[vm].status;
        let cause = Cause::Finished(status);
        match status {
            Status::CreatingInstance | Status::StartingInstance => {
                self.fleet.power_on(vm, self.calendar.has_faults_after_boot(), &mut self.timers);
                // It is neither probed nor in rotation yet, so there is nothing to pass on.
                let state = &self.fleet[vm];
                self.faults.update_app(state, self.traffic.latency(vm, self.timers.now()));
                self.continue_startup(vm, cause);
            }
            Status::AwaitingStartupDuration | Status::AwaitingWarmupDuration => {
                self.continue_startup(vm, cause);
            }
            Status::CheckingHealth | Status::OpeningTraffic => {
                self.fleet.relapses(vm).on_missed_deadline(status, self.timers.now());
                let state = &self.fleet[vm];
                if state.powered
                    && !state.template.broken
                    && self.faults.recovers_at(state) != NEVER
                {
                    self.observer.on_event(self.now(), SimEvent::Overdue { vm });
                }
                self.tell_policy(vm, Observation::MissedDeadline);
            }
            Status::ClosingTraffic => self.begin_stage(vm, Status::StoppingInstance, cause),
            Status::StoppingInstance | Status::UpdatingInstance => self.enter_stopped(vm, cause),
            _ => self.enter_and_tell(vm, Status::Deleted, cause, None),
        }
    }

    /// A node waits in CHECKING_HEALTH until it has booted.
    pub(super) fn join_cluster(&mut self, vm: usize) {
        let state = &self.fleet[vm];
        if self.config.group.is_of_nodes() && state.booted && state.status == Status::CheckingHealth
        {
            self.continue_startup(vm, Cause::Finished(Status::CheckingHealth));
        }
    }

    /// Moves a VM that is starting up to its next status.
    fn continue_startup(&mut self, vm: usize, cause: Cause) {
        let ((status, limit), now) = (self.fleet.next_startup_status(vm), self.now());
        if status.is_running() {
            self.fleet.relapses(vm).on_running(self.checks.is_failing(vm), now);
            self.enter_and_tell(vm, status, cause, None);
            return self.calendar.cover(self.fleet.slots().count(), now);
        }
        self.enter_and_tell(vm, status, cause, limit);
        let (state, app) = (&self.fleet[vm], self.faults.app(vm));
        match (status, &self.config.group.balancer) {
            (Status::CheckingHealth, _) => {
                self.checks.start(state, Checker::Group, app, &mut self.timers);
            }
            (Status::OpeningTraffic, Some(balancer)) => {
                self.checks.start(state, Checker::Balancer, app, &mut self.timers);
                if !balancer.checks {
                    self.continue_startup(vm, Cause::BalancerHasNoCheck);
                } else if balancer.ignore_health_checks {
                    self.continue_startup(vm, Cause::BalancerIgnored);
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn enter_stopped(&mut self, vm: usize, cause: Cause) {
        self.enter_and_tell(vm, Status::Stopped, cause, None);
        self.timers.cancel(vm, &[VmTimer::Poll, VmTimer::Expiry]);
        self.fleet.power_off(vm, &mut self.timers);
        while let Some(kind) = self.faults.pop_cured(vm) {
            self.report(vm, Change::Cleared, Cause::FaultCured(kind));
        }
    }

    /// Enters a status that takes one of the scenario's timings.
    #[inline(always)]
    fn begin_stage(&mut self, vm: usize, status: Status, cause: Cause) {
        self.enter(vm, status, cause);
        match self.fleet.stage_length(vm, status) {
            0 => self.finish_stage(vm),
            length => self.fleet.time_stage(vm, status, length, &mut self.timers),
        }
    }

    /// Enters a status that the policy did not order, for `limit` at most.
    #[inline(always)]
    fn enter_and_tell(&mut self, vm: usize, status: Status, cause: Cause, limit: Option<Millis>) {
        let id = self.enter(vm, status, cause);
        self.controller.observe(id, Observation::Status(status), self.now());
        match limit {
            Some(limit) => self.timers.set(Timer::Vm(vm, VmTimer::Stage), self.now() + limit),
            None => self.timers.cancel(vm, &[VmTimer::Stage]),
        }
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, vm: usize, status: Status, cause: Cause) -> VmId {
        let now = self.now();
        let old = self.fleet.set_status(vm, status, self.traffic.is_serving(vm), now);
        self.observer
            .on_event(now, SimEvent::Vm { vm: old, change: Change::Status(status), cause });
        let may_get_traffic = |it| (Status::OpeningTraffic..=Status::ClosingTraffic).contains(&it);
        if may_get_traffic(status) || may_get_traffic(old.status) || self.traffic.has_load() {
            self.update_route(vm);
        }
        old.id
    }
}
