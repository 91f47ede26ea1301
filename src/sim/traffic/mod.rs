//! Which VMs are in rotation and serve, and what happens to the traffic, which is a fluid.
//!
//! Each VM adds its part to the sums of its pool, so a change costs the same in a group of any size.

mod balancer;
mod flow;
mod latency;
mod pool;
mod queues;

use super::app::{Answer, App};
use super::fleet::Vm;
use super::observer::{GroupSnapshot, Route};
use super::random::RngKey;
use super::timers::Timers;
use crate::model::time::NEVER;
use crate::model::{Config, Millis, Status};
use balancer::{Balancer, Target};
use flow::Flow;
use pool::{Cohort, Pool, Service, Share};
use queues::Server;

/// A VM that fails this share of its requests is not serving.
pub(super) const TOO_MANY_ERRORS: f64 = 0.5;

#[derive(Clone, Copy)]
struct Backend {
    route: Route,
    pool: usize,
    /// Whether the balancer calls it HEALTHY. With no balancer, or no check, it always is.
    admitted: bool,
    /// It is no longer a target, and the balancer has yet to notice.
    is_lagging: bool,
    /// Kept only if the balancer does more than follow its verdicts.
    target: Option<Target>,
    /// While it is in rotation.
    service: Option<Service>,
    serving: bool,
    has_served: bool,
}

impl Backend {
    const FIRST: Self = Self {
        route: Route::Detached,
        pool: 0,
        admitted: true,
        is_lagging: false,
        target: None,
        service: None,
        serving: false,
        has_served: false,
    };

    #[inline]
    fn cohort<'p>(&self, pools: &'p [Pool]) -> Option<&'p Cohort> {
        self.service.map(|service| &pools[self.pool].cohorts[usize::from(service.is_cold)])
    }
}

