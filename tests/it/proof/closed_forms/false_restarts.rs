//! Restarts of healthy VMs whose probes fail at random.

use super::{DAY, Expected, assert_known, bare};
use crate::proof::harness::Estimate;

#[derive(Clone, Copy)]
struct Flaky {
    /// The chances that a probe fails after one that passed, and after one that failed.
    after_a_pass: f64,
    after_a_failure: f64,
    threshold: i32,
    interval: f64,
    repair: f64,
}

impl Flaky {
    fn independent(chance: f64, threshold: i32, interval: f64, repair: f64) -> Self {
        Self { after_a_pass: chance, after_a_failure: chance, threshold, interval, repair }
    }

    fn probes_to_a_restart(self) -> f64 {
        let streak = self.after_a_failure.powi(self.threshold - 1);
        (1.0 / self.after_a_pass + (1.0 - streak) / (1.0 - self.after_a_failure)) / streak
    }

    /// The probes of a starting VM are flaky too, and it needs two passes in a row.
    fn probes_to_pass(self) -> f64 {
        let Self { after_a_pass: fails, after_a_failure, .. } = self;
        let from_a_failure = (1.0 / (1.0 - after_a_failure) + 1.0) / (1.0 - fails);
        (2.0 - fails) * (1.0 + fails * from_a_failure)
    }

    /// From one restart to the next. The last probe to fail takes its timeout of a second.
    fn cycle(self) -> f64 {
        let probes = self.probes_to_a_restart() + self.probes_to_pass() - 0.5;
        probes * self.interval + 1.0 + self.repair
    }

    fn restarts_a_day(self) -> Estimate {
        let Self { after_a_pass, after_a_failure, threshold, interval, repair } = self;
        let group = format!(
            "size: 1, max_unavailable: 1, \
             health_check: {{interval: {interval}s, unhealthy_threshold: {threshold}}}"
        );
        let seconds = (500.0 * self.cycle()).round();
        let fault = format!(
            "kind: flaky, at: 0s, vms: all, cured_by: nothing, lasts: {seconds}s, \
             failure_rate: {after_a_pass}, streak: {after_a_failure}"
        );
        let scenario = bare(&group, &fault, format!("{repair}s"));
        let results = scenario.with("duration", format!("{seconds}s")).run(40);
        results.estimate(|run| run["restarts"] * DAY / seconds)
    }
}

#[test]
fn rare_failures_alone_and_in_streaks() {
    let one_in_twenty = Flaky::independent(0.05, 3, 10.0, 120.0);
    let in_streaks = Flaky { after_a_pass: 0.025 / 0.95, after_a_failure: 0.5, ..one_in_twenty };
    let cases = [
        ("5a. 1% of probes fail", Flaky::independent(0.01, 2, 2.0, 90.0), 10_100.0),
        ("5b. 5% fail", one_in_twenty, 8_420.0),
        ("5c. 5% fail, in streaks", in_streaks, 158.0),
    ];
    for (case, flaky, known_probes) in cases {
        assert_known(flaky.probes_to_a_restart(), known_probes);
        let wrong = DAY / Flaky { threshold: flaky.threshold + 1, ..flaky }.cycle();
        Expected { right: DAY / flaky.cycle(), wrong, mistake: "a threshold one too high" }
            .compare(case, flaky.restarts_a_day());
    }
}

/// Only in a short cycle does half an interval show.
#[test]
fn frequent_failures() {
    let flaky = Flaky::independent(0.5, 2, 10.0, 20.0);
    Expected::to_half_an_interval(|cycle| DAY / cycle, flaky.cycle(), flaky.interval)
        .compare("5d. Half fail", flaky.restarts_a_day());
}
