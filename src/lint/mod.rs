//! What is wrong with a group's settings, as far as can be told without simulating it.

mod capacity;
mod checks;
mod deadlines;
mod replacements;
mod warmup;
mod zones;

use serde::{Deserialize, Serialize};

pub(crate) use capacity::spare_vms;
pub(crate) use checks::patience;
pub(crate) use deadlines::slow_boot;
pub(crate) use warmup::{time_past_stalls, time_to_serve};

use crate::model::Config;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// What is so.
    pub problem: String,
    /// What will happen.
    pub consequence: String,
    /// What to change.
    pub fix: String,
}

/// Users name these to silence them, so a name never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    NoHealthCheck,
    HealingOff,
    StrictCheck,
    AllUnavailable,
    OneZone,
    EmptyZone,
    ImpossibleDeadline,
    TightDeadline,
    NoDeadline,
    NoSpareQuota,
    NoHeadroom,
    RolloutBreaksSlo,
    ZoneLoss,
    StatefulExpansion,
    HandMadeTargets,
    MigrationRestarts,
    RunningTooEarly,
    BlindCheck,
    BlindBalancer,
    ColdRollout,
    ColdCpu,
    LoneVm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Severity {
    /// An ordinary fault, restart or update will cause an outage, or will never be healed.
    Serious,
    Warning,
}

/// The serious ones first. An SLO that the user has not stated is only our guess, so breaking it is
/// not serious.
pub(crate) fn findings(config: &Config, slo_is_stated: bool) -> Vec<Finding> {
    let group = &config.group;
    let found = [
        checks::no_health_check(group),
        checks::blind_check(group),
        checks::blind_balancer(group),
        checks::healing_off(group),
        checks::strict_check(group),
        checks::migration_restarts(group),
        capacity::all_unavailable(group),
        capacity::rollout_breaks_slo(config, slo_is_stated),
        zones::one_zone(group),
        zones::empty_zone(group),
        zones::lone_vm(group),
        capacity::zone_loss(config),
        capacity::no_spare_quota(group),
        capacity::no_headroom(config),
        replacements::stateful_expansion(group),
        replacements::hand_made_targets(group),
        deadlines::running_too_early(config),
        warmup::cold_rollout(config),
        warmup::cold_cpu(config),
    ];
    let mut findings: Vec<_> =
        found.into_iter().flatten().chain(deadlines::findings(config)).collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// Goes with every piece of advice to change a key for which `replaces_the_group` holds.
pub(crate) const REPLACES_THE_GROUP: &str =
    "Terraform can change it only by destroying the whole group and creating it again";

/// Whether Terraform replaces the group to change this key, which is written without `group.`.
pub(crate) fn replaces_the_group(key: &str) -> bool {
    matches!(key, "balancer" | "balancer.kind" | "balancer.max_opening_traffic_duration")
}
