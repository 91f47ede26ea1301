//! Values as people type them, defaults, and warnings.

use super::*;
use crate::model::time::{DAY, MINUTE};
use crate::model::{Check, MinServing};

#[test]
fn every_spelling_of_a_value_gives_the_same_config() {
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
        let clean = config(&[&format!("{key}={}", values[0])]);
        assert_ne!(clean, config(&[]), "{key}");
        for value in values {
            assert_eq!(config(&[&format!("{key}={value}")]), clean, "{key}={value}");
        }
    }
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_config() {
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
        assert_eq!(valid(&text).config(), valid(clean).config(), "{text}");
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
    let Config { duration, group, slo, events, .. } = scenario.config();
    assert_eq!((scenario.runs(), scenario.seed(), *duration), (1_000, 1, 30 * DAY));
    assert_eq!((group.zones.len(), events.len()), (1, 0));
    assert_eq!(group.health_checks, [Check::default()]);
    assert_eq!(group.balancer.unwrap().check, Check::default());
    assert_eq!(
        (slo.min_serving, slo.target, slo.max_latency),
        (MinServing::Share(0.8), 0.999, 1_000)
    );
    let scale = config(&["size=null", "auto_scale.initial_size=2"]).group.auto_scale.unwrap();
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
fn writing_out_a_named_default_changes_no_usual_value() {
    let load = "load={demand: 1, vm_capacity: 1}";
    let scale = "auto_scale={initial_size: 2, cpu_utilization_target: 50}";
    let changes = ["size=null", scale, load, "preemptible=true", "health_check={}", "balancer={}"];
    let scenario = changed(&[&changes[..], &["guesses=fixed"]].concat()).unwrap();
    assert_eq!(scenario.assumptions().len(), 19);
    for Assumption { key, value, .. } in scenario.assumptions() {
        let written = scenario.with(&[(key, value)]).unwrap();
        assert_eq!(written.config(), scenario.config(), "{key}");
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
        (&["size=null", "auto_scale.initial_size=2"], "simulated at its floor of 1"),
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

#[test]
fn a_majority_is_more_than_half_of_any_size() {
    let majority = config(&["slo.min_serving=Majority"]).slo.min_serving;
    assert_eq!([0, 1, 2, 3, 4, 5].map(|size| majority.of(size)), [0, 1, 2, 2, 3, 3]);
}

#[test]
fn the_thresholds_of_an_application_balancer_default_to_one() {
    let scenario = changed(&["balancer={kind: application}"]).unwrap();
    let check = scenario.config().group.balancer.unwrap().check;
    assert_eq!((check.unhealthy_threshold, check.healthy_threshold), (1, 1));
    let zeros = "balancer={kind: application, healthy_threshold: 0, unhealthy_threshold: 0}";
    assert_eq!(config(&[zeros]), *scenario.config());

    let assumed = |scenario: &Scenario| {
        let found = scenario.assumptions().iter().find(|it| it.key == "group.balancer");
        found.map(|it| it.value.clone())
    };
    assert_says(assumed(&scenario).unwrap(), &["unhealthy_threshold: 1, healthy_threshold: 1"]);
    assert_eq!(assumed(&scenario.with(&[("balancer.checks", "false")]).unwrap()), None);
}

#[test]
fn each_event_knows_the_item_that_it_came_from() {
    let events = "events=[{kind: crash, mtbf: 1d, zone: each}, null, {kind: update, at: 1h}]";
    let items = Vec::from_iter(config(&[events]).events.iter().map(|event| event.item));
    assert_eq!(items, [0, 0, 2]);
}

#[test]
fn what_the_service_refuses_is_listed_and_warned_of() {
    let scaled = |rest: &str| format!("auto_scale={{cpu_utilization_target: 50, {rest}}}");
    let refused = |change: &str| {
        let size = if change.starts_with("auto_scale") { "size=null" } else { "size=4" };
        let scenario = changed(&[size, change]).unwrap();
        let refused = scenario.config().refused_by_service();
        assert!(refused.iter().all(|it| scenario.warnings().contains(it)), "{change}");
        refused.join("\n")
    };
    for (change, phrase) in [
        ("size=101", "group.size: 101"),
        ("events=[{kind: resize, at: 1h, size: 101}]", "events.0: 101"),
        ("balancer.interval=500ms", "interval: the service refuses 500ms"),
        ("balancer.timeout=61s", "timeout: the service refuses"),
        ("balancer.unhealthy_threshold=1", "unhealthy_threshold: the service refuses 1"),
        ("balancer.healthy_threshold=11", "healthy_threshold: the service refuses 11"),
        ("max_checking_health_duration=1m", "refuses it without one"),
        (&scaled("initial_size: 2, max_size: 101"), "max_size: 101"),
        (&scaled("initial_size: 1"), "a VM in each of the 2 zones"),
        (&scaled("initial_size: 2, stabilization_duration: 59s"), "refuses 59s"),
    ] {
        assert_says(refused(change), &[phrase]);
    }
    for accepted in [
        "size=100",
        "balancer={interval: 1s, timeout: 1m, healthy_threshold: 2, unhealthy_threshold: 10}",
        "balancer={kind: application, interval: 500ms, unhealthy_threshold: 1}",
        &scaled("initial_size: 1, auto_scale_type: regional, measurement_duration: 30s"),
    ] {
        assert_eq!(refused(accepted), "");
    }
}
