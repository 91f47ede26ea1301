//! What the policy orders, and why.

use std::fmt;

use super::VmId;

/// An order for one VM. The group counts it as begun from the moment it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Action {
    /// What to do.
    pub operation: Operation,
    /// The VM to do it to. For [`Operation::Create`], the name to know the new VM by.
    pub vm: VmId,
    /// The VM's zone, counted from 0 in listed order.
    pub zone: usize,
    /// Why.
    pub reason: Reason,
}

/// Something that is done to a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Create it on the current template, and power it on.
    Create,
    /// Power it on.
    Start,
    /// Take it out of the balancer, if it has joined one, and shut it down.
    Stop,
    /// Move it, stopped, to the current template.
    Update,
    /// It is to leave the group. This needs no call to the cloud: `Stop` and `Delete` follow.
    Retire,
    /// Delete it.
    Delete,
}

/// Why an action is taken or wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Reason {
    /// It failed the group's health check.
    Unhealthy,
    /// It was found powered off.
    FoundDown,
    /// It is preemptible, and its time is up.
    Expired,
    /// It did not become healthy in time.
    MissedDeadline,
    /// It is on an older template.
    Outdated,
    /// Another VM is running in its place.
    Replaced,
    /// The target has shrunk.
    Shrunk,
    /// It is not running yet, and its zone no longer needs it.
    NotNeeded,
    /// Its zone has fewer VMs than its share of the target.
    BelowShare,
    /// It stands in for a VM that was deleted instead of being restarted.
    Recreation,
    /// It is to replace this broken VM.
    ReplacesBroken(VmId),
    /// It is to replace this outdated VM.
    ReplacesOutdated(VmId),
    /// Its zone has two or more VMs more than another, which is to get one in its place.
    UnevenZones,
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Create => "create",
            Self::Start => "start",
            Self::Stop => "stop",
            Self::Update => "update",
            Self::Retire => "retire",
            Self::Delete => "delete",
        })
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unhealthy => "it failed its health check",
            Self::FoundDown => "it was found powered off",
            Self::Expired => "its 22 to 24 hours as a preemptible VM were up",
            Self::MissedDeadline => "it missed its start-up deadline",
            Self::Outdated => "its template is outdated",
            Self::Replaced => "another VM is running in its place",
            Self::Shrunk => "the target has shrunk",
            Self::NotNeeded => "it is no longer needed, so its creation is cancelled",
            Self::BelowShare => "its zone is below its share of the target",
            Self::Recreation => "it stands in for a VM that is being recreated",
            Self::UnevenZones => "the zones are uneven, so its place moves to a smaller zone",
            Self::ReplacesBroken(vm) => return write!(f, "it is to replace broken {vm}"),
            Self::ReplacesOutdated(vm) => return write!(f, "it is to replace outdated {vm}"),
        })
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {}", self.operation, self.vm, self.reason)
    }
}
