//! What is assumed where a scenario is silent, and on what grounds.

use serde::{Deserialize, Serialize};

use crate::model::time::{HOUR, MINUTE, NEVER, SECOND, exact};
use crate::model::{Between, Check, Distribution, GroupKind, HazardStep, Millis};

pub(super) const ZONE: &str = "ru-central1-a";

/// The default of one key. The config, the assumptions, the schema and `import` all read it here.
pub(crate) struct DefaultValue {
    pub key: &'static str,
    /// As a scenario would write it.
    pub written: &'static str,
    pub basis: &'static str,
    pub plausible: Option<[&'static str; 2]>,
}

macro_rules! defaults {
    ($($name:ident: $key:literal = $written:literal, $basis:expr, $plausible:expr;)*) => {
        $(pub(crate) const $name: DefaultValue =
            DefaultValue { key: $key, written: $written, basis: $basis, plausible: $plausible };)*
        pub(super) const ALL: &[DefaultValue] = &[$($name),*];
    };
}

const OURS: &str = "mendsim's default";
pub(super) const GUESS: &str = "a guess";

defaults! {
    RUNS: "runs" = "1000", OURS, None;
    SEED: "seed" = "1", OURS, None;
    DURATION: "duration" = "30d", OURS, None;
    MIN_SERVING: "slo.min_serving" = "80%", OURS, None;
    TARGET: "slo.target" = "99.9%", OURS, None;
    MAX_LATENCY: "slo.max_latency" = "1s", OURS, None;
    CONVERGENCE: "group.balancer.convergence" = "0s", "the best case; `import` draws it from 0s to 2m", Some(["0s", "2m"]);
    COLD_CAPACITY: "application.cold_capacity" = "50%", GUESS, Some(["10%", "100%"]);
    LATENCY: "load.latency" = "50ms", GUESS, None;

    REDELIVERY: "load.broker.redelivery" = "30s", "the default visibility timeout of a queue", None;
    PER: "load.per" = "1s", "the file's values are taken as requests a second", None;
    MEASUREMENT_DURATION: "group.auto_scale.measurement_duration" = "1m", "the service's default", None;
    STABILIZATION_DURATION: "group.auto_scale.stabilization_duration" = "5m", GUESS, Some(["1m", "30m"]);
}

impl DefaultValue {
    pub fn millis(&self) -> Millis {
        crate::input::duration(self.written).expect("the default is a duration")
    }
}

/// The four settings of a check, as a scenario would write them.
pub(super) fn of_check(check: Check) -> [(&'static str, String); 4] {
    [
        ("interval", exact(check.interval)),
        ("timeout", exact(check.timeout)),
        ("unhealthy_threshold", check.unhealthy_threshold.to_string()),
        ("healthy_threshold", check.healthy_threshold.to_string()),
    ]
}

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
    timing("start", 20, Some(0.4), [10, 60], GUESS),
    timing("boot", 45, Some(0.4), [10, 180], "one public healing log; replace this one first"),
    timing("drain", 14, None, [5, 60], "one public healing log"),
    timing("stop", 15, Some(0.55), [5, 300], "21 public logs of Yandex Cloud VMs"),
    timing("update", 5, None, [1, 20], GUESS),
    timing("delete", 3, None, [1, 20], GUESS),
    timing("status_poll", 5, None, [2, 10], "the service's guide says every few seconds"),
];

pub(crate) fn default_timings(kind: GroupKind) -> [DefaultTiming; 8] {
    DEFAULT_TIMINGS.map(|default| match (kind, default.name) {
        (GroupKind::Nodes, "boot") => {
            DefaultTiming { basis: "a guess at how long a node takes to join", ..default }
        }
        (GroupKind::Nodes, "drain") => {
            timing("drain", 60, None, [10, 420], "a guess; the service waits 7 minutes at most")
        }
        _ => default,
    })
}

impl DefaultTiming {
    pub fn distribution(&self) -> Distribution {
        match self.sigma {
            Some(sigma) => Distribution::Lognormal { median: self.median, sigma },
            None => Distribution::Constant(self.median),
        }
    }

    /// As a scenario would write it, with its range.
    pub fn written(&self) -> String {
        let ([least, most], usual) = (self.plausible.map(exact), exact(self.median));
        self.around(format!("{{between: [{least}, {most}], usual: {usual}}}"))
    }

    /// The same, as if it were known.
    pub fn usual(&self) -> String {
        self.around(exact(self.median))
    }

    fn around(&self, median: String) -> String {
        match self.sigma {
            Some(sigma) => format!("{{lognormal: {{median: {median}, sigma: {sigma}}}}}"),
            None => median,
        }
    }
}

/// The least, the usual and the most time that a client waits for an answer.
pub(super) const CLIENT_TIMEOUT: [Millis; 3] = [SECOND, 10 * SECOND, MINUTE];

/// Of clients whose timeout is not known either.
pub(super) const RETRIES: Between = Between { least: 0.0, usual: 0.0, most: 3.0 };

/// Early preemption by age, from 1,442 of Google's preemptible VMs in 2019.
pub(super) const GOOGLE_2019: [HazardStep; 5] = [
    HazardStep { until: 15 * MINUTE, per_hour: 0.314 },
    HazardStep { until: HOUR, per_hour: 0.115 },
    HazardStep { until: 3 * HOUR, per_hour: 0.052 },
    HazardStep { until: 6 * HOUR, per_hour: 0.020 },
    HazardStep { until: NEVER, per_hour: 0.0092 },
];
