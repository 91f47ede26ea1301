//! Why a folder has no group, and that the remedy works.

use super::{audit, group, rows};
use crate::support::{Sandbox, assert_says};

#[test]
fn a_group_in_a_subfolder_is_pointed_to() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/envs/prod/main.tf", group("null", "1"));
    assert_says(&sandbox.refusal("import repo"), &["\n  repo/envs/prod", "--all"]);
    sandbox.write("repo/versions.tf", "variable \"unrelated\" {}");
    assert_says(&sandbox.refusal("run repo"), &["no instance group", "\n  repo/envs/prod"]);
}

#[test]
fn the_variable_that_switches_a_group_on_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("mod/main.tf", group("null", "1")).write(
        "main.tf",
        "variable \"launch\" { default = false }\nlocals { copies = var.launch ? 1 : 0 }\n\
         module \"app\" {\n  source = \"./mod\"\n  count = local.copies\n}\n",
    );
    let reason = ["module.app", "`count` of 0", "var.launch is false", "--var launch=true"];
    assert_says(&sandbox.refusal("import ."), &reason);
    assert_says(&sandbox.refusal("lint --all ."), &reason);
    assert_eq!(rows(&audit(&sandbox, "lint --all . --var launch=true", 0), &["name"]), ["app[0]"]);
}

#[test]
fn terragrunt_needs_a_plan() {
    let sandbox = Sandbox::new();
    sandbox.write("module/main.tf", group("null", "1"));
    sandbox.write("live/terragrunt.hcl", "terraform {\n  source = \"../module\"\n}\n");
    for command in ["import live", "run live/terragrunt.hcl"] {
        assert_says(&sandbox.refusal(command), &["live is under Terragrunt", "show -json"]);
    }
    assert_eq!(rows(&audit(&sandbox, "lint --all .", 2), &["name", "verdict"]), ["live error"]);

    sandbox.write(
        "live/plan.json",
        r#"{"format_version": "1.2", "planned_values": {"root_module": {"resources": [{
            "address": "yandex_compute_instance_group.this", "type": "yandex_compute_instance_group",
            "values": {"name": "api", "scale_policy": [{"fixed_scale": [{"size": 4}]}],
              "allocation_policy": [{"zones": ["a", "b"]}],
              "deploy_policy": [{"max_unavailable": 1, "max_expansion": 0}]}}]}}}"#,
    );
    let found = audit(&sandbox, "run --all . --runs 2 --no-charts", 0);
    assert_eq!(rows(&found, &["name", "path"]), ["api live/plan.json"]);
}
