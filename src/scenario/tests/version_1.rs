//! What every key of version 1 means, for good.

use std::collections::BTreeSet;

use super::*;
use crate::model::time::{DAY, HOUR, MINUTE, NEVER};
use crate::model::*;

macro_rules! fixture {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../tests/fixtures/v1/", $name)))
    };
}

const SCENARIOS: [(&str, &str); 3] =
    [fixture!("scenario.yaml"), fixture!("scenario-scaled.yaml"), fixture!("scenario-from.yaml")];
const SHEETS: [(&str, &str); 2] =
    [fixture!("scenario-faults.csv"), fixture!("scenario-demand.csv")];

#[test]
fn the_manual_lists_every_key() {
    let manual = include_str!("../../../docs/scenario.md");
    let words: BTreeSet<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    for key in keys::ALL.iter() {
        assert!(words.contains(key.rsplit('.').next().unwrap()), "the manual lacks {key}");
    }
    assert!(keys::ALL.len() > 100);
}

#[test]
fn the_group_means_what_it_meant() {
    let scenario = read(SCENARIOS[0].1, &SHEETS).unwrap();
    assert_eq!((scenario.name(), scenario.runs(), scenario.seed()), ("Витрина, every key", 20, 7));
    let Config { duration, start, group, slo, .. } = scenario.config();
    assert_eq!((*duration, *start), (2 * DAY, Start::Steady));
    let check = |interval, timeout, unhealthy_threshold, healthy_threshold| Check {
        interval,
        timeout,
        unhealthy_threshold,
        healthy_threshold,
        ..Check::default()
    };
    let expected = GroupSpec {
        kind: Default::default(),
        size: 6,
        convergence: None,
        zones: ["a", "b", "d"].map(|zone| format!("ru-central1-{zone}")).into(),
        per_zone: false,
        preemptible: true,
        settings: Settings {
            max_unavailable: 2,
            max_expansion: 1,
            max_creating: 3,
            max_deleting: 4,
            healing: Healing::RestartFirst,
            auto_healing_action: HealingAction::Recreate,
            strategy: Strategy::Opportunistic,
            quota: Some(9),
            auto_scaled: false,
        },
        minimal_action: None,
        startup_duration: 10_000,
        health_checks: vec![check(10_000, 6_000, 3, 4), check(2_000, 1_000, 2, 2)],
        max_checking_health_duration: Some(10 * MINUTE),
        balancer: Some(Balancer {
            kind: BalancerKind::Application,
            check: Check { counts_from_end: true, ..check(1_500, 500, 1, 3) },
            max_opening_traffic_duration: Some(5 * MINUTE),
            ignore_health_checks: true,
            panic_threshold: 0.4,
            ..Balancer::default()
        }),
        auto_scale: None,
        price_per_hour: Some(1.25),
        preemptible_price_per_hour: None,
        stateful: false,
    };
    assert_eq!(*group, expected);
    assert_eq!(
        *slo,
        Slo {
            min_serving: MinServing::Count(4),
            target: 0.995,
            max_latency: 2_000,
            max_lost_traffic: Some(0.01),
            requests: None,
            requests_alone: false
        }
    );
}

#[test]
fn the_timings_and_load_mean_what_they_meant() {
    let Config { timings, load, .. } = read(SCENARIOS[0].1, &SHEETS).unwrap().config().clone();
    let expected = Timings {
        create: Distribution::Lognormal { median: 40_000, sigma: 0.35 },
        start: Distribution::Uniform { min: 10_000, max: 30_000 },
        boot: Distribution::Exponential { mean: 45_000 },
        drain: Distribution::Constant(14_000),
        stop: Distribution::Weibull { scale: 15_000, shape: 1.5 },
        update: Distribution::Samples(vec![4_000, 5_000, 9_000]),
        delete: Distribution::Constant(3_000),
        status_poll: 4_000,
        first_boot: None,
        parallel_starts: None,
    };
    assert_eq!(timings, expected);
    let Load { demand, vm_capacity, latency, overload_latency, .. } = load.unwrap();
    assert_eq!((vm_capacity, latency, overload_latency), (100.0, 20, 3_000));
    assert_eq!(
        (demand.steps().next().unwrap(), demand.steps().nth(12).unwrap(), demand.period()),
        ((0, 100.0), (12 * HOUR, 300.0), DAY)
    );
}

#[test]
fn the_events_mean_what_they_meant() {
    let events = read(SCENARIOS[0].1, &SHEETS).unwrap().config().events.clone();
    let kinds: Vec<_> = events.iter().map(|event| event.kind.name()).collect();
    assert_eq!(
        kinds.join(" "),
        "crash error stop hang hang slow exit flaky preempt preempt resize update update \
         no_capacity zone_outage pause spike hang crash slow"
    );
    let step = |until, per_hour| HazardStep { until, per_hour };
    for (index, trigger) in [
        (0, Trigger::Mtbf(240 * DAY)),
        (2, Trigger::Every(20 * HOUR)),
        (3, Trigger::MeanInterval(3 * DAY)),
        (9, Trigger::Hazard(vec![step(HOUR, 0.1), step(NEVER, 0.01)])),
        (19, Trigger::At(27 * HOUR)),
    ] {
        assert_eq!(events[index].trigger, trigger);
    }
    let minutes = |count| Distribution::Constant(count * MINUTE);
    let fault = |kind, victims, zone, lasts, cured_by| {
        EventKind::Fault(Fault { kind, victims, zone, lasts, cured_by })
    };
    let flaky = FaultKind::Flaky { failure_rate: 0.05, streak: Some(0.5) };
    for (index, kind) in [
        (3, fault(FaultKind::Hang, Victims::Share(0.5), None, Some(minutes(5)), Cure::Restart)),
        (6, fault(FaultKind::Exit, Victims::Count(2), Some(0), None, Cure::Recreate)),
        (7, fault(flaky, Victims::All, None, Some(minutes(10)), Cure::Restart)),
        (10, EventKind::Resize { size: 8 }),
        (11, EventKind::Update { action: UpdateAction::Recreate, broken: true, bad: None }),
        (
            13,
            EventKind::NoCapacity {
                zone: Some(1),
                lasts: minutes(120),
                affects: Affects::Preemptible,
            },
        ),
        (14, EventKind::ZoneOutage { zone: 2, lasts: minutes(60) }),
        (16, EventKind::Spike { factor: 1.5, lasts: minutes(5) }),
    ] {
        assert_eq!(events[index].kind, kind);
    }
}

#[test]
fn automatic_scaling_means_what_it_meant() {
    let Config { group, load, .. } = read(SCENARIOS[1].1, &SHEETS).unwrap().config().clone();
    let expected = AutoScale {
        scope: ScaleScope::Regional,
        initial_size: 4,
        max_size: 12,
        min_zone_size: 1,
        measurement_duration: 2 * MINUTE,
        warmup_duration: 30_000,
        stabilization_duration: 10 * MINUTE,
        utilization_target: Some(0.6),
        workload_target: Some(80.0),
    };
    assert_eq!(
        (group.size, group.auto_scale, group.settings.auto_scaled),
        (4, Some(expected), true)
    );
    assert_eq!(load.unwrap().demand.steps().nth(1), Some((6 * HOUR, 300.0)));
}
