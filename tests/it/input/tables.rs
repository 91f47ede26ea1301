//! Tables that people saved, each against a plain one that means the same.

use std::fs;

use crate::support::{Ran, Sandbox, assert_says, repository};

pub fn with_tables(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(repository(&format!("tests/it/input/tables/{folder}"))).unwrap() {
        let file = file.unwrap();
        sandbox.write(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    sandbox
}

/// The hash of all that is simulated, and how the command ended.
#[track_caller]
pub fn world(sandbox: &Sandbox, arguments: &str) -> (String, Ran) {
    let ran = sandbox.run(&format!("run {arguments} --runs 1 --no-charts --format json"));
    let summary: serde_json::Value = ran.stdout.parse().unwrap_or_else(|_| panic!("{ran:#?}"));
    (summary["hash"].as_str().unwrap().to_owned(), ran)
}

/// Returns the warnings.
#[track_caller]
fn assert_reads_as(folder: &str, arguments: &str, plain: &str) -> String {
    let sandbox = with_tables(folder);
    sandbox.write("plain.csv", plain);
    let key = if plain.starts_with("time,demand") { "load.file" } else { "events.0.file" };
    let scenario = arguments.split(' ').next().unwrap();
    let (hash, ran) = world(&sandbox, arguments);
    assert_eq!(
        hash,
        world(&sandbox, &format!("{scenario} --set {key}=plain.csv")).0,
        "{arguments}"
    );
    ran.stderr
}

#[test]
fn a_day_and_a_time_in_two_columns_are_one_time() {
    for file in ["good.csv", "msk.csv", "ru.csv"] {
        let plain = "time,vm,kind,length\n0s,0,hang,5m\n6h,1,hang,5m\n12h,2,hang,5m";
        assert_reads_as("date-column", &format!("s.yaml --set events.0.file={file}"), plain);
    }
}

#[test]
fn an_open_quote_is_refused_with_its_line() {
    let sandbox = with_tables("stray-quote");
    for command in ["run opquote.yaml", "run r-quote.yaml", "calibrate life-q.csv"] {
        assert_says(&sandbox.refusal(command), &[".csv:2: a quote"]);
    }
}

#[test]
fn a_cell_may_name_several_vms_or_all() {
    assert_reads_as("vm-list", "r-vse.yaml", "time,vm,kind,length\n1h,all,hang,5m\n2h,all,crash,");
    let sandbox = with_tables("vm-list");
    // The file mixes names and numbers, so all five count as names.
    let events =
        "[{kind: hang, at: 1h, vms: [0, 1], lasts: 5m}, {kind: crash, at: 2h, vms: [2, 3, 4]}]";
    let written = world(&sandbox, &format!("r-multi.yaml --set 'events={events}'"));
    assert_eq!(world(&sandbox, "r-multi.yaml").0, written.0);
}

#[test]
fn a_first_row_with_a_note_is_a_row() {
    let plain = "time,demand\n0s,1200\n1h,300\n2h,1500";
    assert_says(&assert_reads_as("first-row", "nohdr-note.yaml", plain), &["number 3 is not read"]);
    let plain = "time,vm,kind,length\n1h,0,hang,5m\n2h,1,hang,5m\n3h,2,crash,";
    assert_reads_as("first-row", "r-nohdr.yaml", plain);
}

#[test]
fn a_replay_keeps_what_cures_a_fault() {
    let sandbox = with_tables("cured-by");
    assert_eq!(world(&sandbox, "replay.yaml").0, world(&sandbox, "event.yaml").0);
}

#[test]
fn russian_tables_and_logs_are_read() {
    let plain = |first| format!("time,demand\n0s,{first}\n1h,300\n2h,1500");
    for scenario in ["itog.yaml", "rumonth.yaml"] {
        assert_reads_as("russian", scenario, &plain("1200"));
    }
    let gap = assert_reads_as("russian", "nd.yaml", "time,demand\n0s,1200\n2h,1500");
    assert_says(&gap, &["missing in 1 of its rows"]);
    let sandbox = with_tables("russian");
    for scenario in ["ru-1251.yaml", "nbsp-1251.yaml"] {
        assert_says(&sandbox.refusal(&format!("run {scenario}")), &["--encoding"]);
        assert_reads_as(
            "russian",
            &format!("{scenario} --encoding windows-1251"),
            &plain("1200.5"),
        );
    }
    assert_says(&sandbox.refusal("calibrate l-1251.log"), &["--encoding"]);
    assert_says(
        &sandbox.output("calibrate l-1251.log --encoding windows-1251"),
        &["usual: 4.9m}, sigma: 0.55"],
    );
    sandbox.write("plain.csv", "lifetime,ended_by\n90m,preempted\n3h,stopped");
    assert_eq!(sandbox.output("calibrate life-ru.csv"), sandbox.output("calibrate plain.csv"));
    sandbox.write("book.xlsx", b"PK\x03\x04\xff");
    assert_says(&sandbox.refusal("run nd.yaml --set load.file=book.xlsx"), &["as CSV"]);
}

#[test]
fn what_is_in_doubt_is_named() {
    let sandbox = with_tables("vm-list");
    for (table, status, words) in [
        ("time,vm,kind,severity\n1h,a,hang,3", 0, "the column `severity` is not read"),
        ("1h,a,hang\ntime,vm,kind\n2h,a,hang", 0, "r-vse.csv:1 looks like a row"),
        ("time,vm,kind\n1h,half of them,hang", 0, "is taken as the name of one VM"),
        ("time,vm,kind\n1h,web-*,hang", 2, "is a range or a pattern"),
        ("time,vm,kind\n1h,0-2,hang", 2, "is a range or a pattern"),
        ("time,vm,kind,zone\n1h,all,hang,mars", 2, "`mars` is not in group.zones"),
        ("time,vm,kind,cured_by\n1h,a,hang,nothing", 2, "needs a length"),
        ("date,clock,vm,kind\n2026-03-04,09:00,a,hang", 2, "two halves of one time"),
        ("1hh,a,hang\n2h,b,hang", 2, "r-vse.csv:1: time `1hh`"),
        ("time,vm,kind,note\n1h,a,hang,\"x\n2h,b,hang,y\"", 2, "r-vse.csv:2: a quote"),
    ] {
        let ran = sandbox.write("r-vse.csv", table).run("run r-vse.yaml --no-charts");
        assert_eq!(ran.status, Some(status), "{table}");
        assert_says(&ran.stderr, &[words]);
    }
}
