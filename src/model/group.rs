//! An instance group as its owner configures it.

use serde::{Deserialize, Serialize};

use super::time::MINUTE;
use super::{Distribution, Millis, Settings, UpdateAction};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct GroupSpec {
    pub kind: GroupKind,
    /// The target at the start: `size`, or the autoscaler's `initial_size` raised to its
    /// `min_zone_size` in every zone. Only a workload rule lets it be 0. With no load to go by, an
    /// autoscaled group is at its floor.
    pub size: u32,
    /// Names, in listed order; never empty. Elsewhere a zone is its index here.
    pub zones: Vec<String>,
    /// Each of several zones is a group of its own, with these settings. The sizes and the quota
    /// are totals, and an autoscaler is zonal.
    pub per_zone: bool,
    pub preemptible: bool,
    /// `auto_scaled` in them is whether `auto_scale` is set.
    pub settings: Settings,
    /// The `update` events take account of it already.
    #[serde(skip)]
    pub minimal_action: Option<UpdateAction>,
    pub startup_duration: Millis,
    /// A VM must pass them all. At most `MAX_HEALTH_CHECKS`.
    pub health_checks: Vec<Check>,
    /// Positive if set.
    pub max_checking_health_duration: Option<Millis>,
    pub balancer: Option<Balancer>,
    /// How long a network balancer's routes take to follow a zone's last target, or its first.
    pub convergence: Option<Distribution>,
    pub auto_scale: Option<AutoScale>,
    /// Of one powered-on VM.
    pub price_per_hour: Option<f64>,
    pub preemptible_price_per_hour: Option<f64>,
    /// The VMs own data or addresses, so the group must not expand or recreate. Not simulated.
    pub stateful: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GroupKind {
    #[default]
    Instances,
    /// A Kubernetes node group. It has no check, balancer or load, and only the two main limits.
    Nodes,
}

impl GroupKind {
    /// A node is then stopped, whatever pods are left on it.
    pub const LONGEST_DRAIN: Millis = 7 * MINUTE;

    pub fn is_instances(&self) -> bool {
        *self == Self::Instances
    }

    pub fn default_expansion(self) -> u32 {
        if self == Self::Nodes { 3 } else { 0 }
    }
}

/// What falls to one of several takers, when a total is handed out in turn.
pub(crate) fn dealt(total: u32, takers: usize, taker: usize) -> u32 {
    (total + (takers - 1 - taker) as u32) / takers as u32
}

impl GroupSpec {
    pub const MAX_SIZE: u32 = 10_000;
    /// The service's own limit, and what it takes a `max_size` of 0 for.
    pub const LARGEST_IN_SERVICE: u32 = 100;
    pub const MAX_ZONES: usize = 16;
    pub const MAX_HEALTH_CHECKS: usize = 16;

    pub fn is_of_nodes(&self) -> bool {
        self.kind == GroupKind::Nodes
    }

    /// Of one powered-on VM of the kind that the group has, for an hour.
    pub fn price(&self) -> Option<f64> {
        self.preemptible_price_per_hour.filter(|_| self.preemptible).or(self.price_per_hour)
    }

    /// Whether a change of the kind of VM has a known cost.
    pub fn has_both_prices(&self) -> bool {
        self.price_per_hour.is_some() && self.preemptible_price_per_hour.is_some()
    }

    /// Whether it has checks of its own, and none of them would see a hang.
    pub fn is_blind(&self) -> bool {
        let mut checks = self.health_checks.iter();
        checks.len() > 0 && checks.all(|check| check.sees != Sees::Application)
    }

    /// Whether its balancer keeps each zone's traffic in that zone, even if no VM is there.
    pub fn has_strict_locality(&self) -> bool {
        self.balancer.is_some_and(|balancer| balancer.locality == Locality::Strict)
    }

    /// Its `max_size`, or its fixed size.
    pub fn size_at_peak(&self) -> u32 {
        self.auto_scale.map_or(self.size, |scale| scale.max_size)
    }

    /// How many real groups it stands for.
    pub fn groups(&self) -> u32 {
        if self.per_zone { self.zones.len() as u32 } else { 1 }
    }

    /// Every check that probes a VM: the group's, and then the balancer's.
    pub fn checks(&self) -> impl Iterator<Item = Check> {
        let of_balancer = self.balancer.filter(|it| it.checks).map(|it| it.check);
        self.health_checks.iter().copied().chain(of_balancer)
    }
}

/// A health check of the group or of its balancer. Every number is positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Serialize)]
pub(crate) struct Check {
    pub interval: Millis,
    /// The interval runs from the end of the last probe. It follows from the kind of balancer.
    pub counts_from_end: bool,
    /// Even so, a probe that passes does not move the ticks. The simulator sets it where latency
    /// follows the demand, or each step of that would move every VM's next probe.
    pub passes_keep_ticks: bool,
    pub timeout: Millis,
    pub unhealthy_threshold: u32,
    pub healthy_threshold: u32,
    pub sees: Sees,
}

/// What a probe reaches, from the most to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) enum Sees {
    /// It waits for the application's answer, as an HTTP check does.
    #[default]
    Application,
    /// It only connects to the application's port.
    Port,
    /// It connects to another port, such as that of SSH.
    Host,
}

