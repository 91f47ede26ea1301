//! Random settings and fault scripts. Every scripted event falls in one quarter of an hour, on a
//! coarse grid so that many coincide, and is over long before the run ends.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::{collection, option};

use super::harness::Scenario;

/// What a scenario may hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    /// Nothing that the model lets stall or loop.
    Healable,
    Anything,
    /// Anything, in a preemptible group, around the end of its first day.
    Expiring,
}

/// A key and the values to choose from. Most are left out, so a failure shrinks to few keys.
type Choice = (&'static str, &'static [&'static str]);

const SETTINGS: &[Choice] = &[
    ("group.max_creating", &["1", "2"]),
    ("group.max_deleting", &["1", "2"]),
    ("group.per_zone", &["true"]),
    ("group.healing", &["restart-first"]),
    ("group.preemptible", &["true"]),
    ("group.startup_duration", &["5s", "40s"]),
    ("group.auto_healing_action", &["recreate"]),
    ("group.max_checking_health_duration", &["5m"]),
    (
        "group.health_check",
        &[
            "{interval: 10s, timeout: 3s, unhealthy_threshold: 3}",
            "[{}, {interval: 7s, timeout: 5s}]",
        ],
    ),
    (
        "group.balancer",
        &[
            "{}",
            "{interval: 5s, timeout: 8s, healthy_threshold: 1, unhealthy_threshold: 1}",
            "{ignore_health_checks: true}",
            "{max_opening_traffic_duration: 4m}",
            "{kind: application, panic_threshold: 50}",
            "{kind: application, interval: 3s, timeout: 5s, unhealthy_threshold: 2}",
            "{kind: network, panic_threshold: 50}",
            "{kind: application, checks: false}",
            "{kind: application, locality: strict, lag: 20s}",
        ],
    ),
    ("slo.min_serving", &["1", "3", "majority"]),
    ("timings.create", &["0s", "35s", "{uniform: {min: 1s, max: 90s}}"]),
    ("timings.start", &["0s", "{uniform: {min: 1s, max: 60s}}"]),
    ("timings.stop", &["0s", "{uniform: {min: 1s, max: 90s}}"]),
    ("timings.boot", &["0s", "{uniform: {min: 1s, max: 90s}}"]),
    ("timings.first_boot", &["2m"]),
    ("timings.parallel_starts", &["1", "2"]),
    ("timings.drain", &["0s"]),
    (
        "application",
        &[
            "{warmup: 45s, cold_capacity: 0}",
            "{warmup: 2m, cold_capacity: 40%, cold_cpu: 100%}",
            "{warmup: {uniform: {min: 0s, max: 3m}}, cold_capacity: 0, slow_cpu: 20%}",
        ],
    ),
    ("timings.delete", &["0s", "30s"]),
];

/// These take the place of the choices above.
const RISKY_SETTINGS: &[Choice] = &[
    ("group.health_check", &["null", "{sees: port}", "{sees: host}"]),
    ("group.auto_healing_action", &["none"]),
    ("group.strategy", &["opportunistic"]),
    ("group.max_checking_health_duration", &["20s", "45s"]),
    (
        "group.balancer",
        &["{max_opening_traffic_duration: 10s, interval: 6s}", "{sees: port}", "{sees: host}"],
    ),
    (
        "load",
        &[
            "{demand: 150, vm_capacity: 100}",
            "{demand: 400, vm_capacity: 100}",
            "{demand: 400, vm_capacity: 100, overload_latency: 5s}",
            "{demand: 300, vm_capacity: 100, client_timeout: 2s, retries: 1}",
            "{demand: 3, vm_capacity: 1, latency: 10s, broker: {}}",
            "{demand: 1, vm_capacity: 1, latency: 1m, broker: {redelivery: 2m}}",
        ],
    ),
    ("start", &["steady"]),
    // Trouble that never stops, beside the script.
    (
        "events",
        &[
            "[{kind: hang, mtbf: 1h}, {kind: crash, mtbf: 2h}]",
            "[{kind: preempt, hazard: google-2019}]",
            "[{kind: update, every: 25m}, {kind: exit, mean_interval: 30m, share: 50%}]",
            "[{kind: slow, after_boot: 10s, latency: 8s, lasts: 20s}]",
            "[{kind: crash, after_boot: 0s}]",
            "[{kind: hang, while_down: {group: {size: 2, zones: [a, d], max_unavailable: 1}, \
               slo: {min_serving: 2}, events: [{kind: crash, mtbf: 40m}]}}]",
            "[{kind: http_errors, error_rate: 100%, while_down: {group: {size: 1, zones: [a], \
               max_unavailable: 1}, events: [{kind: exit, every: 11m, vms: all, lasts: 1m}]}}]",
            "[{kind: exit, hazard: [{until: 20m, per_hour: 0}, {per_hour: 2}]}]",
            "[{kind: update, schedule: '10-59/20 * * * *', \
               bad: {chance: 50%, kind: hang, after_boot: 1m, rollback_after: 4m}}]",
        ],
    ),
];

const FAULTS: &[&str] = &[
    "hang",
    "crash",
    "exit",
    "error",
    "stop",
    "preempt",
    "hang, lasts: 10s",
    "hang, lasts: 1m",
    "exit, lasts: {uniform: {min: 1s, max: 4m}}",
    "hang, cured_by: recreate, lasts: 5m",
    "slow, latency: 6s",
    "http_errors, error_rate: 30%",
    "http_errors, error_rate: 60%, lasts: 2m",
    "slow, latency: 2s, lasts: 2m",
    "flaky, failure_rate: 40%, lasts: 3m",
    "flaky, failure_rate: 10%, streak: 80%, lasts: 3m",
];

const RISKY_FAULTS: &[&str] = &[
    "exit, cured_by: recreate",
    "slow, latency: 2s",
    "flaky, failure_rate: 5%",
    "http_errors, error_rate: 100%",
];

const GROUP_EVENTS: &[&str] = &[
    "update",
    "update, action: recreate",
    "update, bad: {chance: 1, kind: slow, latency: 900ms, rollback_after: 100s}",
    "update, action: recreate, bad: {chance: 1, kind: slow, latency: 900ms, rollback_after: 30s}",
    "update, bad: {chance: 1, kind: http_errors, error_rate: 80%, rollback_after: 2m}",
    "no_capacity, lasts: 3m",
    "no_capacity, affects: all, lasts: 3m",
    "no_capacity, zone: a, lasts: 10m",
    "zone_outage, zone: a, lasts: 4m",
    "zone_outage, zone: a, lasts: 2s",
    "zone_outage, zone: each, lasts: {uniform: {min: 1s, max: 2m}}",
    "pause, lasts: 2m",
    "hang, vms: all, cured_by: nothing, lasts: 90s",
    "exit, vms: all, zone: a, cured_by: nothing, lasts: 3m",
];

const RISKY_GROUP_EVENTS: &[&str] = &[
    "update, broken: true",
    "update, bad: {chance: 1, kind: exit, rollback_after: 3m}",
    "update, bad: {chance: 1, kind: slow, latency: 2s}",
    "spike, factor: 3, lasts: 5m",
];

const AUTO_SCALES: &[&str] = &[
    "cpu_utilization_target: 60, max_size: 10, stabilization_duration: 2m",
    "cpu_utilization_target: 40, max_size: 9, min_zone_size: 1, warmup_duration: 30s",
    "cpu_utilization_target: 70, max_size: 12, stabilization_duration: 4m, \
     auto_scale_type: regional, warmup_duration: 1m",
    "custom_rules: [{rule_type: workload, target: 60}], max_size: 9, auto_scale_type: regional, \
     measurement_duration: 5m",
];

pub fn scenarios(mix: Mix) -> impl Strategy<Value = Scenario> {
    let risk = if mix == Mix::Healable { 0 } else { RISKY_SETTINGS.len() };
    let settings = (settings(SETTINGS, 0.3), settings(&RISKY_SETTINGS[..risk], 0.15));
    let limits = (0..4_u32, 0..4_u32).prop_filter("both are 0", |limits| *limits != (0, 0));
    let zones = select(&["[a]", "[a, b]", "[b, a, c]"][..]);
    let spare_quota = option::weighted(0.15, 0..3_usize);
    let scale = option::weighted(0.15, select(AUTO_SCALES));
    let events = collection::vec((1..90_u32, event(mix)), 1..9);
    (1..=LARGEST - 2, limits, zones, settings, spare_quota, scale, events).prop_map(
        move |(
            size,
            (unavailable, expansion),
            zones,
            (plain, risky),
            spare_quota,
            scale,
            events,
        )| {
            let mut scenario = Scenario::new(&format!("zones: {zones}, health_check: {{}}"), &[])
                .limits(unavailable, expansion)
                .with("duration", "2h");
            for (key, value) in plain.into_iter().chain(risky).flatten() {
                scenario = scenario.with(key, value);
            }
            scenario = match scale.filter(|_| mix != Mix::Healable) {
                Some(rules) if mix == Mix::Anything && size < 3 && rules.contains("workload") => {
                    auto_scaled(&scenario, 0, rules)
                }
                Some(rules) => auto_scaled(&scenario, size, rules),
                None => scenario.with("group.size", size),
            };
            if let Some(spare) = spare_quota {
                let least = if mix == Mix::Healable { LARGEST + 1 } else { size };
                // `min_zone_size` may raise the size to a VM in each of three zones.
                let least = if scale.is_some() { least.max(3) } else { least };
                scenario = scenario.with("group.quota", least + spare);
            }
            if !scenario.get("load.broker").is_null() {
                scenario = scenario
                    .with("slo.max_latency", "3m")
                    .with("slo.target", "99.9%")
                    .with("slo.requests", "99%");
            }
            with_events(scenario, mix, &events)
        },
    )
}

/// No resize goes beyond this.
const LARGEST: usize = 9;

fn settings(
    choices: &'static [Choice],
    chance: f64,
) -> impl Strategy<Value = Vec<Option<(&'static str, &'static str)>>> {
    let setting = |&(key, values): &Choice| option::weighted(chance, (Just(key), select(values)));
    choices.iter().map(setting).collect::<Vec<_>>()
}

fn auto_scaled(scenario: &Scenario, size: usize, rules: &str) -> Scenario {
    // A trace does not show the target of each zone's group, which the checker would need.
    let scenario = match scenario.get("load.broker").is_null() {
        true => scenario.with("load", "{demand: 200, vm_capacity: 100}"),
        false => scenario.clone(),
    };
    scenario
        .with("group.per_zone", false)
        .with("group.auto_scale", format!("{{initial_size: {size}, {rules}}}"))
}

fn with_events(mut scenario: Scenario, mix: Mix, events: &[(u32, String)]) -> Scenario {
    let mut first = 0;
    if mix == Mix::Expiring {
        scenario = scenario.with("group.preemptible", true).with("duration", "24h 30m");
        // A whole day of overload would only make a long trace.
        scenario = scenario.with("load", "null");
        first = 23 * 3_600 + 50 * 60;
    }
    let is_scaled = !scenario.get("group.auto_scale").is_null();
    let events = events.iter().filter(|(_, event)| !(is_scaled && event.starts_with("resize")));
    events.fold(scenario, |scenario, (tick, event)| {
        scenario.and(&format!("kind: {event}, at: {}s", first + tick * 10))
    })
}

fn event(mix: Mix) -> impl Strategy<Value = String> {
    let among = |plain: &[&'static str], risky: &[&'static str]| {
        select([plain, if mix == Mix::Healable { &[] } else { risky }].concat())
    };
    let victims =
        select(&["vms: [0]", "count: 1", "share: 50%", "vms: all", "vms: all, zone: a"][..]);
    prop_oneof![
        5 => (among(FAULTS, RISKY_FAULTS), victims).prop_map(|(kind, who)| format!("{kind}, {who}")),
        4 => among(GROUP_EVENTS, RISKY_GROUP_EVENTS).prop_map(String::from),
        2 => (1..=LARGEST).prop_map(|size| format!("resize, size: {size}")),
    ]
}
