//! The four limits and the quota, recomputed from the present state. Each says what is in the way.

use super::vm::{Class, Stage};
use super::zone::Zone;
use super::{Group, Hold, ZoneState};

/// `Ok`, or the limit that blocks the action.
pub(super) type Permit = Result<(), Hold>;

fn unless(spent: bool, hold: Hold) -> Permit {
    if spent { Err(hold) } else { Ok(()) }
}

impl Zone {
    pub(super) fn may_power_on(&self) -> Permit {
        match self.state {
            ZoneState::Available => Ok(()),
            ZoneState::NoCapacity => Err(Hold::Capacity),
            ZoneState::Outage => Err(Hold::ZoneOutage),
        }
    }
}

impl Group {
    pub(super) fn may_stop(&self) -> Permit {
        let limit = self.settings.max_deleting;
        unless(limit > 0 && self.in_stage(Stage::Stopping) >= limit, Hold::MaxDeleting)
    }

    pub(super) fn may_start(&self) -> Permit {
        let limit = self.settings.max_creating;
        let starting = self.in_stage(Stage::Creating) + self.in_stage(Stage::Starting);
        unless(limit > 0 && starting >= limit, Hold::MaxCreating)
    }

    pub(super) fn may_create(&self) -> Permit {
        let most = self.target.saturating_add(self.settings.max_expansion);
        unless(self.existing() >= most, Hold::MaxExpansion)?;
        unless(self.settings.quota.is_some_and(|quota| self.existing() >= quota), Hold::Quota)?;
        self.may_start()
    }

    /// A running VM may be stopped while more than N - U are running, failed ones included.
    pub(super) fn may_take_out_outdated(&self) -> Permit {
        let fewest = self.target.saturating_sub(self.settings.max_unavailable);
        unless(self.in_stage(Stage::Running) <= fewest, Hold::MaxUnavailable)?;
        self.may_stop()
    }

    /// A failed VM may also be stopped while fewer than U are on their way back, and a zone that
    /// is out does not count at all.
    ///
    /// Say U is 1 and a target of 4 has just become 6. With 4 running, no more than N - U are, but
    /// none is on its way back, so the growth does not hold healing up.
    pub(super) fn may_take_out_failed(&self) -> Permit {
        let (mut target, mut running, mut returning) = (0, 0, 0);
        for zone in self.zones.iter().filter(|zone| zone.state != ZoneState::Outage) {
            let restarting = zone.count(Class::Recovering) + zone.count(Class::Updating);
            target += zone.share;
            running += zone.members() - restarting;
            returning += restarting + zone.recreating;
        }
        let limit = self.settings.max_unavailable;
        let spent = running <= target.saturating_sub(limit) && returning >= limit;
        unless(spent, Hold::MaxUnavailable)?;
        self.may_stop()
    }
}
