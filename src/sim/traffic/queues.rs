//! The requests that wait at each VM, as a fluid. Between two events a queue grows at one rate.

use super::pool::Outcome;
use crate::model::time::{NEVER, SECOND, seconds};
use crate::model::{Config, Load, Millis, Queueing};
use crate::sim::random::whole_millis;

/// A rate this close to a VM's capacity is taken to equal it.
const ROUNDING: f64 = 1e-9;

/// What a VM's application does with its queue.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Server {
    /// Requests a second. At 0 the application is not there, and neither is its queue.
    pub capacity: f64,
    pub is_hung: bool,
    /// It has a fault that may keep it out of rotation, such as a hang.
    pub is_impaired: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Queue {
    pub server: Server,
    /// In requests, at `since`.
    pub length: f64,
    since: Millis,
    /// In requests a second.
    pub growth: f64,
    /// How many levels its wait is above.
    level: usize,
    is_listed: bool,
}

impl Queue {
    fn length_at(&self, now: Millis, limit: f64) -> f64 {
        let elapsed = (now - self.since) as f64 / SECOND as f64;
        (self.length + self.growth * elapsed).clamp(0.0, limit)
    }

    fn wait_behind(&self, length: f64) -> Millis {
        match length > 0.0 {
            true => whole_millis((length / self.server.capacity * SECOND as f64 - 1e-6).ceil()),
            false => 0,
        }
    }

    /// Whether work is left over, or is about to be, although the application runs.
    pub fn has_backlog(&self) -> bool {
        !self.server.is_hung && (self.length > 0.0 || self.growth > 0.0)
    }
}

pub(super) struct Queues {
    pub rules: Queueing,
    limit: f64,
    /// The longest wait that the SLO allows, in seconds.
    allowed_wait_s: f64,
    /// The waits, in order, above which a probe fails, or an answer is too late for the SLO or for
    /// the client.
    levels: Vec<Millis>,
    /// By VM.
    queues: Vec<Queue>,
    /// The VMs whose queues are not empty, or may grow. No other is ever visited.
    listed: Vec<usize>,
}

impl Queues {
    pub fn new(config: &Config, load: &Load, rules: Queueing) -> Self {
        let limits = [config.slo.max_latency, rules.client_timeout].into_iter();
        let mut levels = Vec::from_iter(limits.filter_map(|it| it.checked_sub(load.latency)));
        if rules.probes_queue {
            levels.extend(config.group.checks().map(|check| check.timeout).chain([0]));
        }
        levels.sort_unstable();
        let limit = rules.limit.map_or(f64::INFINITY, f64::from);
        let queues = vec![Queue::default(); config.group.size as usize];
        let allowed_wait_s = seconds(config.slo.max_latency.saturating_sub(load.latency));
        Self { rules, limit, allowed_wait_s, levels, queues, listed: Vec::new() }
    }

    /// Requests come at random, so at a utilisation u below 1 they wait u / (capacity (1 - u)). This
    /// is the u above which that is too long for the SLO, unless the limit keeps every queue short.
    pub fn crowded_above(&self, capacity: f64) -> f64 {
        let allowed = self.allowed_wait_s * capacity;
        if self.limit <= allowed {
            f64::INFINITY
        } else {
            allowed / (1.0 + allowed) + ROUNDING / 2.0
        }
    }

    /// A deleted VM has no queue, so its index is ready for reuse.
    pub fn add_vm(&mut self, vm: usize) {
        self.queues.resize(self.queues.len().max(vm + 1), Queue::default());
    }

    pub fn of(&self, vm: usize) -> &Queue {
        &self.queues[vm]
    }

    pub fn listed(&self) -> impl Iterator<Item = (usize, &Queue)> {
        self.listed.iter().map(|&vm| (vm, &self.queues[vm]))
    }

    pub fn is_full(&self, queue: &Queue) -> bool {
        queue.length >= self.limit
    }

    /// Of a request that arrives now.
    #[inline]
    pub fn wait(&self, vm: usize, now: Millis) -> Millis {
        let queue = &self.queues[vm];
        if queue.is_listed { queue.wait_behind(queue.length_at(now, self.limit)) } else { 0 }
    }

