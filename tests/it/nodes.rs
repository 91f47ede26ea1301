//! Kubernetes node groups, from their import to their patch.

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_says, flowed, repository};

const FIXED: &str = "fixed_scale {\n      size = 3\n    }";
const AUTO: &str = "auto_scale {\n      min     = 1\n      max     = 3\n      initial = 1\n    }";
const POOL: &str = r#"resource "yandex_kubernetes_node_group" "pool" {
  cluster_id = "one"
  instance_template {
    resources {
      cores = 4
    }
  }
  scale_policy {
    fixed_scale {
      size = 3
    }
  }
  allocation_policy {
    location {
      zone = "ru-central1-a"
    }
  }
}
"#;
const QUICK: &str = "--runs 100 --set duration=1d --set guesses=fixed --no-charts";

fn with(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k8s/main.tf", text);
    sandbox
}

fn imported(sandbox: &Sandbox, arguments: &str) -> Value {
    serde_json::from_str(&sandbox.output(&format!("import {arguments} --format json"))).unwrap()
}

/// The seconds from the start of an upgrade of five nodes at which any node enters each status.
struct Upgrade(Vec<(u64, String, String)>);

impl Upgrade {
    fn of(unavailable: u32, expansion: u32, drain: &str) -> Self {
        let sandbox = Sandbox::new();
        let scenario = format!(
            "{{duration: 3h, events: [{{kind: update, at: 100s}}],
              group: {{kind: nodes, size: 5, max_unavailable: {unavailable}, max_expansion: {expansion}}},
              timings: {{create: 40s, start: 20s, boot: 100s, drain: {drain}, stop: 10s, update: 5s, delete: 3s}}}}"
        );
        let trace = sandbox.write("s.yaml", scenario).output("trace s.yaml --format csv");
        let rows = trace.lines().skip(1).filter_map(|line| {
            let cells = Vec::from_iter(line.split(','));
            let time = (cells[0].parse::<f64>().unwrap() as u64).checked_sub(100)?;
            Some((time, cells[3].to_owned(), cells[4].to_owned()))
        });
        Self(rows.collect())
    }

    fn times(&self, status: &str) -> Vec<u64> {
        self.0.iter().filter(|it| it.2 == status).map(|it| it.0).collect()
    }

    fn fewest_ready(&self) -> i32 {
        let changes = self.0.iter().filter(|it| it.1 == "serving");
        let counts = changes.scan(5, |ready, (.., value)| {
            *ready += if ["1", "true", "yes"].contains(&value.as_str()) { 1 } else { -1 };
            Some(*ready)
        });
        counts.fold(5, i32::min)
    }
}

#[test]
fn without_expansion_nodes_are_drained_and_rebooted_as_two_two_and_one() {
    let upgrade = Upgrade::of(2, 0, "10s");
    // The second of two waits 10s for its drain. The rest of a reboot takes 135s.
    assert_eq!(upgrade.times("CLOSING_TRAFFIC"), [0, 0, 145, 155, 290]);
    assert_eq!(upgrade.times("RUNNING_ACTUAL"), [145, 155, 290, 300, 435]);
    assert_eq!((upgrade.times("CREATING_INSTANCE").len(), upgrade.fewest_ready()), (0, 3));
}

#[test]
fn with_none_unavailable_new_nodes_join_before_old_ones_are_drained_and_deleted() {
    let upgrade = Upgrade::of(0, 2, "10s");
    assert_eq!(upgrade.times("CREATING_INSTANCE"), [0, 0, 163, 173, 326]);
    assert_eq!(upgrade.times("RUNNING_ACTUAL"), [140, 140, 303, 313, 466]);
    assert_eq!(upgrade.times("CLOSING_TRAFFIC"), upgrade.times("RUNNING_ACTUAL"));
    assert_eq!((upgrade.times("DELETED").len(), upgrade.fewest_ready()), (5, 5));
}

