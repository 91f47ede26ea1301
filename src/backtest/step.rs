//! What a log shows of a VM. A real log and a simulated run both become lists of these steps, so
//! the same code measures both.

use crate::model::{Millis, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct State {
    /// DELETED also stands for a VM that is yet to be created.
    pub status: Status,
    pub healthy: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    /// Since a midnight before the incident.
    pub at: Millis,
    pub vm: usize,
    pub before: State,
    pub after: State,
}

impl State {
    pub const fn of(status: Status) -> Self {
        Self { status, healthy: true }
    }

    /// A bad verdict stays with a VM from its admission until it is stopped.
    pub fn entering(self, status: Status) -> Self {
        let admitted = Status::OpeningTraffic..=Status::RunningOutdated;
        let keeps_verdict = admitted.contains(&self.status) && admitted.contains(&status);
        Self { status, healthy: self.healthy || !keeps_verdict }
    }

    pub fn is_running(self) -> bool {
        self.status.is_running()
    }

    pub fn is_fit(self) -> bool {
        self.is_running() && self.healthy
    }

    pub fn is_failing(self) -> bool {
        self.is_running() && !self.healthy
    }

    pub fn exists(self) -> bool {
        self.status != Status::Deleted
    }

    pub fn is_starting(self) -> bool {
        matches!(self.status, Status::CreatingInstance | Status::StartingInstance)
    }

    pub fn is_stopping(self) -> bool {
        matches!(self.status, Status::ClosingTraffic | Status::StoppingInstance)
    }

    /// Whether nothing is wrong with it, and nothing is being done to it.
    pub fn is_at_rest(self) -> bool {
        self.is_fit() || !self.exists()
    }
}

impl Step {
    /// What it does to the number of VMs that are like this.
    pub fn change_in(&self, is_like: impl Fn(State) -> bool) -> i32 {
        i32::from(is_like(self.after)) - i32::from(is_like(self.before))
    }

    pub fn enters(&self, status: Status) -> bool {
        self.change_in(|state| state.status == status) > 0
    }

    /// Whether a running VM is found to be off.
    pub fn is_power_cut(&self) -> bool {
        self.before.is_running() && self.after.status == Status::Stopped
    }
}

/// How many more VMs are like this than at the start, after each moment that has a step.
pub(super) fn levels(
    steps: &[Step],
    is_like: impl Fn(State) -> bool,
) -> impl Iterator<Item = (Millis, i32)> {
    steps.chunk_by(|a, b| a.at == b.at).scan(0, move |level, moment| {
        *level += moment.iter().map(|step| step.change_in(&is_like)).sum::<i32>();
        Some((moment[0].at, *level))
    })
}
