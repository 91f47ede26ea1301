//! Nothing that is due waits unless a limit or the cloud holds it back. Without these, a policy
//! that did nothing would pass.

use super::Rest;
use super::group::{Group, Vm};
use super::rules::Rules;
use crate::proof::harness::status::*;

pub fn a_lost_vm_is_found_within_a_poll(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let mut losses = group.existing().filter(|vm| vm.is_up()).flat_map(|vm| vm.lost_at);
    group.is_paused()
        || losses.all(|lost| rest.until <= lost.max(group.resumed_at) + rules.status_poll)
}

pub fn deadlines_are_enforced(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let is_late = |vm: &Vm| {
        let deadline = rules.deadline(vm.status);
        deadline.is_some_and(|time| rest.until > vm.since.max(group.resumed_at) + time)
    };
    group.is_paused() || !rules.heals || !group.has_stop_permit() || group.count(is_late) == 0
}

pub fn a_failed_vm_could_be_stopped(rules: &Rules, group: &Group) -> bool {
    let limit = rules.max_unavailable;
    let lost_zones = (0..rules.zone_count()).filter(|&zone| group.is_lost(zone));
    let lost_share: usize = lost_zones.map(|zone| group.share(zone).0).sum();
    let running = group.count(|vm| vm.is_running() && !group.is_lost(vm.zone));
    // A new VM may stand for one that is being recreated, in its own zone or in a smaller one.
    let may_recreate = rules.may_recreate || (rules.evens_out && group.uneven);
    let is_away = |vm: &Vm| !vm.is_running() && (vm.has_run || may_recreate);
    let away = group.count(|vm| is_away(vm) && !group.is_lost(vm.zone));
    let owed = may_recreate && group.count(|vm| vm.is_running()) < group.target;
    let has_budget = running + limit + lost_share > group.target || (away < limit && !owed);
    let is_due = group.count(|vm| vm.has_failed() && group.is_open(vm.zone)) > 0;
    is_due && rules.heals && limit > 0 && has_budget && group.has_stop_permit()
}

pub fn no_restart_waits_for_nothing(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let is_short = |zone| {
        let is_sound = |vm: &Vm| !(vm.has_failed() || vm.is_outdated() || vm.recovering);
        group.count(|vm| vm.zone == zone && is_sound(vm)) < group.share(zone).0
    };
    let is_due = |vm: &Vm| vm.is_outdated() && group.is_open(vm.zone) && is_short(vm.zone);
    let could_update = !rules.opportunistic
        && rules.max_unavailable > 0
        && group.count(|vm| vm.is_running()) + rules.max_unavailable > group.target
        && group.has_stop_permit()
        && group.count(is_due) > 0;
    group.is_paused() || !(could_update || a_failed_vm_could_be_stopped(rules, group))
}

pub fn no_start_waits_for_nothing(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let is_due = |vm: &Vm| vm.status == STOPPED && group.is_open(vm.zone);
    group.is_paused() || !rules.heals || !group.has_start_permit() || group.count(is_due) == 0
}

/// No VM is to be created beside this one, as long as it is not being removed.
pub fn fills_its_place(rules: &Rules, vm: &Vm) -> bool {
    let is_broken = vm.has_failed() || (vm.recovering && !rules.restart_first);
    let is_replaced = (is_broken && rules.heals) || (vm.is_outdated() && !rules.opportunistic);
    vm.status != DELETING && (rules.max_expansion == 0 || !is_replaced)
}

pub fn no_creation_waits_for_nothing(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let room = (group.target + rules.max_expansion).min(group.quota());
    let is_short = |zone| {
        group.count(|vm| vm.zone == zone && fills_its_place(rules, vm)) < group.share(zone).0
    };
    let is_due = (0..rules.zone_count()).any(|zone| group.is_open(zone) && is_short(zone));
    group.is_paused() || !is_due || !group.has_start_permit() || group.existing().count() >= room
}

pub fn no_removal_waits_for_nothing(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let has_spare =
        |zone| group.count(|vm| vm.zone == zone && vm.has_run && vm.is_up()) > group.share(zone).1;
    let keeps_spares = rules.opportunistic && rules.scale.is_some();
    let is_due = !keeps_spares && (0..rules.zone_count()).any(has_spare);
    group.is_paused() || !is_due || !group.has_stop_permit()
}

pub fn no_zones_stay_uneven(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let is_fit = |vm: &Vm| vm.status == RUNNING && !vm.has_failed();
    let at_rest = group.existing().all(is_fit) && group.existing().count() == group.target;
    let may_move = rules.max_unavailable > 0 || rules.quota > group.target;
    let is_due = rules.evens_out && rules.scale.is_none() && at_rest && may_move;
    let open = (0..rules.zone_count()).filter(|&zone| group.is_open(zone));
    let sizes: Vec<usize> = open.map(|zone| group.count(|vm| vm.zone == zone)).collect();
    let is_even = sizes.iter().all(|one| sizes.iter().all(|other| one.abs_diff(*other) <= 1));
    group.is_paused() || !is_due || is_even || !group.existing().all(|vm| group.is_open(vm.zone))
}
