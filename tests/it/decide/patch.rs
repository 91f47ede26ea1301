//! `change.patch`, applied by the real `patch`. The library's own tests have each kind of edit.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use super::json_of;
use crate::support::{Sandbox, assert_says};

const GROUP: &str = r#"resource "yandex_compute_instance_group" "web" {
  scale_policy {
    fixed_scale { size = var.size }
  }
  allocation_policy { zones = ["ru-central1-a"] }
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
const QUICK: &str = "--runs 200 --max-miss 10% --no-sensitivity --out tuned";

fn infra() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my infra/main.tf", GROUP).write("my infra/terraform.tfvars", VALUES);
    sandbox
}

fn apply(sandbox: &Sandbox) {
    let mut patch = Command::new("patch");
    patch.args(["-p1", "--fuzz=0", "--batch"]).current_dir(sandbox.path("."));
    let output =
        patch.stdin(File::open(sandbox.path("tuned/change.patch")).unwrap()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn left_to_do(tuning: &Value) -> String {
    tuning["handover"]["left_to_do"].to_string()
}

/// A group in one zone need not say which zone is lost, but the patched group must.
#[test]
fn zones_are_patched_in_although_the_scenario_s_events_suit_only_one() {
    let sandbox = infra();
    sandbox.write(
        "s.yaml",
        "{group: {from: my infra}, events: [{kind: zone_outage, mean_interval: 30d, lasts: 2h}]}",
    );
    let tuning = json_of(&sandbox, &format!("tune s.yaml {QUICK}"));
    assert_says(&left_to_do(&tuning), &["subnet in ru-central1-b", "events from recommended.yaml"]);
    apply(&sandbox);
    let gate = tuning["handover"]["check"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
    assert!(!gate.contains("zones="), "{gate}");
    assert_eq!(json_of(&sandbox, gate)["verdict"], "pass");
}

#[test]
fn the_patched_files_run_as_the_recommendation_does() {
    let sandbox = infra();
    let tuning = json_of(&sandbox, &format!("tune 'my infra' {QUICK}"));
    assert_eq!(
        [sandbox.read("my infra/main.tf"), sandbox.read("my infra/terraform.tfvars")],
        [GROUP, VALUES]
    );
    let patch = sandbox.read("tuned/change.patch");
    assert_says(&patch, &["port = 8080", "path = \"/ping\"", "subnet in ru-central1-b"]);
    assert!(!patch.contains("swordfish"));

    apply(&sandbox);
    let out = tuning["recommended"]["max_unavailable"].to_string();
    assert_eq!(sandbox.read("my infra/terraform.tfvars"), VALUES.replace('3', &out));
    let gate = tuning["handover"]["check"].as_str().unwrap().strip_prefix("mendsim ").unwrap();
    assert_eq!(gate.matches("--set").count(), 1, "{gate}");
    assert_eq!(json_of(&sandbox, gate)["verdict"], "pass");
    sandbox.output("run 'my infra' --set slo.min_serving=2 --runs 50 --no-charts --out a");
    sandbox.output("run tuned/recommended.yaml --runs 50 --no-charts --out b");
    assert!(sandbox.read("a/runs.csv") == sandbox.read("b/runs.csv"));

    // A copy of the results has no hidden list, and must still be known for them.
    std::fs::remove_file(sandbox.path("tuned/.mendsim.files")).unwrap();
    sandbox.output("report tuned");
    assert_says(
        &sandbox.read("tuned/.mendsim.files"),
        &["change.patch", "settings.csv", "recommended.yaml"],
    );
}

#[test]
fn strict_locality_is_turned_off_with_the_percentage_that_it_hid() {
    let strict = "load_balancing_config {\n strict_locality = true\n";
    for (percent, after) in [("", 0), ("locality_aware_routing_percent = 90\n", 1)] {
        let text = GROUP
            .replace("    healthcheck {", &format!("{strict}{percent}}}\n    healthcheck {{"))
            .replace("\"ru-central1-a\"", "\"ru-central1-a\", \"ru-central1-b\"");
        let sandbox = infra();
        sandbox.write("my infra/main.tf", &text);
        let slo = "--set slo.requests=99.99% --set slo.min_serving=1";
        let tuning = json_of(&sandbox, &format!("tune 'my infra' {slo} {QUICK}"));
        assert_eq!(tuning["recommended"]["balancer.locality"], "none");
        apply(&sandbox);
        let patched = sandbox.read("my infra/main.tf");
        assert_says(&patched, &["strict_locality = false"]);
        assert_eq!(patched.matches("locality_aware_routing_percent = 0").count(), after);
    }
}

#[test]
fn what_a_flag_or_a_scenario_gives_is_left_to_do_and_stays_in_the_gate() {
    let sandbox = infra();
    sandbox.write(
        "s.yaml",
        "group: {from: my infra, max_unavailable: 3}\nevents: [{kind: update, every: 7d}]",
    );
    for (input, reason) in [("'my infra' --var out=3", "--var out"), ("s.yaml", "wins over")] {
        let tuning = json_of(&sandbox, &format!("tune {input} --limits-only {QUICK}"));
        assert_says(&left_to_do(&tuning), &["max_unavailable", reason]);
        assert_says(tuning["handover"]["check"].as_str().unwrap(), &["--set max_unavailable="]);
    }
}

#[test]
fn a_definition_outside_the_folder_gets_no_patch() {
    let (there, here) = (infra(), Sandbox::new());
    let path = there.path("my infra");
    let tuning = json_of(&here, &format!("tune '{}' --limits-only {QUICK}", path.display()));
    assert_eq!(tuning["handover"]["has_patch"], json!(false));
    assert_says(&left_to_do(&tuning), &["terraform.tfvars is outside"]);
    assert!(!here.path("tuned/change.patch").exists());
}

#[test]
fn a_group_for_each_zone_is_patched_once_with_the_size_of_one() {
    let (group, _) = GROUP.split_once("resource \"yandex_alb").unwrap();
    let zones =
        "for_each = toset([\"a\", \"b\", \"d\"])\n  allocation_policy { zones = [each.key] }";
    let group = group.replace("allocation_policy { zones = [\"ru-central1-a\"] }", zones);
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.tf",
        group + "variable \"size\" { default = 2 }\nvariable \"out\" { default = 2 }\n",
    );
    let tuning =
        json_of(&sandbox, &format!("tune . --vary size=9 --set slo.min_serving=5 {QUICK}"));
    apply(&sandbox);
    assert_says(
        &sandbox.read("main.tf"),
        &["\"size\" { default = 3 }", "var.web_health_check_port"],
    );
    let imported: Value = serde_json::from_str(&sandbox.output("import . --format json")).unwrap();
    let group = &imported["group"];
    assert_eq!((&group["size"], &group["per_zone"]), (&json!(9), &json!(true)));
    assert_eq!(group["max_unavailable"], tuning["recommended"]["max_unavailable"]);
}
