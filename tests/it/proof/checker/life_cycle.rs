//! The life of one VM.

use super::rules::Rules;
use super::{Rest, Step};
use crate::proof::harness::status::*;

/// A start that shares its speed ends on the nearest millisecond.
const ROUNDING: f64 = 0.51;

pub fn rows_are_changes_in_order(step: &Step) -> bool {
    let Step { row, group, .. } = step;
    let is_idle = match (step.vm(), row.event.as_str()) {
        (Some(vm), "status") => vm.status == row.value,
        (Some(vm), "serving") => vm.serving == (row.value == "yes"),
        (Some(vm), "health") => vm.healthy.unwrap_or(false) == (row.value == "healthy"),
        (Some(vm), "balancer") => vm.healthy_for_balancer == Some(row.value == "HEALTHY"),
        (None, "target") => row.value == group.total.to_string(),
        (None, "status") => false,
        (None, _) => row.vm.is_some(),
        _ => false,
    };
    !is_idle && (group.now..=step.rules.duration).contains(&row.time)
}

pub fn status_changes_are_legal(step: &Step) -> bool {
    let Step { row, rules, group, .. } = step;
    if row.event != "status" {
        return true;
    }
    let (to, zone) = (row.value.as_str(), rules.zone(&row.zone));
    let Some(vm) = step.vm() else {
        let number = group.made;
        let dealt = row.time == 0 && to == RUNNING && zone == Some(number % rules.zone_count());
        return row.vm == Some(number) && if number < rules.size { dealt } else { to == CREATING };
    };
    let has_joined =
        rules.has_balancer && (vm.is_running() || [OPENING, WARMUP].contains(&vm.status));
    let has_passed = vm.status != CHECKING || vm.healthy == Some(true);
    let is_admitted = vm.status != OPENING
        || vm.healthy_for_balancer == Some(true)
        || rules.stages.contains(&(OPENING, true));
    let is_legal = match (vm.status, to) {
        (RUNNING, OUTDATED) | (CLOSING, STOPPING) | (STOPPING | UPDATING, STOPPED) => true,
        (STOPPED, STARTING | UPDATING | DELETING) | (CREATING | UPDATING, DELETING) => true,
        (DELETING, DELETED) => true,
        (OUTDATED, RUNNING) => group.rolled_back_at == Some(row.time) && !vm.has_bad_template,
        (_, STOPPED) => vm.lost_at.is_some(),
        (_, CLOSING) => has_joined,
        (_, STOPPING) => vm.is_up() && !has_joined,
        (from, _) => follows_in_boot(rules, from, to) && has_passed && is_admitted,
    };
    is_legal && zone == Some(vm.zone)
}

fn follows_in_boot(rules: &Rules, from: &str, to: &str) -> bool {
    let place = |status| rules.stages.iter().position(|(stage, _)| *stage == status);
    let next =
        if [CREATING, STARTING].contains(&from) { Some(0) } else { place(from).map(|at| at + 1) };
    let reached =
        if [RUNNING, OUTDATED].contains(&to) { Some(rules.stages.len()) } else { place(to) };
    let skipped = next.zip(reached).and_then(|(next, reached)| rules.stages.get(next..reached));
    skipped.is_some_and(|stages| stages.iter().all(|(_, optional)| *optional))
}

pub fn no_stage_is_cut_short(step: &Step) -> bool {
    let Some(vm) = step.vm().filter(|_| step.row.event == "status") else { return true };
    let is_cut_off =
        step.stopped_vm().is_some() || step.enters(&[DELETING]) || vm.lost_at.is_some();
    let length = step.rules.length(vm.status).unwrap_or(0) as f64;
    is_cut_off || step.group.work_by(vm, step.row.time) + ROUNDING >= length
}

pub fn no_stage_overruns(rest: &Rest) -> bool {
    let mut sound = rest.group.existing().filter(|vm| vm.lost_at.is_none());
    sound.all(|vm| {
        let length = rest.rules.length(vm.status);
        length.is_none_or(|length| rest.group.work_by(vm, rest.until) - ROUNDING <= length as f64)
    })
}

pub fn only_a_vm_in_rotation_serves(rest: &Rest) -> bool {
    let rules = rest.rules;
    rest.group.existing().filter(|vm| vm.serving).all(|vm| {
        let is_admitted = vm.healthy_for_balancer == Some(true) || rules.may_ignore_health;
        let is_placed = vm.is_running() || [OPENING, WARMUP].contains(&vm.status);
        is_placed && vm.is_powered() && (is_admitted || !rules.has_balancer)
    })
}
