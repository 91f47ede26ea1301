//! What a command comes to for every group under a folder. These types are the layout of its JSON:
//! a field may be added, with a default, but never renamed or removed.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::summary::{Gate, Ruling};
use super::tuning::{Advice, Cheaper, Tuning};
use crate::experiment::summary::{About, Outcome, Setup};
use crate::lint::Finding;
use crate::model::GroupKind;
use crate::scenario::KeyChange;
use crate::stats::{Estimate, Proportion};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Audit {
    /// `lint`, `run`, `check` or `tune`.
    pub of: String,
    /// The worst of the groups' verdicts.
    pub verdict: Verdict,
    /// The worst first.
    pub groups: Vec<Entry>,
    /// What was seen and left out.
    pub notes: Vec<String>,
    /// Of `tune`: the command that applies the changes to all the groups.
    pub apply: Option<String>,
    /// The text of that patch.
    #[serde(default)]
    pub patch: String,
    #[serde(flatten)]
    pub about: About,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: String,
    /// Of its definition, from the top folder.
    pub path: String,
    pub address: String,
    #[serde(default, skip_serializing_if = "GroupKind::is_instances")]
    pub kind: GroupKind,
    /// Those that make its environment, unless the command was given any.
    #[serde(default)]
    pub var_files: Vec<String>,
    /// The scenario that stood in for it.
    pub scenario: Option<String>,
    pub has_default_events: bool,
    /// Of its own results, within these.
    pub folder: Option<String>,
    pub verdict: Verdict,
    /// For the verdict of `check`, or for an error.
    pub reasons: Vec<String>,
    /// Against a baseline.
    pub change: Option<Change>,
    pub changes: Vec<KeyChange>,
    pub missed_slo: Option<Proportion>,
    pub downtime_s: Option<Estimate>,
    /// Of a run.
    #[serde(default)]
    pub duration_s: Option<f64>,
    /// Under an SLO on requests alone.
    #[serde(default)]
    pub bad_request_share: Option<Estimate>,
    /// What most of the downtime comes from.
    pub cause: Option<String>,
    /// How many of the findings of `lint`.
    pub serious: usize,
    pub findings: Vec<Finding>,
    pub advice: Option<Advised>,
}

/// The worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Fail,
    /// It could not be imported, or its command refused it.
    Error,
    Undecided,
    Pass,
    /// Of `run` and `tune`, which gate nothing.
    #[default]
    Done,
    Unchanged,
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    New,
    Changed,
    Unchanged,
    Removed,
    /// Its baseline cannot be imported, so it is checked as a new one.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Advised {
    pub verdict: Advice,
    pub recommended: Map<String, Value>,
    pub missed_slo: Proportion,
    /// Whether it is within the limit, and has no serious finding.
    pub keeps_slo: bool,
    pub steps: Vec<String>,
    /// Beside the patch for all the groups.
    pub left_to_do: Vec<String>,
    /// What to know before making the change.
    #[serde(default)]
    pub cautions: Vec<String>,
    #[serde(default)]
    pub cheaper: Option<Cheaper>,
    #[serde(default)]
    pub costs: Vec<String>,
    /// As a share of today's bill, if that is known.
    #[serde(default)]
    pub extra_cost: Option<f64>,
}

impl Audit {
    pub fn new(command: &str, about: About, mut groups: Vec<Entry>, notes: Vec<String>) -> Self {
        groups.sort_by_key(|it| {
            // The bits of a number that is not negative are in its order.
            let harm = [it.missed_slo.map(|it| it.share), it.harm_share()];
            (
                it.verdict,
                Reverse((harm.map(|it| it.map(f64::to_bits)), it.serious, it.findings.len())),
            )
        });
        let verdict = groups.iter().map(|it| it.verdict).fold(Verdict::Pass, Verdict::min);
        let is_gate = groups.iter().all(|it| it.verdict != Verdict::Done);
        let verdict = if is_gate || verdict == Verdict::Error { verdict } else { Verdict::Done };
        Self {
            of: command.to_owned(),
            verdict,
            groups,
            notes,
            apply: None,
            patch: String::new(),
            about,
        }
    }
}

impl Entry {
    /// Of the requests that were bad, or else of the time that was down.
    pub fn harm_share(&self) -> Option<f64> {
        self.bad_request_share
            .map(|it| it.mean)
            .or(Some(self.downtime_s?.mean / self.duration_s.unwrap_or(1.0)))
    }

    pub fn take_outcome(&mut self, setup: &Setup, outcome: &Outcome) {
        (self.missed_slo, self.downtime_s) =
            (Some(outcome.missed_slo), Some(outcome.metrics.downtime_s));
        let good = outcome.metrics.good_request_share.filter(|_| setup.slo.requests_alone);
        (self.duration_s, self.bad_request_share) =
            (Some(setup.duration_s), good.map(|it| it.map(|good| 1.0 - good)));
    }

    pub fn take_gate(&mut self, gate: &Gate) {
        self.take_outcome(&gate.checked.setup, &gate.checked.outcome);
        self.changes = gate.baseline.iter().flat_map(|it| it.comparison.changes.clone()).collect();
        self.verdict = match gate.verdict {
            Ruling::Pass => Verdict::Pass,
            Ruling::Undecided => Verdict::Undecided,
            Ruling::Fail => Verdict::Fail,
        };
    }

    pub fn take_tuning(&mut self, tuning: &Tuning, advice: Advised) {
        let current = tuning.current();
        current
            .outcome()
            .into_iter()
            .for_each(|outcome| self.take_outcome(&current.setup, outcome));
        self.changes = tuning.ladder.iter().flat_map(|it| it.changes.clone()).collect();
        (self.missed_slo, self.advice) = (Some(current.misses()), Some(advice));
    }
}
