//! The traffic that a group serves.

use serde::Serialize;

use super::{Demand, Millis};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Load {
    pub demand: Demand,
    /// Requests per second that one VM can answer. Positive.
    pub vm_capacity: f64,
    /// Of an idle VM.
    pub latency: Millis,
    /// Of a saturated VM that has no queue; at least `latency`.
    pub overload_latency: Millis,
    /// Without it a VM sheds what it cannot answer.
    pub queueing: Option<Queueing>,
}

/// How requests wait at a VM, and what clients do about it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Queueing {
    /// Above the load's `latency`.
    pub client_timeout: Millis,
    /// Further attempts after a failed one.
    pub retries: u32,
    /// Requests that may wait at one VM.
    pub limit: Option<u32>,
    /// Whether a probe waits behind the requests.
    pub probes_queue: bool,
}
