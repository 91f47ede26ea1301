//! What the balancer adds to its verdicts: panic, lag and the convergence of a zone's routes.

use std::collections::VecDeque;

use super::pool::{Pool, Service};
use crate::model::time::NEVER;
use crate::model::{BalancerKind, Config, Distribution, Locality, Millis, Status};
use crate::sim::fleet::Vm;
use crate::sim::random::{Purpose, RngKey};
use crate::sim::timers::{GroupTimer, Timer, Timers};

/// The routes to one pool.
#[derive(Clone, Copy)]
struct Routes {
    /// Whether its targets may get traffic.
    are_open: bool,
    /// Targets that would be in rotation if they were.
    held: i32,
    opens_at: Millis,
    /// Until then its share is still sent there, and lost.
    drops_until: Millis,
    /// For its next convergence.
    key: RngKey,
}

/// A VM that has left, and still gets traffic.
struct Lagging {
    until: Millis,
    pool: usize,
    vm: usize,
    has_stopped: bool,
}

pub(super) struct Balancer<'a> {
    /// Each zone keeps its share of the traffic, even with no VM to send it to.
    pub is_strict: bool,
    panic_threshold: f64,
    lag: Millis,
    convergence: Option<&'a Distribution>,
    /// It has none of these three.
    only_follows_verdicts: bool,
    targets: i32,
    healthy: i32,
    /// It has so few healthy targets that it ignores their health.
    panics: bool,
    /// By pool, and empty without convergence.
    routes: Vec<Routes>,
    /// In order of time.
    lagging: VecDeque<Lagging>,
}

impl<'a> Balancer<'a> {
    /// With the pools that it splits traffic between.
    pub fn new(config: &'a Config, key: RngKey) -> (Self, Vec<Pool>) {
        let (spec, convergence) = (config.group.balancer, config.group.convergence.as_ref());
        let application = spec.filter(|it| it.kind == BalancerKind::Application);
        let locality = application.map(|it| it.locality);
        let by_zone = spec.is_some() && locality != Some(Locality::None);
        let latency = config.load.as_ref().map_or(0, |load| load.latency);
        let is_strict = locality == Some(Locality::Strict);
        let pool = Pool::new(latency, is_strict);
        let pools = vec![pool; if by_zone { config.group.zones.len() } else { 1 }];
        let routes = (0..pools.len()).filter(|_| convergence.is_some()).map(|zone| Routes {
            are_open: zone < config.group.size as usize,
            held: 0,
            opens_at: NEVER,
            drops_until: 0,
            key: key.to(Purpose::Convergence).with(zone as u64),
        });
        let panic_threshold = application.map_or(0.0, |it| it.panic_threshold);
        let lag = spec.map_or(0, |it| it.lag);
        let balancer = Self {
            is_strict,
            panic_threshold,
            lag,
            convergence,
            only_follows_verdicts: panic_threshold == 0.0 && lag == 0 && convergence.is_none(),
            targets: 0,
            healthy: 0,
            panics: false,
            routes: routes.collect(),
            lagging: VecDeque::new(),
        };
        (balancer, pools)
    }

    pub fn only_follows_verdicts(&self) -> bool {
        self.only_follows_verdicts
    }

    pub fn panics(&self) -> bool {
        self.panics
    }

    /// Whether it still sends traffic to a VM that has left.
    pub fn is_lagging(&self) -> bool {
        !self.lagging.is_empty()
    }

    pub fn is_open(&self, pool: usize) -> bool {
        self.routes.get(pool).is_none_or(|routes| routes.are_open)
    }

    /// Returns whether the change matters to the balancer.
    pub fn recount(&mut self, pool: usize, old: Option<Target>, new: Option<Target>) -> bool {
        let matters = (self.panic_threshold > 0.0 || self.convergence.is_some()) && old != new;
        if matters {
            old.inspect(|&old| self.count(pool, old, -1));
            new.inspect(|&new| self.count(pool, new, 1));
        }
        matters
    }

