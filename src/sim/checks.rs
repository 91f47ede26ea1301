//! The group's health checks, the balancer's check and the status poll.

use super::app::App;
use super::engine::Engine;
use super::probe::Prober;
use super::queue::{Queue, Timer, VmTimer};
use super::random::{Key, Purpose};
use super::vm::Vm;
use super::{Change, Observer, Why};
use crate::model::time::NEVER;
use crate::model::{Check, GroupSpec, Millis, Status};
use crate::policy::Observation;

/// One check of one VM.
#[derive(Clone, Debug)]
pub(super) struct Watch<P> {
    check: Check,
    /// Its place among the VM's watches.
    index: usize,
    pub of_balancer: bool,
    prober: P,
    probing: bool,
    /// Kept for the end of a pause. `None` for a balancer's INITIAL, and for a VM that is not checked.
    verdict: Option<bool>,
    pub due: Millis,
}

impl<P: Prober> Watch<P> {
    pub fn all_of(group: &GroupSpec) -> Box<[Self]> {
        let checks = group.health_checks.iter().copied().chain(
            group.balancer.filter(|balancer| balancer.checks).map(|balancer| balancer.check),
        );
        let watch = |(index, check)| Self {
            check,
            index,
            of_balancer: index == group.health_checks.len(),
            prober: P::default(),
            probing: false,
            verdict: None,
            due: NEVER,
        };
        checks.enumerate().map(watch).collect()
    }

    /// Probes start at a phase that is drawn afresh.
    #[inline(always)]
    fn begin(&mut self, now: Millis, app: App, key: Key) {
        // The balancer's draws stay the same however many checks the group has.
        let name = if self.of_balancer { 0 } else { self.index as u64 + 1 };
        let key = key.with(Purpose::Probes as u64 | name << 32);
        let first_probe = now + 1 + key.below(self.check.interval);
        self.prober = P::start(&self.check, first_probe, self.verdict, app, key);
        self.probing = true;
    }

    #[inline(always)]
    fn schedule(&mut self, queue: &mut Queue, vm: usize) {
        queue.set(&mut self.due, self.prober.due(&self.check), Timer::Verdict(self.index), vm);
    }
}

impl<P> Vm<P> {
    #[inline(always)]
    pub(super) fn end_probing(&mut self) {
        for watch in &mut self.watches {
            (watch.probing, watch.verdict, watch.due) = (false, None, NEVER);
        }
        (self.failing_checks, self.admitted) = (0, false);
    }

    /// Whether the balancer's check, or else one of the group's, may yet change its verdict.
    pub(super) fn expects_verdict(&self, of_balancer: bool) -> bool {
        self.watches.iter().any(|watch| watch.of_balancer == of_balancer && watch.due != NEVER)
    }
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    pub(super) fn begin_probing_healthy(&mut self, vm: &mut Vm<P>) {
        for watch in &mut vm.watches {
            watch.verdict = Some(true);
            watch.begin(self.now, vm.app, vm.cycle);
            watch.schedule(&mut self.queue, vm.id.index());
        }
    }

    /// A booting VM starts unhealthy.
    #[inline(always)]
    pub(super) fn begin_health_checks(&mut self, vm: &mut Vm<P>) {
        for watch in vm.watches.iter_mut().filter(|watch| !watch.of_balancer) {
            vm.failing_checks += 1;
            watch.verdict = Some(false);
            if !self.conditions.is_paused() {
                watch.begin(self.now, vm.app, vm.cycle);
                watch.schedule(&mut self.queue, vm.id.index());
            }
        }
    }

    pub(super) fn begin_balancer_check(&mut self, vm: &mut Vm<P>) {
        if let Some(watch) = vm.watches.last_mut() {
            watch.begin(self.now, vm.app, vm.cycle);
            watch.schedule(&mut self.queue, vm.id.index());
        }
    }

