//! `while_down` and `load.broker`.

mod broker;
mod every_job;
mod needs;

use super::harness::{Results, Scenario};

/// `outer`, with a fault while `inner` is down.
pub fn needing(outer: &Scenario, kind: &str, inner: &Scenario) -> Scenario {
    outer.and(&format!("name: store, kind: {kind}, while_down: {}", inner.on_one_line()))
}

/// They can do 1.04 jobs a second, and a job may wait ten minutes. No check restarts them.
pub fn workers(events: &[&str]) -> Scenario {
    Scenario::new("size: 8, max_unavailable: 1", events)
        .with("duration", "12h")
        .with("load", "{demand: 0.8, vm_capacity: 0.13, latency: 1m, broker: {redelivery: 5m}}")
        .with("slo", "{requests: 99.9%, max_latency: 11m}")
}

/// The mean of a run.
pub fn late_jobs(results: &Results) -> f64 {
    results.estimate(|run| (1.0 - run["good_request_share"]) * run["offered_requests"]).mean
}
