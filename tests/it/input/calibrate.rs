use serde_json::{Value, json};

use crate::support::{Sandbox, assert_says};

const CONSOLE: &str = include_str!("../../cases/console.log");

fn calibrate(text: &str, flags: &str) -> String {
    Sandbox::new().write("records", text).output(&format!("calibrate records {flags}"))
}

fn figures(text: &str, flags: &str) -> Value {
    serde_json::from_str(&calibrate(text, &format!("--format json {flags}"))).unwrap()
}

fn refusal(text: &str) -> String {
    Sandbox::new().write("records", text).refusal("calibrate records")
}

#[track_caller]
fn assert_pastes(yaml: &str) {
    let scenario = format!("group: {{size: 3, max_unavailable: 1}}\n{yaml}");
    scenario.parse::<mendsim::Scenario>().unwrap_or_else(|error| panic!("{error}"));
}

#[test]
fn stages_are_timed_from_timestamps_and_not_from_printed_durations() {
    let yaml = calibrate(CONSOLE, "--size 1");
    // 64s, and a factor of exp(1.96 x 0.35) either way.
    assert_says(
        &yaml,
        &[
            "create: {lognormal: {median: {between: [32.2s, 2.1m], usual: 64s}, sigma: 0.35}}  # 1 sample",
        ],
    );
    assert_says(&yaml, &["usual: 43s}, sigma: 0.4", "drain: {between: [6.4s, 30.7s], usual: 14s}"]);
    assert_says(&yaml, &["defaults apply: start,", "# - {kind: hang", "too short"]);
    assert_says(&calibrate(CONSOLE, "--passing 0s"), &["usual: 46s"]);
    assert_pastes(&yaml);
}

#[test]
fn every_form_of_the_log_gives_the_same_figures() {
    let lines = || CONSOLE.lines().map(|line| line.split_once('\t').unwrap());
    let time = |written: &str| format!("2026-03-04T{}Z", written.rsplit(' ').next().unwrap());
    let records: Vec<_> =
        lines().map(|(at, text)| json!({"timestamp": time(at), "message": text})).collect();
    let each = |write: &dyn Fn(&str, &str) -> String| {
        lines().map(|(at, text)| write(at, text)).collect::<String>()
    };
    let mut by_message: Vec<_> = CONSOLE.lines().collect();
    by_message.sort_by_key(|line| line.split('\t').nth(1));
    for text in [
        format!("\u{feff}{}", CONSOLE.replace('\n', "\r\n\r\n")),
        CONSOLE.lines().rev().collect::<Vec<_>>().join("\n"),
        by_message.join("\n"),
        CONSOLE.replace('\t', "  "),
        CONSOLE.replace(' ', "\u{a0}"),
        CONSOLE.replace('\t', "\n"),
        CONSOLE.replace("04.03.2026, в", "03/04/2026, at"),
        each(&|at, text| format!("| {} | {text} |\n+---+\n", time(at))),
        each(&|at, text| format!("- timestamp: {}\n  message: '{text}'\n", time(at))),
        each(&|at, text| format!("---\nmessage: '{text}'\ntimestamp: '{}'\n", time(at))),
        json!(records).to_string(),
        json!({"logRecords": records, "nextPageToken": ""}).to_string(),
        records.iter().map(|record| format!("{record}\n")).collect(),
    ] {
        assert_eq!(figures(&text, ""), figures(CONSOLE, ""), "{text}");
    }
    assert_eq!(figures(&CONSOLE.repeat(2), "")["timings"], figures(CONSOLE, "")["timings"]);
}

#[test]
fn lines_that_are_not_understood_are_counted() {
    let text = format!("Time\tMessage\n{CONSOLE}04.03.2026, в 08:00:00\tweb-1 moved house\n");
    assert_says(&calibrate(&text, ""), &["From 13 lines", "2 lines not understood"]);
    assert_says(&refusal("hello\nworld\n"), &["records: none of its 2 lines", "lifetime_s"]);
    let marked = CONSOLE.replace("-> RUNNING_ACTUAL", "-> RUNNING_ACTUAL</td>");
    assert_says(&calibrate(&marked, ""), &["1 line not understood"]);
    assert_says(&refusal("\n"), &["records is empty"]);
    assert_says(&refusal("[{\"message\": "), &["not valid JSON"]);
}

#[test]
fn a_stage_with_a_line_missing_gives_no_sample() {
    let text = CONSOLE.replace("CLOSING_TRAFFIC -> STOPPING_INSTANCE", "");
    let timings = &figures(&text, "")["timings"];
    assert!(timings["stop"].is_null() && timings["drain"].is_null(), "{timings}");
    assert_eq!(timings["create"]["values_s"], json!([64.0]));
}