    /// It is taken halfway between two levels, which is its mean as a queue goes from one to the
    /// other. So it changes only at a level, and fails the same checks as the exact wait.
    pub fn wait_of_probe(&self, vm: usize, now: Millis) -> Millis {
        let wait = if self.rules.probes_queue { self.wait(vm, now) } else { 0 };
        if wait == 0 {
            return 0;
        }
        let above = self.levels.partition_point(|&level| level < wait);
        let least = self.levels[above - 1] + 1;
        self.levels.get(above).map_or(least, |&most| least.midpoint(most))
    }

    /// Returns whether that makes a difference to a queue.
    #[inline]
    pub fn set_server(&mut self, vm: usize, server: Server, now: Millis) -> bool {
        let queue = &mut self.queues[vm];
        if server == queue.server {
            return false;
        }
        let length = if server.capacity > 0.0 { queue.length_at(now, self.limit) } else { 0.0 };
        *queue = Queue { server, length, since: now, growth: 0.0, ..*queue };
        if server.is_hung {
            self.list(vm, now);
        }
        self.queues[vm].is_listed
    }

    /// For a VM whose queue may be about to grow.
    pub fn list(&mut self, vm: usize, now: Millis) {
        let queue = &mut self.queues[vm];
        if !std::mem::replace(&mut queue.is_listed, true) {
            queue.since = now;
            self.listed.push(vm);
        }
    }

    /// Brings the queues up to now, and adds the VMs whose waits have crossed a level to `crossed`.
    pub fn advance(&mut self, now: Millis, crossed: &mut Vec<usize>) {
        for &vm in &self.listed {
            let queue = &mut self.queues[vm];
            (queue.length, queue.since) = (queue.length_at(now, self.limit), now);
            let wait = queue.wait_behind(queue.length);
            let level = self.levels.partition_point(|&level| level < wait);
            if std::mem::replace(&mut queue.level, level) != level {
                crossed.push(vm);
            }
        }
    }

    /// Takes the attempts a second that each VM gets. Returns when a queue next reaches a level,
    /// its limit or 0.
    pub fn set_arrivals(&mut self, arrivals: impl Fn(usize) -> f64) -> Millis {
        let mut next = NEVER;
        self.listed.retain(|&vm| {
            let queue = &mut self.queues[vm];
            let Server { capacity, is_hung, .. } = queue.server;
            let growth = arrivals(vm) - if is_hung { 0.0 } else { capacity };
            let bound = if growth > 0.0 { self.limit } else { 0.0 };
            let moves = capacity > 0.0 && growth.abs() > ROUNDING * capacity;
            queue.growth = if moves && queue.length != bound { growth } else { 0.0 };
            if queue.growth != 0.0 {
                // Nothing can tell how long a hung VM's queue is.
                let level = match (is_hung, growth > 0.0) {
                    (true, _) => None,
                    (_, true) => self.levels.get(queue.level),
                    (_, false) => self.levels[..queue.level].last(),
                };
                let time_to = |length: f64| (length - queue.length) / growth * SECOND as f64;
                let level = level.map(|&wait| time_to(wait as f64 / SECOND as f64 * capacity));
                let time = level.unwrap_or(f64::INFINITY).min(time_to(bound)).ceil() as Millis;
                next = next.min(queue.since.saturating_add(time.max(1)));
            }
            queue.is_listed = queue.length > 0.0 || queue.growth > 0.0 || is_hung;
            queue.is_listed
        });
        next
    }
}

/// How many attempts a request takes on average, if each fails with this chance.
pub(super) fn attempts(failed: f64, retries: u32) -> f64 {
    (0..retries).fold(1.0, |later, _| 1.0 + failed * later)
}

/// Failures bring retries, and retries overflow the queues that are full. This finds the fewest
/// attempts for each request that bring about themselves, and their outcome.
pub(super) fn settle_retries(retries: u32, outcome_of: impl Fn(f64) -> Outcome) -> (f64, Outcome) {
    let given = |failed: f64| {
        let attempts = attempts(failed, retries);
        (attempts, outcome_of(attempts))
    };
    let first = outcome_of(1.0);
    if retries == 0 || first.failed == 0.0 {
        return (1.0, first);
    }
    let [mut low, mut high] = [first.failed, 1.0];
    if let least = given(low)
        && least.1.failed <= low
    {
        return least;
    }
    // More attempts never bring fewer successes, so there is one such share of failures below 1.
    for _ in 0..40 {
        let middle = low.midpoint(high);
        *(if given(middle).1.failed > middle { &mut low } else { &mut high }) = middle;
    }
    given(high)
}
