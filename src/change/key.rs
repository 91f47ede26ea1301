//! Each setting, declared once. `lint`, `tune`, the patch and the report all read it here.

use super::{Form, Value};
use crate::model::time::{HOUR, MINUTE, SECOND};
use crate::model::{AutoScale, Balancer, Check, Config, GroupKind, GroupSpec, Millis};
use crate::policy::Hold;
use crate::scenario::{Word, short_key};
use crate::sim::Stage::{self, *};
use Form::{Count, Flag, Percent, Time};

#[derive(Debug)]
pub(crate) struct Key {
    /// As `--set` takes it, without `group.`.
    pub name: &'static str,
    /// Another name that a scenario may have for it.
    pub alias: Option<&'static str>,
    pub form: Form,
    /// None if the group lacks the section that holds it.
    pub read: fn(&Config) -> Option<Value>,
    /// What the two paths start from.
    pub holder: Holder,
    pub terraform: Option<&'static str>,
    /// In the service's own YAML and JSON.
    pub service: Option<&'static str>,
    /// In Terraform's node group.
    pub nodes: Option<&'static str>,
    /// Terraform can change it only by destroying the group.
    pub replaces_group: bool,
    /// The stages that another value can shorten.
    pub governs: &'static [Stage],
    pub tuned: Tuned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Group,
    /// Each of the group's checks.
    Check,
    /// The group's own block for a balancer.
    Link,
    /// The block of a balancer that sends traffic to the group.
    Backend,
}

/// How `tune` looks for a better value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tuned {
    /// Only as the fix of a finding, or with `--vary`.
    Never,
    /// It tries values around the present one, where the key governs a stage that does harm.
    Around,
    /// A higher value is safer and costs more, so it finds the lowest that is enough.
    Upwards,
    /// A lower value is safer and costs more.
    Downwards,
}

impl Tuned {
    pub fn costs(self) -> bool {
        matches!(self, Self::Upwards | Self::Downwards)
    }
}

macro_rules! keys {
    ($($id:ident = $key:expr;)*) => {
        $(pub(crate) static $id: Key = $key;)*
        /// In the order in which changes are listed.
        pub(crate) static KEYS: &[&Key] = &[$(&$id),*];
    };
}

const LIMIT: Form = Count(0, 100);
const SIZES: Form = Count(1, GroupSpec::LARGEST_IN_SERVICE);
const DEADLINE_FORM: Form = Time(0, 24 * HOUR);

