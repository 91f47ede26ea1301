//! Which VMs are in rotation and serve, and what happens to the traffic, which is a fluid.
//!
//! Each VM adds its part to the sums of its pool, so a change costs the same in a group of any size.

mod backend;
mod backlog;
mod balancer;
mod broker;
mod chance;
mod flow;
mod latency;
mod pool;
mod queues;

pub(super) use backend::{Rerouted, TOO_MANY_ERRORS};

use super::observer::{GroupSnapshot, Route};
use super::random::RngKey;
use super::timers::Timers;
use crate::model::time::NEVER;
use crate::model::{Config, Millis};
use backend::{Backend, Flawed};
use balancer::Balancer;
use flow::Flow;
use pool::{Outcome, Pool};

pub(super) struct Traffic<'a> {
    config: &'a Config,
    has_check: bool,
    is_plain: bool,
    flawed: Flawed,
    /// `NEVER` without queues.
    client_timeout: Millis,
    vms: Vec<Backend>,
    pools: Vec<Pool>,
    balancer: Balancer<'a>,
    flow: Option<Box<Flow<'a>>>,
    /// The size that the SLO's share is taken of: the target, minus the VMs that the autoscaler
    /// has added and that have not served yet.
    slo_size: u32,
    /// At the last split.
    has_demand: bool,
    totals: GroupSnapshot,
    /// Whether the traffic has been split since the last change.
    is_settled: bool,
    has_shifted: bool,
}

impl<'a> Traffic<'a> {
    pub fn new(config: &'a Config, key: RngKey) -> Self {
        let (group, (balancer, pools)) = (&config.group, Balancer::new(config, key));
        // An empty group with no load has no traffic to lose.
        let demand = f64::from(config.load.is_none() && group.size > 0);
        let queueing = config.load.as_ref().and_then(|load| load.queueing);
        let mut traffic = Self {
            config,
            has_check: group.balancer.is_some_and(|balancer| balancer.checks),
            client_timeout: queueing.map_or(NEVER, |rules| rules.client_timeout),
            is_plain: config.load.is_none()
                && balancer.only_follows_verdicts()
                && !pools[0].keeps_share,
            flawed: Flawed::default(),
            has_demand: false,
            vms: (0..group.size as usize)
                .map(|vm| Backend { pool: vm % pools.len(), ..Backend::FIRST })
                .collect(),
            flow: config.load.as_ref().map(|load| Box::new(Flow::new(config, load, pools.len()))),
            pools,
            balancer,
            slo_size: group.size,
            totals: GroupSnapshot { demand, spike: 1.0, ..GroupSnapshot::default() },
            is_settled: false,
            has_shifted: true,
        };
        traffic.set_target(group.size);
        traffic
    }

    pub fn add_vm(&mut self, vm: usize, zone: usize) {
        self.vms.resize(self.vms.len().max(vm + 1), Backend::FIRST);
        self.vms[vm] =
            Backend { pool: self.pool_of(zone), admitted: !self.has_check, ..Backend::FIRST };
        if let Some(Flow { queues: Some(queues), .. }) = self.flow.as_deref_mut() {
            queues.add_vm(vm);
        }
    }

    /// Each zone has a pool of its own, or else they all have one.
    fn pool_of(&self, zone: usize) -> usize {
        zone.min(self.pools.len() - 1)
    }

    /// As of the last split, or of the span that followed it.
    pub fn totals(&self) -> &GroupSnapshot {
        &self.totals
    }

    /// For a time in which nothing changes but the demand.
    #[inline(always)]
    pub fn begin_span(&mut self, from: Millis, to: Millis, powered: u32) {
        self.totals.powered = powered;
        if let Some(flow) = &mut self.flow {
            self.totals.demand = flow.mean_demand(from, to);
            if let Some(broker) = &mut flow.broker {
                broker.pass(from, to, &mut self.totals);
            }
        }
    }

    pub fn route(&self, vm: usize) -> Route {
        self.vms[vm].route
    }

    pub fn is_serving(&self, vm: usize) -> bool {
        self.vms.get(vm).is_some_and(|backend| backend.serving)
    }

    /// Whether it has no load, and always goes to just the VMs that the balancer calls healthy.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Whether all the traffic now goes to VMs in rotation, none of which can be full.
    fn loses_only_at_vms(&self) -> bool {
        self.is_plain
            || !self.has_load()
                && !self.balancer.is_lagging()
                && !self.pools.iter().any(Pool::is_stranded)
    }

