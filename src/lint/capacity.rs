//! Whether enough VMs are left when some are lost or taken out.

use super::backlog;
use super::finding::Severity::{Serious, Warning};
use super::finding::{Draft, Rule};
use crate::change::{
    Design, MAX_EXPANSION, MAX_UNAVAILABLE, MIN_ZONE_SIZE, PREEMPTIBLE, SIZE, Value,
};
use crate::model::{Config, GroupSpec, MinServing, Strategy, dealt};
use crate::scenario::Scenario;

pub(super) fn all_unavailable(scenario: &Scenario) -> Option<Draft> {
    let group = &scenario.config().group;
    let (limit, size) = (group.settings.max_unavailable, group.size.div_ceil(group.groups()));
    let whose = match group.auto_scale {
        _ if group.per_zone => "each zone's group has",
        Some(_) if scenario.config().load.is_none() => "the group may shrink to",
        _ => "the group's size is",
    };
    let problem = format!("max_unavailable is {limit}, and {whose} {size}");
    let consequence = match group.is_of_nodes() {
        true => "An upgrade may stop all of them at once.",
        false => "An update, or a fault that fails every check, may stop all the VMs at once.",
    };
    (limit >= size && size > 0 && limit > backlog::spare_vms(scenario.config())).then(|| {
        Rule::AllUnavailable
            .found(Serious, problem, consequence)
            .fix(fewer_out(scenario))
            .or("add VMs")
    })
}

pub(super) fn rollout_breaks_slo(scenario: &Scenario) -> Option<Draft> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let limit = group.settings.max_unavailable;
    // `all_unavailable` says more, and an opportunistic rollout stops no VM.
    if limit <= backlog::spare_vms(config)
        || all_unavailable(scenario).is_some()
        || group.settings.strategy == Strategy::Opportunistic
    {
        return None;
    }
    // A release reaches all the groups at once.
    let groups = group.groups() as usize;
    let out = |size| (0..groups).map(|index| limit.min(dealt(size, groups, index))).sum();
    let Shortage { what, is_of_capacity } = shortage(config, out)?;
    let (severity, guess) = match scenario.states_slo() || is_of_capacity {
        true => (Serious, ""),
        false => (Warning, " That is by the default SLO; state yours in `slo`."),
    };
    let problem =
        format!("with max_unavailable at {limit}{}, a rollout leaves {what}", in_each_zone(group));
    let consequence = format!("Every release is an outage, even if nothing fails.{guess}");
    let draft = Rule::RolloutBreaksSlo.found(severity, problem, consequence);
    Some(draft.fix(fewer_out(scenario)).or("add VMs"))
}

/// The ways to take out no more VMs than can be spared, the cheapest first.
fn fewer_out(scenario: &Scenario) -> Vec<Design> {
    let (group, spare) = (&scenario.config().group, spare_vms(scenario.config()));
    let limit = |count| Design::of(&MAX_UNAVAILABLE, Value::Count(count));
    let grown = resized(scenario, group.size + 1).map(|more| more.and(&limit(1)));
    let fixes =
        [limit(spare), limit(0).with(&MAX_EXPANSION, Value::Count(1))].into_iter().chain(grown);
    fixes.map(|fix| fix.completed(scenario.config())).collect()
}

pub(super) fn zone_loss(scenario: &Scenario) -> Option<Draft> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let zones = group.zones.len() as u32;
    let Shortage { what, .. } = shortage(config, |size| size.div_ceil(zones))
        .filter(|_| zones > 1 && !backlog::absorbs_a_lost_zone(config))?;
    let needed = promised(config).max(vms_for_peak(config).unwrap_or(0));
    let enough = (needed * zones).div_ceil(zones - 1).next_multiple_of(group.groups());
    let (size, remedy) = match config.slo.min_serving {
        MinServing::Majority if zones == 2 => (None, "use three zones".to_owned()),
        MinServing::Majority => (Some(enough.max(group.size + 1) | 1), "use more zones".to_owned()),
        _ => (Some(enough), format!("let the group have {enough} VMs in another way")),
    };
    let consequence = "The group is short of VMs for as long as the zone is out, often for hours.";
    let draft = Rule::ZoneLoss.found(Warning, format!("a lost zone leaves {what}"), consequence);
    let fix = size.and_then(|size| resized(scenario, size));
    let is_enough = fix.is_some() && group.auto_scale.is_none();
    Some(if is_enough { draft.fix(fix) } else { draft.fix(fix).or(remedy) })
}

/// The most VMs that the group can be given.
pub(crate) fn largest_size(scenario: &Scenario) -> u32 {
    let group = &scenario.config().group;
    let size = group.size_at_peak().div_ceil(group.groups());
    let ties = scenario.placement().ties.iter().filter_map(|tie| tie.most_vms(size));
    let most = ties.fold(GroupSpec::LARGEST_IN_SERVICE, u32::min) * group.groups();
    let most = if group.stateful { group.size } else { most };
    most.min(group.settings.quota.unwrap_or(u32::MAX)).max(group.size)
}

