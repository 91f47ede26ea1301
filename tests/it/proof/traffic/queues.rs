//! Queues and retries, in cases that can be worked out by hand.

use std::collections::BTreeSet;

use super::{Scenario, assert_loses};
use crate::support::{assert_says, flowed};

/// Two VMs at 80%, whose queues grow by 20 requests a second for a minute. An answer is too late
/// behind 200 requests.
fn spiked() -> Scenario {
    Scenario::new("size: 2, max_unavailable: 2", &["kind: spike, at: 1m, factor: 1.5, lasts: 1m"])
        .with("load", "{demand: 160, vm_capacity: 100, latency: 100ms, client_timeout: 2100ms}")
}

fn ended_by(scenario: &Scenario) -> String {
    scenario.run(1).summary["sustained_overloads"][0]["ended_by"].as_str().unwrap().to_owned()
}

#[test]
fn a_backlog_loses_every_request_until_it_is_short_enough() {
    // Too late from 10 s into the spike, until 1,000 of the 1,200 have drained 50 s after it.
    assert_loses(&spiked(), 50.0 * 240.0 + 50.0 * 160.0);
    let results = spiked().run(1);
    // Over max_latency while more than 90 wait.
    assert!((results.always("downtime_s") - 111.0).abs() < 0.01);
    assert!((results.always("sustained_overload_s") - 55.5).abs() < 0.01);
    assert_eq!(ended_by(&spiked()), "draining");
}

#[test]
fn with_only_an_overload_latency_the_excess_is_shed_and_the_summary_says_so() {
    let unstated = spiked().with("load.client_timeout", "null");
    let shedding = unstated.with("load.overload_latency", "5s");
    assert_loses(&shedding, 60.0 * 40.0);
    assert_says(&flowed(&shedding.run(1).printed), &["sheds", "load.overload_latency"]);
    // By default clients wait 10s, which is behind 990 requests.
    assert_loses(&unstated.with("guesses", "fixed"), 10.5 * 240.0 + 10.5 * 160.0);
}

#[test]
fn the_queue_that_chance_builds_makes_a_nearly_full_vm_late_and_does_nothing_else() {
    // 900ms are allowed, and u / (10 (1 - u)) is that at u = 90%.
    let at = |demand: f64| {
        let load =
            format!("{{demand: {demand}, vm_capacity: 10, latency: 100ms, client_timeout: 1s}}");
        Scenario::new("size: 2, max_unavailable: 1, health_check: {}", &[]).with("load", load)
    };
    let late = |scenario: &Scenario| {
        let results = scenario.run(1);
        assert_eq!([results.always("lost_traffic_share"), results.always("restarts")], [0.0; 2]);
        results.always("downtime_s")
    };
    assert_eq!([18.0, 18.1, 20.0].map(|demand| late(&at(demand))), [0.0, 1_800.0, 1_800.0]);
    assert_eq!(late(&at(19.0).with("slo.max_latency", "2100ms")), 0.0);
    assert_eq!(late(&at(19.0).with("load.queue_limit", 9)), 0.0);
    let mut hourly = [1.0; 24];
    (hourly[5], hourly[6], hourly[9]) = (1.9, 1.85, 1.7);
    let daily = at(10.0).with("duration", "2d").with("load.hourly", format!("{hourly:?}"));
    assert_eq!(late(&daily), 4.0 * 3_600.0);
}

#[test]
fn restarts_end_no_overload_in_a_group_that_stops_no_vm() {
    let storm = Scenario::read("scenarios/retry-storm.yaml").with("group.health_check", "null");
    let results = storm.run(100);
    assert_eq!(results.always("restarts"), 0.0);
    let endings = results.summary["sustained_overloads"].as_array().unwrap();
    assert!(!endings.is_empty() && endings.iter().all(|it| it["ended_by"] != "restarts"));
}

#[test]
fn a_run_that_ends_with_all_vms_serving_is_not_looping() {
    let failing = ["kind: crash, at: 1m, vms: [0]", "kind: hang, after_boot: 2m"];
    let scenario = Scenario::new("size: 1, max_unavailable: 1, health_check: {}", &failing);
    let endings = (0..12).map(|step| {
        let results = scenario.with("duration", format!("{}s", 1_800 + 20 * step)).run(1);
        (results.always("short_at_end") > 0.0, results.findings() == ["failure_loop"])
    });
    assert_eq!(BTreeSet::from_iter(endings), [(false, false), (true, true)].into());
}