pub(super) struct Traffic<'a> {
    config: &'a Config,
    has_check: bool,
    /// `NEVER` without queues.
    client_timeout: Millis,
    vms: Vec<Backend>,
    pools: Vec<Pool>,
    balancer: Balancer<'a>,
    flow: Option<Flow<'a>>,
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
            has_demand: false,
            vms: vec![Backend::FIRST; group.size as usize],
            flow: config.load.as_ref().map(|load| Flow::new(config, load, pools.len())),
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

    pub fn add_vm(&mut self, vm: usize) {
        self.vms.resize(self.vms.len().max(vm + 1), Backend::FIRST);
        self.vms[vm] = Backend { admitted: !self.has_check, ..Backend::FIRST };
        if let Some(Flow { queues: Some(queues), .. }) = &mut self.flow {
            queues.add_vm(vm);
        }
    }

    /// As of the last split, or of the span that followed it.
    #[inline]
    pub fn totals(&self) -> &GroupSnapshot {
        &self.totals
    }

    /// For a time in which nothing changes but the demand.
    #[inline(always)]
    pub fn begin_span(&mut self, from: Millis, to: Millis, powered: u32) {
        self.totals.powered = powered;
        if let Some(flow) = &mut self.flow {
            self.totals.demand = flow.mean_demand(from, to);
        }
    }

    #[inline]
    pub fn route(&self, vm: usize) -> Route {
        self.vms[vm].route
    }

    #[inline]
    pub fn is_serving(&self, vm: usize) -> bool {
        self.vms.get(vm).is_some_and(|backend| backend.serving)
    }

    #[inline]
    pub fn has_queues(&self) -> bool {
        self.client_timeout != NEVER
    }

    #[inline]
    pub fn latency_follows_demand(&self, vm: usize) -> bool {
        self.flow.is_some() && !self.has_queues() && self.vms[vm].service.is_some()
    }

    /// The share of the group's traffic that each of the zone's VMs in rotation gets.
    pub fn share(&self, zone: usize) -> f64 {
        match self.pools[zone.min(self.pools.len() - 1)].in_rotation() {
            0 => 0.0,
            vms => (f64::from(vms) * pool::with_share(&self.pools)).recip(),
        }
    }

    /// The share of the group's traffic that goes to some zones, with no VM in rotation there.
    #[inline(always)]
    pub fn stranded_share(&self, is_meant: impl Fn(usize) -> bool) -> f64 {
        let pools = self.pools.iter().enumerate();
        let stranded = pools.filter(|(_, it)| it.keeps_share && it.in_rotation() == 0);
        match stranded.filter(|(zone, _)| is_meant(*zone)).count() {
            0 => 0.0,
            zones => zones as f64 / pool::with_share(&self.pools),
        }
    }

    /// The share of the requests sent to a VM that it fails, apart from those that it has no room for.
    #[inline]
    pub fn fails(&self, vm: usize) -> f64 {
        self.vms[vm].service.map_or(0.0, |service| 1.0 - service.good.value())
    }

    /// Whether some VM in rotation gets more than it can answer, or has yet to catch up.
    pub fn is_overloaded(&self) -> bool {
        let Some(flow) = &self.flow else { return false };
        let mut cohorts = self.pools.iter().flat_map(|pool| &pool.cohorts);
        self.totals.queues.has_backlog
            || cohorts.any(|cohort| cohort.vms > 0 && cohort.utilisation * flow.attempts > 1.0)
    }

    /// Whether a VM is in rotation with less than the full capacity.
    #[inline]
    pub fn is_cold(&self, vm: usize) -> bool {
        self.vms[vm].service.is_some_and(|service| service.is_cold)
    }

    /// The share of its own capacity that a VM of the zone uses, if it answers and has no backlog.
    #[inline]
    pub fn utilisation(&self, zone: usize, is_cold: bool) -> f64 {
        let cohort = &self.pools[zone.min(self.pools.len() - 1)].cohorts[usize::from(is_cold)];
        (cohort.utilisation * self.flow.as_ref().map_or(1.0, |flow| flow.attempts)).min(1.0)
    }

    /// Visits the VMs that are working through a queue.
    #[inline]
    pub fn for_each_backlogged(&self, mut visit: impl FnMut(usize)) {
        if let Some(Flow { queues: Some(queues), .. }) = &self.flow {
            queues.listed().filter(|(_, queue)| queue.has_backlog()).for_each(|(vm, _)| visit(vm));
        }
    }

    /// Of a probe, under the VM's present load and without faults.
    #[inline(always)]
    pub fn latency(&self, vm: usize, now: Millis) -> Millis {
        match &self.flow {
            None => 0,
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

    pub fn set_demand_factor(&mut self, factor: f64) {
        if let Some(flow) = &mut self.flow {
            (flow.spike, self.totals.spike) = (factor, factor);
        }
        self.shift();
    }

    /// The demand or a queue has reached a level, or the balancer has caught up with a change.
    pub fn on_timer(&mut self) {
        self.flow.iter_mut().for_each(Flow::on_timer);
        self.shift();
    }

    /// The group stops a VM that has no fault.
    pub fn on_false_alarm(&mut self, vm: usize) {
        if let Some(flow) = self.flow.as_mut().filter(|_| self.totals.queues.has_backlog) {
            flow.casualties[self.vms[vm].pool] += 1;
        }
    }

    /// Has the next split visit a VM whose checks may now depend on its exact latency.
    #[inline]
    pub fn revisit(&mut self, vm: usize) {
        if let Some(flow) = &mut self.flow {
            flow.to_visit.push(vm);
            self.is_settled = false;
        }
    }

    /// Works out a VM's part in the traffic. Returns whether it serves, if that has changed.
    #[inline(always)]
    pub fn update(&mut self, vm: &Vm, app: &App, now: Millis) -> Option<bool> {
        let answer =
            if self.has_queues() { self.answer_behind_queue(vm, app, now) } else { app.answer };
        let is_target = (Status::OpeningTraffic..=Status::RunningOutdated).contains(&vm.status);
        let old = &self.vms[vm.index()];
        if !is_target && old.route == Route::Detached && old.service.is_none() {
            return None;
        }
        self.update_backend(vm, is_target, app, answer)
    }

    fn update_backend(
        &mut self,
        vm: &Vm,
        is_target: bool,
        app: &App,
        answer: Answer,
    ) -> Option<bool> {
        let (index, pool) = (vm.index(), vm.zone.min(self.pools.len() - 1));
        let in_rotation = match self.balancer.only_follows_verdicts() {
            true => is_target && self.vms[index].admitted,
            false => self.ask_balancer(vm, pool, is_target),
        };
        let service = in_rotation.then(|| self.service(app, answer));
        let route = match service {
            _ if !is_target => Route::Detached,
            None => Route::Ejected,
            Some(service) if service.works => Route::Answered,
            Some(_) => Route::Lost,
        };
        let serving = route == Route::Answered
            && service.is_some_and(|it| !it.is_late && !it.times_out)
            && app.error_rate < TOO_MANY_ERRORS;

        let Self { vms, pools, totals, .. } = self;
        let backend = &mut vms[index];
        let was = (std::mem::replace(&mut backend.route, route), backend.service);
        if service != backend.service {
            let pool = &mut pools[pool];
            backend.service.inspect(|&old| pool.add(old, -1));
            service.inspect(|&new| pool.add(new, 1));
            (backend.service, self.is_settled) = (service, false);
        }
        backend.pool = pool;
        if !is_target {
            backend.admitted = !self.has_check;
        }
        let has_changed = std::mem::replace(&mut backend.serving, serving) != serving;
        if has_changed && !serving {
            totals.serving -= 1;
        } else if has_changed {
            totals.serving += 1;
            let is_first = !std::mem::replace(&mut backend.has_served, true);
            if self.slo_size < totals.target {
                self.set_slo_size(self.slo_size + u32::from(is_first));
            }
        }
        if self.flow.is_some() {
            self.update_flow(index, was.0, was.1.map(|it| it.is_cold), app);
        }
        has_changed.then_some(serving)
    }

    /// Whether a VM is in rotation, behind a balancer that may panic, lag or converge.
    #[inline(never)]
    fn ask_balancer(&mut self, vm: &Vm, pool: usize, is_target: bool) -> bool {
        let Self { vms, pools, balancer, .. } = self;
        let backend = &mut vms[vm.index()];
        let is_wanted = is_target && (backend.admitted || balancer.panics());
        let is_held = is_wanted && !balancer.is_open(pool);
        backend.is_lagging = !is_target
            && backend.service.is_some()
            && balancer.lags(vm, pool, backend.is_lagging, pools);
        let target = is_target.then_some(Target { is_healthy: backend.admitted, is_held });
        self.is_settled &= !balancer.recount(pool, backend.target, target);
        backend.target = target;
        is_wanted && !is_held || backend.is_lagging
    }

    /// Takes the route that a VM had, and whether it was cold if it was in rotation.
    #[inline]
    fn update_flow(&mut self, vm: usize, old_route: Route, was_cold: Option<bool>, app: &App) {
        let Some(flow) = &mut self.flow else { return };
        let Backend { route, pool, service, .. } = self.vms[vm];
        let is_cold = service.map(|it| it.is_cold);
        if is_cold == Some(true) {
            self.pools[pool].cohorts[1].capacity = app.capacity;
        }
        if is_cold != was_cold {
            flow.to_visit.push(vm);
        }
        if old_route == Route::Detached && route != Route::Detached {
            flow.casualties[pool] = flow.casualties[pool].saturating_sub(1);
        }
        if route != old_route || is_cold != was_cold {
            self.shift();
        }
    }

    #[inline]
    fn service(&self, app: &App, answer: Answer) -> Service {
        let works = answer.comes() && app.capacity > 0.0;
        let is_awaited = answer.comes_within(self.client_timeout);
        Service {
            good: if works && is_awaited { Share::new(1.0 - app.error_rate) } else { Share::NONE },
            is_late: !answer.comes_within(self.config.slo.max_latency),
            times_out: !is_awaited && answer != Answer::REFUSAL,
            works,
            is_cold: app.capacity < 1.0,
        }
    }

    /// Tells the queues what the application does, and returns what happens to a request.
    fn answer_behind_queue(&mut self, vm: &Vm, app: &App, now: Millis) -> Answer {
        let Some(Flow { queues: Some(queues), load, .. }) = &mut self.flow else {
            return app.answer;
        };
        let runs = vm.powered && vm.status < Status::StoppingInstance;
        let server = match runs && app.answer != Answer::REFUSAL && app.capacity > 0.0 {
            true => Server {
                capacity: load.vm_capacity * app.capacity,
                is_hung: !app.answer.comes(),
                is_impaired: app.flakiness.is_some()
                    || !app.answer.comes_within(queues.wait_of_probe(vm.index(), now)),
            },
            false => Server::default(),
        };
        let has_changed = queues.set_server(vm.index(), server, now);
        let latency = load.latency + queues.wait(vm.index(), now);
        if has_changed {
            self.revisit(vm.index());
            self.shift();
        }
        app.answer.max(Answer::after(latency))
    }

    /// If not, it takes `update_panic`, `converge`, `split_load`, `watch` and `settle`, in that
    /// order.
    #[inline]
    pub fn is_settled(&self) -> bool {
        self.is_settled
    }

    /// If so, it needs neither `update_panic` nor `converge`.
    #[inline]
    pub fn only_follows_verdicts(&self) -> bool {
        self.balancer.only_follows_verdicts()
    }

    /// Returns whether a panic has begun or ended, which may change every VM's route.
    #[inline]
    pub fn update_panic(&mut self) -> bool {
        self.balancer.update_panic()
    }

    /// Lets the balancer catch up. Returns whether a zone's routes have opened, which may change
    /// every VM's route.
    #[inline(always)]
    pub fn converge(&mut self, timers: &mut Timers) -> bool {
        self.balancer.takes_time() && self.catch_up(timers)
    }

    fn catch_up(&mut self, timers: &mut Timers) -> bool {
        while let Some(vm) = self.balancer.pop_lagging(timers.now(), &mut self.pools) {
            let backend = &mut self.vms[vm];
            backend.is_lagging = false;
            backend.service.take().inspect(|&old| self.pools[backend.pool].add(old, -1));
            self.revisit(vm);
        }
        self.balancer.converge(&mut self.pools, timers)
    }

    /// Splits the demand between the VMs in rotation. Returns, in order, the VMs to which their
    /// new latency may make a difference.
    #[inline]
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

    /// Takes those of them that must be told of every change in their latency.
    #[inline]
    pub fn watch(&mut self, vms: Vec<usize>) {
        if let Some(flow) = &mut self.flow {
            flow.to_visit = vms;
        }
    }

    /// Works out the shares of the traffic that are lost and late. Returns whether load may have
    /// shifted between VMs since the last time.
    #[inline(always)]
    pub fn settle(&mut self, timers: &mut Timers) -> bool {
        if let Some(flow) = &mut self.flow {
            flow.settle(&mut self.pools, &self.vms, &mut self.totals, timers);
        } else {
            let outcome = pool::outcome(&self.pools, 0.0);
            (self.totals.lost_share, self.totals.late_share) = (outcome.failed, outcome.late);
        }
        self.is_settled = true;
        std::mem::take(&mut self.has_shifted)
    }

    /// Load or CPU use may have moved, so the autoscaler needs a new reading.
    #[inline]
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
