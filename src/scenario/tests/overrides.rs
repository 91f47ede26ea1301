//! `--set`, `--vary` and the `sweep` section.

use super::*;
use crate::model::{Distribution, Trigger};

#[test]
fn a_key_has_one_canonical_form() {
    for (typed, canonical) in [
        ("Max_Expansion", "group.max_expansion"),
        ("group.max_expansion", "group.max_expansion"),
        ("events[0].mtbf", "events.0.mtbf"),
        ("start", "start"),
    ] {
        assert_eq!(canonical_key(typed), canonical);
    }
}

#[test]
fn changes_are_checked_together() {
    let settings = config(&["max_unavailable=0", "max_expansion=2"]).group.settings;
    assert_eq!((settings.max_unavailable, settings.max_expansion), (0, 2));
}

#[test]
fn a_change_that_fails_leaves_the_scenario_as_it_was() {
    let mut scenario = valid(SMALL);
    scenario.set("max_unavailable", "0").unwrap_err();
    scenario.set("runs", "5").unwrap();
    assert_eq!((scenario.runs(), scenario.config()), (5, valid(SMALL).config()));
}

#[test]
fn one_parameter_of_a_default_distribution_can_change() {
    let boot = |changes| config(changes).timings.boot;
    assert_eq!(
        boot(&["timings.boot.lognormal.median=1m"]),
        Distribution::Lognormal { median: 60_000, sigma: 0.4 }
    );
    assert_eq!(
        boot(&["timings.boot.exponential.mean=1s"]),
        Distribution::Exponential { mean: 1_000 }
    );
    assert_eq!(boot(&["timings.boot=9s", "timings.boot=null"]), boot(&[]));
}

#[test]
fn items_of_a_list_can_be_changed_added_and_removed() {
    let mut changes = vec![
        "events.0={kind: hang, mtbf: 1s}",
        "events.1={kind: update, at: 2s}",
        "events.0.mtbf=3s",
    ];
    let triggers = |changes: &[&str]| {
        config(changes).events.iter().map(|it| it.trigger.clone()).collect::<Vec<_>>()
    };
    assert_eq!(triggers(&changes), [Trigger::Mtbf(3_000), Trigger::At(2_000)]);
    changes.extend(["events.0=null", "events.1.at=4s"]);
    assert_eq!(triggers(&changes), [Trigger::At(4_000)]);
}

#[test]
fn a_key_of_the_health_check_reaches_every_check() {
    let intervals = |changes| {
        config(changes).group.health_checks.iter().map(|it| it.interval).collect::<Vec<_>>()
    };
    assert_eq!(intervals(&["health_check.interval=5s"]), [5_000]);
    assert_eq!(intervals(&["health_check=[{}, {}]", "health_check.interval=5s"]), [5_000, 5_000]);
    assert_eq!(intervals(&["health_check=[{}, {}]", "health_check.1.interval=5s"]), [2_000, 5_000]);
    assert_eq!(intervals(&["health_check={}", "health_check.0.interval=5s"]), [5_000]);
    assert_eq!(intervals(&["health_check={}", "health_check=null"]), [0; 0]);
}

#[test]
fn unsetting_a_key_does_not_create_its_section() {
    assert_eq!(config(&["health_check.interval=null", "load.file=null"]), config(&[]));
}

#[test]
fn an_axis_keeps_its_key_and_values_as_typed() {
    let cases: [(&str, &[&str]); 9] = [
        ("Max_Expansion=0..3", &["0", "1", "2", "3"]),
        ("size=2..3,8,3", &["2", "3", "8"]),
        ("size=[2, 4]", &["2", "4"]),
        ("size=0,1", &["0", "1"]),
        ("timings.boot=1s,1m 30s,{samples: [1s,2s]}", &["1s", "1m 30s", "{samples: [1s, 2s]}"]),
        ("zones=[a,b]", &["[a, b]"]),
        ("zones=[a],[a,b]", &["[a]", "[a, b]"]),
        ("health_check=null,{}", &["null", "{}"]),
        ("name='a, b',\"null\"", &["\"a, b\"", "\"null\""]),
    ];
    let scenario = valid(SMALL);
    for (typed, values) in cases {
        let axis = scenario.axis(typed).unwrap();
        assert_eq!(axis.key, typed.split('=').next().unwrap());
        assert_eq!(axis.values, values);
        scenario.with(&[(&axis.key, values.last().unwrap())]).unwrap();
    }
}

