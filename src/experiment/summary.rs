//! What a run or a sweep comes to. These types are the layout of `summary.json`: a field may be
//! added, with a default, but never renamed or removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::NeededGroup;
use crate::metrics::{Metrics, Relief, Stage};
use crate::model::time::seconds;
use crate::model::{Config, Event, EventKind, GroupKind, GuessUnit, Guesses, MinServing};
pub(crate) use crate::scenario::{Assumption, Axis, CauseKind, ListedEvent};
use crate::stats::{Estimate, Proportion, Quantile};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RunSummary {
    #[serde(flatten)]
    pub about: About,
    #[serde(flatten)]
    pub setup: Setup,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// Downtime over runs, ascending: every value or, of many, a few hundred with the whole tail.
    pub downtime_spread: Vec<SpreadPoint>,
    /// The same for `bad_request_s`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bad_request_spread: Vec<SpreadPoint>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SweepSummary {
    #[serde(flatten)]
    pub about: About,
    /// The varied keys.
    pub axes: Vec<Axis>,
    /// The valid ones, with the last key changing fastest. Never empty.
    pub combinations: Vec<Ranked>,
    pub skipped: Vec<Skipped>,
    /// The combination whose worst run is drawn: the current one, or else the one with the worst.
    pub featured: usize,
    /// What kept the current setting out of the first rank.
    pub current_behind_on: Option<Criterion>,
    /// The weightiest first.
    #[serde(default)]
    pub ranked_by: Option<[Criterion; 3]>,
}

/// Where results came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct About {
    pub name: String,
    /// The command line that gives these results again.
    pub reproduce: String,
    /// Every default that was assumed.
    pub assumptions: Vec<Assumption>,
}

/// What was simulated, as far as reading the results needs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Setup {
    pub seed: u64,
    pub runs: u64,
    pub duration_s: f64,
    #[serde(default, skip_serializing_if = "GroupKind::is_instances")]
    pub group_kind: GroupKind,
    /// At the start.
    pub size: u32,
    pub zones: Vec<String>,
    /// Whether each zone is a group of its own, with these limits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub per_zone: bool,
    /// `race` or `restart-first`.
    pub healing: String,
    pub max_unavailable: u32,
    pub max_expansion: u32,
    pub max_creating: u32,
    pub max_deleting: u32,
    pub slo: Objective,
    /// Whether the scenario has a `load`.
    pub has_load: bool,
    /// The least and the most that the target can be, if it moves during a run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_range: Option<[u32; 2]>,
    /// Whether no rollout happens, so that a high `max_unavailable` looks harmless.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_release: bool,
    /// Whether both kinds of VM have a price.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_both_prices: bool,
    #[serde(default)]
    pub events: Vec<ListedEvent>,
    /// The groups that it needs. Only `run` and `tune` look into them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<NeededGroup>,
    /// The guesses that each run draws.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub drawn: Guesses,
    /// The values of the keys that govern a stage.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub governing: BTreeMap<String, String>,
    /// The command line that replays a run, but for its `--run`.
    pub trace: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Objective {
    /// At the starting size.
    pub min_serving: u32,
    /// If `min_serving` is a share of a target that moves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_serving_share: Option<f64>,
    /// Whether `min_serving` is more than half of the target.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub majority: bool,
    pub target: f64,
    pub max_lost_traffic: Option<f64>,
    /// The share of requests that must be good.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requests: Option<f64>,
    /// Whether the SLO on VMs is not in force. Then `target` is the same as `requests`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub requests_alone: bool,
}

