//! Where a definition holds each key of a scenario. A new key needs only a row of `KEYS`.

use serde_json::Value as Json;

use super::literal::Literal;
use crate::import::field::Field;
use crate::input;
use crate::model::Millis;
use crate::model::time::{SECOND, seconds};
use Form::{Count, Flag, LowerWord, Percent, Time, Word};
use Holder::{Backend, Check, Group, Link};

/// What a path starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Group,
    /// One of the group's checks.
    Check(usize),
    /// The group's own block for a balancer.
    Link,
    /// The block of a balancer that sends traffic to the group.
    Backend,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Count,
    Percent,
    Flag,
    Time,
    /// In capitals.
    Word,
    /// In capitals, but for Terraform.
    LowerWord,
}

pub(super) struct Key {
    pub holder: Holder,
    /// In Terraform, and in the service's own format. It is empty where there is no such key.
    pub paths: [&'static str; 2],
    pub form: Form,
}

const fn both(holder: Holder, path: &'static str, form: Form) -> Key {
    Key { holder, paths: [path, path], form }
}

/// A definition has these two for a scenario's `balancer.locality`.
pub(super) const STRICT: &str = "load_balancing_config.strict_locality";
pub(super) const LOCAL_PERCENT: &str = "load_balancing_config.locality_aware_routing_percent";

#[rustfmt::skip]
const KEYS: &[(&str, Key)] = &[
    ("size", both(Group, "scale_policy.fixed_scale.size", Count)),
    ("preemptible", both(Group, "instance_template.scheduling_policy.preemptible", Flag)),
    ("max_unavailable", both(Group, "deploy_policy.max_unavailable", Count)),
    ("max_expansion", both(Group, "deploy_policy.max_expansion", Count)),
    ("max_creating", both(Group, "deploy_policy.max_creating", Count)),
    ("max_deleting", both(Group, "deploy_policy.max_deleting", Count)),
    ("startup_duration", both(Group, "deploy_policy.startup_duration", Time)),
    ("strategy", both(Group, "deploy_policy.strategy", LowerWord)),
    ("minimal_action", Key { holder: Group, paths: ["", "deploy_policy.minimal_action"], form: Word }),
    ("auto_healing_action", Key { holder: Group, paths: ["", "auto_healing_policy.auto_healing_action"], form: Word }),
    ("max_checking_health_duration", Key {
        holder: Group,
        paths: ["max_checking_health_duration", "health_checks_spec.max_checking_health_duration"],
        form: Time,
    }),
    ("health_check.interval", both(Check(0), "interval", Time)),
    ("health_check.timeout", both(Check(0), "timeout", Time)),
    ("health_check.unhealthy_threshold", both(Check(0), "unhealthy_threshold", Count)),
    ("health_check.healthy_threshold", both(Check(0), "healthy_threshold", Count)),
    ("auto_scale.initial_size", both(Group, "scale_policy.auto_scale.initial_size", Count)),
    ("auto_scale.min_zone_size", both(Group, "scale_policy.auto_scale.min_zone_size", Count)),
    ("auto_scale.max_size", both(Group, "scale_policy.auto_scale.max_size", Count)),
    ("auto_scale.measurement_duration", both(Group, "scale_policy.auto_scale.measurement_duration", Time)),
    ("auto_scale.warmup_duration", both(Group, "scale_policy.auto_scale.warmup_duration", Time)),
    ("auto_scale.stabilization_duration", both(Group, "scale_policy.auto_scale.stabilization_duration", Time)),
    ("auto_scale.auto_scale_type", both(Group, "scale_policy.auto_scale.auto_scale_type", Word)),
    ("auto_scale.cpu_utilization_rule.utilization_target", Key {
        holder: Group,
        paths: ["scale_policy.auto_scale.cpu_utilization_target", "scale_policy.auto_scale.cpu_utilization_rule.utilization_target"],
        form: Percent,
    }),
    ("balancer.max_opening_traffic_duration", both(Link, "max_opening_traffic_duration", Time)),
    ("balancer.ignore_health_checks", both(Link, "ignore_health_checks", Flag)),
    ("balancer.interval", both(Backend, "healthcheck.interval", Time)),
    ("balancer.timeout", both(Backend, "healthcheck.timeout", Time)),
    ("balancer.unhealthy_threshold", both(Backend, "healthcheck.unhealthy_threshold", Count)),
    ("balancer.healthy_threshold", both(Backend, "healthcheck.healthy_threshold", Count)),
    ("balancer.panic_threshold", both(Backend, "load_balancing_config.panic_threshold", Percent)),
    (STRICT, both(Backend, STRICT, Flag)),
    (LOCAL_PERCENT, both(Backend, LOCAL_PERCENT, Count)),
];

/// The sections that may be added for one key. Any other needs more than that key to be valid.
pub(super) const OPTIONAL_SECTIONS: [&str; 3] =
    ["scheduling_policy", "auto_healing_policy", "load_balancing_config"];

pub(super) fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|(known, _)| *known == name).map(|(_, key)| key)
}

/// The value that a key is to have.
#[derive(Clone, PartialEq)]
pub(super) enum Wanted {
    Number(f64),
    Flag(bool),
    Time(Millis),
    Word(String),
}

impl Form {
    /// Reads a value as `--set` takes it. Unsetting a count or a time makes it 0.
    pub fn read(self, value: &Json, is_terraform: bool) -> Option<Wanted> {
        let text = match value {
            Json::String(text) => text.trim().to_owned(),
            Json::Null => "0".to_owned(),
            other => other.to_string(),
        };
        Some(match self {
            Count => Wanted::Number(text.parse().ok()?),
            Percent => Wanted::Number(text.strip_suffix('%')?.trim().parse().ok()?),
            Flag => Wanted::Flag(text.parse().ok()?),
            Time if text == "0" => Wanted::Time(0),
            Time => Wanted::Time(input::duration(&text).ok()?),
            LowerWord if is_terraform => Wanted::Word(value.as_str()?.to_lowercase()),
            Word | LowerWord => Wanted::Word(value.as_str()?.to_uppercase()),
        })
    }
}

impl Wanted {
    pub fn is_in(&self, field: &Field) -> bool {
        match self {
            Self::Number(number) => field.number() == Some(*number),
            Self::Flag(flag) => field.flag() == Some(*flag),
            Self::Time(time) => field.duration() == Some(*time),
            Self::Word(word) => field.text().is_some_and(|it| it.eq_ignore_ascii_case(word)),
        }
    }

    /// Without a unit, a time must be whole seconds.
    pub fn literal(&self, has_unit: bool) -> Option<Literal> {
        Some(match self {
            Self::Number(number) => Literal::Bare(number.to_string()),
            Self::Flag(flag) => Literal::Bare(flag.to_string()),
            Self::Time(time) if has_unit => Literal::Text(format!("{}s", seconds(*time))),
            Self::Time(time) if time % SECOND == 0 => Literal::Bare((time / SECOND).to_string()),
            Self::Time(_) => return None,
            Self::Word(word) => Literal::Text(word.clone()),
        })
    }
}
