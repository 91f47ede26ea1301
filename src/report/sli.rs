//! What settings are judged by, and the words and the unit for it.
//!
//! Decisions count bad requests in seconds, as the total outage that would have as many. Readers
//! get them as a share of all requests.

use super::words::{duration, percent};
use crate::experiment::summary::{Setup, SweepSummary};
use crate::metrics::Metrics;
use crate::stats::Estimate;

/// The service level indicator.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sli {
    Downtime,
    BadRequests { duration_s: f64 },
}

impl Sli {
    pub fn of(setup: &Setup) -> Self {
        match setup.slo.requests_alone {
            true => Self::BadRequests { duration_s: setup.duration_s },
            false => Self::Downtime,
        }
    }

    /// Downtime, unless all are held to requests alone.
    pub fn of_all<'a>(setups: impl IntoIterator<Item = &'a Setup>) -> Self {
        let common = |all, next| if next == Self::Downtime { next } else { all };
        setups.into_iter().map(Self::of).reduce(common).unwrap_or(Self::Downtime)
    }

    pub fn of_sweep(sweep: &SweepSummary) -> Self {
        Self::of_all(sweep.combinations.iter().map(|ranked| &ranked.combination.setup))
    }

    pub fn pick<T>(self, for_downtime: T, for_requests: T) -> T {
        if self == Self::Downtime { for_downtime } else { for_requests }
    }

    pub fn noun(self) -> &'static str {
        self.pick("downtime", "bad requests")
    }

    pub fn less(self) -> &'static str {
        self.pick("less downtime", "fewer bad requests")
    }

    /// Of a column of means.
    pub fn heading(self) -> &'static str {
        self.pick("Downtime per run", "Bad requests")
    }

    /// In its own unit, which is what `write` takes.
    pub fn mean(self, metrics: &Metrics) -> Estimate {
        let good = metrics.good_request_share.filter(|_| self != Self::Downtime);
        good.map_or(metrics.downtime_s, |good| good.map(|share| 1.0 - share))
    }

    /// From seconds to its own unit.
    pub fn amount(self, seconds: f64) -> f64 {
        match self {
            Self::Downtime => seconds,
            Self::BadRequests { duration_s } => seconds / duration_s,
        }
    }

    pub fn estimate(self, seconds: Estimate) -> Estimate {
        seconds.map(|seconds| self.amount(seconds))
    }

    pub fn writer(self) -> fn(f64) -> String {
        self.pick(duration as fn(f64) -> String, percent)
    }

    pub fn write(self, amount: f64) -> String {
        self.writer()(amount)
    }

    pub fn write_seconds(self, seconds: f64) -> String {
        self.write(self.amount(seconds))
    }
}
