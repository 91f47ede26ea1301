//! Workers behind a broker.

use super::{late_jobs, needing, workers};
use crate::proof::causes::assert_adds_up;
use crate::proof::harness::{Results, Scenario};
use crate::support::{Sandbox, assert_says, flowed, repository};

#[track_caller]
fn assert_about(value: f64, expected: f64) {
    assert!((value - expected).abs() <= 1e-3 * expected + 1e-6, "{value} is not {expected}");
}

fn late_for(results: &Results, cause: &str) -> f64 {
    let shares = results.summary["causes"].as_array().unwrap().iter();
    shares.filter(|it| it["cause"] == cause).map(|it| it["late_requests"].as_f64().unwrap()).sum()
}

#[test]
fn the_backlog_absorbs_a_reboot_and_no_probe_waits_in_it() {
    let rebooted = workers(&["kind: crash, at: 1h, vms: all"]).with("group.health_check", "{}");
    let results = rebooted.run(1);
    assert!((50.0..60.0).contains(&results.always("longest_wait_s")));
    assert_eq!(late_jobs(&results), 0.0);

    let swamped = rebooted.with("events", "[]").with("load.demand", 2.08);
    assert_eq!(swamped.trace(0).after(0).0, []);
    // At twice the capacity, jobs are late from the tenth minute, and count ten minutes later.
    assert_about(late_jobs(&swamped.run(1)), 2.08 * (12.0 * 3_600.0 - 1_200.0));
}

#[test]
fn jobs_that_are_given_back_keep_their_age() {
    let crashed = workers(&["kind: crash, at: 1h, vms: [0]"]);
    let late = |redelivery| late_jobs(&crashed.with("load.broker.redelivery", redelivery).run(1));
    // The VM held the six jobs of its last minute.
    assert_eq!(late("8m"), 0.0);
    assert!((3.0..3.5).contains(&late("9m 30s")), "{}", late("9m 30s"));
    assert_about(late("10m"), 6.0);
}

#[test]
fn jobs_grow_late_while_none_comes() {
    let one_hour = format!("[1{}]", ", 0".repeat(23));
    let scenario =
        workers(&["kind: hang, at: 0s, vms: all, lasts: 3h"]).with("load.hourly", one_hour);
    let results = scenario.run(1);
    assert_about(late_jobs(&results), 0.8 * 3_600.0);
    assert_about(results.always("longest_wait_s"), 3.0 * 3_600.0);
    assert_adds_up(&results);
}

#[test]
fn late_jobs_are_charged_to_what_built_the_backlog() {
    // The spike is over before any job is late, and the crash adds little.
    let results = workers(&[
        "name: batch, kind: spike, at: 1h, factor: 10, lasts: 3m",
        "name: crash, kind: crash, at: 70m, vms: [0]",
        "name: stall, kind: hang, at: 8h, vms: all, lasts: 20m",
    ])
    .run(1);
    assert_adds_up(&results);
    assert_about(late_for(&results, "stall"), 2_288.0);
    assert!(late_for(&results, "batch") > 100.0 * late_for(&results, "crash"));
    assert_eq!(late_for(&results, "demand"), 0.0);
}

#[test]
fn a_store_that_is_down_holds_the_jobs_up() {
    let store =
        Scenario::new("size: 1, max_unavailable: 1", &["kind: hang, at: 1h, vms: all, lasts: 20m"]);
    let results = needing(&workers(&[]), "http_errors, error_rate: 100%", &store).run(1);
    assert_about(late_for(&results, "store"), 2_288.0);
}

#[test]
fn a_slow_worker_does_fewer_jobs() {
    let slow = |latency| {
        workers(&[&format!("kind: slow, at: 1h, vms: all, latency: {latency}, lasts: 20m")])
    };
    assert_about(slow("2m").run(1).always("peak_backlog"), (0.8 - 0.52) * 1_200.0);
    assert_eq!(slow("30s").run(1).always("peak_backlog"), 0.0);
}