impl Objective {
    /// The share of the traffic that may be lost, if that is limited beside the main measure.
    pub fn most_lost(self) -> Option<f64> {
        let bad = self.requests.filter(|_| !self.requests_alone).map(|good| 1.0 - good);
        self.max_lost_traffic.or(bad)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Combination {
    /// One for each axis.
    pub values: Vec<String>,
    /// Whether this is the scenario as it stands.
    pub current: bool,
    #[serde(flatten)]
    pub setup: Setup,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ranked {
    /// From 1, without gaps. Combinations that cannot be told apart share a rank.
    pub rank: usize,
    #[serde(flatten)]
    pub combination: Combination,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// What settings are ranked by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Criterion {
    MissedSlo,
    Downtime,
    /// In place of downtime, under an SLO on requests alone.
    BadRequests,
    LostTraffic,
}

/// A combination that is not a valid scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Skipped {
    pub values: Vec<String>,
    pub reason: String,
}

/// All the runs of one setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub missed_slo: Proportion,
    pub any_downtime: Proportion,
    pub metrics: Metrics,
    pub downtime_quantiles_s: Quantiles,
    /// Of `bad_request_s`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bad_request_quantiles_s: Option<Quantiles>,
    /// All lost requests over all offered ones.
    pub lost_traffic: Estimate,
    pub recovery: RecoveryTimes,
    /// Runs that ended with a VM that nothing was healing.
    pub unhealed: Option<Occurrence>,
    /// Runs that ended with healing stalled or looping.
    pub runs_with_findings: u64,
    /// The most frequent first.
    pub findings: Vec<FindingCount>,
    pub worst_run: WorstRun,
    /// Runs in which an overload outlasted its cause, by what ended it. The most frequent first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sustained_overloads: Vec<SustainedOverloads>,
    /// The most downtime first. Empty if there was no harm, or the runs were saved without them.
    #[serde(default)]
    pub causes: Vec<CauseShare>,
    /// The largest difference first.
    #[serde(default)]
    pub guesses: Vec<GuessEffect>,
}

/// How the misses depend on one guess.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GuessEffect {
    pub key: String,
    pub what: String,
    pub unit: GuessUnit,
    /// Whether chance cannot explain the difference, allowing for the number of guesses.
    pub matters: bool,
    pub low: ThirdOfRuns,
    pub high: ThirdOfRuns,
}

/// The runs in which a guess had its lowest values, or its highest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ThirdOfRuns {
    pub least: f64,
    pub most: f64,
    pub missed_slo: Proportion,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SustainedOverloads {
    pub ended_by: Relief,
    #[serde(flatten)]
    pub seen: Occurrence,
}

/// The mean harm that one event did in a run, at one stage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CauseShare {
    /// The event's `name`, or else its kind and number; or `expiry`, `demand` or `empty_zone`.
    pub cause: String,
    /// Its number in `events`.
    pub event: Option<u32>,
    pub kind: CauseKind,
    pub stage: Stage,
    pub downtime_s: f64,
    pub lost_requests: f64,
    /// Answered later than `slo.max_latency`. They are counted only under `slo.requests`.
    #[serde(default)]
    pub late_requests: f64,
}

impl CauseShare {
    pub fn bad_requests(&self) -> f64 {
        self.lost_requests + self.late_requests
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Quantiles {
    pub p50: Quantile,
    pub p90: Quantile,
    pub p99: Quantile,
}

/// Means over the finished recoveries of all runs. The five stages add up to `mean_s`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecoveryTimes {
    pub finished: u64,
    /// Still open when their run ended, and left out of the times.
    pub unfinished: u64,
    pub mean_s: Estimate,
    pub detecting_s: f64,
    pub waiting_s: f64,
    pub stopping_s: f64,
    pub booting_s: f64,
    pub opening_s: f64,
    pub longest_s: f64,
}

/// How many runs showed something, and the first that did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Occurrence {
    pub runs: u64,
    pub first_run: u64,
}

/// Something that was wrong with healing when runs ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct FindingCount {
    pub code: String,
    /// Healing was going round in circles; otherwise it had stalled.
    pub looping: bool,
    pub cause: String,
    #[serde(flatten)]
    pub seen: Occurrence,
}

/// The run with the most downtime (or bad requests), then the most lost traffic, then the least
/// serving.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct WorstRun {
    pub run: u64,
    pub downtime_s: f64,
    /// Of the downtime of all runs.
    pub share_of_downtime: f64,
    pub lost_traffic_share: f64,
    pub serving_share: f64,
    pub min_serving: u32,
    /// Under an SLO on requests alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bad_request_share: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SpreadPoint {
    pub downtime_s: f64,
    /// Runs with at least this much.
    pub runs: u64,
}

