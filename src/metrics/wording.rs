//! The words for changes, their causes, and findings. Saved results hold them.

use std::fmt;

use super::{Cause, Change, Condition, Finding, Relief, Route};
use crate::model::time::{MINUTE, SECOND, exact};
use crate::model::{FaultKind, Millis, Status};
use crate::policy::{Operation, Reason};
use crate::scenario::percentage;

/// The `event` and `value` columns of a trace.
pub(crate) fn event_and_value(change: Change) -> (&'static str, String) {
    let (event, value) = match change {
        Change::Status(status) => ("status", status.name()),
        Change::Health(healthy) => ("health", if healthy { "healthy" } else { "unhealthy" }),
        Change::Balancer(healthy) => ("balancer", if healthy { "HEALTHY" } else { "UNHEALTHY" }),
        Change::Serving(serving) => ("serving", if serving { "yes" } else { "no" }),
        Change::Warm(warm) => ("warmup", if warm { "warm" } else { "cold" }),
        Change::Fault(kind) => ("fault", kind.name()),
        Change::Cleared => ("fault", "cleared"),
        Change::Waiting(hold) => ("waiting", hold.code()),
        Change::BadTemplate => ("template", "bad"),
        Change::Rollback => ("template", "rolled_back"),
        Change::FixedTemplate => ("template", "fixed"),
        Change::Target(size) => return ("target", size.to_string()),
    };
    (event, value.to_owned())
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (event, value) = event_and_value(*self);
        match self {
            Self::Status(_) | Self::Warm(_) => f.write_str(&value),
            Self::Serving(true) => f.write_str("serving"),
            Self::Serving(false) => f.write_str("not serving"),
            Self::Health(_) => write!(f, "check: {value}"),
            Self::Rollback => f.write_str("template: rolled back"),
            Self::Waiting(_) => write!(f, "waits: {value}"),
            _ => write!(f, "{event}: {value}"),
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::RunBegan => "the run begins",
            Self::Ordered(Operation::Start, Reason::Outdated) => {
                "started again on the new template"
            }
            Self::Ordered(Operation::Start, why) => return write!(f, "started again after {why}"),
            Self::Ordered(_, reason) => return reason.fmt(f),
            Self::Held(wait) => return wait.fmt(f),
            Self::Finished(status) => finished(status),
            Self::BalancerHasNoCheck => "the balancer has no check, and admits it at once",
            Self::BalancerIgnored => "the group ignores the balancer's check",
            Self::FoundOffByPoll => "the status poll finds it powered off",
            Self::FoundOffByCheck => "the failed check shows it to be powered off",
            Self::Probes { passed: true, in_a_row: 1 } => "a probe passed",
            Self::Probes { passed: false, in_a_row: 1 } => "a probe failed",
            Self::Probes { passed, in_a_row } => {
                let outcome = if passed { "passed" } else { "failed" };
                return write!(f, "{in_a_row} probes in a row {outcome}");
            }
            Self::Routed(Route::Answered) => "it is in rotation and answers in time",
            Self::Routed(Route::Lost) => "it is in rotation, but does not answer",
            Self::Routed(Route::Ejected | Route::Detached) => "it is out of rotation",
            Self::TooSlow => "it answers more slowly than slo.max_latency",
            Self::TooManyErrors => "it fails half of its requests or more",
            Self::Cold => "it has not warmed up yet",
            Self::Booted { cold_for } => {
                return write!(
                    f,
                    "the application has booted, and warms up for {}",
                    drawn(cold_for)
                );
            }
            Self::WarmedUp => "the application has warmed up",
            Self::Fault { kind, lasts, .. } => {
                fault(kind, f)?;
                return lasts.map_or(Ok(()), |lasts| write!(f, " for {}", drawn(lasts)));
            }
            Self::FaultPassed(kind) => {
                return write!(f, "the {} fault has passed by itself", kind.name());
            }
            Self::FaultCured(kind) => {
                return write!(f, "the {} fault is cured by the stop", kind.name());
            }
            Self::ZoneLostPower { .. } => "its zone loses power",
            Self::PreemptibleTimeLimit => {
                "the cloud cuts the power of a preemptible VM at 24 hours"
            }
            Self::ConditionBegan { condition, lasts, .. } => {
                return write!(f, "{} for {}", beginning_and_end(condition).0, drawn(lasts));
            }
            Self::ConditionEnded(condition) => beginning_and_end(condition).1,
            Self::NewTemplate { .. } => "the template has changed",
            Self::BadRelease { kind, .. } => {
                f.write_str("on the new template ")?;
                return fault(kind, f);
            }
            Self::RolledBack { .. } => "the last good template is put back",
            Self::Resized { .. } => "the group is resized",
            Self::Autoscaled => "the autoscaler follows the load",
            Self::Misled { grows: true } => "the autoscaler takes the CPU use of cold VMs for load",
            Self::Misled { grows: false } => "the autoscaler takes slow VMs for idle ones",
        })
    }
}

