//! The `timings` section, and distributions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::field::{Nested, Optional, Required, ScalarOr};
use super::forms::{Number, Size, Time};
use crate::model::Distribution;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Timings {
    /// From the order for a new VM to its power-on.
    pub create: Option<Timing>,
    /// From the order to start a stopped VM to its power-on.
    pub start: Option<Timing>,
    /// From power-on until the application answers.
    pub boot: Option<Timing>,
    /// The first boot of a new VM. Default: `boot`.
    pub first_boot: Option<Timing>,
    /// Leaving the balancer.
    pub drain: Option<Timing>,
    /// Shutting down.
    pub stop: Option<Timing>,
    /// Moving a stopped VM to a new template.
    pub update: Option<Timing>,
    /// Deleting a stopped VM.
    pub delete: Option<Timing>,
    /// How often the group checks that its VMs are powered on. Default: 5s.
    pub status_poll: Optional<Time>,
    /// So many creations and starts go at full speed, and more share it. Default: any number.
    pub parallel_starts: Optional<Size>,
}

/// A constant, or a distribution.
pub(crate) type Timing = ScalarOr<Time, Family>;

/// The keys of `Family`, which exclude each other.
pub(crate) const FAMILIES: [&str; 5] =
    ["uniform", "exponential", "lognormal", "weibull", "samples"];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("minProperties" = 1))]
pub(crate) struct Family {
    /// Anywhere between two durations, all as likely.
    uniform: Option<Uniform>,
    /// Without memory: as likely to end in any second as in the last.
    exponential: Option<Exponential>,
    /// Mostly near the median, with a long tail.
    lognormal: Option<Lognormal>,
    /// A tail that is long when the shape is below 1, and short when it is above.
    weibull: Option<Weibull>,
    /// One of these measured durations, all as likely.
    #[schemars(length(min = 1))]
    samples: Option<Vec<Required<Time>>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Uniform {
    min: Required<Time>,
    max: Required<Time>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Exponential {
    mean: Required<Time>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Lognormal {
    median: Required<Time>,
    /// The standard deviation of the logarithm.
    sigma: Required<Number<true, 10>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Weibull {
    scale: Required<Time>,
    shape: Required<Number<false, 1_000>>,
}

impl Nested for Family {
    const IS_LIST: bool = false;
    const ALLOWED: &str = "a distribution such as {samples: [12s, 31s]}";
}

impl Timing {
    pub fn distribution(&self) -> Result<Distribution, String> {
        let family = match self {
            Self::Scalar(time) => return Ok(Distribution::Constant(*time)),
            Self::Nested(family) => family,
        };
        let Family { uniform, exponential, lognormal, weibull, samples } = family;
        let mut given = [
            uniform.as_ref().map(|it| Distribution::Uniform { min: it.min.0, max: it.max.0 }),
            exponential.as_ref().map(|it| Distribution::Exponential { mean: it.mean.0 }),
            lognormal
                .as_ref()
                .map(|it| Distribution::Lognormal { median: it.median.0, sigma: it.sigma.0 }),
            weibull
                .as_ref()
                .map(|it| Distribution::Weibull { scale: it.scale.0, shape: it.shape.0 }),
            samples
                .as_ref()
                .map(|it| Distribution::Samples(it.iter().map(|time| time.0).collect())),
        ]
        .into_iter()
        .flatten();
        match (given.next(), given.next()) {
            (Some(Distribution::Uniform { min, max }), None) if min > max => {
                Err("`min` is above `max`; expected the shorter duration in `min`".to_owned())
            }
            (Some(Distribution::Samples(samples)), None) if samples.is_empty() => {
                Err("`samples` is empty; expected at least one duration".to_owned())
            }
            (Some(distribution), None) => Ok(distribution),
            _ => Err(format!("expected a duration, or exactly one of {}", FAMILIES.join(", "))),
        }
    }
}
