//! `load.broker`: the demand waits in one backlog, and every VM that works takes from it.

use super::backlog::Backlog;
use super::chance::Chance;
use crate::model::time::{NEVER, SECOND, seconds};
use crate::model::{Config, DemandStep, Load, Millis, Status};
use crate::sim::app::App;
use crate::sim::fleet::Vm;
use crate::sim::observer::{BacklogSnapshot, GroupSnapshot, QueueSnapshot};
use crate::sim::random::whole_millis;

/// One VM's capacity, in the integers that keep a sum from drifting.
const WHOLE: f64 = (1_u64 << 32) as f64;

/// Jobs can become late while none comes. They are then a share of this demand, far above 1.
const LEAST_DEMAND: f64 = 1e-100;

#[derive(Clone, Copy, Default)]
struct Worker {
    capacity: i64,
    /// The same if a fault makes its jobs longer than the SLO allows, and otherwise 0.
    too_slow: i64,
    /// When it began to work.
    since: Millis,
}

pub(super) struct Broker<'a> {
    config: &'a Config,
    load: &'a Load,
    redelivery: Millis,
    workers: Vec<Worker>,
    /// Their sums.
    capacity: i64,
    too_slow: i64,
    /// The capacity of the last span, in which the VMs took the jobs that they hold.
    last_capacity: f64,
    /// The jobs that were given back in this instant.
    dropped: f64,
    backlog: Backlog,
    chance: Chance,
    /// What the autoscaler is to read.
    pub reading: f64,
}

impl<'a> Broker<'a> {
    pub fn new(config: &'a Config, load: &'a Load) -> Option<Self> {
        let redelivery = load.broker?.redelivery;
        let allowed_wait = seconds(config.allowed_wait()?);
        Some(Self {
            config,
            load,
            redelivery,
            workers: Vec::new(),
            capacity: 0,
            too_slow: 0,
            last_capacity: 0.0,
            dropped: 0.0,
            backlog: Backlog::new(seconds(load.latency.max(1)), allowed_wait),
            chance: Chance::new(config, load, allowed_wait),
            reading: 0.0,
        })
    }

    fn jobs_a_second(&self, capacity: i64) -> f64 {
        capacity as f64 / WHOLE * self.load.vm_capacity
    }

    /// A demand that equals the capacity but for rounding builds no backlog.
    fn capacity_for(&self, demand: f64) -> f64 {
        let capacity = self.jobs_a_second(self.capacity);
        if (capacity - demand).abs() < 1e-9 * capacity { demand } else { capacity }
    }

    /// What an autoscaler may still add.
    fn reserve(&self, target: u32) -> f64 {
        let most = self.config.group.auto_scale.map_or(0, |scale| scale.max_size);
        f64::from(most.saturating_sub(target)) * self.load.vm_capacity
    }

    /// The share of its capacity that each VM uses.
    pub fn utilisation(&self, demand: f64) -> f64 {
        self.use_of(self.capacity_for(demand), demand)
    }

    fn use_of(&self, capacity: f64, demand: f64) -> f64 {
        if self.backlog.has_queue() || demand >= capacity { 1.0 } else { demand / capacity }
    }

    /// A VM takes jobs while its application answers, whatever the group thinks of it. Returns
    /// whether its capacity has changed.
    pub fn update(&mut self, vm: &Vm, app: &App, demand: f64, now: Millis) -> bool {
        let usual = self.load.latency.max(1);
        let runs = vm.powered && vm.status < Status::StoppingInstance;
        let length = app.answer.time().filter(|_| runs).map(|time| time.max(usual));
        let speed = length.map_or(0.0, |length| usual as f64 / length as f64);
        let capacity = (speed * app.capacity * (1.0 - app.error_rate) * WHOLE) as i64;
        let too_slow = if length > Some(self.config.slo.max_latency) { capacity } else { 0 };
        self.workers.resize(self.workers.len().max(vm.index() + 1), Worker::default());
        let old = self.workers[vm.index()];
        if (capacity, too_slow) == (old.capacity, old.too_slow) {
            return false;
        }
        if capacity == 0 {
            let rate = self.jobs_a_second(old.capacity) * self.use_of(self.last_capacity, demand);
            let held = rate * seconds(usual.min(now - old.since));
            if held > 0.0 {
                self.backlog.give_back(held, seconds(self.redelivery));
                self.dropped += held;
            }
        }
        let since = if old.capacity == 0 { now } else { old.since };
        self.workers[vm.index()] = Worker { capacity, too_slow, since };
        self.capacity += capacity - old.capacity;
        self.too_slow += too_slow - old.too_slow;
        true
    }

