//! `run`, `sweep`, `merge` and `report`: what they print, and what they leave on the disk.

mod answer;
mod causes;
mod coverage;
mod files;
mod guesses;
mod library;
mod ranking;
#[cfg(unix)]
mod resume;
mod saved;
mod shards;
mod summary;
mod version_1;
mod workload;

use std::collections::BTreeMap;
use std::fs;

use crate::support::Sandbox;

/// The limits matter here, and some runs end with healing stalled.
const WEB: &str = "
name: витрина
duration: 2d
runs: 60
group: {size: 6, max_unavailable: 1, health_check: {}}
events:
  - {kind: hang, mtbf: 1d}
  - {kind: hang, mean_interval: 12h, share: 70%}
  - {kind: hang, mean_interval: 8d, count: 1, cured_by: recreate}
sweep: {max_unavailable: 0..3}
";

fn with_web() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", WEB);
    sandbox
}

/// The rows of a CSV file, each by the names of its columns.
fn table(sandbox: &Sandbox, name: &str) -> Vec<BTreeMap<String, String>> {
    csv::Reader::from_path(sandbox.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
}

fn numbers(table: &[BTreeMap<String, String>], column: &str) -> Vec<f64> {
    table.iter().map(|row| row[column].parse().unwrap()).collect()
}

/// What a folder holds, in order, hidden entries included.
fn names(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path(folder)).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.map(|it| it.file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn visible(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    names(sandbox, folder).into_iter().filter(|name| !name.starts_with('.')).collect()
}

#[track_caller]
fn assert_same_results(sandbox: &Sandbox, a: &str, b: &str) {
    let newest =
        |folder| Vec::from_iter(visible(sandbox, folder).into_iter().filter(|it| it != "earlier"));
    assert_eq!(newest(a), newest(b));
    assert!(newest(a).contains(&"summary.json".to_owned()));
    for name in newest(a) {
        let read = |folder| fs::read(sandbox.path(folder).join(&name)).unwrap();
        assert!(read(a) == read(b), "{name} differs between {a} and {b}");
    }
}
