//! Cases whose answer is known exactly. With `--nocapture`, each comparison prints its row of the
//! table in `docs/validation.md`. Times in formulas are in seconds.

mod application;
mod ejection;
mod false_restarts;
mod guesses;
mod makespan;
mod preemption;
mod queueing;
mod renewal;
mod requests;
mod rollouts;
mod service;
mod warmup;

use super::harness::{Estimate, Scenario};

const DAY: f64 = 86_400.0;

/// Repair is all in `timings.start`.
fn bare(group: &str, event: &str, start: impl std::fmt::Display) -> Scenario {
    let timings = format!("{{start: {start}, stop: 0s, boot: 0s, update: 0s, status_poll: 10s}}");
    Scenario::new(group, &[event]).with("timings", timings)
}

/// A formula's value, and the value that a named mistake in the simulator would give.
struct Expected {
    right: f64,
    wrong: f64,
    mistake: &'static str,
}

impl Expected {
    /// `formula` takes a time: that of a recovery, say.
    fn to_half_an_interval(formula: impl Fn(f64) -> f64, time: f64, interval: f64) -> Self {
        let wrong = formula(time - interval / 2.0);
        Self { right: formula(time), wrong, mistake: "half an interval missing" }
    }

    /// The estimate is within four standard errors, and so precise that the mistake would not be.
    #[track_caller]
    fn compare(&self, case: &str, Estimate { mean, error }: Estimate) {
        let Self { right, wrong, mistake } = self;
        let (off, exposed) = ((mean - right) / error, (wrong - right).abs() / error);
        let digits = (1.0 - error.log10().floor()).max(0.0) as usize;
        println!(
            "| {case} | {right:.digits$} | {mean:.digits$} | {off:+.1} | {mistake}: {exposed:.0} |"
        );
        assert!(off.abs() <= 4.0, "{case}: {mean} ± {error} is not {right}");
        assert!(exposed > 8.0, "{case}: {mean} ± {error} would not expose {mistake}");
    }
}

/// Guards a formula against a slip in its code, with a value that was worked out elsewhere.
#[track_caller]
fn assert_known(formula: f64, known: f64) {
    assert!((formula / known - 1.0).abs() < 1e-5, "{formula} is not {known}");
}
