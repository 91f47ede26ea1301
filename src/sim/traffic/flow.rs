//! The demand of a `load`, and what it does to the VMs in rotation.
//!
//! A step of the demand is an event only if it crosses a level: a VM's capacity, or a latency that
//! a check or the SLO can tell from the present one. Between levels only its mean matters.

use super::backend::Backend;
use super::broker::Broker;
use super::latency::{self, Band};
use super::pool::{self, Cohort, Pool, Successes};
use super::queues::{self, Queues};
use crate::model::time::NEVER;
use crate::model::{Config, DemandStep, GroupSpec, Load, Millis};
use crate::sim::observer::{GroupSnapshot, QueueSnapshot, Route};
use crate::sim::timers::{GroupTimer, Timer, Timers};

/// Levels are drawn in by this share, so that no rounding error can hide a crossing.
const MARGIN: f64 = 1e-9;
/// No demand at all is a level too, as an empty group is then not down.
const LEAST_DEMAND: f64 = 1e-100;

pub(super) struct Flow<'a> {
    config: &'a Config,
    pub load: &'a Load,
    step: DemandStep,
    pub spike: f64,
    /// Whether the last step that was waited for has begun in this instant.
    has_stepped: bool,
    /// By pool and cohort: where the latency was when its VMs were last visited.
    bands: Vec<[Band; 2]>,
    /// The VMs to visit at the next split, perhaps with repeats.
    pub to_visit: Vec<usize>,
    pub queues: Option<Queues>,
    pub broker: Option<Broker<'a>>,
    /// For each request.
    pub attempts: f64,
    /// By pool: VMs that an overload has had stopped, and that are not back.
    pub casualties: [u32; GroupSpec::MAX_ZONES],
}

impl<'a> Flow<'a> {
    pub fn new(config: &'a Config, load: &'a Load, pools: usize) -> Self {
        Self {
            config,
            load,
            step: load.demand.step_at(0),
            spike: 1.0,
            has_stepped: true,
            bands: vec![[Band::around(load.latency, config, load); 2]; pools],
            to_visit: Vec::new(),
            queues: load.queueing.map(|rules| Queues::new(config, load, rules)),
            broker: Broker::new(config, load),
            attempts: 1.0,
            casualties: [0; _],
        }
    }

    pub fn on_timer(&mut self) {
        self.has_stepped = true;
    }

    pub fn demand_at(&mut self, now: Millis) -> f64 {
        if now >= self.step.ends {
            self.step = self.load.demand.step_at(now);
        }
        self.step.level * self.spike
    }

    pub fn mean_demand(&mut self, from: Millis, to: Millis) -> f64 {
        let (first, demand) = (self.demand_at(from), &self.load.demand);
        if to <= self.step.ends {
            return first;
        }
        demand.mean_between((from, self.step), (to, demand.step_at(to))) * self.spike
    }

    /// Splits the demand, which it returns, and notes the VMs whose latency has crossed a level.
    pub fn split(&mut self, now: Millis, pools: &mut [Pool], vms: &[Backend]) -> f64 {
        let (demand, load) = (self.demand_at(now), self.load);
        if let Some(broker) = &self.broker {
            let utilisation = broker.utilisation(demand);
            cohorts(pools).for_each(|cohort| cohort.utilisation = utilisation);
            return demand;
        }
        let per_pool = demand / pool::with_share(pools);
        for (index, (pool, bands)) in pools.iter_mut().zip(&mut self.bands).enumerate() {
            let capacity = f64::from(pool.in_rotation().max(1)) * load.vm_capacity;
            for (cohort, is_cold) in pool.cohorts.iter_mut().zip([false, true]) {
                if cohort.capacity == 0.0 {
                    continue;
                }
                cohort.utilisation = per_pool / (capacity * cohort.capacity);
                if let Some(queues) = &self.queues {
                    let is_crowded = (queues.crowded_above(cohort.capacity * load.vm_capacity)
                        ..1.0 + MARGIN)
                        .contains(&cohort.utilisation);
                    if std::mem::replace(&mut cohort.is_crowded, is_crowded) != is_crowded {
                        self.to_visit.extend(members(vms, index, is_cold));
                    }
                    continue;
                }
                cohort.latency = latency::at(cohort.utilisation, load);
                let band = &mut bands[usize::from(is_cold)];
                if cohort.vms > 0 && !band.contains(cohort.latency) {
                    *band = Band::around(cohort.latency, self.config, load);
                    self.to_visit.extend(members(vms, index, is_cold));
                }
            }
        }
        if let Some(queues) = &mut self.queues {
            queues.advance(now, &mut self.to_visit);
        }
        demand
    }