#[test]
fn with_both_limits_two_nodes_are_created_while_two_are_rebooted() {
    let upgrade = Upgrade::of(2, 2, "10s");
    assert_eq!(upgrade.times("CREATING_INSTANCE"), [0, 0]);
    assert_eq!(upgrade.times("CLOSING_TRAFFIC")[..2], [0, 0]);
    let ends = ["UPDATING_INSTANCE", "DELETED", "RUNNING_ACTUAL"].map(|it| upgrade.times(it).len());
    assert_eq!((ends, upgrade.fewest_ready()), ([3, 2, 5], 3));
}

#[test]
fn nodes_drain_one_at_a_time_and_for_seven_minutes_at_most() {
    assert_eq!(Upgrade::of(5, 0, "1h").times("STOPPING_INSTANCE"), [420, 840, 1260, 1680, 2100]);
}

#[test]
fn a_group_gets_the_defaults_of_nodes_and_no_event_of_an_application() {
    let sandbox = with(POOL);
    let scenario = imported(&sandbox, "k8s");
    let group = json!({"kind": "nodes", "size": 3, "zones": ["ru-central1-a"], "preemptible": false,
        "max_unavailable": 0, "max_expansion": 3});
    assert_eq!(scenario["group"], group);
    let kinds = scenario["events"].as_array().unwrap().iter().map(|it| &it["kind"]);
    assert_eq!(Vec::from_iter(kinds), ["crash", "zone_outage", "update"]);
    assert_eq!(scenario["timings"]["drain"], json!({"between": ["10s", "7m"], "usual": "1m"}));
    for key in ["health_check={}", "balancer={}", "max_creating=1"] {
        let refusal = sandbox.refusal(&format!("lint k8s --set {key}"));
        assert_says(&refusal, &["a node group has no such setting"]);
    }
}

