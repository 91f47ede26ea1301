//! How long a VM takes to boot.

use statrs::distribution::{ContinuousCDF, Normal};

use crate::model::time::{LONGEST, SECOND, exact};
use crate::model::{Config, Distribution, Millis};
use crate::stats::Quantile;

/// The boots that are slower than this share count as slow.
pub(super) const MOST_BOOTS: f64 = 0.9;

/// Most boots are quicker.
pub(super) fn slow_boot(config: &Config) -> Millis {
    time_to_boot(config, MOST_BOOTS)
}

pub(super) fn time_to_boot(config: &Config, share: f64) -> Millis {
    quantile(slowest_boot(config).1, share)
}

/// Of the kinds of boot that the group meets, with its key.
pub(super) fn slowest_boot(config: &Config) -> (&'static str, &Distribution) {
    let (timings, slow) = (&config.timings, |boot| quantile(boot, MOST_BOOTS));
    match &timings.first_boot {
        Some(first) if config.creates_vms() && slow(first) > slow(&timings.boot) => {
            ("timings.first_boot", first)
        }
        _ => ("timings.boot", &timings.boot),
    }
}

pub(super) fn rounded(time: Millis) -> String {
    exact(time.next_multiple_of(SECOND))
}

/// The time that this share of the draws is within.
pub(super) fn quantile(distribution: &Distribution, share: f64) -> Millis {
    let hazard = -(1.0 - share).ln();
    let time = match *distribution {
        Distribution::Constant(time) => time as f64,
        Distribution::Uniform { min, max } => min as f64 + share * (max - min) as f64,
        Distribution::Exponential { mean } => mean as f64 * hazard,
        Distribution::Weibull { scale, shape } => scale as f64 * hazard.powf(shape.recip()),
        Distribution::Lognormal { median, sigma } => {
            median as f64 * (sigma * Normal::standard().inverse_cdf(share)).exp()
        }
        Distribution::Samples(ref samples) => {
            let mut samples = samples.clone();
            let index = Quantile::index(samples.len(), share);
            *samples.select_nth_unstable(index).1 as f64
        }
    };
    (time as Millis).min(LONGEST)
}
