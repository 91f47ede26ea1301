//! What the group is told.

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
        match observation {
            Observation::Status(status) => self.observe_status(vm, status, now),
            Observation::Healthy | Observation::Unhealthy => {
                self.vms[vm.index()].healthy = observation == Observation::Healthy;
                self.classify_if_running(vm, now);
            }
            Observation::Expired | Observation::MissedDeadline => {
                let record = &mut self.vms[vm.index()];
                record.expired |= observation == Observation::Expired;
                record.overdue |=
                    observation == Observation::MissedDeadline && record.stage == Stage::Verifying;
                self.update_pending(vm, Some(now));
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
        let outdated = &mut self.vms[id.index()].outdated;
        *outdated = action.and((*outdated).max(action));
        self.classify_if_running(id, 0);
        self.update_pending(id, None);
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

    #[inline(always)]
    fn observe_status(&mut self, id: VmId, status: Status, now: u64) {
        let vm = &mut self.vms[id.index()];
        let coming_up = matches!(vm.stage, Stage::Creating | Stage::Starting | Stage::Verifying);
        match status {
            Status::AwaitingStartupDuration
            | Status::CheckingHealth
            | Status::OpeningTraffic
            | Status::AwaitingWarmupDuration
                if coming_up =>
            {
                vm.overdue = false;
                self.set_stage(id, Stage::Verifying);
            }
            Status::RunningActual | Status::RunningOutdated if coming_up => {
                self.on_running(id, now)
            }
            Status::Stopped if vm.stage != Stage::Deleting => self.on_stopped(id, now),
            Status::Deleted => self.remove_vm(id),
            // The group recorded the other statuses when it gave the order.
            _ => {}
        }
    }

    #[inline(always)]
    fn on_running(&mut self, id: VmId, now: u64) {
        let vm = &mut self.vms[id.index()];
        vm.overdue = false;
        if vm.class == Class::New {
            let zone = &mut self.zones[vm.zone];
            zone.recreating = zone.recreating.saturating_sub(1);
        }
        let class = vm.class_when_running(&self.settings);
        self.set_class(id, class, now);
        self.set_stage(id, Stage::Running);
    }

    #[inline(always)]
    fn on_stopped(&mut self, id: VmId, now: u64) {
        let vm = &mut self.vms[id.index()];
        (vm.healthy, vm.expired, vm.overdue) = (true, false, false);
        if !matches!(vm.stage, Stage::Stopping | Stage::Stopped | Stage::Updating) {
            vm.down_reason = Reason::FoundDown;
            if vm.class != Class::New {
                self.set_class(id, Class::Recovering, now);
            }
        }
        self.set_stage(id, Stage::Stopped);
    }

    #[inline(always)]
    fn classify_if_running(&mut self, id: VmId, now: u64) {
        let vm = &self.vms[id.index()];
        if vm.stage == Stage::Running {
            self.set_class(id, vm.class_when_running(&self.settings), now);
        }
    }
}
