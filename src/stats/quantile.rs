//! Quantiles, with intervals from order statistics.

use serde::{Deserialize, Serialize};
use statrs::distribution::{Binomial, DiscreteCDF};

use super::CONFIDENCE;

/// Each bound is one-sided at `CONFIDENCE`, and absent when there are too few runs to give it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quantile {
    pub value: f64,
    pub at_least: Option<f64>,
    pub at_most: Option<f64>,
}

impl Quantile {
    /// The least value that `share` of a sorted, non-empty sample do not exceed.
    pub fn of(sorted: &[f64], share: f64) -> Self {
        let count = sorted.len();
        // How many observations fall below the true quantile.
        let below = Binomial::new(share, count as u64).expect("a share is a probability");
        let at_most = below.inverse_cdf(CONFIDENCE) as usize;
        let at_least = (below.inverse_cdf(1.0 - CONFIDENCE) as usize).checked_sub(1);
        Self {
            value: sorted[Self::index(count, share)],
            at_least: at_least.map(|index| sorted[index]),
            at_most: sorted.get(at_most).copied(),
        }
    }

    /// Where that value is among `count` sorted ones.
    pub fn index(count: usize, share: f64) -> usize {
        ((share * count as f64).ceil() as usize).clamp(1, count) - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_one_to(count: u32, share: f64) -> Quantile {
        Quantile::of(&(1..=count).map(f64::from).collect::<Vec<_>>(), share)
    }

    #[test]
    fn the_median_of_a_hundred_lies_between_the_42nd_and_the_59th() {
        let expected = Quantile { value: 50.0, at_least: Some(42.0), at_most: Some(59.0) };
        assert_eq!(of_one_to(100, 0.5), expected);
    }

    #[test]
    fn an_upper_bound_on_p99_takes_299_runs() {
        assert_eq!(of_one_to(298, 0.99).at_most, None);
        assert_eq!(of_one_to(299, 0.99).at_most, Some(299.0));
    }

    #[test]
    fn one_run_bounds_no_median_and_a_million_do_closely() {
        assert_eq!(of_one_to(1, 0.5), Quantile { value: 1.0, at_least: None, at_most: None });
        assert_eq!(of_one_to(1_000_000, 0.5).at_most, Some(500_823.0));
    }
}
