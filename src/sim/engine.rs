//! The state of one run, and the loop that takes it from instant to instant.

use super::autoscale::Scaler;
use super::calendar::Calendar;
use super::checks::Watches;
use super::cloud::Conditions;
use super::diagnosis::{Ending, Relapses};
use super::probe::Prober;
use super::queue::{Entry, GroupTimer, Queue, Timer, VmTimer};
use super::random::{Key, Purpose};
use super::slots::Slots;
use super::traffic::Traffic;
use super::vm::{Template, Vm};
use super::{Change, Level, Note, Observer, Simulator, Why};
use crate::model::time::{NEVER, exact};
use crate::model::{Millis, World};
use crate::policy::{self, Action, Group, Observation};

/// A run may take this many steps at once, and `STEPS_IN_A_RUN` more spread over its duration.
/// One that is bound to pass the limit is then stopped early.
const STEPS_AT_ONCE: u64 = 10_000_000;
const STEPS_IN_A_RUN: u64 = 1_000_000_000;
const STEPS_BETWEEN_CHECKS: u64 = 1 << 12;

/// A run that has too much going on to finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "run {run} is on course for more than {STEPS_IN_A_RUN} events, the limit: it had {steps} by {}. \
     Look for timings of 0s, or for VMs that restart without end; or shorten `duration`",
    exact(*.now)
)]
pub(crate) struct Runaway {
    run: u64,
    steps: u64,
    now: Millis,
}

pub(super) struct Engine<'a, O, P> {
    pub world: &'a World,
    pub key: Key,
    pub now: Millis,
    pub observer: O,
    pub queue: Queue,
    pub calendar: Calendar<'a>,

    /// The policy's view.
    pub group: Group,
    /// Whether that view has changed since the last pass.
    pub has_news: bool,
    actions: Vec<Action>,

    /// By `VmId::index`.
    pub vms: Vec<Vm>,
    pub watches: Watches<P>,
    pub slots: Slots,
    pub template: Template,
    pub conditions: Conditions,
    pub traffic: Traffic,
    pub scaler: Option<Scaler>,
    pub level: Level,
    /// For each zone, how many VMs it has grown by, and the history of the last that it gave up on.
    pub growth: Vec<(u64, Relapses)>,
    group_due: [Millis; GroupTimer::ALL.len()],
    run: u64,
}

impl<'a, O: Observer, P: Prober> Engine<'a, O, P> {
    pub fn new(simulator: &'a Simulator, seed: u64, run: u64, observer: O) -> Self {
        let world = &simulator.world;
        let (size, zones) = (world.group.size, world.group.zones.len());
        let key = Key::of_run(seed, run);
        let mut engine = Self {
            world,
            key,
            now: 0,
            observer,
            queue: Queue::until(world.duration),
            calendar: Calendar::new(&simulator.plan, key.to(Purpose::Events), size),
            group: Group::running(world.group.settings, size, zones),
            has_news: false,
            actions: Vec::new(),
            vms: Vec::with_capacity(size as usize),
            watches: Watches::new(&world.group),
            slots: Slots::new(zones),
            template: Template::default(),
            conditions: Conditions::default(),
            traffic: Traffic::new(world),
            scaler: Scaler::new(world),
            level: Level::default(),
            growth: vec![Default::default(); zones],
            group_due: [NEVER; GroupTimer::ALL.len()],
            run,
        };
        engine.adopt_target();
        engine.step_demand();
        for id in engine.group.vms().collect::<Vec<_>>() {
            engine.begin_running(id, id.number() as usize % zones);
        }
        engine
    }

    pub fn run(mut self) -> Result<(O, Ending), Runaway> {
        let mut steps = 0;
        loop {
            steps += 1;
            if steps % STEPS_BETWEEN_CHECKS == 0 {
                self.keep_within_bounds(steps)?;
            }
            if self.queue.next_time() == self.now {
                self.fire_timer();
            } else if self.calendar.next_time() == self.now {
                self.meet_event();
            } else if self.has_news {
                self.run_policy();
            } else if !self.leave_instant() {
                let ending = self.diagnose();
                return Ok((self.observer, ending));
            }
        }
    }

