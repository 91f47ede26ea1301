//! Estimates with honest intervals. One run is one observation.

mod mean;
mod paired;
mod proportion;
mod quantile;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

pub(crate) use mean::{Estimate, FEWEST_NONZERO, Ratio, Sample};
pub(crate) use paired::{Paired, Verdict, sign_test};
pub(crate) use proportion::Proportion;
pub(crate) use quantile::Quantile;

/// Of every interval that is shown, unless it is widened for many comparisons.
pub(crate) const CONFIDENCE: f64 = 0.95;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The confidence that each of several intervals needs for all to hold at once (Bonferroni).
pub(crate) fn joint_confidence(comparisons: usize) -> f64 {
    1.0 - (1.0 - CONFIDENCE) / comparisons.max(1) as f64
}

/// The half-width of a two-sided normal interval, in standard errors.
pub(crate) fn z_score(confidence: f64) -> f64 {
    Normal::standard().inverse_cdf(0.5 + confidence / 2.0)
}

/// Where a rising function reaches `level` between 0 and `limit`, by bisection. The quantile
/// functions of statrs would do, but they never return for some samples of millions.
fn solve(rising: impl Fn(f64) -> f64, level: f64, limit: f64) -> f64 {
    let (mut low, mut high) = (0.0, limit);
    for _ in 0..56 {
        let middle = f64::midpoint(low, high);
        if rising(middle) < level { low = middle } else { high = middle }
    }
    high
}

#[cfg(test)]
#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    assert!((actual - expected).abs() <= tolerance, "{actual} is not {expected} ± {tolerance}");
}
