//! The VMs as they really are: their statuses, power, templates and slots.
//!
//! Here and in the other parts, a `vm: usize` is a `VmId::index`.

mod lifetime;
mod relapses;
mod slots;
mod starts;

use std::ops::Index;

pub(super) use relapses::{Relapses, SOON};
pub(super) use slots::Slots;

use super::observer::VmSnapshot;
use super::random::{Purpose, RngKey};
use super::timers::{Timer, Timers, VmTimer};
use crate::model::{Config, GroupKind, Millis, Status};
use crate::policy::{Action, Reason, VmId};
use starts::SharedStarts;

/// What a VM is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Template {
    version: u32,
    /// Its application never finishes booting.
    pub broken: bool,
    /// If it is a bad release, that event's index in the scenario's `events`.
    pub bad_release: Option<u32>,
}

/// Other parts only ever get a shared reference to it.
#[derive(Clone, Debug)]
pub(super) struct Vm {
    pub id: VmId,
    pub zone: usize,
    pub status: Status,
    /// When it entered that status.
    pub since: Millis,
    pub template: Template,
    /// It has never been running.
    pub is_new: bool,
    pub leaving: bool,
    pub powered: bool,
    /// Negative for a VM that was already old when the run began.
    powered_at: i64,
    pub booted: bool,
    /// When its last boot ended. `None` until a new VM has booted once.
    pub booted_at: Option<Millis>,
    /// It has booted, and is still warming up.
    pub cold: bool,
    pub relapses: Relapses,
    /// For the times of its present stop, start and boot.
    pub cycle_key: RngKey,
    /// The key of its last fault, and how many attempts have been made to repair that.
    repair_key: RngKey,
    attempts: u64,
}

impl Vm {
    pub fn index(&self) -> usize {
        self.id.index()
    }

    pub fn snapshot(&self, serving: bool) -> VmSnapshot {
        let Self { id, zone, status, since, is_new, .. } = *self;
        VmSnapshot { id, zone, status, since, serving, is_new }
    }

    pub fn exists_in(&self, zone: Option<usize>) -> bool {
        self.status != Status::Deleted && zone.is_none_or(|zone| zone == self.zone)
    }

    pub fn holds_a_slot(&self) -> bool {
        !self.is_new && !self.leaving
    }

    pub fn is_powering_on(&self, timers: &Timers) -> bool {
        matches!(self.status, Status::CreatingInstance | Status::StartingInstance)
            && timers.is_set(Timer::Vm(self.index(), VmTimer::Stage))
    }

    pub fn age(&self, now: Millis) -> Millis {
        now.saturating_add_signed(-self.powered_at)
    }

    /// The key of a restart or a replacement. Whichever a setting tries first gets the same boot
    /// time, and the other gets an independent one.
    fn next_attempt(&mut self) -> RngKey {
        self.attempts += 1;
        self.repair_key.with(self.attempts)
    }
}

/// What a zone passes on to a new VM that replaces no particular VM.
#[derive(Clone, Default)]
struct ZoneHistory {
    created: u64,
    /// Of the last VM that the zone gave up on.
    relapses: Relapses,
}

pub(super) struct Fleet<'a> {
    config: &'a Config,
    key: RngKey,
    /// A deleted VM stays until its index is reused.
    vms: Vec<Vm>,
    slots: Slots,
    zones: Vec<ZoneHistory>,
    template: Template,
    /// What a rollback puts back.
    last_good: Template,
    last_version: u32,
    powered: u32,
    shared_starts: Option<Box<SharedStarts>>,
    /// When the last node that has begun to drain, or waits to, is done.
    drains_end: Millis,
}

impl Index<usize> for Fleet<'_> {
    type Output = Vm;

    fn index(&self, vm: usize) -> &Vm {
        &self.vms[vm]
    }
}

impl<'a> Fleet<'a> {
    pub fn new(config: &'a Config, key: RngKey) -> Self {
        let zones = config.group.zones.len();
        Self {
            config,
            key,
            vms: Vec::with_capacity(config.group.size as usize),
            slots: Slots::new(zones),
            zones: vec![ZoneHistory::default(); zones],
            template: Template::default(),
            last_good: Template::default(),
            last_version: 0,
            powered: 0,
            shared_starts: config.timings.parallel_starts.map(SharedStarts::new).map(Box::new),
            drains_end: 0,
        }
    }

    /// With the deleted ones.
    pub fn all(&self) -> &[Vm] {
        &self.vms
    }

    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    pub fn powered(&self) -> u32 {
        self.powered
    }