keys! {
    MAX_UNAVAILABLE = key("max_unavailable", LIMIT, |it| count(it.group.settings.max_unavailable))
        .at("deploy_policy.max_unavailable")
        .in_nodes("deploy_policy.max_unavailable")
        .governs(&[Waiting(Hold::MaxUnavailable)]);
    MAX_EXPANSION = key("max_expansion", LIMIT, |it| count(it.group.settings.max_expansion))
        .at("deploy_policy.max_expansion")
        .in_nodes("deploy_policy.max_expansion")
        .governs(&[Waiting(Hold::MaxExpansion)]);
    MAX_CREATING = key("max_creating", LIMIT, |it| count(it.group.settings.max_creating))
        .at("deploy_policy.max_creating")
        .governs(&[Waiting(Hold::MaxCreating)]);
    MAX_DELETING = key("max_deleting", LIMIT, |it| count(it.group.settings.max_deleting))
        .at("deploy_policy.max_deleting")
        .governs(&[Waiting(Hold::MaxDeleting)]);
    HEALING_ACTION = key("auto_healing_action", Form::Word, |it| word(it.group.settings.auto_healing_action))
        .in_service("auto_healing_policy.auto_healing_action");
    STRATEGY = key("strategy", Form::LowerWord, |it| word(it.group.settings.strategy))
        .at("deploy_policy.strategy");
    MINIMAL_ACTION = key("minimal_action", Form::Word, |it| word(it.group.minimal_action.unwrap_or_default()))
        .in_service("deploy_policy.minimal_action");

    HEALTH_CHECK = key("health_check", Form::Check, |it| check(it).map(Value::Check))
        .at("health_check")
        .in_service("health_checks_spec.health_check_specs")
        .governs(&[Detecting, NeverHealed])
        .tuned(Tuned::Around);
    CHECK_INTERVAL = key("health_check.interval", Time(SECOND, 5 * MINUTE), |it| time(check(it)?.interval))
        .of(Holder::Check, "interval");
    CHECK_TIMEOUT = key("health_check.timeout", Time(SECOND, MINUTE), |it| time(check(it)?.timeout))
        .of(Holder::Check, "timeout");
    CHECK_UNHEALTHY = key("health_check.unhealthy_threshold", Count(2, 10), |it| count(check(it)?.unhealthy_threshold))
        .of(Holder::Check, "unhealthy_threshold");
    CHECK_HEALTHY = key("health_check.healthy_threshold", Count(2, 10), |it| count(check(it)?.healthy_threshold))
        .of(Holder::Check, "healthy_threshold");
    CHECK_SEES = key("health_check.sees", Form::Word, |it| word(check(it)?.sees));
    DEADLINE = key("max_checking_health_duration", DEADLINE_FORM, |it| time(it.group.max_checking_health_duration.unwrap_or(0)))
        .at("max_checking_health_duration")
        .in_service("health_checks_spec.max_checking_health_duration")
        .governs(&[MissingDeadline])
        .tuned(Tuned::Around);
    STARTUP_DURATION = key("startup_duration", Time(0, HOUR), |it| time(it.group.startup_duration))
        .at("deploy_policy.startup_duration")
        .governs(&[Warming])
        .tuned(Tuned::Around);

    OPENING_DEADLINE = key("balancer.max_opening_traffic_duration", DEADLINE_FORM, |it| time(link(it)?.max_opening_traffic_duration.unwrap_or(0)))
        .of(Holder::Link, "max_opening_traffic_duration")
        .replaces_group()
        .governs(&[MissingDeadline]);
    IGNORE_HEALTH_CHECKS = key("balancer.ignore_health_checks", Flag, |it| Some(Value::Flag(balancer(it)?.ignore_health_checks)))
        .of(Holder::Link, "ignore_health_checks");
    BALANCER_KIND = key("balancer.kind", Form::Word, |it| word(link(it)?.kind))
        .replaces_group();
    BALANCER_INTERVAL = key("balancer.interval", Time(SECOND, MINUTE), |it| time(balancer(it)?.check.interval))
        .of(Holder::Backend, "healthcheck.interval");
    BALANCER_TIMEOUT = key("balancer.timeout", Time(SECOND, MINUTE), |it| time(balancer(it)?.check.timeout))
        .of(Holder::Backend, "healthcheck.timeout");
    BALANCER_UNHEALTHY = key("balancer.unhealthy_threshold", Count(2, 10), |it| count(balancer(it)?.check.unhealthy_threshold))
        .of(Holder::Backend, "healthcheck.unhealthy_threshold");
    BALANCER_HEALTHY = key("balancer.healthy_threshold", Count(2, 10), |it| count(balancer(it)?.check.healthy_threshold))
        .of(Holder::Backend, "healthcheck.healthy_threshold");
    BALANCER_SEES = key("balancer.sees", Form::Word, |it| word(balancer(it)?.check.sees));
    PANIC_THRESHOLD = key("balancer.panic_threshold", Percent(0, 100), |it| Some(Value::Share(balancer(it)?.panic_threshold)))
        .of(Holder::Backend, "load_balancing_config.panic_threshold");
    LOCALITY = key("balancer.locality", Form::Word, |it| word(balancer(it)?.locality))
        .of(Holder::Backend, "load_balancing_config");
    LAG = key("balancer.lag", Time(0, HOUR), |it| time(balancer(it)?.lag))
        .governs(&[BalancerLag]);
    DRAIN = key("timings.drain", Time(0, HOUR), |_| None)
        .governs(&[BalancerLag]);

    ZONES = key("zones", Form::Zones, |it| Some(Value::Zones(it.group.zones.clone())))
        .at("allocation_policy.zones")
        .governs(&[Waiting(Hold::ZoneOutage), Waiting(Hold::Capacity)])
        .tuned(Tuned::Around);
    SIZE = key("size", SIZES, |it| count(it.group.size).filter(|_| scale(it).is_none()))
        .at("scale_policy.fixed_scale.size")
        .in_nodes("scale_policy.fixed_scale.size")
        .governs(&[Waiting(Hold::ZoneOutage), Overloaded])
        .tuned(Tuned::Upwards);
    PREEMPTIBLE = key("preemptible", Flag, |it| Some(Value::Flag(it.group.preemptible)))
        .at("instance_template.scheduling_policy.preemptible")
        .in_nodes("instance_template.scheduling_policy.preemptible")
        .governs(&[Waiting(Hold::Capacity)])
        .tuned(Tuned::Downwards);

    INITIAL_SIZE = key("auto_scale.initial_size", LIMIT, |it| count(scale(it)?.initial_size))
        .at("scale_policy.auto_scale.initial_size")
        .in_nodes("scale_policy.auto_scale.initial");
    MIN_ZONE_SIZE = key("auto_scale.min_zone_size", LIMIT, |it| count(scale(it)?.min_zone_size))
        .at("scale_policy.auto_scale.min_zone_size")
        .in_nodes("scale_policy.auto_scale.min")
        .tuned(Tuned::Upwards)
        .governs(&[Autoscaler]);
    CPU_TARGET = key("auto_scale.cpu_utilization_target", Percent(10, 100), |it| Some(Value::Share(scale(it)?.utilization_target?)))
        .alias("auto_scale.cpu_utilization_rule.utilization_target")
        .at("scale_policy.auto_scale.cpu_utilization_target")
        .in_service("scale_policy.auto_scale.cpu_utilization_rule.utilization_target")
        .tuned(Tuned::Downwards)
        .governs(&[Autoscaler]);
    STABILIZATION = key("auto_scale.stabilization_duration", Time(MINUTE, 30 * MINUTE), |it| time(scale(it)?.stabilization_duration))
        .at("scale_policy.auto_scale.stabilization_duration")
        .tuned(Tuned::Upwards)
        .governs(&[Autoscaler]);
    MAX_SIZE = key("auto_scale.max_size", SIZES, |it| count(scale(it)?.max_size))
        .at("scale_policy.auto_scale.max_size")
        .in_nodes("scale_policy.auto_scale.max")
        .tuned(Tuned::Upwards)
        .governs(&[Autoscaler]);
    MEASUREMENT = key("auto_scale.measurement_duration", Time(MINUTE, 10 * MINUTE), |it| time(scale(it)?.measurement_duration))
        .at("scale_policy.auto_scale.measurement_duration")
        .governs(&[Autoscaler])
        .tuned(Tuned::Around);
    WARMUP_DURATION = key("auto_scale.warmup_duration", Time(0, 10 * MINUTE), |it| time(scale(it)?.warmup_duration))
        .at("scale_policy.auto_scale.warmup_duration");
    SCALE_TYPE = key("auto_scale.auto_scale_type", Form::Word, |it| word(scale(it)?.scope))
        .at("scale_policy.auto_scale.auto_scale_type");
}

