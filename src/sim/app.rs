//! How a VM's application really behaves.

use crate::model::time::NEVER;
use crate::model::{Check, FaultKind, Millis, Sees};

/// What happens to a request or a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Answer(Millis);

impl Answer {
    /// Hung.
    pub const SILENCE: Self = Self(NEVER - 2);
    /// Powered off. Only a check that does not wait for an answer can tell it from a hang.
    const NO_POWER: Self = Self(NEVER - 1);
    /// Booting or exited. It is the worst: an application that is not there cannot hang.
    pub const REFUSAL: Self = Self(NEVER);

    pub fn after(latency: Millis) -> Self {
        Self(latency)
    }

    pub fn comes(self) -> bool {
        self < Self::SILENCE
    }

    pub fn time(self) -> Option<Millis> {
        self.comes().then_some(self.0)
    }

    pub fn comes_within(self, limit: Millis) -> bool {
        self.0 <= limit
    }

    /// Whether a probe passes, and how long after it was sent that is known.
    pub fn probe(self, check: &Check) -> (bool, Millis) {
        match self {
            Self::REFUSAL => (false, 0),
            Self(latency) => (latency <= check.timeout, latency.min(check.timeout)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Flakiness {
    pub failure_rate: f64,
    /// The chance of failing after a failure.
    pub streak: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct App {
    pub answer: Answer,
    pub flakiness: Option<Flakiness>,
    /// A share of `vm_capacity`. A scenario has only one such share below 1.
    pub capacity: f64,
    /// The share of its requests that it fails.
    pub error_rate: f64,
}

impl App {
    pub const OFF: Self = Self::steady(Answer::NO_POWER);

    pub const fn steady(answer: Answer) -> Self {
        Self { answer, flakiness: None, capacity: 1.0, error_rate: 0.0 }
    }

    /// The application as a check finds it. The kernel accepts a connection for one that is hung.
    pub fn seen_by(&self, check: &Check) -> Self {
        match (check.sees, self.answer) {
            (Sees::Application, _) => *self,
            (_, Answer::NO_POWER) | (Sees::Port, Answer::REFUSAL) => Self::steady(self.answer),
            _ => Self::steady(Answer::after(0)),
        }
    }

    /// Of several faults at once, the worst holds.
    pub fn apply_fault(&mut self, fault: FaultKind) {
        let answer = match fault {
            FaultKind::Exit => Answer::REFUSAL,
            FaultKind::Slow { latency } => Answer::after(latency),
            FaultKind::Flaky { failure_rate, streak } => {
                if self.flakiness.is_none_or(|other| other.failure_rate < failure_rate) {
                    self.flakiness =
                        Some(Flakiness { failure_rate, streak: streak.unwrap_or(failure_rate) });
                }
                return;
            }
            FaultKind::HttpErrors { error_rate } => {
                self.error_rate = self.error_rate.max(error_rate);
                return;
            }
            _ => Answer::SILENCE,
        };
        self.answer = self.answer.max(answer);
    }
}
