//! `compare`, `check` and `tune`.

mod application;
mod cheapest;
mod check;
mod compare;
mod fixes;
mod harmless;
mod objections;
mod redesign;
mod requests;
mod suggestions;
mod tune;
#[cfg(unix)]
mod tutorial;
mod yardstick;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, repository};

/// A rollout of ten VMs at 90 s each, all of it downtime: ceil(10 / max_unavailable) * 90 s.
/// The SLO allows 540 s.
const ROLLOUT: &str = "
duration: 1h
runs: 100
group: {size: 10, max_unavailable: 1, healing: restart-first}
timings: {stop: 0s, update: 0s, start: 90s, boot: 0s}
events: [{kind: update, at: 1m}]
slo: {min_serving: 10, target: 85%}
";

/// Chance decides both the faults and the timings.
const BURSTS: &str = "
duration: 1d
runs: 100
guesses: fixed
group: {size: 6, max_unavailable: 1, health_check: {}, price_per_hour: 2}
events: [{kind: hang, mean_interval: 12h, share: 50%}]
slo: {min_serving: 5, target: 99.5%}
";

fn sandbox_with(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", scenario);
    sandbox
}

/// With the groups of `tests/cases/advice`.
fn sandbox_with_groups() -> Sandbox {
    sandbox_with_cases("advice")
}

fn sandbox_with_cases(folder: &str) -> Sandbox {
    fn copy(sandbox: &Sandbox, from: &Path, to: &str) {
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let name = format!("{to}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                copy(sandbox, &entry.path(), &name);
            } else {
                sandbox.write(&name, fs::read(entry.path()).unwrap());
            }
        }
    }
    let sandbox = Sandbox::new();
    copy(&sandbox, repository(&format!("tests/cases/{folder}")).as_ref(), ".");
    sandbox
}

/// Saves a file under another name, with each of these replaced.
#[track_caller]
fn edit(sandbox: &Sandbox, [from, to]: [&str; 2], edits: &[[&str; 2]]) {
    let edited = edits.iter().fold(sandbox.read(from), |text, [old, new]| {
        assert!(text.contains(old), "{from} has no {old}");
        text.replace(old, new)
    });
    sandbox.write(to, edited);
}

/// The exit status and the JSON of a command.
#[track_caller]
fn answer(sandbox: &Sandbox, command: &str) -> (i32, Value) {
    let ran = sandbox.run(&format!("{command} --no-charts --format json"));
    let json = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{command}: {ran:#?}"));
    (ran.status.unwrap(), json)
}

/// The JSON of a command that must succeed.
#[track_caller]
fn json_of(sandbox: &Sandbox, command: &str) -> Value {
    let (status, json) = answer(sandbox, command);
    assert_eq!(status, 0, "{command}");
    json
}

#[test]
fn saved_results_are_the_same_on_any_threads_when_reproduced_and_when_redrawn() {
    let sandbox = sandbox_with(BURSTS);
    sandbox.write("old.yaml", BURSTS.replace("max_unavailable: 1", "max_expansion: 1"));
    for command in [
        "compare s.yaml --with max_unavailable=3 'timings.boot=1m 30s' --tolerance 1m",
        "check s.yaml --set size=7 --baseline old.yaml --max-miss 90%",
        "tune s.yaml --runs 30 --vary max_expansion=0,1 --max-miss 20%",
    ] {
        sandbox.output(&format!("{command} --threads 1 --out one"));
        let (summary, page) = (sandbox.read("one/summary.json"), sandbox.read("one/report.html"));
        let json: Value = serde_json::from_str(&summary).unwrap();
        let again = json["reproduce"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
        sandbox.output(&format!("{again} --threads 3 --out three"));
        let moved = sandbox.read("three/summary.json").replace("check three/", "check one/");
        assert_eq!(moved, summary, "{command}");

        sandbox.write("one/report.html", "lost").output("report one");
        assert!(sandbox.read("one/report.html") == page, "{command}");
        assert!(page.contains("The worst run") && page.contains("<svg"), "{command}");
    }
}

#[test]
fn an_unwritable_folder_fails_with_status_4() {
    let sandbox = sandbox_with(ROLLOUT);
    for command in ["compare s.yaml s.yaml", "check s.yaml", "tune s.yaml"] {
        assert_eq!(sandbox.run(&format!("{command} --out s.yaml/out")).status, Some(4));
    }
}
