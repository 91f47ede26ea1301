//! What the policy would do if it could, and what is in the way.

use std::fmt;

use super::budget::Leave;
use super::vm::{Chore, Class};
use super::zone::Zone;
use super::{Group, Operation, Reason, VmId};

/// An action that is wanted but held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Wait {
    /// The VM that waits, for its own turn or for a replacement. `None` when a zone waits to grow.
    pub vm: Option<VmId>,
    /// Its zone, counted from 0 in listed order.
    pub zone: usize,
    /// What is wanted.
    pub operation: Operation,
    /// Why it is wanted.
    pub reason: Reason,
    /// What is in the way.
    pub hold: Hold,
}

/// What holds an action back.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Hold {
    /// Too few VMs are running to take out another.
    MaxUnavailable,
    /// The group has as many VMs as it may.
    MaxExpansion,
    /// Too many VMs are being created or started.
    MaxCreating,
    /// Too many VMs are being stopped.
    MaxDeleting,
    /// The zone has no room for a preemptible VM.
    Capacity,
    /// The zone is out.
    ZoneOutage,
    /// The cloud's quota allows no more VMs.
    Quota,
}

/// Everything that is still held back after [`decide`](super::decide), zone by zone.
///
/// A VM that waits both for a restart and for a replacement has a wait for each.
pub fn waits(group: &Group) -> Vec<Wait> {
    let mut waits = Vec::new();
    for (index, zone) in group.zones.iter().enumerate().filter(|_| !group.paused) {
        let mut note = |vm: Option<VmId>, operation, reason, leave: Leave| {
            waits.extend(leave.err().map(|hold| Wait { vm, zone: index, operation, reason, hold }));
        };
        waits_to_stop(group, zone, |vm, reason, leave| {
            note(Some(vm), Operation::Stop, reason, leave)
        });

        let to_start = zone.may_power_on().and(group.may_start());
        for (chore, operation) in
            [(Chore::Recreate, Operation::Delete), (Chore::Start, Operation::Start)]
        {
            for ticket in zone.chore(chore).iter() {
                note(Some(ticket.vm), operation, group.vms[ticket.vm.index()].why, to_start);
            }
        }

        let to_create = zone.may_power_on().and(group.may_create());
        if zone.staying() < zone.share {
            note(None, Operation::Create, zone.reason_to_grow(), to_create);
        }
        if group.settings.max_expansion > 0 {
            for (ticket, reason) in zone.uncovered(&group.settings) {
                note(Some(ticket.vm), Operation::Create, reason, to_create);
            }
        }
    }
    waits
}

fn waits_to_stop(group: &Group, zone: &Zone, mut note: impl FnMut(VmId, Reason, Leave)) {
    for ticket in zone.chore(Chore::Halt).iter() {
        note(ticket.vm, group.vms[ticket.vm.index()].reason_to_halt(), group.may_stop());
    }
    let mut in_excess = [0; Class::COUNT];
    for vm in group.excess(zone, true) {
        in_excess[vm.class as usize] += 1;
        note(vm.id, zone.reason_for_excess(), group.may_stop());
    }
    for vm in zone.needless() {
        note(vm, Reason::NotNeeded, group.may_stop());
    }
    let mut note_the_rest = |class: Class, reason, leave: Leave| {
        for ticket in zone.line(class).iter().skip(in_excess[class as usize]) {
            note(ticket.vm, reason, zone.may_power_on().and(leave));
        }
    };
    if group.restarts_failed() {
        note_the_rest(Class::Failed, Reason::Unhealthy, group.may_take_out_failed());
    }
    if group.settings.max_unavailable > 0 && zone.shortfall() > 0 {
        note_the_rest(Class::Outdated, Reason::Outdated, group.may_take_out_outdated());
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::MaxUnavailable => "max_unavailable",
            Self::MaxExpansion => "max_expansion",
            Self::MaxCreating => "max_creating",
            Self::MaxDeleting => "max_deleting",
            Self::Capacity => "a lack of capacity in the zone",
            Self::ZoneOutage => "the zone's outage",
            Self::Quota => "the quota",
        })
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { hold, operation, reason, .. } = self;
        match (self.vm, operation) {
            (Some(vm), Operation::Create) => write!(f, "{hold} holds back a replacement for {vm}"),
            (Some(vm), _) => write!(f, "{hold} holds back the order to {operation} {vm}: {reason}"),
            (None, _) => write!(f, "{hold} holds back a new VM: {reason}"),
        }
    }
}
