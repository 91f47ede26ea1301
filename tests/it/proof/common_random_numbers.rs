//! Settings that are compared meet the same faults, and a seed always gives the same answer.

use super::checker::figures;
use super::harness::status::*;
use super::harness::{Estimate, Results, Row, Scenario, Trace};
use crate::support::assert_says;

const EVENTS: [&str; 4] = [
    "kind: hang, mtbf: 1d",
    "kind: crash, mtbf: 5d",
    "kind: hang, mean_interval: 2d, share: 50%",
    "kind: exit, mean_interval: 3d, count: 2, lasts: {exponential: {mean: 5m}}",
];

/// With the default timings, which are random.
fn week_of(events: &[&str]) -> Scenario {
    Scenario::new("size: 10, zones: [a, b, c], max_unavailable: 1, health_check: {}", events)
        .with("duration", "7d")
        .with("timings", "{}")
        .with("slo.min_serving", 10)
}

fn faults(trace: &Trace) -> impl Iterator<Item = &Row> {
    trace.0.iter().filter(|row| row.event == "fault" && row.value != "cleared")
}

fn also_meets(trace: &Trace, fault: &Row) -> bool {
    let alike = |it: &Row| (it.time, it.zone.clone(), it.value.clone(), it.lasts_ms);
    faults(trace).any(|other| other.time == fault.time && alike(other) == alike(fault))
}

#[test]
fn every_policy_meets_the_same_faults_unless_the_victim_is_down_already() {
    let week = week_of(&EVENTS);
    let policies = [
        week.limits(0, 2),
        week.limits(3, 3).with("group.max_creating", 1),
        week.with("group.auto_healing_action", "recreate"),
        week.with("group.health_check.interval", "10s").with("group.balancer", "{}"),
    ];
    let base = week.trace(0);
    assert!(faults(&base).count() > 80);
    for other in policies.map(|policy| policy.trace(0)) {
        for (one, other) in [(&base, &other), (&other, &base)] {
            let unmatched: Vec<_> = faults(one).filter(|fault| !also_meets(other, fault)).collect();
            assert!(unmatched.len() < 4, "{unmatched:#?}");
            for fault in unmatched {
                assert!(other.until(fault.time - 1).ending(&["yes"]).len() < 10, "{fault:?}");
            }
        }
    }
}

#[test]
fn a_fault_takes_as_long_to_repair_whatever_came_before_it() {
    let late = "kind: hang, at: 1d, vms: [3]";
    let alone = week_of(&[late]).trace(0);
    let after_others = week_of(&["kind: crash, at: 1h, vms: all", late]).trace(0);
    let start = |trace: &Trace| trace.last(CHECKING) - trace.last(STARTING);
    assert_eq!(start(&alone), start(&after_others));
    assert_ne!(start(&alone), start(&week_of(&[late]).trace(1)));
}

#[test]
fn pairing_cuts_the_variance_of_a_difference_at_least_twentyfold() {
    let downtime = |scenario: Scenario| scenario.run(500).column("downtime_s");
    // A guess that only one side uses, such as the time to create a VM, is noise of its own.
    let week = week_of(&EVENTS).with("guesses", "fixed");
    let restarted = downtime(week.limits(2, 0));
    let error_against = |other: Vec<f64>| {
        Estimate::of(restarted.iter().zip(other).map(|(one, other)| one - other).collect()).error
    };
    for other in [week.limits(3, 0), week.limits(0, 2)] {
        let paired = error_against(downtime(other.clone()));
        let gain = (error_against(downtime(other.with("seed", 2))) / paired).powi(2);
        println!("{gain:.0} times less variance");
        assert!(gain > 20.0);
    }
}

#[test]
fn raising_a_limit_that_never_binds_changes_nothing() {
    let week = week_of(&EVENTS).limits(10, 0);
    let raised = week.limits(100, 0).with("group.max_creating", 10).with("group.max_deleting", 10);
    assert_eq!(week.run(50).runs, raised.with("group.quota", 10).run(50).runs);
    assert_ne!(week.run(50).runs, week.limits(2, 0).run(50).runs);
}

#[test]
fn the_order_of_the_events_does_not_change_the_draws() {
    let mut reversed = EVENTS;
    reversed.reverse();
    assert_eq!(week_of(&EVENTS).run(50).runs, week_of(&reversed).run(50).runs);
}

#[test]
fn one_more_event_does_not_move_the_others() {
    let alone = week_of(&EVENTS[..1]).trace(0);
    let beside = week_of(&[EVENTS[1], EVENTS[0]]).trace(0);
    assert_eq!(alone.times("hang"), beside.times("hang"));
    assert!(alone.count("hang") > 40 && beside.count("crash") > 5);
}

#[test]
fn a_setting_in_a_sweep_differs_from_a_run_of_it_by_exactly_nothing() {
    let week = week_of(&EVENTS);
    let alone = week.limits(2, 0).run(30).runs;
    for (values, place) in [("1,2,3", 1), ("2,1", 0)] {
        let command = format!("sweep scenario.yaml --runs 30 --vary max_unavailable={values}");
        let mut swept = Results::of(&week.sandbox(), &command).runs;
        for run in &mut swept {
            run.0.remove("max_unavailable");
        }
        assert_eq!(swept[30 * place..][..30], alone);
    }
}

#[test]
fn a_run_is_the_same_among_few_among_many_and_in_a_trace() {
    let week = week_of(&EVENTS).limits(1, 1);
    let runs = week.run(300).runs;
    assert_eq!(runs[..7], week.run(7).runs);
    assert_eq!(figures::disagreements(&week, &week.trace(299), &runs[299]), [""; 0]);
}

#[test]
fn a_seed_gives_the_same_bytes_on_any_number_of_threads_and_is_shown() {
    let sandbox = week_of(&EVENTS).limits(1, 1).sandbox();
    let written = |flags: &str| {
        let results = Results::of(&sandbox, &format!("run scenario.yaml --runs 300 {flags}"));
        [results.printed, sandbox.read("out/runs.csv"), sandbox.read("out/summary.json")]
    };
    let on_one = written("--seed 77 --threads 1");
    assert_says(&on_one[0], &["seed 77"]);
    assert_eq!(on_one, written("--seed 77 --threads 5"));
    assert_ne!(on_one[1], written("--seed 78 --threads 1")[1]);
}
