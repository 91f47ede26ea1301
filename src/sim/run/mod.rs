//! The loop of a run. It takes the next timer or event, calls the part that owns it, and passes the
//! effects on to the other parts and to the observer.

mod lifecycle;
mod releases;
mod scenario_events;

use super::autoscaler::Autoscaler;
use super::checks::{Checks, Prober};
use super::controller::Controller;
use super::diagnosis::{Diagnosis, Inspector};
use super::faults::{Calendar, Faults, Schedule};
use super::fleet::Fleet;
use super::observer::{Cause, Change, Observer, Route, SimEvent, VmSnapshot};
use super::random::{Purpose, RngKey};
use super::timers::{GroupTimer, Timer, Timers, VmTimer};
use super::traffic::{TOO_MANY_ERRORS, Traffic};
use crate::model::time::exact;
use crate::model::{Config, EventType, Millis, Status};
use crate::policy::Observation;

/// A run may take this many steps at once, and `STEPS_IN_A_RUN` more spread over its duration.
/// One that is bound to pass the limit is then stopped early.
const STEPS_AT_ONCE: u64 = 10_000_000;
const STEPS_IN_A_RUN: u64 = 1_000_000_000;
const STEPS_BETWEEN_CHECKS: u64 = 1 << 12;

/// A run that has too many events to finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "run {run} would have more than {STEPS_IN_A_RUN} events, the limit: it had {steps} by {}. \
     Look for timings of 0s, or for VMs that restart without end; or shorten `duration`",
    exact(*.now)
)]
pub(crate) struct Runaway {
    run: u64,
    steps: u64,
    now: Millis,
}

/// The parts. It has no state of its own.
pub(super) struct Run<'a, O, P> {
    config: &'a Config,
    number: u64,
    timers: Timers,
    calendar: Calendar<'a>,
    fleet: Fleet<'a>,
    faults: Faults,
    checks: Checks<P>,
    traffic: Traffic<'a>,
    autoscaler: Option<Autoscaler<'a>>,
    controller: Controller,
    observer: O,
}

impl<'a, O: Observer, P: Prober> Run<'a, O, P> {
    pub fn new(
        config: &'a Config,
        schedule: &'a Schedule,
        seed: u64,
        number: u64,
        observer: O,
    ) -> Self {
        let (key, group) = (RngKey::of_run(seed, number), &config.group);
        let timers = Timers::new(config.duration, group.size as usize, group.checks().count());
        let mut run = Self {
            config,
            number,
            calendar: Calendar::new(schedule, key.to(Purpose::Events), group.size),
            fleet: Fleet::new(config, key),
            faults: Faults::new(config),
            checks: Checks::new(config, key),
            traffic: Traffic::new(config, key),
            autoscaler: Autoscaler::new(config),
            controller: Controller::new(group),
            timers,
            observer,
        };
        for id in run.controller.group().vms() {
            let vm = id.index();
            run.fleet.add_running(id, &mut run.timers);
            run.report(vm, Change::Status(Status::RunningActual), Cause::RunBegan);
            run.update_app(vm);
            run.checks.start_healthy(&run.fleet[vm], run.faults.app(vm), &mut run.timers);
        }
        run
    }

    pub fn with_expiries(mut self, expiries: &[(u32, Millis)]) -> Self {
        for &(slot, time) in expiries {
            if let Some(vm) = self.fleet.slots().holder(slot) {
                self.timers.set(Timer::Vm(vm, VmTimer::Expiry), time);
            }
        }
        self
    }

    pub fn finish(mut self) -> Result<(O, Diagnosis), Runaway> {
        let mut steps = 0;
        while self.take_steps() {
            steps += STEPS_BETWEEN_CHECKS;
            self.timers.compact();
            let progress = self.now() as f64 / self.config.duration as f64;
            if steps > STEPS_AT_ONCE + (STEPS_IN_A_RUN as f64 * progress) as u64 {
                return Err(Runaway { run: self.number, steps, now: self.now() });
            }
        }
        let autoscaler = self.autoscaler.take();
        let diagnosis = self.inspector().0.diagnose(autoscaler.as_ref());
        Ok((self.observer, diagnosis))
    }

    /// A view of the parts, and the observer that may look through it.
    #[inline(always)]
    fn inspector(&mut self) -> (Inspector<'_, P>, &mut O) {
        let Self { config, timers, fleet, faults, checks, traffic, controller, observer, .. } =
            self;
        let (group, group_version) = (controller.group(), controller.version());
        (
            Inspector { config, timers, fleet, faults, checks, traffic, group, group_version },
            observer,
        )
    }

