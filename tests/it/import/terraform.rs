//! The files of a configuration, and the blocks in them.

use serde_json::json;

use super::{group, group_block, origin, piped, sized, zoned};
use crate::support::{Sandbox, assert_says};

fn with(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", text);
    sandbox
}

#[test]
fn literals_are_read_with_or_without_quotes() {
    let rest = r#"instance_template {
    scheduling_policy { preemptible = "true" }
  }
  max_checking_health_duration = 120
  health_check {
    interval = "10"
  }"#;
    let imported = group(&with(&group_block("web", r#""4""#, rest)), ".");
    assert_eq!(imported["size"], 4);
    assert_eq!(imported["preemptible"], true);
    assert_eq!(imported["health_check"]["interval"], "10s");
    assert_eq!(imported["max_checking_health_duration"], "120s");
}

#[test]
fn what_the_simulation_does_not_need_is_not_evaluated() {
    let rest = r#"name = data.vault.name.value
  instance_template {
    metadata = { keys = file("~/.ssh/none"), odd = 1 / 0, loop = local.loop }
    platform_id = module.remote.platform
  }"#;
    let sandbox = with(&group_block("web", "local.vm.count", rest));
    sandbox.write(
        "more.tf",
        r#"locals {
  loop = local.loop
  vm   = { count = 5, image = data.image.base.id, script = templatefile("x", {}) }
}
data "yandex_compute_instance_group" "other" {}
module "remote" { source = "git::https://example.com/module.git" }"#,
    );
    assert_eq!(group(&sandbox, ".")["size"], 5);
    assert_eq!(sandbox.run("import .").stderr, "");
}

#[test]
fn dynamic_blocks_repeat_or_vanish() {
    let rest = r#"dynamic "health_check" {
    for_each = { slow = 30, fast = 5 }
    iterator = check
    content { interval = check.value }
  }
  dynamic "load_balancer" {
    for_each = []
    content {}
  }"#;
    let imported = group(&with(&group_block("web", "3", rest)), ".");
    let checks = &imported["health_check"];
    assert_eq!([&checks[0]["interval"], &checks[1]["interval"]], ["5s", "30s"]);
    assert_eq!(imported.get("balancer"), None);
}

