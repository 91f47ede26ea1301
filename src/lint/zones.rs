//! How the VMs lie in the zones, and what the balancer makes of that.

use super::{Finding, Rule, Severity};
use crate::model::{BalancerKind, GroupSpec, Locality, ScaleScope, dealt};

pub(super) fn one_zone(group: &GroupSpec) -> Option<Finding> {
    (group.zones.len() == 1).then(|| Finding {
        rule: Rule::OneZone,
        severity: Severity::Warning,
        problem: "the group is in one zone".into(),
        consequence: "An outage of that zone takes every VM, and none is created in another zone."
            .into(),
        fix: match group.stateful {
            true => "VMs with data cannot move, so keep a copy of the data in another zone.".into(),
            false => "List two or three zones.".into(),
        },
    })
}

pub(super) fn empty_zone(group: &GroupSpec) -> Option<Finding> {
    let (size, zones) = (group.size, group.zones.len());
    if size == 0 || group.auto_scale.is_some_and(|scale| scale.min_zone_size > 0) {
        return None;
    }
    let stranded = format!(
        "With strict locality, an empty zone still gets its traffic (1/{zones} of all), and loses it."
    );
    let (severity, problem, consequence) = if (size as usize) < zones {
        let problem = format!("the group has fewer VMs ({size}) than zones ({zones})");
        let uncovered = format!(
            "Only {size} of the zones will hold a VM, and one that is lost with its zone is not \
             created again in an empty one."
        );
        match is_strict(group) {
            true => (Severity::Serious, problem, stranded),
            false => (Severity::Warning, problem, uncovered),
        }
    } else {
        let is_regional = group.auto_scale?.scope == ScaleScope::Regional;
        let problem = "min_zone_size is 0, so the autoscaler may leave a zone with no VM".into();
        (is_regional && is_strict(group) && zones > 1).then_some((
            Severity::Warning,
            problem,
            stranded,
        ))?
    };
    let fix = match group.auto_scale {
        Some(_) => "Set min_zone_size to 1 or more.".into(),
        None => format!("Raise the size to {zones} or more."),
    };
    Some(Finding { rule: Rule::EmptyZone, severity, problem, consequence, fix })
}

pub(super) fn lone_vm(group: &GroupSpec) -> Option<Finding> {
    let (balancer, lasts, other_fix) = match group.balancer?.kind {
        BalancerKind::Network => {
            ("behind a network balancer", "for up to 2 minutes", "use an application balancer")
        }
        _ if is_strict(group) => {
            ("with strict locality", "until the VM is back", "turn strict_locality off")
        }
        _ => return None,
    };
    let (size, zones) = (group.size, group.zones.len());
    let lone = (0..zones).filter(|&zone| dealt(size, zones, zone) == 1).count();
    // With one VM in all there is no other to send the traffic to.
    (lone > 0 && size > 1).then(|| Finding {
        rule: Rule::LoneVm,
        severity: Severity::Warning,
        problem: format!(
            "{balancer}, {lone} of the {zones} zones {} only one VM",
            if lone == 1 { "has" } else { "have" }
        ),
        consequence: format!(
            "When such a VM fails or restarts, its zone's traffic (1/{} of all) is still sent \
             there {lasts}, and is lost.",
            if is_strict(group) { zones } else { zones.min(size as usize) }
        ),
        fix: format!(
            "Keep two VMs in each zone ({}), or {other_fix}.",
            match group.auto_scale {
                Some(_) => "min_zone_size 2".to_owned(),
                None => format!("{} in all", 2 * zones),
            }
        ),
    })
}

fn is_strict(group: &GroupSpec) -> bool {
    group.balancer.is_some_and(|balancer| balancer.locality == Locality::Strict)
}
