//! Where variables get their values, and what their types do to them.

use serde_json::json;

use super::{group, origin, sized, zoned};
use crate::support::assert_says;

#[test]
fn each_source_of_a_value_beats_the_one_before() {
    let sandbox = sized("var.n", "variable \"n\" {\n  default = 1\n}");
    sandbox.write("terraform.tfvars.example", "n = 99").write("prod.tfvars", "n = 7");
    let check = |flags: &str, environment: &[(&str, &str)], size: u32, source: &str| {
        let mut command = sandbox.command(&format!("import . {flags}"));
        let output = command.envs(environment.iter().copied()).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        assert_says(&text, &[&format!("size: {size} ")]);
        assert_eq!(origin(&text, "size"), format!("main.tf:4, from {source}"));
    };
    check("", &[], 1, "more.tf:2");
    let environment = [("TF_VAR_n", "2")];
    check("", &environment, 2, "TF_VAR_n");
    for (size, file, text) in [
        (3, "terraform.tfvars", "n = 3"),
        (4, "terraform.tfvars.json", r#"{"n": 4}"#),
        (5, "a.auto.tfvars", "n = 5"),
        (6, "b.auto.tfvars.json", r#"{"n": "6"}"#),
    ] {
        sandbox.write(file, text);
        check("", &environment, size, &format!("{file}:1"));
    }
    check("--var-file prod.tfvars", &environment, 7, "prod.tfvars:1");
    sandbox.write("test.JSON", r#"{"n": 9}"#);
    check("--var-file prod.tfvars --var-file test.JSON", &environment, 9, "test.JSON:1");
    check("--var-file prod.tfvars --var n=8", &environment, 8, "--var n");
}

#[test]
fn a_missing_variable_is_named_with_the_way_to_supply_it() {
    let sandbox = sized("local.n", "variable \"vm-count\" {}\nlocals { n = var.vm-count + 1 }");
    let message = sandbox.refusal("import .");
    assert_says(&message, &["main.tf:4", "var.vm-count (more.tf:1)", "--var vm-count=VALUE"]);
    assert_eq!(group(&sandbox, ". --var vm-count=4")["size"], 5);
    assert_says(&sandbox.refusal("import . --var vm_count=4"), &["the nearest is `vm-count`"]);
}

#[test]
fn a_list_is_passed_as_terraform_writes_it() {
    let sandbox = zoned("var.zones", r#"variable "zones" { type = set(string) }"#);
    let imported = group(&sandbox, r#". --var 'zones=["south", "north", "south"]'"#);
    assert_eq!(imported["zones"], json!(["north", "south"]));
}

#[test]
fn optional_attributes_get_their_defaults_at_any_depth() {
    let variable = r#"variable "pools" {
  type = map(object({
    spare = optional(number)
    scale = optional(object({ size = optional(number, 6) }), {})
  }))
  default = { web = {} }
}"#;
    let sandbox = sized("var.pools.web.spare == null ? var.pools.web.scale.size : 1", variable);
    assert_eq!(group(&sandbox, ".")["size"], 6);
    assert_eq!(origin(&sandbox.output("import ."), "size"), "main.tf:4, from more.tf:4");
}

#[test]
fn a_value_takes_its_declared_type() {
    let sandbox = sized("var.n == 3 ? 5 : 1", r#"variable "n" { type = number }"#);
    assert_eq!(group(&sandbox, ". --var n=3")["size"], 5);
    assert_says(&sandbox.refusal("import . --var n=many"), &["more.tf:1 wants a number"]);
}

#[test]
fn the_workspace_is_asked_for() {
    let sandbox = sized("{ prod = 9 }[terraform.workspace]", "");
    assert_says(&sandbox.refusal("import ."), &["--var terraform.workspace=NAME"]);
    let ran = sandbox.run("import . --var terraform.workspace=prod --var local.n=1");
    assert_says(&ran.stdout, &["size: 9 "]);
    assert_says(&ran.stderr, &["--var local.n was not used"]);
}

#[test]
fn settings_are_read_from_a_data_file() {
    let sandbox = sized(r#"yamldecode(file("${path.module}/sizes.yaml")).web"#, "");
    sandbox.write("sizes.yaml", "jobs: 2\nweb: 7");
    assert_eq!(group(&sandbox, ".")["size"], 7);
    assert_eq!(origin(&sandbox.output("import ."), "size"), "main.tf:4, from sizes.yaml:2");
}

#[test]
fn a_data_file_may_be_optional_or_a_template() {
    for size in [
        r#"try(jsondecode(file("n.json")), 2)"#,
        r#"fileexists("n.json") ? jsondecode(file("n.json")) : 2"#,
        r#"try(yamldecode(templatefile("n.yaml.tpl", { spare = 1 })).web, 2)"#,
    ] {
        let sandbox = sized(size, "");
        assert_eq!(group(&sandbox, ".")["size"], 2, "{size}");
        sandbox.write("n.json", "7").write("n.yaml.tpl", "web: ${6 + spare}\n");
        assert_eq!(group(&sandbox, ".")["size"], 7, "{size}");
    }
}