    /// Works out what is lost and late, and when that may next change by itself.
    #[inline(never)]
    pub fn settle(
        &mut self,
        pools: &mut [Pool],
        vms: &[Backend],
        totals: &mut GroupSnapshot,
        timers: &mut Timers,
    ) {
        if let Some(broker) = &mut self.broker {
            let searches = std::mem::take(&mut self.has_stepped);
            let next = broker.settle(totals, self.step, searches, timers.now());
            return timers.set(Timer::Group(GroupTimer::Load), next);
        }
        let mut next = NEVER;
        if self.queues.is_some() {
            next = self.settle_queues(pools, vms, totals, timers.now());
        } else {
            cohorts(pools).for_each(|cohort| cohort.when_full = cohort.successes);
            let outcome = pool::outcome(pools, 1.0);
            (totals.lost_share, totals.late_share) = (outcome.failed, outcome.late);
        }
        // In an incident the next change is seconds away, so a search waits for the step's end.
        let searches = std::mem::take(&mut self.has_stepped) && !self.needs_every_step();
        let step = if searches { self.next_crossing(pools) } else { self.step.ends };
        timers.set(Timer::Group(GroupTimer::Load), next.min(step));
    }

    fn needs_every_step(&self) -> bool {
        let mut queues = self.queues.iter().flat_map(Queues::listed);
        !self.to_visit.is_empty()
            || self.config.group.auto_scale.is_some()
            || queues.any(|(_, queue)| queue.has_backlog() || queue.growth > 0.0)
    }

    fn next_crossing(&self, pools: &[Pool]) -> Millis {
        let level = self.step.level;
        if level == 0.0 {
            return self.load.demand.leaves(self.step, [0.0; 2]);
        }
        let [mut low, mut high] = [LEAST_DEMAND, f64::INFINITY];
        for (pool, bands) in pools.iter().zip(&self.bands) {
            let loaded = |(it, _): &(&Cohort, _)| it.vms > 0 && it.utilisation > 0.0;
            for (cohort, band) in pool.cohorts.iter().zip(bands).filter(loaded) {
                let [least, most] = match &self.queues {
                    Some(queues) => {
                        let level = queues.crowded_above(cohort.capacity * self.load.vm_capacity);
                        let full = self.attempts.recip();
                        if cohort.is_crowded { [level, full] } else { [0.0, level.min(full)] }
                    }
                    None => band.utilisations,
                };
                let at_capacity = level / cohort.utilisation;
                low = low.max(least * at_capacity * (1.0 + MARGIN));
                high = high.min(most.min(1.0) * at_capacity * (1.0 - MARGIN));
            }
        }
        // Above capacity the share that is lost follows every step.
        match (low..=high).contains(&level) {
            true => self.load.demand.leaves(self.step, [low, high]),
            false => self.step.ends,
        }
    }

