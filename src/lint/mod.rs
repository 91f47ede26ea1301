//! What is wrong with a group's settings, as far as can be told without simulating it.

mod capacity;
mod checks;
mod deadlines;

use serde::Serialize;

use crate::model::World;

#[derive(Serialize)]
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
#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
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
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Severity {
    /// An ordinary fault, restart or update will cause an outage, or will never be healed.
    Serious,
    Warning,
}

/// The serious ones first.
pub(crate) fn findings(world: &World) -> Vec<Finding> {
    let group = &world.group;
    let found = [
        checks::no_health_check(group),
        checks::healing_off(group),
        checks::strict_check(group),
        capacity::all_unavailable(group),
        capacity::one_zone(group),
        capacity::empty_zone(group),
        capacity::no_spare_quota(group),
        capacity::no_headroom(world),
    ];
    let mut findings: Vec<_> =
        found.into_iter().flatten().chain(deadlines::findings(world)).collect();
    findings.sort_by_key(|finding| finding.severity);
    findings
}