#[test]
fn faults_are_counted_once_each_and_shared_among_the_vms() {
    let text = "\
2026-03-01 00:00:00 a is unhealthy: failed
2026-03-01 00:00:05 a is unhealthy: failed
2026-03-01 00:00:20 a is healthy
2026-03-02 00:00:00 a is unhealthy: failed
2026-03-02 00:00:01 a 1d RUNNING_ACTUAL -> STOPPED
2026-03-02 00:00:01 a 0s STOPPED -> STARTING_INSTANCE
2026-03-02 00:00:21 a 20s STARTING_INSTANCE -> CHECKING_HEALTH
2026-03-02 00:00:25 a is unhealthy: failed
2026-03-02 00:00:54 a 33s CHECKING_HEALTH -> RUNNING_ACTUAL
2026-03-03 00:00:00 a is unhealthy: failed
2026-03-03 00:00:01 a 1d RUNNING_ACTUAL -> STOPPING_INSTANCE
2026-03-11 00:00:00 b is unhealthy: failed
";
    let yaml = calibrate(text, "--size 6");
    // 60 VM-days; the interval for a count of 1 is 0.0253 to 5.572.
    assert_says(
        &yaml,
        &[
            "usual: 20s}, sigma: 0.4",
            "usual: 30s}, sigma: 0.4",
            "- {kind: crash, mtbf: {between: [10.8d, 2370d], usual: 60d}}  # 1 sample",
            "- {kind: hang, mtbf: {between: [8.3d, 248d], usual: 30d}}  # 2 samples",
            "usual: 60d}, lasts: {between: [9.1s, 43.8s], usual: 20s}}",
        ],
    );
    let unknown_size = calibrate(text, "");
    assert_says(&unknown_size, &["Crashes: 1. Hangs: 2, and 1 more", "give --size"]);
    assert!(!unknown_size.contains("mtbf"), "{unknown_size}");
    assert_pastes(&yaml);
}

#[test]
fn many_samples_are_thinned_to_quantiles() {
    let stop = |vm: u32| {
        format!(
            "2026-03-01 00:00:00 vm{vm} RUNNING_ACTUAL -> STOPPING_INSTANCE\n\
         2026-03-01 00:{:02}:{:02} vm{vm} STOPPING_INSTANCE -> STOPPED\n",
            vm / 60,
            vm % 60
        )
    };
    let yaml = calibrate(&(0..400).map(stop).collect::<String>(), "");
    assert_says(
        &yaml,
        &["stop: {samples: [5s, 15s, 25s,", "395s]}  # 400 samples as 40 quantiles"],
    );
    assert_pastes(&yaml);
}

const LIFETIMES: &str = "lifetime_s,ended_by\n600,preempted\n1800,stopped\n1800,preempted\n7200,preempted\n86400,stopped\n";

#[test]
fn stopped_vms_are_censored() {
    // Of 5, then 4, then 2 at risk, one each is preempted: 1 - 4/5 x 3/4 x 1/2 in all.
    let yaml = calibrate(LIFETIMES, "");
    assert_says(
        &yaml,
        &["5 lifetimes, of which 2", "15m  0.200", "1h  0.400", "3h  0.700", "22h  0.700"],
    );
    // One preemption each in 70, 120 and 180 VM-minutes.
    assert_says(&yaml, &["15m, per_hour: 0.857", "1h, per_hour: 0.500", "3h, per_hour: 0.333"]);
    // The interval for a count of 3 is 0.619 to 8.767.
    assert_says(&yaml, &["factor: {between: [0.206, 2.92], usual: 1}"]);
    assert_pastes(&yaml);
}

#[test]
fn every_form_of_the_lifetimes_gives_the_same_figures() {
    for text in [
        "Lifetimes, 2026;\n\nLifetime (min);Preempted\n10,0;yes\n30;no\n30;yes\n120;YES\n1 440;no\n",
        "censored,vm,lifetime\n0,a,10m\n0,b,0.5h\n1,c,00:30:00\n0,d,2 hours\n1,e,1d\n",
    ] {
        assert_eq!(figures(text, ""), figures(LIFETIMES, ""), "{text}");
    }
}

#[test]
fn lifetimes_in_doubt_are_refused() {
    assert_says(&refusal("lifetime_s\n600\n"), &["no column `ended_by`"]);
    assert_says(
        &refusal("lifetime,ended_by\n600,stopped\n"),
        &["records:2", "no unit", "lifetime_s"],
    );
    assert_says(&refusal("lifetime_s,ended_by\n600,gone\n"), &["records:2", "`gone`", "preempted"]);
}

#[test]
fn the_end_at_24_hours_is_no_early_preemption() {
    // One preemption in 17 + 17.5 VM-hours between the ages of 6 and 23.5 hours.
    let yaml = calibrate("lifetime,ended_by\n23h,preempted\n24h,preempted\n", "");
    assert_says(&yaml, &["{until: 24h, per_hour: 0.029}  # 1 preemption in"]);
}