    #[inline(always)]
    fn fire_timer(&mut self) {
        let Some(entry) = self.queue.pop() else { return };
        let due = due_of(entry, &mut self.vms, &mut self.watches, &mut self.group_due);
        if *due != self.now {
            return;
        }
        *due = NEVER;
        let vm = entry.vm();
        match entry.timer() {
            Timer::Verdict(check) => self.hear_check(vm, check),
            Timer::Vm(VmTimer::Stage) => self.finish_stage(vm),
            Timer::Vm(VmTimer::Boot) => self.finish_boot(vm),
            Timer::Vm(VmTimer::FaultPasses) => self.let_faults_pass(vm),
            Timer::Vm(VmTimer::Poll) => self.find_down(vm, "the status poll finds it powered off"),
            Timer::Vm(VmTimer::Expiry) => self.tell(vm, Observation::Expired),
            Timer::Vm(VmTimer::PowerCut) => self.reach_longest_life(vm),
            Timer::Group(GroupTimer::ConditionPasses) => self.let_conditions_pass(),
            Timer::Group(GroupTimer::DemandStep) => self.step_demand(),
            Timer::Group(GroupTimer::Scaling) => self.scale(),
        }
    }

    #[inline(always)]
    fn run_policy(&mut self) {
        self.has_news = false;
        policy::decide(&mut self.group, &mut self.actions);
        for index in 0..self.actions.len() {
            self.carry_out(self.actions[index]);
        }
        self.actions.clear();
        if !self.has_news && self.observer.wants_waits(self.now) {
            self.observer.waits(self.now, policy::waits(&self.group));
        }
    }

    /// Moves on to the next instant at which anything happens. Says whether the run goes on.
    #[inline(always)]
    fn leave_instant(&mut self) -> bool {
        self.settle_traffic();
        let next = self.queue.next_time().min(self.calendar.next_time()).min(self.world.duration);
        let watched = self.observer.span(self.now, next, &self.level).is_continue();
        self.now = next;
        watched && next < self.world.duration
    }

    #[cold]
    fn keep_within_bounds(&mut self, steps: u64) -> Result<(), Runaway> {
        let Self { queue, vms, watches, group_due, .. } = self;
        queue.tidy(|entry| *due_of(entry, vms, watches, group_due) == entry.time());
        let progress = self.now as f64 / self.world.duration as f64;
        if steps > STEPS_AT_ONCE + (STEPS_IN_A_RUN as f64 * progress) as u64 {
            return Err(Runaway { run: self.run, steps, now: self.now });
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_timer(&mut self, vm: usize, timer: VmTimer, time: Millis) {
        self.queue.set(&mut self.vms[vm].due[timer as usize], time, Timer::Vm(timer), vm);
    }

    pub fn set_group_timer(&mut self, timer: GroupTimer, time: Millis) {
        self.queue.set(&mut self.group_due[timer as usize], time, Timer::Group(timer), 0);
    }

    /// Lets the policy see something.
    #[inline(always)]
    pub fn tell(&mut self, vm: usize, observation: Observation) {
        self.group.observe(self.vms[vm].id, observation, self.now);
        self.has_news = true;
    }

    #[inline(always)]
    pub fn report(&mut self, vm: usize, change: Change, why: Why) {
        let Vm { id, zone, .. } = self.vms[vm];
        self.observer.note(self.now, Note::Vm { vm: id, zone, change, why });
    }

    pub fn report_for_group(&mut self, zone: Option<usize>, change: Change, why: Why) {
        self.observer.note(self.now, Note::Group { zone, change, why });
    }

    /// Indexes of the VMs that exist, in a zone or in all.
    pub fn vms_in(&self, zone: Option<usize>) -> Vec<usize> {
        let indexes = self.group.vms().map(|id| id.index());
        indexes.filter(|&vm| zone.is_none_or(|zone| zone == self.vms[vm].zone)).collect()
    }
}

/// Where the owner of a timer keeps the time at which it is due.
#[inline(always)]
fn due_of<'a, P: Prober>(
    entry: Entry,
    vms: &'a mut [Vm],
    watches: &'a mut Watches<P>,
    group_due: &'a mut [Millis],
) -> &'a mut Millis {
    match entry.timer() {
        Timer::Verdict(check) => watches.due(entry.vm(), check),
        Timer::Vm(timer) => &mut vms[entry.vm()].due[timer as usize],
        Timer::Group(timer) => &mut group_due[timer as usize],
    }
}
