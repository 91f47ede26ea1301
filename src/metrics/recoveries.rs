//! Follows each broken VM until it, or its replacement, is back, and splits that time into stages.
//!
//! A fault that passes before the group acts on it is no recovery, and neither is an update.

use std::collections::VecDeque;

use crate::model::time::NEVER;
use crate::model::{GroupSpec, Millis, Status};
use crate::policy::{Operation, Reason};
use crate::sim::{Change, Note, Why};

/// Recoveries from a fault, a false alarm or an expiry, until the VM or its replacement is running.
/// The five stages are totals over the finished recoveries, and add up to their whole time.
#[derive(Clone, Copy, Default)]
pub(super) struct Recovery {
    pub finished: u64,
    pub unfinished: u64,
    pub detecting_ms: Millis,
    pub waiting_ms: Millis,
    pub stopping_ms: Millis,
    pub booting_ms: Millis,
    pub opening_ms: Millis,
    pub longest_ms: Millis,
}

/// Time spent on the way back. Whatever is left of a recovery is waiting.
#[derive(Clone, Copy, Default)]
struct Work {
    stopping: Millis,
    booting: Millis,
    opening: Millis,
}

/// Both are `NEVER` while nothing is wrong.
#[derive(Clone, Copy)]
struct Trouble {
    began: Millis,
    detected: Millis,
}

impl Trouble {
    const NONE: Self = Self { began: NEVER, detected: NEVER };

    fn is_open(self) -> bool {
        self.began != NEVER
    }

    fn detect(&mut self, now: Millis) {
        *self = Self { began: self.began.min(now), detected: self.detected.min(now) };
    }
}

#[derive(Clone, Copy)]
struct Case {
    trouble: Trouble,
    /// Whether the VM has gone down for this trouble.
    taken_out: bool,
    work: Work,
    status: Status,
    since: Millis,
    serving: bool,
    is_new: bool,
    /// When the fault that it is being restarted for would have passed.
    well_at: Millis,
    started: bool,
}

impl Case {
    const CLOSED: Self = Self {
        trouble: Trouble::NONE,
        taken_out: false,
        work: Work { stopping: 0, booting: 0, opening: 0 },
        status: Status::RunningActual,
        since: 0,
        serving: false,
        is_new: false,
        well_at: NEVER,
        started: false,
    };

    /// Settles whether its restart was needless, now that the restart has had its effect.
    #[inline(always)]
    fn restart_was_needless(&mut self, now: Millis) -> bool {
        std::mem::replace(&mut self.well_at, NEVER) < now && self.started
    }
}

#[derive(Clone, Default)]
struct Zone {
    /// The way of the last new VM to be running.
    last_arrival: Work,
    /// Troubles of VMs that were deleted, to be ended by the next new VMs.
    awaiting_stand_in: VecDeque<Trouble>,
}

pub(super) struct Recoveries {
    /// By `VmId::index`.
    cases: Vec<Case>,
    zones: Vec<Zone>,
    totals: Recovery,
    pub needless_restarts: u64,
    pub cancellations: u64,
}

impl Recoveries {
    pub fn new(group: &GroupSpec) -> Self {
        Self {
            cases: vec![Case::CLOSED; group.size as usize],
            zones: vec![Zone::default(); group.zones.len()],
            totals: Recovery::default(),
            needless_restarts: 0,
            cancellations: 0,
        }
    }

    pub fn finish(&self) -> Recovery {
        let open = self.cases.iter().filter(|case| case.trouble.is_open()).count();
        let deleted: usize = self.zones.iter().map(|zone| zone.awaiting_stand_in.len()).sum();
        Recovery { unfinished: (open + deleted) as u64, ..self.totals }
    }

    #[inline(always)]
    pub fn note(&mut self, now: Millis, note: Note) {
        match note {
            Note::Vm { vm, zone, change: Change::Status(status), why } => {
                self.enter(vm.index(), zone, status, why, now);
            }
            Note::Vm { vm, change: Change::Serving(serving), .. } => {
                self.serve(vm.index(), serving, now)
            }
            Note::Vm { vm, change: Change::Health(healthy), .. } => {
                self.hear(vm.index(), healthy, now)
            }
            Note::Restarting { vm, well_at } => {
                let case = &mut self.cases[vm.index()];
                (case.well_at, case.started) = (well_at, false);
            }
            Note::Retired { vm, zone, reason } => self.retire(vm.index(), zone, reason, now),
            _ => {}
        }
    }

