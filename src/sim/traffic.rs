//! Who is in rotation, who serves, and what becomes of the traffic, which is a fluid.

use super::engine::Engine;
use super::probe::Prober;
use super::queue::GroupTimer;
use super::vm::{Route, Vm};
use super::{Change, Observer, Why};
use crate::model::time::NEVER;
use crate::model::{BalancerKind, Config, Load, Millis, Status};

/// VMs between which traffic is divided equally: a zone behind a network balancer, else the group.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pool {
    /// By `Route`.
    vms: [u32; 4],
    /// Of each VM in rotation, above 1 if it gets more than it can answer.
    pub utilisation: f64,
    /// The share of its traffic that is more than a VM can answer.
    overflow: f64,
    latency: Millis,
}

impl Pool {
    fn in_rotation(&self) -> u32 {
        self.vms[Route::Answered as usize] + self.vms[Route::Lost as usize]
    }

    fn lost_share(&self) -> f64 {
        let answered = f64::from(self.vms[Route::Answered as usize]) * (1.0 - self.overflow);
        1.0 - answered / f64::from(self.in_rotation())
    }
}

pub(super) struct Traffic {
    pools: Vec<Pool>,
    idle_latency: Millis,
    /// Before spikes.
    base_demand: f64,
    /// Whether the balancer has so few healthy targets that it ignores their health.
    panics: bool,
    changed: bool,
}

impl Traffic {
    pub fn new(config: &Config) -> Self {
        let by_zone =
            config.group.balancer.is_some_and(|balancer| balancer.kind == BalancerKind::Network);
        let idle_latency = config.load.as_ref().map_or(0, |load| load.latency);
        let pool = Pool { latency: idle_latency, ..Pool::default() };
        let pools = vec![pool; if by_zone { config.group.zones.len() } else { 1 }];
        Self { pools, idle_latency, base_demand: 1.0, panics: false, changed: true }
    }

    pub fn mark_changed(&mut self) {
        self.changed = true;
    }

    #[inline(always)]
    fn pool_index(&self, zone: usize) -> usize {
        zone.min(self.pools.len() - 1)
    }

    pub fn pool(&self, zone: usize) -> &Pool {
        &self.pools[self.pool_index(zone)]
    }

    #[inline(always)]
    pub fn latency_of<P>(&self, vm: &Vm<P>) -> Millis {
        if vm.route.is_in_rotation() { self.pool(vm.zone).latency } else { self.idle_latency }
    }

    #[inline(always)]
    fn open_pools(&self) -> impl Iterator<Item = &Pool> {
        self.pools.iter().filter(|pool| pool.in_rotation() > 0)
    }

    /// With nowhere to go, all of it is lost.
    #[inline(always)]
    fn lost_share(&self) -> f64 {
        if let [pool] = &self.pools[..]
            && pool.in_rotation() > 0
        {
            return pool.lost_share();
        }
        let (lost, open) = self
            .open_pools()
            .fold((0.0, 0.0), |(lost, open), pool| (lost + pool.lost_share(), open + 1.0));
        if open > 0.0 { lost / open } else { 1.0 }
    }

    fn divide(&mut self, demand: f64, load: &Load) {
        let for_each_pool = demand / self.open_pools().count().max(1) as f64;
        for pool in &mut self.pools {
            pool.utilisation =
                for_each_pool / (f64::from(pool.in_rotation().max(1)) * load.vm_capacity);
            pool.overflow = 1.0 - pool.utilisation.max(1.0).recip();
            pool.latency = latency_at(pool.utilisation, load);
        }
    }
}

