//! The statuses of a managed VM.

use std::fmt;

/// The status of a VM in its group. It prints under the service's name, such as `RUNNING_ACTUAL`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Status {
    /// Being created and powered on.
    CreatingInstance,
    /// Being powered on after a stop.
    StartingInstance,
    /// Powered on, and waiting out `startup_duration`.
    AwaitingStartupDuration,
    /// Waiting to pass the group's own checks.
    CheckingHealth,
    /// Waiting for the balancer to call it healthy.
    OpeningTraffic,
    /// Serving, but not yet measured by the autoscaler.
    AwaitingWarmupDuration,
    /// Running on the current template, healthy or not.
    RunningActual,
    /// Running on an older template, healthy or not.
    RunningOutdated,
    /// Leaving the balancer.
    ClosingTraffic,
    /// Shutting down.
    StoppingInstance,
    /// Powered off, whether it was stopped or has crashed.
    Stopped,
    /// Being moved to the current template.
    UpdatingInstance,
    /// Being deleted.
    DeletingInstance,
    /// Gone.
    Deleted,
}

impl Status {
    pub(crate) fn is_running(self) -> bool {
        matches!(self, Self::RunningActual | Self::RunningOutdated)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::CreatingInstance => "CREATING_INSTANCE",
            Self::StartingInstance => "STARTING_INSTANCE",
            Self::AwaitingStartupDuration => "AWAITING_STARTUP_DURATION",
            Self::CheckingHealth => "CHECKING_HEALTH",
            Self::OpeningTraffic => "OPENING_TRAFFIC",
            Self::AwaitingWarmupDuration => "AWAITING_WARMUP_DURATION",
            Self::RunningActual => "RUNNING_ACTUAL",
            Self::RunningOutdated => "RUNNING_OUTDATED",
            Self::ClosingTraffic => "CLOSING_TRAFFIC",
            Self::StoppingInstance => "STOPPING_INSTANCE",
            Self::Stopped => "STOPPED",
            Self::UpdatingInstance => "UPDATING_INSTANCE",
            Self::DeletingInstance => "DELETING_INSTANCE",
            Self::Deleted => "DELETED",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
