//! Errors, slow answers and the SLO on requests. A run is 1,800 s.

use super::Expected;
use crate::proof::harness::{Scenario, assert_close};

const LOAD: &str = "{demand: 100, vm_capacity: 100, overload_latency: 5s}";

fn four(event: &str) -> Scenario {
    Scenario::new("size: 4, max_unavailable: 1", &[event])
}

#[test]
fn errors_are_lost_requests_that_no_check_sees_and_from_half_the_vm_does_not_serve() {
    for (rate, serving) in [(0.3, 4.0), (0.49, 4.0), (0.5, 3.0), (1.0, 3.0)] {
        let errors =
            four(&format!("kind: http_errors, at: 1m, vms: [0], error_rate: {rate}, lasts: 10m"))
                .with("group.health_check", "{}")
                .with("group.balancer", "{}");
        for scenario in [errors.with("load", LOAD), errors] {
            let results = scenario.run(2);
            assert_close(results.always("lost_traffic_share"), rate / 4.0 / 3.0);
            assert_close(results.always("good_request_share"), 1.0 - rate / 4.0 / 3.0);
            assert_eq!((results.always("min_serving"), results.always("restarts")), (serving, 0.0));
        }
    }
}

#[test]
fn a_slow_answer_is_bad_though_it_is_not_lost_and_an_error_counts_once() {
    let slow = four("kind: slow, at: 1m, vms: [0], latency: 2s, lasts: 10m");
    let both = slow.and("kind: http_errors, at: 1m, vms: [0], error_rate: 20%, lasts: 10m");
    for (scenario, lost) in [(slow.with("load", LOAD), 0.0), (slow, 0.0), (both, 0.2 / 12.0)] {
        let results = scenario.run(2);
        assert_close(results.always("lost_traffic_share"), lost);
        assert_close(results.always("good_request_share"), 1.0 - 1.0 / 12.0);
        let patient = scenario.with("slo.max_latency", "2s").run(2);
        assert_close(patient.always("good_request_share"), 1.0 - lost);
    }
}

/// At 97.5% of capacity an answer takes 50 ms / 0.025, which is over a second.
#[test]
fn requests_count_by_their_number_and_not_by_time() {
    let spike = four("kind: spike, at: 1m, factor: 3.9, lasts: 10m").with("load", LOAD);
    assert_close(spike.run(2).always("good_request_share"), 2.0 / (2.0 + 3.9));
}

#[test]
fn the_slo_on_requests_stands_alone_only_with_a_load_and_no_key_on_vms() {
    let missed = |scenario: &Scenario| scenario.run(2).always("missed_slo") == 1.0;
    // Two VMs are left for the rest of the run, and answer everything.
    let shortage = four("kind: crash, at: 1m, count: 2")
        .with("group.auto_healing_action", "none")
        .with("slo.requests", "99%");
    let alone = shortage.with("load", LOAD);
    assert!(!missed(&alone) && alone.run(2).always("downtime_s") == 1_740.0);
    assert!(missed(&shortage));
    assert!(missed(&alone.with("slo.min_serving", 3)) && missed(&alone.with("slo.target", "99%")));

    let errors = four("kind: http_errors, at: 0s, vms: all, error_rate: 1%");
    for scenario in [errors.with("load", LOAD), errors] {
        assert!(!missed(&scenario.with("slo.requests", "99%")));
        assert!(missed(&scenario.with("slo.requests", "99.01%")));
    }
}

/// The one VM is out for 70 s in each release and in each rollback, and fails requests in between.
#[test]
fn bad_releases_spend_their_chance_times_their_cost() {
    let release = "kind: update, every: 1h, \
                   bad: {chance: 25%, kind: http_errors, error_rate: 40%, rollback_after: 670s}";
    let scenario = Scenario::new("size: 1, max_unavailable: 1, startup_duration: 30s", &[release]);
    let results = scenario.with("duration", "630m").run(200);
    let bad = |chance: f64| 10.0 * (70.0 + chance * (0.4 * 600.0 + 70.0)) / 37_800.0;
    Expected { right: 1.0 - bad(0.25), wrong: 1.0 - bad(0.0), mistake: "errors left out" }.compare(
        "Good requests, with bad releases",
        results.estimate(|run| run["good_request_share"]),
    );
    for run in &results.runs {
        assert_close(run["bad_release_requests"], run["bad_releases"] * (140.0 + 240.0));
    }
}

/// Of 180,000 requests, 1,800 may be bad.
#[test]
fn each_cause_has_its_share_of_the_error_budget() {
    let scenario = four("kind: slow, name: slow, at: 1m, vms: [0], latency: 2s, lasts: 1m")
        .and("kind: http_errors, name: errors, at: 5m, vms: all, error_rate: 10%, lasts: 90s")
        .and("kind: crash, name: crash, at: 20m, count: 3")
        .with("load", "{demand: 100, vm_capacity: 102, overload_latency: 5s}")
        .with("timings", "{status_poll: 0s, start: 45s, boot: 0s}")
        .with("slo.requests", "99%");
    let sandbox = scenario.sandbox();
    sandbox.output("run scenario.yaml --runs 2 --no-charts --out out");
    let mut table = csv::Reader::from_path(sandbox.path("out/causes.csv")).unwrap();
    let mut rows: Vec<(String, String, f64, f64, f64, f64)> =
        table.deserialize().map(Result::unwrap).collect();
    rows.retain(|row| row.4 > 0.0);
    // The one VM that the crash leaves takes 50 ms / 0.02 to answer.
    let expected = [("crash", 0.0, 4_500.0), ("slow", 0.0, 1_500.0), ("errors", 900.0, 900.0)];
    assert_eq!(rows.len(), expected.len(), "{rows:?}");
    for (row, (cause, lost, bad)) in rows.iter().zip(expected) {
        assert_eq!(row.0, cause);
        [row.3 - lost, row.4 - bad, row.5 - bad / 1_800.0]
            .into_iter()
            .for_each(|it| assert_close(it / 1e3, 0.0));
    }
}
