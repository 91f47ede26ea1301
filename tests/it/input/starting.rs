//! `init` and `schema`.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, assert_says, repository};

#[test]
fn the_starter_runs_without_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("web.yaml", sandbox.output("init"));
    let ran = sandbox.run("run web.yaml --runs 2 --no-charts");
    assert_eq!(ran.status, Some(0), "{ran:?}");
    assert!(!ran.stderr.contains("warning"), "{ran:?}");
}

#[test]
fn every_shipped_scenario_is_built_in() {
    let sandbox = Sandbox::new();
    let list = sandbox.output("init --list");
    let paths = fs::read_dir(repository("scenarios")).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "yaml")).collect();
    assert_eq!(list.lines().count(), paths.len() + 1, "{list}");
    for path in paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let text = sandbox.output(&format!("init {name}"));
        assert_eq!(text, fs::read_to_string(&path).unwrap());
        // It leans on no file that `init` does not write.
        let empty = Sandbox::new();
        empty.output(&format!("init {name} --out own.yaml"));
        empty.output("trace own.yaml --set duration=1m");
    }
}

#[test]
fn init_never_overwrites() {
    let sandbox = Sandbox::new();
    sandbox.output("init --out web.yaml");
    assert_eq!(sandbox.read("web.yaml"), sandbox.output("init"));
    sandbox.write("web.yaml", "mine");
    assert_says(&sandbox.refusal("init --out web.yaml"), &["web.yaml exists already"]);
    assert_eq!(sandbox.read("web.yaml"), "mine");
    assert_eq!(sandbox.run("init --out nowhere/web.yaml").status, Some(4));
    assert_says(&sandbox.refusal("init shop.yaml"), &["--out shop.yaml", "starter"]);
}

#[test]
fn the_schema_has_the_ranges_and_words_of_the_parser() {
    let schema: Value = serde_json::from_str(&Sandbox::new().output("schema")).unwrap();
    assert_says(schema["$schema"].as_str().unwrap(), &["json-schema.org"]);
    let group = &schema["properties"]["group"];
    assert_eq!(group["additionalProperties"], false);
    assert_eq!(group["properties"]["max_unavailable"]["maximum"], 100);
    assert_says(&group["properties"]["healing"].to_string(), &[r#"["race","restart-first"]"#]);
}
