//! Two settings compared run by run, on the same faults. Less is better.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::{Estimate, Interval, Sample};

/// The differences `a - b`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Paired {
    pub differences: Sample,
    /// Runs in which `a` was less.
    pub wins: u64,
    pub ties: u64,
    pub losses: u64,
}

/// What `a` is, next to `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Better,
    Worse,
    /// The whole interval lies within the tolerance, or no run differed.
    Equivalent,
    Undecided,
}

impl Paired {
    pub fn add(&mut self, a: f64, b: f64) {
        self.differences.add(a - b);
        self.wins += u64::from(a < b);
        self.ties += u64::from(a == b);
        self.losses += u64::from(a > b);
    }

    pub fn estimate(&self, confidence: f64) -> Estimate {
        self.differences.estimate(confidence)
    }

    pub fn verdict(&self, tolerance: f64, confidence: f64) -> Verdict {
        if self.wins + self.losses == 0 {
            return Verdict::Equivalent;
        }
        match self.estimate(confidence).interval {
            Some(Interval { low, high }) if -tolerance <= low && high <= tolerance => {
                Verdict::Equivalent
            }
            Some(Interval { high, .. }) if high < 0.0 => Verdict::Better,
            Some(Interval { low, .. }) if low > 0.0 => Verdict::Worse,
            _ => Verdict::Undecided,
        }
    }

    /// `Equal` unless the runs show that `a` has less, or more, and maybe by over the tolerance.
    pub fn order(&self, tolerance: f64, confidence: f64) -> Ordering {
        match self.verdict(tolerance, confidence) {
            Verdict::Better => Ordering::Less,
            Verdict::Worse => Ordering::Greater,
            _ => Ordering::Equal,
        }
    }

    /// The same for what is 1 or 0 in each run, so that an exact test applies.
    pub fn sign_order(&self, confidence: f64) -> Ordering {
        let is_clear = sign_test(self.wins, self.losses) < 1.0 - confidence;
        if is_clear { self.losses.cmp(&self.wins) } else { Ordering::Equal }
    }
}

impl FromIterator<(f64, f64)> for Paired {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let mut paired = Self::default();
        pairs.into_iter().for_each(|(a, b)| paired.add(a, b));
        paired
    }
}

/// The exact two-sided chance of a split this uneven between equal settings (McNemar's test).
pub(crate) fn sign_test(wins: u64, losses: u64) -> f64 {
    let tosses = Binomial::new(0.5, wins + losses).expect("a half is a probability");
    (2.0 * tosses.cdf(wins.min(losses))).min(1.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::{CONFIDENCE, assert_near};

    /// Differences that alternate 10 either side of `mean`: the margin at 100 runs is 2.
    fn verdict(mean: f64, runs: u32, tolerance: f64) -> Verdict {
        let pairs = (0..runs).map(|run| (mean + 20.0 * f64::from(run % 2), 10.0));
        Paired::from_iter(pairs).verdict(tolerance, CONFIDENCE)
    }

    #[test]
    fn the_four_verdicts() {
        assert_eq!(verdict(-5.0, 100, 1.0), Verdict::Better);
        assert_eq!(verdict(5.0, 100, 1.0), Verdict::Worse);
        assert_eq!(verdict(5.0, 100, 8.0), Verdict::Equivalent);
        assert_eq!(verdict(1.0, 100, 1.0), Verdict::Undecided);
    }

    #[test]
    fn a_few_differences_name_no_winner() {
        assert_eq!(verdict(-500.0, 29, 1.0), Verdict::Undecided);
    }

    #[test]
    fn a_setting_is_equivalent_to_itself() {
        let paired = Paired::from_iter([(3.0, 3.0), (0.0, 0.0)]);
        assert_eq!((paired.wins, paired.ties, paired.losses), (0, 2, 0));
        assert_eq!(paired.verdict(0.0, CONFIDENCE), Verdict::Equivalent);
    }

    #[test]
    fn the_sign_test_is_exact() {
        assert_near(sign_test(0, 0), 1.0, 0.0);
        assert_near(sign_test(5, 5), 1.0, 0.0);
        assert_near(sign_test(6, 0), 2.0 / 64.0, 1e-12);
        assert_near(sign_test(2, 8), 112.0 / 1024.0, 1e-12);
        assert_near(sign_test(2_000_000, 2_004_000), 0.045_66, 1e-4);
    }
}
