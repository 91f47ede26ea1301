//! `mendsim::run` and `mendsim::sweep`.

use mendsim::{RunResult, Scenario};

use super::{WEB, numbers, table, with_web};

#[test]
fn the_library_gives_the_rows_of_the_program() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --set max_expansion=1 --no-charts --out out");
    let mut scenario: Scenario = WEB.parse().unwrap();
    scenario.set("max_expansion", "1").unwrap();
    let sweep = mendsim::sweep(&scenario).unwrap();
    assert!(sweep[1].settings().eq([("max_unavailable", "1")]));
    assert_eq!(sweep[1].runs(), mendsim::run(&scenario).unwrap());

    type Figure = fn(&RunResult) -> f64;
    let columns: [(&str, Figure); 14] = [
        ("run", |run| run.run() as f64),
        ("availability", RunResult::availability),
        ("downtime_s", RunResult::downtime_s),
        ("missed_slo", |run| run.missed_slo().into()),
        ("serving_share", RunResult::serving_share),
        ("min_serving", |run| run.min_serving().into()),
        ("peak_vms", |run| run.peak_vms().into()),
        ("restarts", |run| run.restarts() as f64),
        ("creations", |run| run.creations() as f64),
        ("deletions", |run| run.deletions() as f64),
        ("cancellations", |run| run.cancellations() as f64),
        ("short_at_end", |run| run.short_at_end().into()),
        ("lost_traffic_share", RunResult::lost_traffic_share),
        ("vm_hours", RunResult::vm_hours),
    ];
    let rows = table(&sandbox, "out/runs.csv");
    for (column, figure) in columns {
        let figures: Vec<_> = sweep.iter().flat_map(|it| it.runs()).map(figure).collect();
        assert_eq!(figures, numbers(&rows, column), "{column}");
    }
}

#[test]
fn a_sweep_with_no_valid_combination_is_an_error() {
    let scenario = WEB.replace("0..3", "[0]").parse().unwrap();
    assert!(mendsim::sweep(&scenario).unwrap_err().to_string().contains("no combination is valid"));
}
