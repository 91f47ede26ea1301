//! The folder of results.

use std::fs;
use std::process::Stdio;

use super::{WEB, assert_same_results, names, table, visible, with_web};
use crate::support::assert_says;

#[test]
fn every_thread_count_gives_the_same_bytes() {
    let sandbox = with_web();
    for command in ["run web.yaml --runs 1100", "sweep web.yaml --runs 300"] {
        let with =
            |threads| sandbox.output(&format!("{command} --threads {threads} --out {threads}"));
        let printed = with("1");
        for threads in ["2", "7"] {
            assert_eq!(with(threads), printed);
            assert_same_results(&sandbox, "1", threads);
        }
    }
}

#[test]
fn json_output_is_the_saved_summary_and_a_pipe_gets_no_progress_bar() {
    let sandbox = with_web();
    let ran = sandbox.run("run web.yaml --no-charts --format json");
    assert_eq!(ran.stdout, sandbox.read("outputs/web/summary.json"));
    assert_eq!(ran.stderr, "Wrote outputs/web/causes.csv and 2 more files\n");
}

#[test]
fn new_results_take_the_place_of_all_the_old_ones_and_of_nothing_else() {
    let sandbox = with_web();
    sandbox.write("outputs/web/mine.svg", "kept").output("sweep web.yaml");
    sandbox.output("run web.yaml --no-charts");
    assert_eq!(
        visible(&sandbox, "outputs/web"),
        ["causes.csv", "earlier", "mine.svg", "runs.csv", "summary.json"]
    );
}

#[test]
fn an_unwritable_folder_fails_before_the_work() {
    // The work would take hours.
    let endless = "web.yaml --runs 10000000 --set duration=1000d --out web.yaml/results";
    for command in ["run", "sweep"] {
        let ran = with_web().run(&format!("{command} {endless}"));
        assert_eq!(ran.status, Some(4));
        assert_says(&ran.stderr, &["cannot write to web.yaml/results"]);
    }
}

#[test]
fn a_run_without_end_is_named_and_leaves_nothing_behind() {
    let sandbox = with_web();
    sandbox.write(
        "loop.yaml",
        "runs: 1\ntimings: {stop: 0s, start: 0s, boot: 10s}\n\
         group: {size: 100, max_unavailable: 100, health_check: {}, max_checking_health_duration: 1s}\n\
         events: [{kind: hang, at: 1m, vms: all}]",
    );
    let refusal = sandbox.refusal("sweep loop.yaml --vary duration=2m,3000d --out out");
    assert_says(&refusal, &["with duration=3000d, run 0 would have more than"]);
    assert_eq!(names(&sandbox, "out"), [".mendsim.lock"]);
}

#[test]
fn results_that_were_cut_off_while_moving_in_are_moved_in_by_the_next_command() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --seed 2 --out cut");
    sandbox.output("sweep web.yaml --out whole");
    sandbox.output("sweep web.yaml --out cut/.mendsim.ready");
    fs::remove_file(sandbox.path("cut/summary.json")).unwrap();
    sandbox.output("report cut");
    assert_same_results(&sandbox, "cut", "whole");
    assert_eq!(names(&sandbox, "cut"), names(&sandbox, "whole"));
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_results_saved() {
    let sandbox = with_web();
    for command in ["run web.yaml", "sweep web.yaml --format json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(&format!("{command} --no-charts"));
        let ran = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let stderr = String::from_utf8(ran.stderr).unwrap();
        assert!(ran.status.success() && !stderr.contains("error"), "{stderr}");
        assert_says(&stderr, &["Wrote outputs/web"]);
    }
}

#[test]
fn names_act_neither_as_formulas_nor_as_paths() {
    let sandbox = with_web();
    sandbox.write("...yaml", WEB.replace("витрина", "../../up"));
    sandbox.output("sweep ...yaml --vary 'name==1+1,\"@SUM(A1)\",../../x'");
    assert_eq!(names(&sandbox, ""), ["...yaml", "outputs", "web.yaml"]);
    assert_eq!(names(&sandbox, "outputs"), ["scenario"]);
    for file in ["outputs/scenario/runs.csv", "outputs/scenario/sweep.csv"] {
        let rows = table(&sandbox, file);
        assert_says(&rows[0]["name"], &["=1+1"]);
        assert!(rows.iter().all(|row| !row["name"].starts_with(['=', '@'])));
    }
}

