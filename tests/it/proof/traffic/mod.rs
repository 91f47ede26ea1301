//! Queues, retries and the balancer: against sums by hand, a naive twin and a real HAProxy.

mod balancer;
mod every_request;
mod measured;
mod queues;

use super::harness::{Results, Scenario};

/// The mean of a run.
fn lost_requests(results: &Results) -> f64 {
    results.estimate(|run| run["lost_traffic_share"] * run["offered_requests"]).mean
}

#[track_caller]
fn assert_loses(scenario: &Scenario, expected: f64) {
    let lost = lost_requests(&scenario.run(1));
    assert!(
        (lost - expected).abs() <= 1e-3 * expected + 1e-6,
        "{lost} is not {expected}{scenario:?}"
    );
}
