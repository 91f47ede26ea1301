//! Follows each broken VM until it, or its replacement, is back, and splits that time into stages.
//!
//! A fault that passes before the group acts on it is no recovery, and neither is an update.

use std::collections::VecDeque;

use crate::model::time::NEVER;
use crate::model::{GroupSpec, Millis, Status};
use crate::policy::{Operation, Reason};
use crate::sim::{Cause, Change, SimEvent, VmSnapshot};

/// Recoveries from a fault, a false alarm or an expiry, until the VM or its replacement is running.
/// The five stages are totals over the finished recoveries, and add up to their whole time.
#[derive(Clone, Copy, Default)]
pub(super) struct RecoveryTotals {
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
struct Failure {
    began: Millis,
    detected: Millis,
}

impl Failure {
    const NONE: Self = Self { began: NEVER, detected: NEVER };

    fn is_open(self) -> bool {
        self.began != NEVER
    }

    fn detect(&mut self, now: Millis) {
        *self = Self { began: self.began.min(now), detected: self.detected.min(now) };
    }
}

#[derive(Clone, Copy)]
struct VmRecovery {
    failure: Failure,
    /// Whether the VM has gone down for this failure.
    taken_out: bool,
    work: Work,
    /// When the fault that it is being restarted for would have passed.
    would_recover_at: Millis,
    started: bool,
}

impl VmRecovery {
    const CLOSED: Self = Self {
        failure: Failure::NONE,
        taken_out: false,
        work: Work { stopping: 0, booting: 0, opening: 0 },
        would_recover_at: NEVER,
        started: false,
    };

    /// Settles whether its restart was needless, now that the restart has had its effect.
    fn restart_was_needless(&mut self, now: Millis) -> bool {
        std::mem::replace(&mut self.would_recover_at, NEVER) < now && self.started
    }
}

#[derive(Clone, Default)]
struct ZoneRecoveries {
    /// Of the last new VM that began running.
    last_arrival: Work,
    /// Failures of VMs that were deleted, to be ended by the next new VMs.
    awaiting_replacement: VecDeque<Failure>,
}

pub(super) struct Recoveries {
    /// By `VmId::index`.
    cases: Vec<VmRecovery>,
    zones: Vec<ZoneRecoveries>,
    totals: RecoveryTotals,
    pub needless_restarts: u64,
    pub cancellations: u64,
}

impl Recoveries {
    pub fn new(group: &GroupSpec) -> Self {
        Self {
            cases: vec![VmRecovery::CLOSED; group.size as usize],
            zones: vec![ZoneRecoveries::default(); group.zones.len()],
            totals: RecoveryTotals::default(),
            needless_restarts: 0,
            cancellations: 0,
        }
    }

    pub fn finish(&self) -> RecoveryTotals {
        let open = self.cases.iter().filter(|case| case.failure.is_open()).count();
        let deleted: usize = self.zones.iter().map(|zone| zone.awaiting_replacement.len()).sum();
        RecoveryTotals { unfinished: (open + deleted) as u64, ..self.totals }
    }

    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        match event {
            SimEvent::Vm { vm, change: Change::Status(status), cause } => {
                self.on_status(vm, status, cause, now);
            }
            SimEvent::Vm { vm, change: Change::Serving(_), .. } => self.on_serving(vm, now),
            SimEvent::Vm { vm, change: Change::Health(healthy), .. } => {
                self.on_verdict(vm, healthy, now);
            }
            SimEvent::Restarting { vm, would_recover_at } => {
                let case = &mut self.cases[vm.index()];
                (case.would_recover_at, case.started) = (would_recover_at, false);
            }
            SimEvent::Retired { vm, reason } => self.on_retired(vm, reason, now),
            _ => {}
        }
    }

