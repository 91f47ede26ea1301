//! What `tune` makes of blind checks, warm-up, bad releases and two prices.

use serde_json::Value;

use super::{json_of, sandbox_with};
use crate::support::{assert_says, flowed};

const QUICK: &str = "--runs 100 --no-sensitivity";
const QUORUM: &str = "\
group: {size: 3, stateful: true, max_unavailable: 1, health_check: {interval: 10s}}
timings: {boot: 40s}
application: {warmup: 5m, cold_capacity: 0}
events: [{kind: update, every: 2d}]
slo: {min_serving: majority}";

fn changes(tuning: &Value) -> Vec<String> {
    let rungs = tuning["ladder"].as_array().unwrap().iter();
    let all = rungs.flat_map(|rung| rung["changes"].as_array().unwrap());
    all.map(|it| format!("{}={}", it["key"], it["after"]).replace('"', "")).collect()
}

#[test]
fn a_tcp_check_becomes_an_http_check() {
    let sandbox = sandbox_with(
        "group: {size: 4, max_unavailable: 1, health_check: {interval: 10s, sees: port}}
events: [{kind: hang, mtbf: 30d}]",
    );
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(changes(&tuning), ["health_check.sees=application"]);
    assert_says(
        tuning["paste"]["terraform"].as_str().unwrap(),
        &["http_options", "keep the TCP check"],
    );
    let text = flowed(&sandbox.output(&format!("tune s.yaml {QUICK} --no-charts")));
    assert_says(&text, &["Make the health check ask the application over HTTP."]);
}

#[test]
fn the_startup_duration_that_keeps_a_quorum_covers_the_boot_and_the_catch_up() {
    let sandbox = sandbox_with(QUORUM);
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(changes(&tuning), ["startup_duration=5m40s"]);
    assert_eq!(tuning["finalists"][0]["any_downtime"]["count"], 0);
}

/// With `max_unavailable` at 0 the group keeps its SLO too, but only because it restarts nothing.
#[test]
fn a_loop_of_restarts_is_ended_although_a_limit_could_hide_it() {
    let sandbox = sandbox_with(
        "duration: 1d
guesses: fixed
group: {size: 3, max_unavailable: 1, max_expansion: 1, health_check: {}, max_checking_health_duration: 20m}
timings: {boot: 40s}
events: [{kind: crash, at: 1h, count: 1}, {kind: slow, after_boot: 30s, latency: 2s, lasts: 20s}]
slo: {min_serving: 3, target: 99%, max_latency: 3s}",
    );
    let hidden = json_of(&sandbox, &format!("tune s.yaml {QUICK} --limits-only"));
    assert_eq!(changes(&hidden), ["max_unavailable=0"]);
    assert_eq!(hidden["finalists"][0]["standing"], "below");
    for (flags, first) in [
        // The boot, the wait for the stall, and the stall.
        ("", "startup_duration=1m30s"),
        ("--vary startup_duration=0s", "health_check.interval=10s"),
    ] {
        let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK} {flags}"));
        assert!(changes(&tuning).iter().any(|it| it == first), "{:?}", changes(&tuning));
        assert_eq!(tuning["finalists"][0]["missed_slo"]["count"], 0);
    }
}

/// While a release takes out all three at once, a longer wait only keeps them out for longer.
#[test]
fn a_change_that_does_harm_without_the_next_is_one_step_with_it() {
    let sandbox = sandbox_with(&QUORUM.replace("max_unavailable: 1", "max_unavailable: 3"));
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_eq!(changes(&tuning), ["max_unavailable=1", "startup_duration=5m40s"]);
    assert_eq!(tuning["ladder"].as_array().unwrap().len(), 1);
}

/// A check of the SSH port leaves the whole boot to the balancer's deadline, which is too short.
#[test]
fn a_check_that_waits_for_the_boot_is_preferred_to_a_key_that_replaces_the_group() {
    let sandbox = sandbox_with(
        "group:
  size: 3
  max_unavailable: 1
  health_check: {interval: 15s, timeout: 10s, sees: host}
  max_checking_health_duration: 10s
  balancer: {kind: application, max_opening_traffic_duration: 2m}
timings: {boot: 4m}
events: [{kind: update, every: 7d}]
slo: {min_serving: 2}",
    );
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    let expected = ["health_check.sees=application", "max_checking_health_duration=10m"];
    assert_eq!(changes(&tuning), expected);
    assert_eq!(tuning["ladder"][0]["fixes"], serde_json::json!(["impossible-deadline"]));
}

#[test]
fn a_tighter_cap_on_starts_is_among_the_costs() {
    let sandbox = sandbox_with(include_str!("../../../scenarios/mass-start.yaml"));
    let text = flowed(&sandbox.output(&format!("tune s.yaml {QUICK} --limits-only --no-charts")));
    assert_says(&text, &["Change max_creating from 40", "VMs created or started at once"]);
    assert!(!text.contains("stopped at once"), "{text}");
}

/// Keeping two VMs through the daily stops takes three preemptible ones, or two ordinary ones.
#[test]
fn with_both_prices_the_cheaper_kind_of_vm_wins() {
    let sandbox = sandbox_with(
        "duration: 7d
group: {size: 2, preemptible: true, max_expansion: 1, health_check: {interval: 10s}, price_per_hour: 3}
slo: {min_serving: 2, target: 99.95%}",
    );
    for (price, is_ordinary, vms) in [(2.5, true, 2), (1.0, false, 3)] {
        let command = format!("tune s.yaml {QUICK} --set preemptible_price_per_hour={price}");
        let tuning = json_of(&sandbox, &command);
        assert_eq!(tuning["recommended"]["preemptible"] == false, is_ordinary);
        let best = &tuning["finalists"][0];
        assert_eq!(best["size"], vms);
        let [cost, hours] =
            ["cost", "vm_hours"].map(|it| best["metrics"][it]["mean"].as_f64().unwrap());
        assert!((cost / hours - if is_ordinary { 3.0 } else { price }).abs() < 1e-9);
        assert!(!flowed(&sandbox.output(&format!("{command} --no-charts"))).contains("not known"));
    }
}

#[test]
fn a_stated_figure_is_taken_as_true_and_the_rest_are_judged() {
    let sandbox = sandbox_with(
        "duration: 1h
group:
  auto_scale: {initial_size: 2, max_size: 2, min_zone_size: 2, cpu_utilization_target: 50}
  max_unavailable: 1
  health_check: {}
timings: {first_boot: 1m, parallel_starts: 2}
application: {warmup: 1m, cold_cpu: 80%, slow_cpu: 50%}
load: {demand: 10, vm_capacity: 100}
events:
  - {kind: update, at: 1m, bad: {chance: 5%, kind: http_errors, error_rate: 30%, rollback_after: 5m}}
  - {kind: slow, after_boot: 20s, latency: 200ms, lasts: 5s}
slo: {requests: 90%}",
    );
    let tuning = json_of(&sandbox, "tune s.yaml --runs 30 --limits-only");
    let inputs = tuning["sensitivity"]["inputs"].as_array().unwrap();
    let has =
        |key: &str| inputs.iter().any(|input| input["name"].as_str().unwrap().starts_with(key));
    assert!(has("timings.boot") && has("load.client_timeout"), "{inputs:?}");
    assert!(!has("timings.first_boot") && !has("application.warmup"));
}
