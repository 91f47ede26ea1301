//! `mendsim report`.

use std::fs;

use super::{assert_same_results, visible, with_web};
use crate::support::assert_says;

#[test]
fn charts_and_the_page_are_redrawn_without_the_scenario() {
    for command in ["run", "sweep"] {
        let sandbox = with_web();
        sandbox.output(&format!("{command} web.yaml --out first"));
        for file in visible(&sandbox, "first") {
            if file.ends_with(".json") || file.ends_with(".csv") {
                sandbox.write(&format!("copy/{file}"), sandbox.read(&format!("first/{file}")));
            }
        }
        fs::remove_file(sandbox.path("web.yaml")).unwrap();
        sandbox.output("report copy");
        assert_same_results(&sandbox, "copy", "first");
    }
}

#[test]
fn results_without_charts_get_all_but_the_worst_run() {
    let sandbox = with_web();
    sandbox.output("sweep web.yaml --no-charts --out bare");
    assert_says(&sandbox.run("report bare").stderr, &["the worst run is left out", "report.html"]);
}

#[test]
fn what_cannot_be_redrawn_is_refused_and_left_alone() {
    let sandbox = with_web();
    assert_says(&sandbox.refusal("report nowhere"), &["nowhere has no summary.json"]);
    sandbox.output("sweep web.yaml --out out");
    let (summary, page) = (sandbox.read("out/summary.json"), sandbox.read("out/report.html"));
    for (damaged, cause) in [
        (summary.chars().take(900).collect(), "truncated or damaged"),
        (summary.replace(r#""featured": 0"#, r#""featured": 9"#), "do not agree"),
        (summary.replace(r#""format_version": 1"#, r#""format_version": 99"#), "in format 99"),
    ] {
        let refusal = sandbox.write("out/summary.json", damaged).refusal("report out");
        assert_says(&refusal, &["out/summary.json", cause]);
    }
    assert!(sandbox.read("out/report.html") == page);
}

#[test]
fn redrawing_does_not_adopt_the_files_of_users() {
    let sandbox = with_web();
    sandbox.output("run web.yaml --out out");
    let theirs = ["out/junit.xml", "out/check.md", "out/sweep.csv"];
    for name in theirs {
        sandbox.write(name, "mine");
    }
    sandbox.output("report out");
    sandbox.output("run web.yaml --out out");
    assert_eq!(theirs.map(|name| sandbox.read(name)), ["mine"; 3]);
}
