//! The pace of the balancer's probes.

use super::Step;
use crate::proof::harness::{SECOND, Scenario, millis};

/// The least time from one verdict to the opposite one, which is to eject and to readmit.
pub fn quickest_verdicts(scenario: &Scenario) -> [u64; 2] {
    let balancer = scenario.get("group.balancer");
    let interval = millis(&balancer["interval"]).unwrap_or(2 * SECOND);
    // A fixed tick may fall just after a probe's end. An application balancer waits an interval
    // after one that failed.
    let (usual, early) = if balancer["kind"] == "application" { (1, 0) } else { (2, 1) };
    [("unhealthy_threshold", 1), ("healthy_threshold", early)]
        .map(|(key, early)| (balancer[key].as_u64().unwrap_or(usual).max(1) - early) * interval)
}

pub fn no_verdict_comes_too_soon(step: &Step) -> bool {
    let Step { rules, row, .. } = step;
    let last = step.vm().filter(|_| row.event == "balancer").and_then(|vm| vm.judged_at);
    let least = rules.quickest_verdicts[usize::from(row.value == "HEALTHY")];
    last.is_none_or(|last| row.time >= last + least)
}