#[test]
fn a_workload_rule_reads_the_backlog() {
    let rules = "{initial_size: 2, max_size: 30, auto_scale_type: regional, \
                 stabilization_duration: 30m, custom_rules: [{rule_type: workload, target: 10}]}";
    let scaled = workers(&[]).with("group.size", "null").with("group.auto_scale", rules);
    // After nine tenths of a minute, (0.8 - 0.26) * 54 = 29 jobs wait.
    assert_eq!(scaled.trace(0).values("target")[0], "3");
    let results = scaled.run(1);
    assert!(results.always("peak_vms") >= 7.0 && results.always("longest_wait_s") < 600.0);
    assert_eq!(late_jobs(&results), 0.0);
}

#[test]
fn the_summary_and_a_chart_show_the_longest_wait() {
    let sandbox = workers(&["kind: hang, at: 1h, vms: all, lasts: 20m"]).sandbox();
    let printed = flowed(&sandbox.output("run scenario.yaml --runs 1 -v --out out"));
    assert_says(&printed, &["Backlog the longest wait of a run is 20m 46s", "1,008 jobs"]);
    assert!(!printed.contains("sheds"), "{printed}");
    assert_says(
        &sandbox.read("out/backlog.svg"),
        &["Jobs waiting", "The longest wait was 20m 46s"],
    );
}

#[test]
fn keys_that_clash_are_refused() {
    let sandbox = workers(&[]).sandbox();
    for (change, problem) in [
        ("load.client_timeout=2m", "load.client_timeout and load.broker exclude each other"),
        ("load.retries=1", "load.retries and load.broker"),
        ("load.queue_limit=9", "load.queue_limit and load.broker"),
        ("load.probes_queue=false", "load.probes_queue and load.broker"),
        ("load.overload_latency=2m", "load.overload_latency and load.broker"),
        ("slo.max_latency=null", "it is required with load.broker"),
        ("slo.max_latency=1m", "leaves a job no time to wait"),
        ("'load.latency={between: [1m, 20m]}'", "leaves a job no time to wait"),
    ] {
        assert_says(&sandbox.refusal(&format!("run scenario.yaml --set {change}")), &[problem]);
    }
    sandbox.output(
        "lint scenario.yaml --set health_check={} --set 'load.latency={between: [1m, 5m]}'",
    );
}

#[test]
fn lint_knows_that_a_backlog_absorbs_a_peak_and_a_stop() {
    let has = |scenario: &Scenario, rule: &str| {
        scenario
            .sandbox()
            .run("lint scenario.yaml --format json")
            .stdout
            .contains(&format!("\"{rule}\""))
    };
    let tight = workers(&[]).with("group.size", 7).with("group.preemptible", true);
    let slow = tight.with("timings.boot", "8h");
    let rules = ["no-headroom", "rollout-breaks-slo"];
    assert_eq!(rules.map(|rule| [has(&tight, rule), has(&slow, rule)]), [[false, true]; 2]);
    assert!(
        !has(&tight.limits(7, 0), "all-unavailable") && has(&slow.limits(7, 0), "all-unavailable")
    );

    // Seven VMs do 0.91 jobs a second. An hour at 1.0 makes a job wait 6 minutes, and at 1.2, 19.
    let peak = |factor| tight.with("load.hourly", format!("[{factor}{}]", ", 1".repeat(23)));
    assert_eq!([1.25, 1.5].map(|factor| has(&peak(factor), "no-headroom")), [false, true]);

    let spread = tight.with("group.zones", "[a, b, c]");
    assert!(has(&spread, "zone-loss") && !has(&spread.with("slo.max_latency", "3h"), "zone-loss"));
}

#[test]
fn import_knows_a_group_by_its_rule_on_a_queue() {
    let sandbox = Sandbox::new();
    let imported = sandbox.output(&format!("import {}", repository("examples/workers")));
    assert_says(&imported, &["metric_name: queue.messages.stored_count", "# load:"]);
    let (head, load) = imported.split_once("# load:").unwrap();
    sandbox.write("workers.yaml", format!("{head}load:{}", load.replace("\n# ", "\n")));
    let results = Results::of(&sandbox, "run workers.yaml --runs 2 --set duration=6h");
    assert!(results.mean("peak_backlog") > 0.0 && results.mean("peak_vms") >= 10.0);
    let warned = sandbox.run("lint workers.yaml --set load.broker=null").stderr;
    assert_says(&warned, &["without `broker` it reads the demand"]);
}
