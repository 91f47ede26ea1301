//! Whether enough VMs are left when some are lost or taken out.

use super::{Finding, Rule, Severity};
use crate::model::{Config, GroupSpec, MinServing, Strategy, dealt};

pub(super) fn all_unavailable(group: &GroupSpec) -> Option<Finding> {
    let (limit, size) = (group.settings.max_unavailable, group.size.div_ceil(group.groups()));
    let whose = if group.per_zone { "each zone's group has" } else { "the group's size is" };
    let fix = match (size, may_expand(group)) {
        (1, true) => "Set max_unavailable to 0 and max_expansion to 1, or add VMs.".into(),
        (1, false) => "Add VMs.".into(),
        (_, true) => {
            format!("Lower max_unavailable below {size}; max_expansion can keep updates quick.")
        }
        (_, false) => format!("Lower max_unavailable below {size}."),
    };
    (limit >= size && size > 0).then(|| Finding {
        rule: Rule::AllUnavailable,
        severity: Severity::Serious,
        problem: format!("max_unavailable is {limit}, and {whose} {size}"),
        consequence: "An update, or a fault that fails every check, may stop all the VMs at once."
            .into(),
        fix,
    })
}

pub(super) fn rollout_breaks_slo(config: &Config, slo_is_stated: bool) -> Option<Finding> {
    let group = &config.group;
    let limit = group.settings.max_unavailable;
    // `all_unavailable` says more, and an opportunistic rollout stops no VM.
    if limit == 0
        || all_unavailable(group).is_some()
        || group.settings.strategy == Strategy::Opportunistic
    {
        return None;
    }
    // A release reaches all the groups at once.
    let groups = group.groups() as usize;
    let out = |size| (0..groups).map(|index| limit.min(dealt(size, groups, index))).sum();
    let Shortage { what, is_of_capacity } = shortage(config, out)?;
    let fix = match (spare_vms(config), may_expand(group)) {
        (0, true) => "Set max_unavailable to 0 and max_expansion to 1 or more, or add VMs.".into(),
        (0, false) => "Add VMs, so that one can be spared.".into(),
        (spare, _) => format!("Lower max_unavailable to {spare}."),
    };
    let is_stated = slo_is_stated || is_of_capacity;
    let (severity, guess) = match is_stated {
        true => (Severity::Serious, ""),
        false => (Severity::Warning, " That is by the default SLO; state yours in `slo`."),
    };
    Some(Finding {
        rule: Rule::RolloutBreaksSlo,
        severity,
        problem: format!(
            "with max_unavailable at {limit}{}, a rollout leaves {what}",
            in_each_zone(group)
        ),
        consequence: format!("Every release is an outage, even if nothing fails.{guess}"),
        fix,
    })
}

pub(super) fn zone_loss(config: &Config) -> Option<Finding> {
    let group = &config.group;
    let zones = group.zones.len() as u32;
    let Shortage { what, .. } =
        shortage(config, |size| size.div_ceil(zones)).filter(|_| zones > 1)?;
    let needed = promised(config).max(vms_for_peak(config).unwrap_or(0));
    let enough = (needed * zones).div_ceil(zones - 1).next_multiple_of(group.groups());
    let fix = match config.slo.min_serving {
        _ if config.slo.requests_alone => format!("Use {enough} VMs."),
        MinServing::Majority if zones == 2 => "Use three zones.".into(),
        MinServing::Majority if group.per_zone => "Give the groups the same size.".into(),
        MinServing::Majority => format!("Use {} VMs or more.", enough.max(group.size + 1) | 1),
        // A share would grow with the size.
        _ => format!("Use {enough} VMs, with slo.min_serving at {}.", promised(config)),
    };
    Some(Finding {
        rule: Rule::ZoneLoss,
        severity: Severity::Warning,
        problem: format!("a lost zone leaves {what}"),
        consequence: "The group is short of VMs for as long as the zone is out, often for hours."
            .into(),
        fix,
    })
}

