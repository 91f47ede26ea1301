//! Modules that hold the group, or its values.

use super::{group, group_block, origin, sized};
use crate::support::{Sandbox, assert_says};

fn calling(call: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let variable = "variable \"n\" {\n  default = 2\n  nullable = false\n}";
    sandbox.write("infra/modules/pool/main.tf", group_block("this", "var.n", "") + variable);
    sandbox.write("infra/prod/main.tf", call);
    sandbox
}

#[test]
fn a_local_module_gets_its_arguments() {
    let sandbox = calling("module \"web\" {\n  source = \"../modules/pool\"\n  n = 5\n}");
    assert_eq!(group(&sandbox, "infra/prod")["size"], 5);
    let text = sandbox.output("import infra/prod");
    assert_eq!(origin(&text, "size"), "../modules/pool/main.tf:4, from main.tf:3");
}

#[test]
fn each_instance_of_a_module_has_its_own_group() {
    let sandbox = calling(
        r#"module "pool" {
  source   = "../modules/pool"
  for_each = { api = 4, jobs = null }
  n        = each.value
}"#,
    );
    let address = r#"module.pool["api"].yandex_compute_instance_group.this"#;
    assert_says(&sandbox.refusal("import infra/prod"), &[address]);
    assert_eq!(group(&sandbox, &format!("infra/prod --group '{address}'"))["size"], 4);
    assert_eq!(group(&sandbox, "infra/prod --group module.pool[jobs]")["size"], 2);
}

#[test]
fn outputs_may_feed_each_other_across_modules() {
    let calls = r#"module "a" {
  source = "./echo"
  x = 3
  y = module.b.x
}
module "b" {
  source = "./echo"
  x = module.a.x + 1
}"#;
    let echo =
        "variable x {}\nvariable y {}\noutput x { value = var.x }\noutput y { value = var.y }";
    let sandbox = sized("module.a.y", calls);
    sandbox.write("echo/main.tf", echo);
    assert_eq!(group(&sandbox, ".")["size"], 4);
    sandbox.write("main.tf", group_block("web", "module.b.y", ""));
    assert_says(
        &sandbox.refusal("import ."),
        &["var.y", "set it in the module block at more.tf:6"],
    );
}

#[test]
fn a_remote_module_is_read_once_terraform_has_downloaded_it() {
    let sandbox = calling(r#"module "web" { source = "example/pool/yandex" }"#);
    assert_says(&sandbox.refusal("import infra/prod"), &["module.web", "terraform init"]);
    let manifest = r#"{"Modules": [{"Key": "web", "Dir": "../modules/pool"}]}"#;
    sandbox.write("infra/prod/.terraform/modules/modules.json", manifest);
    assert_eq!(group(&sandbox, "infra/prod")["size"], 2);
}

#[test]
fn a_remote_modules_output_can_be_supplied() {
    let sandbox = sized("module.plan.n", r#"module "plan" { source = "example/plan/yandex" }"#);
    assert_says(&sandbox.refusal("import ."), &["--var module.plan.n=VALUE"]);
    assert_eq!(group(&sandbox, ". --var module.plan.n=6")["size"], 6);
}

#[test]
fn a_cycle_of_modules_is_named() {
    let sandbox = sized("3", r#"module "inner" { source = "./inner" }"#);
    sandbox.write("inner/main.tf", r#"module "outer" { source = "../" }"#);
    assert_says(&sandbox.refusal("import ."), &["cycle of modules", "inner/main.tf:1"]);
}
