//! The group as the policy knows it, indexed so that a pass never looks at a fit VM.

use super::entry::Counts;
use super::shares::Move;
use super::vm::{Class, PendingOperation, Stage, VmRecord};
use super::zone::Zone;
use super::{Healing, Settings, VmId};

/// What has been observed of a group, and what has been ordered for it.
#[derive(Clone, Debug)]
pub struct Group {
    pub(super) settings: Settings,
    pub(super) target: u32,
    pub(super) zones: Vec<Zone>,
    pub(super) paused: bool,
    /// By `VmId::index`.
    pub(super) vms: Vec<VmRecord>,
    /// Indexes of deleted VMs.
    free: Vec<usize>,
    next_number: u32,
    pub(super) counts: Counts,
    /// Whether any zone has more staying VMs than its share, and whether any has fewer.
    pub(super) overfull: bool,
    pub(super) underfull: bool,
    /// Whether shares that differ by more than one are to be evened out, and whether any do.
    pub(super) evens_out: bool,
    pub(super) uneven: bool,
    /// A place that waits for its new VM. Meanwhile it is in the shares of both its zones.
    pub(super) moving: Option<Move>,
}

impl Group {
    /// A group of `size` healthy, running VMs, spread over its zones in turn.
    ///
    /// # Panics
    /// If `zones` is 0.
    pub fn running(settings: Settings, size: u32, zones: usize) -> Self {
        assert!(zones > 0, "a group needs a zone");
        let mut group = Self {
            settings,
            target: size,
            zones: vec![Zone::default(); zones],
            paused: false,
            vms: Vec::with_capacity(size as usize),
            free: Vec::new(),
            next_number: 0,
            counts: Counts::default(),
            overfull: false,
            underfull: false,
            evens_out: settings.healing == Healing::RestartFirst && !settings.auto_scaled,
            uneven: false,
            moving: None,
        };
        for zone in (0..zones).cycle().take(size as usize) {
            group.zones[zone].share += 1;
            group.add_vm(zone, Stage::Running, Class::Fit);
        }
        group
    }

    /// The number of VMs that the group aims to have.
    pub fn target(&self) -> u32 {
        self.target
    }

    /// The VMs that exist, leaving ones included.
    pub fn vms(&self) -> impl Iterator<Item = VmId> {
        self.vms.iter().filter(|vm| vm.stage != Stage::Gone).map(|vm| vm.id)
    }

    /// The zone of a VM, counted from 0 in listed order, or `None` once it is deleted.
    pub fn zone_of(&self, vm: VmId) -> Option<usize> {
        self.find(vm).map(|vm| vm.zone)
    }

    pub(super) fn find(&self, id: VmId) -> Option<&VmRecord> {
        self.vms.get(id.index()).filter(|vm| vm.id == id && vm.stage != Stage::Gone)
    }

    pub(super) fn existing(&self) -> u32 {
        (self.vms.len() - self.free.len()) as u32
    }

    pub(super) fn in_stage(&self, stage: Stage) -> u32 {
        self.counts.in_stage[stage as usize]
    }

    pub(super) fn has(&self, class: Class) -> bool {
        self.counts.in_class[class as usize] > 0
    }

    /// Whether it has exactly the VMs that its shares ask for, and all of them are fit.
    pub(super) fn is_at_rest(&self) -> bool {
        !self.overfull
            && !self.underfull
            && self.existing() == self.target
            && self.counts.in_class[Class::Fit as usize] == self.target
    }

    /// If not, no step of a pass has anything to do.
    #[inline(always)]
    pub(super) fn may_have_work(&self) -> bool {
        self.has(Class::Failed)
            || self.counts.with_any_pending > 0
            || self.overfull
            || self.underfull
            || self.uneven
            || self.moving.is_some()
            || self.has(Class::Outdated)
            || self.may_expand()
    }

    /// Whether it has a VM for which an extra one may be created.
    pub(super) fn may_expand(&self) -> bool {
        self.settings.max_expansion > 0
            && (self.has(Class::Failed)
                || self.has(Class::Outdated)
                || self.has(Class::Recovering) && self.settings.healing == Healing::Race)
    }

    pub(super) fn has_pending(&self, pending: PendingOperation) -> bool {
        self.counts.with_pending[pending as usize] > 0
    }

    pub(super) fn add_vm(&mut self, zone: usize, stage: Stage, class: Class) -> VmId {
        let index = self.free.pop().unwrap_or(self.vms.len());
        let id = VmId::new(self.next_number, index);
        self.next_number += 1;
        let vm = VmRecord::new(id, zone, stage, class);
        self.zones[zone].staying.insert(id);
        if let Some(queue) = self.zones[zone].classes.get_mut(class as usize) {
            queue.insert(vm.queue_key());
        }
        self.counts.in_stage[stage as usize] += 1;
        self.counts.in_class[class as usize] += 1;
        match self.vms.get_mut(index) {
            Some(deleted) => *deleted = vm,
            None => self.vms.push(vm),
        }
        self.update_balance();
        id
    }

    /// Marks a VM as leaving.
    pub(super) fn mark_leaving(&mut self, id: VmId) {
        let mut entry = self.entry(id);
        entry.set_class(Class::Leaving, 0);
        entry.zone().staying.remove(&id);
        self.update_balance();
    }

    /// To be called when a zone's staying VMs or its share have changed.
    pub(super) fn update_balance(&mut self) {
        self.overfull = self.zones.iter().any(|zone| zone.staying() > zone.share);
        self.underfull = self.zones.iter().any(|zone| zone.staying() < zone.share);
    }

    pub(super) fn remove_vm(&mut self, id: VmId) {
        self.mark_leaving(id);
        self.entry(id).set_stage(Stage::Gone);
        self.counts.in_class[Class::Leaving as usize] -= 1;
        self.free.push(id.index());
    }
}
