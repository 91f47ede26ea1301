//! What a run tells whoever is watching it.

use std::fmt;
use std::ops::ControlFlow;

use crate::model::time::exact;
use crate::model::{FaultKind, Millis, Status};
use crate::policy::{Hold, Operation, Reason, VmId, Wait};

pub(crate) trait Observer {
    fn note(&mut self, now: Millis, note: Note);

    /// The group stayed at this level for a positive time. Breaking ends the run.
    fn span(&mut self, from: Millis, to: Millis, level: &Level) -> ControlFlow<()>;

    /// Listing the waits takes a look at every waiting VM, so it is done only on request.
    fn wants_waits(&self, _now: Millis) -> bool {
        false
    }

    fn waits(&mut self, _now: Millis, _waits: Vec<Wait>) {}
}

/// The group as a whole.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Level {
    pub serving: u32,
    pub target: u32,
    /// Serving VMs that the SLO asks for.
    pub required: u32,
    pub existing: u32,
    pub powered: u32,
    /// Requests a second; with no `load`, 1 unless the group is empty.
    pub demand: f64,
    pub lost_share: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Note {
    Vm {
        vm: VmId,
        zone: usize,
        change: Change,
        why: Why,
    },
    Group {
        zone: Option<usize>,
        change: Change,
        why: Why,
    },
    /// A VM is to leave the group.
    Retired {
        vm: VmId,
        zone: usize,
        reason: Reason,
    },
    /// A failed VM is stopped for a restart. Left alone, it would have been well at `well_at`.
    Restarting {
        vm: VmId,
        well_at: Millis,
    },
    /// A scripted fault found no running VM in a slot.
    Missed,
}

/// A row of the trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Status(Status),
    Health(bool),
    Balancer(bool),
    Serving(bool),
    /// The kind of the fault, or of the trouble for the whole group.
    Fault(&'static str),
    Cleared,
    Waiting(Hold),
    Target(u32),
}

impl Change {
    pub fn event(self) -> &'static str {
        match self {
            Self::Status(_) => "status",
            Self::Health(_) => "health",
            Self::Balancer(_) => "balancer",
            Self::Serving(_) => "serving",
            Self::Fault(_) | Self::Cleared => "fault",
            Self::Waiting(_) => "waiting",
            Self::Target(_) => "target",
        }
    }

    pub fn value(self) -> String {
        let word = match self {
            Self::Status(status) => status.name(),
            Self::Health(true) => "healthy",
            Self::Health(false) => "unhealthy",
            Self::Balancer(true) => "HEALTHY",
            Self::Balancer(false) => "UNHEALTHY",
            Self::Serving(true) => "yes",
            Self::Serving(false) => "no",
            Self::Fault(kind) => kind,
            Self::Cleared => "cleared",
            Self::Waiting(Hold::Capacity | Hold::ZoneOutage) => "capacity",
            Self::Waiting(Hold::Quota) => "quota",
            Self::Waiting(limit) => return limit.to_string(),
            Self::Target(size) => return size.to_string(),
        };
        word.to_owned()
    }
}

/// The cause of a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Why {
    /// The policy ordered it.
    Ordered(Operation, Reason),
    Held(Wait),
    /// So many probes in a row passed, or failed.
    Probes {
        passed: bool,
        in_a_row: u32,
    },
    Struck {
        kind: FaultKind,
        lasts: Option<Millis>,
    },
    /// Trouble for the whole group or a zone: what it does, and for how long.
    Lasts(&'static str, Millis),
    /// The kind of a fault, and how it ended.
    Ended(&'static str, &'static str),
    Because(&'static str),
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Ordered(Operation::Start, Reason::Outdated) => {
                f.write_str("started again on the new template")
            }
            Self::Ordered(Operation::Start, reason) => write!(f, "started again after {reason}"),
            Self::Ordered(_, reason) => reason.fmt(f),
            Self::Held(wait) => wait.fmt(f),
            Self::Probes { passed, in_a_row } => {
                let outcome = if passed { "passed" } else { "failed" };
                match in_a_row {
                    1 => write!(f, "a probe {outcome}"),
                    _ => write!(f, "{in_a_row} probes in a row {outcome}"),
                }
            }
            Self::Struck { kind, lasts } => {
                describe(kind, f)?;
                lasts.map_or(Ok(()), |lasts| write!(f, " for {}", exact(lasts)))
            }
            Self::Lasts(what, lasts) => write!(f, "{what} for {}", exact(lasts)),
            Self::Ended(kind, how) => write!(f, "the {kind} fault {how}"),
            Self::Because(cause) => f.write_str(cause),
        }
    }
}

fn describe(kind: FaultKind, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_str(match kind {
        FaultKind::Crash => "the VM crashes",
        FaultKind::Error => "the VM fails with an error",
        FaultKind::Stop => "the VM is stopped from outside",
        FaultKind::Preempt => "the cloud takes the VM back",
        FaultKind::Hang => "the application hangs",
        FaultKind::Exit => "the application is gone",
        FaultKind::Slow { latency } => return write!(f, "answers take {}", exact(latency)),
        FaultKind::Flaky { .. } => "some probes get lost",
    })
}
