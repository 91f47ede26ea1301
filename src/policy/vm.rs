//! What the policy knows of one VM.

use std::fmt;

use super::queue::QueueKey;
use super::{HealingAction, Reason, Settings, Strategy, UpdateAction};

/// A VM of one [`Group`](super::Group). Older VMs sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VmId(u64);

impl VmId {
    pub(super) fn new(number: u32, index: usize) -> Self {
        Self(u64::from(number) << 32 | index as u64)
    }

    /// VMs are numbered from 0 in order of creation.
    pub fn number(self) -> u32 {
        (self.0 >> 32) as u32
    }

    /// A small index that no other existing VM has. A later VM reuses it.
    pub(crate) fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

impl fmt::Display for VmId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VM {}", self.number())
    }
}

/// A status, as coarsely as the budgets need it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stage {
    Creating,
    Starting,
    /// Powered on, but not yet running.
    Verifying,
    Running,
    /// From CLOSING_TRAFFIC on, so that no VM is drained only to wait for a permit.
    Stopping,
    Stopped,
    Updating,
    Deleting,
    Gone,
}

/// How the policy classifies a VM. An excess is picked in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    /// Running, with an unhealthy verdict.
    Failed,
    /// On its way back after failing, being found down or expiring.
    Recovering,
    /// Running and healthy, on an older template.
    Outdated,
    /// On its way back from a restart for an update.
    Updating,
    /// Created and not yet running.
    New,
    /// Running and healthy, on the current template.
    Fit,
    /// Being removed.
    Leaving,
}

/// What a VM needs next, whatever the rest of the group is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PendingOperation {
    /// A stop that needs no `max_unavailable` budget: it has expired or missed a deadline.
    Stop,
    Delete,
    Recreate,
    Update,
    Start,
}

impl Stage {
    pub const COUNT: usize = Self::Gone as usize + 1;

    /// Whether a VM in this stage must be stopped before it is deleted.
    pub fn needs_a_stop(self) -> bool {
        matches!(self, Self::Starting | Self::Verifying | Self::Running)
    }
}

impl Class {
    pub const COUNT: usize = Self::Leaving as usize + 1;
    /// Fit and leaving VMs wait for nothing, so only the classes before them are kept in a queue.
    pub const QUEUED: usize = Self::Fit as usize;

    pub fn is_broken(self) -> bool {
        matches!(self, Self::Failed | Self::Recovering)
    }
}

impl PendingOperation {
    pub const COUNT: usize = Self::Start as usize + 1;
}

#[derive(Clone, Debug)]
pub(super) struct VmRecord {
    pub id: VmId,
    pub zone: usize,
    pub stage: Stage,
    pub class: Class,
    pub healthy: bool,
    pub outdated: Option<UpdateAction>,
    pub expired: bool,
    pub overdue: bool,
    /// When it broke; 0 while it is not broken.
    pub broken_since: u64,
    /// Why it last went down, which is also why it is brought back or deleted.
    pub down_reason: Reason,
    /// Its pending operation, and its rank in the queue for it.
    pub pending: Option<(PendingOperation, u64)>,
}

impl VmRecord {
    pub fn new(id: VmId, zone: usize, stage: Stage, class: Class) -> Self {
        Self {
            id,
            zone,
            stage,
            class,
            healthy: true,
            outdated: None,
            expired: false,
            overdue: false,
            broken_since: 0,
            down_reason: Reason::BelowShare,
            pending: None,
        }
    }

    /// Its place in the queue of its class.
    pub fn queue_key(&self) -> QueueKey {
        QueueKey { rank: self.broken_since, vm: self.id }
    }

    pub fn class_when_running(&self, settings: &Settings) -> Class {
        if !self.healthy {
            Class::Failed
        } else if self.outdated.is_some() && settings.strategy == Strategy::Proactive {
            Class::Outdated
        } else {
            Class::Fit
        }
    }

    #[inline(always)]
    pub fn next_operation(&self, settings: &Settings) -> Option<PendingOperation> {
        match self.stage {
            Stage::Verifying | Stage::Running if self.expired || self.overdue => {
                Some(PendingOperation::Stop)
            }
            Stage::Stopped => match (self.class, settings.auto_healing_action, self.outdated) {
                (Class::Leaving, ..) => Some(PendingOperation::Delete),
                (Class::Recovering, HealingAction::None, _) => None,
                (Class::Recovering, HealingAction::Recreate, _)
                | (.., Some(UpdateAction::Recreate)) => Some(PendingOperation::Recreate),
                (.., Some(UpdateAction::Restart)) => Some(PendingOperation::Update),
                (.., None) => Some(PendingOperation::Start),
            },
            _ => None,
        }
    }

    pub fn reason_to_stop(&self) -> Reason {
        if self.overdue { Reason::MissedDeadline } else { Reason::Expired }
    }
}
