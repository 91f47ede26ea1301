//! What the cloud imposes: lifetimes, pauses, shortages, outages and the autoscaler's bounds.

use super::causes::has_expired;
use super::group::Vm;
use super::{Rest, Step};
use crate::proof::harness::HOUR;
use crate::proof::harness::status::*;

pub fn no_preemptible_vm_outlives_a_day(rest: &Rest) -> bool {
    let mut births = rest.group.existing().filter(|vm| vm.is_powered()).flat_map(|vm| vm.born_at);
    !rest.rules.preemptible || births.all(|born| rest.until <= born + 24 * HOUR)
}

pub fn a_paused_group_does_nothing(step: &Step) -> bool {
    let is_order = step.enters(&[CREATING, STARTING]) || step.stopped_vm().is_some();
    let is_scaling = step.row.event == "target" && step.rules.scale.is_some();
    !step.group.is_paused() || !(is_order || is_scaling || step.row.event == "health")
}

/// Nor is a running VM stopped for a restart there, since it could not come back.
pub fn nothing_starts_in_a_closed_zone(step: &Step) -> bool {
    let is_restarted = |vm: &Vm| vm.is_running() && !has_expired(step, vm) && step.comes_back(vm);
    let needs_room =
        step.enters(&[CREATING, STARTING]) || step.stopped_vm().is_some_and(is_restarted);
    !needs_room || step.rules.zone(&step.row.zone).is_some_and(|zone| step.group.is_open(zone))
}

pub fn a_lost_zone_has_no_power(rest: &Rest) -> bool {
    !rest.group.existing().any(|vm| vm.is_powered() && rest.group.is_lost(vm.zone))
}

pub fn the_autoscaler_keeps_its_bounds(step: &Step) -> bool {
    let Step { rules, group, row, .. } = step;
    let Some(scale) = rules.scale.as_ref().filter(|_| row.event == "target") else { return true };
    let target: usize = row.value.parse().unwrap();
    let calm_at = group.grown_at.zip(scale.stabilization).map_or(0, |(grown, wait)| grown + wait);
    (scale.least..=scale.most).contains(&target) && (target > group.target || row.time >= calm_at)
}
