//! The loop of a run. It takes the next timer or event, calls the part that owns it, and passes the
//! effects on to the other parts and to the observer.

mod lifecycle;
mod releases;
mod scenario_events;

use std::ops::ControlFlow;

use super::autoscaler::Autoscaler;
use super::checks::{Checks, Prober};
use super::controller::Controller;
use super::diagnosis::{Diagnosis, Inspector};
use super::faults::{Calendar, Faults, Schedule};
use super::fleet::Fleet;
use super::observer::{Cause, Change, Observer, Route, SimEvent, VmSnapshot};
use super::random::{Purpose, RngKey};
use super::timers::{GroupTimer, Timer, Timers, VmTimer};
use super::traffic::{Rerouted, TOO_MANY_ERRORS, Traffic};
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
        let timers = Timers::new(config.duration, group.size as usize);
        let mut run = Self {
            config,
            number,
            calendar: Calendar::new(config, schedule, key.to(Purpose::Events)),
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
        while self.take_steps(&mut steps) {
            self.timers.compact();
            let progress = self.now() as f64 / self.config.duration as f64;
            if steps > STEPS_AT_ONCE + (STEPS_IN_A_RUN as f64 * progress) as u64 {
                return Err(Runaway { run: self.number, steps, now: self.now() });
            }
        }
        let autoscaler = self.autoscaler.take();
        let diagnosis = self.inspector().0.diagnose(autoscaler.as_ref(), steps);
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
    fn take_steps(&mut self, steps: &mut u64) -> bool {
        for taken in 0..STEPS_BETWEEN_CHECKS {
            let now = self.now();
            if self.next_time() > now {
                if self.controller.needs_pass()
                    && self.run_policy()
                    && (self.controller.needs_pass() || self.next_time() == now)
                {
                    continue;
                }
                if !self.traffic.is_settled() {
                    self.settle_traffic();
                }
                if self.pass_time(now).is_break() {
                    *steps += taken;
                    return false;
                }
            }
            if self.timers.next_time() > self.now() {
                self.on_scenario_event();
            } else if let Some(timer) = self.timers.pop() {
                self.fire_timer(timer);
            }
        }
        *steps += STEPS_BETWEEN_CHECKS;
        true
    }

    /// Shows the observer the span until the next instant. Breaks if the run ends there.
    #[inline(always)]
    fn pass_time(&mut self, now: Millis) -> ControlFlow<()> {
        let next = self.next_time().min(self.timers.horizon());
        self.traffic.begin_span(now, next, self.fleet.powered());
        let group = self.traffic.totals();
        if self.observer.wants_a_look()
            || group.bad_share() > 0.0
            || group.serving < group.required
            || group.backlog.is_busy
        {
            let (inspector, observer) = self.inspector();
            observer.on_harm(now, next, inspector.traffic.totals(), &inspector);
        }
        self.timers.advance_to(next);
        self.observer.on_span(now, next, self.traffic.totals())?;
        if next == self.timers.horizon() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn now(&self) -> Millis {
        self.timers.now()
    }

    fn next_time(&self) -> Millis {
        self.timers.next_time().min(self.calendar.next_time())
    }

    #[inline(always)]
    fn fire_timer(&mut self, timer: Timer) {
        match timer {
            Timer::Verdict { vm, check } => match self.checks.on_timer(vm, check, &mut self.timers)
            {
                Some(verdict) => self.on_verdict(vm, verdict),
                // It may have been the last verdict that the VM could expect.
                None => self.observer.on_event(self.now(), SimEvent::Altered { vm }),
            },
            Timer::Vm(vm, VmTimer::Stage) => self.finish_stage(vm),
            Timer::Vm(vm, VmTimer::Boot) => {
                self.fleet.finish_boot(vm, self.timers.now());
                self.observer.on_event(self.now(), SimEvent::Altered { vm });
                if let Some(lasts) = self.fleet.begin_warmup(vm, &mut self.timers) {
                    self.report(vm, Change::Warm(false), Cause::Booted { cold_for: lasts });
                }
                if self.calendar.has_faults_after_boot() {
                    self.strike_after_boot(vm);
                }
                self.update_app(vm);
                self.join_cluster(vm);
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

    /// Returns whether it has ordered anything.
    #[inline(always)]
    fn run_policy(&mut self) -> bool {
        let actions = self.controller.decide();
        for index in 0..actions {
            self.carry_out(self.controller.action(index));
        }
        let (now, wants_waits) = (self.now(), self.observer.wants_waits(self.now()));
        if (wants_waits || self.controller.has_reported_waits()) && !self.controller.needs_pass() {
            self.controller.report_waits(wants_waits, |event| self.observer.on_event(now, event));
        }
        actions > 0
    }

    #[inline(always)]
    fn settle_traffic(&mut self) {
        if !self.traffic.only_follows_verdicts() {
            self.update_balancer();
        }
        if self.traffic.has_load() { self.settle_load() } else { self.traffic.settle() }
    }

    #[inline(never)]
    fn settle_load(&mut self) {
        let mut vms = self.traffic.split_load(self.now());
        vms.retain(|&vm| {
            self.update_app(vm);
            if self.traffic.has_queues() {
                // A wait can make requests late and leave probes as they were.
                self.update_route(vm);
            }
            if self.faults.may_have_any(vm) {
                // Its latency may bring the verdict that its fault alone did not.
                self.observer.on_event(self.now(), SimEvent::Altered { vm });
            }
            self.needs_exact_latency(vm)
        });
        if self.traffic.settle_load(vms, &mut self.timers)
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
        let now = self.now();
        let on_left = |vm| self.observer.on_event(now, SimEvent::Altered { vm });
        if self.traffic.converge(&mut self.timers, on_left) {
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
        if self.traffic.is_plain() { self.reroute::<true>(vm) } else { self.reroute::<false>(vm) }
    }

    /// It is compiled twice, so that plain traffic does not pay for the rest.
    #[inline(never)]
    fn reroute<const IS_PLAIN: bool>(&mut self, vm: usize) {
        let (vm, app, now) = (&self.fleet[vm], self.faults.app(vm), self.timers.now());
        match self.traffic.update::<IS_PLAIN>(vm, app, now) {
            Some(Rerouted { route, serving: Some(serving) }) => {
                let cause = match route {
                    Route::Answered if app.error_rate >= TOO_MANY_ERRORS => Cause::TooManyErrors,
                    Route::Lost if app.answer.comes() => Cause::Cold,
                    Route::Answered if !serving => Cause::TooSlow,
                    route => Cause::Routed(route),
                };
                let (vm, change) = (vm.snapshot(serving), Change::Serving(serving));
                self.observer.on_event(now, SimEvent::Vm { vm, change, cause });
            }
            // Plain traffic changes only with another event of the VM.
            Some(_) if !IS_PLAIN => {
                self.observer.on_event(now, SimEvent::Altered { vm: vm.index() })
            }
            _ => {}
        }
        if !IS_PLAIN && let Some(autoscaler) = &mut self.autoscaler {
            autoscaler.notice(vm, &self.faults, &self.traffic);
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

    fn snapshot(&self, vm: usize) -> VmSnapshot {
        self.fleet[vm].snapshot(self.traffic.is_serving(vm))
    }
}
