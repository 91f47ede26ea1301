//! What happens to a group from outside, and when.

use std::cmp::Ordering;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Distribution, Millis, Needed, UpdateAction};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Event {
    pub kind: EventKind,
    pub trigger: Trigger,
    /// Its index in the scenario's `events`. The events of a `replay` or a `zone: each` share one.
    #[serde(skip)]
    pub item: usize,
    #[serde(skip)]
    pub label: Label,
}

/// What results call an event.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Label {
    pub name: Option<String>,
    pub is_replayed: bool,
}

/// Where an event was written, and what it is called, makes no difference to a run.
impl PartialEq for Event {
    fn eq(&self, other: &Self) -> bool {
        (&self.kind, &self.trigger) == (&other.kind, &other.trigger)
    }
}

impl Event {
    /// Whether they agree in all that equality leaves out.
    pub fn is_written_as(&self, other: &Self) -> bool {
        let Self { kind: _, trigger: _, item, label } = self;
        (item, label) == (&other.item, &other.label)
    }
}

impl PartialOrd for Event {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (&self.kind, &self.trigger).partial_cmp(&(&other.kind, &other.trigger))
    }
}

/// Every period is positive. Only a fault has a trigger that acts on each VM.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) enum Trigger {
    At(Millis),
    /// First after one period.
    Every(Millis),
    /// Poisson, for the group.
    MeanInterval(Millis),
    /// Poisson, for each VM.
    Mtbf(Millis),
    /// For each VM, at a rate that depends on the time since it was powered on.
    Hazard(Vec<HazardStep>),
    /// The times of a cron line, ascending, up to the end of the run.
    Schedule(Arc<[Millis]>),
    /// For each VM, this long after every boot has ended.
    AfterBoot(Millis),
    /// For a fault that nothing cures, and that has no `lasts`: in each outage of another group.
    WhileDown(Arc<Needed>),
}

impl Trigger {
    pub fn acts_on_each_vm(&self) -> bool {
        matches!(self, Self::Mtbf(_) | Self::Hazard(_) | Self::AfterBoot(_))
    }

    /// Whether the run is sure to end before it happens.
    pub fn is_too_late(&self, duration: Millis) -> bool {
        match self {
            Self::At(first) | Self::Every(first) | Self::AfterBoot(first) => *first >= duration,
            Self::Schedule(times) => times.is_empty(),
            Self::MeanInterval(_) | Self::Mtbf(_) | Self::Hazard(_) | Self::WhileDown(_) => false,
        }
    }
}

/// The rate up to an age. Ages rise from step to step, and past the last the rate is 0.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) struct HazardStep {
    /// May be `NEVER`.
    pub until: Millis,
    pub per_hour: f64,
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) enum EventKind {
    Fault(Fault),
    /// Not for a group that scales automatically.
    Resize {
        size: u32,
    },
    /// A new template. If it is `broken`, its application never answers.
    Update {
        action: UpdateAction,
        broken: bool,
        bad: Option<BadRelease>,
    },
    /// With no zone, in all of them.
    NoCapacity {
        zone: Option<usize>,
        lasts: Distribution,
        affects: Affects,
    },
    ZoneOutage {
        zone: usize,
        lasts: Distribution,
    },
    Pause {
        lasts: Distribution,
    },
    /// Multiplies the demand.
    Spike {
        factor: f64,
        lasts: Distribution,
    },
}

/// Which VMs a shortage holds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Serialize)]
pub(crate) enum Affects {
    #[default]
    Preemptible,
    All,
}

