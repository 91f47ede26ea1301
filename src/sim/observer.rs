//! What a run reports. It is all plain data: `report` has the words for it.

use std::ops::ControlFlow;

use crate::model::{EventType, FaultKind, Millis, Status};
use crate::policy::{Backlog, Hold, Operation, Reason, VmId, Wait};

pub(crate) trait Observer {
    /// Whether `on_harm` is to come before the next span, even if that has no harm.
    fn wants_a_look(&self) -> bool {
        false
    }

    fn on_event(&mut self, now: Millis, event: SimEvent);

    /// The group stayed like this for a positive time, but for steps of the demand that changed
    /// nothing else. Breaking ends the run.
    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()>;

    /// Comes before each span that has downtime, bad requests or a busy broker.
    fn on_harm(&mut self, _from: Millis, _to: Millis, _: &GroupSnapshot, _: &dyn Inspect) {}

    /// Finding the waits visits every waiting VM, so they are reported only on request.
    fn wants_waits(&self, _now: Millis) -> bool {
        false
    }
}

impl Observer for &mut (dyn Observer + '_) {
    fn wants_a_look(&self) -> bool {
        (**self).wants_a_look()
    }

    fn on_event(&mut self, now: Millis, event: SimEvent) {
        (**self).on_event(now, event);
    }

    fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) -> ControlFlow<()> {
        (**self).on_span(from, to, group)
    }

    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        (**self).on_harm(from, to, group, sim);
    }

    fn wants_waits(&self, now: Millis) -> bool {
        (**self).wants_waits(now)
    }
}

/// What an observer may ask during a span. A `vm` is a `VmId::index`.
pub(crate) trait Inspect {
    /// None if it is gone, or if it is running and answers all its requests.
    fn trouble(&self, vm: usize) -> Option<Trouble>;

    /// The VM that is to blame for all the harm to requests, and its stage, if that is plain to see.
    fn sole_failing_vm(&self) -> Option<(usize, Stage)>;

    fn backlog(&self, zone: usize) -> Backlog;

    /// Those of `backlog`, which takes longer.
    fn vacancies(&self, zone: usize) -> u32;

    /// While this stays the same, so does every backlog.
    fn backlog_version(&self) -> u64;

    /// The share of the group's traffic that each of the zone's VMs in rotation gets.
    fn traffic_share(&self, zone: usize) -> f64;

    /// The share of the group's traffic that is sent to zones in which it wants no VM.
    fn empty_zones_share(&self) -> f64;

    fn is_overloaded(&self) -> bool;
    /// Visits each VM that has stopped and is still sent traffic, with its share of the group's.
    fn for_each_abandoned(&self, visit: &mut dyn FnMut(usize, f64));
}

/// How a VM stands that is not simply serving. It changes only with an event of that VM, a new
/// template or a pause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trouble {
    pub zone: usize,
    pub role: Role,
    pub activity: Activity,
    /// The share of the requests sent to it that it fails, apart from those that it has no room for.
    pub fails: f64,
    /// The share of them that a fault makes it answer too late.
    pub delays: f64,
    /// The share of its capacity that it lacks while it serves cold.
    pub cold: f64,
    /// The event behind its errors or its slowness, while it answers.
    pub event: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Member,
    New,
    Leaving,
}

/// What a `Failed` or a `Stopped` VM waits for depends on the others, so its zone's `Backlog` says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activity {
    Serving(Stage),
    Failed,
    Stopped,
    In(Stage),
}

impl Activity {
    pub fn is_serving(self) -> bool {
        matches!(self, Self::Serving(_))
    }
}

/// Where a missing VM is on its way back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Detecting,
    Waiting(Hold),
    Paused,
    /// It has a bad release, which is about to be taken back.
    Rollback,
    Stopping,
    Booting,
    Opening,
    Warming,
    /// A deadline has stopped a start that nothing else was wrong with, so it starts again.
    MissingDeadline,
    /// The group is too small: the autoscaler has shrunk it, or has not asked for more.
    Autoscaler,
    /// It has stopped, and the balancer still sends to it.
    BalancerLag,
    /// Nothing is wrong with it but its load.
    Overloaded,
    /// The group is not going to do anything about it.
    NeverHealed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct GroupSnapshot {
    pub serving: u32,
    pub target: u32,
    /// Serving VMs that the SLO asks for.
    pub required: u32,
    pub powered: u32,
    /// Requests per second, on average; with no `load`, 1 unless the group is empty.
    pub demand: f64,
    /// What a spike has multiplied it by, or 1.
    pub spike: f64,
    pub lost_share: f64,
    /// Of requests: those that succeed, but later than `slo.max_latency`. Jobs count when they have
    /// waited too long, so with a broker it may be above 1.
    pub late_share: f64,
    /// All zero without queues. Of a broker it has the capacity, the backlog and its growth.
    pub queues: QueueSnapshot,
    /// All zero without a broker.
    pub backlog: BacklogSnapshot,
}

