//! Each scenario in `tests/cases/` gives the result in its first lines, on several seeds.

use super::harness::status::*;
use super::harness::{HOUR, SECOND, Scenario, assert_seconds};

fn case(name: &str) -> Scenario {
    Scenario::read(&format!("tests/cases/{name}.yaml"))
}

/// Restarts, creations and cancellations as `runs.csv` counts them.
fn repairs(scenario: &Scenario) -> [f64; 3] {
    let results = scenario.run(20);
    ["restarts", "creations", "cancellations"].map(|column| results.always(column))
}

#[test]
fn restart() {
    let case = case("restart");
    for trace in case.traces() {
        let vm = trace.of(2);
        assert_seconds(vm.first("unhealthy"), 103..=105);
        assert_seconds(vm.first(RUNNING) - vm.first("unhealthy"), 67..=69);
    }
    assert_eq!(repairs(&case), [1.0, 0.0, 0.0]);
}

#[test]
fn replace() {
    let case = case("replace");
    for trace in case.traces() {
        assert!(trace.of(4).first("healthy") <= trace.of(2).first(STOPPING));
        assert_eq!(trace.vms(DELETED), [2]);
    }
    assert_eq!(repairs(&case), [0.0, 1.0, 0.0]);
    assert_eq!(case.run(20).always("peak_vms"), 5.0);
}

#[test]
fn race_restart_wins() {
    let case = case("race-restart-wins");
    for trace in case.traces() {
        assert_eq!(trace.of(2).first(STOPPING), trace.of(4).first(CREATING));
        assert_eq!(trace.vms(RUNNING), [2]);
        assert_eq!(trace.vms(DELETED), [4]);
    }
    assert_eq!(repairs(&case), [1.0, 1.0, 1.0]);
}

#[test]
fn race_new_vm_wins() {
    let case = case("race-new-vm-wins");
    for trace in case.traces() {
        assert_eq!(trace.vms(RUNNING), [4]);
        assert_eq!(trace.vms(DELETED), [2]);
    }
    assert_eq!(repairs(&case), [1.0, 1.0, 0.0]);
}

#[test]
fn restart_first() {
    for trace in case("restart-first").traces() {
        assert_eq!(trace.until(1_000 * SECOND).repairs(), (1, 0));
        let later = trace.after(1_000 * SECOND);
        let verdict = later.first("unhealthy");
        let response = later.until(verdict + 2 * SECOND);
        assert_eq!((response.count(STOPPING), response.count(CREATING)), (1, 1));
    }
}

#[test]
fn crashes_ignore_the_limit() {
    let case = case("crashes-ignore-the-limit");
    for trace in case.traces() {
        assert_eq!(trace.until(105 * SECOND).ending(&[STARTING]), [0, 1, 2]);
    }
    assert_eq!(repairs(&case), [3.0, 0.0, 0.0]);
}

#[test]
fn recovered_vms_are_spared() {
    let case = case("recovered-vms-are-spared");
    for trace in case.traces() {
        assert_eq!((trace.count("unhealthy"), trace.count(STOPPING)), (10, 3));
        assert_eq!(trace.survivors(), Vec::from_iter(0..10));
    }
    assert_eq!(repairs(&case), [3.0, 0.0, 0.0]);
}

#[test]
fn creation_is_cancelled() {
    let case = case("creation-is-cancelled");
    for trace in case.traces() {
        assert!((0..10).all(|vm| trace.of(vm).values("status").is_empty()));
        assert_eq!(trace.survivors(), Vec::from_iter(0..10));
    }
    assert_eq!(repairs(&case), [0.0, 3.0, 3.0]);
}

#[test]
fn speed_limits() {
    for trace in case("speed-limits").traces() {
        assert_eq!((trace.most(&[STOPPING]), trace.most(&[STARTING])), (2, 1));
        assert_eq!(trace.until(354 * SECOND).sorted_vms(RUNNING), Vec::from_iter(0..10));
    }
}

#[test]
fn healing_outranks_update() {
    for trace in case("healing-outranks-update").traces() {
        let verdict = trace.of(77).first("unhealthy");
        assert_eq!(trace.after(verdict - 1).vms(STOPPING)[0], 77);
        assert_eq!(trace.fewest(&[RUNNING, OUTDATED]), 99);
        assert_eq!(trace.repairs(), (100, 0));
        assert_eq!(trace.survivors().len(), 100);
    }
}

#[test]
fn shrink_removes_failed_first() {
    let case = case("shrink-removes-failed-first");
    for trace in case.traces() {
        assert_eq!(trace.sorted_vms(DELETED), [0, 1, 6]);
        assert_eq!(trace.survivors(), [2, 3, 4, 5]);
    }
    assert_eq!(repairs(&case), [0.0, 1.0, 1.0]);
}

#[test]
fn growth_beside_healing() {
    let case = case("growth-beside-healing");
    for trace in case.traces() {
        assert_eq!(trace.until(110 * SECOND - 1).ending(&[CREATING]), [4]);
        assert_eq!(trace.until(110 * SECOND).ending(&[CREATING]), [4, 5, 6]);
        assert_eq!(trace.survivors(), [2, 3, 4, 5, 6, 7]);
    }
    assert_eq!(repairs(&case), [0.0, 4.0, 0.0]);
    assert_eq!(case.run(20).always("peak_vms"), 7.0);
}

#[test]
fn balancer_does_not_heal() {
    for trace in case("balancer-does-not-heal").traces() {
        assert_eq!(trace.repairs(), (0, 0));
        assert_eq!(trace.of(1).values("balancer"), ["UNHEALTHY", "HEALTHY"]);
        assert_eq!(trace.times("no"), [100 * SECOND]);
        assert_seconds(trace.of(1).first("yes"), 406..=408);
    }
}

#[test]
fn preemptible_waits_for_capacity() {
    for trace in case("preemptible-waits-for-capacity").traces() {
        assert_eq!(trace.of(0).first(STARTING), 7_300 * SECOND);
        for vm in (0..4).map(|vm| trace.of(vm)) {
            assert_eq!(vm.count(STOPPING), 5);
            for stop in vm.times(STOPPING) {
                let powered_on = vm.until(stop).times(RUNNING).pop().unwrap_or(0);
                assert!((22 * HOUR..=24 * HOUR).contains(&(stop - powered_on)));
            }
        }
    }
}
