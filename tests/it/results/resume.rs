//! Sweeps that are stopped from outside, and finished later.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{assert_same_results, names, visible, with_web};
use crate::support::{Sandbox, assert_says};

/// The rows that an unfinished sweep has saved in `cut`.
fn saved_rows(sandbox: &Sandbox) -> Option<PathBuf> {
    let draft = names(sandbox, "cut").into_iter().find(|name| name.contains("unfinished"))?;
    Some(sandbox.path("cut").join(draft).join("runs.csv"))
}

/// Starts a sweep into `cut`, and waits until it has saved some more.
fn under_way(sandbox: &Sandbox, sweep: &str) -> Child {
    let saved = || saved_rows(sandbox).and_then(|it| it.metadata().ok()).map_or(0, |it| it.len());
    let enough = saved() + 10_000;
    let mut command = sandbox.command(&format!("{sweep} --out cut --threads 1"));
    let mut child = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    while saved() < enough && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    child
}

/// Its exit status and its messages.
fn stop(child: Child, signal: &str) -> (Option<i32>, String) {
    let kill = format!("kill -s {signal} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let ended = child.wait_with_output().unwrap();
    (ended.status.code(), String::from_utf8(ended.stderr).unwrap())
}

/// Writes fail part of the way, as on a full disk. A block is 512 or 1,024 bytes.
fn run_out_of_space(sandbox: &Sandbox, blocks: u32, arguments: &str) -> String {
    let script = format!("ulimit -f {blocks}; exec \"$0\" {arguments}");
    let mut shell = Command::new("sh");
    shell.current_dir(sandbox.path("")).args(["-c", &script, env!("CARGO_BIN_EXE_mendsim")]);
    let ended = shell.output().unwrap();
    let stderr = String::from_utf8(ended.stderr).unwrap();
    assert_eq!(ended.status.code(), Some(4), "{stderr}");
    stderr
}

#[test]
fn after_any_signal_earlier_results_stand_and_resuming_gives_the_same_bytes() {
    let (sandbox, sweep) = (with_web(), "sweep web.yaml --runs 5000 --set duration=10d");
    let printed = sandbox.output(&format!("{sweep} --out whole"));
    sandbox.output("run web.yaml --out earlier");
    sandbox.output("run web.yaml --out cut");
    for (signal, status) in [("INT", Some(130)), ("TERM", Some(130)), ("KILL", None)] {
        let ended = stop(under_way(&sandbox, &format!("{sweep} --resume")), signal);
        assert_eq!(ended.0, status, "{}", ended.1);
        assert_eq!(ended.1.contains("of 15,000 runs are saved; add --resume"), status.is_some());
        assert_same_results(&sandbox, "cut", "earlier");
    }
    let resumed = sandbox.run(&format!("{sweep} --out cut --resume"));
    assert_says(&resumed.stderr, &["resuming after"]);
    assert_eq!(resumed.stdout, printed);
    assert_same_results(&sandbox, "cut", "whole");
    let newest = names(&sandbox, "cut").into_iter().filter(|name| name != "earlier");
    assert_eq!(Vec::from_iter(newest), names(&sandbox, "whole"));
}

#[test]
fn a_disk_that_fills_during_the_rows_or_the_charts_loses_nothing() {
    for (runs, blocks, file) in [(300, 50, "runs.csv"), (5, 16, "")] {
        let (sandbox, sweep) = (with_web(), format!("sweep web.yaml --runs {runs}"));
        sandbox.output(&format!("{sweep} --out whole"));
        let message = run_out_of_space(&sandbox, blocks, &format!("{sweep} --out cut"));
        assert_says(&message, &[&format!("cannot write to cut/{file}"), "add --resume"]);
        assert!(visible(&sandbox, "cut").is_empty());
        assert_says(&sandbox.run(&format!("{sweep} --out cut --resume")).stderr, &["resuming"]);
        assert_same_results(&sandbox, "cut", "whole");
    }
}

#[test]
fn saved_rows_count_only_up_to_the_first_that_is_damaged() {
    let (sandbox, sweep) = (with_web(), "sweep web.yaml --runs 200 --no-charts");
    sandbox.output(&format!("{sweep} --out whole"));
    let whole = sandbox.read("whole/runs.csv");
    let ten_rows: usize = whole.split_inclusive('\n').take(11).map(str::len).sum();
    let repeated = whole.split_inclusive('\n').nth(1).unwrap();
    for (length, tail, kept) in
        [(ten_rows - 1, "", 9), (ten_rows, "\0\0\0\n", 10), (ten_rows, repeated, 10)]
    {
        fs::remove_dir_all(sandbox.path("cut")).ok();
        run_out_of_space(&sandbox, 20, &format!("{sweep} --out cut"));
        let mut rows = File::options().append(true).open(saved_rows(&sandbox).unwrap()).unwrap();
        rows.set_len(length as u64).unwrap();
        rows.write_all(tail.as_bytes()).unwrap();
        let resumed = sandbox.run(&format!("{sweep} --out cut --resume"));
        assert_says(&resumed.stderr, &[&format!("resuming after {kept} of 600 runs")]);
        assert_same_results(&sandbox, "cut", "whole");
    }
}

#[test]
fn a_shard_resumes_too() {
    let (sandbox, shard) = (with_web(), "sweep web.yaml --runs 300 --shard 1/2");
    sandbox.output(&format!("{shard} --out whole"));
    run_out_of_space(&sandbox, 50, &format!("{shard} --out cut"));
    assert_says(&sandbox.refusal("merge cut --out merged"), &["cut is not a finished shard"]);
    for note in ["resuming after", "had already finished"] {
        assert_says(&sandbox.run(&format!("{shard} --out cut --resume")).stderr, &[note]);
        for file in ["runs.csv", "shard.json"] {
            assert!(sandbox.read(&format!("cut/{file}")) == sandbox.read(&format!("whole/{file}")));
        }
    }
}

#[test]
fn resuming_a_finished_sweep_changes_nothing() {
    let sandbox = with_web();
    let printed = sandbox.output("sweep web.yaml --out whole");
    sandbox.output("sweep web.yaml --out cut --no-charts");
    let again = sandbox.run("sweep web.yaml --out cut --resume");
    assert_says(&again.stderr, &["had already finished"]);
    assert_eq!(again.stdout, printed);
    assert_same_results(&sandbox, "cut", "whole");
}

#[test]
fn rows_of_another_sweep_are_never_resumed() {
    let sandbox = with_web();
    run_out_of_space(&sandbox, 20, "sweep web.yaml --out cut");
    for change in ["--seed 2", "--runs 61", "--set timings.boot=1m", "--shard 0/2"] {
        let refusal = sandbox.refusal(&format!("sweep web.yaml --out cut --resume {change}"));
        assert_says(&refusal, &["cannot resume"]);
    }
    assert_says(&sandbox.run("sweep web.yaml --out cut --resume").stderr, &["resuming after"]);
}

#[test]
fn a_second_command_on_the_folder_is_turned_away() {
    let sandbox = with_web();
    sandbox.output("run web.yaml --out earlier");
    sandbox.output("run web.yaml --out cut");
    let first = under_way(&sandbox, "sweep web.yaml --runs 1000000");
    let others = ["run web.yaml --out cut", "sweep web.yaml --resume --out cut", "report cut"];
    let others = others.map(|command| sandbox.run(command));
    assert_eq!(stop(first, "INT").0, Some(130));
    for ran in others {
        assert_eq!(ran.status, Some(4));
        assert_says(&ran.stderr, &["another mendsim command is using it"]);
    }
    assert_same_results(&sandbox, "cut", "earlier");
}

#[test]
fn a_finished_sweep_that_is_resumed_takes_its_new_name() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --out whole --set name=renamed");
    sandbox.output("sweep web.yaml --out cut --no-charts");
    sandbox.output("sweep web.yaml --out cut --resume --set name=renamed");
    assert_same_results(&sandbox, "cut", "whole");
}

