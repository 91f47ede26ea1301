//! All the rules that judge one scenario.

use super::finding::{Draft, Rule};
use super::{capacity, checks, deadlines, network, replacements, warmup, zones};
use crate::scenario::Scenario;

/// The serious ones first.
pub(super) fn drafts(scenario: &Scenario) -> Vec<Draft> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let single = [
        checks::no_health_check(scenario),
        checks::blind_check(scenario),
        checks::blind_balancer(group),
        checks::healing_off(group),
        checks::strict_check(scenario),
        checks::migration_restarts(scenario),
        capacity::all_unavailable(scenario),
        capacity::rollout_breaks_slo(scenario),
        zones::one_zone(scenario),
        zones::empty_zone(scenario),
        zones::lone_vm(scenario),
        capacity::zone_loss(scenario),
        capacity::no_spare_quota(group),
        capacity::no_headroom(scenario),
        replacements::stateful_expansion(group),
        replacements::hand_made_targets(group),
        deadlines::running_too_early(scenario),
        warmup::cold_rollout(config),
        warmup::cold_cpu(config),
    ];
    let several = [
        deadlines::of_stages(scenario),
        network::blocked_checks(scenario),
        zones::no_such(scenario),
    ];
    let mut drafts =
        Vec::from_iter(single.into_iter().flatten().chain(several.into_iter().flatten()));
    // Each of these asks for a check or a wait, which a node group cannot be given.
    let of_instances = [Rule::NoHealthCheck, Rule::RunningTooEarly, Rule::ColdRollout];
    drafts.retain(|draft| !group.is_of_nodes() || !of_instances.contains(&draft.rule));
    drafts.sort_by_key(|draft| draft.severity);
    drafts
}
