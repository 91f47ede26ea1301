//! What `tune` comes to. These types are the layout of its JSON: a field may be added, with a
//! default, but never renamed or removed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::summary::{Difference, Elimination, Standing};
use crate::change::Design;
use crate::experiment::summary::{About, CauseShare, Outcome, Setup};
use crate::input::yaml;
use crate::lint::{Finding, Rule};
use crate::metrics::Metrics;
use crate::model::facts::Tie;
use crate::scenario::{KeyChange, flow_scalar, limits};
use crate::stats::{Estimate, Proportion};

/// Every figure here is from the fresh runs, none from the search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub verdict: Advice,
    /// Every searched key, without `group.`, and its value.
    pub recommended: Map<String, Value>,
    /// If the SLO is kept, and a setting that costs less keeps it too.
    #[serde(default)]
    pub cheaper: Option<Cheaper>,
    /// The changes in order of worth, and the four limits last.
    #[serde(default)]
    pub ladder: Vec<Rung>,
    pub max_miss: f64,
    pub tolerance_s: f64,
    #[serde(default)]
    pub max_rollout_s: Option<f64>,
    /// Of each test and each interval of a difference, so that all hold together at 95%.
    pub confidence: f64,
    pub search: Search,
    /// The recommended one first.
    pub finalists: Vec<Finalist>,
    /// With a `load`, if the recommendation keeps the SLO.
    #[serde(default)]
    pub demand_growth: Option<Growth>,
    #[serde(default)]
    pub targets: Vec<TargetDesign>,
    pub sensitivity: Option<Sensitivity>,
    /// Whether a higher `max_unavailable` is recommended, in a scenario that has no rollout.
    pub rollouts_untested: bool,
    /// What `lint` finds in the recommended setting.
    #[serde(default)]
    pub lint: Vec<Finding>,
    pub paste: Paste,
    #[serde(default)]
    pub handover: Option<Handover>,
    #[serde(flatten)]
    pub about: About,
    /// Saved in a file of its own.
    #[serde(skip)]
    pub tried: Vec<Tried>,
    /// The changes of each rung.
    #[serde(skip)]
    pub steps: Vec<Design>,
}

/// One step towards the recommendation. Its figures hold once the steps before it are taken too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rung {
    pub changes: Vec<KeyChange>,
    /// The serious findings of `lint` that it removes.
    pub fixes: Vec<Rule>,
    pub missed_slo: Proportion,
    pub metrics: Metrics,
    /// Absent after a setting whose runs were stopped early.
    pub against_previous: Option<Difference>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cheaper {
    /// The keys that change.
    pub setting: Map<String, Value>,
    /// For a run, in money or else in VM-hours.
    pub saving: f64,
    pub missed_slo: Proportion,
}

/// Shares of today's demand.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Growth {
    pub survives: f64,
    /// Absent if it survived the most that is tried.
    pub fails_at: Option<f64>,
}

/// The recommendation for another `slo.target`. Its setting has only the keys that change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TargetDesign {
    pub target: f64,
    #[serde(flatten)]
    pub design: Finalist,
}

/// How to carry the recommendation out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Handover {
    /// Whether `change.patch` was written.
    pub has_patch: bool,
    /// Its text.
    #[serde(default)]
    pub patch: String,
    /// What the patch cannot write safely.
    pub left_to_do: Vec<String>,
    /// The command line that gates the changed group.
    pub check: String,
    /// Of the results, ready for a shell, with a slash at its end. It is not saved, as results may move.
    #[serde(skip)]
    pub folder: String,
}

/// A row of `settings.csv`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tried {
    pub stage: Stage,
    pub target: f64,
    pub changes: Vec<(String, String)>,
    pub missed_slo: Proportion,
    /// Only if every run was whole.
    pub metrics: Option<Metrics>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Stage {
    Search,
    Confirmation,
}

/// What the search was not allowed to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bound {
    LimitsOnly,
    Stateful,
    HandMadeTargets,
    LargestSize(u32),
    Tie(Tie),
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
    #[serde(default)]
    pub bounds: Vec<Bound>,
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
    // Saved results have the others, which are objections now.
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
    /// Absent if the runs of either side were stopped early.
    pub against_current: Option<Difference>,
    pub against_recommended: Option<Difference>,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Figures {
    Whole(Box<Outcome>),
    /// Runs were ended once they had spent several error budgets, so there are no means. The causes
    /// are those of the time until then.
    Stopped {
        stopped_early: bool,
        missed_slo: Proportion,
        causes: Vec<CauseShare>,
    },
}

impl Finalist {
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.figures {
            Figures::Whole(outcome) => Some(outcome),
            Figures::Stopped { .. } => None,
        }
    }

    pub fn misses(&self) -> Proportion {
        match &self.figures {
            Figures::Whole(outcome) => outcome.missed_slo,
            Figures::Stopped { missed_slo, .. } => *missed_slo,
        }
    }

    pub fn causes(&self) -> &[CauseShare] {
        match &self.figures {
            Figures::Whole(outcome) => &outcome.causes,
            Figures::Stopped { causes, .. } => causes,
        }
    }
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
}

/// A guess.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Input {
    pub name: String,
    /// In words.
    #[serde(default)]
    pub what: Option<String>,
    pub given: Amount,
    pub ends: Vec<End>,
}

#[derive(Clone, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Amount {
    Seconds(f64),
    Share(f64),
    Number(f64),
    // Saved results have these two.
    Times(f64),
    Word(String),
}

/// What became of the recommendation in the third of the runs at one end of a guess's range.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct End {
    pub value: Amount,
    pub fate: SensitivityResult,
    /// The finalist to choose there.
    pub best: usize,
    /// Unless it holds: where that third begins.
    pub from: Option<Amount>,
    pub runs: u64,
    /// Of the recommended setting.
    #[serde(default)]
    pub missed_slo: Option<Proportion>,
    /// Of the recommended setting minus the reference.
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
        changed.map(|(key, value)| (key.clone(), text_of(value))).collect()
    }

    pub fn best(&self) -> &Finalist {
        &self.finalists[0]
    }

    pub fn current(&self) -> &Finalist {
        self.finalists.iter().find(|finalist| finalist.current).unwrap_or(self.best())
    }
}

/// A value as `--set` takes it, as JSON that `--set` takes too.
pub(super) fn value_of(text: &str) -> Value {
    let nested = || yaml::documents(text, limits::VALUES).ok()?.pop();
    let parsed = serde_json::from_str(text).ok();
    parsed.or_else(|| text.starts_with(['[', '{']).then(nested)?).unwrap_or_else(|| text.into())
}

/// A value of a setting as a scenario would write it, on one line.
pub(crate) fn text_of(value: &Value) -> String {
    let inner = |value: &Value| value.as_str().map_or_else(|| text_of(value), flow_scalar);
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inner)).join(", ")),
        Value::Object(map) => {
            let pairs =
                map.iter().map(|(key, value)| format!("{}: {}", flow_scalar(key), inner(value)));
            format!("{{{}}}", Vec::from_iter(pairs).join(", "))
        }
        other => other.to_string(),
    }
}