    #[inline(always)]
    fn enter(&mut self, vm: usize, zone: usize, status: Status, why: Why, now: Millis) {
        if status == Status::CreatingInstance {
            self.cases.resize(self.cases.len().max(vm + 1), Case::CLOSED);
            self.cases[vm] = Case { status, since: now, is_new: true, ..Case::CLOSED };
            return;
        }
        let case = &mut self.cases[vm];
        let (left, spent) = (case.status, now - case.since);
        (case.status, case.since) = (status, now);
        case.started |= status == Status::StartingInstance;
        match left {
            Status::ClosingTraffic | Status::StoppingInstance | Status::UpdatingInstance => {
                case.work.stopping += spent;
            }
            Status::OpeningTraffic | Status::AwaitingWarmupDuration => case.work.opening += spent,
            Status::Stopped | Status::DeletingInstance | Status::Deleted => {}
            Status::RunningActual | Status::RunningOutdated => {
                let expires = matches!(why, Why::Ordered(Operation::Stop, Reason::Expired));
                let is_broken = case.trouble.is_open() || expires || status == Status::Stopped;
                if is_broken && !status.is_running() && !case.taken_out {
                    case.trouble.detect(now);
                    (case.taken_out, case.work) = (true, Work::default());
                }
                return;
            }
            _ => case.work.booting += spent,
        }
        if status.is_running() {
            self.arrive(vm, zone, now);
        }
    }

    #[inline(always)]
    fn arrive(&mut self, vm: usize, zone: usize, now: Millis) {
        let case = &mut self.cases[vm];
        self.needless_restarts += u64::from(case.restart_was_needless(now));
        if std::mem::take(&mut case.is_new) {
            let zone = &mut self.zones[zone];
            zone.last_arrival = case.work;
            if let Some(trouble) = zone.awaiting_stand_in.pop_front() {
                self.totals.add(trouble, case.work, now);
            }
        } else if case.serving {
            self.serve(vm, true, now);
        }
    }

    #[inline(always)]
    fn serve(&mut self, vm: usize, serving: bool, now: Millis) {
        let case = &mut self.cases[vm];
        case.serving = serving;
        if !case.status.is_running() {
            return;
        }
        if !serving {
            case.trouble.began = case.trouble.began.min(now);
        } else if std::mem::take(&mut case.taken_out) {
            // With no check to wait for, a VM is called running while it still boots.
            case.work.booting += now - case.since;
            self.totals.add(std::mem::replace(&mut case.trouble, Trouble::NONE), case.work, now);
        } else if case.trouble.detected == NEVER {
            case.trouble = Trouble::NONE;
        }
    }

    #[inline(always)]
    fn hear(&mut self, vm: usize, healthy: bool, now: Millis) {
        let case = &mut self.cases[vm];
        match (case.status.is_running() && !case.taken_out, healthy, case.serving) {
            (false, ..) => {}
            (true, false, _) => case.trouble.detect(now),
            (true, true, false) => case.trouble.detected = NEVER,
            (true, true, true) => case.trouble = Trouble::NONE,
        }
    }

    fn retire(&mut self, vm: usize, zone: usize, reason: Reason, now: Millis) {
        let (case, zone) = (&mut self.cases[vm], &mut self.zones[zone]);
        self.cancellations += u64::from(case.is_new);
        self.needless_restarts += u64::from(case.restart_was_needless(now));
        let mut trouble = std::mem::replace(&mut case.trouble, Trouble::NONE);
        if trouble.is_open() {
            trouble.detect(now);
            match reason {
                Reason::Replaced => self.totals.add(trouble, zone.last_arrival, now),
                Reason::Shrunk => {}
                _ => zone.awaiting_stand_in.push_back(trouble),
            }
        }
    }
}

impl Recovery {
    /// A replacement may have been on its way before the trouble was seen; only the rest counts.
    #[inline(always)]
    fn add(&mut self, trouble: Trouble, work: Work, now: Millis) {
        let mut rest = now - trouble.detected;
        let mut take = |spent: Millis| {
            let taken = spent.min(rest);
            rest -= taken;
            taken
        };
        self.opening_ms += take(work.opening);
        self.booting_ms += take(work.booting);
        self.stopping_ms += take(work.stopping);
        self.waiting_ms += rest;
        self.detecting_ms += trouble.detected - trouble.began;
        self.longest_ms = self.longest_ms.max(now - trouble.began);
        self.finished += 1;
    }
}
