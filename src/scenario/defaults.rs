//! What is assumed where a scenario is silent, and on what grounds.

use serde::{Deserialize, Serialize};

use crate::model::time::{HOUR, MINUTE, NEVER, SECOND};
use crate::model::{Distribution, HazardStep, Millis};

pub(super) const RUNS: u64 = 1_000;
pub(super) const SEED: u64 = 1;
pub(super) const ZONE: &str = "ru-central1-a";

/// A default that a scenario relies on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assumption {
    /// In full, as in `timings.boot`.
    pub key: String,
    /// As a scenario would write it.
    pub value: String,
    pub basis: String,
    /// The least and the most that the value, or its median, could plausibly be: `10s`, `10m`.
    pub plausible: Option<[String; 2]>,
}

pub(crate) struct DefaultTiming {
    /// Its key in `timings`.
    pub name: &'static str,
    pub median: Millis,
    /// Of a lognormal; without it the timing is constant.
    pub sigma: Option<f64>,
    pub plausible: [Millis; 2],
    pub basis: &'static str,
}

const fn timing(
    name: &'static str,
    median: u64,
    sigma: Option<f64>,
    plausible: [u64; 2],
    basis: &'static str,
) -> DefaultTiming {
    let plausible = [plausible[0] * SECOND, plausible[1] * SECOND];
    DefaultTiming { name, median: median * SECOND, sigma, plausible, basis }
}

pub(crate) const DEFAULT_TIMINGS: [DefaultTiming; 8] = [
    timing("create", 40, Some(0.35), [20, 120], "40 public logs of Yandex Cloud VMs"),
    timing("start", 20, Some(0.4), [10, 60], "a guess"),
    timing("boot", 45, Some(0.4), [10, 600], "one public healing log; replace this one first"),
    timing("drain", 14, None, [5, 60], "one public healing log"),
    timing("stop", 15, Some(0.55), [5, 300], "21 public logs of Yandex Cloud VMs"),
    timing("update", 5, None, [1, 20], "a guess"),
    timing("delete", 3, None, [1, 20], "a guess"),
    timing("status_poll", 5, None, [2, 10], "the service's guide says every few seconds"),
];

impl DefaultTiming {
    pub fn distribution(&self) -> Distribution {
        match self.sigma {
            Some(sigma) => Distribution::Lognormal { median: self.median, sigma },
            None => Distribution::Constant(self.median),
        }
    }

    /// As a scenario would write it.
    pub fn written(&self) -> String {
        let median = crate::model::time::exact(self.median);
        match self.sigma {
            Some(sigma) => format!("{{lognormal: {{median: {median}, sigma: {sigma}}}}}"),
            None => median,
        }
    }
}

/// The least and the most that a hazard of preemption could plausibly be multiplied by.
pub(crate) const PLAUSIBLE_HAZARD: [f64; 2] = [0.1, 2.0];

/// Early preemption by age, from 1,442 of Google's preemptible VMs in 2019.
pub(crate) const GOOGLE_2019: [HazardStep; 5] = [
    HazardStep { until: 15 * MINUTE, per_hour: 0.314 },
    HazardStep { until: HOUR, per_hour: 0.115 },
    HazardStep { until: 3 * HOUR, per_hour: 0.052 },
    HazardStep { until: 6 * HOUR, per_hour: 0.020 },
    HazardStep { until: NEVER, per_hour: 0.0092 },
];
