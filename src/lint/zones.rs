//! How the VMs lie in the zones, and what the balancer makes of that.

use super::capacity::resized;
use super::finding::Severity::{Serious, Warning};
use super::finding::{Draft, Rule};
use crate::change::{Design, MIN_ZONE_SIZE, Value};
use crate::model::facts::{Unusable, unusable};
use crate::model::{BalancerKind, GroupSpec, ScaleScope, dealt};
use crate::scenario::Scenario;

/// Whether its region has no other.
fn has_one_zone(group: &GroupSpec) -> bool {
    group.zones.iter().any(|zone| zone.starts_with("kz1"))
}

pub(crate) fn may_add_zones(scenario: &Scenario) -> bool {
    let group = &scenario.config().group;
    let is_tied = scenario.placement().ties.iter().any(|tie| tie.holds_zones());
    !group.stateful && !is_tied && !has_one_zone(group)
}

pub(super) fn one_zone(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let consequence = "An outage of that zone takes every VM, and none is created in another zone.";
    let remedy = match may_add_zones(scenario) {
        _ if group.is_of_nodes() => "add a node group in another zone",
        true => "list two or three zones, with a subnet in each",
        false => "keep a second group, with a copy of what these VMs need, in another zone",
    };
    (group.zones.len() == 1 && !has_one_zone(group))
        .then(|| Rule::OneZone.found(Warning, "the group is in one zone", consequence).or(remedy))
}

pub(super) fn no_such(scenario: &Scenario) -> Vec<Draft> {
    let platform = scenario.placement().platform.as_deref();
    let draft = |zone: &String| {
        let (problem, remedy) = match unusable(zone, platform)? {
            Unusable::Retired => (format!("the zone {zone} is retired"), "use another zone"),
            Unusable::LacksPlatform => (
                format!("the zone {zone} lacks the platform {}", platform?),
                "set a platform_id that it has, such as standard-v3, or use another zone",
            ),
        };
        let consequence = "No VM can be created there, but the runs count on them.";
        Some(Rule::NoSuchZone.found(Serious, problem, consequence).or(remedy))
    };
    scenario.config().group.zones.iter().filter_map(draft).collect()
}

pub(super) fn empty_zone(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let (size, zones, is_strict) = (group.size, group.zones.len(), group.has_strict_locality());
    let is_filled = size == 0 || group.auto_scale.is_some_and(|scale| scale.min_zone_size > 0);
    let is_empty = (size as usize) < zones;
    let may_be_emptied =
        zones > 1 && group.auto_scale.is_some_and(|scale| scale.scope == ScaleScope::Regional);
    if is_filled || !(is_empty || is_strict && may_be_emptied) {
        return None;
    }
    let problem = match group.auto_scale {
        None => format!("the group has fewer VMs ({size}) than zones ({zones})"),
        Some(_) => "min_zone_size is 0, so the autoscaler may leave a zone with no VM".into(),
    };
    let consequence = match is_strict {
        true => format!(
            "With strict locality, an empty zone still gets its traffic (1/{zones} of all), and \
             loses it."
        ),
        false => format!(
            "Only {size} of the zones will hold a VM, and one that is lost with its zone is not \
             created again in an empty one."
        ),
    };
    let fix = match group.auto_scale {
        Some(_) => Some(Design::of(&MIN_ZONE_SIZE, Value::Count(1)).completed(scenario.config())),
        None => resized(scenario, zones as u32),
    };
    let severity = if is_empty && is_strict { Serious } else { Warning };
    let draft = Rule::EmptyZone.found(severity, problem, consequence).fix(fix);
    Some(if group.is_of_nodes() { draft } else { draft.or("list fewer zones") })
}

pub(super) fn lone_vm(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let (balancer, lasts, remedy) = match group.balancer?.kind {
        BalancerKind::Network => {
            ("behind a network balancer", "for up to 2 minutes", "use an application balancer")
        }
        _ if group.has_strict_locality() => {
            ("with strict locality", "until the VM is back", "turn strict_locality off")
        }
        _ => return None,
    };
    let (size, zones) = (group.size, group.zones.len());
    let lone = (0..zones).filter(|&zone| dealt(size, zones, zone) == 1).count();
    let verb = if lone == 1 { "has" } else { "have" };
    let problem = format!("{balancer}, {lone} of the {zones} zones {verb} only one VM");
    let consequence = format!(
        "When such a VM fails or restarts, its zone's traffic (1/{} of all) is still sent there \
         {lasts}, and is lost.",
        if group.has_strict_locality() { zones } else { zones.min(size as usize) }
    );
    // With one VM in all there is no other to send the traffic to.
    (lone > 0 && size > 1).then(|| {
        let fix = resized(scenario, 2 * zones as u32);
        Rule::LoneVm.found(Warning, problem, consequence).fix(fix).or(remedy)
    })
}
