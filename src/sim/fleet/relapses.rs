//! Counts failures in a row, to tell when healing is in a loop.

use crate::model::time::MINUTE;
use crate::model::{Millis, Status};
use crate::sim::finding::Finding;

/// A VM that fails within this time of running, with no new fault, has relapsed.
pub(in crate::sim) const SOON: Millis = 10 * MINUTE;
const RELAPSES_IN_A_LOOP: u32 = 3;

/// How often in a row a VM, and those that it was created for, failed to come up and stay up.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::sim) struct Relapses {
    in_a_row: u32,
    /// The status whose deadline the last one missed; `None` if it failed while running.
    missed: Option<Status>,
    /// When it last relapsed or began running.
    at: Millis,
    /// It has been running since `at` with neither a fault nor a failure.
    on_probation: bool,
}

impl Relapses {
    pub fn on_running(&mut self, is_failing: bool, now: Millis) {
        if self.missed.take().is_some() {
            self.in_a_row = 0;
        }
        (self.at, self.on_probation) = (now, true);
        if is_failing {
            self.on_failure(now);
        }
    }

    pub fn on_new_fault(&mut self) {
        (self.in_a_row, self.on_probation) = (0, false);
    }

    pub fn on_failure(&mut self, now: Millis) {
        if std::mem::take(&mut self.on_probation) {
            self.in_a_row = if now - self.at <= SOON { self.in_a_row + 1 } else { 0 };
            self.at = now;
        }
    }

    pub fn on_missed_deadline(&mut self, status: Status, now: Millis) {
        *self = Self {
            in_a_row: self.in_a_row + 1,
            missed: Some(status),
            at: now,
            on_probation: false,
        };
    }

    /// What a VM that is created now inherits from one that was given up on.
    pub fn inherited(self, now: Millis) -> Self {
        if now - self.at <= SOON { self } else { Self::default() }
    }

    pub fn or_worse(self, other: Self) -> Self {
        if other.in_a_row > self.in_a_row { other } else { self }
    }

    pub fn finding(self, is_running: bool, now: Millis) -> Option<Finding> {
        let goes_on = self.in_a_row >= RELAPSES_IN_A_LOOP && (!is_running || now - self.at <= SOON);
        goes_on.then(|| self.missed.map_or(Finding::FailureLoop, Finding::DeadlineLoop))
    }
}
