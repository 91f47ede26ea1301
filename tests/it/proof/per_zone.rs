//! A group for each zone, behind one balancer.

use super::harness::status::*;
use super::harness::{SECOND, Scenario, Trace};

const THREE: &str = "zones: [a, b, c], per_zone: true, health_check: {}";

fn groups(settings: &str, events: &[&str]) -> Scenario {
    Scenario::new(&format!("{THREE}, {settings}"), events)
}

#[test]
fn a_rollout_takes_vms_out_of_every_zone_at_once() {
    let scenario = groups("size: 6, max_unavailable: 1", &["kind: update, at: 100s"]);
    let trace = scenario.trace(0);
    assert_eq!(trace.until(100 * SECOND).vms(STOPPING), [0, 1, 2]);
    assert_eq!(trace.fewest(&["yes"]), 3);
    assert_eq!(scenario.with("group.per_zone", false).trace(0).fewest(&["yes"]), 5);
}

#[test]
fn a_vm_that_is_stuck_holds_up_only_its_own_zone() {
    let events =
        ["kind: hang, at: 100s, vms: [0], cured_by: recreate", "kind: hang, at: 5m, vms: [1, 3]"];
    let scenario = groups("size: 6, max_unavailable: 1", &events);
    assert_eq!(scenario.trace(0).vms(STARTING), [0, 1]);
    assert_eq!(scenario.with("group.per_zone", false).trace(0).vms(STARTING), [0]);
}

#[test]
fn the_groups_share_the_quota() {
    let scenario = groups("size: 3, max_expansion: 1", &["kind: update, at: 100s"]);
    assert_eq!(scenario.run(1).always("peak_vms"), 6.0);
    let short = scenario.with("group.quota", 5);
    assert_eq!(short.run(1).always("peak_vms"), 5.0);
    assert_eq!(short.trace(0).vms("quota"), [2]);
    assert_eq!(short.trace(0).survivors_in(["a", "b", "c"]), [1, 1, 1]);
}

#[test]
fn a_shrink_takes_from_every_group_whichever_vms_are_broken() {
    let events = ["kind: crash, at: 100s, vms: [0, 3]", "kind: resize, at: 110s, size: 3"];
    let trace = groups("size: 6, max_unavailable: 1", &events).trace(0);
    assert_eq!(trace.survivors_in(["a", "b", "c"]), [1, 1, 1]);
}

#[test]
fn each_autoscaler_keeps_to_its_own_part_of_the_bounds() {
    let sizes = |scenario: &Scenario| {
        let trace = scenario.sandbox().output("trace scenario.yaml --format typed --run 0");
        let trace = Trace::parse(&trace);
        let running = trace.ending(&[RUNNING]);
        ["a", "b", "c"]
            .map(|zone| running.iter().filter(|&&vm| trace.of(vm).0[0].zone == zone).count())
    };
    let scale = "max_expansion: 1, auto_scale: {initial_size: 3, max_size: 9, \
                 custom_rules: [{rule_type: workload, target: 50}]}";
    let busy = groups(scale, &["kind: zone_outage, zone: c, at: 1s, lasts: 1h"])
        .with("load", "{demand: 400, vm_capacity: 1000}");
    assert_eq!(sizes(&busy), [3, 3, 0]);
    assert_eq!(sizes(&busy.with("group.per_zone", false)), [4, 4, 0]);
    assert_eq!(sizes(&groups(scale, &[]).with("load", "{demand: 0, vm_capacity: 1}")), [1, 1, 1]);
}

#[test]
fn tune_keeps_the_groups_alike_and_counts_the_limit_in_each() {
    let events = ["kind: update, at: 100s", "kind: zone_outage, zone: a, at: 15m, lasts: 5m"];
    let scenario = groups("size: 6, max_unavailable: 1", &events).with("slo.min_serving", 5);
    let command = "tune scenario.yaml --runs 100 --no-sensitivity --no-charts --format json";
    let tuning: serde_json::Value = scenario.sandbox().output(command).parse().unwrap();
    assert_eq!(tuning["recommended"]["size"], 9, "{}", tuning["recommended"]);
    assert!(tuning["recommended"]["max_unavailable"].as_u64().is_none_or(|limit| limit <= 1));
    assert!(tuning["paste"]["terraform"].as_str().unwrap().contains("size = 3"));
}