pub(crate) static LIMITS: [&Key; 4] =
    [&MAX_UNAVAILABLE, &MAX_EXPANSION, &MAX_CREATING, &MAX_DELETING];

const fn key(name: &'static str, form: Form, read: fn(&Config) -> Option<Value>) -> Key {
    Key {
        name,
        alias: None,
        form,
        read,
        holder: Holder::Group,
        terraform: None,
        service: None,
        nodes: None,
        replaces_group: false,
        governs: &[],
        tuned: Tuned::Never,
    }
}

impl Key {
    /// By its name as a user types it.
    pub fn named(typed: &str) -> Option<&'static Self> {
        let name = short_key(typed);
        KEYS.iter().copied().find(|key| key.name == name || key.alias == Some(&name))
    }

    pub fn governing(stage: Stage) -> impl Iterator<Item = &'static Self> {
        KEYS.iter().copied().filter(move |key| key.governs.contains(&stage))
    }

    /// Whether a group of this kind can be told to change it.
    pub fn suits(&self, kind: GroupKind) -> bool {
        kind.is_instances() || self.nodes.is_some()
    }

    const fn at(self, path: &'static str) -> Self {
        self.of(Holder::Group, path)
    }

    const fn of(self, holder: Holder, path: &'static str) -> Self {
        Self { holder, terraform: Some(path), service: Some(path), ..self }
    }

    const fn in_service(self, path: &'static str) -> Self {
        Self { service: Some(path), ..self }
    }

    const fn in_nodes(self, path: &'static str) -> Self {
        Self { nodes: Some(path), ..self }
    }

    const fn alias(self, name: &'static str) -> Self {
        Self { alias: Some(name), ..self }
    }

    const fn replaces_group(self) -> Self {
        Self { replaces_group: true, ..self }
    }

    const fn governs(self, governs: &'static [Stage]) -> Self {
        Self { governs, ..self }
    }

    const fn tuned(self, tuned: Tuned) -> Self {
        Self { tuned, ..self }
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn count(count: u32) -> Option<Value> {
    Some(Value::Count(count))
}

fn time(time: Millis) -> Option<Value> {
    Some(Value::Time(time))
}

fn word(value: impl Word) -> Option<Value> {
    Some(Value::Word(value.word()))
}

/// Of several checks, the first that sees most.
fn check(config: &Config) -> Option<Check> {
    config.group.health_checks.iter().copied().min_by_key(|check| check.sees)
}

fn balancer(config: &Config) -> Option<Balancer> {
    config.group.balancer
}

/// Behind hand-made targets the group has no block for its balancer.
fn link(config: &Config) -> Option<Balancer> {
    balancer(config).filter(|it| !it.hand_made_targets)
}

fn scale(config: &Config) -> Option<AutoScale> {
    config.group.auto_scale
}
