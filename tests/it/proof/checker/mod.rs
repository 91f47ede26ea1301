//! Checks a trace against the rules of the model. It knows only the scenario's text and the rows,
//! and takes no reason that a row gives for an action on trust.
//!
//! A trace does not show that a VM has been marked for removal. Where that matters, a property
//! looks ahead to what became of the VM, or counts in the policy's favour.

mod application;
mod causes;
mod cloud;
mod doctored;
pub mod figures;
mod group;
mod life_cycle;
mod limits;
mod probes;
mod promptness;
mod rules;
mod service;

use std::fmt;

use super::harness::status::*;
use super::harness::{Millis, Row, Scenario, Trace};
use group::{Group, Vm};
use rules::Rules;

/// A row, with the group as it was just before.
struct Step<'a> {
    rules: &'a Rules,
    group: &'a Group<'a>,
    row: &'a Row,
    later: &'a [Row],
}

/// The group as an instant left it, until the next row.
struct Rest<'a> {
    rules: &'a Rules,
    group: &'a Group<'a>,
    until: Millis,
}

enum Property {
    OfStep(fn(&Step) -> bool),
    OfRest(fn(&Rest) -> bool),
}

use Property::{OfRest, OfStep};

const PROPERTIES: [(&str, Property); 36] = [
    ("rows are changes, in order of time", OfStep(life_cycle::rows_are_changes_in_order)),
    ("status changes are legal", OfStep(life_cycle::status_changes_are_legal)),
    ("no stage is cut short", OfStep(life_cycle::no_stage_is_cut_short)),
    ("no stage overruns", OfRest(life_cycle::no_stage_overruns)),
    ("only a VM in rotation serves", OfRest(life_cycle::only_a_vm_in_rotation_serves)),
    ("no verdict comes too soon", OfStep(probes::no_verdict_comes_too_soon)),
    ("max_unavailable holds", OfStep(limits::max_unavailable)),
    ("max_expansion holds", OfStep(limits::max_expansion)),
    ("max_creating holds", OfStep(limits::max_creating)),
    ("max_deleting holds", OfStep(limits::max_deleting)),
    ("the quota holds", OfStep(limits::quota)),
    ("a wait names what is spent", OfStep(limits::a_wait_names_what_is_spent)),
    ("every restart has a cause", OfStep(causes::every_restart_has_a_cause)),
    ("every removal has a cause", OfStep(causes::every_removal_has_a_cause)),
    ("every creation has a cause", OfStep(causes::every_creation_has_a_cause)),
    ("healing outranks updating", OfStep(causes::healing_outranks_updating)),
    ("auto_healing_action is obeyed", OfStep(causes::healing_action_is_obeyed)),
    ("no preemptible VM outlives 24 h", OfRest(cloud::no_preemptible_vm_outlives_a_day)),
    ("a paused group does nothing", OfStep(cloud::a_paused_group_does_nothing)),
    ("nothing starts in a closed zone", OfStep(cloud::nothing_starts_in_a_closed_zone)),
    ("a lost zone has no power", OfRest(cloud::a_lost_zone_has_no_power)),
    ("the autoscaler keeps its bounds", OfStep(cloud::the_autoscaler_keeps_its_bounds)),
    ("a lost VM is found within a poll", OfRest(promptness::a_lost_vm_is_found_within_a_poll)),
    ("deadlines are enforced", OfRest(promptness::deadlines_are_enforced)),
    ("no restart waits for nothing", OfRest(promptness::no_restart_waits_for_nothing)),
    ("no start waits for nothing", OfRest(promptness::no_start_waits_for_nothing)),
    ("no creation waits for nothing", OfRest(promptness::no_creation_waits_for_nothing)),
    ("no removal waits for nothing", OfRest(promptness::no_removal_waits_for_nothing)),
    ("no zones stay uneven", OfRest(promptness::no_zones_stay_uneven)),
    ("a check fails only what it sees", OfStep(application::a_check_fails_only_what_it_sees)),
    ("a fault follows every boot", OfRest(application::a_fault_follows_every_boot)),
    ("a warm-up follows every boot", OfRest(application::a_warmup_follows_every_boot)),
    ("a useless VM does not serve", OfRest(application::a_useless_vm_does_not_serve)),
    ("a rollback outdates the bad", OfRest(application::a_rollback_outdates_the_bad_template)),
    ("no VM serves without what it needs", OfRest(service::no_vm_serves_without_what_it_needs)),
    ("no probe waits at a broker", OfStep(service::no_probe_waits_at_a_broker)),
];

pub struct Breach {
    property: &'static str,
    row: Row,
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is broken at {:?}", self.property, self.row)
    }
}

pub fn breaches(scenario: &Scenario, trace: &Trace) -> Vec<Breach> {
    let rules = &Rules::of(scenario);
    let each = Group::all(rules).into_iter().flat_map(|group| breaches_of(group, rules, trace));
    let mut breaches: Vec<_> = each.collect();
    breaches.sort_by_key(|breach| breach.row.time);
    breaches
}

fn breaches_of<'a>(mut group: Group<'a>, rules: &'a Rules, trace: &'a Trace) -> Vec<Breach> {
    let mut breaches = Vec::new();
    for (index, row) in trace.0.iter().enumerate() {
        let later = &trace.0[index + 1..];
        let step = Step { rules, group: &group, row, later };
        let is_own = group.zone.zip(rules.zone(&row.zone)).is_none_or(|(own, zone)| own == zone);
        let mut broken = failing(|it| matches!(it, OfStep(holds) if is_own && !holds(&step)));
        group.apply(row);
        let until = later.first().map_or(rules.duration, |next| next.time);
        if until > row.time {
            let rest = Rest { rules, group: &group, until };
            broken.extend(failing(|property| matches!(property, OfRest(holds) if !holds(&rest))));
        }
        breaches.extend(broken.into_iter().map(|property| Breach { property, row: row.clone() }));
    }
    breaches
}

fn failing(fails: impl Fn(&Property) -> bool) -> Vec<&'static str> {
    PROPERTIES.iter().filter(|(_, property)| fails(property)).map(|(name, _)| *name).collect()
}

impl Step<'_> {
    fn enters(&self, statuses: &[&str]) -> bool {
        statuses.contains(&self.row.value.as_str())
    }

    /// None in a VM's first row, and in a row about the group.
    fn vm(&self) -> Option<&Vm<'_>> {
        self.group.vm(self.row.vm?)
    }

    /// The VM that this row begins to stop.
    fn stopped_vm(&self) -> Option<&Vm<'_>> {
        self.vm().filter(|vm| self.enters(&[CLOSING, STOPPING]) && vm.status != CLOSING)
    }

    /// It will be started or running before it is deleted, so it is not being removed now.
    fn comes_back(&self, vm: &Vm) -> bool {
        let own = self.later.iter().filter(|row| row.vm == Some(vm.number));
        let mut life = own.map(|row| row.value.as_str()).take_while(|&value| value != DELETED);
        life.any(|value| [STARTING, RUNNING, OUTDATED].contains(&value))
    }

    fn is_surely_kept(&self, vm: &Vm) -> bool {
        let stops_never_wait = self.rules.max_deleting == usize::MAX;
        vm.status == CREATING || (vm.is_up() && stops_never_wait) || self.comes_back(vm)
    }
}
