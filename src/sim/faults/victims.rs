//! Which VMs an occurrence of a fault hits, and for how long.

use super::Occurrence;
use super::calendar::peak_hazard;
use crate::model::{Fault, Millis, Trigger, Victims};
use crate::sim::fleet::{Slots, Vm};
use crate::sim::random::Purpose;

impl Occurrence<'_> {
    pub fn lasts(&self, fault: &Fault) -> Option<Millis> {
        fault.lasts.as_ref().map(|lasts| self.key.draw(Purpose::Lasts, lasts))
    }

    /// Whether it hits the VM in its own slot. Under a hazard, candidates come at the peak rate,
    /// and this thins them to the rate at the VM's age.
    pub fn hits(&self, fault: &Fault, vm: &Vm, now: Millis) -> bool {
        let is_in_zone = fault.zone.is_none_or(|zone| zone == vm.zone);
        let Trigger::Hazard(steps) = &self.event.trigger else { return is_in_zone };
        let step = steps.iter().find(|step| vm.age(now) < step.until);
        let rate = step.map_or(0.0, |step| step.per_hour);
        is_in_zone && self.key.to(Purpose::Age).fraction() * peak_hazard(steps) < rate
    }

    /// The slots that a fault of the whole group aims at, in order. Each slot has a random number
    /// of its own, so a larger share or count hits the same slots and more.
    pub fn slots(
        &self,
        fault: &Fault,
        slots: &Slots,
        share_of: &impl Fn(usize) -> u32,
    ) -> Vec<u32> {
        let in_scope = |zone: &usize| fault.zone.is_none_or(|only| only == *zone);
        let key = self.key.to(Purpose::Victims);
        let draw = |slot: u32| key.with(slot.into()).fraction();
        let candidates = |beyond_share_too: bool| {
            (0..slots.zones()).filter(in_scope).flat_map(move |zone| {
                let held = if beyond_share_too { slots.held_in(zone) } else { 0 };
                (0..held.max(share_of(zone))).map(move |nth| slots.number(zone, nth))
            })
        };
        let mut aimed: Vec<u32> = match fault.victims {
            Victims::All => candidates(true).collect(),
            Victims::Share(share) => candidates(true).filter(|&slot| draw(slot) < share).collect(),
            Victims::Slots(ref named) => {
                named.iter().copied().filter(|&slot| in_scope(&slots.zone(slot))).collect()
            }
            Victims::Count(count) => {
                let mut drawn: Vec<_> = candidates(false).collect();
                drawn.sort_by_cached_key(|&slot| draw(slot).to_bits());
                drawn.truncate(count as usize);
                drawn
            }
        };
        aimed.sort_unstable();
        aimed
    }
}
