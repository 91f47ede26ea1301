//! A twin that queues every request and sends every probe, a millisecond at a time. It shares no
//! code with the simulator.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Scenario, lost_requests};
use crate::proof::harness::{Millis, SECOND};

const VMS: usize = 4;
const SERVICE: Millis = 10;
const DEMAND: f64 = 300.0;
const TIMEOUT: Millis = 2 * SECOND;
const PROBE_INTERVAL: Millis = 2 * SECOND;
const PROBE_TIMEOUT: Millis = SECOND;
const TROUBLE: Range<Millis> = 10 * SECOND..70 * SECOND;
const DURATION: Millis = 300 * SECOND;

#[derive(Clone, Copy, Debug)]
struct Setup {
    /// Of a spike. At 1 the first VM hangs instead.
    factor: f64,
    retries: u32,
    queue_limit: Option<usize>,
    probes_queue: bool,
}

#[derive(Clone, Copy)]
enum Job {
    Attempt(usize),
    Probe { sent: Millis },
}

#[derive(Default)]
struct Server {
    queue: VecDeque<Job>,
    in_service: Option<(usize, Millis)>,
    is_ejected: bool,
    /// Results in a row that disagree with the verdict.
    against: u32,
    next_probe: Millis,
    probe_sent: Option<Millis>,
}

impl Server {
    fn end_probe(&mut self, passed: bool, now: Millis) {
        self.against = if passed == self.is_ejected { self.against + 1 } else { 0 };
        if self.against == 2 {
            (self.is_ejected, self.against) = (!passed, 0);
        }
        (self.probe_sent, self.next_probe) = (None, now + PROBE_INTERVAL);
    }

    fn probe(&mut self, now: Millis, waits: bool) {
        if self.probe_sent.is_some_and(|sent| now == sent + PROBE_TIMEOUT) {
            self.end_probe(false, now);
        } else if now == self.next_probe && waits {
            self.probe_sent = Some(now);
            self.queue.push_back(Job::Probe { sent: now });
        } else if now == self.next_probe {
            self.end_probe(true, now);
        }
    }

    /// Returns the attempt that it has just answered. It works on those that were given up too.
    fn work(&mut self, now: Millis) -> Option<usize> {
        let done = self.in_service.take_if(|(_, until)| *until <= now).map(|(attempt, _)| attempt);
        while self.in_service.is_none() {
            match self.queue.pop_front() {
                Some(Job::Attempt(attempt)) => self.in_service = Some((attempt, now + SERVICE)),
                Some(Job::Probe { sent }) if self.probe_sent == Some(sent) => {
                    self.end_probe(true, now)
                }
                Some(Job::Probe { .. }) => {}
                None => break,
            }
        }
        done
    }
}

/// `trial` spreads the first probes.
fn lost_one_by_one(setup: Setup, trial: u64) -> f64 {
    let phase = |vm: u64| (trial * 7 + vm * 3 + 1).pow(3) * 7_919 % PROBE_INTERVAL;
    let server = |vm| Server { next_probe: phase(vm as u64), ..Server::default() };
    let mut servers: [Server; VMS] = std::array::from_fn(server);
    // By attempt, whether it was answered; and each awaited one's deadline and retries left.
    let (mut answered, mut awaited) = (Vec::new(), VecDeque::<(Millis, usize, u32)>::new());
    let (mut due, mut turn, mut lost) = (0.0, 0, 0.0);
    for now in 0..DURATION + TIMEOUT * u64::from(setup.retries + 1) {
        for (vm, server) in servers.iter_mut().enumerate() {
            let is_hung = setup.factor == 1.0 && vm == 0 && TROUBLE.contains(&now);
            server.probe(now, setup.probes_queue || is_hung);
            if !is_hung && let Some(attempt) = server.work(now) {
                answered[attempt] = true;
            }
        }
        // Each is the number of attempts that a request has left.
        let mut to_send = Vec::new();
        while let Some((_, attempt, left)) = awaited.pop_front_if(|it| it.0 == now) {
            to_send.extend((!answered[attempt]).then_some(left));
        }
        if now < DURATION {
            due += DEMAND * if TROUBLE.contains(&now) { setup.factor } else { 1.0 } / 1e3;
        }
        while due >= 1.0 {
            due -= 1.0;
            to_send.push(setup.retries + 1);
        }
        while let Some(left) = to_send.pop() {
            if left == 0 {
                lost += 1.0;
                continue;
            }
            let next =
                (turn + 1..=turn + VMS).map(|vm| vm % VMS).find(|&vm| !servers[vm].is_ejected);
            turn = next.unwrap_or(turn);
            let queue = &mut servers[turn].queue;
            if next.is_some() && setup.queue_limit.is_none_or(|limit| queue.len() < limit) {
                queue.push_back(Job::Attempt(answered.len()));
                awaited.push_back((now + TIMEOUT, answered.len(), left - 1));
                answered.push(false);
            } else {
                to_send.push(left - 1);
            }
        }
    }
    lost
}

fn lost_as_a_fluid(Setup { factor, retries, queue_limit, probes_queue }: Setup) -> f64 {
    let group = "size: 4, max_unavailable: 1, balancer: {kind: application, interval: 2s, \
                 timeout: 1s, unhealthy_threshold: 2, healthy_threshold: 2}";
    let kind = if factor == 1.0 {
        "hang, vms: [0]".to_owned()
    } else {
        format!("spike, factor: {factor}")
    };
    let limit = queue_limit.map_or("null".to_owned(), |limit| limit.to_string());
    let load = format!(
        "{{demand: {DEMAND}, vm_capacity: 100, latency: 10ms, client_timeout: 2s, \
         retries: {retries}, queue_limit: {limit}, probes_queue: {probes_queue}}}"
    );
    let scenario = Scenario::new(group, &[&format!("kind: {kind}, at: 10s, lasts: 1m")]);
    lost_requests(&scenario.with("duration", "5m").with("load", load).run(40))
}

#[test]
fn the_fluid_loses_what_a_queue_of_single_requests_does() {
    let setup = |factor, retries, queue_limit, probes_queue| Setup {
        factor,
        retries,
        queue_limit,
        probes_queue,
    };
    let setups = [
        (setup(1.6, 0, None, false), 0.02),
        (setup(1.6, 2, None, false), 0.02),
        (setup(1.6, 0, Some(50), true), 0.02),
        (setup(1.6, 2, Some(50), true), 0.02),
        (setup(1.6, 1, Some(300), false), 0.05),
        (setup(1.6, 0, None, true), 0.15),
        (setup(1.6, 2, None, true), 0.15),
        (setup(1.0, 0, None, false), 0.15),
    ];
    for (setup, tolerance) in setups {
        let naive = (0..4).map(|trial| lost_one_by_one(setup, trial)).sum::<f64>() / 4.0;
        let fluid = lost_as_a_fluid(setup);
        println!("{setup:?} {naive:.0} {fluid:.0}");
        assert!((fluid / naive - 1.0).abs() < tolerance, "{setup:?}: {fluid} against {naive}");
    }
}