/// From a minute up, in whole seconds.
fn drawn(length: Millis) -> String {
    exact(if length < MINUTE { length } else { (length + SECOND / 2) / SECOND * SECOND })
}

fn finished(status: Status) -> &'static str {
    match status {
        Status::CreatingInstance | Status::StartingInstance => "it is powered on",
        Status::AwaitingStartupDuration => "startup_duration is over",
        Status::CheckingHealth => "it has passed the group's checks",
        Status::OpeningTraffic => "the balancer calls it HEALTHY",
        Status::AwaitingWarmupDuration => "it has warmed up",
        Status::ClosingTraffic => "its traffic has drained",
        Status::StoppingInstance => "it has shut down",
        Status::UpdatingInstance => "it is on the current template",
        _ => "it is gone",
    }
}

fn fault(kind: FaultKind, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(match kind {
        FaultKind::Crash => "the VM crashes",
        FaultKind::Error => "the VM fails with an error",
        FaultKind::Stop => "the VM is stopped from outside",
        FaultKind::Preempt => "the cloud takes the VM back",
        FaultKind::Hang => "the application hangs",
        FaultKind::Exit => "the application is gone",
        FaultKind::Slow { latency } => return write!(f, "answers take {}", exact(latency)),
        FaultKind::Flaky { .. } => "some probes get lost",
        FaultKind::HttpErrors { error_rate } => {
            return write!(f, "{} of requests fail", percentage(error_rate));
        }
    })
}

fn beginning_and_end(condition: Condition) -> (&'static str, &'static str) {
    match condition {
        Condition::NoCapacity(_) => {
            ("the zone has no room to start VMs", "the zone has room again")
        }
        Condition::Outage(_) => ("the zone is out", "the zone is back"),
        Condition::Pause => ("the group is paused", "the group is resumed"),
        Condition::Spike(_) => ("the demand spikes", "the spike is over"),
    }
}

impl fmt::Display for Relief {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "was still going on when the run ended",
            Self::LowerDemand => "ended only when the demand fell further",
            Self::Growth => "ended when the group grew",
            Self::Restarts => "ended when restarts threw the queues away",
            Self::Ejections => "ended when the queues drained on VMs out of rotation",
            Self::Draining => "ended when the queues drained",
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deadline = |status| match status {
            Status::OpeningTraffic => "max_opening_traffic_duration",
            _ => "max_checking_health_duration",
        };
        match *self {
            Self::NoHealthCheck => f.write_str(
                "a failed application is never healed: the group has no health_check of its own",
            ),
            Self::CheckTooSoft => f.write_str(
                "a VM too slow to serve is never healed: it passes the group's health_check",
            ),
            Self::CheckBlind => f.write_str(
                "a failed application is never healed: the group's health_check only connects to \
                 a port, and misses it",
            ),
            Self::ErrorsUnseen => f.write_str(
                "a VM that fails its requests is never healed: it still passes every check",
            ),
            Self::HealingOff => {
                f.write_str("a broken VM is never healed: auto_healing_action is none")
            }
            Self::Paused => f.write_str("a VM is down while the group is paused"),
            Self::Stuck(status) => {
                write!(f, "a VM is stuck in {status}, and no {} ends the wait", deadline(status))
            }
            Self::HealingHeld(hold) => {
                write!(f, "a VM that the group needs is held back by {hold}")
            }
            Self::UpdateHeld(hold) => write!(f, "an update is held back by {hold}"),
            Self::DeadlineLoop(status) => {
                write!(f, "VMs miss {} in {status} again and again", deadline(status))
            }
            Self::FailureLoop => {
                f.write_str("VMs fail their health_check again soon after each start")
            }
            Self::ScalerMisled => f.write_str(
                "the overloaded group does not grow, as VMs that the balancer ejects look idle to \
                 the autoscaler",
            ),
        }
    }
}
