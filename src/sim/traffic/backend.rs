//! One VM's part in the traffic: whether it is in rotation, and what it does with its requests.

use super::Traffic;
use super::balancer::Target;
use super::flow::Flow;
use super::pool::{Cohort, Pool, Service, Share};
use super::queues::Server;
use crate::model::{Millis, Status};
use crate::sim::app::{Answer, App};
use crate::sim::fleet::Vm;
use crate::sim::observer::Route;

/// A VM that fails this share of its requests is not serving.
pub(in crate::sim) const TOO_MANY_ERRORS: f64 = 0.5;

#[derive(Clone, Copy)]
pub(super) struct Backend {
    pub route: Route,
    pub pool: usize,
    /// Whether the balancer calls it HEALTHY. With no balancer, or no check, it always is.
    pub admitted: bool,
    /// It is no longer a target, and the balancer has yet to notice.
    pub is_lagging: bool,
    /// Kept only if the balancer does more than follow its verdicts.
    pub target: Option<Target>,
    /// While it is in rotation.
    pub service: Option<Service>,
    pub serving: bool,
    pub has_served: bool,
}

impl Backend {
    pub const FIRST: Self = Self {
        route: Route::Detached,
        pool: 0,
        admitted: true,
        is_lagging: false,
        target: None,
        service: None,
        serving: false,
        has_served: false,
    };

    pub fn cohort<'p>(&self, pools: &'p [Pool]) -> Option<&'p Cohort> {
        self.service.map(|service| &pools[self.pool].cohorts[usize::from(service.is_cold())])
    }
}

pub(in crate::sim) struct Rerouted {
    pub route: Route,
    /// If it has begun or stopped serving.
    pub serving: Option<bool>,
}

/// The VMs in rotation whose service is not flawless.
#[derive(Default)]
pub(super) struct Flawed {
    pub count: i32,
    /// Their indexes, joined by exclusive or. With one VM, it is that VM's.
    pub indexes: usize,
}

impl Flawed {
    /// Puts a VM's service into its pool, or with `times` -1 takes it out.
    #[inline(always)]
    pub fn add(&mut self, vm: usize, service: Option<Service>, pool: &mut Pool, times: i32) {
        match service {
            None => {}
            Some(Service::FLAWLESS) => pool.add(Service::FLAWLESS, times),
            Some(service) => {
                pool.add(service, times);
                (self.count, self.indexes) = (self.count + times, self.indexes ^ vm);
            }
        }
    }
}

impl Traffic<'_> {
    /// Works out a VM's part in the traffic, and says if that has changed.
    /// `IS_PLAIN` must be what `is_plain` says.
    #[inline(always)]
    pub fn update<const IS_PLAIN: bool>(
        &mut self,
        vm: &Vm,
        app: &App,
        now: Millis,
    ) -> Option<Rerouted> {
        if !IS_PLAIN && self.has_load() {
            self.tell_broker(vm, app, now);
        }
        let answer = if !IS_PLAIN && self.has_queues() {
            self.answer_behind_queue(vm, app, now)
        } else {
            app.answer
        };
        let is_target = (Status::OpeningTraffic..=Status::RunningOutdated).contains(&vm.status);
        let (index, old) = (vm.index(), self.vms[vm.index()]);
        if !is_target && old.route == Route::Detached && old.service.is_none() {
            return None;
        }
        let in_rotation = match IS_PLAIN || self.balancer.only_follows_verdicts() {
            true => is_target && old.admitted,
            false => self.ask_balancer(vm, old.pool, is_target),
        };
        let is_crowded =
            !IS_PLAIN && self.pools[old.pool].cohorts[usize::from(app.capacity < 1.0)].is_crowded;
        let service = in_rotation.then(|| self.service(app, answer, is_crowded));
        let route = match service {
            _ if !is_target => Route::Detached,
            None => Route::Ejected,
            Some(service) if service.has(Service::WORKS) => Route::Answered,
            Some(_) => Route::Lost,
        };
        let serving = route == Route::Answered
            && service.is_some_and(|it| !it.has(Service::LATE | Service::TIMES_OUT))
            && app.error_rate < TOO_MANY_ERRORS;

        let Self { vms, pools, totals, flawed, .. } = self;
        let backend = &mut vms[index];
        backend.route = route;
        if service != old.service {
            let pool = &mut pools[old.pool];
            flawed.add(index, old.service, pool, -1);
            flawed.add(index, service, pool, 1);
            (backend.service, self.is_settled) = (service, false);
        }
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
        if !IS_PLAIN && self.has_load() {
            self.update_flow(index, old.route, old.service.map(|it| it.is_cold()), app);
        }
        let is_news = has_changed || route != old.route || service != old.service;
        is_news.then_some(Rerouted { route, serving: has_changed.then_some(serving) })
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
    fn update_flow(&mut self, vm: usize, old_route: Route, was_cold: Option<bool>, app: &App) {
        let Some(flow) = &mut self.flow else { return };
        let Backend { route, pool, service, .. } = self.vms[vm];
        let is_cold = service.map(|it| it.is_cold());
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

    fn service(&self, app: &App, answer: Answer, is_crowded: bool) -> Service {
        let in_time = self.config.slo.max_latency.min(self.client_timeout);
        if answer.comes()
            && answer.comes_within(in_time)
            && app.error_rate == 0.0
            && app.capacity == 1.0
            && !is_crowded
        {
            return Service::FLAWLESS;
        }
        let works = answer.comes() && app.capacity > 0.0;
        let is_awaited = answer.comes_within(self.client_timeout);
        let flag = |flag, holds: bool| flag * u64::from(holds);
        Service::new(
            if works && is_awaited { Share::new(1.0 - app.error_rate) } else { Share::NONE },
            flag(Service::LATE, is_crowded || !answer.comes_within(self.config.slo.max_latency))
                | flag(Service::TIMES_OUT, !is_awaited && answer != Answer::REFUSAL)
                | flag(Service::WORKS, works)
                | flag(Service::COLD, app.capacity < 1.0),
        )
    }

    fn tell_broker(&mut self, vm: &Vm, app: &App, now: Millis) {
        let Some(flow) = self.flow.as_deref_mut().filter(|flow| flow.broker.is_some()) else {
            return;
        };
        let demand = flow.demand_at(now);
        if flow.broker.as_mut().is_some_and(|broker| broker.update(vm, app, demand, now)) {
            self.shift();
        }
    }

    /// Tells the queues what the application does, and returns what happens to a request.
    fn answer_behind_queue(&mut self, vm: &Vm, app: &App, now: Millis) -> Answer {
        let Some(Flow { queues: Some(queues), load, .. }) = self.flow.as_deref_mut() else {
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
}
