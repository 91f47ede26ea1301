//! What a backtest says of single logs.

use serde_json::{Value, json};

use super::{backtest, log_of};
use crate::support::{Sandbox, assert_says, flowed};

const REAL_LOG: &str = include_str!("../../cases/console.log");

/// Four of six VMs fail. A restart takes 15 + 20 + 45 s and a pass of the check, about 83 s.
const BURST: &str = "
duration: 1h
group: {size: 6, max_unavailable: 1, health_check: {}}
timings: {stop: 15s, start: 20s, create: 40s, boot: 45s}
events: [{kind: hang, at: 5m, count: 4}]
slo: {min_serving: 5}";

fn with_own_log(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("group.yaml", scenario);
    sandbox.write("group.log", log_of(&sandbox, 0));
    sandbox
}

fn with_real_log(timings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let group = "group: {size: 3, max_unavailable: 1, startup_duration: 3s, health_check: {}, balancer: {}}";
    sandbox
        .write("group.yaml", format!("guesses: fixed\n{group}\n{timings}"))
        .write("group.log", REAL_LOG);
    sandbox
}

fn outside(found: &Value) -> Vec<&Value> {
    found["measures"].as_array().unwrap().iter().filter(|it| it["within"] == false).collect()
}

#[track_caller]
fn assert_about(value: &Value, expected: f64, margin: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= margin, "{value} is not {expected}");
}

#[test]
fn the_real_log_abandons_a_start_which_the_model_never_does() {
    let sandbox = with_real_log("");
    let found = backtest(&sandbox, "");
    assert_eq!((&found["agrees"], &found["verdict"]), (&json!(false), &json!("disagrees")));
    let abandoned = outside(&found).into_iter().find(|it| it["from"] == "starting").unwrap();
    assert_eq!(
        [&abandoned["to"], &abandoned["log"], &abandoned["high"]],
        [&json!("deleted"), &json!(1.0), &json!(0.0)]
    );
    assert_eq!(
        [&found["healing_that_fits"], &found["would_fit"], &found["calibrated_from_log"]],
        [&json!([]); 3]
    );
    // Its stop took 291 s, until 09:05:06.
    let parting = &found["drawn"]["parting"];
    assert_eq!([&parting["phase"], &parting["log_at_s"]], [&json!("stopped"), &json!(32_706.0)]);
    assert_says(
        &flowed(&sandbox.output("backtest group.yaml --log group.log --no-charts --runs 200")),
        &["gave up a start", "09:05:06 (web-2)"],
    );
}

#[test]
fn timings_from_the_same_log_are_pointed_out_and_do_not_save_the_model() {
    let sandbox = with_real_log(&with_real_log("").output("calibrate group.log"));
    let found = backtest(&sandbox, "--set guesses=drawn");
    assert_eq!(
        found["calibrated_from_log"],
        json!(["timings.create", "timings.drain", "timings.stop"])
    );
    assert_eq!(found["agrees"], false);
    let parting = &backtest(&sandbox, "")["drawn"]["parting"];
    assert_eq!(
        [&parting["at_s"], &parting["difference"]],
        [&json!(32_707.0), &json!("never_in_model")]
    );
}

#[test]
fn a_wrong_limit_is_named_with_the_value_that_fits() {
    let found = backtest(&with_own_log(BURST), "--set max_unavailable=3");
    let out = outside(&found)[0];
    assert_eq!(
        [&out["measure"], &out["log"], &out["low"]],
        [&json!("most_out"), &json!(1.0), &json!(3.0)]
    );
    assert_eq!(found["would_fit"], json!(["max_unavailable=1"]));
    let parting = &found["drawn"]["parting"];
    assert_eq!([&parting["phase"], &parting["nth"]], [&json!("stopping"), &json!(2)]);
    assert_about(&parting["at_s"], 9.0 * 3_600.0 + 305.0, 3.0);
}

#[test]
fn the_healing_rule_is_told_only_where_the_rules_differ() {
    assert_eq!(
        backtest(&with_own_log(BURST), "")["healing_that_fits"],
        json!(["race", "restart-first"])
    );
    for rule in ["race", "restart-first"] {
        let limits = format!("max_unavailable: 4, max_expansion: 2, healing: {rule}");
        let sandbox = with_own_log(&BURST.replace("max_unavailable: 1", &limits));
        assert_eq!(backtest(&sandbox, "--set healing=race")["healing_that_fits"], json!([rule]));
    }
}

