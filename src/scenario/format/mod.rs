//! The scenario format, as types. The parser and the JSON Schema are both derived from them, and
//! the comments on their fields are what editors show.

mod event;
mod field;
mod forms;
mod group;
mod timing;
mod words;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) use event::{BadRelease, Event, HazardStep};
pub(super) use field::{Form, ScalarOr, ValueError};
pub(crate) use forms::read_share;
pub(super) use forms::{Period, Positive, Share};
pub(super) use group::{AutoScale, Balancer, Group, HealthCheck};
pub(super) use timing::{FAMILIES, Timing, Timings};
pub(crate) use words::Word;
pub(super) use words::{Guessing, Kind, RuleType};

use super::{defaults, limits, range};
use crate::model::{MinServing, Start};
use field::{Optional, Required};
use forms::{NotNegative, Text, Time, Whole};

/// The JSON Schema of a scenario file.
pub(crate) fn schema() -> serde_json::Value {
    let mut schema = schema_without_ranges();
    range::allow_in(&mut schema, "");
    schema
}

pub(super) fn schema_without_ranges() -> serde_json::Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<File>().to_value();
    for default in defaults::ALL {
        let steps = default.key.split('.');
        let property = steps.fold(&mut schema, |section, step| &mut section["properties"][step]);
        let meaning = property["description"].as_str().expect("every key is described");
        property["description"] = format!("{meaning} Default: {}.", default.written).into();
    }
    schema
}

/// An instance group, what happens to it, and the service level that it must keep.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "mendsim scenario", extend("required" = ["group"]))]
pub(super) struct File {
    /// The version of the format.
    version: Optional<Whole<1, 1, u64>>,
    /// The title of reports and charts. Default: the file's name.
    pub name: Optional<Text>,
    /// The length of one run; make it the window of the SLO.
    pub duration: Optional<Time<1, { limits::DURATION }>>,
    /// How many runs to make.
    pub runs: Optional<Whole<1, { limits::RUNS }, u64>>,
    /// The same seed gives the same results.
    pub seed: Optional<Whole<0, { u64::MAX }, u64>>,
    /// Whether preemptible VMs start new (fresh, the default) or at mixed ages (steady).
    pub start: Optional<Start>,
    /// Whether each run draws its own guesses (drawn, the default), or has the usual ones (fixed).
    pub guesses: Optional<Guessing>,
    /// The instance group and its settings.
    pub group: Option<Group>,
    /// How long each stage of a VM's life takes.
    pub timings: Option<Timings>,
    /// How the application behaves when it has just booted, or is slow.
    pub application: Option<Application>,
    /// What happens to the group. Nothing fails unless it is listed.
    pub events: Option<Vec<Option<Event>>>,
    /// The traffic. Without it, demand is constant and capacity unlimited.
    pub load: Option<Load>,
    /// When the group counts as available, and how much of the time it must be.
    pub slo: Option<Slo>,
    /// For `mendsim sweep`: keys, each with a list of values or a range such as 0..3.
    #[schemars(with = "Option<BTreeMap<String, serde_json::Value>>")]
    sweep: Option<BTreeMap<String, IgnoredAny>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Application {
    /// How long a VM is cold, from its first answer after each boot. Default: not at all.
    pub warmup: Option<Timing>,
    /// The share of `load.vm_capacity` that a cold VM has. At 0 it passes checks but does not serve.
    pub cold_capacity: Optional<Share>,
    /// The least CPU use that the autoscaler reads while a VM boots or is cold. Default: 0%.
    pub cold_cpu: Optional<Share>,
    /// The share of its usual CPU use that a VM has during a `slow` fault. Default: 100%.
    pub slow_cpu: Optional<Share>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Load {
    /// Requests a second for the whole group. With `file`, the mean that the file is scaled to.
    pub demand: Optional<NotNegative>,
    /// Requests a second that one VM can answer.
    pub vm_capacity: Optional<Positive>,
    /// The latency of an idle VM.
    pub latency: Optional<Time>,
    /// The latency of a saturated VM. Without `client_timeout`, it means that a VM has no queue and
    /// sheds what it cannot answer.
    pub overload_latency: Optional<Time>,
    /// 24 factors on `demand`, one for each hour from the start of the run.
    #[schemars(length(equal = 24))]
    pub hourly: Option<Vec<Required<NotNegative>>>,
    /// A CSV file of time and demand, or the JSON of Prometheus or Yandex Monitoring, relative to
    /// the scenario. It repeats when it ends.
    pub file: Optional<Text>,
    /// Of a file with several series: the name of one, or `sum`.
    pub series: Optional<Text>,
    /// What the file's values count requests over, such as 5m.
    pub per: Optional<Period>,
    /// How long a client waits for an answer. Default: a guess between 1s and 1m, usually 10s.
    pub client_timeout: Optional<Period>,
    /// Further attempts after a failed one, made at once. Default: 0 with `client_timeout`, and
    /// otherwise a guess from 0 to 3.
    pub retries: Optional<Whole<0, 100>>,
    /// How many requests may wait at one VM; more are refused at once. Default: no limit.
    pub queue_limit: Optional<Whole<0, 1_000_000_000>>,
    /// Whether a probe waits behind the requests in a VM's queue. Default: true.
    pub probes_queue: Optional<bool>,
    /// The demand is jobs that wait in one shared backlog, and `latency` is the length of a job.
    pub broker: Option<Broker>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Broker {
    /// How long it takes until the jobs of a VM that has stopped or hangs are back in the backlog.
    pub redelivery: Optional<Time>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Slo {
    /// How many VMs must serve: a number, a share of the target, or `majority`.
    pub min_serving: Optional<MinServing>,
    /// A run misses the SLO when its availability is below this.
    pub target: Optional<Share>,
    /// A VM that answers more slowly is not serving, and its requests are bad.
    pub max_latency: Optional<Period>,
    /// A run also misses the SLO when it loses a larger share of its traffic.
    pub max_lost_traffic: Optional<Share>,
    /// The share of requests that must be answered without error within `max_latency`. With `load`,
    /// it takes the place of `min_serving` and `target` unless one of them is given.
    pub requests: Optional<Share>,
}
