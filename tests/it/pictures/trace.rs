use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Sandbox, assert_says};

/// One hang at 1h, and three at once at 1d 1h, which must wait their turn.
const TWO_INCIDENTS: &str = "\
name: магазин
duration: 2d
group: {size: 4, zones: ['=a,1', б], max_unavailable: 1, health_check: {}}
timings: {start: 20s, boot: 30s, stop: 15s}
events:
  - {kind: hang, at: 1h, vms: [0]}
  - {kind: hang, at: 1d 1h, vms: [1, 2, 3]}
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", TWO_INCIDENTS);
    sandbox
}

fn rows(flags: &str) -> Vec<Vec<String>> {
    let table = sandbox().output(&format!("trace s.yaml --format csv {flags}"));
    assert!(table.starts_with("time_s,vm,zone,event,value,reason\n"));
    csv::Reader::from_reader(table.as_bytes()).deserialize().map(Result::unwrap).collect()
}

fn time(row: &[String]) -> f64 {
    row[0].parse().unwrap()
}

#[test]
fn the_timeline_gives_reasons_limits_and_the_outcome() {
    let text = sandbox().output("trace s.yaml");
    let text = text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    assert_says(
        &text,
        &[
            "магазин: run 0, seed 1",
            "01:00:00.000 0 =a,1 fault: hang the application hangs",
            "STOPPING_INSTANCE it failed its health check",
            "waits: max_unavailable max_unavailable holds back",
            "1d 01:00:00.000 ** downtime begins 1 serving, 3 needed",
            "** downtime ends 3 serving, 3 needed, after 2m",
            "in 1 outage",
            "4 faults, 4 restarts",
        ],
    );
}

#[test]
fn what_happens_to_many_vms_at_once_takes_one_line() {
    let text = sandbox().output("trace s.yaml --set size=9 --set events.0.vms=[0,1,2,5,7,8]");
    let hangs: Vec<_> = text.lines().filter(|line| line.contains("fault: hang")).collect();
    assert_says(hangs[0], &["01:00:00.000", "the application hangs (VMs 0-2, 5, 7-8)"]);
    assert_eq!(hangs.len(), 1 + 3, "the three that hang later have a line each");

    let text =
        sandbox().output("trace s.yaml --set size=9 --set 'events=[{kind: update, at: 1h}]'");
    assert_eq!(text.matches("waits: max_unavailable").count(), 1, "{text}");
    assert_says(&text, &["the template has changed (VMs 0-8)", "(likewise VMs "]);
}

#[test]
fn the_timeline_ends_with_why_healing_stalled() {
    let text = sandbox().output("trace s.yaml --set health_check=null");
    assert_says(&text, &["missed", "4 that nothing was healing"]);
    assert_says(text.lines().last().unwrap(), &["Stalled", "no health_check"]);
}

#[test]
fn names_cannot_command_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", TWO_INCIDENTS.replace("магазин", r#""a\e[2J\u202e""#));
    assert_says(&sandbox.output("trace s.yaml"), &["a [2J : run 0"]);
}

#[test]
fn csv_is_in_order_with_a_reason_in_every_row_and_no_formula() {
    let rows = rows("");
    assert_eq!(rows[0][..5], ["0.000", "0", "'=a,1", "status", "RUNNING_ACTUAL"]);
    assert!(rows.is_sorted_by_key(|row| time(row)));
    assert!(rows.iter().all(|row| !row[5].is_empty()));
    assert_eq!(rows.iter().filter(|row| row[3..5] == ["waiting", "max_unavailable"]).count(), 2);
}

#[test]
fn narrowing_keeps_exactly_the_rows_asked_for() {
    let all = rows("");
    let those = |wanted: &dyn Fn(&Vec<String>) -> bool| {
        let rows: Vec<_> = all.iter().filter(|row| wanted(row)).cloned().collect();
        assert!(!rows.is_empty());
        rows
    };
    assert_eq!(rows("--vm 1,3"), those(&|row| row[1] == "1" || row[1] == "3"));
    assert_eq!(rows("--to 1h"), those(&|row| time(row) <= 3_600.0));
    assert_eq!(rows("--from '1d 01:00:30.000'"), those(&|row| time(row) >= 90_030.0));
    assert_eq!(rows("--incident"), those(&|row| time(row) >= 90_000.0));
}

#[test]
fn a_narrowed_timeline_still_gives_the_outcome_of_the_whole_run() {
    let text = sandbox().output("trace s.yaml --from 2h --to 3h");
    assert_says(&text, &["(nothing happened)", "4 faults"]);
}

#[test]
fn a_period_that_cannot_be_shown_is_refused() {
    let sandbox = sandbox();
    assert_says(&sandbox.refusal("trace s.yaml --from 2d"), &["--from 2d", "lasts 2d"]);
    assert_says(&sandbox.refusal("trace s.yaml --from 2h --to 1h"), &["after --to 1h"]);
    assert_says(&sandbox.refusal("trace s.yaml --to 90"), &["has no unit"]);
    assert_says(&sandbox.refusal("trace s.yaml --to 04:10"), &["hours, minutes and seconds"]);
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.yaml",
        "group: {size: 100, max_unavailable: 9}\nevents: [{kind: crash, mtbf: 1h}]",
    );
    for format in ["text", "csv"] {
        let mut command = sandbox.command(&format!("trace s.yaml --format {format}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
    }
}
