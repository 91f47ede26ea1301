//! What a backtest found. These types are the layout of saved files: a field may be added, with a
//! default, but never renamed or removed.

use serde::{Deserialize, Serialize};

use crate::experiment::summary::About;
use crate::metrics::replay::{Curve, Lane, Note};
use crate::model::Millis;
use crate::stats::Estimate;

#[derive(Serialize, Deserialize)]
pub(crate) struct Backtest {
    pub agrees: bool,
    pub verdict: Verdict,
    #[serde(flatten)]
    pub about: About,
    pub runs: u64,
    pub seed: u64,
    pub size: u32,
    pub lines_understood: usize,
    pub lines_not_understood: usize,
    /// How many were replayed.
    pub incidents: usize,
    pub left_out: Vec<LeftOut>,
    pub faults: FaultCounts,
    /// The timings that are just what `calibrate` finds in this log.
    pub calibrated_from_log: Vec<String>,
    /// Over all the incidents that were replayed.
    pub measures: Vec<Comparison>,
    /// The scenario's rule.
    pub healing: String,
    /// The rules under which the order of actions and the numbers of VMs fit the log.
    pub healing_that_fits: Vec<String>,
    /// If the scenario does not fit: the changes of one key with which it would, as `KEY=VALUE`.
    pub would_fit: Vec<String>,
    /// The first incident that does not fit or, with none, the largest.
    pub drawn: Option<Drawn>,
    /// About the largest incident.
    pub shorter: Option<Shorter>,
    /// Saved in a file of its own.
    #[serde(skip)]
    pub picture: Option<Picture>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Agrees,
    Disagrees,
    /// Nothing speaks against the model, but the log shows no recovery to test it on.
    TooThin,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LeftOut {
    /// The time of its first line, as the log has it.
    pub began: String,
    pub why: Obstacle,
}

/// Why an incident cannot be replayed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Obstacle {
    BeganEarlier,
    LinesMissing,
    LogEnds,
    SizeChanged,
    NoFault,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FaultCounts {
    pub failed_checks: u64,
    pub power_cuts: u64,
    pub expiries: u64,
    pub rollouts: u64,
    pub shared_faults: u64,
    pub lost_zones: u64,
    pub shortages: u64,
    /// Incidents in which VMs kept failing just after they came back.
    pub relapsing_incidents: u64,
    /// The most VMs that one incident's faults hit.
    pub most_vms_hit: usize,
    /// The mean number that found no running VM in the model.
    pub missed: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "measure", rename_all = "snake_case")]
pub(crate) enum Measure {
    /// How far the number of running VMs fell.
    MostOut,
    MostExtra,
    MostStarting,
    MostStopping,
    #[serde(rename = "mean_recovery_s")]
    MeanRecovery,
    /// From the first line of an incident.
    #[serde(rename = "until_whole_s")]
    UntilWhole,
    /// How many times a VM made this move.
    Move {
        from: Phase,
        to: Phase,
    },
    /// In how many incidents a VM entered `first` before any entered `then`.
    Before {
        first: Phase,
        then: Phase,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aspect {
    Order,
    AtOnce,
    Times,
}

/// Statuses, with those joined that a group may skip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Stopping,
    Stopped,
    Updating,
    Starting,
    Creating,
    /// Powered on, and not yet running.
    Booting,
    Running,
    Deleted,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Comparison {
    #[serde(flatten)]
    pub measure: Measure,
    pub log: f64,
    pub low: f64,
    pub median: f64,
    pub high: f64,
    pub within: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Drawn {
    pub began: String,
    /// Whether the log ends before the incident does.
    pub is_cut: bool,
    pub parting: Option<Parting>,
}

/// The `nth` time that a VM enters a phase. Times are seconds since a midnight.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parting {
    pub at_s: f64,
    pub phase: Phase,
    pub nth: usize,
    pub vm: Option<String>,
    #[serde(flatten)]
    pub difference: Difference,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "difference", rename_all = "snake_case")]
pub(crate) enum Difference {
    Early { model_at_s: f64 },
    Late { log_at_s: f64 },
    NeverInModel,
    NeverInLog,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shorter {
    pub began: String,
    /// Whether the user named the setting.
    pub asked: bool,
    pub current: Outcome,
    /// The best first.
    pub alternatives: Vec<Alternative>,
    /// The command that tries the first of them on all the scenario's events.
    pub compare: Option<String>,
}

/// Means over the runs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub until_whole_s: f64,
    pub downtime_s: f64,
    /// Runs in which the group was still not whole when they ended, hours after the incident.
    pub stuck_runs: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Alternative {
    /// As `KEY=VALUE`.
    pub changes: Vec<String>,
    #[serde(flatten)]
    pub outcome: Outcome,
    pub until_whole_change_s: Estimate,
    pub downtime_change_s: Estimate,
    /// Whether it raises `max_unavailable` so far that a rollout alone would leave too few VMs.
    pub endangers_rollouts: bool,
}

/// Times count from a midnight.
#[derive(Serialize, Deserialize)]
pub(crate) struct Picture {
    pub from: Millis,
    pub to: Millis,
    pub log: Side,
    pub model: Side,
    /// Why things happened in the model.
    pub notes: Vec<Note>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Side {
    /// How many VMs were running and healthy.
    pub healthy: Curve,
    /// Each with its VM's name first.
    pub lanes: Vec<(String, Lane)>,
    /// How many took part, with a lane or without.
    pub vms: usize,
}
