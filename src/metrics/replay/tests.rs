use super::*;
use crate::model::time::{DAY, HOUR};
use crate::scenario::Scenario;

const TIMINGS: &str = "timings: {create: 40s, start: 20s, boot: 30s, drain: 10s, stop: 15s}";

fn recorded(scenario: &str) -> Recording {
    let scenario: Scenario = format!("{TIMINGS}\n{scenario}").parse().unwrap();
    record(&Simulator::new(scenario.config()), 1, 0).unwrap()
}

fn story(lane: &Lane) -> Vec<String> {
    let words = |(_, state): &(Millis, VmState)| {
        let waiting = state.waiting.as_deref().unwrap_or_default();
        format!("{} {} {waiting}", state.status, state.serving).trim_end().to_owned()
    };
    lane.states.iter().map(words).collect()
}

#[test]
fn a_lane_shows_a_running_vm_that_does_not_serve_and_what_it_waits_for() {
    let recording = recorded(
        "group: {size: 3, max_unavailable: 1, health_check: {}}\n\
         events: [{kind: hang, at: 1h, vms: [0]}, {kind: hang, at: 1h 10s, vms: [1]}]",
    );
    let incident = recording.incident.unwrap();
    assert_eq!(incident.began, HOUR + 10_000);
    assert!(incident.levels.from < HOUR, "the first hang is part of the story");
    assert_eq!(incident.levels.serving.steps.last().unwrap().last, 3.0);
    assert_eq!(
        story(&incident.lanes[1]),
        [
            "RUNNING_ACTUAL true",
            "RUNNING_ACTUAL false",
            "RUNNING_ACTUAL false max_unavailable",
            "STOPPING_INSTANCE false",
            "STARTING_INSTANCE false",
            "CHECKING_HEALTH false",
            "RUNNING_ACTUAL true",
        ]
    );
    assert_eq!(story(&incident.lanes[2]), ["RUNNING_ACTUAL true"]);
}

#[test]
fn a_wait_for_a_replacement_ends_when_that_is_created() {
    let recording = recorded(
        "group: {size: 2, max_expansion: 1, health_check: {}}\n\
         events: [{kind: hang, at: 1h, vms: [0]}, {kind: hang, at: 1h 10s, vms: [1]}]",
    );
    let lanes = recording.incident.unwrap().lanes;
    assert_eq!(
        story(&lanes[1])[2..4],
        ["RUNNING_ACTUAL false max_expansion", "RUNNING_ACTUAL false"]
    );
    assert_eq!(story(&lanes[3])[0], "CREATING_INSTANCE false");
    assert_eq!(lanes[3].states[0].0, lanes[1].states[3].0);
}

#[test]
fn a_wait_that_began_long_before_the_outage_is_shown() {
    let recording = recorded(
        "group: {size: 4, max_expansion: 1, quota: 4, health_check: {}}\n\
         events: [{kind: hang, at: 1h, vms: [0]}, {kind: hang, at: 1d, vms: [1]}]",
    );
    let Incident { began, levels, lanes, .. } = recording.incident.unwrap();
    assert_eq!(story(&lanes[0]), ["RUNNING_ACTUAL false quota"]);
    assert!(levels.from > DAY - HOUR && levels.to - began >= began - levels.from);
}

#[test]
fn a_large_group_is_sampled_and_every_vm_is_accounted_for() {
    let recording = recorded(
        "duration: 1h\ngroup: {size: 2000, max_unavailable: 100}\n\
         events: [{kind: crash, at: 0s, count: 900}]",
    );
    let Incident { lanes, left_out, untouched, .. } = recording.incident.unwrap();
    assert_eq!((lanes.len(), left_out, untouched), (36, 864, 1_100));
    for quarter in 0..4 {
        assert!(lanes.iter().filter(|lane| lane.vm / 500 == quarter).count() >= 4);
    }
}

#[test]
fn a_loop_without_end_is_recorded_in_bounded_size() {
    let recording = recorded(
        "duration: 20d\n\
         group: {size: 30, max_unavailable: 30, health_check: {}, max_checking_health_duration: 10s}\n\
         events: [{kind: crash, at: 1d, count: 25}]\nslo: {min_serving: 10}",
    );
    assert!(serde_json::to_string(&recording).unwrap().len() < 500_000);
    let incident = recording.incident.unwrap();
    assert_eq!((incident.began, incident.ended), (DAY, 20 * DAY));
    assert!((DAY + 1..DAY + HOUR).contains(&incident.levels.to));
}

#[test]
fn a_run_that_never_falls_short_has_no_incident() {
    let recording = recorded("group: {size: 3, max_unavailable: 1}");
    assert_eq!((recording.incident, recording.whole.serving.lowest()), (None, 3.0));
}
