//! Times each rollout and rollback, from its template until the whole target has been running on it.
//!
//! One that the next template interrupts is not finished, and is left out.

use crate::model::time::seconds;
use crate::model::{Millis, Status};
use crate::sim::{Change, SimEvent};

#[derive(Clone, Copy, Default)]
pub(super) struct Finished {
    pub count: u64,
    total_ms: Millis,
}

impl Finished {
    pub fn mean_s(self) -> Option<f64> {
        (self.count > 0).then(|| seconds(self.total_ms) / self.count as f64)
    }
}

#[derive(Default)]
pub(super) struct Rollouts {
    pub releases: Finished,
    pub rollbacks: Finished,
    is_rollback: bool,
    began: Option<Millis>,
    /// By `VmId::index`: the VMs that have been running on the new template, and are not leaving.
    is_updated: Vec<bool>,
    updated: u32,
}

impl Rollouts {
    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        match event {
            SimEvent::RolloutBegan { .. } | SimEvent::Group { change: Change::Rollback, .. } => {
                (self.began, self.updated) = (Some(now), 0);
                self.is_rollback = matches!(event, SimEvent::Group { .. });
                self.is_updated.clear();
            }
            _ if self.began.is_none() => {}
            SimEvent::Vm { vm, change: Change::Status(Status::RunningActual), .. } => {
                self.set_updated(vm.id.index(), true);
            }
            SimEvent::Retired { vm, .. } => self.set_updated(vm.id.index(), false),
            _ => {}
        }
    }

    /// Returns whether one has ended.
    pub fn on_span(&mut self, from: Millis, target: u32) -> bool {
        let Some(began) = self.began.take_if(|_| self.updated >= target) else { return false };
        let finished = if self.is_rollback { &mut self.rollbacks } else { &mut self.releases };
        finished.count += 1;
        finished.total_ms += from - began;
        true
    }

    fn set_updated(&mut self, vm: usize, is_updated: bool) {
        self.is_updated.resize(self.is_updated.len().max(vm + 1), false);
        let was_updated = std::mem::replace(&mut self.is_updated[vm], is_updated);
        self.updated = self.updated + u32::from(is_updated) - u32::from(was_updated);
    }
}
