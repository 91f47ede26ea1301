//! Changes one VM's record, and keeps the group's counts and its zone's queues in step with it.

use super::queue::QueueKey;
use super::vm::{Class, PendingOperation, Stage, VmRecord};
use super::zone::Zone;
use super::{Group, Settings, VmId};

/// Of the whole group's VMs.
#[derive(Clone, Debug, Default)]
pub(super) struct Counts {
    pub in_stage: [u32; Stage::COUNT],
    pub in_class: [u32; Class::COUNT],
    pub with_pending: [u32; PendingOperation::COUNT],
    pub with_any_pending: u32,
}

/// A VM that has been looked up once, for any number of changes.
pub(super) struct Entry<'a> {
    pub vm: &'a mut VmRecord,
    pub settings: &'a Settings,
    zones: &'a mut Vec<Zone>,
    counts: &'a mut Counts,
}

impl Group {
    #[inline(always)]
    pub(super) fn entry(&mut self, id: VmId) -> Entry<'_> {
        let Self { vms, settings, zones, counts, .. } = self;
        Entry { vm: &mut vms[id.index()], settings, zones, counts }
    }
}

impl Entry<'_> {
    #[inline(always)]
    pub fn zone(&mut self) -> &mut Zone {
        &mut self.zones[self.vm.zone]
    }

    /// Moves it to the queue of another class. If that breaks it, it has been broken since `now`.
    #[inline(always)]
    pub fn set_class(&mut self, class: Class, now: u64) {
        let (old, old_key) = (self.vm.class, self.vm.queue_key());
        let rank = match (old.is_broken(), class.is_broken()) {
            (_, false) => 0,
            (false, true) => now,
            (true, true) => old_key.rank,
        };
        (self.vm.class, self.vm.broken_since) = (class, rank);
        self.counts.in_class[old as usize] -= 1;
        self.counts.in_class[class as usize] += 1;
        let queues = &mut self.zone().classes;
        if let Some(queue) = queues.get_mut(old as usize) {
            queue.remove(old_key);
        }
        if let Some(queue) = queues.get_mut(class as usize) {
            queue.insert(QueueKey { rank, ..old_key });
        }
    }

    /// Set the class first: the pending operation depends on both.
    #[inline(always)]
    pub fn set_stage(&mut self, stage: Stage) {
        self.counts.in_stage[self.vm.stage as usize] -= 1;
        self.counts.in_stage[stage as usize] += 1;
        self.vm.stage = stage;
        self.update_pending(None);
    }

    /// Puts it in the queue for the operation that it now needs, at `rank` if one is given. Otherwise
    /// it keeps its place, or joins with the longest broken first.
    #[inline(always)]
    pub fn update_pending(&mut self, rank: Option<u64>) {
        let Self { vm, settings, zones, counts } = self;
        let pending = vm.next_operation(settings);
        if pending == vm.pending.map(|(pending, _)| pending) {
            return;
        }
        let queues = &mut zones[vm.zone].operations;
        if let Some((old, rank)) = vm.pending.take() {
            queues[old as usize].remove(QueueKey { rank, vm: vm.id });
            counts.with_pending[old as usize] -= 1;
            counts.with_any_pending -= 1;
        }
        if let Some(pending) = pending {
            let usual = if vm.class.is_broken() { vm.queue_key() } else { QueueKey::last(vm.id) };
            let rank = rank.unwrap_or(usual.rank);
            queues[pending as usize].insert(QueueKey { rank, vm: vm.id });
            counts.with_pending[pending as usize] += 1;
            counts.with_any_pending += 1;
            vm.pending = Some((pending, rank));
        }
    }
}
