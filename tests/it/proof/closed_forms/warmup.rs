//! VMs that are cold after a boot, and CPU use that does not follow the load.

use super::{Expected, bare};
use crate::proof::harness::{SECOND, Scenario, assert_close};

/// A step is a stop, an update, a start and `startup_duration`. The VM serves 30s + 3m after its
/// power-on, so below that the next one goes too early.
#[test]
fn a_quorum_is_lost_for_as_long_as_startup_duration_falls_short_of_the_catch_up() {
    let quorum = Scenario::new("size: 3, max_unavailable: 1", &["kind: update, at: 1m"])
        .with("application", "{warmup: 3m, cold_capacity: 0}")
        .with("slo.min_serving", "majority");
    for (startup, overlap) in [(150, 60.0), (200, 10.0), (210, 0.0), (400, 0.0)] {
        let quorum = quorum.with("group.startup_duration", format!("{startup}s"));
        assert_eq!(quorum.run(2).always("downtime_s"), 2.0 * overlap, "{startup}");
        let trace = quorum.trace(0).of(0);
        assert_eq!([trace.first("cold"), trace.first("warm")], [130 * SECOND, 310 * SECOND]);
    }
}

#[test]
fn a_cold_vm_passes_its_checks_and_loses_what_it_cannot_answer() {
    let group = "size: 1, max_unavailable: 1, health_check: {}, balancer: {}";
    let release = Scenario::new(group, &["kind: update, at: 1m"])
        .with("load", "{demand: 80, vm_capacity: 100, overload_latency: 500ms}");
    for (capacity, lost) in [("0", 1.0), ("20%", 0.75), ("60%", 0.25), ("90%", 0.0)] {
        let cold =
            release.with("application", format!("{{warmup: 5m, cold_capacity: {capacity}}}"));
        let (trace, results) = (cold.trace(0), cold.run(1));
        let opened = trace.first("HEALTHY");
        let [out, cold] = [opened - 60 * SECOND, trace.first("warm") - opened].map(|it| it as f64);
        assert_close(results.always("lost_traffic_share"), (out + lost * cold) / 1_800e3);
        assert_eq!(results.always("restarts"), 1.0);
    }
}

/// Out for half a poll, the start and the catch-up. A crash finds it running in the last of these.
#[test]
fn a_catch_up_adds_to_every_recovery() {
    let scenario = bare("size: 1, max_unavailable: 1", "kind: crash, mtbf: 1h", "60s")
        .with("application", "{warmup: {exponential: {mean: 10m}}, cold_capacity: 0}");
    let results = scenario.with("duration", "30d").run(10);
    // Of its time with power, the share that is warm is 1h / (1h + 10m).
    let serving = |warmup: f64| 3_600.0 / 3_665.0 * 3_600.0 / (3_600.0 + warmup);
    Expected { right: serving(600.0), wrong: serving(0.0), mistake: "no catch-up" }
        .compare("Serving, with a catch-up", results.estimate(|run| run["availability"]));
}

fn scaled(demand: u32, event: &str) -> Scenario {
    let rules =
        "initial_size: 4, max_size: 20, cpu_utilization_target: 50, stabilization_duration: 30m";
    Scenario::new(&format!("auto_scale: {{{rules}}}, max_unavailable: 1"), &[event])
        .with("load", format!("{{demand: {demand}, vm_capacity: 100}}"))
}

/// Three VMs at 45% and a cold one at 90% are the work of 4.5 VMs at 50%.
#[test]
fn the_autoscaler_reads_cold_cpu_unless_it_waits_for_the_warm_up() {
    let crash = scaled(180, "kind: crash, at: 1m, vms: [0]")
        .with("timings.boot", "0s")
        .with("application", "{warmup: 5m, cold_capacity: 100%, cold_cpu: 90%}");
    assert_eq!(crash.trace(0).values("target")[0], "5");
    let patient = crash.with("group.auto_scale.warmup_duration", "5m");
    assert_eq!(patient.trace(0).values("target"), [""; 0]);
    assert_eq!(patient.run(2).always("false_growths"), 0.0);
}

/// Four VMs at 50% read 25% each. Two at 100% then read 50%, so the group stays at two.
#[test]
fn the_autoscaler_reads_less_cpu_while_vms_are_slow() {
    let slow =
        scaled(200, "kind: slow, at: 1m, vms: all, latency: 2s, lasts: 1h, cured_by: nothing");
    assert_eq!(slow.trace(0).values("target"), [""; 0]);
    let waiting = slow.with("application.slow_cpu", "50%");
    assert_eq!(waiting.trace(0).values("target"), ["2"]);
    assert_eq!(waiting.run(2).always("false_shrinks"), 1.0);
}