fn latency_at(utilisation: f64, load: &Load) -> Millis {
    if utilisation >= 1.0 {
        return load.overload_latency;
    }
    ((load.latency as f64 / (1.0 - utilisation)).round() as Millis).min(load.overload_latency)
}

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    /// Works out whether a VM is in rotation and whether it serves.
    #[inline(always)]
    pub(super) fn update_route(&mut self, vm: &mut Vm<P>) {
        let has_balancer = self.config.group.balancer.is_some();
        let is_target = match vm.status {
            Status::OpeningTraffic | Status::AwaitingWarmupDuration => true,
            status => status.is_running(),
        };
        let route = if !is_target {
            Route::Detached
        } else if has_balancer && !vm.admitted && !self.traffic.panics {
            Route::Ejected
        } else if vm.app.answer.comes() {
            Route::Answered
        } else {
            Route::Lost
        };
        if route != vm.route {
            let pool = self.traffic.pool_index(vm.zone);
            let counts = &mut self.traffic.pools[pool].vms;
            counts[vm.route as usize] = counts[vm.route as usize].wrapping_sub(1);
            counts[route as usize] = counts[route as usize].wrapping_add(1);
            vm.route = route;
            self.traffic.changed = true;
        }
        let serving =
            route == Route::Answered && vm.app.answer.comes_within(self.config.slo.max_latency);
        if serving != vm.serving {
            vm.serving = serving;
            self.level.serving =
                if serving { self.level.serving + 1 } else { self.level.serving - 1 };
            let is_first = !std::mem::replace(&mut vm.has_served, true);
            if serving && self.slo_size < self.level.target {
                self.set_slo_size(self.slo_size + u32::from(is_first));
            }
            let cause = match route {
                Route::Answered if serving => "it is in rotation and answers in time",
                Route::Answered => "it answers more slowly than slo.max_latency",
                Route::Lost => "it is in rotation, but does not answer",
                Route::Ejected | Route::Detached => "it is out of rotation",
            };
            self.report(vm, Change::Serving(serving), Why::Because(cause));
        }
    }

    /// Divides the traffic anew, once all else in the instant has happened.
    #[inline(always)]
    pub(super) fn settle_traffic(&mut self, vms: &mut [Vm<P>]) {
        if !self.traffic.changed {
            return;
        }
        if let Some(balancer) = &self.config.group.balancer
            && balancer.panic_threshold > 0.0
            && balancer.kind == BalancerKind::Application
        {
            self.settle_panic(balancer.panic_threshold, vms);
        }
        if let Some(load) = &self.config.load {
            self.settle_load(load, vms);
        }
        self.level.lost_share = self.traffic.lost_share();
        self.traffic.changed = false;
    }

    fn settle_panic(&mut self, threshold: f64, vms: &mut [Vm<P>]) {
        let targets = vms.iter().filter(|vm| vm.route != Route::Detached);
        let (healthy, all) = targets
            .fold((0.0, 0.0), |(healthy, all), vm| (healthy + f64::from(vm.admitted), all + 1.0));
        let panics = healthy / all < threshold;
        if std::mem::replace(&mut self.traffic.panics, panics) != panics {
            vms.iter_mut().for_each(|vm| self.update_route(vm));
        }
    }

    fn settle_load(&mut self, load: &Load, vms: &mut [Vm<P>]) {
        self.level.demand = self.traffic.base_demand * self.conditions.demand_factor();
        if self.slo_size == 0 {
            self.set_slo_size(0);
        }
        self.traffic.divide(self.level.demand, load);
        vms.iter_mut().for_each(|vm| self.update_app(vm));
        self.measure_for_scaling(vms);
    }

    pub(super) fn step_demand(&mut self) {
        let Some(Load { demand, .. }) = &self.config.load else {
            // An empty group with no load has no traffic to lose.
            self.level.demand = f64::from(self.config.group.size.min(1));
            return;
        };
        let phase = self.now % demand.period.max(1);
        let step = demand.steps.partition_point(|&(begins, _)| begins <= phase);
        self.traffic.base_demand = demand.steps[step - 1].1;
        self.traffic.changed = true;
        let ends = demand.steps.get(step).map_or(demand.period, |&(begins, _)| begins);
        let next = if demand.steps.len() > 1 { self.now - phase + ends } else { NEVER };
        self.set_group_timer(GroupTimer::DemandStep, next);
    }
}
