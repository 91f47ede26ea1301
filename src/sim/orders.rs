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
    pub(super) fn carry_out(&mut self, action: &Action, vms: &mut Vec<Vm<P>>) {
        if action.operation == Operation::Create {
            self.add_vm(action, vms);
        }
        let vm = &mut vms[action.vm.index()];
        let why = Why::Ordered(action.operation, action.reason);
        match action.operation {
            Operation::Create => self.begin_stage(vm, Status::CreatingInstance, why),
            Operation::Start => self.begin_stage(vm, Status::StartingInstance, why),
            Operation::Stop => self.stop(vm, action.reason),
            Operation::Retire => self.retire(vm, action.reason),
            Operation::Update => {
                vm.template = self.template;
                self.begin_stage(vm, Status::UpdatingInstance, why);
            }
            Operation::Delete => {
                vm.cancel(&VmTimer::ALL);
                self.begin_stage(vm, Status::DeletingInstance, why);
            }
        }
    }

    #[inline(always)]
    fn stop(&mut self, vm: &mut Vm<P>, reason: Reason) {
        if matches!(reason, Reason::Unhealthy) && !vm.leaving {
            let well_at = self.well_by_itself_at(vm);
            self.observer.note(self.now, Note::Restarting { vm: vm.id, well_at });
        }
        vm.end_probing();
        vm.cancel(&[VmTimer::Stage, VmTimer::Boot, VmTimer::Poll, VmTimer::Expiry]);
        vm.cycle = vm.next_attempt();
        let why = Why::Ordered(Operation::Stop, reason);
        if self.config.group.balancer.is_some() && vm.route != Route::Detached {
            self.begin_stage(vm, Status::ClosingTraffic, why);
        } else {
            self.begin_stage(vm, Status::StoppingInstance, why);
        }
    }

    fn add_vm(&mut self, action: &Action, vms: &mut Vec<Vm<P>>) {
        let growth = &mut self.growth[action.zone];
        let mut relapses = growth.relapses.handed_down(self.now);
        let cycle = match action.reason {
            Reason::ReplacesBroken(old) | Reason::ReplacesOutdated(old) => {
                let old = &mut vms[old.index()];
                relapses = relapses.or_worse(old.relapses);
                old.next_attempt()
            }
            _ => {
                growth.created += 1;
                self.key.to(Purpose::Growth).with(action.zone as u64).with(growth.created)
            }
        };
        let mut vm =
            Vm::new(action.vm, action.zone, self.template, cycle, self.idle_watches.clone());
        vm.relapses = relapses;
        self.level.existing += 1;
        match vms.get_mut(vm.index()) {
            Some(deleted) => *deleted = vm,
            None => vms.push(vm),
        }
    }

    fn retire(&mut self, vm: &mut Vm<P>, reason: Reason) {
        self.slots.give_up(vm.index());
        vm.leaving = true;
        if matches!(reason, Reason::MissedDeadline | Reason::Unhealthy) {
            self.growth[vm.zone].relapses = vm.relapses;
        }
        self.observer.note(self.now, Note::Retired { vm: vm.id, zone: vm.zone, reason });
    }
}