#[test]
fn a_short_queue_loses_only_the_excess_however_often_clients_retry() {
    for retries in [0, 1, 5] {
        let retried = spiked().with("load.retries", retries);
        assert_loses(&retried.with("load.queue_limit", 0), 60.0 * 40.0);
        assert_loses(&retried.with("load.queue_limit", 50), 60.0 * 40.0 - 2.0 * 50.0);
    }
}

#[test]
fn retries_keep_an_overload_going_for_good() {
    let storm = spiked().with("load.retries", 1);
    assert_loses(&storm, 50.0 * 240.0 + 28.0 * 60.0 * 160.0);
    let results = storm.run(1);
    assert_eq!(results.always("sustained_overload_s"), 28.0 * 60.0);
    assert_says(&flowed(&results.printed), &["kept itself going", "28m", "when the run ended"]);
}

#[test]
fn the_summary_names_what_ended_a_storm() {
    let storm = spiked().with("load.retries", 1);
    assert_eq!(ended_by(&storm), "nothing");
    assert_eq!(ended_by(&storm.and("kind: resize, at: 3m, size: 8")), "growth");
    let lull = storm.and("kind: spike, at: 3m, factor: 0.1, lasts: 20m");
    assert_eq!(ended_by(&lull), "lower_demand");
    let checked =
        storm.with("group.health_check", "{interval: 31s, timeout: 30s, unhealthy_threshold: 3}");
    assert_eq!(ended_by(&checked.with("group.size", 1).with("load.demand", 80)), "restarts");
}

#[test]
fn a_retry_saves_a_request_that_went_to_a_hung_vm() {
    let hung = Scenario::new("size: 4, max_unavailable: 1", &["kind: hang, at: 20m, vms: [0]"])
        .with("load", "{demand: 100, vm_capacity: 100, client_timeout: 2s}");
    assert_loses(&hung, 600.0 * 100.0 / 4.0);
    assert_loses(&hung.with("load.retries", 2), 600.0 * 100.0 / 64.0);
}

#[test]
fn a_hang_leaves_a_backlog_and_an_exit_none() {
    let load = "{demand: 50, vm_capacity: 100, latency: 100ms, client_timeout: 2100ms}";
    let failing = |kind: &str| {
        let event = format!("kind: {kind}, at: 1m, vms: [0], lasts: 20s");
        Scenario::new("size: 1, max_unavailable: 1", &[&event]).with("load", load)
    };
    assert_loses(&failing("exit"), 20.0 * 50.0);
    // 800 of the 1,000 take 16 s to drain.
    assert_loses(&failing("hang"), (20.0 + 16.0) * 50.0);
}

#[test]
fn a_probe_that_skips_the_queue_restarts_nothing() {
    let checked = spiked().with("group.health_check", "{}");
    assert!(checked.run(1).always("restarts") >= 2.0);
    assert_eq!(checked.with("load.probes_queue", false).run(1).always("restarts"), 0.0);
}

#[test]
fn an_overload_is_drawn() {
    let sandbox = spiked().with("load.retries", 1).sandbox();
    sandbox.output("run scenario.yaml --runs 1 --out out");
    let phrases = ["demand with retries", "capacity in rotation", "Requests waiting", "00:01:00"];
    assert_says(&sandbox.read("out/overload.svg"), &phrases);
}

#[test]
fn keys_that_cannot_work_are_pointed_out() {
    let sandbox = spiked().sandbox();
    let run = "run scenario.yaml --runs 1 --no-charts --set";
    let refusal = sandbox.refusal(&format!("{run} load.client_timeout=100ms"));
    assert_says(&flowed(&refusal), &["client_timeout", "more than the latency"]);
    let shedding = "load.client_timeout=null --set load.overload_latency=5s";
    let idle = sandbox.run(&format!("{run} {shedding} --set load.retries=1"));
    assert_says(&flowed(&idle.stderr), &["load.retries: it changes nothing"]);
}
