//! How long something takes.

use serde::Serialize;

use super::Millis;

/// Every duration is at most `time::LONGEST`, and every other parameter is finite.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) enum Distribution {
    Constant(Millis),
    /// `min <= max`, both included.
    Uniform {
        min: Millis,
        max: Millis,
    },
    Exponential {
        mean: Millis,
    },
    /// `sigma >= 0`.
    Lognormal {
        median: Millis,
        sigma: f64,
    },
    /// `shape > 0`.
    Weibull {
        scale: Millis,
        shape: f64,
    },
    /// One of these, each as likely. Never empty.
    Samples(Vec<Millis>),
}
