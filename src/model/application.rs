//! How the application behaves when it has just booted, or is slow.

use serde::Serialize;

use super::Distribution;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Application {
    /// For so long after each boot the VM is cold.
    pub warmup: Option<Distribution>,
    /// The share of `vm_capacity` that a cold VM has. At 0 it passes checks but does not serve.
    pub cold_capacity: f64,
    /// The least CPU use of a VM that boots or is cold.
    pub cold_cpu: f64,
    /// The share of its usual CPU use that a VM has during a `slow` fault.
    pub slow_cpu: f64,
}

impl Application {
    /// Whether a VM's CPU use can differ from its load.
    pub fn distorts_cpu(&self) -> bool {
        self.cold_cpu > 0.0 || self.slow_cpu < 1.0
    }
}