#[test]
fn a_changed_number_does_not_survive() {
    let (sandbox, sweep) = (with_web(), "sweep web.yaml --runs 200 --no-charts");
    sandbox.output(&format!("{sweep} --out whole"));
    let edit = |path: PathBuf| {
        let mut lines: Vec<_> =
            fs::read_to_string(&path).unwrap().split('\n').map(String::from).collect();
        let mut cells: Vec<_> = lines[5].split(',').collect();
        cells[2] = "0.5";
        lines[5] = cells.join(",");
        fs::write(path, lines.join("\n")).unwrap();
    };
    let resume = |words: &str| {
        assert_says(&sandbox.run(&format!("{sweep} --out cut --resume")).stderr, &[words]);
        assert_same_results(&sandbox, "cut", "whole");
    };
    for has_checksums in [true, false] {
        fs::remove_dir_all(sandbox.path("cut")).ok();
        run_out_of_space(&sandbox, 20, &format!("{sweep} --out cut"));
        let rows = saved_rows(&sandbox).unwrap();
        if !has_checksums {
            fs::remove_file(rows.with_file_name("runs.sums")).unwrap();
        }
        edit(rows);
        resume("resuming after 4 of 600");
        if !has_checksums {
            sandbox.write("cut/.mendsim.files", visible(&sandbox, "cut").join("\n"));
        }
        edit(sandbox.path("cut/runs.csv"));
        resume("runs.csv has been changed, so it is made again");
    }
}
