//! What checks can see, what follows a boot, and bad releases.

use super::group::Vm;
use super::{Rest, Step};
use crate::proof::harness::status::*;

pub fn a_check_fails_only_what_it_sees(step: &Step) -> bool {
    let sees = match step.row.value.as_str() {
        "unhealthy" => step.rules.sees,
        "UNHEALTHY" => step.rules.balancer_sees,
        _ => return true,
    };
    step.vm().is_some_and(|vm| {
        // A balancer that has never admitted a VM may have found it booting.
        let is_refused = vm.faults.iter().any(|(_, kind)| *kind == "exit")
            || step.row.event == "balancer" && vm.healthy_for_balancer.is_none();
        sees == "application" || !vm.is_powered() || sees == "port" && is_refused
    })
}

pub fn a_fault_follows_every_boot(rest: &Rest) -> bool {
    let Rest { rules, group, .. } = rest;
    let Some(boot) = rules.boot else { return true };
    let was_struck = |vm: &Vm, (delay, kind): &(u64, String)| {
        let due = vm.born_at.filter(|_| vm.has_booted_in_run).map(|born| born + boot + delay);
        due.is_none_or(|due| rest.until <= due || vm.faults.contains(&(due, kind)))
    };
    let mut sound = group.existing().filter(|vm| vm.is_powered() && vm.is_up());
    sound.all(|vm| {
        let of_release = rules.bad_release.iter().filter(|_| vm.has_bad_template);
        rules.after_boot.iter().chain(of_release).all(|fault| was_struck(vm, fault))
    })
}

pub fn a_rollback_outdates_the_bad_template(rest: &Rest) -> bool {
    let is_kept = |vm: &Vm| vm.has_bad_template && vm.status == RUNNING;
    rest.group.template_is_bad || rest.group.count(is_kept) == 0
}

pub fn a_warmup_follows_every_boot(rest: &Rest) -> bool {
    let Rest { rules, group, until } = rest;
    let Some((boot, warmup)) = rules.boot.zip(rules.warmup) else { return true };
    let mut sound = group.existing().filter(|vm| vm.is_powered() && vm.is_up());
    sound.all(|vm| {
        let Some(booted) = vm.born_at.filter(|_| vm.has_booted_in_run).map(|born| born + boot)
        else {
            return vm.cold_since.is_none();
        };
        match (vm.cold_since, vm.has_warmed_up) {
            (Some(since), _) => since == booted && *until <= booted + warmup,
            (None, true) => group.now >= booted + warmup,
            (None, false) => *until <= booted,
        }
    })
}

pub fn a_useless_vm_does_not_serve(rest: &Rest) -> bool {
    let is_cold = |vm: &Vm| vm.cold_since.is_some() && !rest.rules.serves_cold;
    rest.group.count(|vm| vm.serving && (is_cold(vm) || vm.fails_until > rest.group.now)) == 0
}
