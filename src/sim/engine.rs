//! The state of one run, apart from its VMs.
//!
//! The VMs are kept apart so that a step can hold one of them and the engine at once. The steps
//! themselves are methods of the engine, in a file for each subject.

use super::autoscale::Scaler;
use super::calendar::Calendar;
use super::checks::Watch;
use super::cloud::Conditions;
use super::diagnosis::Relapses;
use super::probe::Prober;
use super::queue::{GroupTimer, Queue, Timer, VmTimer};
use super::random::{Key, Purpose};
use super::slots::Slots;
use super::traffic::Traffic;
use super::vm::{Template, Vm};
use super::{Change, Level, Note, Observer, Simulator, Why};
use crate::model::time::NEVER;
use crate::model::{Config, Millis};
use crate::policy::{Group, Observation};

pub(super) struct Engine<'a, O, P> {
    pub config: &'a Config,
    pub key: Key,
    pub now: Millis,
    pub observer: O,
    pub queue: Queue,
    pub group_due: [Millis; GroupTimer::ALL.len()],
    pub calendar: Calendar<'a>,

    /// The policy's view.
    pub group: Group,
    /// Whether that view has changed since the last pass.
    pub has_news: bool,

    /// What every new VM starts with.
    pub template: Template,
    pub idle_watches: Box<[Watch<P>]>,
    pub slots: Slots,
    pub conditions: Conditions,
    pub traffic: Traffic,
    pub scaler: Option<Scaler>,
    pub level: Level,
    /// The size that the SLO's share is taken of: the target, less VMs that the autoscaler has
    /// added and that have not yet begun to serve.
    pub slo_size: u32,
    /// By zone.
    pub growth: Vec<Growth>,
}

/// What a VM that is created for a zone, and not for another VM, starts from.
#[derive(Clone, Default)]
pub(super) struct Growth {
    pub created: u64,
    /// Of the last VM that the zone gave up on.
    pub relapses: Relapses,
}

impl<'a, O: Observer, P: Prober> Engine<'a, O, P> {
    pub fn new(simulator: &'a Simulator, key: Key, observer: O) -> Self {
        let config = &simulator.config;
        let (size, zones) = (config.group.size, config.group.zones.len());
        let mut engine = Self {
            config,
            key,
            now: 0,
            observer,
            queue: Queue::until(config.duration),
            group_due: [NEVER; GroupTimer::ALL.len()],
            calendar: Calendar::new(&simulator.plan, key.to(Purpose::Events), size),
            group: Group::running(config.group.settings, size, zones),
            has_news: false,
            template: Template::default(),
            idle_watches: Watch::all_of(&config.group),
            slots: Slots::new(zones),
            conditions: Conditions::default(),
            traffic: Traffic::new(config),
            scaler: Scaler::new(config),
            level: Level::default(),
            slo_size: size,
            growth: vec![Growth::default(); zones],
        };
        engine.adopt_target();
        engine.step_demand();
        engine
    }

    #[inline(always)]
    pub fn set_timer(&mut self, vm: &mut Vm<P>, timer: VmTimer, time: Millis) {
        self.queue.set(&mut vm.due[timer as usize], time, Timer::Vm(timer), vm.id.index());
    }

    pub fn set_group_timer(&mut self, timer: GroupTimer, time: Millis) {
        self.queue.set(&mut self.group_due[timer as usize], time, Timer::Group(timer), 0);
    }

    /// Lets the policy see something.
    #[inline(always)]
    pub fn tell(&mut self, vm: &Vm<P>, observation: Observation) {
        self.group.observe(vm.id, observation, self.now);
        self.has_news = true;
    }

    #[inline(always)]
    pub fn report(&mut self, vm: &Vm<P>, change: Change, why: Why) {
        self.observer.note(self.now, Note::Vm { vm: vm.id, zone: vm.zone, change, why });
    }

    pub fn report_for_group(&mut self, zone: Option<usize>, change: Change, why: Why) {
        self.observer.note(self.now, Note::Group { zone, change, why });
    }
}