impl About {
    pub fn new(name: &str, reproduce: String) -> Self {
        Self { name: name.to_owned(), reproduce, assumptions: Vec::new() }
    }

    /// Adds those that it lacks.
    pub fn assume<'a>(&mut self, assumptions: impl IntoIterator<Item = &'a Assumption>) {
        for assumption in assumptions {
            if !self.assumptions.contains(assumption) {
                self.assumptions.push(assumption.clone());
            }
        }
    }
}

impl Setup {
    pub fn new(config: &Config, seed: u64, runs: u64, trace: String) -> Self {
        let (group, settings) = (&config.group, config.group.settings);
        Self {
            seed,
            runs,
            duration_s: seconds(config.duration),
            group_kind: group.kind,
            size: group.size,
            zones: group.zones.clone(),
            healing: settings.healing.name().to_owned(),
            per_zone: config.group.per_zone,
            max_unavailable: settings.max_unavailable,
            max_expansion: settings.max_expansion,
            max_creating: settings.max_creating,
            max_deleting: settings.max_deleting,
            slo: Objective {
                min_serving: config.slo.min_serving.of(group.size),
                min_serving_share: match config.slo.min_serving {
                    MinServing::Share(share) if config.target_moves() => Some(share),
                    _ => None,
                },
                majority: config.slo.min_serving == MinServing::Majority,
                target: config.slo.target,
                max_lost_traffic: config.slo.max_lost_traffic,
                requests: config.slo.requests,
                requests_alone: config.slo.requests_alone,
            },
            has_load: config.load.is_some(),
            governing: super::causes::governing_values(config),
            target_range: config.target_moves().then(|| config.target_range()),
            lacks_release: lacks_release(config),
            has_both_prices: group.has_both_prices(),
            events: ListedEvent::all(config),
            needs: Vec::new(),
            drawn: config.guesses.clone(),
            trace,
        }
    }

    /// It makes runs of them.
    pub fn with_needs(self, config: &Config) -> Self {
        Self { needs: NeededGroup::all(config, self.seed, self.runs), ..self }
    }

    /// The command line that replays one run.
    pub fn replay(&self, run: u64) -> String {
        format!("{} --run {run}", self.trace)
    }

    /// The least and the most VMs that the group may aim at.
    pub fn sizes(&self) -> [u32; 2] {
        self.target_range.unwrap_or([self.size; 2])
    }

    /// Whether lost traffic counts in a verdict. Where the target moves, a share of it asks less
    /// of a smaller group, and only lost traffic shows what that costs.
    pub fn counts_lost_traffic(&self) -> bool {
        self.slo.most_lost().is_some() || self.target_range.is_some() && !self.slo.requests_alone
    }

    /// The error budget: the most downtime, or `bad_request_s`, that still meets the SLO.
    pub fn allowed_downtime_s(&self) -> f64 {
        (1.0 - self.slo.target) * self.duration_s
    }
}

pub(crate) fn lacks_release(config: &Config) -> bool {
    let is_release = |event: &Event| {
        matches!(event.kind, EventKind::Update { .. })
            && !event.trigger.is_too_late(config.duration)
    };
    !config.events.iter().any(is_release)
}

impl SweepSummary {
    /// Whether one that was read from a file keeps the promises of one that was made here.
    pub fn is_sound(&self) -> bool {
        let on_axes = |values: &[String]| {
            let mut pairs = self.axes.iter().zip(values);
            values.len() == self.axes.len()
                && pairs.all(|(axis, value)| axis.values.contains(value))
        };
        self.featured < self.combinations.len()
            && self.combinations.iter().all(|ranked| on_axes(&ranked.combination.values))
    }

    /// The best first, and within a rank the fewest misses.
    pub fn ranking(&self) -> Vec<&Ranked> {
        let mut ranking: Vec<_> = self.combinations.iter().collect();
        ranking.sort_by_key(|ranked| (ranked.rank, ranked.outcome.missed_slo.count));
        ranking
    }
}

/// `KEY=VALUE` for each axis.
pub(crate) fn assignments(axes: &[Axis], values: &[String]) -> Vec<String> {
    axes.iter().zip(values).map(|(axis, value)| format!("{}={value}", axis.key)).collect()
}
