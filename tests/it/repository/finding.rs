//! Which groups `--all` takes.

use super::{audit, group, rows, write_pool};
use crate::support::{Sandbox, assert_says};

const SPECIFICATION: &str = "name: spec\nscale_policy: {fixed_scale: {size: 3}}\n\
    deploy_policy: {max_unavailable: 1}\nallocation_policy: {zones: [{zone_id: a}]}\n";

fn found(sandbox: &Sandbox, arguments: &str, status: i32, fields: &[&str]) -> Vec<String> {
    let command = format!("run --all {arguments} --runs 1 --no-charts");
    let mut rows = rows(&audit(sandbox, &command, status), fields);
    rows.sort();
    rows
}

#[test]
fn the_walk_takes_each_group_once_and_stays_in_the_tree() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "repo/envs/prod", "{ api = 1, web = 1 }");
    sandbox.write("repo/envs/test/main.tf", group("\"web\"", "1"));
    sandbox.write("repo/yc/group.yaml", SPECIFICATION).write("repo/ci.yaml", "jobs: [");
    sandbox.write("repo/.hidden/main.tf", group("\"hidden\"", "1"));
    sandbox.write("outside/main.tf", group("\"outside\"", "1")).write("out.yaml", SPECIFICATION);
    #[cfg(unix)]
    for (target, link) in [("outside", "out"), ("repo", "loop"), ("out.yaml", "out.yaml")] {
        std::os::unix::fs::symlink(sandbox.path(target), sandbox.path("repo").join(link)).unwrap();
    }
    let all = ["api", "spec", "web (envs/prod)", "web (envs/test)"];
    assert_eq!(found(&sandbox, "repo --out repo/results", 0, &["name"]), all);
    let fewer = "repo --exclude envs/test --exclude api";
    assert_eq!(found(&sandbox, fewer, 0, &["name"]), ["spec", "web"]);
}

#[test]
fn what_cannot_be_imported_is_reported_beside_the_rest() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "pool", "{ good = 1, bad = var.out }");
    sandbox.write("pool/variables.tf", "variable \"out\" {}");
    sandbox.write("broken/main.tf", group("null", "1 +"));
    sandbox.write("remote/main.tf", "module \"ig\" { source = \"acme/instance-group/yandex\" }");
    sandbox.write("lost.yaml", "group: {from: nowhere}");
    assert_eq!(
        found(&sandbox, ".", 2, &["name", "verdict"]),
        ["bad error", "broken error", "good done", "ig error", "lost.yaml error"]
    );
    assert_says(&sandbox.run("lint --all .").stdout, &["--var out=", "terraform init"]);
}

#[test]
fn what_holds_no_group_does_not_stop_a_pass() {
    let sandbox = Sandbox::new();
    let crossplane = |kind| format!("kind: {kind}\nspec: {{forProvider: {{scalePolicy: []}}}}");
    sandbox.write("web/main.tf", group("\"web\"", "1"));
    sandbox.write("state/main.tf", "terraform {\n  backend \"s3\" {}\n}\n");
    sandbox.write(
        "net/main.tf",
        "module \"a\" { source = \"x/a/y\" }\nmodule \"b\" { source = \"x/b/y\" }",
    );
    sandbox.write("db.yaml", crossplane("DatabaseDedicated"));
    sandbox.write("balancer.yaml", "listeners: []\nallocation_policy: {locations: []}");
    let all = audit(&sandbox, "lint --all .", 0);
    assert_eq!(rows(&all, &["name"]), ["web"]);
    assert_eq!(all["notes"].as_array().unwrap().len(), 1);
    assert_says(&all["notes"].to_string(), &["2 remote modules"]);
}

#[test]
fn a_scenario_stands_in_for_the_group_that_it_names() {
    let sandbox = Sandbox::new();
    write_pool(&sandbox, "infra", "{ api = 1, web = 1 }");
    sandbox.write("sim/api.yaml", "group: {from: ../infra}\nevents: []");
    assert_eq!(found(&sandbox, ".", 0, &["name", "scenario"]), ["api sim/api.yaml", "web -"]);
    sandbox.write("sim/rest.yaml", "group: {from: ../infra}\nevents: []");
    assert_eq!(
        found(&sandbox, ".", 0, &["name", "scenario"]),
        ["api sim/api.yaml", "web sim/rest.yaml"]
    );
    sandbox.write("sim/rest.yaml", "group: {from: ../infra}\nevnets: []");
    assert_eq!(found(&sandbox, ".", 2, &["name", "verdict"]), ["api done", "web error"]);
}

#[test]
fn a_variable_goes_only_to_those_that_declare_it_and_a_secret_is_not_printed() {
    let sandbox = Sandbox::new();
    let variables = "variable \"out\" {}\nvariable \"password\" {}\n";
    sandbox.write("a/main.tf", group("\"a\"", "var.out") + variables);
    sandbox.write("b/main.tf", group("\"b\"", "1")).write("c.yaml", SPECIFICATION);
    let ran = sandbox.run("run --all . --var out=2 --var password=swordfish --runs 2 --out out");
    assert_eq!(ran.status, Some(0), "{ran:#?}");
    let summary = sandbox.read("out/summary.json");
    assert_says(&summary, &["--var out=2", "password=<value>"]);
    let outputs = [ran.stdout, ran.stderr, summary, sandbox.read("out/a/summary.json")];
    assert!(!outputs.concat().contains("swordfish"));
}
