//! Finding the balancer's check in a resource of its own.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{group, group_block, origin};
use crate::support::{Sandbox, assert_says};

const OWN_TARGETS: &str = "yandex_compute_instance_group.web.load_balancer.0.target_group_id";

fn network_balancer(name: &str, targets: &str, interval: u32) -> String {
    format!(
        r#"resource "yandex_lb_network_load_balancer" "{name}" {{
  attached_target_group {{
    target_group_id = {targets}
    healthcheck {{ interval = {interval} }}
  }}
}}
"#
    )
}

fn with(link: &str, balancers: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("main.tf", group_block("web", "3", link)).write("lb.tf", balancers);
    sandbox
}

fn balancer(link: &str, balancers: &str) -> Value {
    group(&with(link, balancers), ".")["balancer"].take()
}

#[test]
fn the_balancer_that_refers_to_the_group_is_taken_and_no_other() {
    let others = network_balancer("a", r#""enp0other""#, 9);
    let both = others.clone() + &network_balancer("b", "local.targets", 5);
    let both = format!("{both}locals {{ targets = \"${{{OWN_TARGETS}}}\" }}");
    let link = "load_balancer { max_opening_traffic_duration = 90 }";
    let expected = json!({
        "kind": "network", "interval": "5s", "timeout": "1s", "unhealthy_threshold": 2,
        "healthy_threshold": 2, "ignore_health_checks": false, "max_opening_traffic_duration": "90s",
        "convergence": {"uniform": {"min": "0s", "max": "2m"}},
    });
    assert_eq!(balancer(link, &both), expected);
    assert_eq!(origin(&with(link, &both).output("import ."), "interval"), "lb.tf:10");
    assert_eq!(balancer(link, &others)["interval"], "2s");
    assert_says(&with(link, &others).run("import .").stderr, &["the default is assumed"]);
    assert_eq!(balancer("", &others), Value::Null);
}

#[test]
fn an_application_balancer_has_its_own_defaults_and_a_panic_threshold() {
    let backends = r#"resource "yandex_alb_backend_group" "site" {
  http_backend {
    target_group_ids = yandex_compute_instance_group.web.application_load_balancer[*].target_group_id
    load_balancing_config { panic_threshold = 50 }
    healthcheck {
      interval          = "1.5s"
      timeout           = "500ms"
      healthy_threshold = 0
    }
  }
}"#;
    let expected = json!({
        "kind": "application", "interval": "1.5s", "timeout": "0.5s", "unhealthy_threshold": 1,
        "healthy_threshold": 1, "panic_threshold": "50%", "ignore_health_checks": false,
        "locality": "none",
    });
    assert_eq!(balancer("application_load_balancer {}", backends), expected);
    for (written, locality) in [
        ("locality_aware_routing_percent = 0", "none"),
        ("locality_aware_routing_percent = 20", "zone"),
        ("strict_locality = true", "strict"),
    ] {
        let backends = backends.replace("panic_threshold = 50", written);
        assert_eq!(balancer("application_load_balancer {}", &backends)["locality"], locality);
    }
}

#[test]
fn a_restart_of_a_lone_vm_loses_its_zones_traffic_while_the_routes_converge() {
    let sandbox = with("load_balancer {}\n  health_check {}", "");
    let lost = |flags: &str| {
        let rollout = "--set duration=1h --set 'events=[{kind: update, at: 1m}]' --runs 200";
        sandbox.output(&format!("run . {rollout} {flags} --no-charts --out out"));
        let table = sandbox.read("out/runs.csv");
        let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
        let share =
            |row: BTreeMap<String, String>| row["lost_traffic_share"].parse::<f64>().unwrap();
        rows.map(|row| share(row.unwrap())).sum::<f64>() / 200.0
    };
    // Of 3 VMs in two zones one is alone: half of the traffic for a minute, in an hour.
    assert!((lost("") * 120.0 - 1.0).abs() < 0.25, "{}", lost(""));
    assert_eq!(lost("--set balancer.convergence=0s"), 0.0);
}

#[test]
fn the_group_does_not_wait_for_a_hand_made_target_group() {
    let vms = "yandex_compute_instance_group.web.instances";
    for targets in [
        format!("target {{ address = {vms}[0].network_interface[0].ip_address }}"),
        format!(
            "dynamic target {{\n for_each = toset([for vm in {vms} : vm.ip])\n content {{}}\n}}"
        ),
    ] {
        let files = format!("resource yandex_lb_target_group vms {{\n{targets}\n}}\n")
            + &network_balancer("a", "yandex_lb_target_group.vms.id", 6);
        let found = balancer("", &files);
        assert_eq!(found["interval"], "6s");
        assert_eq!(found["ignore_health_checks"], true);
    }
}

#[test]
fn a_target_group_is_followed_through_a_data_source() {
    let lookup = r#"data "yandex_lb_target_group" "vms" { name = "web-vms" }"#;
    let files = network_balancer("a", "data.yandex_lb_target_group.vms.id", 7) + lookup;
    assert_eq!(
        balancer(r#"load_balancer { target_group_name = "web-vms" }"#, &files)["interval"],
        "7s"
    );
}

#[test]
fn a_reference_is_followed_through_modules_to_the_right_instance() {
    let sandbox = Sandbox::new();
    let output = format!("output targets {{ value = {OWN_TARGETS} }}");
    sandbox.write("pool/main.tf", group_block("web", "3", "load_balancer {}") + &output);
    let call = "module pool {\n source = \"./pool\"\n count = 2\n}\n".to_owned();
    let balancers = [(0, 4), (1, 8)].map(|(index, interval)| {
        network_balancer(&format!("lb{index}"), &format!("module.pool[{index}].targets"), interval)
    });
    sandbox.write("main.tf", call + &balancers.concat());
    assert_eq!(group(&sandbox, ". --group pool[1]")["balancer"]["interval"], "8s");
}

#[test]
fn a_second_balancer_gets_a_warning() {
    let both = network_balancer("a", OWN_TARGETS, 3) + &network_balancer("b", OWN_TARGETS, 4);
    let ran = with("load_balancer {}", &both).run("import .");
    assert_says(&ran.stderr, &["load_balancer.b` also sends traffic"]);
}
