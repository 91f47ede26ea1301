//! The places that faults aim at, so that every setting meets the same ones.
//!
//! Slot i is in zone i modulo the number of zones. A zone's VMs that are neither new nor leaving
//! hold its lowest slots.

use super::vm::Vm;

pub(super) struct Slots {
    /// For each zone, the index of the VM in each of its places.
    holders: Vec<Vec<usize>>,
}

impl Slots {
    pub fn new(zones: usize) -> Self {
        Self { holders: vec![Vec::new(); zones] }
    }

    pub fn number(&self, zone: usize, place: usize) -> u32 {
        (place * self.holders.len() + zone) as u32
    }

    #[inline]
    pub fn zone(&self, slot: u32) -> usize {
        (slot % self.holders.len() as u32) as usize
    }

    #[inline]
    pub fn holder(&self, slot: u32) -> Option<usize> {
        self.holders[self.zone(slot)].get((slot / self.holders.len() as u32) as usize).copied()
    }

    pub fn held_in(&self, zone: usize) -> usize {
        self.holders[zone].len()
    }

    /// Gives a VM the lowest free slot of its zone, and says which that is.
    pub fn take(&mut self, vm: &mut Vm) -> u32 {
        let place = self.held_in(vm.zone);
        self.holders[vm.zone].push(vm.id.index());
        vm.place = Some(place);
        self.number(vm.zone, place)
    }

    /// The holder of the zone's highest slot moves in. After a replacement, that is the new VM.
    pub fn give_up(&mut self, vms: &mut [Vm], index: usize) {
        let Some(place) = vms[index].place.take() else { return };
        let holders = &mut self.holders[vms[index].zone];
        holders.swap_remove(place);
        if let Some(&moved) = holders.get(place) {
            vms[moved].place = Some(place);
        }
    }
}