/// A template that gives each of its VMs a fault of the application, after every boot.
#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) struct BadRelease {
    pub chance: f64,
    pub fault: Fault,
    pub after_boot: Millis,
    /// From the release. Without it the template stays until the next one.
    pub rollback_after: Option<Distribution>,
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    /// `All` under a trigger that acts on each VM.
    pub victims: Victims,
    pub zone: Option<usize>,
    /// For application faults only, like `cured_by`.
    pub lasts: Option<Distribution>,
    pub cured_by: Cure,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) enum FaultKind {
    Crash,
    Error,
    Stop,
    Preempt,
    Hang,
    Exit,
    Slow {
        latency: Millis,
    },
    /// Each probe fails with chance `failure_rate`, or `streak` after a failed one.
    Flaky {
        failure_rate: f64,
        streak: Option<f64>,
    },
    /// It passes its checks, and fails this share of its requests.
    HttpErrors {
        error_rate: f64,
    },
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize)]
pub(crate) enum Victims {
    All,
    /// Ascending, without repeats.
    Slots(Vec<u32>),
    Count(u32),
    /// Each VM with this chance.
    Share(f64),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Serialize)]
pub(crate) enum Cure {
    #[default]
    Restart,
    Recreate,
    /// A shared dependency. Comes with `Victims::All`, and `lasts` or `Trigger::WhileDown`.
    Nothing,
}

/// The `kind` of a scenario's event, without its other keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EventType {
    Crash,
    Error,
    Stop,
    Preempt,
    Hang,
    Exit,
    Slow,
    Flaky,
    Resize,
    Update,
    NoCapacity,
    ZoneOutage,
    Pause,
    Spike,
    HttpErrors,
}

impl EventType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Error => "error",
            Self::Stop => "stop",
            Self::Preempt => "preempt",
            Self::Hang => "hang",
            Self::Exit => "exit",
            Self::Slow => "slow",
            Self::Flaky => "flaky",
            Self::Resize => "resize",
            Self::Update => "update",
            Self::NoCapacity => "no_capacity",
            Self::ZoneOutage => "zone_outage",
            Self::Pause => "pause",
            Self::Spike => "spike",
            Self::HttpErrors => "http_errors",
        }
    }
}

impl EventKind {
    pub fn event_type(&self) -> EventType {
        match self {
            Self::Fault(fault) => fault.kind.event_type(),
            Self::Resize { .. } => EventType::Resize,
            Self::Update { .. } => EventType::Update,
            Self::NoCapacity { .. } => EventType::NoCapacity,
            Self::ZoneOutage { .. } => EventType::ZoneOutage,
            Self::Pause { .. } => EventType::Pause,
            Self::Spike { .. } => EventType::Spike,
        }
    }

    pub fn name(&self) -> &'static str {
        self.event_type().name()
    }

    /// The one zone that it strikes.
    pub fn zone(&self) -> Option<usize> {
        match self {
            Self::Fault(Fault { zone, .. }) | Self::NoCapacity { zone, .. } => *zone,
            Self::ZoneOutage { zone, .. } => Some(*zone),
            _ => None,
        }
    }

    pub fn lost_zone(&self) -> Option<usize> {
        self.zone().filter(|_| matches!(self, Self::ZoneOutage { .. }))
    }

    /// Its own fault, or that of a bad release.
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Fault(fault) | Self::Update { bad: Some(BadRelease { fault, .. }), .. } => {
                Some(fault)
            }
            _ => None,
        }
    }

    /// Ordinary VMs are not preempted, and most shortages pass them by.
    pub fn needs_preemptible_vms(&self) -> bool {
        matches!(
            self,
            Self::Fault(Fault { kind: FaultKind::Preempt, .. })
                | Self::NoCapacity { affects: Affects::Preemptible, .. }
        )
    }
}

impl FaultKind {
    pub fn event_type(self) -> EventType {
        match self {
            Self::Crash => EventType::Crash,
            Self::Error => EventType::Error,
            Self::Stop => EventType::Stop,
            Self::Preempt => EventType::Preempt,
            Self::Hang => EventType::Hang,
            Self::Exit => EventType::Exit,
            Self::Slow { .. } => EventType::Slow,
            Self::Flaky { .. } => EventType::Flaky,
            Self::HttpErrors { .. } => EventType::HttpErrors,
        }
    }

    pub fn name(self) -> &'static str {
        self.event_type().name()
    }

    pub fn cuts_power(self) -> bool {
        matches!(self, Self::Crash | Self::Error | Self::Stop | Self::Preempt)
    }
}