impl Sees {
    /// As a scenario spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Application => "application",
            Self::Port => "port",
            Self::Host => "host",
        }
    }
}

impl Default for Check {
    fn default() -> Self {
        Self {
            interval: 2_000,
            counts_from_end: false,
            passes_keep_ticks: false,
            timeout: 1_000,
            unhealthy_threshold: 2,
            healthy_threshold: 2,
            sees: Sees::Application,
        }
    }
}

impl Check {
    /// From a probe that takes `delay` to the next. A fixed tick that falls during it is skipped.
    pub fn period(&self, passes: bool, delay: Millis) -> Millis {
        match self.counts_from_end && !(passes && self.passes_keep_ticks) {
            true => delay + self.interval,
            false if delay <= self.interval => self.interval,
            false => delay.next_multiple_of(self.interval),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Balancer {
    pub kind: BalancerKind,
    pub check: Check,
    /// Positive if set.
    pub max_opening_traffic_duration: Option<Millis>,
    /// The group does not wait for the balancer's verdict. The balancer still acts on it.
    pub ignore_health_checks: bool,
    /// An application balancer ignores health while a smaller share of its targets is healthy.
    pub panic_threshold: f64,
    /// Without checks an application balancer admits every target at once and ejects none.
    pub checks: bool,
    /// The targets are listed by hand, so a replacement VM gets no traffic until the next apply.
    /// Not simulated.
    pub hand_made_targets: bool,
    /// It goes on sending to a VM for this long after CLOSING_TRAFFIC begins.
    pub lag: Millis,
    /// Of an application balancer.
    pub locality: Locality,
}

impl Default for Balancer {
    fn default() -> Self {
        Self {
            kind: BalancerKind::default(),
            check: Check::default(),
            max_opening_traffic_duration: None,
            ignore_health_checks: false,
            panic_threshold: 0.0,
            checks: true,
            hand_made_targets: false,
            lag: 0,
            locality: Locality::None,
        }
    }
}

/// How an application balancer divides traffic between zones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum Locality {
    /// It ignores them.
    #[default]
    None,
    /// Equally between those that have a target.
    Zone,
    /// Equally between all, so that one with no target loses its share.
    Strict,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum BalancerKind {
    /// Divides traffic equally between zones, then within each.
    #[default]
    Network,
    /// Divides traffic equally between VMs.
    Application,
}

impl BalancerKind {
    /// Its check, unless the scenario sets one.
    pub fn default_check(self) -> Check {
        match self {
            Self::Network => Check::default(),
            Self::Application => Check {
                counts_from_end: true,
                unhealthy_threshold: 1,
                healthy_threshold: 1,
                ..Check::default()
            },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct AutoScale {
    pub scope: ScaleScope,
    /// As it is written.
    pub initial_size: u32,
    /// At least the initial size, and at least `min_zone_size` for every zone.
    pub max_size: u32,
    pub min_zone_size: u32,
    /// Positive.
    pub measurement_duration: Millis,
    pub warmup_duration: Millis,
    pub stabilization_duration: Millis,
    /// The share of a VM's capacity to keep it at: a CPU or `UTILIZATION` rule. Positive if set.
    pub utilization_target: Option<f64>,
    /// Requests a second of demand for each VM: a `WORKLOAD` rule. Positive if set.
    pub workload_target: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) enum ScaleScope {
    #[default]
    Zonal,
    Regional,
}
