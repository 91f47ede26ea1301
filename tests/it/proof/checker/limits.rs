//! The four limits and the quota. Each is checked when an action draws on it, since a shrink or a
//! crash may leave the group beyond a limit through no fault of the policy.

use super::Step;
use super::causes::has_expired;
use super::group::Vm;
use crate::proof::harness::status::*;

pub fn max_unavailable(step: &Step) -> bool {
    let is_restarted = |vm: &&Vm| vm.is_running() && step.comes_back(vm) && !has_expired(step, vm);
    step.stopped_vm().filter(is_restarted).is_none_or(|vm| may_take_out(step, vm))
}

pub fn may_take_out(step: &Step, vm: &Vm) -> bool {
    let Step { rules, group, .. } = step;
    let limit = rules.max_unavailable;
    if !vm.has_failed() {
        return limit > 0 && group.count(|vm| vm.is_running()) + limit > group.target;
    }
    let lost_zones = (0..rules.zone_count()).filter(|&zone| group.is_lost(zone));
    let lost_share: usize = lost_zones.map(|zone| group.share(zone).1).sum();
    let running = group.count(|vm| vm.is_running() && !group.is_lost(vm.zone));
    let is_away = |vm: &Vm| vm.has_run && !vm.is_running() && step.is_surely_kept(vm);
    let away = || group.count(|vm| !group.is_lost(vm.zone) && is_away(vm));
    limit > 0 && (running + limit + lost_share > group.target || away() < limit)
}

pub fn max_expansion(step: &Step) -> bool {
    let most = step.group.target + step.rules.max_expansion;
    !step.enters(&[CREATING]) || step.group.existing().count() < most
}

pub fn max_creating(step: &Step) -> bool {
    !step.enters(&[CREATING, STARTING]) || step.group.has_start_permit()
}

pub fn max_deleting(step: &Step) -> bool {
    step.stopped_vm().is_none() || step.group.has_stop_permit()
}

pub fn quota(step: &Step) -> bool {
    !step.enters(&[CREATING]) || step.group.existing().count() < step.group.quota()
}

/// People raise the limit that a trace blames, so the blame must be true.
pub fn a_wait_names_what_is_spent(step: &Step) -> bool {
    let Step { rules, group, row, .. } = step;
    if row.event != "waiting" {
        return true;
    }
    let running = group.count(|vm| vm.is_running() && !group.is_lost(vm.zone));
    match row.value.as_str() {
        "max_unavailable" => running <= group.target.saturating_sub(rules.max_unavailable),
        "max_expansion" => group.existing().count() >= group.target + rules.max_expansion,
        "max_creating" => !group.has_start_permit(),
        "max_deleting" => !group.has_stop_permit(),
        "quota" => group.existing().count() >= group.quota(),
        "capacity" => rules.zone(&row.zone).is_some_and(|zone| !group.is_open(zone)),
        _ => false,
    }
}
