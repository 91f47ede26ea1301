//! The traffic that a group serves.

use serde::Serialize;

use super::{Config, Demand, Millis};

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
    /// Never with `queueing`. Requests are then jobs, and `latency` is the length of one.
    pub broker: Option<Broker>,
}

/// The demand waits in one backlog, which all the VMs share.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Broker {
    /// From a VM's stop until the jobs that it held are back.
    pub redelivery: Millis,
}

impl Broker {
    /// The service's metric for the length of a queue.
    pub const METRIC: &str = "queue.messages.stored_count";
}

impl Config {
    /// With a broker: for how long a job may wait. It is positive.
    pub fn allowed_wait(&self) -> Option<Millis> {
        let load = self.load.as_ref().filter(|load| load.broker.is_some())?;
        Some(self.slo.max_latency - load.latency)
    }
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
