//! Definitions that are easy to misread, from `tests/fixtures/terraform`.

use std::fs;

use serde_json::{Value, json};

use super::{group, group_block, origin, scenario, sized};
use crate::support::{Sandbox, assert_says, repository};

/// The path of a fixture, as a word of a command.
pub(super) fn fixture(name: &str) -> String {
    shlex::try_quote(&repository(&format!("tests/fixtures/terraform/{name}"))).unwrap().into()
}

pub(super) fn text(name: &str) -> String {
    fs::read_to_string(repository(&format!("tests/fixtures/terraform/{name}"))).unwrap()
}

#[track_caller]
fn imported(name: &str) -> Value {
    group(&Sandbox::new(), &fixture(name))
}

fn warnings(name: &str) -> String {
    Sandbox::new().run(&format!("import {}", fixture(name))).stderr
}

#[test]
fn an_error_anywhere_inside_try_counts() {
    assert_eq!(imported("try-list")["size"], 4);
    assert_eq!(imported("try-invents-check")["health_check"], Value::Null);
    let lint = Sandbox::new().run(&format!("lint {}", fixture("try-invents-check")));
    assert_eq!(lint.status, Some(1));
    assert_says(&lint.stdout, &["no-health-check"]);
}

#[test]
fn try_does_not_catch_the_error_of_a_local_or_trust_what_may_yet_fail() {
    let more = "locals { a = {}.size }\nvariable v {}";
    for size in ["try(local.a, 2)", "length(try([var.v.probe], []))"] {
        assert_says(&sized(size, more).refusal("import ."), &["cannot be worked out"]);
    }
}

#[test]
fn values_have_terraforms_types() {
    assert_eq!(imported("empty-map")["health_check"]["interval"], "10s");
    assert_eq!(imported("yaml-yes")["preemptible"], true);
    let sandbox = sized("var.n == 3 ? 5 : 1", "variable n { type = any }");
    assert_eq!(group(&sandbox, ". --var n=3")["size"], 5);
}

#[test]
fn an_expression_has_opentofus_value_or_none() {
    let (sandbox, mut agreed) = (sized("3", &text("expressions-variables.tf")), 0);
    for (expression, value) in
        text("expressions.tsv").lines().skip(1).flat_map(|it| it.split_once('\t'))
    {
        sandbox.write("main.tf", group_block("web", "3", &format!("name = {expression}")));
        let name = scenario(&sandbox, ".")["name"].take();
        if name != "yandex_compute_instance_group.web" {
            assert_eq!(name, value, "{expression}");
            agreed += 1;
        }
    }
    assert!(agreed >= 18, "only {agreed} have a value");
}

#[test]
fn the_later_flag_wins_and_terraforms_own_flags_are_warned_of() {
    let (sandbox, folder) = (Sandbox::new(), fixture("var-order"));
    let file = format!("--var-file {}", fixture("var-order/prod.tfvars"));
    assert_eq!(group(&sandbox, &format!("{folder} --var size=2 {file}"))["size"], 9);
    assert_eq!(group(&sandbox, &format!("{folder} {file} --var size=2"))["size"], 2);
    let mut command = sandbox.command(&format!("import {folder}"));
    let output = command.env("TF_CLI_ARGS_plan", "-var size=4").output().unwrap();
    assert_says(&String::from_utf8_lossy(&output.stderr), &["TF_CLI_ARGS_plan is not applied"]);
}

#[test]
fn a_tofu_file_takes_the_place_of_its_namesake() {
    assert_eq!(imported("tofu-file")["size"], 9);
    assert_says(&warnings("tofu-file"), &["size.tofu is read as OpenTofu reads it"]);
}

#[test]
fn a_balancer_that_a_plan_hides_is_warned_of() {
    for plan in ["plan-local.json", "plan-dynamic.json"] {
        assert_says(&warnings(plan), &["load_balancer.lb", "may have been missed"]);
    }
}

#[test]
fn countless_modules_are_refused() {
    assert_says(&warnings("module-count"), &["limit of 2000000 steps"]);
}