    /// Adds one of the running VMs that a run starts with.
    pub fn add_running(&mut self, id: VmId, timers: &mut Timers) {
        let zone = id.index() % self.zones.len();
        let key = self.key.to(Purpose::FirstVms).with(id.number().into());
        let mut vm = self.new_vm(id, zone, key, 0);
        (vm.status, vm.is_new, vm.powered, vm.booted) = (Status::RunningActual, false, true, true);
        vm.booted_at = Some(0);
        if self.config.group.preemptible {
            let (age, life) = lifetime::first_age_and_life(self.config, zone, key);
            vm.powered_at = -(age as i64);
            lifetime::set_timers(id.index(), age, life, timers);
        }
        self.slots.take(id.index(), zone);
        self.powered += 1;
        self.vms.push(vm);
    }

    /// Adds the VM that an order creates.
    pub fn add(&mut self, action: &Action, now: Millis) {
        let history = &mut self.zones[action.zone];
        let mut relapses = history.relapses.inherited(now);
        let key = match action.reason {
            Reason::ReplacesBroken(old) | Reason::ReplacesOutdated(old) => {
                let old = &mut self.vms[old.index()];
                relapses = relapses.or_worse(old.relapses);
                old.next_attempt()
            }
            _ => {
                history.created += 1;
                self.key.to(Purpose::Growth).with(action.zone as u64).with(history.created)
            }
        };
        let vm = Vm { relapses, ..self.new_vm(action.vm, action.zone, key, now) };
        match self.vms.get_mut(vm.index()) {
            Some(deleted) => *deleted = vm,
            None => self.vms.push(vm),
        }
    }

    fn new_vm(&self, id: VmId, zone: usize, cycle_key: RngKey, now: Millis) -> Vm {
        Vm {
            id,
            zone,
            status: Status::CreatingInstance,
            since: now,
            template: self.template,
            is_new: true,
            leaving: false,
            powered: false,
            powered_at: 0,
            booted: false,
            booted_at: None,
            cold: false,
            relapses: Relapses::default(),
            cycle_key,
            repair_key: cycle_key.to(Purpose::Offspring),
            attempts: 0,
        }
    }

    /// Returns the VM as it was. A new VM takes a slot when it is running for the first time.
    #[inline(always)]
    pub fn set_status(
        &mut self,
        vm: usize,
        status: Status,
        serving: bool,
        now: Millis,
    ) -> VmSnapshot {
        let state = &mut self.vms[vm];
        let old = state.snapshot(serving);
        (state.status, state.since) = (status, now);
        if status.is_running() && old.is_new {
            state.is_new = false;
            self.slots.take(vm, state.zone);
        }
        old
    }

    /// The next status of a VM that is starting up, and how long it may last. A status that the
    /// group does not configure is skipped.
    pub fn next_startup_status(&self, vm: usize) -> (Status, Option<Millis>) {
        let (group, vm) = (&self.config.group, &self.vms[vm]);
        let warmup = group.auto_scale.as_ref().map_or(0, |scaling| scaling.warmup_duration);
        if vm.status < Status::AwaitingStartupDuration && group.startup_duration > 0 {
            (Status::AwaitingStartupDuration, Some(group.startup_duration))
        } else if vm.status < Status::CheckingHealth
            && (!group.health_checks.is_empty() || group.is_of_nodes() && !vm.booted)
        {
            (Status::CheckingHealth, group.max_checking_health_duration)
        } else if vm.status < Status::OpeningTraffic
            && let Some(balancer) = &group.balancer
        {
            (Status::OpeningTraffic, balancer.max_opening_traffic_duration)
        } else if vm.status < Status::AwaitingWarmupDuration && warmup > 0 {
            (Status::AwaitingWarmupDuration, Some(warmup))
        } else if vm.template.version == self.template.version {
            (Status::RunningActual, None)
        } else {
            (Status::RunningOutdated, None)
        }
    }

    /// How long a VM stays in a status that takes one of the scenario's timings.
    pub fn stage_length(&self, vm: usize, status: Status) -> Millis {
        let timings = &self.config.timings;
        let (purpose, timing) = match status {
            Status::CreatingInstance => (Purpose::Create, &timings.create),
            Status::StartingInstance => (Purpose::Start, &timings.start),
            Status::ClosingTraffic => (Purpose::Drain, &timings.drain),
            Status::StoppingInstance => (Purpose::Stop, &timings.stop),
            Status::UpdatingInstance => (Purpose::Update, &timings.update),
            _ => (Purpose::Delete, &timings.delete),
        };
        self.vms[vm].cycle_key.draw(purpose, timing)
    }

    /// Sets the timer of a status that takes `length` at full speed.
    #[inline(always)]
    pub fn time_stage(&mut self, vm: usize, status: Status, length: Millis, timers: &mut Timers) {
        match (status, &mut self.shared_starts) {
            (Status::CreatingInstance | Status::StartingInstance, Some(shared)) => {
                shared.begin(vm, length, timers);
            }
            (Status::ClosingTraffic, _) if self.config.group.is_of_nodes() => {
                // Nodes drain one at a time.
                let begins = self.drains_end.max(timers.now());
                self.drains_end = begins + length.min(GroupKind::LONGEST_DRAIN);
                timers.set(Timer::Vm(vm, VmTimer::Stage), self.drains_end);
            }
            _ => timers.set(Timer::Vm(vm, VmTimer::Stage), timers.now() + length),
        }
    }