#[test]
fn a_file_of_the_users_is_never_replaced_or_deleted() {
    for name in ["runs.csv", "summary.json", "sweep.csv", "report.html", "incident.svg"] {
        let (sandbox, path) = (with_web(), format!("out/{name}"));
        // The work would take hours.
        let endless = "sweep web.yaml --runs 10000000 --set duration=1000d --out out --resume";
        for cause in ["is not on the list", "has changed since"] {
            let ran = sandbox.write(&path, "mine").run(endless);
            assert_eq!((ran.status, sandbox.read(&path).as_str()), (Some(4), "mine"));
            assert_says(&ran.stderr, &[name, cause, "move it away"]);
            fs::remove_file(sandbox.path(&path)).unwrap();
            sandbox.output("sweep web.yaml --out out");
        }
        sandbox.write(&path, "mine").run("run web.yaml --no-charts --out out");
        assert_eq!(sandbox.read(&path), "mine");
    }
}

#[test]
fn the_input_of_a_scenario_is_never_replaced() {
    let (sandbox, demand) = (with_web(), "time,demand\n0s,5\n");
    let command = "run web.yaml --set 'load={vm_capacity: 9, file: runs.csv}' --out .";
    assert_says(&sandbox.write("runs.csv", demand).run(command).stderr, &["is an input"]);
    assert_eq!(sandbox.read("runs.csv"), demand);
}

#[test]
fn folders_without_checksums_are_redrawn_and_used_again() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --out old");
    sandbox.write("old/.mendsim.files", visible(&sandbox, "old").join("\n"));
    assert_says(&sandbox.run("sweep web.yaml --out old --resume").stderr, &["already finished"]);
    fs::remove_file(sandbox.path("old/.mendsim.files")).unwrap();
    sandbox.output("report old");
    sandbox.write("old/.mendsim.files", visible(&sandbox, "old").join("\n"));
    sandbox.write("old/report.html", "mine").output("run web.yaml --no-charts --out old");
    assert_eq!(
        visible(&sandbox, "old"),
        ["causes.csv", "earlier", "report.html", "runs.csv", "summary.json"]
    );
}

#[test]
fn only_the_same_command_on_the_same_input_replaces_results() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --out kept");
    sandbox.output("sweep web.yaml --seed 2 --out out");
    sandbox.output("sweep ./web.yaml --out out");
    sandbox.output("report out");
    sandbox.output("sweep web.yaml --out out");
    assert!(!sandbox.path("out/earlier").exists());

    assert_says(&sandbox.run("run web.yaml --out out").stderr, &["now in out/earlier/1-sweep\n"]);
    sandbox.write("other/web.yaml", WEB).output("run other/web.yaml --out out");
    assert_eq!(names(&sandbox, "out/earlier"), ["1-sweep", "2-run"]);
    sandbox.output("report out/earlier/1-sweep");
    assert_same_results(&sandbox, "out/earlier/1-sweep", "kept");
}

#[test]
fn another_changed_side_is_another_input() {
    let sandbox = with_web();
    for changed in ["a.yaml", "a.yaml", "b.yaml"] {
        sandbox.write(changed, WEB).output(&format!("compare web.yaml {changed} --no-charts"));
    }
    assert_eq!(names(&sandbox, "outputs/web/earlier"), ["1-compare"]);
}

#[test]
fn results_that_do_not_name_their_origin_are_set_aside() {
    let sandbox = with_web();
    sandbox.output("run web.yaml --out old");
    let (list, runs) = (sandbox.read("old/.mendsim.files"), sandbox.read("old/runs.csv"));
    sandbox.write("old/.mendsim.files", list.split("/origin").next().unwrap());
    sandbox.output("run web.yaml --seed 2 --out old");
    assert!(sandbox.read("old/earlier/1-run/runs.csv") == runs);
}

#[test]
fn results_that_were_cut_off_while_moving_out_arrive_whole() {
    let sandbox = with_web();
    sandbox.output("run web.yaml --out whole");
    sandbox.output("run web.yaml --out cut");
    sandbox.output("sweep web.yaml --out cut/.mendsim.ready");
    sandbox.write("cut/.mendsim.leaving/runs.csv", sandbox.read("cut/runs.csv"));
    fs::remove_file(sandbox.path("cut/runs.csv")).unwrap();
    sandbox.output("report cut");
    assert_same_results(&sandbox, "cut/earlier/1-run", "whole");
}
