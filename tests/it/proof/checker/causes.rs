//! Nothing is done without a cause, and healing comes first.

use super::group::Vm;
use super::limits::may_take_out;
use super::{Step, promptness};
use crate::proof::harness::HOUR;
use crate::proof::harness::status::*;

/// It is old enough for the group to stop it. After a steady start, first ages are unknown.
pub fn has_expired(step: &Step, vm: &Vm) -> bool {
    let is_old = |born| step.row.time >= born + 22 * HOUR || (born == 0 && step.rules.steady_start);
    step.rules.preemptible && vm.born_at.is_some_and(is_old)
}

fn has_missed_a_deadline(step: &Step, vm: &Vm) -> bool {
    step.rules.deadline(vm.status).is_some_and(|time| step.row.time >= vm.since + time)
}

pub fn every_restart_has_a_cause(step: &Step) -> bool {
    step.stopped_vm().filter(|vm| step.comes_back(vm)).is_none_or(|vm| {
        vm.has_failed()
            || has_expired(step, vm)
            || (vm.is_outdated() && !step.rules.opportunistic)
            || (vm.has_run && step.rules.max_unavailable > 0 && has_missed_a_deadline(step, vm))
    })
}

/// A running VM is deleted only when its zone can spare it, or in place of a restart.
pub fn every_removal_has_a_cause(step: &Step) -> bool {
    let Step { rules, group, .. } = step;
    let Some(vm) = step.stopped_vm().filter(|vm| vm.is_running()) else { return true };
    let is_old = |other: &Vm| other.zone == vm.zone && other.has_run && other.status != DELETING;
    let is_spare = group.count(is_old) > group.share(vm.zone).0;
    let is_due = vm.has_failed() || (vm.is_outdated() && !rules.opportunistic);
    step.comes_back(vm) || is_spare || has_expired(step, vm) || (is_due && may_take_out(step, vm))
}

pub fn every_creation_has_a_cause(step: &Step) -> bool {
    let Step { rules, group, row, .. } = step;
    let Some(zone) = rules.zone(&row.zone).filter(|_| step.enters(&[CREATING])) else {
        return true;
    };
    // An update that is interrupted by an expiry or a deadline turns into a recovery unseen. And
    // a start that takes no time is over before the row of a creation that was ordered with it.
    let may_be_recovering = |vm: &Vm| vm.has_run && (!vm.is_running() || vm.since == row.time);
    let needs_no_other = |vm: &Vm| {
        promptness::fills_its_place(rules, vm) && (rules.restart_first || !may_be_recovering(vm))
    };
    let kept = group.count(|vm| vm.zone == zone && needs_no_other(vm) && step.is_surely_kept(vm));
    kept < group.share(zone).1
}

pub fn healing_outranks_updating(step: &Step) -> bool {
    let is_update = |vm: &Vm| vm.is_outdated() && !has_expired(step, vm);
    !step.stopped_vm().is_some_and(is_update)
        || !promptness::a_failed_vm_could_be_stopped(step.rules, step.group)
}

pub fn healing_action_is_obeyed(step: &Step) -> bool {
    let starts_a_broken_vm = step.enters(&[STARTING]) && step.vm().is_some_and(|vm| vm.recovering);
    step.rules.restarts_broken_vms || !starts_a_broken_vm
}
