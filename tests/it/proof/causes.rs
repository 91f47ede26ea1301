//! Who is charged with the downtime and the lost requests, against times worked out from the
//! harness's constant timings.

use std::collections::BTreeMap;

use super::harness::status::{CHECKING, CLOSING, DELETING, OPENING, STOPPING};
use super::harness::{Results, Scenario, Trace, assert_close, millis};

const DOWNTIME: &str = "downtime_s";
const LOST: &str = "lost_requests";

/// A column of the causes, by `cause: stage`, without the zeros.
fn charged(results: &Results, column: &str) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    for share in results.summary["causes"].as_array().unwrap() {
        let [cause, stage] = ["cause", "stage"].map(|key| share[key].as_str().unwrap());
        *sums.entry(format!("{cause}: {stage}")).or_default() += share[column].as_f64().unwrap();
    }
    sums.retain(|_, sum| *sum > 0.0);
    sums
}

fn of_cause(results: &Results, column: &str, cause: &str) -> f64 {
    let all = charged(results, column).into_iter();
    all.filter(|(key, _)| key.starts_with(cause)).map(|(_, sum)| sum).sum()
}

#[track_caller]
fn assert_charged(results: &Results, column: &str, expected: &[(&str, f64)]) {
    let charged = charged(results, column);
    assert_eq!(charged.len(), expected.len(), "{charged:?}");
    for (key, value) in expected {
        assert_close(*charged.get(*key).unwrap_or_else(|| panic!("{key}: {charged:?}")), *value);
    }
    assert_adds_up(results);
}

#[track_caller]
pub fn assert_adds_up(results: &Results) {
    let lost = results.estimate(|run| run["lost_traffic_share"] * run["offered_requests"]).mean;
    for (column, whole) in [(DOWNTIME, results.mean(DOWNTIME)), (LOST, lost)] {
        let sum = of_cause(results, column, "");
        assert!((sum - whole).abs() <= 1e-9 * whole.max(1.0), "{column}: {sum} of {whole}");
    }
}

/// A stage that blames a setting needs that setting, and the trace must show it at work.
#[track_caller]
pub fn assert_stages_are_possible(scenario: &Scenario, trace: &Trace, results: &Results) {
    let stops_after = |statuses: &[&str]| {
        trace.0.iter().filter_map(|row| row.vm).any(|vm| {
            let own = trace.of(vm);
            own.values("status").windows(2).any(|it| {
                statuses.contains(&it[0]) && [CLOSING, STOPPING, DELETING].contains(&it[1])
            })
        })
    };
    let has = |key| !scenario.get(key).is_null();
    for share in results.summary["causes"].as_array().unwrap() {
        let is_possible = match share["stage"].as_str().unwrap() {
            "missing its deadline" => {
                stops_after(&[CHECKING, OPENING])
                    && (has("group.max_checking_health_duration")
                        || has("group.balancer.max_opening_traffic_duration"))
            }
            "balancer lag" => {
                millis(scenario.get("group.balancer.lag")) > Some(0)
                    && stops_after(&[CLOSING])
                    && share[DOWNTIME] == 0.0
            }
            "waiting for the autoscaler" => has("group.auto_scale") && has("load"),
            "overloaded" => has("load"),
            _ => true,
        };
        assert!(is_possible, "{share}");
    }
}

/// Every VM is needed, and a power cut is noticed at once.
fn group(keys: &str, events: &[&str]) -> Scenario {
    Scenario::new(keys, events).with("slo.min_serving", "100%").with("timings.status_poll", "0s")
}

#[test]
fn the_missing_vms_share_each_moment_equally() {
    let events = ["kind: crash, at: 1m, vms: [0, 1], name: rack", "kind: stop, at: 70s, vms: [2]"];
    let results = group("size: 4, max_unavailable: 1", &events).run(1);
    // Each is back after 50 s. For 40 s there are three of them.
    let rack = 10.0 + 40.0 * 2.0 / 3.0;
    assert_charged(
        &results,
        DOWNTIME,
        &[("rack: booting", rack), ("stop 1: booting", 60.0 - rack)],
    );
    assert_eq!(results.summary["causes"][0]["kind"], "crash");
}