    /// The one VM that fails all its requests, if no request is lost or late anywhere else.
    pub fn sole_failing_vm(&self) -> Option<usize> {
        let is_sole = self.flawed.count == 1 && self.loses_only_at_vms();
        is_sole.then_some(self.flawed.indexes).filter(|&vm| self.route(vm) == Route::Lost)
    }

    pub fn has_load(&self) -> bool {
        self.flow.is_some()
    }

    pub fn has_queues(&self) -> bool {
        self.client_timeout != NEVER
    }

    pub fn latency_follows_demand(&self, vm: usize) -> bool {
        self.flow.as_ref().is_some_and(|flow| flow.broker.is_none())
            && !self.has_queues()
            && self.vms[vm].service.is_some()
    }

    /// What a workload rule reads.
    pub fn workload(&self) -> f64 {
        let broker = self.flow.as_ref().and_then(|flow| flow.broker.as_ref());
        broker.map_or(self.totals.demand, |broker| broker.reading)
    }

    /// The share of the group's traffic that each of the zone's VMs in rotation gets.
    pub fn share(&self, zone: usize) -> f64 {
        match self.pools[self.pool_of(zone)].in_rotation() {
            0 => 0.0,
            vms => (f64::from(vms) * pool::with_share(&self.pools)).recip(),
        }
    }

    /// The VMs that have stopped and still get traffic, each with its share.
    pub fn abandoned(&self) -> impl Iterator<Item = (usize, f64)> {
        self.balancer.abandoned().map(|(vm, pool)| (vm, self.share(pool)))
    }

    /// The share of the group's traffic that goes to some zones, with no VM in rotation there.
    pub fn stranded_share(&self, is_meant: impl Fn(usize) -> bool) -> f64 {
        let pools = self.pools.iter().enumerate();
        let stranded = pools.filter(|(_, it)| it.is_stranded());
        match stranded.filter(|(zone, _)| is_meant(*zone)).count() {
            0 => 0.0,
            zones => zones as f64 / pool::with_share(&self.pools),
        }
    }

    /// The share of the requests sent to a VM that it fails, apart from those that it has no room for.
    pub fn fails(&self, vm: usize) -> f64 {
        self.vms[vm].service.map_or(0.0, |service| 1.0 - service.good().value())
    }

    /// Whether some VM in rotation gets more than it can answer, or has yet to catch up.
    pub fn is_overloaded(&self) -> bool {
        let Some(flow) = &self.flow else { return false };
        let mut cohorts = self.pools.iter().flat_map(|pool| &pool.cohorts);
        self.totals.queues.has_backlog
            || cohorts.any(|cohort| cohort.vms > 0 && cohort.utilisation * flow.attempts > 1.0)
    }

    /// Whether a VM is in rotation with less than the full capacity.
    pub fn is_cold(&self, vm: usize) -> bool {
        self.vms[vm].service.is_some_and(|service| service.is_cold())
    }

    /// The share of its own capacity that a VM of the zone uses, if it answers and has no backlog.
    pub fn utilisation(&self, zone: usize, is_cold: bool) -> f64 {
        let cohort = &self.pools[self.pool_of(zone)].cohorts[usize::from(is_cold)];
        (cohort.utilisation * self.flow.as_ref().map_or(1.0, |flow| flow.attempts)).min(1.0)
    }

    /// Visits the VMs that are working through a queue.
    pub fn for_each_backlogged(&self, mut visit: impl FnMut(usize)) {
        if let Some(Flow { queues: Some(queues), .. }) = self.flow.as_deref() {
            queues.listed().filter(|(_, queue)| queue.has_backlog()).for_each(|(vm, _)| visit(vm));
        }
    }

    /// Of a probe, under the VM's present load and without faults.
    #[inline(always)]
    pub fn latency(&self, vm: usize, now: Millis) -> Millis {
        match self.flow.as_deref() {
            None | Some(Flow { broker: Some(_), .. }) => 0,
            Some(Flow { queues: Some(queues), .. }) => queues.wait_of_probe(vm, now),
            Some(flow) => {
                self.vms[vm].cohort(&self.pools).map_or(flow.load.latency, |cohort| cohort.latency)
            }
        }
    }

    pub fn set_target(&mut self, target: u32) {
        self.totals.target = target;
        let follows_at_once = self.config.group.auto_scale.is_none();
        self.set_slo_size(if follows_at_once { target } else { self.slo_size });
    }

    /// Takes the balancer's verdict.
    pub fn set_admitted(&mut self, vm: usize, healthy: bool) {
        self.vms[vm].admitted = healthy;
        self.shift();
    }

