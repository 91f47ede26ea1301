//! What the summary calls stalled or looping is so, and its root cause comes first.

use super::harness::Scenario;
use crate::support::{assert_says, flowed};

const OUTAGE: &str = "kind: zone_outage, at: 10m, zone: a, lasts: 1h";
const FULL_DISK: &str = "kind: hang, at: 1m, vms: [1], cured_by: recreate";

fn six(events: &[&str]) -> Scenario {
    Scenario::new("size: 6, zones: [a, b, c], max_unavailable: 1, health_check: {}", events)
}

#[test]
fn a_wait_that_ends_by_itself_is_no_stall() {
    let shortage =
        ["kind: no_capacity, at: 10m, zone: a, lasts: 1h", "kind: crash, at: 11m, vms: [0, 3]"];
    let waiting = [
        six(&[OUTAGE]),
        six(&[OUTAGE]).limits(0, 1),
        six(&[OUTAGE, "kind: update, at: 15m"]),
        six(&[OUTAGE, "kind: resize, at: 15m, size: 9"]),
        six(&shortage).with("group.preemptible", true),
        six(&shortage).with("group.preemptible", true).and("kind: hang, at: 15m, vms: [1]"),
        six(&["kind: hang, at: 10m, vms: [0], lasts: 1h"]).limits(0, 1).with("group.quota", 6),
        six(&["kind: hang, at: 10m, vms: [0], lasts: 1h"])
            .with("group.auto_healing_action", "none"),
    ];
    for scenario in waiting {
        let results = scenario.run(5);
        assert!(results.always("short_at_end") > 0.0, "{scenario}");
        assert_eq!(results.findings(), [""; 0], "{scenario}");
        assert_eq!(results.always("unhealed_at_end"), 0.0, "{scenario}");
        assert_eq!(
            scenario.with("duration", "3h").run(5).always("short_at_end"),
            0.0,
            "{scenario}"
        );
    }
}

#[test]
fn a_true_stall_is_reported_during_an_outage_too() {
    let stalled = [
        (six(&[FULL_DISK, OUTAGE]), "stuck_in_checking_health"),
        (six(&[FULL_DISK, OUTAGE]).limits(0, 1).with("group.quota", 6), "healing_held_by_quota"),
    ];
    for (scenario, finding) in stalled {
        for results in [scenario.run(5), scenario.with("duration", "3h").run(5)] {
            assert_eq!(results.findings(), [finding]);
            assert_eq!(results.always("unhealed_at_end"), 1.0);
        }
    }
}

#[test]
fn a_loop_is_named_before_the_limit_that_it_holds() {
    let looping =
        six(&["kind: hang, at: 1m, vms: [0, 1]"]).with("group.max_checking_health_duration", "20s");
    let results = looping.run(5);
    assert_eq!(results.findings(), ["loop_in_checking_health", "healing_held_by_max_unavailable"]);
    for text in [results.printed, looping.sandbox().output("trace scenario.yaml")] {
        let text = flowed(&text);
        let place = |phrase| text.rfind(phrase).unwrap();
        assert!(place("again and again") < place("held back by max_unavailable"), "{text}");
    }
}

#[test]
fn the_summary_counts_the_vms_that_a_loop_creates() {
    let results =
        six(&["kind: flaky, at: 1m, vms: all, failure_rate: 100%, lasts: 6h, cured_by: nothing"])
            .with("group.auto_healing_action", "recreate")
            .with("group.max_checking_health_duration", "5m")
            .run(1);
    let created = results.always("creations");
    assert!(created > 3.0);
    assert_says(
        &flowed(&results.printed),
        &["Restarts none", &format!("VMs created {created} per run")],
    );
}

#[test]
fn a_run_that_ends_in_a_pause_is_called_paused() {
    let paused = six(&["kind: pause, at: 10m, lasts: 1h", "kind: crash, at: 15m, vms: [0]"]);
    let (summary, trace) = (paused.run(5).printed, paused.sandbox().output("trace scenario.yaml"));
    assert_says(&summary, &["Healing was paused"]);
    assert!(!summary.contains("stalled") && !trace.contains("Stalled"), "{summary}{trace}");
}
