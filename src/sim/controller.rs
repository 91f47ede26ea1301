//! The one place that feeds the policy, and hands back its actions and waits.

use std::collections::BTreeSet;

use super::observer::SimEvent;
use crate::model::{GroupSpec, Millis};
use crate::policy::{Action, Groups, Observation, VmId, Wait, ZoneState};

pub(super) struct Controller {
    group: Groups,
    /// Whether the policy has been told anything since its last pass.
    has_news: bool,
    /// Rises whenever the policy's view may have changed.
    version: u64,
    actions: Vec<Action>,
    /// Those that have been reported, and have not ended.
    waits: Vec<Wait>,
}

impl Controller {
    pub fn new(spec: &GroupSpec) -> Self {
        let group = Groups::running(spec);
        Self { group, has_news: false, version: 0, actions: Vec::new(), waits: Vec::new() }
    }

    /// The policy's view: its target, shares and limits. What it knows of a VM may be out of date.
    pub fn group(&self) -> &Groups {
        &self.group
    }

    pub fn version(&self) -> u64 {
        self.version
    }

    pub fn needs_pass(&self) -> bool {
        self.has_news
    }

    /// Runs the policy, and returns the number of its actions.
    #[inline(always)]
    pub fn decide(&mut self) -> usize {
        (self.has_news, self.version) = (false, self.version + 1);
        self.actions.clear();
        self.group.decide(&mut self.actions);
        self.actions.len()
    }

    /// Of the last pass.
    pub fn action(&self, index: usize) -> Action {
        self.actions[index]
    }

    #[inline(always)]
    pub fn observe(&mut self, vm: VmId, observation: Observation, now: Millis) {
        self.change().observe(vm, observation, now);
    }

    /// Takes the state of every zone, in order.
    pub fn set_conditions(&mut self, zones: impl Iterator<Item = ZoneState>, paused: bool) {
        let group = self.change();
        zones.enumerate().for_each(|(zone, state)| group.set_zone_state(zone, state));
        group.set_paused(paused);
    }

    /// Takes the autoscaler's shares for some zones.
    pub fn set_shares(&mut self, zones: &[usize], shares: &[u32], evens_out: bool) {
        self.version += 1;
        self.group.set_evens_out(evens_out);
        for (&zone, &share) in zones.iter().zip(shares) {
            self.has_news |= self.group.share(zone) != share;
            self.group.set_share(zone, share);
        }
    }

    pub fn has_reported_waits(&self) -> bool {
        !self.waits.is_empty()
    }

    /// Reports the waits that have ended or begun since the last call. If they are no longer
    /// wanted, they all end.
    pub fn report_waits(&mut self, are_wanted: bool, mut report: impl FnMut(SimEvent)) {
        let present = if are_wanted { self.group.waits() } else { Vec::new() };
        let identity = |wait: &Wait| (wait.zone, wait.vm, wait.operation, wait.hold);
        let old: BTreeSet<_> = self.waits.iter().map(identity).collect();
        let new: BTreeSet<_> = present.iter().map(identity).collect();
        let ended = self.waits.iter().filter(|wait| !new.contains(&identity(wait)));
        ended.for_each(|wait| report(SimEvent::WaitEnded(*wait)));
        let begun = present.iter().filter(|wait| !old.contains(&identity(wait)));
        begun.for_each(|wait| report(SimEvent::WaitBegan(*wait)));
        self.waits = present;
    }

    /// For telling the policy anything. A pass follows in the same instant.
    pub fn change(&mut self) -> &mut Groups {
        self.has_news = true;
        &mut self.group
    }
}
