//! Values as people type them, defaults, and warnings.

use super::*;
use crate::model::time::{DAY, MINUTE};
use crate::model::{Check, MinServing};

#[test]
fn every_spelling_of_a_value_gives_the_same_world() {
    let spellings: [(&str, &[&str]); 11] = [
        (
            "duration",
            &["90m", "1.5h", "1h 30m", "1h30m", "1.5H", "90 min", "90 Minutes", "5400s", "0.0625d"],
        ),
        ("duration", &["48h", "2d", "2 days", "2 DAYS"]),
        ("timings.boot", &["1100ms", "1.1s", "1100MS", "1s 100ms"]),
        ("timings.boot", &["0s", "0", "0ms"]),
        ("size", &["1000", "'1000'", "1_000", "1e3", "1000.0", "+1000", "\" 1000 \""]),
        ("slo.target", &["0.9995", "99.95%", "99.95 %", "'0.9995'"]),
        ("slo.min_serving", &["50%", "0.5"]),
        ("healing", &["restart-first", "RESTART_FIRST", "Restart First"]),
        ("preemptible", &["true", "True", "YES", "on", "'true'"]),
        ("balancer.panic_threshold", &["40%", "40", "0.4"]),
        ("health_check.healthy_threshold", &["2", "0"]),
    ];
    for (key, values) in spellings {
        let clean = world(&[&format!("{key}={}", values[0])]);
        assert_ne!(clean, world(&[]), "{key}");
        for value in values {
            assert_eq!(world(&[&format!("{key}={value}")]), clean, "{key}={value}");
        }
    }
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_world() {
    let clean = "group:\n  size: 4\n  max_unavailable: 4\nevents:\n- {kind: hang, mtbf: 2d}\n- {kind: exit, mtbf: 2d}\n";
    for text in [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.to_uppercase(),
        clean.replace(' ', "\u{a0}"),
        format!("# Группа\n---\n{clean}\n\n...\n"),
        format!("{clean}---\n"),
        clean.replacen('4', "&n 4", 1).replace("ble: 4", "ble: *n"),
        clean.replace("- {kind: hang", "- &e {kind: hang").replace("exit, mtbf: 2d", "exit, <<: *e"),
        "{\n\t\"group\": {\"size\": \"4\", \"max_unavailable\": 4.0, \"balancer\": null},\n\t\"events\": \
         [{\"kind\":\"hang\",\"mtbf\":\"2d\"},{\"kind\":\"exit\",\"mtbf\":\"2d\"}]}".to_owned(),
    ] {
        assert_eq!(valid(&text).world(), valid(clean).world(), "{text}");
    }
}

#[test]
fn numbers_keep_their_spelling() {
    let scenario = valid(&format!("{SMALL}name: 1.10\nseed: 18446744073709551615"));
    assert_eq!((scenario.name(), scenario.seed()), ("1.10", u64::MAX));
}

#[test]
fn names_lose_their_control_characters() {
    assert_eq!(valid(&format!("{SMALL}name: \"a\\e[2Jb\\nc\"")).name(), "a [2Jb c");
}

#[test]
fn what_is_left_out_has_its_documented_default() {
    let scenario = valid("group: {size: 4, max_expansion: 1, health_check: {}, balancer: {}}");
    let World { duration, group, slo, events, .. } = scenario.world();
    assert_eq!((scenario.runs(), scenario.seed(), *duration), (1_000, 1, 30 * DAY));
    assert_eq!((group.zones.len(), events.len()), (1, 0));
    assert_eq!(group.health_checks, [Check::default()]);
    assert_eq!(group.balancer.unwrap().check, Check::default());
    assert_eq!(
        (slo.min_serving, slo.target, slo.max_latency),
        (MinServing::Share(0.8), 0.999, 1_000)
    );
    let scale = world(&["size=null", "auto_scale.initial_size=2"]).group.auto_scale.unwrap();
    assert_eq!((scale.max_size, scale.measurement_duration), (100, MINUTE));
}

#[test]
fn only_the_defaults_that_can_matter_are_named() {
    let timings = |changes: &[&str]| {
        let scenario = changed(changes).unwrap();
        let names = scenario.assumptions().iter().filter_map(|it| it.key.strip_prefix("timings."));
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(timings(&[]), "start boot stop");
    assert_eq!(timings(&["timings.boot=45s", "max_expansion=1"]), "create start stop delete");
    let events = "events=[{kind: crash, mtbf: 9d}, {kind: update, at: 1h}]";
    assert_eq!(timings(&["balancer={}", events]), "start boot drain stop update status_poll");
}

#[test]
fn writing_out_a_named_default_changes_nothing() {
    let load = "load={demand: 1, vm_capacity: 1}";
    let scale = "auto_scale={initial_size: 2, cpu_utilization_target: 50}";
    let changes = ["size=null", scale, load, "preemptible=true", "health_check={}", "balancer={}"];
    let scenario = changed(&changes).unwrap();
    assert_eq!(scenario.assumptions().len(), 17);
    for Assumption { key, value, .. } in scenario.assumptions() {
        let written = scenario.with(&[(key, value)]).unwrap();
        assert_eq!(written.world(), scenario.world(), "{key}");
        assert!(written.assumptions().iter().all(|it| it.key != *key), "{key}");
    }
}

#[test]
fn what_will_surprise_gets_one_warning() {
    let cases: [(&[&str], &str); 13] = [
        (&["size=101"], "above the service's limit of 100"),
        (&["slo.min_serving=5"], "above the size"),
        (&["start=steady"], "not preemptible"),
        (&["max_checking_health_duration=1m"], "no health_check"),
        (&["balancer.panic_threshold=50"], "kind: application"),
        (&["size=null", "auto_scale.initial_size=2"], "stays at its initial_size"),
        (&["events=[{kind: no_capacity, at: 1h, lasts: 1h}]"], "not preemptible"),
        (&["events=[{kind: preempt, mtbf: 1d}]"], "not preemptible"),
        (&["events=[{kind: spike, at: 1h, lasts: 1h, factor: 2}]"], "without `load`"),
        (&["events=[{kind: flaky, mtbf: 1d, failure_rate: 1%}]"], "no health_check or balancer"),
        (&["events=[{kind: update, at: 31d}]"], "due at 31d, and the run ends at 30d"),
        (&["events=[{kind: hang, at: 1h, count: 5}]"], "every VM"),
        (&["events=[{kind: hang, at: 1h, vms: [0, 1], zone: a}]"], "slot 1 is not in a"),
    ];
    assert_eq!(valid(SMALL).warnings(), [""; 0]);
    for (changes, phrase) in cases {
        let scenario = changed(changes).unwrap();
        assert_eq!(scenario.warnings().len(), 1, "{changes:?}");
        assert_says(&scenario.warnings()[0], &[phrase]);
    }
}

#[test]
fn a_check_that_is_left_empty_gets_a_warning() {
    let with = |rest| valid(&format!("group:\n  size: 4\n  max_expansion: 1\n  balancer:{rest}"));
    for nothing in ["", "\n", "  # soon\nruns: 5"] {
        assert_says(with(nothing).warnings().join(""), &["group.balancer: it is empty"]);
    }
    for meant in [" null", " ~", " {}"] {
        assert_eq!(with(meant).warnings(), [""; 0], "{meant}");
    }
}
