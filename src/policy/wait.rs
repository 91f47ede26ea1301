//! What the policy would do if it could, and what is in the way.

use std::fmt;

use super::budget::Permit;
use super::vm::{Class, PendingOperation};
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
        let mut add = |vm: Option<VmId>, operation, reason, permit: Permit| {
            waits.extend(permit.err().map(|hold| Wait {
                vm,
                zone: index,
                operation,
                reason,
                hold,
            }));
        };
        waits_to_stop(group, zone, |vm, reason, permit| {
            add(Some(vm), Operation::Stop, reason, permit)
        });

        let to_start = zone.may_power_on().and(group.may_start());
        for (pending, operation) in [
            (PendingOperation::Recreate, Operation::Delete),
            (PendingOperation::Start, Operation::Start),
        ] {
            for key in zone.pending(pending).iter() {
                add(Some(key.vm), operation, group.vms[key.vm.index()].down_reason, to_start);
            }
        }

        let to_create = zone.may_power_on().and(group.may_create());
        if zone.staying() < zone.share {
            add(None, Operation::Create, zone.reason_to_grow(), to_create);
        }
        if group.settings.max_expansion > 0 {
            for (key, reason) in zone.uncovered(&group.settings) {
                add(Some(key.vm), Operation::Create, reason, to_create);
            }
        }
    }
    waits
}

fn waits_to_stop(group: &Group, zone: &Zone, mut add: impl FnMut(VmId, Reason, Permit)) {
    for key in zone.pending(PendingOperation::Stop).iter() {
        add(key.vm, group.vms[key.vm.index()].reason_to_stop(), group.may_stop());
    }
    let mut in_excess = [0; Class::COUNT];
    for vm in group.excess(zone, true) {
        in_excess[vm.class as usize] += 1;
        add(vm.id, zone.reason_for_excess(), group.may_stop());
    }
    for vm in zone.needless() {
        add(vm, Reason::NotNeeded, group.may_stop());
    }
    let mut add_the_rest = |class: Class, reason, permit: Permit| {
        for key in zone.queue(class).iter().skip(in_excess[class as usize]) {
            add(key.vm, reason, zone.may_power_on().and(permit));
        }
    };
    if group.restarts_failed() {
        add_the_rest(Class::Failed, Reason::Unhealthy, group.may_take_out_failed());
    }
    if group.settings.max_unavailable > 0 && zone.shortfall() > 0 {
        add_the_rest(Class::Outdated, Reason::Outdated, group.may_take_out_outdated());
    }
}

impl Hold {
    /// Its name in a trace, where an outage counts as a lack of capacity.
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::MaxUnavailable => "max_unavailable",
            Self::MaxExpansion => "max_expansion",
            Self::MaxCreating => "max_creating",
            Self::MaxDeleting => "max_deleting",
            Self::Capacity | Self::ZoneOutage => "capacity",
            Self::Quota => "quota",
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Capacity => "a lack of capacity in the zone",
            Self::ZoneOutage => "the zone's outage",
            Self::Quota => "the quota",
            limit => limit.code(),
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
