//! Times each rollout, from the new template until the whole target has been running on it.
//!
//! A rollout that the next template interrupts is not finished, and is left out.

use crate::model::{Millis, Status};
use crate::sim::{Change, SimEvent};

#[derive(Default)]
pub(super) struct Rollouts {
    pub finished: u64,
    pub total_ms: Millis,
    began: Option<Millis>,
    /// By `VmId::index`: the VMs that have been running on the new template, and are not leaving.
    is_updated: Vec<bool>,
    updated: u32,
}

impl Rollouts {
    #[inline(always)]
    pub fn on_event(&mut self, now: Millis, event: SimEvent) {
        match event {
            SimEvent::RolloutBegan => {
                (self.began, self.updated) = (Some(now), 0);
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

    #[inline]
    pub fn on_span(&mut self, from: Millis, target: u32) {
        if let Some(began) = self.began.take_if(|_| self.updated >= target) {
            self.finished += 1;
            self.total_ms += from - began;
        }
    }

    fn set_updated(&mut self, vm: usize, is_updated: bool) {
        self.is_updated.resize(self.is_updated.len().max(vm + 1), false);
        let was_updated = std::mem::replace(&mut self.is_updated[vm], is_updated);
        self.updated = self.updated + u32::from(is_updated) - u32::from(was_updated);
    }
}
