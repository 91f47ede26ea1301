//! How often a backtest is right when the truth is known.

use super::{backtest, log_of};
use crate::support::Sandbox;

const LOGS: u64 = 10;
/// So many of them are also tried under the wrong setting.
const WRONG_LOGS: u64 = 3;

const WEB: &str = "size: 6, zones: [a, b, c], health_check: {interval: 5s}, balancer: {}";

/// A group's further keys, the rest of its scenario, and a clearly wrong setting.
const KINDS: [(&str, &str, &str); 10] = [
    ("max_unavailable: 1", "events: [{kind: hang, at: 5m, count: 4}]", "max_unavailable=4"),
    (
        "max_unavailable: 1, max_expansion: 2",
        "events: [{kind: hang, at: 5m, count: 4}]",
        "max_expansion=0",
    ),
    (
        "max_unavailable: 2, max_expansion: 2, healing: restart-first",
        "events: [{kind: hang, at: 5m, count: 2}, {kind: exit, at: 30m, count: 3}]",
        "healing=race",
    ),
    (
        "max_unavailable: 1, max_creating: 1",
        "events: [{kind: crash, at: 5m, count: 4}]",
        "max_creating=0",
    ),
    ("max_unavailable: 2", "events: [{kind: update, at: 5m}]", "max_unavailable=1"),
    (
        "max_unavailable: 1",
        "events: [{kind: hang, at: 5m, vms: all, cured_by: nothing, lasts: 4m}]",
        "max_unavailable=3",
    ),
    (
        "max_unavailable: 1, max_creating: 1",
        "events: [{kind: zone_outage, at: 5m, zone: b, lasts: 20m}]",
        "max_creating=2",
    ),
    (
        "max_unavailable: 1, preemptible: true",
        "events: [{kind: no_capacity, at: 4m, zone: a, lasts: 20m}, {kind: preempt, at: 5m, count: 4}]",
        "timings.boot=10m",
    ),
    ("max_unavailable: 1, max_expansion: 1, preemptible: true", "duration: 25h", "max_expansion=0"),
    (
        "max_unavailable: 1",
        "duration: 6h, events: [{kind: hang, mtbf: 6h}, {kind: crash, mtbf: 12h}, {kind: hang, mtbf: 12h, lasts: 40s}]",
        "timings.boot=5m",
    ),
];

/// How many of a kind's logs the model agrees with, under the true setting and under the wrong one.
fn agreements((group, rest, wrong): (&str, &str, &str), guesses: &str) -> [u64; 2] {
    let sandbox = Sandbox::new();
    let duration = if rest.contains("duration") { "" } else { "duration: 1h," };
    sandbox.write(
        "group.yaml",
        format!("{{guesses: {guesses}, {duration} group: {{{WEB}, {group}}}, {rest}}}"),
    );
    let mut agreed = [0, 0];
    for run in 0..LOGS {
        sandbox.write("group.log", log_of(&sandbox, run));
        let settings = [Some(String::new()), (run < WRONG_LOGS).then(|| format!("--set {wrong}"))];
        for (count, flags) in agreed.iter_mut().zip(settings.iter().flatten()) {
            // Naming a setting saves the search for one.
            let found = backtest(&sandbox, &format!("{flags} --with max_deleting=1"));
            assert_ne!(found["verdict"], "too_thin", "{rest}");
            *count += u64::from(found["agrees"] == true);
        }
    }
    println!("{agreed:?} of {LOGS} and {WRONG_LOGS}: {group}; {rest}");
    agreed
}

#[test]
fn it_agrees_under_the_true_setting_and_not_under_a_wrong_one() {
    let agreed = KINDS.map(|kind| agreements(kind, "fixed"));
    let [right, wrong] = [0, 1].map(|side| agreed.iter().map(|kind| kind[side]).sum::<u64>());
    assert!(right * 10 >= 9 * LOGS * KINDS.len() as u64, "{agreed:?}");
    assert!(agreed.iter().all(|kind| kind[0] * 10 >= 7 * LOGS), "{agreed:?}");
    assert_eq!(wrong, 0, "{agreed:?}");
}

#[test]
fn timings_that_are_guesses_allow_for_any_in_their_ranges() {
    let [right, wrong] = agreements(KINDS[0], "drawn");
    assert!(right >= 8 && wrong == 0, "{right} and {wrong}");
}
