//! The way of a VM from status to status. A stage that is not configured is skipped.

use super::engine::Engine;
use super::probe::Prober;
use super::queue::VmTimer;
use super::random::Purpose;
use super::vm::Vm;
use super::{Change, Observer, Why};
use crate::model::{Millis, Status};
use crate::policy::{Observation, VmId};

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    /// One of the healthy VMs that a run starts with.
    pub(super) fn begin_running(&mut self, id: VmId) -> Vm<P> {
        let zone = id.index() % self.config.group.zones.len();
        let key = self.key.to(Purpose::FirstVms).with(id.number().into());
        let mut vm = Vm::new(id, zone, self.template, key, self.idle_watches.clone());
        (vm.is_new, vm.powered, vm.booted, vm.admitted) = (false, true, true, true);
        self.slots.take(id.index(), zone);
        self.level.existing += 1;
        self.level.powered += 1;
        self.update_app(&mut vm);
        self.enter(&mut vm, Status::RunningActual, Why::Because("the run begins"));
        self.begin_first_life(&mut vm);
        self.begin_probing_healthy(&mut vm);
        vm
    }

    #[inline(always)]
    pub(super) fn enter(&mut self, vm: &mut Vm<P>, status: Status, why: Why) {
        self.report(vm, Change::Status(status), why);
        vm.status = status;
        self.update_route(vm);
    }

    /// Enters a status that takes one of the scenario's timings.
    #[inline(always)]
    pub(super) fn begin_stage(&mut self, vm: &mut Vm<P>, status: Status, why: Why) {
        self.enter(vm, status, why);
        let timings = &self.config.timings;
        let (purpose, timing) = match status {
            Status::CreatingInstance => (Purpose::Create, &timings.create),
            Status::StartingInstance => (Purpose::Start, &timings.start),
            Status::ClosingTraffic => (Purpose::Drain, &timings.drain),
            Status::StoppingInstance => (Purpose::Stop, &timings.stop),
            Status::UpdatingInstance => (Purpose::Update, &timings.update),
            _ => (Purpose::Delete, &timings.delete),
        };
        match vm.cycle.draw(purpose, timing) {
            0 => self.finish_stage(vm),
            length => self.set_timer(vm, VmTimer::Stage, self.now + length),
        }
    }

    pub(super) fn finish_stage(&mut self, vm: &mut Vm<P>) {
        match vm.status {
            Status::CreatingInstance | Status::StartingInstance => self.power_on(vm),
            Status::StoppingInstance => self.come_to_rest(vm, "it has shut down"),
            Status::UpdatingInstance => self.come_to_rest(vm, "it is on the current template"),
            Status::AwaitingStartupDuration => self.check_health(vm, "startup_duration is over"),
            Status::AwaitingWarmupDuration => self.arrive(vm, "it has warmed up"),
            Status::ClosingTraffic => {
                self.begin_stage(
                    vm,
                    Status::StoppingInstance,
                    Why::Because("its traffic has drained"),
                );
            }
            Status::CheckingHealth | Status::OpeningTraffic => {
                vm.relapses.miss_deadline(vm.status, self.now);
                self.tell(vm, Observation::MissedDeadline);
            }
            _ => {
                self.level.existing -= 1;
                self.reach(vm, Status::Deleted, "it is gone", None);
            }
        }
    }

    /// Enters a status, lets the policy see it, and stays for `limit` at most.
    #[inline(always)]
    fn reach(
        &mut self,
        vm: &mut Vm<P>,
        status: Status,
        cause: &'static str,
        limit: Option<Millis>,
    ) {
        self.enter(vm, status, Why::Because(cause));
        self.tell(vm, Observation::Status(status));
        match limit {
            Some(limit) => self.set_timer(vm, VmTimer::Stage, self.now + limit),
            None => vm.cancel(&[VmTimer::Stage]),
        }
    }

    #[inline(always)]
    fn power_on(&mut self, vm: &mut Vm<P>) {
        (vm.powered, vm.powered_at) = (true, self.now as i64);
        self.level.powered += 1;
        match vm.cycle.draw(Purpose::Boot, &self.config.timings.boot) {
            _ if vm.template.broken => {}
            0 => vm.booted = true,
            boot => self.set_timer(vm, VmTimer::Boot, self.now + boot),
        }
        vm.app = self.app_of(vm);
        self.begin_life(vm);
        let cause = "it is powered on";
        match self.config.group.startup_duration {
            0 => self.check_health(vm, cause),
            wait => self.reach(vm, Status::AwaitingStartupDuration, cause, Some(wait)),
        }
    }

    pub(super) fn finish_boot(&mut self, vm: &mut Vm<P>) {
        vm.booted = true;
        self.update_app(vm);
    }

    #[inline(always)]
    fn check_health(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        let group = &self.config.group;
        if group.health_checks.is_empty() {
            return self.open_traffic(vm, cause);
        }
        self.reach(vm, Status::CheckingHealth, cause, group.max_checking_health_duration);
        self.begin_health_checks(vm);
    }

    #[inline(always)]
    pub(super) fn open_traffic(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        let Some(balancer) = &self.config.group.balancer else { return self.warm_up(vm, cause) };
        vm.admitted |= !balancer.checks;
        self.reach(vm, Status::OpeningTraffic, cause, balancer.max_opening_traffic_duration);
        if !balancer.checks {
            return self.warm_up(vm, "the balancer has no check, and admits it at once");
        }
        self.begin_balancer_check(vm);
        if balancer.ignore_health_checks {
            self.warm_up(vm, "the group ignores the balancer's check");
        }
    }

    #[inline(always)]
    pub(super) fn warm_up(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        match self.config.group.auto_scale.as_ref().map_or(0, |scaling| scaling.warmup_duration) {
            0 => self.arrive(vm, cause),
            wait => self.reach(vm, Status::AwaitingWarmupDuration, cause, Some(wait)),
        }
    }

    #[inline(always)]
    fn arrive(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        vm.relapses.arrive(self.now);
        if vm.failing_checks > 0 {
            vm.relapses.fail(self.now);
        }
        if std::mem::take(&mut vm.is_new) {
            self.calendar.cover(self.slots.take(vm.index(), vm.zone) + 1, self.now);
        }
        if vm.template.version == self.template.version {
            self.reach(vm, Status::RunningActual, cause, None);
        } else {
            self.reach(vm, Status::RunningOutdated, cause, None);
        }
    }

    /// The group learns that a VM has lost its power.
    pub(super) fn find_down(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        vm.end_probing();
        vm.cycle = vm.next_attempt();
        self.come_to_rest(vm, cause);
    }

    #[inline(always)]
    fn come_to_rest(&mut self, vm: &mut Vm<P>, cause: &'static str) {
        self.reach(vm, Status::Stopped, cause, None);
        vm.cancel(&[VmTimer::Poll, VmTimer::Expiry]);
        self.power_off(vm);
        self.cure_by_restart(vm);
    }

    #[inline(always)]
    pub(super) fn power_off(&mut self, vm: &mut Vm<P>) {
        self.level.powered -= u32::from(vm.powered);
        (vm.powered, vm.booted) = (false, false);
        vm.cancel(&[VmTimer::Boot, VmTimer::PowerCut]);
    }
}