    #[inline(never)]
    fn count(&mut self, pool: usize, target: Target, times: i32) {
        self.targets += times;
        self.healthy += times * i32::from(target.is_healthy);
        if target.is_held {
            self.routes[pool].held += times;
        }
    }

    /// For a VM that was in rotation and is no target: whether it stays there for now.
    pub fn lags(&mut self, vm: &Vm, pool: usize, has_begun: bool, pools: &mut [Pool]) -> bool {
        let is_lagging = self.lag > 0 && vm.status == Status::ClosingTraffic;
        if is_lagging && !has_begun {
            let until = vm.since + self.lag;
            self.lagging.push_back(Lagging { until, pool, vm: vm.index(), has_stopped: false });
        } else if has_begun && !is_lagging {
            self.abandon(vm.index(), pools);
        }
        is_lagging
    }

    /// A lagging VM has begun to stop. Its place in rotation stays, with nobody to answer.
    #[inline(never)]
    fn abandon(&mut self, vm: usize, pools: &mut [Pool]) {
        if let Some(lagging) = self.lagging.iter_mut().find(|it| it.vm == vm && !it.has_stopped) {
            lagging.has_stopped = true;
            pools[lagging.pool].add(Service::NONE, 1);
        }
    }

    /// The VMs that have stopped and still get traffic, with their pools.
    pub fn abandoned(&self) -> impl Iterator<Item = (usize, usize)> {
        self.lagging.iter().filter(|it| it.has_stopped).map(|it| (it.vm, it.pool))
    }

    /// Returns a VM that is still closing, and whose lag is over. Call it until there is none.
    pub fn pop_lagging(&mut self, now: Millis, pools: &mut [Pool]) -> Option<usize> {
        while let Some(lagging) = self.lagging.pop_front_if(|it| it.until <= now) {
            match lagging.has_stopped {
                false => return Some(lagging.vm),
                true => pools[lagging.pool].add(Service::NONE, -1),
            }
        }
        None
    }

    /// Returns whether a panic has begun or ended.
    pub fn update_panic(&mut self) -> bool {
        let panics = self.panic_threshold > 0.0
            && f64::from(self.healthy) / f64::from(self.targets) < self.panic_threshold;
        std::mem::replace(&mut self.panics, panics) != panics
    }

    /// Whether it ever needs `converge`.
    pub fn takes_time(&self) -> bool {
        self.lag > 0 || self.convergence.is_some()
    }

    /// Lets the routes follow the targets. Returns whether those of some pool have opened.
    pub fn converge(&mut self, pools: &mut [Pool], timers: &mut Timers) -> bool {
        let (now, mut opened) = (timers.now(), false);
        let mut next = self.lagging.front().map_or(NEVER, |it| it.until);
        for (routes, pool) in self.routes.iter_mut().zip(pools) {
            let mut converged_at = || {
                routes.key = routes.key.with(0);
                now + self.convergence.map_or(0, |it| routes.key.draw(Purpose::Convergence, it))
            };
            if routes.are_open && pool.in_rotation() == 0 {
                (routes.are_open, routes.drops_until) = (false, converged_at());
            }
            if routes.held == 0 {
                routes.opens_at = NEVER;
            } else if routes.opens_at == NEVER {
                routes.opens_at = converged_at();
            }
            if routes.opens_at <= now {
                (routes.are_open, routes.opens_at, routes.drops_until) = (true, NEVER, 0);
                opened = true;
            }
            pool.keeps_share = now < routes.drops_until;
            let ends = if pool.keeps_share { routes.drops_until } else { NEVER };
            next = next.min(routes.opens_at).min(ends);
        }
        timers.set(Timer::Group(GroupTimer::Routing), next);
        opened
    }
}

/// A VM as the balancer knows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Target {
    pub is_healthy: bool,
    /// It waits for the routes to its zone.
    pub is_held: bool,
}
