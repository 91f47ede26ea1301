//! How the target is divided between zones.

use super::vm::Class;
use super::{Group, ZoneState};

/// One place in the target, on its way from a zone to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub from: usize,
    pub to: usize,
}

impl Group {
    /// Sets the target.
    ///
    /// Growth adds to the smallest share. A shrink lowers the shares of the zones of broken VMs
    /// first, so that those are the ones removed, and then the largest share. Under
    /// [`Healing::RestartFirst`](super::Healing), later passes even the shares out again.
    pub fn resize(&mut self, target: u32) {
        if target != self.target {
            self.abandon_move();
        }
        while self.target < target {
            let smallest = (0..self.zones.len()).min_by_key(|&zone| {
                (self.zones[zone].share, self.zones[zone].state == ZoneState::Outage)
            });
            self.move_share(smallest, 1);
        }
        let mut zones_of_broken = self.zones_of_broken().into_iter();
        while self.target > target {
            let largest = || (0..self.zones.len()).max_by_key(|&zone| self.zones[zone].share);
            self.move_share(zones_of_broken.next().or_else(largest), -1);
        }
    }

    /// The zone of each broken VM, in the order in which a shrink should remove them.
    pub(crate) fn zones_of_broken(&self) -> Vec<usize> {
        let mut broken: Vec<_> = self
            .zones
            .iter()
            .flat_map(|zone| {
                let broken =
                    zone.queue(Class::Failed).iter().chain(zone.queue(Class::Recovering).iter());
                // Those in excess go without a shrink.
                broken.skip(zone.excess() as usize).map(|key| &self.vms[key.vm.index()])
            })
            .map(|vm| (vm.class, vm.queue_key(), vm.zone))
            .collect();
        broken.sort_unstable();
        broken.into_iter().map(|(.., zone)| zone).collect()
    }

    /// A place that is moving counts in the zone that it is leaving.
    pub(crate) fn share(&self, zone: usize) -> u32 {
        self.zones[zone].share - u32::from(self.moving.is_some_and(|it| it.to == zone))
    }

    /// Lets an autoscaler leave it to the passes to even its shares out.
    pub(crate) fn set_evens_out(&mut self, evens_out: bool) {
        self.evens_out = evens_out;
    }

    /// Sets one zone's share, and the target with it, as an autoscaler does.
    pub(crate) fn set_share(&mut self, zone: usize, share: u32) {
        if self.moving.is_some() && share == self.share(zone) {
            return;
        }
        self.abandon_move();
        let old = self.zones[zone].share;
        self.target = self.target - old + share;
        self.zones[zone].shrunk_by += old.saturating_sub(share);
        self.put_share(zone, share);
    }

    /// From the largest available zone to the smallest, if they differ by more than one.
    pub(super) fn next_move(&self) -> Option<Move> {
        let available = || (0..self.zones.len()).filter(|&zone| self.zones[zone].is_available());
        let share = |zone: &usize| self.zones[*zone].share;
        let (from, to) = (available().max_by_key(share)?, available().min_by_key(share)?);
        (share(&from) > share(&to) + 1).then_some(Move { from, to })
    }

    pub(super) fn begin_move(&mut self, place: Move) {
        self.moving = Some(place);
        self.put_share(place.to, self.zones[place.to].share + 1);
    }

    pub(super) fn finish_move(&mut self) {
        if let Some(Move { from, .. }) = self.moving.take() {
            self.put_share(from, self.zones[from].share - 1);
        }
    }

    fn abandon_move(&mut self) {
        if let Some(Move { to, .. }) = self.moving.take() {
            self.put_share(to, self.zones[to].share - 1);
        }
    }

    fn put_share(&mut self, zone: usize, share: u32) {
        let zone = &mut self.zones[zone];
        let has_changed = std::mem::replace(&mut zone.share, share) != share;
        zone.shrunk_by = zone.shrunk_by.min(zone.excess());
        zone.recreating = zone.recreating.min(zone.vacancies());
        if has_changed {
            let shares = || self.zones.iter().map(|zone| zone.share);
            self.uneven = shares().max() > shares().min().map(|least| least + 1);
            self.update_balance();
        }
    }

    fn move_share(&mut self, zone: Option<usize>, step: i32) {
        let zone = zone.expect("a group has a zone");
        self.set_share(zone, self.zones[zone].share.saturating_add_signed(step));
    }
}
