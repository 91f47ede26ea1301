//! The mean time between faults, from a count of them.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Gamma};

#[derive(Serialize)]
pub(crate) struct Rate {
    pub samples: usize,
    /// For one VM. `None` with no faults.
    pub mtbf_s: Option<f64>,
    /// The exact 95% interval of a Poisson count, which has no upper end with no faults.
    pub mtbf_s_low: f64,
    pub mtbf_s_high: Option<f64>,
}

impl Rate {
    pub fn new(samples: usize, vm_seconds: f64) -> Self {
        let mtbf = |count: usize, chance| {
            Some(vm_seconds / Gamma::new(count as f64, 1.0).ok()?.inverse_cdf(chance))
        };
        Self {
            samples,
            mtbf_s: (samples > 0).then(|| vm_seconds / samples as f64),
            mtbf_s_low: mtbf(samples + 1, 0.975).unwrap_or(0.0),
            mtbf_s_high: mtbf(samples, 0.025),
        }
    }
}
