//! A prober that really sends every probe. The fast one must never differ from it.
//!
//! Its timers are always set, so every VM is also told of every step of the demand.

use std::ops::ControlFlow;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::app::{Answer, App, Flakiness};
use super::checks::{Flakes, Forecast, Prober};
use super::faults::Schedule;
use super::observer::{GroupSnapshot, Observer, SimEvent};
use super::random::RngKey;
use super::run::Run;
use crate::model::time::{NEVER, seconds};
use crate::model::{Check, Config, Demand, Millis};
use crate::scenario::Scenario;

#[derive(Clone)]
struct EveryProbe {
    answer: Answer,
    flakes: Flakes,
    next_tick: Millis,
    unanswered: Option<(Millis, bool)>,
    verdict: Option<bool>,
    passes: u32,
    failures: u32,
}

impl Default for EveryProbe {
    fn default() -> Self {
        Self::start(&Check::default(), NEVER, None, App::OFF, RngKey::default())
    }
}

impl Prober for EveryProbe {
    fn start(_: &Check, first_probe: Millis, verdict: Option<bool>, app: App, key: RngKey) -> Self {
        let flakes = Flakes::new(key, app.flakiness);
        Self {
            answer: app.answer,
            flakes,
            next_tick: first_probe,
            unanswered: None,
            verdict,
            passes: 0,
            failures: 0,
        }
    }

    fn on_app_change(&mut self, _: &Check, _: Millis, app: &App) {
        self.answer = app.answer;
        self.flakes.set(app.flakiness);
    }

    fn due(&self, _: &Check) -> Millis {
        self.unanswered.map_or(NEVER, |(time, _)| time).min(self.next_tick)
    }

    fn on_timer(&mut self, check: &Check, now: Millis) -> Option<bool> {
        if let Some((_, passed)) = self.unanswered.take_if(|(time, _)| *time == now) {
            if check.counts_from_end && !(passed && check.passes_keep_ticks) {
                self.next_tick = now + check.interval;
            }
            (self.passes, self.failures) =
                if passed { (self.passes + 1, 0) } else { (0, self.failures + 1) };
            let decided = self.passes >= check.healthy_threshold
                || self.failures >= check.unhealthy_threshold;
            return (decided && self.verdict.replace(passed) != Some(passed)).then_some(passed);
        }
        self.next_tick += check.interval;
        if self.unanswered.is_none() {
            let (mut passes, mut delay) = self.answer.probe(check);
            if passes && self.flakes.passes_left() == Some(0) {
                (passes, delay) = (false, check.timeout);
                self.flakes.fail();
            } else if passes {
                self.flakes.pass(1);
            }
            self.unanswered = Some((now + delay, passes));
        }
        None
    }
}

/// The verdicts of a prober on an application that changes after each of these gaps.
fn verdicts<P: Prober>(
    check: &Check,
    first: Option<bool>,
    changes: &[(Millis, App)],
) -> Vec<(Millis, bool)> {
    let mut prober = P::start(check, 1, first, App::OFF, RngKey::default());
    let (mut now, mut verdicts) = (0, Vec::new());
    for &(gap, app) in changes {
        now += gap;
        while let due = prober.due(check)
            && due <= now
        {
            verdicts.extend(prober.on_timer(check, due).map(|verdict| (due, verdict)));
        }
        prober.on_app_change(check, now, &app);
    }
    verdicts
}

fn any_app() -> impl Strategy<Value = App> {
    let answer = prop_oneof![1 => Just(Answer::SILENCE), 1 => Just(Answer::REFUSAL), 3 => (0..8_u64).prop_map(Answer::after)];
    let chance = || prop::sample::select(vec![0.0, 0.2, 0.6, 1.0]);
    let flakiness =
        (chance(), chance()).prop_map(|(failure_rate, streak)| Flakiness { failure_rate, streak });
    (answer, prop::option::weighted(0.3, flakiness))
        .prop_map(|(answer, flakiness)| App { flakiness, ..App::steady(answer) })
}

#[derive(Default)]
struct Transcript {
    events: Vec<String>,
    /// Requests: all, the lost and the late.
    requests: [f64; 3],
}

impl Observer for Transcript {
    fn on_event(&mut self, now: Millis, event: SimEvent) {
        // Each probe that changes no verdict gives one of these.
        if !matches!(event, SimEvent::Altered { .. }) {
            self.events.push(format!("{now} {event:?}"));
        }
    }

    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()> {
        for (sum, share) in self.requests.iter_mut().zip([1.0, group.lost_share, group.late_share])
        {
            *sum += group.demand * share * seconds(to - from);
        }
        ControlFlow::Continue(())
    }
}

