//! Gives an order, and records it in the group so that the rest of the pass counts it.

use super::vm::{Class, PendingOperation, Stage};
use super::{Action, Group, Operation, Reason, VmId};

pub(super) struct Orders<'a> {
    pub group: &'a mut Group,
    pub actions: &'a mut Vec<Action>,
}

impl Orders<'_> {
    pub fn create(&mut self, zone: usize, reason: Reason) {
        let vm = self.group.add_vm(zone, Stage::Creating, Class::New);
        self.give(Operation::Create, vm, reason);
    }

    #[inline]
    pub fn start(&mut self, vm: VmId) {
        self.group.set_stage(vm, Stage::Starting);
        self.give(Operation::Start, vm, self.group.vms[vm.index()].down_reason);
    }

    #[inline(always)]
    pub fn stop(&mut self, id: VmId, becomes: Class, reason: Reason) {
        let vm = &mut self.group.vms[id.index()];
        vm.down_reason = reason;
        // A VM that was not broken before has been since it expired.
        let since = vm
            .pending
            .filter(|(pending, _)| *pending == PendingOperation::Stop)
            .map_or(0, |(_, at)| at);
        self.group.set_class(id, becomes, since);
        self.group.set_stage(id, Stage::Stopping);
        self.give(Operation::Stop, id, reason);
    }

    pub fn apply_template(&mut self, vm: VmId) {
        self.group.vms[vm.index()].outdated = None;
        self.group.set_stage(vm, Stage::Updating);
        self.give(Operation::Update, vm, Reason::Outdated);
    }

    /// Needs a stop permit if the VM's stage needs a stop.
    pub fn remove(&mut self, id: VmId, reason: Reason) {
        self.group.mark_leaving(id);
        self.give(Operation::Retire, id, reason);
        let vm = &mut self.group.vms[id.index()];
        vm.down_reason = reason;
        if vm.stage.needs_a_stop() {
            self.stop(id, Class::Leaving, reason);
        } else if vm.stage != Stage::Stopping {
            self.delete(id);
        }
    }

    /// Removes a VM in place of restarting it. Until its replacement is running, the two hold the
    /// `max_unavailable` budget as one restart would.
    pub fn recreate(&mut self, id: VmId, reason: Reason) {
        let vm = &self.group.vms[id.index()];
        let (zone, was_member) = (vm.zone, vm.class != Class::New);
        self.remove(id, reason);
        let zone = &mut self.group.zones[zone];
        zone.recreating = (zone.recreating + u32::from(was_member)).min(zone.vacancies());
    }

    pub fn delete(&mut self, vm: VmId) {
        self.group.set_stage(vm, Stage::Deleting);
        self.give(Operation::Delete, vm, self.group.vms[vm.index()].down_reason);
    }

    #[inline]
    fn give(&mut self, operation: Operation, vm: VmId, reason: Reason) {
        let zone = self.group.vms[vm.index()].zone;
        self.actions.push(Action { operation, vm, zone, reason });
    }
}
