//! The chance of something that a run either does or does not do, such as missing the SLO.

use serde::{Deserialize, Serialize};
use statrs::function::beta::beta_reg;

use super::{CONFIDENCE, Interval, solve, z_score};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proportion {
    pub count: u64,
    /// At least 1.
    pub runs: u64,
    pub share: f64,
    /// Wilson's, at `CONFIDENCE`.
    pub interval: Interval,
}

impl Proportion {
    pub fn new(count: u64, runs: u64) -> Self {
        let (n, z) = (runs as f64, z_score(CONFIDENCE));
        let share = count as f64 / n;
        let pull = z * z / n;
        let centre = (share + pull / 2.0) / (1.0 + pull);
        let margin = z * ((share * (1.0 - share) + pull / 4.0) / n).sqrt() / (1.0 + pull);
        let low = if count == 0 { 0.0 } else { centre - margin };
        let high = if count == runs { 1.0 } else { centre + margin };
        Self { count, runs, share, interval: Interval { low, high } }
    }

    /// Whether chance cannot explain the difference from that of other, independent runs. It is the
    /// chi-squared test with Yates's correction, which errs on the safe side.
    pub fn differs_from(&self, other: &Self, confidence: f64) -> bool {
        let pooled = (self.count + other.count) as f64 / (self.runs + other.runs) as f64;
        let step = (self.runs as f64).recip() + (other.runs as f64).recip();
        let error = (pooled * (1.0 - pooled) * step).sqrt();
        (self.share - other.share).abs() - step / 2.0 > z_score(confidence) * error
    }

    /// The chance is at most this (Clopper-Pearson, one-sided). After no case, about 3 / runs.
    pub fn upper_bound(&self, confidence: f64) -> f64 {
        upper_bound(self.count, self.runs, confidence)
    }

    /// The chance is at least this (Clopper-Pearson, one-sided).
    pub fn lower_bound(&self, confidence: f64) -> f64 {
        1.0 - upper_bound(self.runs - self.count, self.runs, confidence)
    }
}

fn upper_bound(count: u64, runs: u64, confidence: f64) -> f64 {
    if count == runs {
        return 1.0;
    }
    solve(|chance| beta_reg((count + 1) as f64, (runs - count) as f64, chance), confidence, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::assert_near;

    #[test]
    fn intervals_and_bounds_match_their_known_values() {
        for (misses, wilson, exact, upper) in [
            (0, [0.0, 0.003_826_8], [0.0, 0.003_682_1], 0.002_991_2),
            (3, [0.001_020_8, 0.008_783_0], [0.000_619_1, 0.008_742_0], 0.007_735_2),
            (50, [0.038_130_3, 0.065_313_8], [0.037_335_4, 0.065_390_5], 0.062_863_4),
        ] {
            let chance = Proportion::new(misses, 1000);
            assert_near(chance.interval.low, wilson[0], 1e-7);
            assert_near(chance.interval.high, wilson[1], 1e-7);
            assert_near(chance.lower_bound(0.975), exact[0], 1e-7);
            assert_near(chance.upper_bound(0.975), exact[1], 1e-7);
            assert_near(chance.upper_bound(0.95), upper, 1e-7);
        }
    }

    #[test]
    fn bounds_hold_at_the_extremes() {
        assert_near(Proportion::new(0, 1).upper_bound(0.95), 0.95, 1e-9);
        assert_near(Proportion::new(1, 1).lower_bound(0.95), 0.05, 1e-9);
        assert_near(Proportion::new(1, 1).upper_bound(0.95), 1.0, 0.0);
        assert_near(Proportion::new(0, 10_000_000).upper_bound(0.95), 2.995_73e-7, 1e-11);
        assert_near(Proportion::new(500_000, 10_000_000).upper_bound(0.95), 0.050_113_5, 1e-6);
    }
}
