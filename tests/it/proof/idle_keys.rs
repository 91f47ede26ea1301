//! A warning that a key does nothing is true: runs with the key equal runs without it.

use std::fs;

use super::harness::{Figures, Scenario};
use crate::support::{assert_says, repository};

/// A line of the scenario's builder or the model with one of these phrases needs a case.
const CLAIMS: [&str; 7] = [
    "changes nothing",
    "overloads nothing",
    "never happens",
    "fails no probe",
    "no effect",
    "no difference",
    "does nothing",
];

struct Case {
    /// As it stands on one line of the source.
    warning: &'static str,
    without: Scenario,
    with: Scenario,
}

fn cases() -> Vec<Case> {
    let busy = Scenario::new(
        "size: 4, zones: [a, b], max_unavailable: 1",
        &["kind: crash, mtbf: 1h", "kind: hang, at: 5m, vms: [0, 1, 2], lasts: 10m"],
    );
    let network = busy.with("group.balancer", "{kind: network}");
    let unchecked = busy.with("group.balancer", "{kind: application, checks: false}");
    let scaled = (busy.with("group.size", "null"))
        .with("group.auto_scale", "{initial_size: 4, cpu_utilization_target: 50}")
        .with("load", "{demand: 150, vm_capacity: 100}");
    let loaded = network.with("load", "{demand: 150, vm_capacity: 100, overload_latency: 5s}");
    let queued = network.with("load", "{demand: 150, vm_capacity: 100, client_timeout: 2s}");
    let key = |warning, without: &Scenario, key: &str, value| Case {
        warning,
        with: without.with(key, value),
        without: without.clone(),
    };
    let event = |warning, without: &Scenario, event| Case {
        warning,
        with: without.and(event),
        without: without.clone(),
    };
    let flaky = "kind: flaky, at: 1m, vms: all, failure_rate: 100%";
    let mut cases = vec![
        key("`steady` changes nothing", &network, "start", "steady"),
        key(
            "it changes nothing, as only `kind: application`",
            &network,
            "group.balancer.panic_threshold",
            "50",
        ),
        key(
            "it changes nothing, as the group has no",
            &network,
            "group.max_checking_health_duration",
            "1s",
        ),
        event("it never happens", &network, "kind: update, at: 30m"),
        event("it never happens", &network, "kind: crash, every: 1h, vms: all"),
        event("`no_capacity` changes nothing", &network, "kind: no_capacity, at: 1m, lasts: 1h"),
        event("`preempt` changes nothing", &network, "kind: preempt, at: 1m, vms: all"),
        event("it never happens", &network, "kind: update, schedule: '0 14 * * *'"),
        key(
            "it changes nothing, as the VMs are ordinary",
            &network,
            "group.preemptible_price_per_hour",
            "1",
        ),
        key("it changes nothing, as without `load`", &network, "application.warmup", "5m"),
        key(
            "it changes nothing, as there is no `warmup`",
            &network,
            "application.cold_capacity",
            "0",
        ),
        key("it changes nothing, as no autoscaler", &network, "application.cold_cpu", "1"),
        key("it changes nothing, as no event is `slow`", &scaled, "application.slow_cpu", "10%"),
        key("it changes nothing, as a network", &network, "group.balancer.locality", "strict"),
        key(
            "it changes nothing, as only `kind: network`",
            &unchecked,
            "group.balancer.convergence",
            "1m",
        ),
        key("it changes nothing, as with `client_timeout`", &queued, "load.overload_latency", "9s"),
        key("it changes nothing, as `overload_latency`", &loaded, "load.retries", "2"),
        key("it changes nothing, as `overload_latency`", &loaded, "load.queue_limit", "5"),
        key("it changes nothing, as `overload_latency`", &loaded, "load.probes_queue", "false"),
        event("`spike` overloads nothing", &network, "kind: spike, at: 4m, factor: 9, lasts: 5m"),
        event("`flaky` fails no probe", &busy, flaky),
        event("`flaky` fails no probe", &unchecked, flaky),
    ];
    let of_a_check = [
        ("interval", "1m"),
        ("timeout", "9s"),
        ("sees", "host"),
        ("healthy_threshold", "9"),
        ("unhealthy_threshold", "9"),
    ];
    cases.extend(of_a_check.map(|(name, value)| {
        let warning = "it changes nothing, as the balancer has `checks: false`";
        key(warning, &unchecked, &format!("group.balancer.{name}"), value)
    }));
    cases
}

#[test]
fn a_key_that_is_said_to_do_nothing_changes_no_figure() {
    for Case { warning, without, with } in cases() {
        let warnings = |it: &Scenario| it.sandbox().run("trace scenario.yaml").stderr;
        assert_says(&crate::support::flowed(&warnings(&with)), &[warning]);
        assert_eq!(warnings(&without), "");
        for (Figures(one), other) in with.run(20).runs.iter().zip(without.run(20).runs) {
            // A flaky fault still strikes, and is counted.
            let is_counted = |column: &str| warning.contains("flaky") && column.ends_with("faults");
            for (column, value) in one.iter().filter(|(column, _)| !is_counted(column)) {
                assert!(
                    (value - other.0.get(column).unwrap_or(&0.0)).abs() < 1e-9,
                    "{column} with {warning}"
                );
            }
        }
    }
}

#[test]
fn every_such_warning_has_a_case() {
    let cases = cases();
    let mut claims = 0;
    for folder in ["src/scenario/build", "src/model"] {
        for file in fs::read_dir(repository(folder)).unwrap() {
            let text = fs::read_to_string(file.unwrap().path()).unwrap();
            let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for line in code.filter(|line| CLAIMS.iter().any(|claim| line.contains(claim))) {
                assert!(cases.iter().any(|case| line.contains(case.warning)), "no case for {line}");
                claims += 1;
            }
        }
    }
    assert!(claims >= 8, "the warnings have moved");
}
