//! What `compare`, `check` and `tune` come to. These types are the layout of their JSON: a field
//! may be added, with a default, but never renamed or removed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::experiment::summary::{About, Outcome, Setup};
use crate::lint::Finding;
use crate::scenario::KeyChange;
use crate::stats::{Estimate, Verdict};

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
    /// Absent if no run differed in downtime.
    pub largest: Option<Largest>,
    pub missed_slo: DiscordantPairs,
    pub lost_traffic: Estimate,
    pub restarts: Estimate,
    pub vm_hours: Estimate,
    /// If both have a `price_per_hour`.
    pub cost: Option<Estimate>,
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

/// Every figure here is from the fresh runs, none from the search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub verdict: Advice,
    /// Every searched key, without `group.`, and its value.
    pub recommended: Map<String, Value>,
    pub max_miss: f64,
    pub tolerance_s: f64,
    /// Of each test and each interval of a difference, so that all hold together at 95%.
    pub confidence: f64,
    pub search: Search,
    /// The recommended one, then those tied with it from the least disruptive, then the cheapest.
    pub finalists: Vec<Finalist>,
    pub sensitivity: Option<Sensitivity>,
    /// Whether a higher `max_unavailable` is recommended, in a scenario that has no rollout.
    pub rollouts_untested: bool,
    /// What `lint` finds in the recommended setting.
    #[serde(default)]
    pub lint: Vec<Finding>,
    pub paste: Paste,
    #[serde(flatten)]
    pub about: About,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Advice {
    Keep,
    Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Search {
    pub settings: usize,
    /// Settings that were never run, since they could do harm.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
    pub seed: u64,
    /// For each setting that was not dropped early.
    pub runs: u64,
}

/// Values given to `--vary` that were not tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct LeftOut {
    /// Each `KEY=VALUE`.
    pub assignments: Vec<String>,
    pub harm: Harm,
}

/// Why a setting is never recommended, however well it does in the runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Harm {
    Serious(Finding),
    /// The service does not accept it, for this reason.
    Refused(String),
    /// It raises `max_unavailable` beyond the VMs that can be spared.
    TakesTooManyOut,
    /// It relies on new VMs, which hand-made targets do not include.
    HandMadeTargets,
    /// It moves or recreates VMs that own data.
    MovesState,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finalist {
    /// With the keys of `recommended`.
    pub setting: Map<String, Value>,
    pub current: bool,
    /// Only the current setting can be a finalist in spite of this.
    #[serde(default)]
    pub harm: Option<Harm>,
    pub place: Elimination,
    pub standing: Standing,
    /// A one-sided bound on the chance of missing the SLO.
    pub miss_at_most: f64,
    pub against_current: Difference,
    pub against_recommended: Difference,
    /// The most mean downtime by which it trailed the best finalist, under joint guesses.
    pub worst_regret_s: Option<f64>,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// That a setting is among the best, or the first reason why it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Elimination {
    Tied,
    Harmful,
    /// Another is surely below the limit on misses, and this one is not.
    NotBelowLimit,
    MoreMisses,
    MoreStalls,
    MoreDowntime,
    MoreLostTraffic,
    #[serde(rename = "dearer")]
    CostsMore,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Paste {
    pub terraform: String,
    pub yaml: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sensitivity {
    /// The finalist against which the recommended one is measured.
    pub reference: usize,
    /// The recommended setting minus the reference, as given, on the runs that every input had.
    #[serde(default)]
    pub as_given_s: Option<Estimate>,
    pub inputs: Vec<Input>,
    /// How many sets of guesses `worst_regret_s` is the worst of.
    pub joint_sets: usize,
}

/// A rate, a timing or a rule that may not be as the scenario has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub name: String,
    pub given: Amount,
    pub ends: Vec<End>,
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Amount {
    Seconds(f64),
    Times(f64),
    Word(String),
}

/// What became of the recommendation at one end of an input's range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct End {
    pub value: Amount,
    pub fate: SensitivityResult,
    /// The finalist to choose there.
    pub best: usize,
    /// Unless it holds: the value nearest to the given one at which this fate was seen.
    pub from: Option<Amount>,
    pub runs: u64,
    /// Of the recommended setting less the reference.
    pub downtime_s: Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SensitivityResult {
    Holds,
    /// Another finalist is clearly better.
    Flips,
    /// The current setting would do.
    Unneeded,
    /// No finalist is better, but it now misses the SLO too often.
    FallsShort,
}

impl Tuning {
    /// Whether one that was read from a file keeps the promises of one that was made here.
    pub fn is_sound(&self) -> bool {
        let places = self.sensitivity.iter().flat_map(|it| {
            it.inputs.iter().flat_map(|input| &input.ends).map(|end| end.best).chain([it.reference])
        });
        places.chain([0]).all(|place| place < self.finalists.len())
            && self.finalists.iter().all(|it| it.setting.keys().eq(self.recommended.keys()))
    }

    /// The keys that the recommendation changes, each with its value as `--set` takes it.
    pub fn changes(&self) -> Vec<(String, String)> {
        let changed =
            self.recommended.iter().filter(|(key, it)| self.current().setting[*key] != **it);
        let plain = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
        changed.map(|(key, value)| (key.clone(), plain(value))).collect()
    }

    pub fn best(&self) -> &Finalist {
        &self.finalists[0]
    }

    pub fn current(&self) -> &Finalist {
        self.finalists.iter().find(|finalist| finalist.current).unwrap_or(self.best())
    }
}
