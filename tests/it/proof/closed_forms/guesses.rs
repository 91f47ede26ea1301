//! Averages over a guess.

use super::{DAY, Expected, assert_known, bare};

/// The mean of a function of a guess whose halves are each uniform in the logarithm.
fn over([least, usual, most]: [f64; 3], function: impl Fn(f64) -> f64) -> f64 {
    const STEPS: u32 = 10_000;
    let half = |end: f64| {
        let at = |step| usual * (end / usual).powf((f64::from(step) + 0.5) / f64::from(STEPS));
        (0..STEPS).map(|step| function(at(step))).sum::<f64>() / f64::from(STEPS)
    };
    half(least).midpoint(half(most))
}

#[test]
fn a_drawn_rate() {
    let range = [0.5 * DAY, 4.0 * DAY, 8.0 * DAY];
    // The mean rate of a half from a to b is (1/a - 1/b) / ln(b/a).
    assert_known(over(range, |mtbf| DAY / mtbf), (1.75 / 8_f64.ln() + 0.125 / 2_f64.ln()) / 2.0);
    let missing = |mtbf| 95.0 / (mtbf + 95.0);
    let event = "kind: crash, mtbf: {between: [12h, 8d], usual: 4d}";
    let results =
        bare("size: 10, max_unavailable: 1", event, "90s").with("duration", "10d").run(4_000);
    let wrong = over([range[0], 2.0 * DAY, range[2]], missing);
    Expected { right: over(range, missing), wrong, mistake: "`usual` left out" }
        .compare("9a. A drawn rate", results.estimate(|run| 1.0 - run["serving_share"]));
}

#[test]
fn a_drawn_timing() {
    let range = [20.0, 60.0, 600.0];
    assert_known(over(range, |start| start), (40.0 / 3_f64.ln() + 540.0 / 10_f64.ln()) / 2.0);
    let missing = |start| (5.0 + start) / (DAY + 5.0 + start);
    let start = "{between: [20s, 10m], usual: 1m}";
    let scenario = bare("size: 10, max_unavailable: 1", "kind: crash, mtbf: 1d", start);
    let results = scenario.with("duration", "10d").run(2_000);
    Expected { right: over(range, missing), wrong: missing(range[1]), mistake: "not drawn" }
        .compare("9b. A drawn timing", results.estimate(|run| 1.0 - run["serving_share"]));
    for run in results.runs.iter().filter(|run| run["recoveries"] > 0.0) {
        let start = run["booting_s"] / run["recoveries"];
        assert!((start - run["guess.timings.start"]).abs() < 1e-6, "{run:?}");
    }
}