#[test]
fn several_groups_are_listed_and_picked_by_resource_name_address_or_name() {
    let each = "for_each = { a = 4, b = 5 }\nname = \"pool-${each.key}\"";
    let sandbox = with(
        &[
            group_block("web", "2", ""),
            group_block("pool", "each.value", each),
            group_block("shard", "6 + count.index", "count = 2"),
            group_block("off", "9", "count = 0"),
        ]
        .concat(),
    );
    let listing = sandbox.refusal("import .");
    assert_says(&listing, &["5 groups", "--group", r#"pool["b"] (main.tf:14), named pool-b"#]);
    for (wanted, size) in [
        ("web", 2),
        ("yandex_compute_instance_group.web", 2),
        ("pool-a", 4),
        (r#"'pool["b"]'"#, 5),
        ("pool[b]", 5),
        ("shard[1]", 7),
    ] {
        assert_eq!(group(&sandbox, &format!(". --group {wanted}"))["size"], size, "{wanted}");
    }
    assert_says(&sandbox.refusal("import . --group shard"), &["2 groups `shard`"]);
    assert_says(&sandbox.refusal("import . --group off"), &["no group `off`", "shard[0]"]);
}

#[test]
fn a_group_that_may_not_exist_says_why() {
    let sandbox = with(&group_block("web", "2", "count = var.on ? 1 : 0"));
    sandbox.write("more.tf", r#"variable "on" {}"#);
    assert_says(&sandbox.refusal("import ."), &["var.on", "--var on=VALUE"]);
    assert_says(
        &sandbox.refusal("import . --var on=false"),
        &["no instance group", "`count` of 0"],
    );
    assert_eq!(group(&sandbox, ". --var on=true")["size"], 2);
}

#[test]
fn a_file_has_its_own_groups_and_its_directorys_variables() {
    let sandbox = sized("var.n", r#"variable "n" { default = 8 }"#);
    sandbox.write("other.tf", group_block("other", "2", "")).write("broken.tf", "resource {{");
    sandbox.write("twin.tf", group_block("web", "5", ""));
    assert_eq!(group(&sandbox, "main.tf")["size"], 8);
    assert_eq!(group(&sandbox, "./twin.tf")["size"], 5);
    assert_says(&sandbox.refusal("import ."), &["broken.tf:1: not valid Terraform"]);
}

#[test]
fn a_name_declared_twice_is_refused_unless_a_file_overrides_it() {
    let sandbox = sized("local.n", "locals { n = 2 }");
    sandbox.write("a_override.tf", "locals { n = 6 }").write(".hidden.tf", "locals { n = 1 }");
    assert_eq!(group(&sandbox, ".")["size"], 6);
    sandbox.write("other.tf", "locals { n = 3 }");
    assert_says(&sandbox.refusal("import ."), &["`local.n` is declared twice"]);
}

#[test]
fn standard_input_has_no_directory_around_it() {
    let sandbox = sized("var.n", "");
    sandbox.write("main.tf", sandbox.read("main.tf") + r#"variable "n" { default = 8 }"#);
    sandbox.write("terraform.tfvars", "n = 2");
    let text = piped(&sandbox, "import -", "main.tf");
    assert_eq!(origin(&text, "size"), "standard input:4, from standard input:14");
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same() {
    let text = group_block("web", "3", "description = <<-END\n  two\n  lines\n  END\n// note");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(with(&saved).output("import ."), with(&text).output("import ."));
}

#[test]
fn the_json_syntax_is_the_same_language() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf.json",
        r#"{"variable": {"n": {"type": "map(number)", "default": {"web": "3"}}},
  "resource": {"yandex_compute_instance_group": {"web": {"//": "a comment", "name": "a \"${1}\"",
    "scale_policy": {"fixed_scale": {"size": "${var.n[\"web\"] * 2}"}},
    "deploy_policy": [{"max_unavailable": 1}],
    "dynamic": {"health_check": {"for_each": [7], "content": {"interval": "${health_check.value}"}}},
    "allocation_policy": {"zones": ["north"]}}}}}"#,
    );
    let imported = group(&sandbox, ".");
    assert_eq!(imported["size"], 6);
    assert_eq!(imported["health_check"]["interval"], "7s");
    let text = sandbox.output("import main.tf.json");
    assert_eq!(origin(&text, "max_unavailable"), "main.tf.json:4");
    assert_says(&text, &[r#"name: "a \"1\"""#]);
}

#[test]
fn zones_come_from_other_resources_and_count_once() {
    let subnets = r#"resource "yandex_vpc_subnet" "net" {
  count = 3
  zone  = ["north", "south"][count.index % 2]
}"#;
    let imported = group(&zoned("yandex_vpc_subnet.net[*].zone", subnets), ".");
    assert_eq!(imported["zones"], json!(["north", "south"]));
}

#[test]
fn a_zones_name_may_stay_unknown_only_if_their_number_is_certain() {
    let subnet = r#"data "subnet" "a" {}"#;
    let ran = zoned("[data.subnet.a.zone]", subnet).run("import .");
    assert_says(&ran.stdout, &["zones: [zone-1]"]);
    assert_says(&ran.stderr, &["warning", "data.subnet.a.zone"]);
    let two = zoned(r#"[data.subnet.a.zone, "south"]"#, subnet);
    assert_says(&two.refusal("import ."), &["--var data.subnet.a.zone=VALUE", "terraform show"]);
    let supplied = group(&two, ". --var data.subnet.a.zone=north");
    assert_eq!(supplied["zones"], json!(["north", "south"]));
    assert_says(&zoned("[]", "").refusal("import ."), &["zones` is empty"]);
}

#[test]
fn zones_that_lack_the_same_value_are_not_taken_for_one() {
    let sandbox = zoned(r#"["${var.region}-a", "${var.region}-b"]"#, "variable region {}");
    assert_says(&sandbox.refusal("import ."), &["--var region=VALUE"]);
    assert_eq!(group(&sandbox, ". --var region=ru")["zones"], json!(["ru-a", "ru-b"]));
    let sandbox = sized(r#"length(toset([var.zone, "north"]))"#, "variable zone {}");
    assert_says(&sandbox.refusal("import ."), &["--var zone=VALUE"]);
}

#[test]
fn a_directory_above_the_configuration_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("infra/main.tf", group_block("web", "3", ""));
    assert_says(&sandbox.refusal("import ."), &["where you run `terraform`"]);
}

#[test]
fn run_and_sweep_take_a_directory_and_say_that_the_events_are_the_defaults() {
    let sandbox = sized("var.n", "variable n {}");
    for command in ["run .", "sweep . --vary max_expansion=0,1"] {
        let ran = sandbox.run(&format!("{command} --var n=5 --runs 3 --no-charts --out out"));
        assert_eq!(ran.status, Some(0), "{}", ran.stderr);
        assert_says(&ran.stdout, &["5 VMs in 2 zones"]);
        assert_says(&ran.stderr, &["default events"]);
    }
}

#[test]
fn a_scenario_takes_its_group_from_a_directory_and_overrides_it() {
    let sandbox = sized("var.n", "variable n {}");
    sandbox.write("plans/s.yaml", "group: {from: .., max_unavailable: 5}");
    let ran = sandbox.run("lint plans/s.yaml --var n=4");
    assert_says(&ran.stdout, &["max_unavailable is 5, and the group's size is 4"]);
}
