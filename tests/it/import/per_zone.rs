//! Groups that are alike, each in a zone of its own.

use serde_json::json;

use super::{group, group_block};
use crate::support::{Sandbox, assert_says};

const BALANCER: &str = r#"
resource "yandex_lb_network_load_balancer" "lb" {
  dynamic "attached_target_group" {
    for_each = GROUPS
    content {
      target_group_id = attached_target_group.value.load_balancer[0].target_group_id
      healthcheck {
        name                = "h"
        interval            = 10
        unhealthy_threshold = 5
      }
    }
  }
}"#;

fn in_zone(name: &str, size: &str, zone: &str, rest: &str) -> String {
    let block = group_block(name, size, &format!("load_balancer {{}}\n  {rest}"));
    block.replace(r#""north", "south""#, zone)
}

fn repeated(size: &str, zone: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", in_zone("web", size, zone, r#"for_each = toset(["a", "b", "d"])"#));
    sandbox.write("lb.tf", BALANCER.replace("GROUPS", "yandex_compute_instance_group.web"));
    sandbox
}

#[test]
fn a_resource_that_is_repeated_over_zones_is_one_scenario() {
    let sandbox = repeated("2", "each.key");
    let all = group(&sandbox, ".");
    assert_eq!((&all["size"], &all["per_zone"]), (&json!(6), &json!(true)));
    assert_eq!((&all["zones"], &all["max_unavailable"]), (&json!(["a", "b", "d"]), &json!(1)));
    assert_eq!(all["balancer"]["unhealthy_threshold"], 5);
    assert!(!sandbox.run("lint .").stdout.contains("one-zone]"));

    let alone = r#". --group 'yandex_compute_instance_group.web["b"]'"#;
    let one = group(&sandbox, alone);
    assert_eq!(
        (&one["size"], &one["zones"], one.get("per_zone")),
        (&json!(2), &json!(["b"]), None)
    );
    assert_says(&sandbox.run(&format!("lint {alone}")).stdout, &["one-zone]"]);

    sandbox.write("api.tf", group_block("api", "4", ""));
    assert_says(&sandbox.refusal("import ."), &["4 groups"]);
    assert_eq!(group(&sandbox, ". --group web"), all);
}

#[test]
fn the_bounds_of_the_autoscalers_are_added_up() {
    let sandbox = repeated("2", "each.key");
    let scaled = sandbox.read("main.tf").replace("fixed_scale", "auto_scale");
    sandbox.write(
        "main.tf",
        scaled.replace("size = 2", "initial_size = 2\nmax_size = 5\nmin_zone_size = 1"),
    );
    let scale = &group(&sandbox, ".")["auto_scale"];
    assert_eq!(["initial_size", "max_size", "min_zone_size"].map(|key| &scale[key]), [6, 15, 1]);
}

#[test]
fn copies_that_differ_or_share_a_zone_are_listed() {
    let uneven = repeated(r#"each.key == "a" ? 3 : 2"#, "each.key");
    assert_says(&uneven.refusal("import ."), &["differ in `size`", "--group"]);
    assert_says(&repeated("2", r#""a""#).refusal("import ."), &["3 groups; pick"]);
    let unset = repeated("var.vms", "each.key");
    unset.write("variables.tf", r#"variable "vms" {}"#);
    assert_says(&unset.refusal("import ."), &["--var vms="]);

    let named = |name: &str| {
        let (sandbox, rest) = (Sandbox::new(), format!("count = 2\n  name = {name}"));
        sandbox.write("main.tf", in_zone("vms", "2", r#"["a", "b"][count.index]"#, &rest));
        sandbox.run("import .").stdout.contains("per_zone: true")
    };
    assert!(named(r#""web-${count.index}""#) && !named(r#"["master", "worker"][count.index]"#));
}

#[test]
fn groups_that_are_written_one_by_one_need_a_balancer_in_common() {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", in_zone("a", "2", r#""a""#, "") + &in_zone("b", "2", r#""b""#, ""));
    assert_says(&sandbox.refusal("import ."), &["2 groups; pick"]);
    let both = "[yandex_compute_instance_group.a, yandex_compute_instance_group.b]";
    sandbox.write("lb.tf", BALANCER.replace("GROUPS", both));
    let all = group(&sandbox, ".");
    assert_eq!((&all["size"], &all["per_zone"]), (&json!(4), &json!(true)));
}