#[test]
fn a_vacancy_that_a_shrink_has_ended_is_not_blamed_for_a_later_growth() {
    let events = [
        "kind: crash, at: 1m, vms: [0]",
        "kind: resize, at: 3m, size: 3",
        "kind: resize, at: 1h, size: 4",
    ];
    let results = group("size: 4, max_unavailable: 1, auto_healing_action: recreate", &events)
        .with("duration", "2h")
        .with("timings.create", "10m")
        .run(1);
    assert_close(of_cause(&results, DOWNTIME, "crash 0"), 120.0);
    // The creation, and a boot of 30 s.
    assert_close(of_cause(&results, DOWNTIME, "resize 2"), 630.0);
}

/// The first VM has long been ejected, and gets its traffic back with no event of its own.
#[test]
fn in_a_panic_each_broken_vm_answers_for_its_own_requests() {
    let events = ["kind: hang, at: 1m, vms: [0]", "kind: hang, at: 10m, vms: [1]"];
    let keys = "size: 3, max_unavailable: 1, balancer: {kind: application, panic_threshold: 50}";
    let results = group(keys, &events).with("duration", "1h").run(1);
    for cause in ["hang 0", "hang 1"] {
        // A third of one request a second for 50 minutes, and a few seconds before an ejection.
        let lost = of_cause(&results, LOST, cause);
        assert!((998.0..1_003.0).contains(&lost), "{cause}: {lost}");
    }
}

#[test]
fn a_wait_is_named_for_its_limit() {
    let crash =
        group("size: 2, max_unavailable: 1, max_creating: 1", &["kind: crash, at: 1m, vms: all"]);
    // With no check, a VM counts as running when it has power, after 20 s.
    let expected = [("crash 0: waiting for max_creating", 10.0), ("crash 0: booting", 60.0)];
    assert_charged(&crash.run(1), DOWNTIME, &expected);

    let hang = group("size: 3, health_check: {}", &["kind: hang, at: 1m, vms: all"]);
    let waits = |limits: Scenario| {
        let keys = charged(&limits.run(3), DOWNTIME).into_keys();
        Vec::from_iter(keys.filter_map(|key| Some(key.split_once("waiting for ")?.1.to_owned())))
    };
    assert_eq!(waits(hang.limits(1, 0)), ["max_unavailable"]);
    assert_eq!(waits(hang.limits(0, 1)), ["max_expansion"]);
    assert_eq!(waits(hang.limits(3, 0).with("group.max_deleting", 1)), ["max_deleting"]);
    assert_eq!(waits(hang.limits(0, 3).with("group.quota", 4)), ["quota"]);
    assert_eq!(waits(hang.limits(3, 0)), [""; 0]);
    assert_eq!(waits(hang.limits(0, 3)), [""; 0]);
}

#[test]
fn the_stages_of_one_recovery_are_those_of_its_recovery_time() {
    let keys = "size: 2, max_unavailable: 1, health_check: {}, balancer: {}";
    let results = group(keys, &["kind: hang, at: 1m, vms: [0]"]).run(5);
    let stage = |column| results.mean(column);
    let expected = [
        ("hang 0: being detected", stage("detecting_s")),
        ("hang 0: stopping", 25.0),
        ("hang 0: booting", stage("booting_s")),
        ("hang 0: opening traffic", stage("opening_s")),
    ];
    assert_charged(&results, DOWNTIME, &expected);
}

