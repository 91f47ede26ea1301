//! Which VMs are in rotation and serve, and what happens to the traffic, which is a fluid.

use super::app::Answer;
use super::fleet::Vm;
use super::observer::{GroupSnapshot, Route};
use super::timers::{GroupTimer, Timer, Timers};
use crate::model::time::NEVER;
use crate::model::{BalancerKind, Config, Load, Millis, Status};

/// VMs between which traffic is split equally: a zone behind a network balancer, else the group.
#[derive(Clone, Copy, Debug, Default)]
struct Pool {
    /// By `Route`.
    vms: [u32; 4],
    /// Of each VM in rotation, above 1 if it gets more than it can answer.
    utilisation: f64,
    /// The share of its traffic that is more than a VM can answer.
    overflow: f64,
    latency: Millis,
}

impl Pool {
    #[inline]
    fn in_rotation(&self) -> u32 {
        self.vms[Route::Answered as usize] + self.vms[Route::Lost as usize]
    }

    #[inline]
    fn lost_share(&self) -> f64 {
        let answered = f64::from(self.vms[Route::Answered as usize]) * (1.0 - self.overflow);
        1.0 - answered / f64::from(self.in_rotation())
    }
}

#[derive(Clone, Copy)]
struct Backend {
    route: Route,
    /// Whether the balancer calls it HEALTHY. With no balancer, or no check, it always is.
    admitted: bool,
    serving: bool,
    has_served: bool,
}

impl Backend {
    const FIRST: Self =
        Self { route: Route::Detached, admitted: true, serving: false, has_served: false };
}

pub(super) struct Traffic<'a> {
    config: &'a Config,
    has_check: bool,
    vms: Vec<Backend>,
    pools: Vec<Pool>,
    idle_latency: Millis,
    /// Before spikes.
    base_demand: f64,
    demand_factor: f64,
    /// Whether the balancer has so few healthy targets that it ignores their health.
    panics: bool,
    /// The size that the SLO's share is taken of: the target, minus the VMs that the autoscaler
    /// has added and that have not served yet.
    slo_size: u32,
    /// `powered` is not kept here.
    totals: GroupSnapshot,
    /// Whether the traffic has been split since the last change.
    is_settled: bool,
}

impl<'a> Traffic<'a> {
    pub fn new(config: &'a Config, timers: &mut Timers) -> Self {
        let (group, balancer) = (&config.group, config.group.balancer);
        let by_zone = balancer.is_some_and(|balancer| balancer.kind == BalancerKind::Network);
        let idle_latency = config.load.as_ref().map_or(0, |load| load.latency);
        let pool = Pool { latency: idle_latency, ..Pool::default() };
        // An empty group with no load has no traffic to lose.
        let demand = f64::from(config.load.is_none() && group.size > 0);
        let mut traffic = Self {
            config,
            has_check: balancer.is_some_and(|balancer| balancer.checks),
            vms: vec![Backend::FIRST; group.size as usize],
            pools: vec![pool; if by_zone { group.zones.len() } else { 1 }],
            idle_latency,
            base_demand: 1.0,
            demand_factor: 1.0,
            panics: false,
            slo_size: group.size,
            totals: GroupSnapshot { demand, ..GroupSnapshot::default() },
            is_settled: false,
        };
        traffic.set_target(group.size);
        traffic.step_demand(timers);
        traffic
    }

    pub fn add_vm(&mut self, vm: usize) {
        self.vms.resize(self.vms.len().max(vm + 1), Backend::FIRST);
        self.vms[vm] = Backend { admitted: !self.has_check, ..Backend::FIRST };
    }

    #[inline]
    pub fn totals(&self) -> &GroupSnapshot {
        &self.totals
    }

    #[inline]
    pub fn route(&self, vm: usize) -> Route {
        self.vms[vm].route
    }

    #[inline]
    pub fn is_serving(&self, vm: usize) -> bool {
        self.vms[vm].serving
    }

    /// Of each VM of the zone that is in rotation.
    pub fn utilisation(&self, zone: usize) -> f64 {
        self.pools[self.pool_of(zone)].utilisation
    }

    /// Under the VM's present load, and without faults.
    #[inline]
    pub fn latency(&self, vm: &Vm) -> Millis {
        match self.route(vm.index()) {
            Route::Answered | Route::Lost => self.pools[self.pool_of(vm.zone)].latency,
            Route::Detached | Route::Ejected => self.idle_latency,
        }
    }

    pub fn set_target(&mut self, target: u32) {
        self.totals.target = target;
        let follows_at_once = self.config.group.auto_scale.is_none();
        self.set_slo_size(if follows_at_once { target } else { self.slo_size });
    }

    /// Takes the balancer's verdict.
    pub fn set_admitted(&mut self, vm: usize, healthy: bool) {
        (self.vms[vm].admitted, self.is_settled) = (healthy, false);
    }

    pub fn set_demand_factor(&mut self, factor: f64) {
        (self.demand_factor, self.is_settled) = (factor, false);
    }