/// How many VMs each group may take out at once, with enough left for the SLO and for the peak of
/// the demand.
pub(crate) fn spare_vms(config: &Config) -> u32 {
    let for_peak = vms_for_peak(config).map(|vms| size_at_peak(&config.group).saturating_sub(vms));
    let for_slo = config.group.size.saturating_sub(promised(config));
    for_slo.min(for_peak.unwrap_or(u32::MAX)) / config.group.groups()
}

/// Follows the value of a limit.
fn in_each_zone(group: &GroupSpec) -> &'static str {
    if group.per_zone { " in each zone" } else { "" }
}

struct Shortage {
    /// What is left, and what it should be.
    what: String,
    is_of_capacity: bool,
}

/// `out` says how many VMs are missing from a group of some size.
fn shortage(config: &Config, out: impl Fn(u32) -> u32) -> Option<Shortage> {
    let left = |size: u32| size.saturating_sub(out(size));
    let (size, at_peak) = (config.group.size, left(size_at_peak(&config.group)));
    if let Some(load) = &config.load
        && vms_for_peak(config) > Some(at_peak)
    {
        let (capacity, peak) = ((f64::from(at_peak) * load.vm_capacity).round(), peak(config)?);
        let what = format!("{capacity} requests a second for a peak of {}", peak.ceil());
        return Some(Shortage { what, is_of_capacity: true });
    }
    let (left, promised) = (left(size), promised(config));
    let what = format!("{left} of {size} VMs, and slo.min_serving needs {promised}");
    (left < promised && size > 0).then_some(Shortage { what, is_of_capacity: false })
}

/// An SLO on requests alone asks only for a VM to answer them.
fn promised(config: &Config) -> u32 {
    let size = config.group.size;
    if config.slo.requests_alone { size.min(1) } else { config.slo.min_serving.of(size) }
}

fn peak(config: &Config) -> Option<f64> {
    Some(config.load.as_ref()?.demand.peak())
}

fn vms_for_peak(config: &Config) -> Option<u32> {
    let vms = peak(config)? / config.load.as_ref()?.vm_capacity;
    Some((vms.ceil() as u32).min(100 * GroupSpec::MAX_SIZE))
}

fn size_at_peak(group: &GroupSpec) -> u32 {
    group.auto_scale.map_or(group.size, |scale| scale.max_size)
}

/// Whether a new VM could do the work of an old one.
fn may_expand(group: &GroupSpec) -> bool {
    !group.stateful && !group.balancer.is_some_and(|balancer| balancer.hand_made_targets)
}

pub(super) fn no_spare_quota(group: &GroupSpec) -> Option<Finding> {
    let (quota, limit) = (group.settings.quota?, group.settings.max_expansion);
    let (expansion, each) = (limit * group.groups(), in_each_zone(group));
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
            "max_expansion is {limit}{each}, but a quota of {quota} leaves {spare} spare at a size \
             of {size}"
        ),
        consequence: consequence.into(),
        fix: format!("Raise the quota to {}, or heal through max_unavailable.", size + expansion),
    })
}

pub(super) fn no_headroom(config: &Config) -> Option<Finding> {
    let group = &config.group;
    let promised = promised(config);
    // An autoscaler follows the demand by itself.
    let for_demand = vms_for_peak(config).filter(|_| group.auto_scale.is_none()).unwrap_or(0);
    let (needed, why) = match for_demand > promised || config.slo.requests_alone {
        true => (for_demand.max(promised), "the peak of the demand"),
        false => (promised, "slo.min_serving"),
    };
    (group.preemptible && needed >= group.size && group.size > 0).then(|| Finding {
        rule: Rule::NoHeadroom,
        severity: Severity::Serious,
        problem: format!(
            "the VMs are preemptible, with no headroom: the size is {}, and {why} needs {needed}",
            group.size
        ),
        consequence: "Each VM is stopped at least once a day, whatever max_unavailable says, and \
                      every such stop leaves too few serving."
            .into(),
        fix: format!(
            "Raise the size to {} or more, or use ordinary VMs.",
            needed.saturating_add(1)
        ),
    })
}