    /// Lets a VM's probes meet its application as it now is.
    #[inline(always)]
    pub(super) fn reprobe(&mut self, vm: &mut Vm<P>) {
        for watch in vm.watches.iter_mut().filter(|watch| watch.probing) {
            watch.prober.meet(&watch.check, self.now, &vm.app);
            watch.schedule(&mut self.queue, vm.id.index());
        }
    }

    #[inline(always)]
    pub(super) fn hear_check(&mut self, vm: &mut Vm<P>, index: usize) {
        let watch = &mut vm.watches[index];
        let verdict = watch.prober.wake(&watch.check, self.now);
        watch.schedule(&mut self.queue, vm.id.index());
        let Some(passed) = verdict else { return };
        watch.verdict = verdict;
        let in_a_row =
            if passed { watch.check.healthy_threshold } else { watch.check.unhealthy_threshold };
        let why = Why::Probes { passed, in_a_row };
        match (watch.of_balancer, passed) {
            (true, _) => self.hear_balancer(vm, passed, why),
            (false, true) => self.hear_healthy(vm, why),
            (false, false) => self.hear_unhealthy(vm, why),
        }
    }

    /// The group waits for the first HEALTHY. After that the verdict only steers traffic.
    fn hear_balancer(&mut self, vm: &mut Vm<P>, healthy: bool, why: Why) {
        vm.admitted = healthy;
        self.report(vm, Change::Balancer(healthy), why);
        self.traffic.mark_changed();
        self.update_route(vm);
        if healthy && vm.status == Status::OpeningTraffic {
            self.warm_up(vm, "the balancer calls it HEALTHY");
        }
    }

    #[inline(always)]
    fn hear_healthy(&mut self, vm: &mut Vm<P>, why: Why) {
        vm.failing_checks -= 1;
        if vm.failing_checks > 0 {
            return;
        }
        self.report(vm, Change::Health(true), why);
        if vm.status == Status::CheckingHealth {
            self.open_traffic(vm, "it has passed the group's checks");
        } else {
            self.tell(vm, Observation::Healthy);
        }
    }

    #[inline(always)]
    fn hear_unhealthy(&mut self, vm: &mut Vm<P>, why: Why) {
        vm.failing_checks += 1;
        if vm.failing_checks > 1 {
            return;
        }
        if vm.status.is_running() {
            vm.relapses.fail(self.now);
        }
        self.report(vm, Change::Health(false), why);
        if vm.powered {
            self.tell(vm, Observation::Unhealthy);
        } else {
            self.find_down(vm, "the failed check shows it to be powered off");
        }
    }

    /// Has the next status poll find a VM that has lost its power, unless it is stopping anyway.
    pub(super) fn await_poll(&mut self, vm: &mut Vm<P>) {
        let is_up = vm.status < Status::ClosingTraffic;
        if is_up && !self.conditions.is_paused() && !vm.awaits(VmTimer::Poll) {
            let period = self.config.timings.status_poll.max(1);
            let phase = self.key.to(Purpose::PollPhase).below(period);
            self.set_timer(
                vm,
                VmTimer::Poll,
                self.now + (phase + period - self.now % period) % period,
            );
        }
    }

    /// In a pause the group looks at nothing. The balancer goes on.
    pub(super) fn suspend_checks(&mut self, vm: &mut Vm<P>) {
        vm.cancel(&[VmTimer::Poll]);
        for watch in vm.watches.iter_mut().filter(|watch| !watch.of_balancer) {
            (watch.probing, watch.due) = (false, NEVER);
        }
    }

    /// Each check starts from its last verdict.
    pub(super) fn resume_checks(&mut self, vm: &mut Vm<P>) {
        if !vm.powered && !vm.is_powering_on() {
            self.await_poll(vm);
        }
        for watch in
            vm.watches.iter_mut().filter(|watch| !watch.of_balancer && watch.verdict.is_some())
        {
            watch.begin(self.now, vm.app, vm.cycle.with(self.now));
            watch.schedule(&mut self.queue, vm.id.index());
        }
    }
}
