//! How the VMs lie in the zones, and what the balancer makes of that.

use super::{Finding, Rule, Severity};
use crate::model::{BalancerKind, GroupSpec, ScaleScope, dealt};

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
    let (size, zones, is_strict) = (group.size, group.zones.len(), group.has_strict_locality());
    let is_filled = size == 0 || group.auto_scale.is_some_and(|scale| scale.min_zone_size > 0);
    let is_empty = (size as usize) < zones;
    let may_be_emptied =
        zones > 1 && group.auto_scale.is_some_and(|scale| scale.scope == ScaleScope::Regional);
    (!is_filled && (is_empty || is_strict && may_be_emptied)).then(|| Finding {
        rule: Rule::EmptyZone,
        severity: if is_empty && is_strict { Severity::Serious } else { Severity::Warning },
        problem: match is_empty {
            true => format!("the group has fewer VMs ({size}) than zones ({zones})"),
            false => "min_zone_size is 0, so the autoscaler may leave a zone with no VM".into(),
        },
        consequence: match is_strict {
            true => format!(
                "With strict locality, an empty zone still gets its traffic (1/{zones} of all), \
                 and loses it."
            ),
            false => format!(
                "Only {size} of the zones will hold a VM, and one that is lost with its zone is \
                 not created again in an empty one."
            ),
        },
        fix: match group.auto_scale {
            Some(_) => "Set min_zone_size to 1 or more.".into(),
            None => format!("Raise the size to {zones} or more."),
        },
    })
}

pub(super) fn lone_vm(group: &GroupSpec) -> Option<Finding> {
    let (balancer, lasts, other_fix) = match group.balancer?.kind {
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
            if group.has_strict_locality() { zones } else { zones.min(size as usize) }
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