fn transcript<P: Prober>(config: &Config, seed: u64) -> Transcript {
    let schedule = Schedule::new(config);
    Run::<_, P>::new(config, &schedule, seed, 0, Transcript::default()).finish().unwrap().0
}

fn any_scenario() -> impl Strategy<Value = String> {
    let one_of = |choices: &[&'static str]| prop::sample::select(choices.to_vec());
    let health = one_of(&[
        "null",
        "{}",
        "[{sees: port}, {sees: host}]",
        "{interval: 31s, timeout: 30s, unhealthy_threshold: 3}",
        "[{interval: 5s, timeout: 2s, healthy_threshold: 4}, {}], max_checking_health_duration: 70s",
    ]);
    let balancer = one_of(&[
        "null",
        "{max_opening_traffic_duration: 50s}",
        "{lag: 20s, convergence: {uniform: {min: 0s, max: 2m}}}",
        "{interval: 2s, timeout: 7s, unhealthy_threshold: 1, healthy_threshold: 1}",
        "{kind: application, interval: 1s, timeout: 1s, panic_threshold: 60%, ignore_health_checks: true}",
    ]);
    let load = one_of(&[
        "null",
        "{demand: 300, vm_capacity: 100, overload_latency: 5s}",
        "{demand: 300, vm_capacity: 100, latency: 400ms, overload_latency: 5s}",
        "{demand: 300, vm_capacity: 100, client_timeout: 2s, retries: 1, queue_limit: 300}",
    ]);
    (1..3, 0..3, health, balancer, load).prop_map(|(unavailable, expansion, health, balancer, load)| {
        format!(
            "duration: 1h
group: {{size: 5, zones: [a, b], max_unavailable: {unavailable}, max_expansion: {expansion}, balancer: {balancer}, health_check: {health}}}
load: {load}
events:
  - {{kind: crash, mtbf: 2h}}
  - {{kind: hang, mtbf: 30m, lasts: {{exponential: {{mean: 8s}}}}}}
  - {{kind: exit, mtbf: 1h}}
  - {{kind: slow, mean_interval: 10m, share: 50%, latency: 4s, lasts: 1m}}
  - {{kind: slow, mtbf: 30m, latency: 900ms}}
  - {{kind: flaky, mtbf: 30m, failure_rate: 5%, streak: 40%}}
  - {{kind: hang, mean_interval: 30m, vms: all, cured_by: nothing, lasts: 40s}}
  - {{kind: pause, mean_interval: 30m, lasts: 1m}}
  - {{kind: update, mean_interval: 1h}}"
        )
    })
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(10_000))]

    /// Times of a few milliseconds make ticks, results and changes coincide all the time.
    #[test]
    fn the_verdicts_are_the_same(
        (interval, counts_from_end, timeout) in (1..5_u64, any::<bool>(), 1..7_u64),
        (unhealthy_threshold, healthy_threshold) in (1..4_u32, 1..4_u32),
        first: Option<bool>,
        passes_keep_ticks: bool,
        changes in prop::collection::vec((0..25_u64, any_app()), 1..12),
    ) {
        let check = Check { interval, counts_from_end, passes_keep_ticks, timeout, unhealthy_threshold, healthy_threshold, ..Check::default() };
        prop_assert_eq!(verdicts::<Forecast>(&check, first, &changes), verdicts::<EveryProbe>(&check, first, &changes));
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn whole_runs_are_the_same(
        text in any_scenario(),
        levels in prop::collection::vec(prop_oneof![1 => Just(0.0), 30 => 50.0..250.0, 3 => 250.0..600.0], 1..60),
        seed: u64,
    ) {
        let mut config = text.parse::<Scenario>().unwrap().config().clone();
        if let Some(load) = &mut config.load {
            let period = 7_000 * levels.len() as Millis;
            load.demand = Demand::new((0..).step_by(7_000).zip(levels).collect(), period);
        }
        let (fast, naive) = (transcript::<Forecast>(&config, seed), transcript::<EveryProbe>(&config, seed));
        for (fast, naive) in fast.requests.into_iter().zip(naive.requests) {
            prop_assert!((fast - naive).abs() <= 1e-9 * naive + 1e-6, "{fast} is not {naive}\n{text}");
        }
        let (fast, naive) = (fast.events, naive.events);
        prop_assert!(fast.len() > 30, "too little happened to tell");
        for (fast, naive) in fast.iter().zip(&naive) {
            prop_assert_eq!(fast, naive, "seed: {}\n{}", seed, text);
        }
        prop_assert_eq!(fast.len(), naive.len());
    }
}
