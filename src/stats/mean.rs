//! Means and ratios of totals, with t intervals that are withheld when they would mislead.

use std::cell::Cell;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Interval, solve};

/// With fewer non-zero observations a t interval misses far too often, and nearly always low.
pub(crate) const FEWEST_NONZERO: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Estimate {
    pub mean: f64,
    /// Absent with fewer than `FEWEST_NONZERO` non-zero observations.
    pub interval: Option<Interval>,
    pub nonzero_runs: u64,
    /// The sample is too skewed for its size (Cochran's rule), so the interval may be too narrow.
    pub rough: bool,
}

impl Estimate {
    /// The estimate of a monotonic function of the quantity, such as availability from downtime.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let interval = self.interval.map(|Interval { low, high }| {
            let (a, b) = (function(low), function(high));
            Interval { low: a.min(b), high: a.max(b) }
        });
        Self { mean: function(self.mean), interval, ..self }
    }
}

/// Observations, folded as they come.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    count: u64,
    nonzero: u64,
    /// Powers are summed about the first value, so that a large mean cannot swamp a small spread.
    origin: f64,
    sum: f64,
    squares: f64,
    cubes: f64,
}

impl Sample {
    pub fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.origin = value;
        }
        let offset = value - self.origin;
        self.count += 1;
        self.nonzero += u64::from(value != 0.0);
        self.sum += offset;
        self.squares += offset * offset;
        self.cubes += offset * offset * offset;
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    /// 0 for an empty sample.
    pub fn mean(&self) -> f64 {
        self.origin + self.mean_offset()
    }

    /// The sample standard deviation; 0 with fewer than two observations.
    pub fn deviation(&self) -> f64 {
        (self.scatter() / self.count.saturating_sub(1).max(1) as f64).sqrt()
    }

    pub fn estimate(&self, confidence: f64) -> Estimate {
        self.estimate_around(self.mean(), self.deviation(), confidence)
    }

    fn estimate_around(&self, mean: f64, deviation: f64, confidence: f64) -> Estimate {
        let count = self.count as f64;
        let interval = (self.nonzero >= FEWEST_NONZERO).then(|| {
            let margin = t_score(confidence, count - 1.0) * deviation / count.sqrt();
            Interval { low: mean - margin, high: mean + margin }
        });
        let rough = interval.is_some() && count <= 25.0 * self.squared_skewness();
        Estimate { mean, interval, nonzero_runs: self.nonzero, rough }
    }

    fn mean_offset(&self) -> f64 {
        self.sum / self.count.max(1) as f64
    }

    /// The sum of squared distances from the mean.
    fn scatter(&self) -> f64 {
        (self.squares - self.sum * self.mean_offset()).max(0.0)
    }

    fn squared_skewness(&self) -> f64 {
        let (offset, scatter) = (self.mean_offset(), self.scatter());
        let cubed = self.cubes - 3.0 * offset * self.squares + 2.0 * offset * offset * self.sum;
        let spread = scatter * scatter * scatter;
        if spread > 0.0 { self.count as f64 * cubed * cubed / spread } else { 0.0 }
    }
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut sample = Self::default();
        values.into_iter().for_each(|value| sample.add(value));
        sample
    }
}

/// One total over another, such as lost over offered requests.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ratio {
    parts: Sample,
    wholes: Sample,
    products: f64,
}

impl Ratio {
    pub fn add(&mut self, part: f64, whole: f64) {
        self.parts.add(part);
        self.wholes.add(whole);
        self.products += (part - self.parts.origin) * (whole - self.wholes.origin);
    }

    /// By the delta method. A ratio of nothing is 0.
    pub fn estimate(&self, confidence: f64) -> Estimate {
        let Self { parts, wholes, products } = self;
        if wholes.mean() == 0.0 {
            return Sample::default().estimate(confidence);
        }
        let ratio = parts.mean() / wholes.mean();
        let shared = products - parts.sum * wholes.mean_offset();
        let residual = parts.scatter() - 2.0 * ratio * shared + ratio * ratio * wholes.scatter();
        let variance = residual.max(0.0) / (parts.count - 1).max(1) as f64;
        parts.estimate_around(ratio, variance.sqrt() / wholes.mean(), confidence)
    }
}