#[test]
fn copies_for_each_zone_are_one_group_and_a_missing_variable_is_named() {
    let copies = POOL.replace(FIXED, AUTO).replace("\"ru-central1-a\"", "each.key");
    let copies = copies.replace("cluster_id", "for_each = toset(var.zones)\n  cluster_id");
    let sandbox = with(&(copies + "variable \"zones\" {}"));
    assert_says(&sandbox.refusal("import k8s"), &["--var zones="]);
    let group = &imported(&sandbox, r#"k8s --var 'zones=["a", "b"]'"#)["group"];
    let scale = json!({"initial_size": 2, "max_size": 6, "min_zone_size": 1});
    assert_eq!((&group["per_zone"], &group["auto_scale"]), (&json!(true), &scale));
}

#[test]
fn a_plan_leaves_the_limits_to_the_service_and_the_zones_to_the_subnets() {
    let resources = json!([
        {"address": "yandex_vpc_subnet.b", "type": "yandex_vpc_subnet", "values": {"id": "s1", "zone": "b"}},
        {"address": "yandex_kubernetes_node_group.pool", "type": "yandex_kubernetes_node_group", "values": {
            "instance_template": [{"network_interface": [{"subnet_ids": ["s1"]}]}],
            "scale_policy": [{"fixed_scale": [], "auto_scale": [{"min": 0, "max": 5, "initial": 0}]}]}},
    ]);
    let unknown = json!({"after_unknown": {"deploy_policy": true, "allocation_policy": true}});
    let plan = json!({"format_version": "1.2", "planned_values": {"root_module": {"resources": resources}},
        "resource_changes": [{"address": "yandex_kubernetes_node_group.pool", "change": unknown}]});
    let sandbox = Sandbox::new();
    let group = &imported(sandbox.write("plan.json", plan.to_string()), "plan.json")["group"];
    assert_eq!((&group["zones"], &group["max_expansion"]), (&json!(["b"]), &json!(3)));
    assert_says(&sandbox.output(&format!("run plan.json {QUICK}")), &["1 node in 1 zone"]);
}

#[test]
fn every_command_says_nodes_and_once_that_pods_are_left_out() {
    let named = POOL.replace("cluster_id", "name = \"my VM pool\"\n  cluster_id");
    let sandbox = with(&named);
    sandbox.write("more/main.tf", named.replace("size = 3", "size = 4"));
    let events = "--set 'events=[{kind: update, at: 1h}, {kind: crash, at: 2h, count: 2}]'";
    let commands = [
        "run k8s",
        "sweep k8s --vary max_unavailable=0..1",
        "compare k8s more",
        "check k8s",
        "tune k8s",
    ];
    for command in commands
        .map(|it| format!("{it} -v {QUICK} {events}"))
        .into_iter()
        .chain(["lint k8s".into()])
    {
        let text = flowed(&sandbox.run(&command).stdout);
        assert_eq!(text.matches("Pods are not simulated").count(), 1, "{command}\n{text}");
        assert_says(&text, &["my VM pool"]);
        let ours = text.replace("my VM pool", "").replace("VM-", "");
        // The defaults' sources are logs of VMs.
        let ours = ours.split(" Assumed ").next().unwrap();
        for word in ["VM", "health_check", "health check", "deadline", "balancer"] {
            assert!(!ours.contains(word), "{word} in {command}\n{text}");
        }
    }
}

#[test]
fn check_objects_where_terraform_would_replace_the_group() {
    let auto = POOL.replace(FIXED, AUTO);
    for (old, new, is_replaced) in [
        (POOL, POOL.replace("central1-a", "central1-b"), true),
        (POOL, POOL.replace("\"one\"", "\"two\""), true),
        (POOL, auto.replace("= 1\n", "= 3\n"), true),
        (POOL, POOL.replace("size = 3", "size = 4"), false),
        (&auto, auto.replace("= 1\n", "= 2\n"), false),
    ] {
        let sandbox = with(old);
        sandbox.write("new/main.tf", &new);
        let ran = sandbox.run(&format!("check new --baseline k8s {QUICK} --set events=[]"));
        let verdict = (ran.stdout.contains("replaces-group"), ran.status);
        assert_eq!(verdict, (is_replaced, Some(is_replaced.into())), "{new}\n{ran:#?}");
    }
}

#[test]
fn a_repository_with_both_kinds_gives_one_table() {
    let web = std::fs::read_to_string(repository("tests/cases/gate/site/main.tf")).unwrap();
    let sandbox = with(&(web + POOL));
    let text = flowed(&sandbox.run("lint --all .").stdout);
    assert_says(&text, &["2 groups", "pool"]);
    assert_eq!(text.matches("Pods are not simulated").count(), 1);
    // The folder still stands for its one instance group.
    assert_eq!(imported(&sandbox, "k8s")["group"]["kind"], Value::Null);
    assert_eq!(imported(&sandbox, "k8s --group pool")["group"]["kind"], "nodes");
}

#[cfg(unix)]
#[test]
fn the_patch_writes_the_keys_of_a_node_group() {
    let tuned = |text: &str, flags: &str| {
        let sandbox = with(text);
        sandbox.output(&format!("tune k8s {QUICK} --no-sensitivity --out out {flags}"));
        let mut patch = std::process::Command::new("patch");
        let applied = patch.args(["-p1", "-i", "out/change.patch"]).current_dir(sandbox.path(""));
        assert!(applied.output().unwrap().status.success());
        imported(&sandbox, "k8s")["group"].take()
    };
    let crash = "--set slo.min_serving=1 --set slo.target=99.99% --set 'events=[{kind: crash, at: 1h, count: 1}]'";
    let scale = json!({"initial_size": 2, "max_size": 3, "min_zone_size": 2});
    assert_eq!(tuned(&POOL.replace(FIXED, AUTO), crash)["auto_scale"], scale);
    // The default limits make an upgrade of 12 nodes too slow.
    let flags = "--set 'events=[{kind: update, at: 1h}]' --set timings.drain=1s --max-rollout 5m \
        --vary max_unavailable=1 --vary max_expansion=12";
    let group = tuned(&POOL.replace("size = 3", "size = 12"), flags);
    assert_eq!([&group["max_unavailable"], &group["max_expansion"]], [1, 12]);
}
