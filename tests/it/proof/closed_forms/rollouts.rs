//! With constant timings and no check, a rollout takes one step for each batch of VMs.

use super::Expected;
use crate::proof::harness::status::*;
use crate::proof::harness::{HOUR, SECOND, Scenario};

fn rollouts(size: u32, unavailable: u32, expansion: u32) -> Scenario {
    Scenario::new(&format!("size: {size}"), &["kind: update, every: 8m"])
        .limits(unavailable, expansion)
}

#[test]
fn a_rollout_takes_a_step_for_each_batch() {
    for (size, limit, batches) in [(1, 1, 1.0), (6, 1, 6.0), (6, 4, 2.0), (7, 3, 3.0)] {
        // Stop 15s, update 5s, start 20s.
        let restarted = rollouts(size, limit, 0).run(2);
        assert_eq!(restarted.always("rollouts"), 3.0);
        assert_eq!(restarted.always("rollout_s"), 40.0 * batches);
        assert_eq!(restarted.number("/metrics/rollout_s/mean"), 40.0 * batches);
        // Create 40s. The next batch waits while the old VMs stop, 15s, and are deleted, 3s.
        let replaced = rollouts(size, 0, limit).run(2);
        assert_eq!(replaced.always("rollout_s"), 58.0 * batches - 18.0);
    }
}

#[test]
fn a_rollout_that_never_finishes_has_no_length() {
    let stuck = rollouts(3, 1, 0).with("group.health_check", "{}").with("events.0.broken", true);
    let overtaken = rollouts(20, 1, 0);
    for results in [stuck.run(1), overtaken.run(1)] {
        assert_eq!(results.always("rollouts"), 0.0);
        assert!(!results.runs[0].0.contains_key("rollout_s"));
        assert!(results.summary["metrics"]["rollout_s"].is_null());
    }
}

#[test]
fn a_schedule_releases_on_its_days() {
    let event = "kind: update, schedule: '0 14 * * MON-FRI'";
    let trace =
        Scenario::new("size: 1, max_unavailable: 1", &[event]).with("duration", "8d").trace(0);
    assert_eq!(trace.times(OUTDATED), [0, 1, 2, 3, 4, 7].map(|day| (24 * day + 14) * HOUR));
}

/// A step takes 40s, so a rollback after 90s finds the third batch stopping.
#[test]
fn a_rollback_updates_only_the_vms_that_got_the_bad_template() {
    let bad = "{chance: 100%, kind: slow, latency: 2s, rollback_after: 90s}";
    for limit in [1, 2] {
        let scenario = rollouts(8, limit, 0).with("events.0.bad", bad).with("duration", "15m");
        let (trace, results) = (scenario.trace(0), scenario.run(2));
        assert_eq!(trace.first("rolled_back"), 570 * SECOND);
        assert_eq!(trace.survivors().len(), 8);
        assert_eq!(results.always("bad_release_vms"), f64::from(2 * limit));
        assert_eq!(trace.count(UPDATING), 4 * limit as usize);
        // The third batch is back after 25s, with no update. Then the first two take a step each.
        assert_eq!(results.always("rollback_s"), 25.0 + 2.0 * 40.0);
        assert_eq!((results.always("rollouts"), results.always("rollbacks")), (0.0, 1.0));
    }
}

/// The one VM is down from the release until 70s after the rollback.
#[test]
fn a_bad_release_costs_the_time_until_it_is_rolled_back() {
    let bad = "{chance: 25%, kind: hang, rollback_after: 3m}";
    let results = rollouts(1, 1, 0).with("events.0.bad", bad).with("group.startup_duration", "30s");
    let results = results.run(400);
    for run in &results.runs {
        assert_eq!(run["bad_release_downtime_s"], 250.0 * run["bad_releases"]);
        assert_eq!(run["downtime_s"], 3.0 * 70.0 + 180.0 * run["bad_releases"]);
    }
    Expected { right: 0.75, wrong: 2.25, mistake: "the chance reversed" }
        .compare("Bad releases of three", results.estimate(|run| run["bad_releases"]));
}

#[test]
fn the_next_release_calls_off_a_rollback() {
    let bad = "kind: update, at: 1m, bad: {chance: 1, kind: hang, rollback_after: 10m}";
    let scenario = Scenario::new("size: 2, max_unavailable: 1", &[bad, "kind: update, at: 5m"]);
    let trace = scenario.trace(0);
    assert_eq!(trace.values("template"), ["bad", "fixed"]);
    assert_eq!(trace.ending(&["yes"]), [0, 1]);
}