#[test]
fn a_vm_is_charged_to_what_took_it_out_through_its_replacement() {
    let events = ["kind: crash, at: 1m, vms: [0]", "kind: zone_outage, at: 70s, lasts: 100s"];
    let results =
        group("size: 1, max_unavailable: 1, auto_healing_action: recreate", &events).run(1);
    let charged = charged(&results, DOWNTIME);
    assert_close(of_cause(&results, DOWNTIME, "crash 0"), results.mean(DOWNTIME));
    assert_close(charged["crash 0: stopping"], 3.0);
    assert_close(charged["crash 0: waiting for the zone"], 100.0);

    let keys = "size: 1, max_unavailable: 1, health_check: {}, max_checking_health_duration: 1m";
    let results = group(keys, &["kind: exit, at: 1m, vms: [0], cured_by: recreate"]).run(1);
    assert!(results.mean("restarts") > 5.0);
    assert_close(of_cause(&results, DOWNTIME, "exit 0"), 29.0 * 60.0);
}

#[test]
fn a_vm_that_nothing_will_heal_is_never_healed() {
    let hang = group("size: 2, max_unavailable: 1", &["kind: hang, at: 10m, vms: [0]"]);
    assert_charged(&hang.run(1), DOWNTIME, &[("hang 0: never healed", 1200.0)]);
    assert_charged(&hang.run(1), LOST, &[("hang 0: never healed", 600.0)]);
    let off = hang.with("events.0.kind", "crash").with("group.auto_healing_action", "none");
    assert_charged(&off.run(1), DOWNTIME, &[("crash 0: never healed", 1200.0)]);

    let broken = ["kind: update, at: 10m, broken: true"];
    let results = group("size: 2, max_unavailable: 1, health_check: {}", &broken).run(1);
    let expected = [
        ("update 0: stopping", 20.0),
        ("update 0: booting", 20.0),
        ("update 0: never healed", 1160.0),
    ];
    assert_charged(&results, DOWNTIME, &expected);
}

#[test]
fn a_pause_a_resize_and_an_expiry_are_named() {
    let events = ["kind: pause, at: 1m, lasts: 2m", "kind: crash, at: 2m, vms: [0]"];
    let expected = [("crash 1: waiting for a pause to end", 60.0), ("crash 1: booting", 50.0)];
    assert_charged(&group("size: 2, max_unavailable: 1", &events).run(1), DOWNTIME, &expected);

    let growth = group("size: 2, max_unavailable: 1", &["kind: resize, at: 1m, size: 4"]);
    assert_charged(&growth.run(1), DOWNTIME, &[("resize 0: booting", 70.0)]);

    let expiry =
        group("size: 1, max_unavailable: 1, preemptible: true", &[]).with("duration", "25h");
    assert_charged(
        &expiry.run(1),
        DOWNTIME,
        &[("expiry: stopping", 15.0), ("expiry: booting", 50.0)],
    );
}

#[test]
fn a_false_alarm_is_charged_to_the_lost_probes() {
    let events = [
        "kind: hang, at: 1m, vms: [0], lasts: 100ms",
        "kind: flaky, at: 30s, vms: [0], failure_rate: 5%",
    ];
    let results = group("size: 2, max_unavailable: 1, health_check: {}", &events).run(5);
    assert!(of_cause(&results, DOWNTIME, "flaky 1") > 30.0);
    assert_adds_up(&results);
}

#[test]
fn a_vm_that_is_out_of_rotation_loses_no_requests() {
    let events = ["kind: zone_outage, zone: a, at: 1m, lasts: 20m", "kind: hang, at: 5m, vms: [1]"];
    let results = group("size: 3, zones: [a, b, c], max_unavailable: 1", &events).run(1);
    // The hung VM gets half of the traffic until the zone is back, and then a third. The zone's
    // VM gets its third while it boots.
    let hang = 980.0 / 2.0 + 520.0 / 3.0;
    let expected = [("hang 1: never healed", hang), ("zone_outage 0: booting", 10.0)];
    assert_charged(&results, LOST, &expected);
}