    /// Returns when a queue next reaches a level.
    fn settle_queues(
        &mut self,
        pools: &mut [Pool],
        vms: &[Backend],
        totals: &mut GroupSnapshot,
        now: Millis,
    ) -> Millis {
        let (Some(queues), load) = (&mut self.queues, self.load) else { return NEVER };
        let rules = queues.rules;
        for cohort in cohorts(pools) {
            let has_no_room = rules.limit == Some(0);
            cohort.when_full = if has_no_room { cohort.successes } else { Successes::default() };
        }
        for (vm, _) in queues.listed().filter(|(_, it)| it.length > 0.0 && queues.is_full(it)) {
            if let Backend { service: Some(service), pool, .. } = vms[vm] {
                pools[pool].cohorts[usize::from(service.is_cold())].when_full.add(service, 1);
            }
        }
        let (attempts, outcome) =
            queues::settle_retries(rules.retries, |attempts| pool::outcome(pools, attempts));
        self.attempts = attempts;
        totals.lost_share = outcome.failed.powi(rules.retries as i32 + 1);
        totals.late_share = outcome.late * attempts;
        if rules.retries > 0 && rules.client_timeout + load.latency > self.config.slo.max_latency {
            // An answer to a retry is late if an attempt before it has timed out.
            let failed_at_once = (outcome.failed - pool::timed_out(pools)).max(0.0);
            let after_a_timeout = attempts - queues::attempts(failed_at_once, rules.retries);
            totals.late_share += (1.0 - outcome.failed - outcome.late) * after_a_timeout;
        }

        let mut capacity = 0.0;
        for (index, pool) in pools.iter().enumerate() {
            for (cohort, is_cold) in pool.cohorts.iter().zip([false, true]) {
                capacity += f64::from(cohort.working) * cohort.capacity * load.vm_capacity;
                if cohort.vms > 0 && cohort.utilisation * attempts > 1.0 {
                    members(vms, index, is_cold).for_each(|vm| queues.list(vm, now));
                }
            }
        }
        let next = queues.set_arrivals(|vm| {
            let cohort = vms[vm].cohort(pools);
            cohort.map_or(0.0, |it| it.utilisation * it.capacity * load.vm_capacity * attempts)
        });
        let mut state = QueueSnapshot { attempts, capacity, ..QueueSnapshot::default() };
        for (_, queue) in queues.listed() {
            state.waiting += queue.length;
            state.growth += queue.growth;
            state.has_backlog |= queue.has_backlog();
        }
        if state.has_backlog || totals.demand > capacity {
            state.has_cause = self.exceeds_sound_vms(totals.demand, vms);
        } else {
            self.casualties = [0; _];
        }
        totals.queues = state;
        next
    }

    /// Whether the demand would overload a VM even without retries, and without the ejections and
    /// restarts that overload has brought about.
    fn exceeds_sound_vms(&self, demand: f64, vms: &[Backend]) -> bool {
        let mut sound = self.casualties;
        let mut weakest = [self.load.vm_capacity; GroupSpec::MAX_ZONES];
        let is_reachable =
            |vm: &Backend| vm.route != Route::Detached && vm.target.is_none_or(|it| !it.is_held);
        for (index, vm) in vms.iter().enumerate().filter(|(_, vm)| is_reachable(vm)) {
            let server = self.queues.as_ref().map(|it| it.of(index).server).unwrap_or_default();
            if server.capacity > 0.0 && !server.is_impaired {
                sound[vm.pool] += 1;
                weakest[vm.pool] = weakest[vm.pool].min(server.capacity);
            }
        }
        let pools = || sound.iter().zip(weakest).filter(|(vms, _)| **vms > 0);
        let share = demand / pools().count() as f64 * (1.0 - MARGIN);
        pools().count() == 0 || pools().any(|(&vms, weakest)| share > f64::from(vms) * weakest)
    }
}

fn cohorts(pools: &mut [Pool]) -> impl Iterator<Item = &mut Cohort> {
    pools.iter_mut().flat_map(|pool| &mut pool.cohorts)
}

fn members(vms: &[Backend], pool: usize, is_cold: bool) -> impl Iterator<Item = usize> {
    let belongs = move |vm: &Backend| {
        vm.pool == pool && vm.service.is_some_and(|service| service.is_cold() == is_cold)
    };
    vms.iter().enumerate().filter_map(move |(index, vm)| belongs(vm).then_some(index))
}
