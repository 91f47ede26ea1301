//! The autoscaler's smallest sizes, whom it removes, and what its growth does to the SLO.

use super::harness::status::*;
use super::harness::{MINUTE, Scenario};

/// A VM for every 100 requests a second.
fn by_workload(initial_size: u32, demand: u32, events: &[&str]) -> Scenario {
    let scale = format!(
        "{{initial_size: {initial_size}, auto_scale_type: regional, \
         custom_rules: [{{rule_type: workload, target: 100}}]}}"
    );
    Scenario::new("zones: [a, b, d], health_check: {}, balancer: {}, max_expansion: 1", events)
        .with("group.auto_scale", scale)
        .with("load", format!("{{demand: {demand}, vm_capacity: 500, overload_latency: 5s}}"))
}

#[test]
fn a_regional_shrink_removes_the_failed_vms_and_then_evens_the_zones_out() {
    let cases: [(u32, &[usize]); 6] =
        [(6, &[0]), (6, &[1]), (6, &[2]), (7, &[1]), (6, &[0, 3]), (9, &[1, 4, 7])];
    for (size, failed) in cases {
        let left = size as usize - failed.len();
        let hang = format!("kind: hang, at: 50s, vms: {failed:?}");
        let trace = by_workload(size, left as u32 * 100, &[&hang]).trace(0);
        let at_once = trace.until(MINUTE).sorted_vms(CLOSING);
        assert_eq!(at_once, failed);
        assert_eq!(trace.fewest(&["yes"]), left, "{failed:?} of {size}");
        let zones = trace.survivors_in(["a", "b", "d"]);
        assert!(
            zones.iter().all(|count| [left / 3, left.div_ceil(3)].contains(count)),
            "{zones:?}"
        );
    }
}

#[test]
fn a_group_begins_with_min_zone_size_in_every_zone() {
    let scenario = by_workload(3, 100, &[]).with("group.auto_scale.min_zone_size", 3);
    for scenario in [scenario.with("load", "null"), scenario] {
        assert_eq!(scenario.trace(0).survivors_in(["a", "b", "d"]), [3, 3, 3]);
        assert_eq!(scenario.run(1).always("min_serving"), 9.0);
    }
}

#[test]
fn an_empty_group_is_down_only_while_there_is_demand() {
    let idle = by_workload(0, 0, &["kind: crash, mtbf: 1h", "kind: update, at: 5m"]);
    let results = idle.run(2);
    let columns = ["availability", "serving_share", "lost_traffic_share", "vm_hours"];
    assert_eq!(columns.map(|column| results.always(column)), [1.0, 1.0, 0.0, 0.0]);
    for command in ["run scenario.yaml --runs 2 -v", "trace scenario.yaml", "lint scenario.yaml"] {
        let ran = idle.sandbox().run(command);
        assert!(ran.status <= Some(1) && !ran.stdout.contains("NaN"), "{ran:#?}");
    }

    let woken = by_workload(0, 100, &[]);
    let first_answer = woken.trace(0).first("yes");
    assert_eq!(woken.run(1).always("downtime_s"), first_answer as f64 / 1e3);
    woken.sandbox().output("run scenario.yaml --runs 2");

    let asleep = woken.and("kind: spike, at: 10m, factor: 0, lasts: 1h").trace(0);
    assert_eq!(asleep.values("target"), ["1", "0"]);
}

#[test]
fn growth_is_no_downtime_but_losing_the_added_vms_is() {
    for min_serving in ["80%", "100%", "majority"] {
        let growing = by_workload(4, 400, &["kind: spike, at: 5m, factor: 2, lasts: 1h"])
            .with("slo.min_serving", min_serving);
        assert_eq!(growing.trace(0).values("target"), ["8"]);
        assert_eq!(growing.run(5).always("downtime_s"), 0.0);
        let halved = growing.and("kind: crash, at: 20m, count: 4").run(5);
        assert_eq!((halved.always("min_serving"), halved.always("outages")), (4.0, 1.0));
    }
}

#[test]
fn a_resize_raises_a_share_at_once() {
    let grown = Scenario::new("size: 4, max_unavailable: 1", &["kind: resize, at: 5m, size: 8"]);
    assert_eq!(grown.run(1).always("downtime_s"), 70.0);
}
