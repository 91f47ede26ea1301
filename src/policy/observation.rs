//! What the group is told.

use super::entry::Entry;
use super::vm::{Class, Stage};
use super::{Group, Reason, Status, UpdateAction, VmId, ZoneState};

/// Something that has been seen of a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Observation {
    /// It has entered this status. A VM found crashed or in error is [`Status::Stopped`].
    Status(Status),
    /// The group's health checks now all pass.
    Healthy,
    /// One of the group's health checks has reached its unhealthy threshold.
    Unhealthy,
    /// It is preemptible, and the time has come to stop it.
    Expired,
    /// It has been in CHECKING_HEALTH or OPENING_TRAFFIC for longer than the deadline.
    MissedDeadline,
}

impl Group {
    /// Records an observation. One about a deleted VM is ignored.
    ///
    /// `now` is in any unit. It only decides which VM has been broken the longest.
    #[inline(always)]
    pub fn observe(&mut self, vm: VmId, observation: Observation, now: u64) {
        if self.find(vm).is_none() {
            return;
        }
        let mut entry = self.entry(vm);
        match observation {
            Observation::Status(Status::Deleted) => self.remove_vm(vm),
            Observation::Status(status) => entry.observe_status(status, now),
            Observation::Healthy | Observation::Unhealthy => {
                entry.vm.healthy = observation == Observation::Healthy;
                entry.classify_if_running(now);
            }
            Observation::Expired | Observation::MissedDeadline => {
                entry.vm.expired |= observation == Observation::Expired;
                entry.vm.overdue |= observation == Observation::MissedDeadline
                    && entry.vm.stage == Stage::Verifying;
                entry.update_pending(Some(now));
            }
        }
    }

    /// Makes every VM that exists outdated.
    pub fn change_template(&mut self, action: UpdateAction) {
        for id in self.vms().collect::<Vec<_>>() {
            self.set_outdated(id, Some(action));
        }
    }

    /// Makes one VM outdated or, with no action, up to date again, as after a rollback.
    pub(crate) fn set_outdated(&mut self, id: VmId, action: Option<UpdateAction>) {
        let mut entry = self.entry(id);
        entry.vm.outdated = action.and(entry.vm.outdated.max(action));
        entry.classify_if_running(0);
        entry.update_pending(None);
    }

    /// Records whether a zone, counted from 0 in listed order, can power VMs on.
    ///
    /// # Panics
    /// If the group has no such zone.
    pub fn set_zone_state(&mut self, zone: usize, state: ZoneState) {
        self.zones[zone].state = state;
    }

    /// While a group is paused, nothing is decided for it.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }
}

impl Entry<'_> {
    #[inline(always)]
    fn observe_status(&mut self, status: Status, now: u64) {
        let stage = self.vm.stage;
        let coming_up = matches!(stage, Stage::Creating | Stage::Starting | Stage::Verifying);
        match status {
            Status::AwaitingStartupDuration
            | Status::CheckingHealth
            | Status::OpeningTraffic
            | Status::AwaitingWarmupDuration
                if coming_up =>
            {
                self.vm.overdue = false;
                self.set_stage(Stage::Verifying);
            }
            Status::RunningActual | Status::RunningOutdated if coming_up => self.on_running(now),
            Status::Stopped if stage != Stage::Deleting => self.on_stopped(now),
            // The group recorded the other statuses when it gave the order.
            _ => {}
        }
    }

    #[inline(always)]
    fn on_running(&mut self, now: u64) {
        self.vm.overdue = false;
        if self.vm.class == Class::New {
            let zone = self.zone();
            zone.recreating = zone.recreating.saturating_sub(1);
        }
        self.set_class(self.vm.class_when_running(self.settings), now);
        self.set_stage(Stage::Running);
    }

    #[inline(always)]
    fn on_stopped(&mut self, now: u64) {
        (self.vm.healthy, self.vm.expired, self.vm.overdue) = (true, false, false);
        if !matches!(self.vm.stage, Stage::Stopping | Stage::Stopped | Stage::Updating) {
            self.vm.down_reason = Reason::FoundDown;
            if self.vm.class != Class::New {
                self.set_class(Class::Recovering, now);
            }
        }
        self.set_stage(Stage::Stopped);
    }

    #[inline(always)]
    fn classify_if_running(&mut self, now: u64) {
        if self.vm.stage == Stage::Running {
            self.set_class(self.vm.class_when_running(self.settings), now);
        }
    }
}