#[test]
fn it_says_what_would_have_shortened_the_incident() {
    let sandbox = with_own_log(BURST);
    let asked = &backtest(&sandbox, "--with max_unavailable=2")["shorter"];
    assert_about(&asked["current"]["until_whole_s"], 4.0 * 83.0, 3.0);
    assert_about(&asked["alternatives"][0]["until_whole_change_s"]["mean"], -2.0 * 83.0, 3.0);

    // The SLO needs three of the four back.
    let found = &backtest(&sandbox, "")["shorter"];
    let best = &found["alternatives"][0];
    assert_eq!(best["changes"], json!(["max_unavailable=4"]));
    assert_about(&best["downtime_change_s"]["mean"], -2.0 * 83.0, 3.0);
    assert_eq!(best["endangers_rollouts"], true);
    assert_eq!(found["compare"], "mendsim compare group.yaml --with max_unavailable=4");

    let expands = |found: &Value| found["alternatives"].to_string().contains("max_expansion");
    assert!(expands(found) && !expands(&backtest(&sandbox, "--set stateful=true")["shorter"]));
}

#[test]
fn a_log_with_no_whole_incident_is_too_thin() {
    let sandbox = with_real_log("");
    let lines: Vec<_> = REAL_LOG.lines().collect();
    let gap = [&lines[..9], &lines[10..]].concat();
    for (part, why) in
        [(&lines[12..], "log_ends"), (&lines[..4], "began_earlier"), (&gap, "lines_missing")]
    {
        let found = backtest(sandbox.write("group.log", part.join("\n")), "");
        assert_eq!([&found["agrees"], &found["verdict"]], [&json!(false), &json!("too_thin")]);
        assert_eq!(found["left_out"][0]["why"], why);
    }
}

#[test]
fn a_log_that_ends_early_or_hides_the_start_of_creations_is_compared_as_far_as_it_goes() {
    let sandbox = with_own_log(&BURST.replace("max_unavailable: 1", "max_expansion: 2"));
    let log = sandbox.read("group.log");
    let early: Vec<_> = log.lines().skip(log.lines().count() / 3).collect();
    let found = backtest(sandbox.write("group.log", early.join("\n")), "");
    assert_eq!([&found["agrees"], &found["drawn"]["is_cut"]], [true; 2]);

    let hidden: Vec<_> =
        log.lines().filter(|line| !line.ends_with("-> CREATING_INSTANCE")).collect();
    let found = backtest(sandbox.write("group.log", hidden.join("\n")), "");
    assert_eq!(found["agrees"], true);
    assert!(!found["measures"].to_string().contains("most_extra"));
}

#[test]
fn vms_that_keep_failing_after_each_boot_get_no_advice() {
    let relapses = "count: 4}, {kind: hang, after_boot: 20s}";
    let found = backtest(&with_own_log(&BURST.replace("count: 4}", relapses)), "");
    assert_eq!(
        [&found["faults"]["relapsing_incidents"], &found["faults"]["failed_checks"]],
        [1, 4]
    );
    assert_eq!([&found["agrees"], &found["shorter"]], [&json!(true), &Value::Null]);
}

#[test]
fn a_change_of_size_is_left_out() {
    let found = backtest(
        &with_own_log(&BURST.replace("count: 4}", "count: 4}, {kind: resize, at: 30m, size: 8}")),
        "",
    );
    assert_eq!(
        found["left_out"],
        json!([{"began": "01.03.2026, в 09:30:00", "why": "size_changed"}])
    );
    assert_eq!(found["agrees"], true);
}

#[test]
fn the_chart_has_the_logs_names_and_clock_and_can_be_drawn_again() {
    let sandbox = with_real_log("");
    sandbox.output("backtest group.yaml --log group.log --runs 200 --out out");
    let (chart, page) = (sandbox.read("out/backtest.svg"), sandbox.read("out/report.html"));
    assert_eq!(chart.matches("\nweb-2\n").count(), 2, "{chart}");
    assert_says(&chart, &["In the log", "In the model", "\n09:05\n"]);
    std::fs::remove_file(sandbox.path("out/report.html")).unwrap();
    sandbox.output("report out");
    assert_eq!(sandbox.read("out/report.html"), page);
}

#[test]
fn the_threads_and_the_order_of_the_lines_change_nothing() {
    let sandbox = with_own_log(BURST);
    let one = backtest(&sandbox, "--threads 1");
    let log = sandbox.read("group.log");
    sandbox.write("group.log", log.lines().rev().collect::<Vec<_>>().join("\r\n"));
    let other = backtest(&sandbox, "--threads 3");
    assert_eq!([&one["measures"], &one["shorter"]], [&other["measures"], &other["shorter"]]);
}

#[test]
fn bad_input_is_refused() {
    let sandbox = with_real_log("");
    let refusal = |flags: &str| sandbox.refusal(&format!("backtest group.yaml --log {flags}"));
    assert_says(&refusal("group.yaml"), &["none of its 2 lines"]);
    assert_says(&refusal("group.log --with max_unavailible=2"), &["max_unavailable"]);
    sandbox.write("long.log", "04.03.2026 09:00:01 web-1 is healthy\n".repeat(20_001));
    assert_says(&refusal("long.log"), &["20,001 lines", "20,000"]);
}
