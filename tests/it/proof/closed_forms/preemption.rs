//! The lives of preemptible VMs.

use super::{DAY, Expected, assert_known, bare};
use crate::proof::harness::Scenario;

/// Down for the same time after an expiry, which takes a stop, as after a preemption, which takes
/// half a poll to find.
fn fleet(size: u32, preemption: &str, downtime: f64) -> Scenario {
    let group = format!("size: {size}, preemptible: true, max_unavailable: 1");
    bare(&group, &format!("kind: preempt, {preemption}"), format!("{}s", downtime - 5.0))
        .with("timings.stop", "5s")
}

fn left_alone(size: u32, downtime: f64) -> Scenario {
    fleet(size, "", downtime).with("events", "[]")
}

/// The mean of a life of 22 to 24 hours that is cut short at this rate an hour.
fn mean_life(rate: f64) -> f64 {
    3_600.0 * (1.0 - ((-22.0 * rate).exp() - (-24.0 * rate).exp()) / (2.0 * rate)) / rate
}

/// Also tests `start: steady`: from a fresh start a month has 1% fewer stops.
#[test]
fn duty_cycle() {
    let cases = [
        ("4a. Expiry alone", left_alone(50, 120.0), 23.0 * 3_600.0, 120.0, 31.259_05),
        (
            "4b. With early preemption",
            fleet(50, "mtbf: 100h", 600.0),
            mean_life(0.01),
            600.0,
            34.762_49,
        ),
    ];
    for (case, scenario, life, downtime, known_stops) in cases {
        assert_known(30.0 * DAY / (life + downtime), known_stops);
        let results = scenario.with("start", "steady").with("duration", "30d").run(200);
        Expected::to_half_an_interval(|downtime| downtime / (life + downtime), downtime, 10.0)
            .compare(case, results.estimate(|run| 1.0 - run["serving_share"]));
    }
}

#[test]
fn two_are_down_at_once_in_the_first_wave() {
    for (case, size, downtime, known) in [("4c", 10, 120.0, 0.803_126), ("4d", 3, 600.0, 0.421_296)]
    {
        let vms = f64::from(size);
        let chance = |window: f64| 1.0 - (1.0 - (vms - 1.0) * downtime / window).powf(vms);
        assert_known(chance(7_200.0), known);
        let results = left_alone(size, downtime).with("duration", "25h").run(10_000);
        Expected {
            right: chance(7_200.0),
            wrong: chance(6_000.0),
            mistake: "a window 20 min short",
        }
        .compare(
            &format!("{case}. Two of {size} down at once"),
            results.estimate(|run| f64::from(run["min_serving"] <= vms - 2.0)),
        );
    }
}

#[test]
fn a_hazard_that_falls_with_age() {
    let hours_and_rates =
        [(0.25, 0.314), (0.75, 0.115), (2.0, 0.052), (3.0, 0.020), (16.0, 0.0092)];
    let preempted = |steps: &[(f64, f64)]| {
        1.0 - (-steps.iter().map(|(hours, rate)| hours * rate).sum::<f64>()).exp()
    };
    let results = fleet(1, "hazard: google-2019", 120.0).with("duration", "22h").run(10_000);
    let (right, wrong) = (preempted(&hours_and_rates), preempted(&hours_and_rates[1..]));
    Expected { right, wrong, mistake: "the first 15 min left out" }.compare(
        "4e. Preempted within 22 h",
        results.estimate(|run| f64::from(run["faults"] > 0.0)),
    );
}
