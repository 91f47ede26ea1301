//! How the target is divided between zones.

use super::vm::Class;
use super::{Group, ZoneState};

impl Group {
    /// Sets the target.
    ///
    /// Growth adds to the smallest share. A shrink lowers the shares of the zones of broken VMs
    /// first, so that those are the ones removed, and then the largest share.
    pub fn resize(&mut self, target: u32) {
        while self.target < target {
            let smallest = (0..self.zones.len()).min_by_key(|&zone| {
                (self.zones[zone].share, self.zones[zone].state == ZoneState::Outage)
            });
            self.move_share(smallest, 1);
        }
        let mut broken: Vec<_> = self
            .zones
            .iter()
            .flat_map(|zone| {
                let broken =
                    zone.line(Class::Failed).iter().chain(zone.line(Class::Recovering).iter());
                // Those in excess go without a shrink.
                broken.skip(zone.excess() as usize).map(|ticket| &self.vms[ticket.vm.index()])
            })
            .map(|vm| (vm.class, vm.ticket(), vm.zone))
            .collect();
        broken.sort_unstable();
        let mut zones_of_broken = broken.into_iter().map(|(.., zone)| zone);
        while self.target > target {
            let largest = || (0..self.zones.len()).max_by_key(|&zone| self.zones[zone].share);
            self.move_share(zones_of_broken.next().or_else(largest), -1);
        }
    }

    pub(crate) fn share(&self, zone: usize) -> u32 {
        self.zones[zone].share
    }

    /// Sets one zone's share, and the target with it, as an autoscaler does.
    pub(crate) fn set_share(&mut self, zone: usize, share: u32) {
        let zone = &mut self.zones[zone];
        self.target = self.target - zone.share + share;
        let lowered_by = zone.share.saturating_sub(share);
        zone.share = share;
        zone.shrunk_by = (zone.shrunk_by + lowered_by).min(zone.excess());
        zone.recreating = zone.recreating.min(zone.vacancies());
        self.weigh_zones();
    }

    fn move_share(&mut self, zone: Option<usize>, step: i32) {
        let zone = zone.expect("a group has a zone");
        self.set_share(zone, self.zones[zone].share.saturating_add_signed(step));
    }
}