    /// Within an instant timers fire, then the scenario's events happen, then the policy runs, and
    /// last the traffic is split again. Returns whether the run goes on.
    #[inline(never)]
    fn take_steps(&mut self) -> bool {
        for _ in 0..STEPS_BETWEEN_CHECKS {
            if self.next_time() > self.now() {
                if self.controller.needs_pass() {
                    self.run_policy();
                    if self.controller.needs_pass() || self.next_time() == self.now() {
                        continue;
                    }
                }
                if !self.traffic.is_settled() {
                    self.settle_traffic();
                }
                let next = self.next_time().min(self.config.duration);
                self.traffic.begin_span(self.now(), next, self.fleet.powered());
                let group = self.traffic.totals();
                if self.observer.inspects_all()
                    || group.bad_share() > 0.0
                    || group.serving < group.required
                {
                    let (inspector, observer) = self.inspector();
                    let group = inspector.traffic.totals();
                    observer.on_harm(inspector.timers.now(), next, group, &inspector);
                }
                let group = self.traffic.totals();
                let is_watched = self.observer.on_span(self.now(), next, group).is_continue();
                self.timers.advance_to(next);
                if !is_watched || next == self.config.duration {
                    return false;
                }
            }
            if self.timers.next_time() > self.now() {
                self.on_scenario_event();
            } else if let Some(timer) = self.timers.pop() {
                self.fire_timer(timer);
            }
        }
        true
    }

    #[inline]
    fn now(&self) -> Millis {
        self.timers.now()
    }

    #[inline]
    fn next_time(&self) -> Millis {
        self.timers.next_time().min(self.calendar.next_time())
    }

    #[inline(always)]
    fn fire_timer(&mut self, timer: Timer) {
        match timer {
            Timer::Verdict { vm, check } => {
                if let Some(verdict) = self.checks.on_timer(vm, check, &mut self.timers) {
                    self.on_verdict(vm, verdict);
                }
            }
            Timer::Vm(vm, VmTimer::Stage) => self.finish_stage(vm),
            Timer::Vm(vm, VmTimer::Boot) => {
                self.fleet.finish_boot(vm, self.timers.now());
                if let Some(lasts) = self.fleet.begin_warmup(vm, &mut self.timers) {
                    self.report(vm, Change::Warm(false), Cause::Booted { cold_for: lasts });
                }
                if self.calendar.has_faults_after_boot() {
                    self.strike_after_boot(vm);
                }
                self.update_app(vm);
            }
            Timer::Vm(vm, VmTimer::AfterBoot) => self.strike_after_boot(vm),
            Timer::Vm(vm, VmTimer::Warm) => {
                self.fleet.finish_warmup(vm);
                self.report(vm, Change::Warm(true), Cause::WarmedUp);
                self.update_app(vm);
            }
            Timer::Vm(vm, VmTimer::FaultEnd) => self.end_faults(vm),
            Timer::Vm(vm, VmTimer::Poll) => self.on_found_off(vm, Cause::FoundOffByPoll),
            Timer::Vm(vm, VmTimer::Expiry) => self.tell_policy(vm, Observation::Expired),
            Timer::Vm(vm, VmTimer::PowerCut) => {
                self.report(vm, Change::Fault(EventType::Preempt), Cause::PreemptibleTimeLimit);
                self.cut_power(vm);
            }
            Timer::Group(GroupTimer::ConditionEnd) => self.end_conditions(),
            Timer::Group(GroupTimer::Load | GroupTimer::Routing) => self.traffic.on_timer(),
            Timer::Group(GroupTimer::Scaling) => self.autoscale(),
            Timer::Group(GroupTimer::Rollback) => self.roll_back(),
        }
    }

    #[inline(always)]
    fn run_policy(&mut self) {
        for index in 0..self.controller.decide() {
            self.carry_out(self.controller.action(index));
        }
        let (now, wants_waits) = (self.now(), self.observer.wants_waits(self.now()));
        if (wants_waits || self.controller.has_reported_waits()) && !self.controller.needs_pass() {
            self.controller.report_waits(wants_waits, |event| self.observer.on_event(now, event));
        }
    }