#[test]
fn the_balancer_that_exists_is_taken() {
    let expected = json!({
        "kind": "application", "interval": "7s", "timeout": "4s", "unhealthy_threshold": 5,
        "healthy_threshold": 2, "panic_threshold": "30%", "locality": "none",
        "hand_made_targets": true, "ignore_health_checks": true,
    });
    assert_eq!(imported("hand-made-alb")["balancer"], expected);
    assert_eq!(imported("hand-made-targets")["balancer"]["hand_made_targets"], true);
    assert_says(&warnings("hand-made-targets"), &["no traffic until the next apply"]);
}

#[test]
fn an_application_balancer_may_have_no_check_and_its_thresholds_are_one() {
    assert_eq!(imported("alb-no-check")["balancer"]["checks"], false);
    let balancer = imported("alb-get.yaml")["balancer"].take();
    assert_eq!([&balancer["unhealthy_threshold"], &balancer["healthy_threshold"]], [1, 1]);
}

#[test]
fn a_workload_rule_lets_a_group_start_empty() {
    let scale = imported("scale-to-zero.yaml")["auto_scale"].take();
    assert_eq!([&scale["initial_size"], &scale["custom_rules"][0]["target"]], [0, 5]);
}

#[test]
fn what_terraform_cannot_tell_is_called_a_guess() {
    let printed = Sandbox::new().output(&format!("import {}", fixture("healing-action")));
    assert_says(&origin(&printed, "auto_healing_action"), &["a guess", "Terraform cannot"]);
}

#[test]
fn stars_matter_only_in_a_value_that_is_needed() {
    assert_eq!(imported("masked-id.yaml")["size"], 2);
    let sandbox = Sandbox::new();
    sandbox.write("g.yaml", text("masked-id.yaml").replace("\"2\"", "***"));
    assert_says(&sandbox.refusal("import g.yaml"), &["stars hide it"]);
}

#[test]
fn disks_addresses_and_tags_make_a_group_stateful() {
    let sandbox = Sandbox::new();
    for (inside, expected) in [
        ("secondary_disk {}", json!(true)),
        ("network_interface { ip_address = \"{ip_{instance.tag}}\" }", json!(true)),
        ("network_interface { nat = true }", Value::Null),
    ] {
        let template = format!("instance_template {{\n{inside}\n}}");
        sandbox.write("main.tf", group_block("web", "3", &template));
        assert_eq!(group(&sandbox, ".")["stateful"], expected, "{inside}");
    }
    sandbox.write("g.yaml", text("alb-get.yaml").replace("id: a", "id: a, instanceTagsPool: [x]"));
    assert_eq!(group(&sandbox, "g.yaml")["stateful"], true);
}

/// The sizes are Terraform's.
#[test]
fn of_a_key_and_a_merge_that_brings_it_the_later_wins() {
    let size = r#"yamldecode(file("sizes.yaml")).web.size"#;
    for (web, expected) in
        [("size: 2, <<: *all", 5), ("<<: *all, size: 2", 2), ("a: 1, <<: *all", 5)]
    {
        let sandbox = sized(size, "");
        sandbox.write("sizes.yaml", format!("all: &all {{size: 5}}\nweb: {{{web}}}"));
        assert_eq!(group(&sandbox, ".")["size"], expected, "{web}");
    }
}

#[test]
fn a_plan_that_is_printed_for_people_is_told_of_the_json() {
    let sandbox = Sandbox::new();
    sandbox.write("plan.txt", include_str!("../../cases/patch/text-plan.txt"));
    for command in ["import", "lint"] {
        assert_says(&sandbox.refusal(&format!("{command} plan.txt")), &["terraform show -json"]);
    }
}

#[test]
fn an_internal_balancer_is_said_to_be_taken_for_an_external_one() {
    let path = repository("tests/cases/cloud/nlbint");
    let warnings = Sandbox::new().run(&format!("import '{path}'")).stderr;
    assert_says(&warnings, &["is internal, and is assumed to act as an external one"]);
}
