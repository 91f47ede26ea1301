//! What `sweep` tells its reader.

use super::{numbers, table, with_web};
use crate::support::{assert_says, flowed};

#[test]
fn the_ranking_marks_the_current_setting_and_skips_an_invalid_one_with_a_line() {
    let sandbox = with_web();
    let ran = sandbox.run("sweep web.yaml --set events.2.cured_by=restart --no-charts");
    assert_eq!(ran.stderr.matches("skipped max_unavailable=0: ").count(), 1, "{}", ran.stderr);
    let text = flowed(&ran.stdout);
    assert_says(&text, &["The best is max_unavailable=3", "setting has rank 3", "3 (current) 1"]);
    let rows = table(&sandbox, "outputs/web/sweep.csv");
    assert_eq!(numbers(&rows, "max_unavailable"), [1.0, 2.0, 3.0]);
    assert_eq!(numbers(&rows, "rank"), [3.0, 2.0, 1.0]);
    assert_eq!(numbers(&rows, "current"), [1.0, 0.0, 0.0]);
}

#[test]
fn a_limit_that_never_binds_orders_nothing() {
    let sandbox = with_web();
    let text = sandbox.output("sweep web.yaml --vary max_creating=10,20,30 --no-charts");
    assert_says(&flowed(&text), &["cannot tell the settings apart"]);
    assert_eq!(numbers(&table(&sandbox, "outputs/web/sweep.csv"), "rank"), [1.0; 3]);
}

#[test]
fn with_no_downtime_lost_traffic_decides() {
    let sandbox = with_web();
    sandbox.write(
        "slow.yaml",
        "duration: 1h\nruns: 50\nevents: [{kind: hang, at: 1m, count: 1}]\n\
         group: {size: 10, max_unavailable: 1, health_check: {interval: 60s}}",
    );
    let text = sandbox.output("sweep slow.yaml --vary health_check.interval=2s,60s --no-charts");
    assert_says(&flowed(&text), &["best is health_check.interval=2s", "loses more traffic"]);
}

#[test]
fn stuck_runs_are_counted_for_each_setting_and_explained_once() {
    let sandbox = with_web();
    sandbox.write(
        "quota.yaml",
        "duration: 1h\nruns: 7\nevents: [{kind: hang, at: 1m, count: 1}]\n\
         group: {size: 6, max_expansion: 1, health_check: {}}",
    );
    let text = flowed(&sandbox.output("sweep quota.yaml --vary quota=6,7 --no-charts"));
    assert_says(&text, &["With quota=6, healing had stalled at the end of 7 of 7 runs", "stuck"]);
    let rows = table(&sandbox, "outputs/quota/sweep.csv");
    assert_eq!(numbers(&rows, "runs_with_findings"), [7.0, 0.0]);
}

#[test]
fn any_key_can_be_varied_and_each_combination_is_the_run_of_that_setting() {
    let sandbox = with_web();
    sandbox.output(
        "sweep web.yaml --vary events.0.mtbf=1d,5d --vary group.healing=race,restart-first \
         --set max_expansion=1 --no-charts --out all",
    );
    sandbox.output(
        "run web.yaml --set events.0.mtbf=5d --set healing=restart-first --set max_expansion=1 \
         --no-charts --out one",
    );
    let all = sandbox.read("all/runs.csv");
    assert!(all.starts_with("events.0.mtbf,group.healing,run,availability,"));
    let last: Vec<_> = all.lines().filter_map(|it| it.strip_prefix("5d,restart-first,")).collect();
    assert_eq!(last, sandbox.read("one/runs.csv").lines().skip(1).collect::<Vec<_>>());

    let mean = numbers(&table(&sandbox, "one/runs.csv"), "downtime_s").iter().sum::<f64>() / 60.0;
    let [low, middle, high] = ["downtime_s_low", "downtime_s", "downtime_s_high"]
        .map(|column| numbers(&table(&sandbox, "all/sweep.csv"), column)[3]);
    assert!((middle - mean).abs() < 1e-6 && low < mean && mean < high);
}

#[test]
fn a_sweep_that_cannot_be_made_is_refused_before_anything_is_written() {
    let sandbox = with_web();
    sandbox.write("bare.yaml", "group: {size: 3, max_unavailable: 1}");
    for (arguments, cause) in [
        ("bare.yaml", "nothing to vary"),
        ("web.yaml --vary max_unavailable=0", "no combination is valid"),
        ("web.yaml --vary max_creating=0..20 --runs 10000000", "the limit is 100,000,000"),
        ("web.yaml --threads 0", "--threads"),
    ] {
        assert_says(&sandbox.refusal(&format!("sweep {arguments}")), &[cause]);
    }
    assert!(!sandbox.path("outputs").exists());
}

#[test]
fn a_dry_run_counts_the_runs_and_names_the_files() {
    let sandbox = with_web();
    sandbox.write("day.csv", "time,demand\n0s,100\n12h,250\n");
    let text =
        sandbox.output("sweep web.yaml --set 'load={file: day.csv, vm_capacity: 50}' --dry-run");
    assert_says(&text, &["3 combinations, 180 runs in all", "day.csv, web.yaml"]);
    assert!(!sandbox.path("outputs").exists());
}
