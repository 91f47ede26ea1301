//! Overloads of a group that has queues: whether one outlasted its cause, and what ended it.

use serde::{Deserialize, Serialize};

use crate::model::time::{SECOND, seconds};
use crate::model::{Millis, Status};
use crate::sim::{Change, GroupSnapshot, SimEvent};

/// Any backlog takes a moment to clear. One that does harm for less than this is not counted.
const BRIEF: Millis = 10 * SECOND;
/// Demand has fallen when it is below this share of what it was as the cause passed.
const FALLEN: f64 = 0.9;

/// What ended an overload that had outlasted its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Relief {
    /// It was still going on when the run ended.
    Nothing,
    LowerDemand,
    Growth,
    /// A stop threw a queue away.
    Restarts,
    /// A queue drained while its VM was out of rotation.
    Ejections,
    /// The queues drained by themselves.
    Draining,
}

/// From the first backlog until there is none, and the VMs in rotation are enough for the demand.
#[derive(Clone, Copy)]
struct Overload {
    from: Millis,
    to: Millis,
    lost: f64,
    /// The time in which requests were lost or late although the cause had passed.
    sustained: Millis,
    /// The demand and the target as the cause passed.
    calm: Option<(f64, u32)>,
    /// The last since then.
    relief: Relief,
    demand: f64,
    target: u32,
    /// What the queues hold at `to`, unless one is thrown away.
    waiting: f64,
    /// Whether a VM has been stopped since `to`.
    has_stopped: bool,
}

impl Overload {
    fn extend(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) {
        let (queues, length) = (group.queues, to - from);
        self.notice_stops(group);
        (self.to, self.demand, self.target) = (to, group.demand, group.target);
        self.waiting = queues.waiting + queues.growth * seconds(length);
        self.lost += group.demand * group.lost_share * seconds(length);
        if queues.has_cause {
            (self.calm, self.relief) = (None, Relief::Draining);
        } else {
            self.calm.get_or_insert((group.demand, group.target));
            self.sustained += length * u64::from(group.lost_share + group.late_share > 0.0);
        }
    }

    fn notice_stops(&mut self, group: &GroupSnapshot) {
        // A queue reaches its limit within the span's last millisecond, and is then cut short.
        let rounding = self.demand * group.queues.attempts * seconds(1);
        let has_shrunk = group.queues.waiting + rounding.max(1.0) < self.waiting;
        if std::mem::take(&mut self.has_stopped) && has_shrunk {
            self.relief = Relief::Restarts;
        }
    }

    fn ended_by(&self) -> Relief {
        match self.calm {
            Some((demand, _)) if self.demand < FALLEN * demand => Relief::LowerDemand,
            Some((_, target)) if self.target > target => Relief::Growth,
            _ => self.relief,
        }
    }
}

#[derive(Default)]
pub(super) struct Overloads {
    present: Option<Overload>,
    pub sustained: Millis,
    /// Of the one that outlasted its cause the most: by how much, and what ended it.
    pub longest: Option<(Millis, Relief)>,
    /// Of the one that lost the most requests: how many, and when it began and ended.
    pub worst: Option<(f64, Millis, Millis)>,
}

impl Overloads {
    #[inline(always)]
    pub fn on_event(&mut self, event: SimEvent) {
        if let Some(overload) = &mut self.present
            && let SimEvent::Vm { change, .. } = event
        {
            match change {
                Change::Balancer(false) => overload.relief = Relief::Ejections,
                Change::Status(Status::StoppingInstance) => overload.has_stopped = true,
                _ => {}
            }
        }
    }

    #[inline(always)]
    pub fn on_span(&mut self, from: Millis, to: Millis, group: &GroupSnapshot) {
        if group.queues.has_backlog || self.present.is_some() {
            self.follow(from, to, *group);
        }
    }

    #[inline(never)]
    fn follow(&mut self, from: Millis, to: Millis, group: GroupSnapshot) {
        let overload = self.present.get_or_insert(Overload {
            from,
            to,
            lost: 0.0,
            sustained: 0,
            calm: None,
            relief: Relief::Draining,
            demand: group.demand,
            target: group.target,
            waiting: 0.0,
            has_stopped: false,
        });
        if group.queues.has_backlog || group.demand > group.queues.capacity {
            return overload.extend(from, to, &group);
        }
        overload.notice_stops(&group);
        let relief = overload.ended_by();
        self.end(relief);
    }

    pub fn finish(&mut self) {
        self.end(Relief::Nothing);
    }

    fn end(&mut self, relief: Relief) {
        let Some(Overload { from, to, lost, sustained, .. }) = self.present.take() else { return };
        if sustained >= BRIEF {
            self.sustained += sustained;
            self.longest = self.longest.max(Some((sustained, relief)));
        }
        if (lost > 0.0 || sustained >= BRIEF) && self.worst.is_none_or(|(most, ..)| lost > most) {
            self.worst = Some((lost, from, to));
        }
    }
}
