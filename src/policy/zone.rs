//! One zone's VMs, measured against its share of the target.

use std::collections::BTreeSet;

use super::queue::{QueueKey, VmQueue};
use super::vm::{Class, PendingOperation};
use super::{Healing, HealingAction, Reason, Settings, VmId};

/// Whether a zone can power VMs on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ZoneState {
    /// It can.
    #[default]
    Available,
    /// It has no room, so none of its VMs is created, started, or stopped for a restart.
    NoCapacity,
    /// As with no capacity, and its VMs do not count against the healing of other zones.
    Outage,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Zone {
    pub state: ZoneState,
    pub share: u32,
    /// Every VM that is not leaving.
    pub staying: BTreeSet<VmId>,
    pub classes: [VmQueue; Class::QUEUED],
    pub operations: [VmQueue; PendingOperation::COUNT],
    /// How much of the excess is there because the share was lowered.
    pub shrunk_by: u32,
    /// VMs deleted instead of being restarted, whose replacements are not running yet.
    pub recreating: u32,
}

impl Zone {
    pub fn is_available(&self) -> bool {
        self.state == ZoneState::Available
    }

    pub fn queue(&self, class: Class) -> &VmQueue {
        &self.classes[class as usize]
    }

    pub fn pending(&self, pending: PendingOperation) -> &VmQueue {
        &self.operations[pending as usize]
    }

    pub fn count(&self, class: Class) -> u32 {
        self.queue(class).len()
    }

    pub fn staying(&self) -> u32 {
        self.staying.len() as u32
    }

    /// VMs that are neither new nor leaving.
    pub fn members(&self) -> u32 {
        self.staying() - self.count(Class::New)
    }

    pub fn excess(&self) -> u32 {
        self.members().saturating_sub(self.share)
    }

    /// Places in the share that only a new VM can fill.
    pub fn vacancies(&self) -> u32 {
        self.share.saturating_sub(self.members())
    }

    /// Fit, updating and new VMs: those that are, or will be, what the zone needs.
    fn sound(&self) -> u32 {
        let unsound = [Class::Failed, Class::Recovering, Class::Outdated];
        self.staying() - unsound.iter().map(|&class| self.count(class)).sum::<u32>()
    }

    /// The zone is *short* while this is positive.
    pub fn shortfall(&self) -> u32 {
        self.share.saturating_sub(self.sound())
    }

    pub fn surplus(&self) -> u32 {
        self.sound().saturating_sub(self.share)
    }

    /// New VMs that the zone has no use for, the youngest first.
    pub fn needless(&self) -> impl Iterator<Item = VmId> {
        self.queue(Class::New).iter().rev().take(self.surplus() as usize).map(|key| key.vm)
    }

    pub fn reason_for_excess(&self) -> Reason {
        if self.shrunk_by > 0 { Reason::Shrunk } else { Reason::Replaced }
    }

    pub fn reason_to_grow(&self) -> Reason {
        if self.recreating > self.count(Class::New) {
            Reason::Recreation
        } else {
            Reason::BelowShare
        }
    }

    /// The VMs that should get a replacement and have none coming: the longest broken first, then
    /// the outdated.
    ///
    /// With a share of 6, 2 fit VMs, 2 failed and 3 new, two of the new ones fill vacancies. The
    /// third covers the VM that failed first, which leaves the other.
    pub fn uncovered(&self, settings: &Settings) -> impl Iterator<Item = (QueueKey, Reason)> {
        let heals = settings.auto_healing_action != HealingAction::None;
        let races = settings.healing == Healing::Race;
        let queue_if =
            |wanted, class| self.queue(class).iter().take_while(move |_| wanted).peekable();
        let mut failed = queue_if(heals, Class::Failed);
        let mut recovering = queue_if(heals && races, Class::Recovering);
        let broken = std::iter::from_fn(move || match (failed.peek(), recovering.peek()) {
            (Some(first), Some(other)) if other < first => recovering.next(),
            _ => failed.next().or_else(|| recovering.next()),
        });
        let outdated = self.queue(Class::Outdated).iter();

        let covered = self.count(Class::New).saturating_sub(self.vacancies());
        let as_good_as_fit = if races { 0 } else { self.count(Class::Recovering) };
        broken
            .map(|key| (key, Reason::ReplacesBroken(key.vm)))
            .chain(outdated.map(|key| (QueueKey::last(key.vm), Reason::ReplacesOutdated(key.vm))))
            .skip(covered as usize)
            .take(self.shortfall().saturating_sub(as_good_as_fit) as usize)
    }
}