#[test]
fn overload_is_charged_to_whatever_came_first() {
    let keys = "size: 4, max_unavailable: 1";
    let loaded = |demand: u32, events: &[&str]| {
        let load = format!("{{demand: {demand}, vm_capacity: 100, overload_latency: 5s}}");
        let results = group(keys, events).with("load", load).run(1);
        assert_adds_up(&results);
        results
    };
    let expected = [("demand: overloaded", 1800.0)];
    assert_charged(&loaded(500, &[]), DOWNTIME, &expected);
    assert_charged(&loaded(500, &[]), LOST, &[("demand: overloaded", 100.0 * 1800.0)]);

    let spike = "kind: spike, at: 2m, factor: 2, lasts: 10s";
    assert_charged(&loaded(250, &[spike]), LOST, &[("spike 0: overloaded", 1000.0)]);
    for (crash_at, first) in [("110s", "crash 1"), ("125s", "spike 0")] {
        let crash = format!("kind: crash, at: {crash_at}, vms: [0]");
        let results = loaded(250, &[spike, &crash]);
        let overloaded = charged(&results, DOWNTIME).into_keys();
        let overloaded = Vec::from_iter(overloaded.filter(|key| key.ends_with("overloaded")));
        assert_eq!(overloaded, [format!("{first}: overloaded")]);
    }
}

#[test]
fn vms_that_flap_under_their_load_are_overloaded_and_wait_for_no_limit() {
    let checked = "size: 6, max_unavailable: 1, health_check: {}, balancer: {}";
    let spike = ["kind: spike, at: 2m, factor: 3, lasts: 5m"];
    let loaded = group(checked, &spike)
        .with("load", "{demand: 400, vm_capacity: 100, overload_latency: 5s}");
    let stages = |scenario: Scenario| {
        let results = scenario.run(3);
        assert_adds_up(&results);
        Vec::from_iter(charged(&results, DOWNTIME).into_keys())
    };
    assert_eq!(stages(loaded.with("group.auto_healing_action", "none")), ["spike 0: overloaded"]);
    // The VMs that the overload has had restarted are not why there was no room.
    let direct = loaded.with("group.balancer", "null").run(3);
    assert!(direct.mean("restarts") > 1.0);
    assert_eq!(Vec::from_iter(charged(&direct, LOST).into_keys()), ["spike 0: overloaded"]);

    let healed = stages(loaded);
    assert!(healed.contains(&"spike 0: booting".to_owned()), "{healed:?}");
    assert!(healed.iter().all(|stage| !stage.contains("waiting")), "{healed:?}");
}

#[test]
fn what_a_slow_balancer_loses_is_charged_to_the_event() {
    let release = ["kind: update, at: 1m"];
    let lagging =
        group("size: 2, max_expansion: 1, max_unavailable: 0, balancer: {lag: 15s}", &release);
    // Each old VM gets a third of the traffic for 5 s after its drain.
    assert_charged(&lagging.run(1), LOST, &[("update 0: balancer lag", 10.0 / 3.0)]);
    // The lag outlasts the VMs themselves, and a load changes nothing.
    let long = lagging
        .with("group.balancer.lag", "5m")
        .with("load", "{demand: 1, vm_capacity: 9, overload_latency: 5s}")
        .run(1);
    assert_eq!(Vec::from_iter(charged(&long, LOST).into_keys()), ["update 0: balancer lag"]);

    let keys = "size: 2, zones: [a, b], max_unavailable: 1, balancer: {convergence: 20s}";
    let loaded = group(keys, &release)
        .with("load", "{demand: 10, vm_capacity: 100, overload_latency: 5s}")
        .run(1);
    assert!(of_cause(&loaded, LOST, "update 0") >= 2.0 * 20.0 * 5.0);
    assert_close(of_cause(&loaded, LOST, "update 0"), of_cause(&loaded, LOST, ""));
    assert_adds_up(&loaded);
}

