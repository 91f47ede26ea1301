//! The cloud carries out what the policy has ordered.

use super::engine::Engine;
use super::probe::Prober;
use super::queue::VmTimer;
use super::random::Purpose;
use super::vm::{Route, Vm};
use super::{Note, Observer, Why};
use crate::model::Status;
use crate::policy::{Action, Operation, Reason};

impl<O: Observer, P: Prober> Engine<'_, O, P> {
    #[inline(always)]
    pub(super) fn carry_out(&mut self, action: Action) {
        let (vm, why) = (action.vm.index(), Why::Ordered(action.operation, action.reason));
        match action.operation {
            Operation::Start => self.begin_stage(vm, Status::StartingInstance, why),
            Operation::Stop => self.stop(vm, action.reason),
            Operation::Create => self.create(action),
            Operation::Retire => self.retire(vm, action.reason),
            Operation::Update => {
                self.vms[vm].template = self.template;
                self.begin_stage(vm, Status::UpdatingInstance, why);
            }
            Operation::Delete => {
                self.vms[vm].cancel(&VmTimer::ALL);
                self.begin_stage(vm, Status::DeletingInstance, why);
            }
        }
    }

    #[inline(always)]
    fn stop(&mut self, index: usize, reason: Reason) {
        if reason == Reason::Unhealthy && !self.vms[index].leaving {
            let (vm, well_at) = (self.vms[index].id, self.well_by_itself_at(index));
            self.observer.note(self.now, Note::Restarting { vm, well_at });
        }
        self.end_probing(index);
        let vm = &mut self.vms[index];
        vm.cancel(&[VmTimer::Stage, VmTimer::Boot, VmTimer::Poll, VmTimer::Expiry]);
        vm.cycle = vm.next_attempt();
        let drains = self.world.group.balancer.is_some() && vm.route != Route::Detached;
        let status = if drains { Status::ClosingTraffic } else { Status::StoppingInstance };
        self.begin_stage(index, status, Why::Ordered(Operation::Stop, reason));
    }

    fn create(&mut self, Action { vm: id, zone, reason, .. }: Action) {
        let (grown, given_up_on) = &mut self.growth[zone];
        let mut relapses = given_up_on.handed_down(self.now);
        let cycle = match reason {
            Reason::ReplacesBroken(old) | Reason::ReplacesOutdated(old) => {
                let old = &mut self.vms[old.index()];
                relapses = relapses.or_worse(old.relapses);
                old.next_attempt()
            }
            _ => {
                *grown += 1;
                self.key.to(Purpose::Growth).with(zone as u64).with(*grown)
            }
        };
        let mut vm = Vm::new(id, zone, self.template, cycle);
        vm.relapses = relapses;
        self.admit_to_books(vm);
        self.begin_stage(
            id.index(),
            Status::CreatingInstance,
            Why::Ordered(Operation::Create, reason),
        );
    }

    fn retire(&mut self, index: usize, reason: Reason) {
        self.slots.give_up(&mut self.vms, index);
        let vm = &mut self.vms[index];
        vm.leaving = true;
        if matches!(reason, Reason::MissedDeadline | Reason::Unhealthy) {
            self.growth[vm.zone].1 = vm.relapses;
        }
        self.observer.note(self.now, Note::Retired { vm: vm.id, zone: vm.zone, reason });
    }

    pub(super) fn admit_to_books(&mut self, vm: Vm) {
        self.level.existing += 1;
        match self.vms.get_mut(vm.id.index()) {
            Some(deleted) => *deleted = vm,
            None => {
                self.vms.push(vm);
                self.watches.make_room();
            }
        }
    }
}
