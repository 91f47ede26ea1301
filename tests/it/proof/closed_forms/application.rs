//! What checks see, what follows a boot, and starts that share their speed.

use super::{Expected, bare};
use crate::proof::harness::status::*;
use crate::proof::harness::{SECOND, Scenario};

#[test]
fn a_check_heals_only_what_it_sees() {
    let faults = ["crash", "exit", "hang", "slow, latency: 5s", "flaky, failure_rate: 1"];
    for (sees, seen) in [("application", 5), ("port", 2), ("host", 1)] {
        let group = format!("size: 1, max_unavailable: 1, health_check: {{sees: {sees}}}");
        let restarts = faults.map(|fault| {
            let event = format!("kind: {fault}, at: 1m, vms: all");
            Scenario::new(&group, &[&event]).trace(0).count(STARTING)
        });
        assert_eq!(restarts, [0, 1, 2, 3, 4].map(|it| usize::from(it < seen)), "{sees}");
    }
}

#[test]
fn a_check_of_the_host_passes_while_the_application_boots() {
    for (sees, passes_after) in [("host", 2..=4), ("port", 32..=34)] {
        let group = format!("size: 1, max_unavailable: 1, health_check: {{sees: {sees}}}");
        let trace = Scenario::new(&group, &["kind: update, at: 1m"]).trace(0);
        let wait = trace.first(RUNNING) - trace.first(CHECKING);
        crate::proof::harness::assert_seconds(wait, passes_after);
    }
}

#[test]
fn only_the_first_boot_of_a_new_vm_is_slow() {
    let events = ["kind: resize, at: 1m, size: 2", "kind: crash, at: 10m, vms: [1]"];
    let scenario = Scenario::new("size: 1, max_unavailable: 1", &events);
    let trace = scenario.with("timings.first_boot", "4m").trace(0).of(1);
    let boots = trace.times("yes").into_iter().zip(trace.times(RUNNING));
    assert_eq!(Vec::from_iter(boots.map(|(serves, runs)| (serves - runs) / SECOND)), [240, 30]);
}

#[test]
fn starts_share_their_speed() {
    let ends = |events: &[&str], max_creating| {
        let group = format!("size: 1, max_unavailable: 1, max_creating: {max_creating}");
        let trace = Scenario::new(&group, events).with("timings.parallel_starts", 2).trace(0);
        Vec::from_iter(trace.times(RUNNING).into_iter().map(|time| time - 100 * SECOND))
    };
    let eight = "kind: resize, at: 100s, size: 9";
    assert_eq!(ends(&[eight], 0), [160 * SECOND; 8]);
    assert_eq!(ends(&[eight], 2), [40, 40, 80, 80, 120, 120, 160, 160].map(|it| it * SECOND));
    // After 80s each has done 20s of its 40s. The three that stay do the rest at 2/3 of full speed.
    assert_eq!(ends(&[eight, "kind: resize, at: 180s, size: 4"], 0), [110 * SECOND; 3]);
}

#[test]
fn a_fault_after_boot_strikes_once_for_every_boot() {
    let stall = "kind: hang, after_boot: 20s, lasts: 7s";
    let scenario =
        Scenario::new("size: 1, max_unavailable: 1", &["kind: update, every: 8m", stall]);
    // Each of three releases: stop 15s, update 5s, start 20s, boot 30s, and the stall.
    assert_eq!(scenario.run(2).always("downtime_s"), 3.0 * (70.0 + 7.0));
    assert_eq!(scenario.trace(0).times("hang"), [570, 1_050, 1_530].map(|it| it * SECOND));
}

/// A life is 20 minutes without risk and then a mean of 10 more. Detection takes 4s on average.
#[test]
fn a_hazard_that_begins_at_an_age_renews_with_each_restart() {
    let event = "kind: hang, hazard: [{until: 20m, per_hour: 0}, {per_hour: 6}]";
    let scenario = bare("size: 1, max_unavailable: 1, health_check: {}", event, "60s");
    let results = scenario.with("duration", "30d").run(10);
    let faults = |life: f64| 30.0 * super::DAY / (life + 4.0 + 60.0);
    Expected { right: faults(1_800.0), wrong: faults(600.0), mistake: "age not reset" }
        .compare("Faults that come with age", results.estimate(|run| run["faults"]));
}