#[test]
fn traffic_for_a_zone_with_no_vm_is_charged_to_no_fault_and_no_overload() {
    let keys = "size: 2, zones: [a, b, c], max_unavailable: 1, \
                balancer: {kind: application, locality: strict}";
    let crash = ["kind: crash, at: 1m, vms: [0]"];
    let strict = group(keys, &crash).with("duration", "1h");
    let loaded = |demand| {
        strict.with("load", format!("{{demand: {demand}, vm_capacity: 100, overload_latency: 5s}}"))
    };
    for (scenario, demand) in [
        (strict.clone(), 1.0),
        (strict.with("slo.min_serving", 1), 1.0),
        (loaded(30), 30.0),
        (loaded(330), 330.0),
    ] {
        let results = scenario.run(1);
        assert_close(of_cause(&results, LOST, "empty_zone"), demand * 3600.0 / 3.0);
        assert_adds_up(&results);
    }

    // The routes follow the zone that a shrink has emptied after 20 s.
    let keys = "size: 3, zones: [a, b, c], max_unavailable: 1, balancer: {convergence: 20s}";
    let shrunk = group(keys, &["kind: resize, at: 1m, size: 2"]).run(1);
    assert_charged(&shrunk, LOST, &[("empty_zone: never healed", 20.0 / 3.0)]);
}

#[test]
fn an_overload_that_outlasts_its_spike_stays_charged_to_it() {
    let load = "{demand: 300, vm_capacity: 100, client_timeout: 2s, retries: 3}";
    let spike = ["kind: spike, at: 10m, factor: 3, lasts: 1m"];
    let results = group("size: 4, max_unavailable: 1", &spike).with("load", load).run(1);
    assert!(results.mean(DOWNTIME) > 1100.0);
    assert_charged(&results, DOWNTIME, &[("spike 0: overloaded", results.mean(DOWNTIME))]);
    assert_close(of_cause(&results, LOST, "spike 0"), of_cause(&results, LOST, ""));
}

#[test]
fn a_deadline_takes_the_time_from_the_first_start_that_it_stops() {
    let keys = "size: 2, max_unavailable: 1, health_check: {}, max_checking_health_duration: 20s";
    // The boot takes 30 s, and starts after 20 s for a VM that exists and 40 s for a new one.
    for (event, cause, first_try) in [
        ("kind: crash, at: 1m, vms: [0]", "crash 0", 40.0),
        ("kind: resize, at: 1m, size: 3", "resize 0", 60.0),
    ] {
        let [booting, late] =
            ["booting", "missing its deadline"].map(|it| format!("{cause}: {it}"));
        let expected = [(&*booting, first_try), (&*late, 29.0 * 60.0 - first_try)];
        assert_charged(&group(keys, &[event]).run(1), DOWNTIME, &expected);
    }
}

#[test]
fn a_deadline_is_not_blamed_for_a_vm_that_would_never_come_up() {
    let keys = "size: 2, max_unavailable: 1, health_check: {}, max_checking_health_duration: 1m";
    for event in
        ["kind: update, at: 1m, broken: true", "kind: exit, at: 1m, vms: [0], cured_by: recreate"]
    {
        let results = group(keys, &[event]).run(1);
        assert!(results.mean("restarts") + results.mean("creations") > 5.0);
        assert!(charged(&results, DOWNTIME).keys().all(|it| !it.contains("deadline")), "{event}");
    }
}

#[test]
fn a_group_that_is_too_small_is_overloaded_only_if_its_vms_are() {
    let small = group("size: 2, max_unavailable: 1", &[]).with("slo.min_serving", 3);
    let idle = small.with("load", "{demand: 10, vm_capacity: 100, overload_latency: 5s}");
    assert_charged(&idle.run(1), DOWNTIME, &[("demand: never healed", 1800.0)]);

    let keys = "max_unavailable: 1, auto_scale: {initial_size: 2, max_size: 2, cpu_utilization_target: 50}";
    let capped = group(keys, &[])
        .with("load", "{demand: 300, vm_capacity: 100, overload_latency: 5s}")
        .run(1);
    assert_charged(
        &capped,
        DOWNTIME,
        &[("demand: waiting for the autoscaler", capped.mean(DOWNTIME))],
    );
    assert_eq!(
        Vec::from_iter(charged(&capped, LOST).into_keys()),
        ["demand: waiting for the autoscaler"]
    );
}
