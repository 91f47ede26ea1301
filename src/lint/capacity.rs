//! Whether enough VMs are left when some are lost or taken out.

use super::{Finding, Rule, Severity};
use crate::model::{GroupSpec, World};

pub(super) fn all_unavailable(group: &GroupSpec) -> Option<Finding> {
    let (limit, size) = (group.settings.max_unavailable, group.size);
    let fix = match size {
        1 => "Set max_unavailable to 0 and max_expansion to 1, or add VMs.".into(),
        _ => format!("Lower max_unavailable below {size}; max_expansion can keep updates quick."),
    };
    (limit >= size).then(|| Finding {
        rule: Rule::AllUnavailable,
        severity: Severity::Serious,
        problem: format!("max_unavailable is {limit}, and the group's size is {size}"),
        consequence: "An update, or a fault that fails every check, may stop all the VMs at once."
            .into(),
        fix,
    })
}

pub(super) fn one_zone(group: &GroupSpec) -> Option<Finding> {
    (group.zones.len() == 1).then(|| Finding {
        rule: Rule::OneZone,
        severity: Severity::Warning,
        problem: "the group is in one zone".into(),
        consequence: "An outage of that zone takes every VM, and none is made up elsewhere.".into(),
        fix: "List two or three zones.".into(),
    })
}

pub(super) fn empty_zone(group: &GroupSpec) -> Option<Finding> {
    let (size, zones) = (group.size, group.zones.len());
    let is_filled = group.auto_scale.is_some_and(|scale| scale.min_zone_size > 0);
    ((size as usize) < zones && !is_filled).then(|| Finding {
        rule: Rule::EmptyZone,
        severity: Severity::Warning,
        problem: format!("the group has fewer VMs ({size}) than zones ({zones})"),
        consequence: format!(
            "Only {size} of the zones will hold a VM, and one that is lost with its zone is not \
             made up in an empty one."
        ),
        fix: format!("Raise the size to {zones} or more."),
    })
}

pub(super) fn no_spare_quota(group: &GroupSpec) -> Option<Finding> {
    let (quota, expansion) = (group.settings.quota?, group.settings.max_expansion);
    let size = group.auto_scale.map_or(group.size, |scale| scale.max_size);
    let spare = quota.saturating_sub(size);
    let (severity, consequence) = match (spare, group.settings.max_unavailable) {
        _ if spare >= expansion => return None,
        (0, 0) => (
            Severity::Serious,
            "No extra VM can be created and max_unavailable allows no restart, so a hung VM is \
             never healed and an update never ends.",
        ),
        (0, _) => (Severity::Warning, "No extra VM can be created, so only restarts heal."),
        _ => (Severity::Warning, "Fewer VMs are replaced at once than max_expansion promises."),
    };
    Some(Finding {
        rule: Rule::NoSpareQuota,
        severity,
        problem: format!(
            "max_expansion is {expansion}, but a quota of {quota} leaves {spare} spare at a size of \
             {size}"
        ),
        consequence: consequence.into(),
        fix: format!("Raise the quota to {}, or heal through max_unavailable.", size + expansion),
    })
}

pub(super) fn no_headroom(world: &World) -> Option<Finding> {
    let group = &world.group;
    let promised = world.slo.min_serving.of(group.size);
    // An autoscaler follows the demand by itself.
    let for_demand = world.load.as_ref().filter(|_| group.auto_scale.is_none()).map_or(0, |load| {
        let peak = load.demand.steps.iter().map(|(_, demand)| *demand).fold(0.0, f64::max);
        (peak / load.vm_capacity).ceil() as u32
    });
    let (needed, why) = match for_demand > promised {
        true => (for_demand, "the peak of the demand"),
        false => (promised, "slo.min_serving"),
    };
    (group.preemptible && needed >= group.size).then(|| Finding {
        rule: Rule::NoHeadroom,
        severity: Severity::Serious,
        problem: format!(
            "the VMs are preemptible, with no headroom: the size is {}, and {why} needs {needed}",
            group.size
        ),
        consequence: "Each VM is stopped at least once a day, whatever max_unavailable says, and \
                      every such stop leaves too few serving."
            .into(),
        fix: format!("Raise the size to {} or more, or use regular VMs.", needed.saturating_add(1)),
    })
}
