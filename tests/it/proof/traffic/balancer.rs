//! Convergence, lag and locality. Without a load there is one request a second.

use super::{Results, Scenario, assert_loses, lost_requests};
use crate::support::{Sandbox, repository};

/// One VM in each zone.
fn three(balancer: &str, event: &str) -> Scenario {
    let group = format!("size: 3, zones: [a, b, d], max_unavailable: 1, balancer: {{{balancer}}}");
    Scenario::new(&group, &[event])
}

const UPDATE: &str = "kind: update, at: 1m";

#[test]
fn a_zone_loses_its_share_while_its_routes_converge() {
    assert_loses(&three("", UPDATE), 0.0);
    let slow = three("convergence: 10s", "kind: resize, at: 1m, size: 2");
    assert_loses(&slow, 10.0 / 3.0);
    assert_loses(&slow.with("load", "{demand: 30, vm_capacity: 100, overload_latency: 5s}"), 100.0);
    // A zone with a second VM never loses its last.
    assert_loses(&three("convergence: 2m", UPDATE).with("group.size", 6), 0.0);
}

#[test]
fn the_first_vm_back_serves_only_once_the_routes_have_converged() {
    let missing = |balancer: &str| {
        let grown = three(balancer, "kind: resize, at: 1m, size: 3").with("group.size", 2);
        (1.0 - grown.run(1).always("serving_share")) * 1800.0 * 3.0
    };
    assert!((missing("convergence: 45s") - missing("") - 45.0).abs() < 0.01);
}

#[test]
fn convergence_is_drawn_from_its_distribution() {
    let uniform = "convergence: {uniform: {min: 0s, max: 2m}}";
    let results = three(uniform, "kind: resize, at: 1m, size: 2").run(400);
    assert!((lost_requests(&results) - 60.0 / 3.0).abs() < 2.0);
}

#[test]
fn what_a_lagging_balancer_sends_is_lost_once_the_vm_stops() {
    // A drain takes 10 s.
    for kind in ["network", "application"] {
        assert_loses(&three(&format!("kind: {kind}, lag: 10s"), UPDATE), 0.0);
        assert_loses(&three(&format!("kind: {kind}, lag: 16s"), UPDATE), 3.0 * 6.0 / 3.0);
    }
    // The lag outlasts the VM, and the convergence follows it.
    assert_loses(&three("lag: 70s, convergence: 30s", "kind: resize, at: 1m, size: 2"), 90.0 / 3.0);
}

#[test]
fn locality_decides_where_the_share_of_a_zone_goes() {
    let uneven = |locality: &str| {
        let balancer = format!("kind: application, checks: false, locality: {locality}");
        three(&balancer, "kind: resize, at: 20m, size: 4")
            .with("group.size", 4)
            .with("load", "{demand: 360, vm_capacity: 100, overload_latency: 5s}")
    };
    assert_loses(&uneven("none"), 0.0);
    assert_loses(&uneven("zone"), 2.0 * 20.0 * 1800.0);

    let emptied = |locality: &str| {
        three(&format!("kind: application, locality: {locality}"), "kind: resize, at: 20m, size: 2")
    };
    assert_loses(&emptied("zone"), 0.0);
    assert_loses(&emptied("strict"), 600.0 / 3.0);
}

#[test]
fn under_strict_locality_a_zone_that_is_out_takes_no_share() {
    let sandbox = Sandbox::new();
    let case = repository("tests/cases/strict.yaml");
    let lost = lost_requests(&Results::of(&sandbox, &format!("run '{case}' --set guesses=fixed")));
    // A third is lost only until the balancer notices, and while the zone's VMs start again.
    assert!((10.0..60.0).contains(&lost), "{lost} of 86,400");
}
