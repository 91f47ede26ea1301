//! What one run comes to.

use super::Finding;
use crate::model::Millis;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Figures {
    /// Time with fewer than `slo.min_serving` VMs serving.
    pub downtime_ms: Millis,
    pub availability: f64,
    pub missed_slo: bool,
    /// Separate spells of downtime, one still open at the end included.
    pub outages: u64,
    /// When the longest outage began and ended or, with none, the deepest dip in serving VMs.
    pub worst_spell: Option<(Millis, Millis)>,
    pub serving_share: f64,
    pub min_serving: u32,
    pub peak_vms: u32,
    pub short_at_end: u32,
    /// VMs that were not serving at the end, and that nothing was going to heal.
    pub unhealed_at_end: u32,
    pub restarts: u64,
    /// Restarts of VMs that had no lasting fault, or one that would have passed sooner by itself.
    pub needless_restarts: u64,
    pub creations: u64,
    pub deletions: u64,
    pub cancellations: u64,
    /// Faults that struck, one for each VM.
    pub faults: u64,
    /// Slots that a scripted fault aimed at while no running VM held them.
    pub missed_faults: u64,
    pub lost_traffic_share: f64,
    /// With no `load`, one a second.
    pub offered_requests: f64,
    pub vm_hours: f64,
    /// What it would have taken on top of `vm_hours` to keep the whole target powered on.
    pub missing_vm_hours: f64,
    /// `vm_hours` at the group's `price_per_hour`.
    pub cost: Option<f64>,
    pub recovery: Recovery,
    /// What was wrong with healing at the end, each at most once, in order.
    pub findings: Vec<Finding>,
}

/// Recoveries from a fault, a false alarm or an expiry, until the VM or its replacement is running.
/// The five stages are totals over the finished recoveries, and add up to their whole time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Recovery {
    pub finished: u64,
    /// Still open when the run ended, and so left out of the times.
    pub unfinished: u64,
    pub detecting_ms: Millis,
    pub waiting_ms: Millis,
    pub stopping_ms: Millis,
    pub booting_ms: Millis,
    pub opening_ms: Millis,
    pub longest_ms: Millis,
}
