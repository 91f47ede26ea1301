//! VMs that fail and recover independently, with no limit in the way.

use super::{DAY, Expected, assert_known, bare};
use crate::proof::harness::{Estimate, Results, Scenario};

fn unavailability(uptime: f64, downtime: f64) -> f64 {
    downtime / (uptime + downtime)
}

fn missing_share(results: &Results) -> Estimate {
    results.estimate(|run| 1.0 - run["serving_share"])
}

struct Check {
    interval: f64,
    timeout: f64,
    failures: f64,
    passes: f64,
}

const DEFAULT: Check = Check { interval: 2.0, timeout: 1.0, failures: 2.0, passes: 2.0 };
const SLOW: Check = Check { interval: 60.0, timeout: 30.0, failures: 3.0, passes: 4.0 };
const SPARSE: Check = Check { interval: 20.0, ..DEFAULT };

impl Check {
    fn detection(&self) -> f64 {
        (self.failures - 0.5) * self.interval + self.timeout
    }

    fn passing(&self) -> f64 {
        (self.passes - 0.5) * self.interval
    }

    fn downtime(&self, repair: f64) -> f64 {
        self.detection() + repair + self.passing()
    }

    fn watching(&self, size: u32, fault: &str, repair: f64) -> Scenario {
        let Self { interval, timeout, failures, passes } = self;
        let group = format!(
            "size: {size}, max_unavailable: {size}, health_check: {{interval: {interval}s, \
             timeout: {timeout}s, unhealthy_threshold: {failures}, healthy_threshold: {passes}}}"
        );
        bare(&group, fault, format!("{repair}s"))
    }
}

#[test]
fn hangs_under_the_default_check() {
    let formula = |downtime| unavailability(3_600.0, downtime);
    assert_known(formula(DEFAULT.detection() + 90.0), 0.025_446_67);
    let scenario = DEFAULT.watching(50, "kind: hang, mtbf: 1h", 90.0).with("duration", "8d");
    Expected::to_half_an_interval(formula, DEFAULT.downtime(90.0), DEFAULT.interval)
        .compare("1a. Hangs, default check", missing_share(&scenario.run(100)));
}

#[test]
fn hangs_under_a_slow_check() {
    let formula = |downtime| unavailability(DAY, downtime);
    assert_known(formula(SLOW.detection() + 120.0), 0.003_460_21);
    let scenario = SLOW.watching(50, "kind: hang, mtbf: 1d", 120.0).with("duration", "30d");
    Expected::to_half_an_interval(formula, SLOW.downtime(120.0), SLOW.interval)
        .compare("1b. Hangs, slow check", missing_share(&scenario.run(100)));
}

#[test]
fn an_exit_is_found_with_no_wait_for_a_timeout() {
    let scenario = SLOW.watching(50, "kind: exit, mtbf: 1d", 120.0).with("duration", "30d");
    let downtime = SLOW.downtime(120.0) - SLOW.timeout;
    Expected::to_half_an_interval(
        |downtime| unavailability(DAY, downtime),
        downtime,
        SLOW.interval,
    )
    .compare("1c. Exits, slow check", missing_share(&scenario.run(100)));
}

#[test]
fn a_crash_is_found_after_half_a_poll() {
    let scenario = bare("size: 50, max_unavailable: 1", "kind: crash, mtbf: 1d", "90s");
    Expected::to_half_an_interval(|downtime| unavailability(DAY, downtime), 5.0 + 90.0, 10.0)
        .compare(
            "1d. Crashes, no check",
            missing_share(&scenario.with("duration", "30d").run(100)),
        );
}

#[test]
fn the_scenario_of_the_benchmark() {
    let formula = |downtime| unavailability(2.0 * DAY, downtime);
    let downtime = DEFAULT.downtime(60.0 * (0.3_f64.powi(2) / 2.0).exp());
    assert_known(1.0 - formula(downtime), 0.999_596_45);
    let results = Scenario::read("benches/peers/reference.yaml").run(400);
    Expected::to_half_an_interval(formula, downtime, DEFAULT.interval)
        .compare("1e. The benchmark's scenario", missing_share(&results));
}

#[test]
fn the_summary_splits_a_recovery_into_the_same_parts() {
    let scenario = SLOW.watching(50, "kind: hang, mtbf: 1d", 120.0).with("duration", "30d");
    let results = scenario.with("timings.stop", "15s").run(50);
    let parts = [
        ("detecting_s", SLOW.detection()),
        ("waiting_s", 0.0),
        ("stopping_s", 15.0),
        ("booting_s", 120.0 + SLOW.passing()),
        ("opening_s", 0.0),
    ];
    for (part, expected) in parts {
        let measured = results.number(&format!("/recovery/{part}"));
        assert!((measured - expected).abs() < 0.3, "{part} is {measured}, not {expected}");
    }
}

/// The chance that exactly `up` of `size` VMs serve.
fn binomial(size: u32, up: u32, downtime: f64) -> f64 {
    let down = unavailability(3_600.0, downtime);
    let ways: f64 = (0..up).map(|nth| f64::from(size - nth) / f64::from(nth + 1)).product();
    ways * (1.0 - down).powi(up as i32) * down.powi((size - up) as i32)
}

/// This would also catch slots that share a random stream.
#[test]
fn k_out_of_n() {
    let cases =
        [("3a", 2, 3, 94.0, 0.001_909_64, 3.480_20), ("3b", 8, 10, 300.0, 0.036_226_62, 26.948_23)];
    for (case, needed, size, downtime, known_share, known_rate) in cases {
        let share = |downtime| (0..needed).map(|up| binomial(size, up, downtime)).sum();
        let rate = |downtime| f64::from(needed) * binomial(size, needed, downtime) * DAY / 3_600.0;
        assert_known(share(downtime), known_share);
        assert_known(rate(downtime), known_rate);

        let repair = downtime - SPARSE.downtime(0.0);
        let scenario = SPARSE.watching(size, "kind: hang, mtbf: 1h", repair);
        let results = scenario.with("duration", "30d").with("slo.min_serving", needed).run(100);
        Expected::to_half_an_interval(share, downtime, SPARSE.interval).compare(
            &format!("{case}. {needed} of {size}, unavailability"),
            results.estimate(|run| 1.0 - run["availability"]),
        );
        Expected::to_half_an_interval(rate, downtime, SPARSE.interval).compare(
            &format!("{case}. {needed} of {size}, outages a day"),
            results.estimate(|run| run["outages"] / 30.0),
        );
    }
}
