//! Which VM is next, over the whole group, for each step of a pass.

use super::queue::QueueKey;
use super::vm::{Class, PendingOperation, VmRecord};
use super::zone::Zone;
use super::{Group, HealingAction, Reason, Strategy, VmId};

impl Group {
    pub(super) fn restarts_failed(&self) -> bool {
        self.settings.max_unavailable > 0
            && self.settings.auto_healing_action != HealingAction::None
    }

    /// With no restarts allowed, a VM that has missed a deadline can only be replaced.
    pub(super) fn replaces_overdue(&self) -> bool {
        self.settings.max_unavailable == 0
            && self.settings.auto_healing_action == HealingAction::Restart
    }

    #[inline(always)]
    pub(super) fn next_with(
        &self,
        pending: PendingOperation,
        open: impl Fn(&Zone) -> bool,
    ) -> Option<VmId> {
        if !self.has_pending(pending) {
            return None;
        }
        self.earliest(|zone| zone.pending(pending).first().filter(|_| open(zone)))
    }

    pub(super) fn next_of(&self, class: Class, open: impl Fn(&Zone) -> bool) -> Option<VmId> {
        self.earliest(|zone| zone.queue(class).first().filter(|_| open(zone)))
    }

    #[inline]
    fn earliest(&self, first_in: impl Fn(&Zone) -> Option<QueueKey>) -> Option<VmId> {
        self.zones.iter().filter_map(first_in).min().map(|key| key.vm)
    }

    /// The first VM in excess, of a class up to `last`, that can be removed now.
    pub(super) fn next_in_excess(&self, last: Class) -> Option<&VmRecord> {
        let firsts = self.zones.iter().filter(|zone| zone.excess() > 0).filter_map(|zone| {
            self.excess(zone, self.may_stop().is_ok())
                .take_while(|vm| vm.class <= last)
                .find(|vm| self.can_remove(vm))
        });
        firsts.min_by_key(|vm| {
            let youth = if vm.class == Class::Fit { u32::MAX - vm.id.number() } else { 0 };
            (vm.class, youth, vm.queue_key())
        })
    }

    /// The members that a zone has beyond its share, in the order in which they go. Leaving out
    /// the running ones spares a long walk while no stop permit is free.
    pub(super) fn excess<'a>(
        &'a self,
        zone: &'a Zone,
        running_too: bool,
    ) -> impl Iterator<Item = &'a VmRecord> {
        let mut left = zone.excess();
        if self.settings.auto_scaled && self.settings.strategy == Strategy::Opportunistic {
            left = left.min(zone.count(Class::Failed) + zone.count(Class::Recovering));
        }
        let mut quota = |available: u32, running: bool| {
            let taken = left.min(available);
            left -= taken;
            if running && !running_too { 0 } else { taken as usize }
        };
        let unfit =
            [Class::Failed, Class::Recovering, Class::Outdated, Class::Updating].map(|class| {
                let running = matches!(class, Class::Failed | Class::Outdated);
                (class, quota(zone.count(class), running))
            });
        let youngest = zone.staying.iter().rev().map(|id| &self.vms[id.index()]);
        unfit
            .into_iter()
            .flat_map(|(class, taken)| zone.queue(class).iter().take(taken))
            .map(|key| &self.vms[key.vm.index()])
            .chain(youngest.filter(|vm| vm.class == Class::Fit).take(quota(u32::MAX, true)))
    }

    /// The youngest new VM that no zone needs, and that can be removed now.
    pub(super) fn next_needless(&self) -> Option<VmId> {
        let removable = |id: &VmId| self.can_remove(&self.vms[id.index()]);
        let zones = self.zones.iter().filter(|zone| zone.surplus() > 0);
        zones.filter_map(|zone| zone.needless().find(removable)).max()
    }

    /// The zone that should get the next extra VM, and for which of its VMs.
    pub(super) fn next_uncovered(&self) -> Option<(usize, Reason)> {
        let zones = self.zones.iter().enumerate();
        zones
            .filter(|(_, zone)| zone.shortfall() > 0 && zone.is_available())
            .filter_map(|(index, zone)| Some((zone.uncovered(&self.settings).next()?, index)))
            .min()
            .map(|((_, reason), zone)| (zone, reason))
    }

    fn can_remove(&self, vm: &VmRecord) -> bool {
        !vm.stage.needs_a_stop() || self.may_stop().is_ok()
    }
}
