//! Queues and retries, in cases that can be worked out by hand.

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
fn without_a_timeout_the_excess_is_shed_and_the_summary_says_so() {
    let shedding = spiked().with("load.client_timeout", "null");
    assert_loses(&shedding, 60.0 * 40.0);
    assert_says(&flowed(&shedding.run(1).printed), &["sheds", "load.client_timeout"]);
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
    let idle = sandbox.run(&format!("{run} load.client_timeout=null --set load.retries=1"));
    assert_says(&flowed(&idle.stderr), &["load.retries: it changes nothing"]);
}
