//! The team's scenario, beside the definition.

use serde_json::Value;

use super::{audit, group, rows};
use crate::support::{Sandbox, assert_says};

const SCENARIO: &str = "group: {from: {path: ., group: web, var_files: [env/prod.tfvars]}}
duration: 1d
runs: 60
slo: {min_serving: 2, target: 99.99%}
events: [{kind: update, at: 1h}]";

/// Two groups, whose `max_unavailable` is 1 in prod and 2 in stage.
fn write_infra(sandbox: &Sandbox, folder: &str) {
    let write = |name: &str, text: &str| sandbox.write(&format!("{folder}/{name}"), text);
    for name in ["api", "web"] {
        let resource = group(&format!("{name:?}"), "var.out");
        write(&format!("{name}.tf"), &resource.replace("this", name));
    }
    write("variables.tf", "variable \"out\" {}\nvariable \"key\" {}");
    write("env/prod.tfvars", "out = 1");
    write("env/stage.tfvars", "out = 2");
    write("shop.mendsim.yaml", SCENARIO);
}

fn with_infra() -> Sandbox {
    let sandbox = Sandbox::new();
    write_infra(&sandbox, "infra");
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &str) -> Value {
    audit(sandbox, &format!("run {arguments} --runs 2 --no-charts"), 0)
}

#[test]
fn every_command_that_is_given_the_folder_uses_it_and_says_so() {
    let sandbox = with_infra();
    for command in [
        "lint infra",
        "trace infra",
        "run infra --no-charts",
        "check infra --no-charts",
        "sweep infra --vary max_expansion=0,1 --no-charts",
        "compare infra --with max_expansion=1 --no-charts",
        "tune infra --limits-only --no-sensitivity --no-charts",
    ] {
        let ran = sandbox.run(command);
        assert_eq!(ran.status, Some(0), "{ran:#?}");
        assert_says(&ran.stderr, &["using the scenario infra/shop.mendsim.yaml"]);
    }
    assert_says(&sandbox.read("outputs/infra/summary.json"), &["mendsim tune infra --"]);
    assert_says(&sandbox.output("lint --all infra"), &["Scenarios used: shop.mendsim.yaml"]);
}

#[test]
fn it_stands_in_for_its_own_group_and_environment_only() {
    let sandbox = with_infra();
    let own = run(&sandbox, "infra/shop.mendsim.yaml");
    assert_eq!(own["max_unavailable"], 1);
    for same in [
        "infra",
        "infra --group web",
        "./infra --var-file infra/../infra/env/prod.tfvars",
        "infra/web.tf",
    ] {
        let summary = run(&sandbox, same);
        assert_eq!(summary["hash"], own["hash"], "{same}");
        let again = summary["reproduce"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
        assert_eq!(audit(&sandbox, &format!("{again} --no-charts"), 0), summary);
    }
    for other in [
        "infra --group web --var-file infra/env/stage.tfvars",
        "infra --group api --var-file infra/env/prod.tfvars",
        "infra/api.tf --var-file infra/env/prod.tfvars",
    ] {
        assert_eq!(run(&sandbox, other)["duration_s"], 30.0 * 86_400.0, "{other}");
    }
    let refusal = sandbox.refusal("run infra/shop.mendsim.yaml --var-file infra/env/stage.tfvars");
    assert_says(&refusal, &["only for infra/env/prod.tfvars"]);

    let mut all = rows(&run(&sandbox, "--all ."), &["name", "scenario"]);
    all.sort();
    assert_eq!(
        all,
        ["api (prod) -", "api (stage) -", "web (prod) infra/shop.mendsim.yaml", "web (stage) -"]
    );
}

#[test]
fn of_several_that_fit_the_user_must_pick_one() {
    let sandbox = with_infra();
    sandbox.write("infra/any.mendsim.yaml", SCENARIO.replace(", var_files: [env/prod.tfvars]", ""));
    assert_says(
        &sandbox.refusal("run infra"),
        &["infra/any.mendsim.yaml --group web --var-file infra/env/stage.tfvars", "shop.mendsim"],
    );
    for (environment, scenario) in [("prod", "shop.mendsim"), ("stage", "any.mendsim")] {
        let ran = sandbox.run(&format!("lint infra --var-file infra/env/{environment}.tfvars"));
        assert_says(&ran.stderr, &["using the scenario", scenario]);
    }
}

#[test]
fn a_broken_one_does_not_give_way_to_the_defaults() {
    let sandbox = with_infra();
    for (good, bad, cause) in [
        ("events: [", "events: [[", "shop.mendsim.yaml"),
        ("group: web", "group: wbe", "no group `wbe`"),
        ("prod.tfvars", "pord.tfvars", "pord.tfvars"),
        ("path: .", "path: ./nowhere", "nowhere"),
        ("var_files", "var_file", "var_file"),
    ] {
        sandbox.write("infra/shop.mendsim.yaml", SCENARIO.replace(good, bad));
        assert_says(&sandbox.refusal("lint infra --group web"), &[cause]);
        audit(&sandbox, "lint --all .", 2);
    }
}

#[test]
fn a_baseline_is_read_for_the_same_group_with_its_own_variables() {
    let sandbox = with_infra();
    write_infra(&sandbox, "base/infra");
    sandbox.write("infra/env/prod.tfvars", "out = 3");
    let command = "check infra --baseline base/infra --var key=swordfish --no-charts";
    let gate = audit(&sandbox, command, 1);
    assert_eq!(gate["baseline"]["comparison"]["changes"][0]["before"], "1");
    assert_says(gate["reproduce"].as_str().unwrap(), &["check infra --baseline base/infra --"]);
    assert!(!gate.to_string().contains("swordfish"));

    std::fs::remove_file(sandbox.path("base/infra/shop.mendsim.yaml")).unwrap();
    let ran = sandbox
        .run("compare infra base/infra --set duration=1d --runs 2 --no-charts --format json");
    assert_says(&ran.stdout, &["base/infra --group web --var-file base/infra/env/prod.tfvars"]);
}

#[test]
fn a_worker_is_sent_the_scenario_and_no_other_environment() {
    let plan = audit(&with_infra(), "sweep infra --vary max_expansion=0,1 --dry-run", 0);
    let files = plan["files"].to_string();
    assert_says(&files, &["shop.mendsim.yaml", "prod.tfvars"]);
    assert!(!files.contains("stage"), "{files}");
}
