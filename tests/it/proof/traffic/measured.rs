//! The fluid against overloads of a real HAProxy.

use std::collections::BTreeMap;

use super::{Scenario, lost_requests};
use crate::support::repository;

fn scenario(row: &BTreeMap<String, String>) -> Scenario {
    let cell = |name: &str| if row[name].is_empty() { "null" } else { &row[name] };
    let [vms, panic, kind, at, lasts] =
        ["vms", "panic_threshold", "event", "at_s", "lasts_s"].map(cell);
    let group = format!(
        "size: {vms}, max_unavailable: 1, balancer: {{kind: application, interval: 2s, timeout: 1s, \
         unhealthy_threshold: 2, healthy_threshold: 2, panic_threshold: {panic}}}"
    );
    let detail =
        if kind == "hang" { "vms: [0]".to_owned() } else { format!("factor: {}", cell("factor")) };
    let event = format!("kind: {kind}, at: {at}s, lasts: {lasts}s, {detail}");
    let scenario = Scenario::new(&group, &[&event])
        .with("duration", format!("{}s", cell("duration_s")))
        .with("load.latency", format!("{}s", cell("service_s")))
        .with("load.client_timeout", format!("{}s", cell("client_timeout_s")));
    let keys = ["demand", "vm_capacity", "retries", "queue_limit", "probes_queue"];
    keys.iter().fold(scenario, |scenario, key| scenario.with(&format!("load.{key}"), cell(key)))
}

/// With `--nocapture` it prints the figures of docs/validation.md.
#[test]
fn lost_requests_are_within_a_quarter_in_13_of_15_setups() {
    let mut table =
        csv::Reader::from_path(repository("tests/fixtures/balancer/overload.csv")).unwrap();
    let error = |row: csv::Result<BTreeMap<String, String>>| {
        let row = row.unwrap();
        let (real, ours) =
            (row["lost"].parse::<f64>().unwrap(), lost_requests(&scenario(&row).run(200)));
        println!("{real} {ours:.0} {:+.0}%", 100.0 * (ours / real - 1.0));
        (ours / real - 1.0).abs()
    };
    let errors: Vec<f64> = table.deserialize().map(error).collect();
    assert_eq!(errors.len(), 15);
    assert!(errors.iter().filter(|&&error| error <= 0.25).count() >= 13, "{errors:?}");
}