    #[inline]
    fn settle_traffic(&mut self) {
        if !self.traffic.only_follows_verdicts() {
            self.update_balancer();
        }
        if self.config.load.is_some() {
            let mut vms = self.traffic.split_load(self.now());
            vms.retain(|&vm| {
                self.update_app(vm);
                if self.traffic.has_queues() {
                    // A wait can make requests late and leave probes as they were.
                    self.update_route(vm);
                }
                self.needs_exact_latency(vm)
            });
            self.traffic.watch(vms);
        }
        if self.traffic.settle(&mut self.timers)
            && let Some(autoscaler) = &mut self.autoscaler
        {
            autoscaler.measure(&self.traffic, |zone| !self.faults.is_out(zone), &mut self.timers);
        }
    }

    #[inline(never)]
    fn update_balancer(&mut self) {
        let vms = 0..self.fleet.all().len();
        if self.traffic.update_panic() {
            vms.clone().for_each(|vm| self.update_route(vm));
        }
        if self.traffic.converge(&mut self.timers) {
            vms.for_each(|vm| self.update_route(vm));
        }
    }

    fn autoscale(&mut self) {
        let Some(autoscaler) = &mut self.autoscaler else { return };
        let is_paused = self.faults.is_paused();
        let is_scaled = |zone| !is_paused && !self.faults.is_out(zone);
        autoscaler.end_window(is_scaled, self.controller.group(), &mut self.timers);
        let (zones, shares) = autoscaler.shares();
        if !zones.is_empty() {
            let cause = autoscaler.cause();
            self.controller.set_shares(zones, shares, autoscaler.evens_out());
            self.update_target(cause);
        }
    }

    /// Passes a new target on to the traffic, where the SLO follows it.
    fn update_target(&mut self, cause: Cause) {
        let target = self.controller.group().target();
        if target != self.traffic.totals().target {
            self.traffic.set_target(target);
            self.report_for_group(None, Change::Target(target), cause);
        }
    }

    /// Passes a change in a VM's application on to its checks and to the traffic.
    #[inline(always)]
    fn update_app(&mut self, vm: usize) {
        let state = &self.fleet[vm];
        if self.faults.update_app(state, self.traffic.latency(vm, self.timers.now())) {
            self.checks.on_app_change(vm, self.faults.app(vm), &mut self.timers);
            self.update_route(vm);
            if self.needs_exact_latency(vm) {
                self.traffic.revisit(vm);
            }
        } else if self.autoscaler.as_ref().is_some_and(Autoscaler::reads_applications) {
            self.update_route(vm);
        }
    }

    /// Any other VM is told of its latency only when that crosses a level.
    #[inline]
    fn needs_exact_latency(&self, vm: usize) -> bool {
        self.traffic.latency_follows_demand(vm)
            && self.checks.awaits_a_pass(vm, self.faults.app(vm), &self.timers)
    }

    #[inline(always)]
    fn update_route(&mut self, vm: usize) {
        if let Some(serving) = self.traffic.update(&self.fleet[vm], self.faults.app(vm), self.now())
        {
            let app = self.faults.app(vm);
            let cause = match self.traffic.route(vm) {
                Route::Answered if app.error_rate >= TOO_MANY_ERRORS => Cause::TooManyErrors,
                Route::Lost if app.answer.comes() => Cause::Cold,
                Route::Answered if !serving => Cause::TooSlow,
                route => Cause::Routed(route),
            };
            self.report(vm, Change::Serving(serving), cause);
        }
        if let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.notice(&self.fleet[vm], &self.faults, &self.traffic);
            if autoscaler.reads_applications() {
                self.traffic.shift();
            }
        }
    }

    #[inline(always)]
    fn tell_policy(&mut self, vm: usize, observation: Observation) {
        self.controller.observe(self.fleet[vm].id, observation, self.now());
    }

    #[inline(always)]
    fn report(&mut self, vm: usize, change: Change, cause: Cause) {
        self.observer.on_event(self.now(), SimEvent::Vm { vm: self.snapshot(vm), change, cause });
    }

    fn report_for_group(&mut self, zone: Option<usize>, change: Change, cause: Cause) {
        self.observer.on_event(self.now(), SimEvent::Group { zone, change, cause });
    }

    #[inline]
    fn snapshot(&self, vm: usize) -> VmSnapshot {
        let (serving, vm) = (self.traffic.is_serving(vm), &self.fleet[vm]);
        let (id, zone, status, since, is_new) = (vm.id, vm.zone, vm.status, vm.since, vm.is_new);
        VmSnapshot { id, zone, status, since, serving, is_new }
    }
}