#[test]
fn a_senseless_axis_is_refused_before_any_run() {
    for (typed, phrase) in [
        ("max_expansion", "expected KEY=VALUE"),
        ("max_expansion=", "has no values"),
        ("max_expnsion=0..3", "`max_expansion`?"),
        ("max_expansion=1,x", "`x` is not a whole number"),
        ("max_expansion=3..0", "write 0..3"),
        ("timings.boot=1s..5s", "as in 1s,5s"),
        ("size=0..18446744073709551615", "limit of 10000 combinations"),
    ] {
        assert_says(
            valid(SMALL).axis(typed).unwrap_err(),
            &[phrase, &format!("--> --vary {typed}")],
        );
    }
}

#[test]
fn a_grid_has_a_limit_and_no_key_twice() {
    let count =
        |typed: [&str; 2]| count_combinations(&typed.map(|it| valid(SMALL).axis(it).unwrap()));
    assert_eq!(count(["size=1..100", "max_expansion=1..100"]).unwrap(), 10_000);
    assert_says(count(["size=1..101", "max_expansion=1..100"]).unwrap_err(), &["limit"]);
    assert_says(count(["size=1", "group.size=2"]).unwrap_err(), &["varied twice"]);
}

#[test]
fn the_sweep_section_is_checked_with_the_file() {
    let text = format!(
        "{SMALL}events: [{{kind: hang, mtbf: 1d}}]\nsweep:\n  size: 2..3\n  events.0.mtbf: [1d, 2d]"
    );
    let axes = valid(&text).sweep().unwrap();
    assert_eq!(axes.iter().map(|axis| axis.values.join(" ")).collect::<Vec<_>>(), ["2 3", "1d 2d"]);
    assert_says(read(&text.replace("2d]", "2]"), &[]).unwrap_err(), &["no unit", "web.yaml:5:23"]);
    assert_says(
        read(&text.replace("size: 2", "sise: 2"), &[]).unwrap_err(),
        &["`size`?", "web.yaml:4:3"],
    );
    assert_eq!(valid(&text.replace("2..3", "2,3")).sweep().unwrap(), axes);
}

#[test]
fn values_that_are_no_list_are_told_what_one_is() {
    assert_says(valid(SMALL).axis("size=3,,4").unwrap_err(), &["`3,,4`", "between commas"]);
    assert_says(valid(SMALL).axis("duration=0..3").unwrap_err(), &["`3` has no unit"]);
}

#[test]
fn either_key_of_the_cpu_target_overrides_the_other() {
    const TARGET: &str = "auto_scale.cpu_utilization_target";
    const RULE: &str = "auto_scale.cpu_utilization_rule.utilization_target";
    let target = |it: &Scenario| it.config().group.auto_scale.unwrap().utilization_target;
    let real = "group: {max_unavailable: 1, auto_scale: {initial_size: 2, \
                cpu_utilization_rule: {utilization_target: 75}}}";
    let imported = read("group: {from: real}", &[("real", real)]).unwrap();
    let lower = imported.with(&[(TARGET, "45")]).unwrap();
    assert_eq!(target(&lower), Some(0.45));
    assert_eq!(target(&lower.with(&[(RULE, "60")]).unwrap()), Some(0.6));
    assert_eq!(target(&imported.with(&[(TARGET, "null")]).unwrap()), None);
    let cleared = lower.with(&[("auto_scale.cpu_utilization_rule", "null")]).unwrap();
    assert_eq!(target(&cleared), Some(0.45));

    let (before, after) = (Some("75".to_owned()), Some("45".to_owned()));
    assert_eq!(imported.changes_to(&lower), [KeyChange { key: TARGET.into(), before, after }]);
    let both = real.replace("initial_size: 2", "initial_size: 2, cpu_utilization_target: 50");
    assert_says(read(&both, &[]).unwrap_err(), &["one setting"]);
}

#[test]
fn a_part_of_a_default_timing_is_changed_in_that_of_the_kind_of_group() {
    let nodes = valid("group: {kind: nodes, size: 3}");
    let slower = nodes.with(&[("timings.drain.usual", "2m")]).unwrap();
    assert_eq!(slower.written("timings.drain").unwrap(), "{between: [10s, 7m], usual: 2m}");
}
