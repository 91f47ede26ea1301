//! The group's health checks, the balancer's check and the status poll.

mod flakes;
mod probe;

#[cfg(test)]
pub(super) use flakes::Flakes;
pub(super) use probe::{Forecast, Prober};

use std::ops::Range;

use super::app::App;
use super::fleet::Vm;
use super::random::{Purpose, RngKey};
use super::timers::{Timer, Timers, VmTimer};
use crate::model::time::NEVER;
use crate::model::{Check, Config, Millis, Status};

/// Whose checks are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Checker {
    Group,
    Balancer,
}

/// A change in what the group, or the balancer, thinks of a VM.
pub(super) struct Verdict {
    pub checker: Checker,
    pub healthy: bool,
    /// The probes that it took.
    pub in_a_row: u32,
}

/// One check of one VM.
#[derive(Clone, Debug, Default)]
struct CheckState<P> {
    prober: P,
    probing: bool,
    /// Kept for the end of a pause. `None` for a balancer's INITIAL, and for an unchecked VM.
    healthy: Option<bool>,
}

pub(super) struct Checks<P> {
    /// The group's, and then the balancer's.
    checks: Vec<Check>,
    of_group: usize,
    /// By VM, and then by check.
    states: Vec<CheckState<P>>,
    /// By VM: how many of the group's checks call it unhealthy.
    failing: Vec<u32>,
    poll_period: Millis,
    poll_phase: Millis,
    /// In a pause the group neither probes nor polls. The balancer goes on.
    paused: bool,
}

impl<P: Prober> Checks<P> {
    pub fn new(config: &Config, key: RngKey) -> Self {
        let passes_keep_ticks = config
            .load
            .as_ref()
            .is_some_and(|load| load.queueing.is_none() && load.broker.is_none());
        let checks =
            Vec::from_iter(config.group.checks().map(|it| Check { passes_keep_ticks, ..it }));
        let (vms, poll_period) = (config.group.size as usize, config.timings.status_poll.max(1));
        Self {
            of_group: config.group.health_checks.len(),
            states: vec![CheckState::default(); vms * checks.len()],
            checks,
            failing: vec![0; vms],
            poll_period,
            poll_phase: key.to(Purpose::PollPhase).below(poll_period),
            paused: false,
        }
    }

    /// A deleted VM is not checked, so its index is ready for reuse.
    pub fn add_vm(&mut self, vm: usize) {
        self.failing.resize(self.failing.len().max(vm + 1), 0);
        self.states.resize_with(self.failing.len() * self.checks.len(), CheckState::default);
    }

    /// Whether the group calls the VM unhealthy.
    pub fn is_failing(&self, vm: usize) -> bool {
        self.failing[vm] > 0
    }

    /// Whether a verdict may change while the application stays as it is.
    pub fn expects_verdict(&self, vm: usize, checker: Checker, timers: &Timers) -> bool {
        self.of(checker).any(|check| timers.is_set(Timer::Verdict { vm, check }))
    }

    /// Whether the time of a verdict may depend on just how long a probe takes to pass.
    pub fn awaits_a_pass(&self, vm: usize, app: &App, timers: &Timers) -> bool {
        self.checks.iter().enumerate().any(|(check, spec)| {
            app.answer.comes_within(spec.timeout) && timers.is_set(Timer::Verdict { vm, check })
        })
    }

    /// For a VM that the run begins with.
    pub fn start_healthy(&mut self, vm: &Vm, app: &App, timers: &mut Timers) {
        for check in 0..self.checks.len() {
            self.state(vm.index(), check).healthy = Some(true);
            self.start_probing(vm.index(), check, app, vm.cycle_key, timers);
        }
    }

    /// For a VM that is starting up. The group calls it unhealthy until it has passed.
    #[inline(always)]
    pub fn start(&mut self, vm: &Vm, checker: Checker, app: &App, timers: &mut Timers) {
        for check in self.of(checker) {
            if checker == Checker::Group {
                self.failing[vm.index()] += 1;
                self.state(vm.index(), check).healthy = Some(false);
            }
            if checker == Checker::Balancer || !self.paused {
                self.start_probing(vm.index(), check, app, vm.cycle_key, timers);
            }
        }
    }