    /// The balancer's own nodes are out with their zone, so that it takes no share.
    pub fn set_outages(&mut self, is_out: impl Fn(usize) -> bool) {
        if self.balancer.is_strict {
            self.pools
                .iter_mut()
                .zip(0..)
                .for_each(|(pool, zone)| pool.keeps_share = !is_out(zone));
            self.shift();
        }
    }

    pub fn set_demand_factor(&mut self, factor: f64) {
        if let Some(flow) = &mut self.flow {
            (flow.spike, self.totals.spike) = (factor, factor);
        }
        self.shift();
    }

    /// The demand or a queue has reached a level, or the balancer has caught up with a change.
    pub fn on_timer(&mut self) {
        self.flow.iter_mut().for_each(|flow| flow.on_timer());
        self.shift();
    }

    /// The group stops a VM that has no fault.
    pub fn on_false_alarm(&mut self, vm: usize) {
        if let Some(flow) = self.flow.as_mut().filter(|_| self.totals.queues.has_backlog) {
            flow.casualties[self.vms[vm].pool] += 1;
        }
    }

    /// Has the next split visit a VM whose checks may now depend on its exact latency.
    pub fn revisit(&mut self, vm: usize) {
        if let Some(flow) = &mut self.flow {
            flow.to_visit.push(vm);
            self.is_settled = false;
        }
    }

    /// If not, it takes `update_panic`, `converge` and a settling, in that order.
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// If so, it needs neither `update_panic` nor `converge`.
    pub fn only_follows_verdicts(&self) -> bool {
        self.balancer.only_follows_verdicts()
    }

    /// Returns whether a panic has begun or ended, which may change every VM's route.
    pub fn update_panic(&mut self) -> bool {
        self.balancer.update_panic()
    }

    /// Lets the balancer catch up, and tells of each VM whose lag is over. Returns whether a zone's
    /// routes have opened, which may change every VM's route.
    pub fn converge(&mut self, timers: &mut Timers, mut on_left: impl FnMut(usize)) -> bool {
        if !self.balancer.takes_time() {
            return false;
        }
        while let Some(vm) = self.balancer.pop_lagging(timers.now(), &mut self.pools) {
            let backend = &mut self.vms[vm];
            backend.is_lagging = false;
            self.flawed.add(vm, backend.service.take(), &mut self.pools[backend.pool], -1);
            self.revisit(vm);
            on_left(vm);
        }
        self.balancer.converge(&mut self.pools, timers)
    }

    /// Splits the demand between the VMs in rotation. Returns, in order, the VMs to which their
    /// new latency may make a difference.
    pub fn split_load(&mut self, now: Millis) -> Vec<usize> {
        let Some(flow) = &mut self.flow else { return Vec::new() };
        self.totals.demand = flow.split(now, &mut self.pools, &self.vms);
        self.has_demand = self.totals.demand > 0.0;
        let mut to_visit = std::mem::take(&mut flow.to_visit);
        if to_visit.len() > 1 {
            to_visit.sort_unstable();
            to_visit.dedup();
        }
        if self.slo_size == 0 {
            self.set_slo_size(0);
        }
        to_visit
    }

    /// Without a load: works out the shares of the traffic that are lost and late.
    #[inline(always)]
    pub fn settle(&mut self) {
        let is_flawless =
            self.flawed.count == 0 && self.totals.serving > 0 && self.loses_only_at_vms();
        let outcome =
            if is_flawless { Outcome::default() } else { pool::outcome(&self.pools, 0.0) };
        (self.totals.lost_share, self.totals.late_share) = (outcome.failed, outcome.late);
        self.is_settled = true;
    }

    /// The same after `split_load`, given those of its VMs that must be told of every change in their
    /// latency. Returns whether load may have shifted between VMs since the last time.
    #[inline(always)]
    pub fn settle_load(&mut self, watched: Vec<usize>, timers: &mut Timers) -> bool {
        if let Some(flow) = &mut self.flow {
            flow.to_visit = watched;
            flow.settle(&mut self.pools, &self.vms, &mut self.totals, timers);
        }
        self.is_settled = true;
        std::mem::take(&mut self.has_shifted)
    }

    /// Load or CPU use may have moved, so the autoscaler needs a new reading.
    pub fn shift(&mut self) {
        (self.is_settled, self.has_shifted) = (false, true);
    }

    /// It is kept between the VMs that serve and the target. Demand needs a VM even at size 0.
    fn set_slo_size(&mut self, size: u32) {
        let totals = &mut self.totals;
        self.slo_size = size.max(totals.serving).min(totals.target);
        totals.required = self.config.slo.min_serving.of(self.slo_size).max(self.has_demand.into());
    }
}
