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

    let runs = || sweep.iter().flat_map(|result| result.runs());
    let rows = table(&sandbox, "out/runs.csv");
    assert_eq!(runs().count(), rows.len());
    for (run, row) in runs().zip(&rows) {
        for (column, cell) in row.iter().filter(|(column, _)| *column != "max_unavailable") {
            assert_eq!(run.get(column), cell.parse().ok(), "{column}");
        }
        assert_eq!(run.findings().join(" "), row["findings"]);
    }
    let restarts: Vec<_> = runs().map(|run| RunResult::restarts(run) as f64).collect();
    assert_eq!(restarts, numbers(&rows, "restarts"));
}

#[test]
fn a_sweep_with_no_valid_combination_is_an_error() {
    let scenario = WEB.replace("0..3", "[0]").parse().unwrap();
    assert!(mendsim::sweep(&scenario).unwrap_err().to_string().contains("no combination is valid"));
}
