//! `group.from`, `load.file` and `replay`.

use super::*;
use crate::model::time::{DAY, HOUR, MINUTE};
use crate::model::{Demand, Distribution, EventKind, Millis, Trigger, Victims};

const IMPORTED: &str = "group:
  size: 3
  max_unavailable: 2
  health_check: [{interval: 9s}, {interval: 7s}]
  balancer: {interval: 5s}
events: [{kind: hang, mtbf: 1d}]";

#[test]
fn the_scenario_overrides_its_definition_key_by_key() {
    let text =
        "group: {from: infra, size: 8, health_check: {timeout: 3s}, balancer: {timeout: 4s}}";
    let scenario = read(text, &[("infra", IMPORTED)]).unwrap();
    let expected = "group:
  size: 8
  max_unavailable: 2
  health_check: [{interval: 9s, timeout: 3s}, {interval: 7s, timeout: 3s}]
  balancer: {interval: 5s, timeout: 4s}";
    assert_eq!(scenario.config(), valid(expected).config());
    assert_eq!(scenario.definition().unwrap().path, "infra");
}

#[test]
fn the_scenario_can_remove_what_its_definition_has() {
    let text = "group: {from: infra, auto_scale: {initial_size: 5}, balancer: null}";
    let scenario = read(text, &[("infra", IMPORTED), ("other", SMALL)]).unwrap();
    assert_eq!((scenario.config().group.size, scenario.config().group.balancer), (1, None));
    let unchecked = scenario.with(&[("health_check", "null")]).unwrap();
    assert_eq!(unchecked.config().group.health_checks, []);
    assert_eq!(scenario.with(&[("from", "other")]).unwrap().config().group.zones, ["a", "b"]);
}

#[test]
fn a_missing_file_is_reported_where_it_is_named() {
    assert_says(
        read("group:\n  from: gone", &[]).unwrap_err(),
        &["cannot read gone", "web.yaml:2:9"],
    );
    assert_says("group: {from: a}".parse::<Scenario>().unwrap_err(), &["cannot refer to files"]);
}

fn with_load(keys: &str, csv: &str) -> Result<Scenario, ScenarioError> {
    read(&format!("{SMALL}load: {{vm_capacity: 9, file: a.csv, {keys}}}"), &[("a.csv", csv)])
}

fn demand(keys: &str, csv: &str) -> Demand {
    with_load(keys, csv).unwrap().config().load.clone().unwrap().demand
}

#[test]
fn recorded_demand_is_sorted_holds_through_gaps_and_repeats() {
    let csv = "time,demand\n20m,30\n0s,10\n5m,20\n10m,\n25m,0\n25m,0";
    let steps = [(0, 10.0), (5 * MINUTE, 20.0), (20 * MINUTE, 30.0), (25 * MINUTE, 0.0)];
    assert_eq!(demand("", csv), Demand::new(steps.into(), 30 * MINUTE));
    let warnings = with_load("", csv).unwrap().warnings().join("\n");
    assert_says(warnings, &["missing in 1 of its rows", "covers 30m", "repeats"]);
}

#[test]
fn recorded_demand_can_be_counts_or_a_shape() {
    let csv = "timestamp,value\n2026-03-04 00:04:00,300\n2026-03-04 00:09:00,900";
    assert_eq!(Vec::from_iter(demand("per: 5m", csv).steps()), [(0, 1.0), (5 * MINUTE, 3.0)]);
    assert_eq!(
        Vec::from_iter(demand("demand: 150", csv).steps()),
        [(0, 75.0), (5 * MINUTE, 225.0)]
    );
}

#[test]
fn recorded_demand_that_cannot_be_used_is_refused() {
    assert_says(with_load("", "time,demand\n1h,1\n1h,2").unwrap_err(), &["a.csv:3", "twice"]);
    assert_says(with_load("", "time,demand\n1h,").unwrap_err(), &["no row has a demand"]);
    assert_says(with_load("demand: 5", "time,demand\n1h,0").unwrap_err(), &["no demand to scale"]);
}

fn with_replay(csv: &str) -> Result<Scenario, ScenarioError> {
    read(&format!("{SMALL}events: [{{kind: replay, file: a.csv, at: 1h}}]"), &[("a.csv", csv)])
}

fn faults(scenario: &Scenario) -> Vec<(Millis, &str, Victims, Option<Distribution>)> {
    let events = scenario.config().events.iter();
    events
        .map(|event| match (&event.trigger, &event.kind) {
            (Trigger::At(at), EventKind::Fault(it)) => {
                (*at, it.kind.name(), it.victims.clone(), it.lasts.clone())
            }
            _ => panic!("{event:?}"),
        })
        .collect()
}

#[test]
fn a_replay_is_the_faults_written_out() {
    let replayed = with_replay("Kind,VM,Time,Length\ncrash,3,2h\nHANG,all,1h,5m\n").unwrap();
    let written =
        "events=[{kind: hang, at: 2h, vms: all, lasts: 5m}, {kind: crash, at: 3h, vms: [3]}]";
    let mut expected = config(&[written]);
    expected.events.iter_mut().for_each(|event| event.item = 0);
    assert_eq!(*replayed.config(), expected);
    assert_eq!(replayed.warnings(), [""; 0]);
}

#[test]
fn named_vms_take_slots_in_the_order_of_their_first_faults() {
    let csv = "time,vm,kind\n06.03.2026,a,stop\n04.03.2026,z,hang\n05.03.2026,Z,exit\n";
    let slot = |slot| Victims::Slots(vec![slot]);
    assert_eq!(
        faults(&with_replay(csv).unwrap()),
        [
            (HOUR, "hang", slot(0), None),
            (DAY + HOUR, "exit", slot(0), None),
            (2 * DAY + HOUR, "stop", slot(1), None)
        ]
    );
}

#[test]
fn a_replay_says_what_it_could_not_keep() {
    let scenario = with_replay("time,vm,kind,length\n0s,5,crash,1h\n40d,0,hang,").unwrap();
    assert_eq!(faults(&scenario), [(HOUR, "crash", Victims::Slots(vec![1]), None)]);
    assert_says(
        scenario.warnings().join("\n"),
        &["1 of the 2 faults", "41d", "the group has 4", "power cuts"],
    );
    assert_says(
        with_replay("time,vm,kind\n1h,0,fire").unwrap_err(),
        &["a.csv:2: kind `fire`", "crash"],
    );
    assert_says(with_replay("time,vm,kind\n1h,,hang").unwrap_err(), &["a.csv:2: vm is empty"]);
}

#[test]
fn a_header_that_counts_by_the_minute_is_not_taken_for_seconds() {
    let csv = "time,Requests per minute\n0s,120";
    assert_says(with_load("", csv).unwrap_err(), &["load.per: it is required", "write 1m"]);
    assert_eq!(Vec::from_iter(demand("per: 1m", csv).steps()), [(0, 2.0)]);
    assert_eq!(Vec::from_iter(demand("", "time,requests/s\n0s,120").steps()), [(0, 120.0)]);
}

#[test]
fn a_missing_column_is_not_filled_from_the_next() {
    let refusal = with_replay("time,kind,length\n1h,hang,5m").unwrap_err();
    assert_says(refusal, &["expected a header with the columns time, vm, kind"]);
}
