//! What `run`, `compare` and `check` come to. These types are the layout of their JSON: a field
//! may be added, with a default, but never renamed or removed.

use serde::{Deserialize, Serialize};

use crate::experiment::summary::{About, Outcome, RunSummary, Setup};
use crate::lint::Finding;
use crate::scenario::KeyChange;
use crate::stats::{Estimate, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assessment {
    #[serde(flatten)]
    pub runs: RunSummary,
    /// What `lint` finds that no run can show.
    #[serde(default)]
    pub unsimulated: Vec<Finding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// What `changed` is next to `baseline`, on every measure that counts.
    pub verdict: Verdict,
    /// On each measure. Absent in results that were judged on downtime alone.
    #[serde(default)]
    pub verdicts: Option<Verdicts>,
    /// Only when undecided, and absent if no allowed number would do.
    pub runs_to_settle: Option<u64>,
    pub tolerance_s: f64,
    pub difference: Difference,
    /// If not, downtime does not mean the same on both sides.
    pub same_slo: bool,
    /// What differs between the sides as they were given, before they were held to one SLO.
    #[serde(default)]
    pub changes: Vec<KeyChange>,
    /// What `lint` finds on the changed side only.
    #[serde(default)]
    pub new_findings: Vec<Finding>,
    pub baseline: Side,
    pub changed: Side,
    #[serde(flatten)]
    pub about: About,
    /// Saved in a file of its own, since it grows with the runs.
    #[serde(skip)]
    pub each_run: EachRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Verdicts {
    pub downtime: Verdict,
    /// If it counts.
    pub lost_traffic: Option<Verdict>,
    /// Whether the runs show that no measure rises by more than the tolerance.
    pub is_no_worse: bool,
}

/// The differences that were not 0, in the order of their runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct EachRun {
    pub downtime_s: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Side {
    pub label: String,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// One setting less another, run by run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Difference {
    /// Runs with less downtime.
    pub wins: u64,
    pub ties: u64,
    pub losses: u64,
    pub downtime_s: Estimate,
    /// If both are held to requests alone. It then takes the place of downtime in the wins, the
    /// losses and `largest`, and in every verdict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bad_request_s: Option<Estimate>,
    /// Absent if no run differed in downtime.
    pub largest: Option<Largest>,
    pub missed_slo: DiscordantPairs,
    pub lost_traffic: Estimate,
    pub restarts: Estimate,
    pub vm_hours: Estimate,
    /// If both have a `price_per_hour`.
    pub cost: Option<Estimate>,
}

impl Difference {
    pub fn harm_s(&self) -> Estimate {
        self.bad_request_s.unwrap_or(self.downtime_s)
    }
}

/// The run whose downtime differed most.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Largest {
    pub run: u64,
    pub downtime_s: f64,
    /// Of the differences of all runs, whatever their signs.
    pub share: f64,
}

/// The runs in which only one of the two missed the SLO.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DiscordantPairs {
    /// Only the other missed it.
    pub wins: u64,
    pub losses: u64,
    /// Of the exact two-sided sign test.
    pub p_value: f64,
}

/// Where a chance of missing the SLO lies against its limit, with confidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Standing {
    Below,
    Unclear,
    Above,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gate {
    /// The worst of those below that gate.
    pub verdict: Ruling,
    /// Of `checked`.
    pub slo: Option<SloGate>,
    /// Under the changed side's own SLO, if it states another than the baseline's.
    #[serde(default)]
    pub own_slo: Option<OwnSloGate>,
    pub baseline: Option<BaselineGate>,
    /// Whether the changed side's SLO was accepted, so that `baseline` is only shown.
    #[serde(default)]
    pub accepts_slo: bool,
    /// To the change. Any of them fails the gate.
    #[serde(default)]
    pub objections: Vec<Finding>,
    /// Those that `--allow` accepted.
    #[serde(default)]
    pub allowed: Vec<Finding>,
    /// The other serious findings of the checked side. They gate nothing.
    #[serde(default)]
    pub serious: Vec<Finding>,
    pub checked: Side,
    #[serde(flatten)]
    pub about: About,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ruling {
    Pass,
    Undecided,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SloGate {
    pub verdict: Ruling,
    pub max_miss: f64,
    /// One-sided bounds on the chance of missing the SLO.
    pub at_least: f64,
    pub at_most: f64,
    pub runs_to_settle: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OwnSloGate {
    #[serde(flatten)]
    pub gate: SloGate,
    pub checked: Side,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BaselineGate {
    pub verdict: Ruling,
    /// Whether the change misses the SLO more often than chance would explain.
    pub more_misses: bool,
    pub comparison: Comparison,
}

/// That a setting is among the best, or the first reason why it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Elimination {
    Tied,
    Harmful,
    /// Its rollouts take longer than was allowed.
    SlowRollout,
    /// Another is surely below the limit on misses, and this one is not.
    NotBelowLimit,
    MoreMisses,
    MoreStalls,
    MoreDowntime,
    MoreLostTraffic,
    #[serde(rename = "dearer")]
    CostsMore,
    /// It keeps the SLO for less, and `--cheapest` would recommend it.
    Cheaper,
}
