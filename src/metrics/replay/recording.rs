//! What is kept of a run to draw it. These types are the layout of a saved file: a field may be
//! added, with a default, but never renamed or removed.

use serde::{Deserialize, Serialize};

use super::{Backlog, Curve};
use crate::metrics::Onset;
use crate::model::{Millis, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recording {
    pub run: u64,
    pub whole: Levels,
    /// Absent if the group never fell short.
    pub incident: Option<Incident>,
    /// Of all the run's requests.
    #[serde(default)]
    pub lost_traffic_share: Option<f64>,
    /// Requests a second that one VM can answer, with a `load`.
    #[serde(default)]
    pub vm_capacity: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overload: Option<Overload>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backlog: Option<Backlog>,
}

/// The time around the overload that lost the most requests, in a group that has queues.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overload {
    pub began: Millis,
    pub ended: Millis,
    pub levels: Levels,
    /// Requests a second, with their retries.
    pub attempts: Curve,
    /// Requests a second that the VMs in rotation can answer.
    pub capacity: Curve,
    /// Requests in all the queues.
    pub waiting: Curve,
}

/// How the group stood between two moments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Levels {
    pub from: Millis,
    pub to: Millis,
    pub serving: Curve,
    pub target: Curve,
    /// What the SLO asks for.
    pub required: Curve,
    /// 1 while fewer serve than are required, and otherwise 0.
    pub down: Curve,
    /// Requests a second.
    pub demand: Curve,
    pub lost_share: Curve,
    /// Of requests that are lost or too slow. Only under an SLO on requests alone: `down` is then 1
    /// while there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bad_share: Option<Curve>,
}

/// The time around the longest outage or, in a run with none, around the deepest dip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Incident {
    pub began: Millis,
    pub ended: Millis,
    pub levels: Levels,
    /// By zone, then by number.
    pub lanes: Vec<Lane>,
    /// VMs to which something happened, but for which there was no lane.
    pub left_out: u64,
    /// VMs that served throughout, and have no lane.
    pub untouched: u64,
    /// What happened to the group and to the VMs that have lanes, in order.
    pub notes: Vec<Note>,
    /// What had taken out the VMs that were missing when it began, the earliest first.
    #[serde(default)]
    pub onsets: Vec<Onset>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Lane {
    pub vm: u32,
    pub zone: usize,
    /// Each state lasts until the next, and differs from it.
    pub states: Vec<(Millis, VmState)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct VmState {
    pub status: Status,
    pub serving: bool,
    /// The limit that holds back what is to be done about it.
    pub waiting: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    pub time: Millis,
    pub vm: Option<u32>,
    #[serde(default)]
    pub zone: Option<usize>,
    pub what: String,
    pub why: String,
}
