//! How long a balancer takes to eject a hung VM, and to take it back.

use super::Expected;
use crate::proof::harness::{Estimate, SECOND, Scenario, Trace};

const INTERVAL: f64 = 10.0;
const TIMEOUT: f64 = 4.0;
const FAILURES: f64 = 3.0;
const AT_FIXED_TICKS: f64 = (FAILURES - 0.5) * INTERVAL + TIMEOUT;
const FROM_THE_END: f64 = (FAILURES - 0.5) * INTERVAL + FAILURES * TIMEOUT;

/// Each VM is probed at a phase of its own.
fn hang(balancer: &str) -> Trace {
    let group = format!(
        "size: 100, max_unavailable: 1, balancer: {{kind: {balancer}, interval: {INTERVAL}s, \
         timeout: {TIMEOUT}s, unhealthy_threshold: {FAILURES}, healthy_threshold: 2}}"
    );
    Scenario::new(&group, &["kind: hang, at: 100s, vms: all, lasts: 200s"]).trace(0)
}

fn seconds_to_eject(trace: &Trace) -> Estimate {
    let times = trace.times("UNHEALTHY").into_iter();
    Estimate::of(times.map(|time| time as f64 / 1e3 - 100.0).collect())
}

#[test]
fn a_network_balancer_probes_at_fixed_ticks() {
    Expected { right: AT_FIXED_TICKS, wrong: FROM_THE_END, mistake: "counted from the end" }
        .compare("7a. Ejection, network balancer", seconds_to_eject(&hang("network")));
}

#[test]
fn an_application_balancer_counts_from_the_end_of_the_last_probe() {
    let trace = hang("application");
    Expected { right: FROM_THE_END, wrong: AT_FIXED_TICKS, mistake: "fixed ticks" }
        .compare("7b. Ejection, application balancer", seconds_to_eject(&trace));

    // Probes go on failing every 14 s, and then two pass, each after 10 s.
    for vm in [0, 50, 99].map(|vm| trace.of(vm)) {
        let out_for = vm.first("HEALTHY") - vm.first("UNHEALTHY");
        assert_eq!((out_for - 20 * SECOND) % (14 * SECOND), 0);
    }
}