fn t_score(confidence: f64, freedom: f64) -> f64 {
    thread_local! {
        /// A sweep asks for the same score for every figure of every combination.
        static LAST: Cell<((f64, f64), f64)> = const { Cell::new(((0.0, 0.0), 0.0)) };
    }
    if LAST.get().0 != (confidence, freedom) {
        let t = StudentsT::new(0.0, 1.0, freedom).expect("an interval rests on several runs");
        let score = solve(|score| t.cdf(score), 0.5 + confidence / 2.0, 100.0);
        LAST.set(((confidence, freedom), score));
    }
    LAST.get().1
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, Exp1};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::stats::{CONFIDENCE, assert_near, joint_confidence};

    fn estimate(values: impl IntoIterator<Item = f64>) -> Estimate {
        Sample::from_iter(values).estimate(CONFIDENCE)
    }

    #[test]
    fn t_scores_match_the_tables() {
        assert_near(t_score(0.95, 29.0), 2.045_230, 1e-6);
        assert_near(t_score(0.95, 999.0), 1.962_341, 1e-6);
        assert_near(t_score(0.95, 99_999.0), 1.959_988, 1e-6);
        assert_near(t_score(0.95, 1e8), 1.959_964, 1e-6);
        assert_near(t_score(joint_confidence(50), 120.0), 3.373_454, 1e-5);
    }

    #[test]
    fn the_interval_of_one_to_thirty_survives_a_huge_offset() {
        for offset in [0.0, 1e12] {
            let interval = estimate((1..=30).map(|n| offset + f64::from(n))).interval.unwrap();
            assert_near(interval.low - offset, 12.212_753, 2e-4);
            assert_near(interval.high - offset, 18.787_247, 2e-4);
        }
    }

    #[test]
    fn under_thirty_nonzero_runs_there_is_no_interval() {
        let with = |nonzero| estimate((0..1000).map(|run| f64::from(run < nonzero)));
        assert_eq!((with(0).mean, with(0).interval), (0.0, None));
        assert_eq!((with(29).nonzero_runs, with(29).interval), (29, None));
        assert!(with(30).interval.is_some());
    }

    #[test]
    fn a_skewed_sample_is_rough_until_it_is_large() {
        // One in ten has a squared skewness of 7.11, so the rule asks for more than 177 runs.
        let one_in_ten = |runs| estimate((0..runs).map(|run| 1.0 + f64::from(run % 10 == 3)));
        assert!(one_in_ten(170).rough);
        assert!(!one_in_ten(180).rough);
    }

    #[test]
    fn intervals_cover_at_about_their_stated_rate() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let covers =
            |estimate: Estimate| estimate.interval.is_some_and(|i| i.low < 1.0 && 1.0 < i.high);
        let covered =
            (0..2000).filter(|_| covers(estimate(Exp1.sample_iter(&mut random).take(400)))).count();
        assert_near(covered as f64 / 2000.0, 0.95, 0.015);
    }

    #[test]
    fn a_ratio_divides_the_totals_and_takes_its_spread_from_the_residuals() {
        let pairs = (1..=40).map(|n| (f64::from(n % 7 + n), f64::from(10 * n)));
        let mut ratio = Ratio::default();
        pairs.clone().for_each(|(part, whole)| ratio.add(part, whole));
        let Estimate { mean, interval, .. } = ratio.estimate(CONFIDENCE);
        assert_near(mean, 940.0 / 8200.0, 1e-12);
        let residuals = estimate(pairs.map(|(part, whole)| (part - mean * whole) / 205.0));
        assert_near(interval.unwrap().high - mean, residuals.interval.unwrap().high, 1e-12);
    }
}
