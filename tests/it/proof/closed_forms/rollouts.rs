//! With constant timings and no check, a rollout takes one step for each batch of VMs.

use crate::proof::harness::Scenario;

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
