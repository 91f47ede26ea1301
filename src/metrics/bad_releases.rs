//! What bad releases cost: all that goes wrong from a bad template until a good one is rolled out.

use crate::model::{Millis, Status};
use crate::sim::{Change, SimEvent};

/// A run's totals at some moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Harm {
    pub downtime_ms: Millis,
    pub bad_requests: f64,
}

#[derive(Default)]
pub(super) struct BadReleases {
    pub count: u64,
    /// VMs that were given a bad template.
    pub vms: u64,
    harm: Harm,
    is_current: bool,
    /// The totals when the bad template came that some VM may still have.
    open: Option<Harm>,
}

impl BadReleases {
    #[inline(always)]
    pub fn on_event(&mut self, event: SimEvent, totals: Harm) {
        match event {
            SimEvent::Group { change: Change::BadTemplate, .. } => {
                (self.count, self.is_current) = (self.count + 1, true);
                self.open.get_or_insert(totals);
            }
            SimEvent::Group { change: Change::Rollback | Change::FixedTemplate, .. } => {
                self.is_current = false;
            }
            SimEvent::Vm {
                change: Change::Status(Status::CreatingInstance | Status::UpdatingInstance),
                ..
            } => self.vms += u64::from(self.is_current),
            _ => {}
        }
    }

    pub fn on_rollout_end(&mut self, totals: Harm) {
        if !self.is_current {
            (self.harm, self.open) = (self.harm_by(totals), None);
        }
    }

    /// Their part of these totals.
    pub fn harm_by(&self, totals: Harm) -> Harm {
        let before = self.open.unwrap_or(totals);
        Harm {
            downtime_ms: self.harm.downtime_ms + totals.downtime_ms - before.downtime_ms,
            bad_requests: self.harm.bad_requests + (totals.bad_requests - before.bad_requests),
        }
    }
}
