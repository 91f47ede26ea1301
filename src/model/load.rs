//! The traffic that a group serves.

use std::sync::Arc;

use serde::Serialize;

use super::Millis;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Load {
    pub demand: Demand,
    /// Requests per second that one VM can answer. Positive.
    pub vm_capacity: f64,
    /// Of an idle VM.
    pub latency: Millis,
    /// Of a saturated VM; at least `latency`.
    pub overload_latency: Millis,
}

/// Requests per second, as a step function of time that repeats.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Demand {
    /// Each level, finite and not negative, and when it begins: first at 0, then ever later.
    pub steps: Arc<[(Millis, f64)]>,
    /// Later than the last step. Unused with a single step.
    pub period: Millis,
}
