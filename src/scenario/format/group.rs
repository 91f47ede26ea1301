//! The `group` section.

use schemars::JsonSchema;
use serde::Deserialize;

use super::field::{Nested, OneOrMany, Optional, Required, ScalarOr};
use super::forms::{
    MAX_SIZE, NotNegative, Percent, Period, Positive, Size, Text, Threshold, Time, Whole,
};
use super::timing::Timing;
use super::words::{MetricType, RuleType};
use crate::model::facts::Tie;
use crate::model::time::{HOUR, MINUTE, SECOND};
use crate::model::{
    BalancerKind, GroupKind, Healing, HealingAction, Locality, ScaleScope, Sees, Strategy,
    UpdateAction,
};
use crate::scenario::Reference;

type Limit = Optional<Whole<0, 100>>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Group {
    /// A real definition (Terraform, or the service's YAML or JSON), relative to the scenario.
    /// The other keys override it.
    from: Option<ScalarOr<Text, Source>>,
    /// An instance group (instances, the default), or a Kubernetes node group (nodes).
    pub kind: Optional<GroupKind>,
    /// How many VMs the group keeps.
    pub size: Optional<Size>,
    /// Automatic scaling, in place of `size`.
    pub auto_scale: Option<AutoScale>,
    /// VMs are spread over the zones in turn, in this order. Default: one zone.
    pub zones: Option<Vec<Required<Text>>>,
    /// The zones that `tune` may add: those that have a subnet and the platform. Default: none.
    pub spare_zones: Option<Vec<Required<Text>>>,
    /// The VMs' `platform_id`. `lint` finds a zone that lacks it.
    pub platform: Optional<Text>,
    /// What keeps the group to its zones or to its size. `tune` does not go past these.
    pub ties: Option<Vec<Required<Tie>>>,
    /// Whether each zone is a group of its own, with its own four limits, behind the one balancer.
    /// The sizes and the quota are still totals. Default: false.
    pub per_zone: Optional<bool>,
    /// Whether the VMs are stopped within 24 hours. Default: false.
    pub preemptible: Optional<bool>,
    /// Whether the VMs own data or addresses, so that the group must not expand or recreate.
    /// Only `lint` and `tune` use it. Default: false.
    pub stateful: Optional<bool>,
    /// How many running VMs may be taken out at once. At 0, the default, none is restarted.
    pub max_unavailable: Limit,
    /// How many VMs may exist beyond the size. At 0 none is replaced. Default: 0, or 3 for nodes.
    pub max_expansion: Limit,
    /// How many VMs may be created or started at once. Default: 0, no limit.
    pub max_creating: Limit,
    /// How many VMs may be stopped at once. Default: 0, no limit.
    pub max_deleting: Limit,
    /// Whether a VM that is being restarted also gets a replacement (race, the default), or only
    /// one that `max_unavailable` leaves waiting (restart-first, as in today's service).
    pub healing: Optional<Healing>,
    /// What is done to a broken VM. Default: restart.
    pub auto_healing_action: Optional<HealingAction>,
    /// Whether VMs are stopped in order to update them. Default: proactive.
    pub strategy: Optional<Strategy>,
    /// The least that an update does to a VM. Default: what the update needs.
    pub minimal_action: Optional<UpdateAction>,
    /// The wait between power-on and the first probe. Default: 0s.
    pub startup_duration: Optional<Time<0, HOUR>>,
    /// The group's own check, or a list of them; `{}` gives the defaults. Default: none.
    pub health_check: Option<OneOrMany<HealthCheck>>,
    /// How long a starting VM has to pass the group's checks. Default: 0s, no deadline.
    pub max_checking_health_duration: Optional<Time>,
    /// The load balancer and its check; `{}` gives the defaults. Default: none.
    pub balancer: Option<Balancer>,
    /// How many VMs the cloud lets exist. Default: any number.
    pub quota: Optional<Whole<1, 1_000_000>>,
    /// The price of one powered-on VM, in any currency.
    pub price_per_hour: Optional<NotNegative>,
    /// The price while the group is preemptible. Default: `price_per_hour`.
    pub preemptible_price_per_hour: Optional<NotNegative>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Source {
    /// Of the definition, relative to the scenario.
    path: Required<Text>,
    /// Which group, as `--group` takes it.
    group: Option<Required<Text>>,
    /// Files of Terraform variables, relative to the scenario. A later one wins.
    var_files: Option<Vec<Required<Text>>>,
}

impl Nested for Source {
    const IS_LIST: bool = false;
    const ALLOWED: &str = "a map of path, group and var_files";
}

impl Group {
    pub fn reference(&self) -> Option<Reference> {
        self.from.as_ref().map(ScalarOr::reference)
    }
}

impl ScalarOr<Text, Source> {
    pub fn reference(&self) -> Reference {
        let text = |text: &Required<Text>| text.0.trim().to_owned();
        match self {
            ScalarOr::Scalar(path) => {
                Reference { path: path.trim().to_owned(), ..Reference::default() }
            }
            ScalarOr::Nested(source) => Reference {
                path: text(&source.path),
                group: source.group.as_ref().map(text),
                var_files: source.var_files.iter().flatten().map(text).collect(),
            },
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HealthCheck {
    /// The time between probes, at least 1s more than `timeout`. Default: 2s.
    pub interval: Optional<Time<SECOND, { 5 * MINUTE }>>,
    /// How long a probe waits for an answer. Default: 1s.
    pub timeout: Optional<Time<SECOND, MINUTE>>,
    /// Failures in a row that make a VM unhealthy. Default: 2.
    pub unhealthy_threshold: Optional<Threshold>,
    /// Passes in a row that make a VM healthy. Default: 2.
    pub healthy_threshold: Optional<Threshold>,
    /// What a probe reaches: the application (the default), as an HTTP check does; only its port,
    /// as a TCP check does; or only the host, as a check of another port does.
    pub sees: Optional<Sees>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Balancer {
    /// A network balancer, the default, divides traffic between zones; an application balancer
    /// divides it between VMs.
    pub kind: Optional<BalancerKind>,
    /// Whether it checks its targets. An application balancer with no check admits every target
    /// at once and ejects none. Default: true.
    pub checks: Optional<bool>,
    /// The time between probes; an application balancer counts it from the end of the last one.
    /// Default: 2s.
    pub interval: Optional<Period>,
    /// How long a probe waits for an answer. Default: 1s.
    pub timeout: Optional<Period>,
    /// Failures in a row that take a VM out of rotation. Default: 2, or 1 for an application
    /// balancer, which takes 0 as 1.
    pub unhealthy_threshold: Optional<Whole<0, 1_000>>,
    /// Passes in a row that put a VM into rotation. Default: 2, or 1 for an application balancer,
    /// which takes 0 as 1.
    pub healthy_threshold: Optional<Whole<0, 1_000>>,
    /// What a probe reaches: the application (the default), as an HTTP check does; only its port,
    /// as a TCP check does; or only the host, as a check of another port does.
    pub sees: Optional<Sees>,
    /// How long a starting VM has to pass this check. Default: 0s, no deadline.
    pub max_opening_traffic_duration: Optional<Time>,
    /// Whether the group calls a VM running without waiting for this check. Default: false.
    pub ignore_health_checks: Optional<bool>,
    /// An application balancer ignores health while a smaller share is healthy. Default: 0, never.
    pub panic_threshold: Optional<Percent<0>>,
    /// Whether the targets are listed by hand, so that a replacement VM gets no traffic until the
    /// next apply. Only `lint` and `tune` use it. Default: false.
    pub hand_made_targets: Optional<bool>,
    /// How long a network balancer's routes take to follow a zone's last target out of rotation,
    /// or its first one back. The zone's share of traffic is lost meanwhile. Default: 0s.
    pub convergence: Option<Timing>,
    /// How long it goes on sending to a VM after CLOSING_TRAFFIC begins. Default: 0s.
    pub lag: Optional<Time<0, HOUR>>,
    /// Whether an application balancer divides traffic between VMs (none, the default), between
    /// the zones that have a target (zone), or between all zones (strict).
    pub locality: Optional<Locality>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct AutoScale {
    /// The size at the start, raised to `min_zone_size` in every zone. 0 needs a workload rule.
    pub initial_size: Optional<Whole<0, MAX_SIZE>>,
    /// The largest size. Default: 0, which the service takes as 100.
    pub max_size: Optional<Whole<0, MAX_SIZE>>,
    /// The fewest VMs in each zone. Default: 0.
    pub min_zone_size: Optional<Whole<0, MAX_SIZE>>,
    /// The window over which load is averaged.
    pub measurement_duration: Optional<Time<SECOND, { 10 * MINUTE }>>,
    /// How long a new VM serves before it is measured. Default: 0s.
    pub warmup_duration: Optional<Time<0, { 10 * MINUTE }>>,
    /// How long after growth the group does not shrink.
    pub stabilization_duration: Optional<Time<0, { 30 * MINUTE }>>,
    /// Whether each zone is sized on its own (zonal, the default) or the group as a whole.
    pub auto_scale_type: Optional<ScaleScope>,
    /// The rule on CPU use, which is taken to be the share of `load.vm_capacity` in use.
    pub cpu_utilization_rule: Option<CpuRule>,
    /// Terraform's name for `cpu_utilization_rule.utilization_target`.
    pub cpu_utilization_target: Optional<Percent<10>>,
    /// Up to three rules on a metric, which is taken to be requests a second.
    #[schemars(length(max = 3))]
    pub custom_rules: Option<Vec<CustomRule>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct CpuRule {
    /// The CPU use to keep each VM at.
    pub utilization_target: Required<Percent<10>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the metric's name and type let a rule be pasted whole")]
pub(crate) struct CustomRule {
    /// Whether the metric is measured on each VM (utilization) or is the whole demand (workload).
    pub rule_type: Required<RuleType>,
    /// Requests a second for each VM.
    pub target: Required<Positive>,
    /// Accepted, and makes no difference.
    metric_type: Option<Required<MetricType>>,
    /// Accepted, and makes no difference.
    metric_name: Option<Required<Text>>,
}