    /// If the VM was being created or started, the others may now go faster.
    pub fn end_start(&mut self, vm: usize, timers: &mut Timers) {
        if let Some(shared) = &mut self.shared_starts {
            shared.end(vm, timers);
        }
    }

    /// Unless something `follows_boot`, a boot of no length needs no timer.
    #[inline(always)]
    pub fn power_on(&mut self, vm: usize, follows_boot: bool, timers: &mut Timers) {
        self.end_start(vm, timers);
        let (state, now, timings) = (&mut self.vms[vm], timers.now(), &self.config.timings);
        (state.powered, state.powered_at) = (true, now as i64);
        self.powered += 1;
        let first_boot = timings.first_boot.as_ref().filter(|_| state.booted_at.is_none());
        match state.cycle_key.draw(Purpose::Boot, first_boot.unwrap_or(&timings.boot)) {
            _ if state.template.broken => {}
            0 if !follows_boot && self.config.application.is_none() => {
                (state.booted, state.booted_at) = (true, Some(now))
            }
            boot => timers.set(Timer::Vm(vm, VmTimer::Boot), now + boot),
        }
        if self.config.group.preemptible {
            lifetime::set_timers(vm, 0, lifetime::draw(state.cycle_key), timers);
        }
    }

    pub fn finish_boot(&mut self, vm: usize, now: Millis) {
        let state = &mut self.vms[vm];
        (state.booted, state.booted_at) = (true, Some(now));
    }

    /// Makes a VM that has just booted cold. Returns for how long, if at all.
    pub fn begin_warmup(&mut self, vm: usize, timers: &mut Timers) -> Option<Millis> {
        let (warmup, state) =
            (self.config.application.as_ref()?.warmup.as_ref()?, &mut self.vms[vm]);
        let lasts =
            Some(state.cycle_key.draw(Purpose::Warmup, warmup)).filter(|&lasts| lasts > 0)?;
        state.cold = true;
        timers.set(Timer::Vm(vm, VmTimer::Warm), timers.now() + lasts);
        Some(lasts)
    }

    pub fn finish_warmup(&mut self, vm: usize) {
        self.vms[vm].cold = false;
    }

    /// A creation or a start that is under way never finishes.
    #[inline(always)]
    pub fn power_off(&mut self, vm: usize, timers: &mut Timers) {
        if self.vms[vm].is_powering_on(timers) {
            timers.cancel(vm, &[VmTimer::Stage]);
            self.end_start(vm, timers);
        }
        let state = &mut self.vms[vm];
        self.powered -= u32::from(state.powered);
        (state.powered, state.booted, state.cold) = (false, false, false);
        timers.cancel(vm, &[VmTimer::Boot, VmTimer::PowerCut, VmTimer::AfterBoot, VmTimer::Warm]);
    }

    /// From now on its repair times are drawn from this key.
    pub fn set_repair_key(&mut self, vm: usize, key: RngKey) {
        let state = &mut self.vms[vm];
        (state.repair_key, state.attempts) = (key, 0);
    }

    /// The same, for an event that hits many VMs: each slot gets a key of its own.
    pub fn set_repair_key_by_slot(&mut self, vm: usize, event_key: RngKey) {
        if let Some(slot) = self.slots.of(vm) {
            self.set_repair_key(vm, event_key.to(Purpose::Repair).with(slot.into()));
        }
    }

    /// The VM goes down, so its next stop, start and boot get new times.
    pub fn begin_cycle(&mut self, vm: usize) {
        let state = &mut self.vms[vm];
        state.cycle_key = state.next_attempt();
    }

    pub fn relapses(&mut self, vm: usize) -> &mut Relapses {
        &mut self.vms[vm].relapses
    }

    pub fn retire(&mut self, vm: usize, reason: Reason) {
        let state = &mut self.vms[vm];
        self.slots.release(vm);
        state.leaving = true;
        if matches!(reason, Reason::MissedDeadline | Reason::Unhealthy) {
            self.zones[state.zone].relapses = state.relapses;
        }
    }

    pub fn template(&self) -> Template {
        self.template
    }

    pub fn change_template(&mut self, broken: bool, bad_release: Option<u32>) {
        self.last_version += 1;
        self.template = Template { version: self.last_version, broken, bad_release };
        if bad_release.is_none() {
            self.last_good = self.template;
        }
    }

    pub fn roll_back(&mut self) {
        self.template = self.last_good;
    }

    pub fn apply_template(&mut self, vm: usize) {
        self.vms[vm].template = self.template;
    }
}
