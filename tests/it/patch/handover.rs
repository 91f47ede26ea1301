//! Once the advice is made, the printed gate passes and `tune` says keep.

use serde_json::{Value, json};

use super::{OUTAGE, RELEASE, apply, case, edit, gate, imported, left_to_do, patch_text, tune};
use crate::support::{Sandbox, assert_says};

const GROUP: &str = r#"resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = var.size }
  }
  allocation_policy { zones = ["ru-central1-a", "ru-central1-b", "ru-central1-d"] }
  deploy_policy {
    max_unavailable = var.out
    max_expansion   = 0
  }
  application_load_balancer {}
}
resource "yandex_alb_backend_group" "web" {
  http_backend {
    port             = 8080
    target_group_ids = [yandex_compute_instance_group.web.application_load_balancer[0].target_group_id]
    healthcheck {
      interval = "2s"
      timeout  = "1s"
      http_healthcheck { path = "/ping" }
    }
  }
}
variable "size" { default = 3 }
variable "out" {}
variable "db" {}
"#;
const VALUES: &str = "\u{feff}out = 3\r\ndb = \"swordfish\"";

fn infra() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my infra/main.tf", GROUP).write("my infra/terraform.tfvars", VALUES);
    sandbox
}

#[test]
fn the_example_changes_once_and_is_then_kept() {
    let sandbox = case("examples/terraform");
    let tuning = tune(&sandbox, ".");
    assert_eq!(gate(&tuning).matches("--set").count(), 1, "{}", gate(&tuning));
    apply(&sandbox);
    assert_says(&sandbox.read("shop.mendsim.yaml"), &["confirm the SLO", "kind: typical"]);
    assert_eq!(left_to_do(&tuning), "");
    sandbox.output(gate(&tuning));
    assert_eq!(tune(&sandbox, ".")["verdict"], "keep");
}

#[test]
fn the_patched_files_run_as_the_recommendation_does() {
    let sandbox = infra();
    let input = format!("'my infra' --set slo.min_serving=2 {RELEASE}");
    let tuning = tune(&sandbox, &input);
    assert_eq!(
        [sandbox.read("my infra/main.tf"), sandbox.read("my infra/terraform.tfvars")],
        [GROUP, VALUES]
    );
    assert_says(&patch_text(&sandbox), &["port = 8080", "path = \"/ping\""]);
    assert!(!patch_text(&sandbox).contains("swordfish"));
    assert_eq!(sandbox.run(gate(&tuning)).status, Some(1));

    apply(&sandbox);
    let out = tuning["recommended"]["max_unavailable"].to_string();
    assert_eq!(sandbox.read("my infra/terraform.tfvars"), VALUES.replace('3', &out));
    sandbox.output(gate(&tuning));
    sandbox.output(&format!("run {input} --set guesses=fixed --runs 50 --no-charts --out a"));
    sandbox.output("run .tuned/recommended.yaml --runs 50 --no-charts --out b");
    assert!(sandbox.read("a/runs.csv") == sandbox.read("b/runs.csv"));

    // A copy of the results has no hidden list, and must still be known for them.
    std::fs::remove_file(sandbox.path(".tuned/.mendsim.files")).unwrap();
    sandbox.output("report .tuned");
    assert_says(
        &sandbox.read(".tuned/.mendsim.files"),
        &["change.patch", "settings.csv", "recommended.yaml"],
    );
}

#[test]
fn the_gate_fails_until_the_change_by_hand_is_made() {
    let sandbox = case("tests/cases/patch/comment-leak-inline");

    let tuning = tune(&sandbox, &format!("infra {OUTAGE}"));
    apply(&sandbox);
    assert_eq!(sandbox.run(gate(&tuning)).status, Some(1));
    let to_do = left_to_do(&tuning);
    for (key, file, old) in [
        ("size", "terraform.tfvars", 4),
        ("max_unavailable", "main.tf", 1),
        ("max_expansion  ", "main.tf", 0),
    ] {
        let new = &tuning["recommended"][key.trim()];
        if to_do.contains(&format!("change {} from {old} to {new}", key.trim())) {
            edit(
                &sandbox,
                &format!("infra/{file}"),
                &format!("{key} = {old}"),
                &format!("{key} = {new}"),
            );
        }
    }
    sandbox.output(gate(&tuning));
}

#[test]
fn strict_locality_is_turned_off_with_the_percentage_that_it_hid() {
    let strict = "load_balancing_config {\n strict_locality = true\n";
    for (percent, after) in [("", 0), ("locality_aware_routing_percent = 90\n", 1)] {
        let sandbox = infra();
        edit(
            &sandbox,
            "my infra/main.tf",
            "    healthcheck {",
            &format!("{strict}{percent}}}\n    healthcheck {{"),
        );
        let slo = "--set slo.requests=99.99% --set slo.min_serving=1";
        let tuning =
            tune(&sandbox, &format!("'my infra' {OUTAGE} {slo} --vary balancer.locality=none"));
        assert_eq!(tuning["recommended"]["balancer.locality"], "none");
        apply(&sandbox);
        let patched = sandbox.read("my infra/main.tf");
        assert_says(&patched, &["strict_locality = false"]);
        assert_eq!(patched.matches("locality_aware_routing_percent = 0").count(), after);
    }
}

#[test]
fn what_a_flag_or_a_scenario_gives_is_by_hand_and_not_in_the_gate() {
    let sandbox = infra();
    sandbox.write("s.yaml", "group: {from: my infra, max_unavailable: 3}");
    for (input, reason) in [
        ("'my infra' --var out=3", "--var out"),
        ("s.yaml", "max_unavailable a value that wins over"),
        ("s.yaml --set size=4", "size a value that wins over"),
    ] {
        let tuning = tune(&sandbox, &format!("{input} {RELEASE} --limits-only"));
        assert_says(&left_to_do(&tuning), &["change max_unavailable from 3", reason]);
        assert!(!gate(&tuning).contains("max_unavailable"), "{}", gate(&tuning));
        assert_eq!(patch_text(&sandbox), "");
    }
}

#[test]
fn a_group_for_each_zone_is_patched_once_with_the_size_of_one() {
    let (group, _) = GROUP.split_once("resource \"yandex_alb").unwrap();
    let zones =
        "for_each = toset([\"a\", \"b\", \"d\"])\n  allocation_policy { zones = [each.key] }";
    let group = group.replace(group.lines().nth(4).unwrap().trim(), zones);
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        group + "variable \"size\" { default = 2 }\nvariable \"out\" { default = 1 }\n",
    );
    let outage = OUTAGE.replace("ru-central1-", "");
    tune(&sandbox, &format!(". {outage} --vary size=9 --set slo.min_serving=5"));
    apply(&sandbox);
    assert_says(&sandbox.read("main.tf"), &["\"size\" { default = 3 }"]);
    let group: Value = imported(&sandbox, ".");
    assert_eq!((&group["size"], &group["per_zone"]), (&json!(9), &json!(true)));
}