    #[inline]
    pub fn stop(&mut self, vm: usize, timers: &mut Timers) {
        for check in 0..self.checks.len() {
            let state = self.state(vm, check);
            (state.probing, state.healthy) = (false, None);
            timers.set(Timer::Verdict { vm, check }, NEVER);
        }
        self.failing[vm] = 0;
    }

    #[inline(always)]
    pub fn on_app_change(&mut self, vm: usize, app: &App, timers: &mut Timers) {
        let states = &mut self.states[vm * self.checks.len()..][..self.checks.len()];
        for (check, (spec, state)) in self.checks.iter().zip(states).enumerate() {
            if state.probing {
                state.prober.on_app_change(spec, timers.now(), &app.seen_by(spec));
                timers.set(Timer::Verdict { vm, check }, state.prober.due(spec));
            }
        }
    }

    /// The group calls a VM healthy only while all its checks do.
    #[inline(always)]
    pub fn on_timer(&mut self, vm: usize, check: usize, timers: &mut Timers) -> Option<Verdict> {
        let (spec, state) = (&self.checks[check], &mut self.states[vm * self.checks.len() + check]);
        let verdict = state.prober.on_timer(spec, timers.now());
        let due = state.prober.due(spec);
        // A timer that has just fired is unset already.
        if due != NEVER {
            timers.set(Timer::Verdict { vm, check }, due);
        }
        let healthy = verdict?;
        state.healthy = verdict;
        let in_a_row = if healthy { spec.healthy_threshold } else { spec.unhealthy_threshold };
        if check == self.of_group {
            return Some(Verdict { checker: Checker::Balancer, healthy, in_a_row });
        }
        let failing = &mut self.failing[vm];
        *failing = if healthy { *failing - 1 } else { *failing + 1 };
        let verdict = Verdict { checker: Checker::Group, healthy, in_a_row };
        (*failing == u32::from(!healthy)).then_some(verdict)
    }

    /// Makes the next status poll find a VM that has lost its power, unless it is stopping anyway.
    pub fn schedule_poll(&self, vm: &Vm, timers: &mut Timers) {
        let (poll, now, period) =
            (Timer::Vm(vm.index(), VmTimer::Poll), timers.now(), self.poll_period);
        if vm.status < Status::ClosingTraffic && !self.paused && !timers.is_set(poll) {
            timers.set(poll, now + (self.poll_phase + period - now % period) % period);
        }
    }

    pub fn pause(&mut self, timers: &mut Timers) {
        self.paused = true;
        for vm in 0..self.failing.len() {
            timers.cancel(vm, &[VmTimer::Poll]);
            for check in self.of(Checker::Group) {
                self.state(vm, check).probing = false;
                timers.set(Timer::Verdict { vm, check }, NEVER);
            }
        }
    }

    /// Each check starts from its last verdict.
    pub fn resume(&mut self, vms: &[Vm], app_of: impl Fn(usize) -> App, timers: &mut Timers) {
        self.paused = false;
        for vm in vms {
            if !vm.powered && !vm.is_powering_on(timers) {
                self.schedule_poll(vm, timers);
            }
            let (vm, key) = (vm.index(), vm.cycle_key.with(timers.now()));
            for check in self.of(Checker::Group) {
                if self.state(vm, check).healthy.is_some() {
                    self.start_probing(vm, check, &app_of(vm), key, timers);
                }
            }
        }
    }

    /// Probes start at a random phase.
    #[inline(never)]
    fn start_probing(
        &mut self,
        vm: usize,
        check: usize,
        app: &App,
        key: RngKey,
        timers: &mut Timers,
    ) {
        let (spec, state) = (&self.checks[check], &mut self.states[vm * self.checks.len() + check]);
        // The balancer's draws stay the same however many checks the group has.
        let name = if check == self.of_group { 0 } else { check as u64 + 1 };
        let key = key.with(Purpose::Probes as u64 | name << 32);
        let first_probe = timers.now() + 1 + key.below(spec.interval);
        state.prober = P::start(spec, first_probe, state.healthy, app.seen_by(spec), key);
        state.probing = true;
        timers.set(Timer::Verdict { vm, check }, state.prober.due(spec));
    }

    fn of(&self, checker: Checker) -> Range<usize> {
        match checker {
            Checker::Group => 0..self.of_group,
            Checker::Balancer => self.of_group..self.checks.len(),
        }
    }

    fn state(&mut self, vm: usize, check: usize) -> &mut CheckState<P> {
        &mut self.states[vm * self.checks.len() + check]
    }
}
