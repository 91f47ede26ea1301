//! One run, as a row of `runs.csv`. Summaries are made from rows alone, so saved rows give the
//! same summary as fresh ones. A column may be added, with a default, but never renamed or removed.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::metrics::{Figures, Finding};
use crate::model::time::seconds;

/// `Figures` says what each field means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    pub run: u64,
    pub availability: f64,
    pub downtime_s: f64,
    pub serving_share: f64,
    pub min_serving: u32,
    pub peak_vms: u32,
    pub restarts: u64,
    pub creations: u64,
    pub deletions: u64,
    pub cancellations: u64,
    pub short_at_end: u32,
    pub lost_traffic_share: f64,
    pub vm_hours: f64,
    #[serde(default)]
    pub missing_vm_hours: f64,
    pub cost: Option<f64>,
    /// 1 or 0, so that the column's mean is the chance.
    pub missed_slo: u8,
    pub outages: u64,
    pub faults: u64,
    pub missed_faults: u64,
    pub needless_restarts: u64,
    pub unhealed_at_end: u32,
    pub offered_requests: f64,
    pub recoveries: u64,
    pub unfinished_recoveries: u64,
    pub detecting_s: f64,
    pub waiting_s: f64,
    pub stopping_s: f64,
    pub booting_s: f64,
    pub opening_s: f64,
    pub longest_recovery_s: f64,
    #[serde(serialize_with = "write_codes", deserialize_with = "read_codes")]
    pub findings: Vec<Finding>,
}

impl Row {
    pub fn new(run: u64, figures: Figures) -> Self {
        let recovery = figures.recovery;
        Self {
            run,
            availability: figures.availability,
            downtime_s: seconds(figures.downtime_ms),
            serving_share: figures.serving_share,
            min_serving: figures.min_serving,
            peak_vms: figures.peak_vms,
            restarts: figures.restarts,
            creations: figures.creations,
            deletions: figures.deletions,
            cancellations: figures.cancellations,
            short_at_end: figures.short_at_end,
            lost_traffic_share: figures.lost_traffic_share,
            vm_hours: figures.vm_hours,
            missing_vm_hours: figures.missing_vm_hours,
            cost: figures.cost,
            missed_slo: figures.missed_slo.into(),
            outages: figures.outages,
            faults: figures.faults,
            missed_faults: figures.missed_faults,
            needless_restarts: figures.needless_restarts,
            unhealed_at_end: figures.unhealed_at_end,
            offered_requests: figures.offered_requests,
            recoveries: recovery.finished,
            unfinished_recoveries: recovery.unfinished,
            detecting_s: seconds(recovery.detecting_ms),
            waiting_s: seconds(recovery.waiting_ms),
            stopping_s: seconds(recovery.stopping_ms),
            booting_s: seconds(recovery.booting_ms),
            opening_s: seconds(recovery.opening_ms),
            longest_recovery_s: seconds(recovery.longest_ms),
            findings: figures.findings,
        }
    }

    pub fn missed(&self) -> bool {
        self.missed_slo != 0
    }

    /// Greater for a worse run.
    pub fn badness(&self) -> (f64, f64, f64) {
        (self.downtime_s, self.lost_traffic_share, -self.serving_share)
    }
}

fn write_codes<S: Serializer>(findings: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
    let codes: Vec<_> = findings.iter().map(|finding| finding.code()).collect();
    serializer.serialize_str(&codes.join(" "))
}

fn read_codes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Finding>, D::Error> {
    let codes = String::deserialize(deserializer)?;
    let findings: Option<_> = codes.split_whitespace().map(Finding::from_code).collect();
    findings.ok_or_else(|| D::Error::custom("an unknown finding"))
}