/// The changes that keep at least so many VMs, under the same SLO. None if the group cannot grow.
pub(crate) fn resized(scenario: &Scenario, size: u32) -> Option<Design> {
    let (config, zones) = (scenario.config(), scenario.config().group.zones.len() as u32);
    let (design, size) = match config.group.auto_scale {
        Some(_) => (
            Design::of(&MIN_ZONE_SIZE, Value::Count(size.div_ceil(zones))),
            size.next_multiple_of(zones),
        ),
        None => (Design::of(&SIZE, Value::Count(size)), size),
    };
    let verbatim = Vec::from_iter(scenario.fixed_min_serving());
    (size <= largest_size(scenario)).then(|| Design { verbatim, ..design.completed(config) })
}

/// How many VMs each group may take out at once, with enough left for the SLO and for the peak of
/// the demand.
pub(crate) fn spare_vms(config: &Config) -> u32 {
    let for_peak = vms_for_peak(config).map(|vms| config.group.size_at_peak().saturating_sub(vms));
    let for_slo = config.group.size.saturating_sub(promised(config));
    (for_slo.min(for_peak.unwrap_or(u32::MAX)) / config.group.groups())
        .max(backlog::spare_vms(config))
}

/// Whether the peak of the demand needs every VM, or more.
pub(crate) fn is_too_small(config: &Config) -> bool {
    vms_for_peak(config) >= Some(config.group.size_at_peak())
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
    let (size, at_peak) = (config.group.size, left(config.group.size_at_peak()));
    if let Some(load) = &config.load
        && vms_for_peak(config) > Some(at_peak)
    {
        let (capacity, peak) =
            ((f64::from(at_peak) * load.vm_capacity).round(), load.demand.peak());
        let what = match backlog::vms_needed(config) {
            Some(needed) => format!("{at_peak} VMs, and the jobs need {needed}"),
            None => format!("{capacity} requests a second for a peak of {}", peak.ceil()),
        };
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

fn vms_for_peak(config: &Config) -> Option<u32> {
    let vms = config.load.as_ref().map(|load| load.demand.peak() / load.vm_capacity)?;
    Some(backlog::vms_needed(config).unwrap_or(vms.ceil() as u32).min(100 * GroupSpec::MAX_SIZE))
}

pub(super) fn no_spare_quota(group: &GroupSpec) -> Option<Draft> {
    let (quota, limit) = (group.settings.quota?, group.settings.max_expansion);
    let (expansion, each, size) =
        (limit * group.groups(), in_each_zone(group), group.size_at_peak());
    let spare = quota.saturating_sub(size);
    let (severity, consequence) = match (spare, group.settings.max_unavailable) {
        _ if spare >= expansion => return None,
        (0, 0) => (
            Serious,
            "No extra VM can be created and max_unavailable allows no restart, so a hung VM is \
             never healed and an update never ends.",
        ),
        (0, _) => (Warning, "No extra VM can be created, so only restarts heal."),
        _ => (Warning, "Fewer VMs are replaced at once than max_expansion promises."),
    };
    let problem = format!(
        "max_expansion is {limit}{each}, but a quota of {quota} leaves {spare} spare at a size of \
         {size}"
    );
    let within = Design::of(&MAX_EXPANSION, Value::Count(spare / group.groups()));
    let fixes = [within.clone(), within.with(&MAX_UNAVAILABLE, Value::Count(1))];
    let draft = Rule::NoSpareQuota.found(severity, problem, consequence);
    Some(draft.fix(fixes).or(format!("raise the quota to {}", size + expansion)))
}

pub(super) fn no_headroom(scenario: &Scenario) -> Option<Draft> {
    let (config, group) = (scenario.config(), &scenario.config().group);
    let promised = promised(config);
    // An autoscaler follows the demand by itself.
    let for_demand = vms_for_peak(config).filter(|_| group.auto_scale.is_none()).unwrap_or(0);
    let (needed, why) = match for_demand > promised || config.slo.requests_alone {
        true => (for_demand.max(promised), "the peak of the demand"),
        false => (promised, "slo.min_serving"),
    };
    let problem = format!(
        "the VMs are preemptible, with no headroom: the size is {}, and {why} needs {needed}",
        group.size
    );
    let consequence = "Each VM is stopped at least once a day, whatever max_unavailable says, and \
        every such stop leaves too few serving.";
    (group.preemptible
        && needed >= group.size
        && group.size > 0
        && !backlog::absorbs_a_stop(config))
    .then(|| {
        let draft = Rule::NoHeadroom.found(Serious, problem, consequence);
        match resized(scenario, needed.saturating_add(1)) {
            Some(more) => draft.fix([more]).or("use ordinary VMs"),
            None => draft.fix([Design::of(&PREEMPTIBLE, Value::Flag(false))]),
        }
    })
}