/// What a span does to a broker's jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct BacklogSnapshot {
    /// Some job waits, comes back or is given back.
    pub is_busy: bool,
    /// Of the oldest job as the span begins, and what that gains in a second.
    pub wait_s: f64,
    pub ageing: f64,
    /// Jobs beyond the capacity, and those that VMs have just given back.
    pub added: f64,
    /// Those that wait or are on their way back as it ends.
    pub left: f64,
    pub peak: f64,
    pub longest_wait_s: f64,
    pub longest_at: Millis,
}

impl GroupSnapshot {
    pub fn bad_share(&self) -> f64 {
        self.lost_share + self.late_share
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct QueueSnapshot {
    /// For each request: 1, and its retries.
    pub attempts: f64,
    /// Requests a second that the VMs in rotation can answer.
    pub capacity: f64,
    /// Requests in all the queues as the span begins.
    pub waiting: f64,
    /// In requests a second.
    pub growth: f64,
    /// A VM that is not hung has a queue.
    pub has_backlog: bool,
    /// The demand would overload a VM even without retries, and without the ejections and restarts
    /// that overload has brought about.
    pub has_cause: bool,
}

/// A change of status is reported just before it is made, so this shows the status that ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct VmSnapshot {
    pub id: VmId,
    pub zone: usize,
    pub status: Status,
    /// When it entered that status.
    pub since: Millis,
    pub serving: bool,
    /// It has never been running.
    pub is_new: bool,
}

/// A `Retired` VM is to leave the group. A `Restarting` one has failed, and is to come back. A
/// `Suspected` one has failed a check although it serves; `fault` is the event behind a fault of it.
/// An `Altered` one may have another `Trouble`, although it has no `Change` to show.
/// An `Overdue` one has reached a deadline, and has no fault that would keep it from coming up.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SimEvent {
    Vm { vm: VmSnapshot, change: Change, cause: Cause },
    Group { zone: Option<usize>, change: Change, cause: Cause },
    WaitBegan(Wait),
    WaitEnded(Wait),
    Retired { vm: VmSnapshot, reason: Reason },
    Restarting { vm: VmId, would_recover_at: Millis },
    Suspected { vm: VmId, fault: Option<usize> },
    Altered { vm: usize },
    Overdue { vm: usize },
    FaultFoundNoVm,
    RolloutBegan { event: usize },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Status(Status),
    Health(bool),
    Balancer(bool),
    Serving(bool),
    /// The application's own warm-up, which the group knows nothing of.
    Warm(bool),
    Fault(EventType),
    Cleared,
    Waiting(Hold),
    Target(u32),
    BadTemplate,
    Rollback,
    /// A good release takes the place of a bad one.
    FixedTemplate,
}

/// Why a change happened. `event` is an index in the scenario's `events`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    RunBegan,
    Ordered(Operation, Reason),
    Held(Wait),
    Finished(Status),
    BalancerHasNoCheck,
    BalancerIgnored,
    FoundOffByPoll,
    FoundOffByCheck,
    Probes {
        passed: bool,
        in_a_row: u32,
    },
    Routed(Route),
    TooSlow,
    TooManyErrors,
    Cold,
    Booted {
        cold_for: Millis,
    },
    WarmedUp,
    Fault {
        event: usize,
        kind: FaultKind,
        lasts: Option<Millis>,
    },
    FaultPassed(FaultKind),
    FaultCured(FaultKind),
    ZoneLostPower {
        event: usize,
    },
    PreemptibleTimeLimit,
    ConditionBegan {
        event: usize,
        condition: Condition,
        lasts: Millis,
    },
    ConditionEnded(Condition),
    NewTemplate {
        event: usize,
    },
    BadRelease {
        event: usize,
        kind: FaultKind,
    },
    RolledBack {
        event: usize,
    },
    Resized {
        event: usize,
    },
    Autoscaled,
    /// The autoscaler goes further than the load asks, as CPU use does not follow the load.
    Misled {
        grows: bool,
    },
}

/// What happens to the traffic that a VM could get.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// It is not a target.
    Detached,
    /// The balancer knows it, and sends it nothing.
    Ejected,
    Answered,
    /// It is in rotation, and cannot answer.
    Lost,
}

/// A temporary state of a zone or of the whole group.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Condition {
    NoCapacity(usize),
    Outage(usize),
    Pause,
    /// Multiplies the demand.
    Spike(f64),
}

impl Condition {
    pub fn zone(self) -> Option<usize> {
        match self {
            Self::NoCapacity(zone) | Self::Outage(zone) => Some(zone),
            Self::Pause | Self::Spike(_) => None,
        }
    }

    pub fn event_type(self) -> EventType {
        match self {
            Self::NoCapacity(_) => EventType::NoCapacity,
            Self::Outage(_) => EventType::ZoneOutage,
            Self::Pause => EventType::Pause,
            Self::Spike(_) => EventType::Spike,
        }
    }
}
