//! Results that version 1 saved, which every later release must open. They are never made again.

use std::fs;

use super::{numbers, table, visible, with_web};
use crate::support::{Sandbox, assert_says, flowed, repository};

fn copy_fixture(sandbox: &Sandbox, folder: &str) {
    for file in fs::read_dir(repository(&format!("tests/fixtures/v1/{folder}"))).unwrap() {
        let file = file.unwrap();
        let name = format!("{folder}/{}", file.file_name().display());
        sandbox.write(&name, fs::read(file.path()).unwrap());
    }
}

/// Values may differ, and one that is `null` now holds no fields to look for. `tune` no
/// longer works out a regret.
fn assert_has(now: &serde_json::Value, then: &serde_json::Value) {
    for (key, then) in then
        .as_object()
        .into_iter()
        .flatten()
        .filter(|it| !now.is_null() && !it.0.contains("regret"))
    {
        assert_has(now.get(key).unwrap_or_else(|| panic!("{key} is gone")), then);
    }
    then.get(0).zip(now.get(0)).into_iter().for_each(|(then, now)| assert_has(now, then));
}

#[test]
fn a_sweep_of_version_1_opens_and_is_redrawn() {
    let sandbox = Sandbox::new();
    copy_fixture(&sandbox, "sweep");
    let ran = sandbox.run("report sweep");
    assert!(ran.status == Some(0) && !ran.stderr.contains("left out"), "{}", ran.stderr);
    assert_says(&sandbox.read("sweep/report.html"), &["витрина", "max_unavailable=1", "<svg"]);
    assert!(visible(&sandbox, "sweep").iter().filter(|name| name.ends_with(".svg")).count() >= 4);
}

#[test]
fn shards_of_version_1_merge_into_the_figures_that_they_gave_then() {
    let sandbox = Sandbox::new();
    ["sweep", "sweep-shard-0", "sweep-shard-1"].iter().for_each(|it| copy_fixture(&sandbox, it));
    let text = sandbox.output("merge sweep-shard-0 sweep-shard-1 --out merged");
    assert_says(&flowed(&text), &["витрина: 3 settings"]);
    let (then, now) = (table(&sandbox, "sweep/sweep.csv"), table(&sandbox, "merged/sweep.csv"));
    for column in ["max_unavailable", "availability", "missed_slo", "restarts", "cost"] {
        assert_eq!(numbers(&now, column), numbers(&then, column), "{column}");
    }
}

#[test]
fn every_column_and_field_of_version_1_is_still_written() {
    let sandbox = with_web();
    copy_fixture(&sandbox, "sweep");
    let now = sandbox.output(
        "sweep web.yaml --vary max_unavailable=1 --vary max_expansion=0 --set price_per_hour=2 \
         --no-charts --format json --out now",
    );
    let [now, then] = [now, sandbox.read("sweep/summary.json")].map(|it| it.parse().unwrap());
    assert_has(&now, &then);
    for file in ["runs.csv", "sweep.csv"] {
        let [now, then] =
            ["now", "sweep"].map(|it| table(&sandbox, &format!("{it}/{file}")).remove(0));
        then.keys().for_each(|column| assert!(now.contains_key(column), "{column} is gone"));
    }
}

#[test]
fn every_command_of_version_1_opens_is_redrawn_and_keeps_its_fields() {
    let sandbox = Sandbox::new();
    let web = fs::read_to_string(repository("tests/fixtures/v1/results.yaml")).unwrap();
    sandbox.write("web.yaml", &web);
    sandbox.write("new.yaml", web.replace("max_unavailable: 1", "max_unavailable: 3"));
    for (folder, arguments, shown) in [
        ("run", "web.yaml", "misses the SLO in"),
        ("compare", "web.yaml --with max_unavailable=3", "is better than max_unavailable=1"),
        ("tune", "web.yaml --max-miss 30%", "Change max_unavailable from 1 to"),
        (
            "check",
            "new.yaml --baseline web.yaml --max-miss 30% --allow rollout-breaks-slo",
            "The check passes",
        ),
    ] {
        copy_fixture(&sandbox, folder);
        let ran = sandbox.run(&format!("report {folder}"));
        assert!(ran.status == Some(0) && !ran.stderr.contains("left out"), "{}", ran.stderr);
        assert_says(&sandbox.read(&format!("{folder}/report.html")), &["витрина", shown, "<svg"]);

        let now = sandbox
            .output(&format!("{folder} {arguments} --set guesses=fixed --no-charts --format json"));
        let then = sandbox.read(&format!("{folder}/summary.json"));
        assert_has(&now.parse().unwrap(), &then.parse().unwrap());
    }
}

#[test]
fn scenarios_of_version_1_give_the_rows_that_they_gave_then() {
    let sandbox = Sandbox::new();
    copy_fixture(&sandbox, "rows");
    // An application balancer then probed at fixed ticks, which has been corrected. In one zone,
    // that is all that tells it from a network balancer.
    for (name, flags) in [
        ("race", ""),
        ("preemptible", ""),
        ("load", "--set balancer.kind=network --set load.overload_latency=5s"),
    ] {
        sandbox.output(&format!(
            "run rows/{name}.yaml {flags} --set guesses=fixed --no-charts --out now"
        ));
        let (now, then) =
            (table(&sandbox, "now/runs.csv"), table(&sandbox, &format!("rows/{name}.csv")));
        assert_eq!(now.len(), then.len());
        for (now, then) in now.iter().zip(&then) {
            then.iter().for_each(|(key, value)| assert_eq!(&now[key], value, "{name}: {key}"));
        }
    }
}
