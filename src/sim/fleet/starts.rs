//! Creations and starts that share the cloud's speed.
//!
//! All that are under way advance at one rate, so a single counter of work serves them all.

use std::collections::BTreeSet;

use crate::model::Millis;
use crate::model::time::NEVER;
use crate::sim::timers::{Timer, Timers, VmTimer};

/// The work of one millisecond at full speed. It is fine enough for rounding not to add up.
const WORK_PER_MS: u128 = 1 << 32;

/// Only the first to end has a real time. The timers of the rest are set, but never due.
const QUEUED: Millis = NEVER - 1;

pub(super) struct SharedStarts {
    at_full_speed: u128,
    /// What one operation would have done if it had been under way all the time, up to `since`.
    work: u128,
    since: Millis,
    /// The `work` at which each ends, and its VM.
    under_way: BTreeSet<(u128, usize)>,
    /// By VM.
    ends_at: Vec<u128>,
}

impl SharedStarts {
    pub fn new(at_full_speed: u32) -> Self {
        let at_full_speed = at_full_speed.into();
        Self { at_full_speed, work: 0, since: 0, under_way: BTreeSet::new(), ends_at: Vec::new() }
    }

    /// `length` is the time that it would take at full speed.
    pub fn begin(&mut self, vm: usize, length: Millis, timers: &mut Timers) {
        self.catch_up(timers.now());
        let first = self.under_way.first().map(|&(_, first)| first);
        for vm in first.into_iter().chain([vm]) {
            timers.set(Timer::Vm(vm, VmTimer::Stage), QUEUED);
        }
        self.ends_at.resize(self.ends_at.len().max(vm + 1), 0);
        self.ends_at[vm] = self.work + u128::from(length) * WORK_PER_MS;
        self.under_way.insert((self.ends_at[vm], vm));
        self.schedule_first(timers);
    }

    /// It has finished, or has been cut short. The VM may have had none under way.
    pub fn end(&mut self, vm: usize, timers: &mut Timers) {
        self.catch_up(timers.now());
        if self.ends_at.get(vm).is_some_and(|&end| self.under_way.remove(&(end, vm))) {
            self.schedule_first(timers);
        }
    }

    fn catch_up(&mut self, now: Millis) {
        self.work += u128::from(now - self.since) * self.speed();
        self.since = now;
    }

    /// In work per millisecond.
    fn speed(&self) -> u128 {
        let sharing = self.at_full_speed.max(self.under_way.len() as u128);
        WORK_PER_MS * self.at_full_speed / sharing
    }

    fn schedule_first(&self, timers: &mut Timers) {
        let Some(&(end, vm)) = self.under_way.first() else { return };
        let left = (end.saturating_sub(self.work) + self.speed() / 2) / self.speed();
        timers.set(Timer::Vm(vm, VmTimer::Stage), timers.now() + left as Millis);
    }
}
