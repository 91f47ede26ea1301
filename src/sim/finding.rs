//! Ways in which healing can be stalled or looping when a run ends.

use serde::{Deserialize, Serialize};

use crate::model::Status;
use crate::policy::Hold;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finding {
    /// An application is down for good, and the group has no check to see it with.
    NoHealthCheck,
    /// An application is too slow for good, but passes the group's check.
    CheckTooSoft,
    /// An application has failed for good, and the group's check only connects to a port.
    CheckBlind,
    /// An application fails most requests for good, which no check sees.
    ErrorsUnseen,
    HealingOff,
    /// Not a stall, since a pause ends. It explains why a VM is down.
    Paused,
    /// A VM will never leave this status, which has no deadline.
    Stuck(Status),
    HealingHeld(Hold),
    UpdateHeld(Hold),
    /// VMs keep missing the deadline of this status.
    DeadlineLoop(Status),
    /// VMs keep failing their check soon after they are running, with no new fault.
    FailureLoop,
    /// Overload has VMs ejected, and their idle CPUs keep the autoscaler from growing the group.
    ScalerMisled,
}

impl Finding {
    /// A name for programs.
    pub fn code(self) -> String {
        let name = |hold: Hold| if hold == Hold::ZoneOutage { "zone_outage" } else { hold.code() };
        match self {
            Self::NoHealthCheck => "no_health_check".to_owned(),
            Self::CheckTooSoft => "check_too_soft".to_owned(),
            Self::CheckBlind => "check_blind".to_owned(),
            Self::ErrorsUnseen => "errors_unseen".to_owned(),
            Self::HealingOff => "healing_off".to_owned(),
            Self::Paused => "paused".to_owned(),
            Self::Stuck(status) => format!("stuck_in_{}", status.name().to_lowercase()),
            Self::HealingHeld(hold) => format!("healing_held_by_{}", name(hold)),
            Self::UpdateHeld(hold) => format!("update_held_by_{}", name(hold)),
            Self::DeadlineLoop(status) => format!("loop_in_{}", status.name().to_lowercase()),
            Self::FailureLoop => "failure_loop".to_owned(),
            Self::ScalerMisled => "autoscaler_misled".to_owned(),
        }
    }

    pub fn from_code(code: &str) -> Option<Self> {
        use Hold::*;
        let plain = [
            Self::NoHealthCheck,
            Self::CheckTooSoft,
            Self::CheckBlind,
            Self::ErrorsUnseen,
            Self::HealingOff,
            Self::Paused,
            Self::FailureLoop,
            Self::ScalerMisled,
        ];
        let statuses = [Status::CheckingHealth, Status::OpeningTraffic];
        let holds =
            [MaxUnavailable, MaxExpansion, MaxCreating, MaxDeleting, Capacity, ZoneOutage, Quota];
        let stuck = statuses.map(|it| [Self::Stuck(it), Self::DeadlineLoop(it)]);
        let held = holds.map(|it| [Self::HealingHeld(it), Self::UpdateHeld(it)]);
        let mut all = plain.iter().chain(stuck.as_flattened()).chain(held.as_flattened());
        all.find(|finding| finding.code() == code).copied()
    }

    /// A limit stays spent only because of some other problem, which is named first.
    pub fn is_consequence(self) -> bool {
        matches!(self, Self::HealingHeld(hold) | Self::UpdateHeld(hold) if hold != Hold::Quota)
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::DeadlineLoop(_) | Self::FailureLoop)
    }
}
