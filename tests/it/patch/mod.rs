//! `change.patch`, applied by the real `patch`. The library's own tests have each kind of edit.

mod cloud;
mod handover;
mod random;
mod repository;

use std::fs::{self, File};
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::{Sandbox, repository};

/// The results are hidden, so that they are no part of the repository.
const QUICK: &str =
    "--runs 100 --set guesses=fixed --no-sensitivity --no-charts --format json --out .tuned";
/// A lost zone, hangs or a release, each alone: a short search that needs a change.
const OUTAGE: &str = "--set duration=1d --set 'events=[{kind: zone_outage, zone: ru-central1-a, at: 1h, lasts: 1h}]'";
const HANGS: &str = "--set duration=7d --set 'events=[{kind: hang, count: 9, at: 1h}]'";
const RELEASE: &str = "--set duration=2h --set 'events=[{kind: update, at: 1h}]'";
const PATCH: &str = ".tuned/change.patch";

/// A copy of a folder of the repository.
fn case(name: &str) -> Sandbox {
    let (sandbox, top) = (Sandbox::new(), repository(name));
    for entry in walkdir::WalkDir::new(&top).into_iter().flatten().filter(|it| it.path().is_file())
    {
        let name = entry.path().strip_prefix(&top).unwrap().to_str().unwrap();
        sandbox.write(name, fs::read(entry.path()).unwrap());
    }
    sandbox
}

#[track_caller]
fn tune(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.output(&format!("tune {arguments} {QUICK}"))).unwrap()
}

fn left_to_do(tuning: &Value) -> String {
    let lines = tuning["handover"]["left_to_do"].as_array().unwrap();
    Vec::from_iter(lines.iter().map(|it| it.as_str().unwrap())).join("\n")
}

/// Without the program's name.
fn gate(tuning: &Value) -> &str {
    tuning["handover"]["check"].as_str().unwrap().strip_prefix("mendsim ").unwrap()
}

#[track_caller]
fn imported(sandbox: &Sandbox, arguments: &str) -> Value {
    let text = sandbox.output(&format!("import {arguments} --format json"));
    serde_json::from_str::<Value>(&text).unwrap()["group"].take()
}

fn patch_text(sandbox: &Sandbox) -> String {
    fs::read_to_string(sandbox.path(PATCH)).unwrap_or_default()
}

fn run_patch(sandbox: &Sandbox) -> Option<Output> {
    let mut patch = Command::new("patch");
    patch.args(["-p1", "--forward", "--batch", "--reject-file=-", "--no-backup-if-mismatch"]);
    let diff = File::open(sandbox.path(PATCH)).ok()?;
    Some(patch.current_dir(sandbox.path(".")).stdin(diff).output().unwrap())
}

/// Applies the patch, if there is one, and shows that a second time changes nothing more.
#[track_caller]
fn apply(sandbox: &Sandbox) {
    let Some(output) = run_patch(sandbox) else { return };
    let text = patch_text(sandbox);
    assert!(output.status.success(), "{output:?}\n{text}");
    let names = text.lines().filter_map(|line| line.strip_prefix("+++ b/"));
    let texts = || Vec::from_iter(names.clone().map(|name| sandbox.read(name.trim_end())));
    let once = texts();
    run_patch(sandbox);
    assert_eq!(texts(), once, "{text}");
}

fn edit(sandbox: &Sandbox, name: &str, old: &str, new: &str) {
    let text = sandbox.read(name);
    assert!(text.contains(old), "no {old:?} in:\n{text}");
    sandbox.write(name, text.replace(old, new));
}