    /// Returns when the backlog must be looked at next. `searches` allows a look past this step.
    pub fn settle(
        &mut self,
        totals: &GroupSnapshot,
        step: DemandStep,
        searches: bool,
        now: Millis,
    ) -> Millis {
        let (demand, capacity) = (totals.demand, self.capacity_for(totals.demand));
        let after = |time: f64| now + whole_millis(time * SECOND as f64).max(1);
        let mut next =
            after(self.chance.holds_for(capacity + self.reserve(totals.target) - demand));
        let is_calm = demand < capacity && self.backlog.is_harmless(capacity);
        if !is_calm {
            next = next.min(after(self.backlog.course(demand, capacity).lasts));
        } else {
            // They can be to blame for nothing.
            self.dropped = 0.0;
        }
        if let Some(scale) = self.config.group.auto_scale {
            let window = scale.measurement_duration;
            // The weighted mean of a window is the value at nine tenths of it.
            let ahead = seconds((window - window / 10).saturating_sub(now % window));
            self.reading = (self.backlog.waiting() + (demand - capacity) * ahead).max(0.0);
            let moves = demand > capacity || self.backlog.owed() > 0.0;
            return next.min(step.ends).min(if moves {
                now - now % window + window
            } else {
                NEVER
            });
        }
        let most = (capacity - self.chance.margin()) / totals.spike;
        match searches && is_calm && step.level <= most && self.chance.share() == 0.0 {
            true => next.min(self.load.demand.leaves(step, [0.0, most])),
            false => next.min(step.ends),
        }
    }

    /// Lets a span pass, and says what it does to the jobs.
    #[inline(never)]
    pub fn pass(&mut self, from: Millis, to: Millis, totals: &mut GroupSnapshot) {
        let (demand, length) = (totals.demand, seconds(to - from));
        let capacity = self.capacity_for(demand);
        let of_slow = self.jobs_a_second(self.too_slow) * self.use_of(capacity, demand);
        let before = self.chance.share();
        self.chance.pass(length, demand, capacity + self.reserve(totals.target));
        let (offered, share) = (demand * length, before.midpoint(self.chance.share()));
        let others = (share * offered + of_slow * length).min(offered);

        totals.queues = QueueSnapshot { capacity, ..QueueSnapshot::default() };
        totals.backlog = BacklogSnapshot::default();
        let rests =
            demand <= capacity && self.dropped == 0.0 && self.backlog.rest_until(seconds(to));
        let late = if rests { 0.0 } else { self.work_off(from, to, totals) };
        let late = late + others * (1.0 - late / offered).max(0.0);
        totals.demand = demand.max(LEAST_DEMAND);
        totals.late_share = late / (totals.demand * length);
        self.last_capacity = capacity;
    }

    /// Returns how many jobs have waited too long.
    fn work_off(&mut self, from: Millis, to: Millis, totals: &mut GroupSnapshot) -> f64 {
        let (demand, capacity, length) =
            (totals.demand, totals.queues.capacity, seconds(to - from));
        let (waiting, course) = (self.backlog.waiting(), self.backlog.course(demand, capacity));
        let passage = self.backlog.advance(seconds(to), demand, capacity);
        // A calm span has no event where its small backlog changes course, so none is shown.
        let (waiting, ageing) = match course.lasts + seconds(1) < length {
            true => (0.0, 0.0),
            false => (waiting, course.ageing),
        };
        let growth = if waiting > 0.0 || demand > capacity { demand - capacity } else { 0.0 };
        totals.queues = QueueSnapshot { capacity, waiting, growth, ..QueueSnapshot::default() };
        totals.backlog = BacklogSnapshot {
            is_busy: true,
            wait_s: course.wait,
            ageing,
            added: (demand - capacity).max(0.0) * length + std::mem::take(&mut self.dropped),
            left: self.backlog.owed(),
            peak: passage.peak,
            longest_wait_s: passage.longest.0,
            longest_at: whole_millis(passage.longest.1 * SECOND as f64),
        };
        passage.late
    }
}
