//! The places that faults aim at, so that every setting meets the same ones.
//!
//! Slot i is in zone i modulo the number of zones. A zone's VMs that are neither new nor leaving
//! hold its lowest slots.

pub(in crate::sim) struct Slots {
    zones: u32,
    /// By slot.
    holders: Vec<Option<u32>>,
    /// By VM.
    slots: Vec<Option<u32>>,
    /// By zone.
    held: Vec<u32>,
}

impl Slots {
    pub fn new(zones: usize) -> Self {
        Self { zones: zones as u32, holders: Vec::new(), slots: Vec::new(), held: vec![0; zones] }
    }

    pub fn zones(&self) -> usize {
        self.held.len()
    }

    /// One more than the highest slot that was ever held.
    pub fn count(&self) -> u32 {
        self.holders.len() as u32
    }

    /// The `nth` lowest slot of a zone.
    pub fn number(&self, zone: usize, nth: u32) -> u32 {
        nth * self.zones + zone as u32
    }

    pub fn zone(&self, slot: u32) -> usize {
        (slot % self.zones) as usize
    }

    pub fn holder(&self, slot: u32) -> Option<usize> {
        self.holders.get(slot as usize).copied().flatten().map(|vm| vm as usize)
    }

    pub fn of(&self, vm: usize) -> Option<u32> {
        self.slots.get(vm).copied().flatten()
    }

    pub fn held_in(&self, zone: usize) -> u32 {
        self.held[zone]
    }

    /// Gives a VM the lowest free slot of its zone.
    pub(super) fn take(&mut self, vm: usize, zone: usize) {
        let slot = self.number(zone, self.held[zone]);
        self.held[zone] += 1;
        self.holders.resize(self.holders.len().max(slot as usize + 1), None);
        self.slots.resize(self.slots.len().max(vm + 1), None);
        (self.holders[slot as usize], self.slots[vm]) = (Some(vm as u32), Some(slot));
    }

    /// The holder of the zone's highest slot moves in. After a replacement, that is the new VM.
    pub(super) fn release(&mut self, vm: usize) {
        let Some(slot) = self.of(vm) else { return };
        let zone = self.zone(slot);
        self.held[zone] -= 1;
        let highest = self.number(zone, self.held[zone]) as usize;
        self.holders.swap(slot as usize, highest);
        if let Some(moved) = self.holder(slot) {
            self.slots[moved] = Some(slot);
        }
        (self.holders[highest], self.slots[vm]) = (None, None);
    }
}
