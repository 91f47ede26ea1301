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

    pub fn start(&mut self, vm: VmId) {
        self.go_on(Operation::Start, vm, Stage::Starting);
    }

    #[inline(always)]
    pub fn stop(&mut self, vm: VmId, becomes: Class, reason: Reason) {
        let mut entry = self.group.entry(vm);
        entry.vm.down_reason = reason;
        // A VM that was not broken before has been since it expired.
        let expiry = entry.vm.pending.filter(|(pending, _)| *pending == PendingOperation::Stop);
        entry.set_class(becomes, expiry.map_or(0, |(_, at)| at));
        entry.set_stage(Stage::Stopping);
        self.actions.push(Action { operation: Operation::Stop, vm, zone: entry.vm.zone, reason });
    }

    pub fn apply_template(&mut self, vm: VmId) {
        let mut entry = self.group.entry(vm);
        entry.vm.outdated = None;
        entry.set_stage(Stage::Updating);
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
        self.go_on(Operation::Delete, vm, Stage::Deleting);
    }

    /// Orders what follows a stop, for the same reason.
    #[inline(always)]
    fn go_on(&mut self, operation: Operation, vm: VmId, stage: Stage) {
        let mut entry = self.group.entry(vm);
        entry.set_stage(stage);
        let (zone, reason) = (entry.vm.zone, entry.vm.down_reason);
        self.actions.push(Action { operation, vm, zone, reason });
    }

    fn give(&mut self, operation: Operation, vm: VmId, reason: Reason) {
        let zone = self.group.vms[vm.index()].zone;
        self.actions.push(Action { operation, vm, zone, reason });
    }
}
