//! An item of `events`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::field::{Nested, Optional, Required, ScalarOr};
use super::forms::{MAX_SIZE, NotNegative, Number, Period, Share, Size, Text, Time, Whole};
use super::group::Source;
use super::timing::Timing;
use super::words::{AllVms, HazardPreset, Kind};
use crate::model::{Affects, Cure, UpdateAction};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["kind"]))]
pub(crate) struct Event {
    /// What happens.
    pub kind: Optional<Kind>,
    /// What results call it. Events with one name are one cause. Default: its kind and number.
    pub name: Optional<Text>,
    /// Once, at this time.
    pub at: Optional<Time>,
    /// Periodically, first after one period.
    pub every: Optional<Period>,
    /// At the times of a cron line, such as "0 14 * * MON-FRI". A run starts on a Monday at 00:00.
    pub schedule: Optional<Text>,
    /// At random times, this far apart on average, for the whole group.
    pub mean_interval: Optional<Period>,
    /// At random times, this far apart on average, for each VM on its own.
    pub mtbf: Optional<Period>,
    /// For each VM, at a rate that depends on the time since it was powered on.
    pub hazard: Option<ScalarOr<HazardPreset, Vec<HazardStep>>>,
    /// For each VM, this long after its application first answers, after every boot.
    pub after_boot: Optional<Time>,
    /// For every VM, while another group is down: its scenario, or what `group.from` takes.
    pub while_down: Option<ScalarOr<Text, Source>>,
    /// The victims: a list of slots, from 0, or `all`.
    pub vms: Option<ScalarOr<AllVms, Slots>>,
    /// The victims: this many VMs, picked at random.
    pub count: Optional<Size>,
    /// The victims: each VM with this chance.
    pub share: Optional<Share>,
    /// The zone that it is confined to, or `each`: in every zone, independently.
    pub zone: Optional<Text>,
    /// How long it goes on. An application fault without it stays until it is cured.
    pub lasts: Option<Timing>,
    /// What ends an application fault early. Default: restart.
    pub cured_by: Optional<Cure>,
    /// For `slow`: how long the application takes to answer.
    pub latency: Optional<Period>,
    /// For `flaky`: the chance that a probe fails.
    pub failure_rate: Optional<Share>,
    /// For `flaky`: the chance that a probe fails after a failed one.
    pub streak: Optional<Share>,
    /// For `http_errors`: the share of a VM's requests that fail.
    pub error_rate: Optional<Share>,
    /// For `resize`: the new size.
    pub size: Optional<Size>,
    /// For `update`: what it takes to bring a VM to the new template. Default: restart.
    pub action: Optional<UpdateAction>,
    /// For `update`: whether the new template's application never answers. Default: false.
    pub broken: Optional<bool>,
    /// For `update`: how a release may be bad.
    pub bad: Option<BadRelease>,
    /// For `no_capacity`: the VMs that cannot start. Default: preemptible.
    pub affects: Optional<Affects>,
    /// For `spike`: what the demand is multiplied by. With `hazard`: what its rates are.
    pub factor: Optional<Number<true, 1_000>>,
    /// For `replay`: a CSV file of past faults, relative to the scenario.
    pub file: Optional<Text>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(extend("required" = ["chance", "kind"]))]
pub(crate) struct BadRelease {
    /// The chance that a release is bad.
    pub chance: Optional<Share>,
    /// The fault of the application that every VM on the bad template has.
    pub kind: Optional<Kind>,
    /// How long after each boot the fault begins. Default: 0s.
    pub after_boot: Optional<Time>,
    /// How long it goes on after each boot. Default: until the VM is stopped.
    pub lasts: Option<Timing>,
    /// For `slow`: how long the application takes to answer.
    pub latency: Optional<Period>,
    /// For `flaky`: the chance that a probe fails.
    pub failure_rate: Optional<Share>,
    /// For `flaky`: the chance that a probe fails after a failed one.
    pub streak: Optional<Share>,
    /// For `http_errors`: the share of a VM's requests that fail.
    pub error_rate: Optional<Share>,
    /// From the release until the last good template is put back. Default: never.
    pub rollback_after: Option<Timing>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HazardStep {
    /// The age up to which the rate holds. The last step may leave it out.
    pub until: Option<Required<Period>>,
    /// Faults an hour, for one VM.
    pub per_hour: Required<NotNegative>,
}

impl Nested for Vec<HazardStep> {
    const IS_LIST: bool = true;
    const ALLOWED: &str = "a list of {until, per_hour}";
}

type Slots = Vec<Required<Whole<0, MAX_SIZE>>>;

impl Nested for Slots {
    const IS_LIST: bool = true;
    const ALLOWED: &str = "a list of slots such as [0, 3]; for a number of VMs use `count`";
}