    pub fn step_demand(&mut self, timers: &mut Timers) {
        let Some(Load { demand, .. }) = &self.config.load else { return };
        let phase = timers.now() % demand.period.max(1);
        let step = demand.steps.partition_point(|&(begins, _)| begins <= phase);
        (self.base_demand, self.is_settled) = (demand.steps[step - 1].1, false);
        let ends = demand.steps.get(step).map_or(demand.period, |&(begins, _)| begins);
        let next = if demand.steps.len() > 1 { timers.now() - phase + ends } else { NEVER };
        timers.set(Timer::Group(GroupTimer::DemandStep), next);
    }

    /// Works out whether a VM is in rotation. Returns whether it serves, if that has changed.
    #[inline(always)]
    pub fn update(&mut self, vm: &Vm, answer: Answer) -> Option<bool> {
        let pool = self.pool_of(vm.zone);
        let backend = &mut self.vms[vm.index()];
        let route = if !(Status::OpeningTraffic..=Status::RunningOutdated).contains(&vm.status) {
            backend.admitted = !self.has_check;
            Route::Detached
        } else if !backend.admitted && !self.panics {
            Route::Ejected
        } else if answer.comes() {
            Route::Answered
        } else {
            Route::Lost
        };
        if route != backend.route {
            let counts = &mut self.pools[pool].vms;
            counts[backend.route as usize] = counts[backend.route as usize].wrapping_sub(1);
            counts[route as usize] = counts[route as usize].wrapping_add(1);
            (backend.route, self.is_settled) = (route, false);
        }
        let serving = route == Route::Answered && answer.comes_within(self.config.slo.max_latency);
        if serving == backend.serving {
            return None;
        }
        let is_first = !backend.has_served;
        (backend.serving, backend.has_served) = (serving, true);
        let totals = &mut self.totals;
        totals.serving = if serving { totals.serving + 1 } else { totals.serving - 1 };
        if serving && self.slo_size < totals.target {
            self.set_slo_size(self.slo_size + u32::from(is_first));
        }
        Some(serving)
    }

    /// If not, it takes `update_panic`, `split_load` and `settle`, in that order.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// Returns whether a panic has begun or ended, which may change every VM's route.
    #[inline]
    pub fn update_panic(&mut self) -> bool {
        let Some(balancer) = &self.config.group.balancer else { return false };
        if balancer.panic_threshold <= 0.0 || balancer.kind != BalancerKind::Application {
            return false;
        }
        let targets = self.vms.iter().filter(|vm| vm.route != Route::Detached);
        let (healthy, all) = targets
            .fold((0.0, 0.0), |(healthy, all), vm| (healthy + f64::from(vm.admitted), all + 1.0));
        let panics = healthy / all < balancer.panic_threshold;
        std::mem::replace(&mut self.panics, panics) != panics
    }

    /// Splits the demand between the VMs in rotation, which may change every VM's latency.
    pub fn split_load(&mut self, load: &Load) {
        self.totals.demand = self.base_demand * self.demand_factor;
        if self.slo_size == 0 {
            self.set_slo_size(0);
        }
        let per_pool = self.totals.demand / self.open_pools().count().max(1) as f64;
        for pool in &mut self.pools {
            pool.utilisation = per_pool / (f64::from(pool.in_rotation().max(1)) * load.vm_capacity);
            pool.overflow = 1.0 - pool.utilisation.max(1.0).recip();
            pool.latency = latency_at(pool.utilisation, load);
        }
    }

    /// Works out the share of traffic that is lost. With nowhere to go, all of it is.
    #[inline]
    pub fn settle(&mut self) {
        self.is_settled = true;
        self.totals.lost_share = match &self.pools[..] {
            [pool] if pool.in_rotation() > 0 => pool.lost_share(),
            _ => {
                let shares = self.open_pools().map(Pool::lost_share);
                let (lost, open) = shares.fold((0.0, 0.0), |sum, it| (sum.0 + it, sum.1 + 1.0));
                if open > 0.0 { lost / open } else { 1.0 }
            }
        };
    }

    /// It is kept between the VMs that serve and the target. Demand needs a VM even at size 0.
    fn set_slo_size(&mut self, size: u32) {
        let totals = &mut self.totals;
        self.slo_size = size.max(totals.serving).min(totals.target);
        let has_demand = self.config.load.is_some() && totals.demand > 0.0;
        totals.required = self.config.slo.min_serving.of(self.slo_size).max(has_demand.into());
    }

    #[inline]
    fn pool_of(&self, zone: usize) -> usize {
        zone.min(self.pools.len() - 1)
    }

    fn open_pools(&self) -> impl Iterator<Item = &Pool> {
        self.pools.iter().filter(|pool| pool.in_rotation() > 0)
    }
}

fn latency_at(utilisation: f64, load: &Load) -> Millis {
    if utilisation >= 1.0 {
        return load.overload_latency;
    }
    ((load.latency as f64 / (1.0 - utilisation)).round() as Millis).min(load.overload_latency)
}