    #[inline(always)]
    fn on_status(&mut self, vm: VmSnapshot, status: Status, cause: Cause, now: Millis) {
        let (index, spent) = (vm.id.index(), now - vm.since);
        if status == Status::CreatingInstance {
            self.cases.resize(self.cases.len().max(index + 1), VmRecovery::CLOSED);
            self.cases[index] = VmRecovery::CLOSED;
            return;
        }
        let case = &mut self.cases[index];
        case.started |= status == Status::StartingInstance;
        match vm.status {
            Status::ClosingTraffic | Status::StoppingInstance | Status::UpdatingInstance => {
                case.work.stopping += spent;
            }
            Status::OpeningTraffic | Status::AwaitingWarmupDuration => case.work.opening += spent,
            Status::Stopped | Status::DeletingInstance | Status::Deleted => {}
            Status::RunningActual | Status::RunningOutdated => {
                let expires = matches!(cause, Cause::Ordered(Operation::Stop, Reason::Expired));
                let is_broken = case.failure.is_open() || expires || status == Status::Stopped;
                if is_broken && !status.is_running() && !case.taken_out {
                    case.failure.detect(now);
                    (case.taken_out, case.work) = (true, Work::default());
                }
                return;
            }
            _ => case.work.booting += spent,
        }
        if status.is_running() {
            self.on_running(VmSnapshot { status, since: now, ..vm }, now);
        }
    }

    #[inline(always)]
    fn on_running(&mut self, vm: VmSnapshot, now: Millis) {
        let case = &mut self.cases[vm.id.index()];
        self.needless_restarts += u64::from(case.restart_was_needless(now));
        if vm.is_new {
            let zone = &mut self.zones[vm.zone];
            zone.last_arrival = case.work;
            if let Some(failure) = zone.awaiting_replacement.pop_front() {
                self.totals.add(failure, case.work, now);
            }
        } else if vm.serving {
            self.on_serving(vm, now);
        }
    }

    #[inline(always)]
    fn on_serving(&mut self, vm: VmSnapshot, now: Millis) {
        if !vm.status.is_running() {
            return;
        }
        let case = &mut self.cases[vm.id.index()];
        if !vm.serving {
            case.failure.began = case.failure.began.min(now);
        } else if std::mem::take(&mut case.taken_out) {
            // With no check to wait for, a VM is called running while it still boots.
            case.work.booting += now - vm.since;
            self.totals.add(std::mem::replace(&mut case.failure, Failure::NONE), case.work, now);
        } else if case.failure.detected == NEVER {
            case.failure = Failure::NONE;
        }
    }

    #[inline(always)]
    fn on_verdict(&mut self, vm: VmSnapshot, healthy: bool, now: Millis) {
        let case = &mut self.cases[vm.id.index()];
        match (vm.status.is_running() && !case.taken_out, healthy, vm.serving) {
            (false, ..) => {}
            (true, false, _) => case.failure.detect(now),
            (true, true, false) => case.failure.detected = NEVER,
            (true, true, true) => case.failure = Failure::NONE,
        }
    }

    fn on_retired(&mut self, vm: VmSnapshot, reason: Reason, now: Millis) {
        let (case, zone) = (&mut self.cases[vm.id.index()], &mut self.zones[vm.zone]);
        self.cancellations += u64::from(vm.is_new);
        self.needless_restarts += u64::from(case.restart_was_needless(now));
        let mut failure = std::mem::replace(&mut case.failure, Failure::NONE);
        if failure.is_open() {
            failure.detect(now);
            match reason {
                Reason::Replaced => self.totals.add(failure, zone.last_arrival, now),
                Reason::Shrunk => {}
                _ => zone.awaiting_replacement.push_back(failure),
            }
        }
    }
}

impl RecoveryTotals {
    /// A replacement may have been on its way before the failure was seen; only the rest counts.
    #[inline(always)]
    fn add(&mut self, failure: Failure, work: Work, now: Millis) {
        let mut rest = now - failure.detected;
        let mut take = |spent: Millis| {
            let taken = spent.min(rest);
            rest -= taken;
            taken
        };
        self.opening_ms += take(work.opening);
        self.booting_ms += take(work.booting);
        self.stopping_ms += take(work.stopping);
        self.waiting_ms += rest;
        self.detecting_ms += failure.detected - failure.began;
        self.longest_ms = self.longest_ms.max(now - failure.began);
        self.finished += 1;
    }
}
