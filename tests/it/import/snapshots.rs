//! Terraform's plans and states.

use serde_json::{Value, json};

use super::{group, piped};
use crate::support::{Sandbox, assert_says};

const GROUP: &str = "yandex_compute_instance_group";
const BALANCER: &str = "yandex_lb_network_load_balancer";

fn group_values() -> Value {
    json!({
        "name": "shop",
        "scale_policy": [{"fixed_scale": [{"size": 6}], "auto_scale": [], "test_auto_scale": []}],
        "deploy_policy": [{"max_unavailable": 2, "max_expansion": 0, "max_creating": null}],
        "allocation_policy": [{"zones": ["north", "south"]}],
        "instance_template": [{"metadata": {"password": "hunter2"}}],
        "health_check": [{"interval": 0, "timeout": 0, "unhealthy_threshold": 4}],
        "load_balancer": [{"max_opening_traffic_duration": 0}],
        "application_load_balancer": [],
    })
}

fn instance(module: &str, kind: &str, values: Value) -> Value {
    json!({"address": format!("{module}{kind}.this"), "mode": "managed", "type": kind, "values": values})
}

fn attachment(interval: u32) -> Value {
    json!({"healthcheck": [{"interval": interval}]})
}

/// The group is in a module, and the balancer also serves something else.
fn plan() -> Value {
    let written = |interval: u32, reference: &str| {
        let check = json!([{"interval": {"constant_value": interval}}]);
        json!({"target_group_id": {"references": [reference]}, "healthcheck": check})
    };
    let balancer = json!({"attached_target_group": [attachment(9), attachment(5)]});
    let targets =
        [format!("{GROUP}.this.load_balancer[0].target_group_id"), format!("{GROUP}.this")];
    json!({
        "format_version": "1.2",
        "planned_values": {"root_module": {
            "resources": [instance("", BALANCER, balancer)],
            "child_modules": [{"resources": [instance("module.web.", GROUP, group_values())]}],
        }},
        "resource_changes": [{"address": format!("module.web.{GROUP}.this"), "change": {"after_unknown": {
            "id": true,
            "status": true,
            "deploy_policy": [{"strategy": true}],
            "instance_template": [{"scheduling_policy": true}],
            "load_balancer": [{"target_group_id": true}],
        }}}],
        "configuration": {"root_module": {
            "resources": [{"address": format!("{BALANCER}.this"), "expressions": {
                "attached_target_group": [written(5, "module.web.targets"), written(9, "var.other")],
            }}],
            "module_calls": {"web": {"module": {"outputs": {"targets": {"expression": {"references": targets}}}}}},
        }},
    })
}

fn deployed() -> [Value; 2] {
    let (mut group, mut own, mut other) = (group_values(), attachment(5), attachment(9));
    group["load_balancer"][0]["target_group_id"] = json!("enp1");
    own["target_group_id"] = json!("enp1");
    other["target_group_id"] = json!("enp2");
    [group, json!({"attached_target_group": [other, own]})]
}

fn with(snapshot: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tf.json", snapshot.to_string());
    sandbox
}

#[track_caller]
fn assert_imports(snapshot: &Value) {
    let sandbox = with(snapshot);
    let imported = group(&sandbox, "tf.json");
    assert_eq!([&imported["size"], &imported["max_unavailable"]], [6, 2]);
    assert_eq!(imported["health_check"]["interval"], "2s");
    assert_eq!(imported["balancer"]["interval"], "5s");
    assert_eq!(sandbox.run("import tf.json").stderr, "");
    assert!(!piped(&sandbox, "import -", "tf.json").contains("hunter2"));
}

#[test]
fn a_plan_links_the_balancer_by_its_references() {
    assert_imports(&plan());
}

#[test]
fn a_state_links_the_balancer_by_its_id() {
    let [group, balancer] = deployed();
    let mut data = instance("data.", GROUP, group.clone());
    data["mode"] = json!("data");
    let resources = [data, instance("", GROUP, group), instance("", BALANCER, balancer)];
    assert_imports(
        &json!({"format_version": "1.0", "values": {"root_module": {"resources": resources}}}),
    );
}

#[test]
fn a_state_file_is_read_as_it_is() {
    let resource = |(kind, attributes)| json!({"mode": "managed", "type": kind, "name": "this", "instances": [{"attributes": attributes}]});
    let resources: Vec<_> = [GROUP, BALANCER].into_iter().zip(deployed()).map(resource).collect();
    assert_imports(&json!({"version": 4, "terraform_version": "1.9.0", "resources": resources}));
}

#[test]
fn what_a_plan_does_not_know_is_no_default() {
    let mut plan = plan();
    plan["resource_changes"][0]["change"]["after_unknown"]["deploy_policy"][0]["max_deleting"] =
        json!(true);
    let message = with(&plan).refusal("import tf.json");
    assert_says(&message, &["deploy_policy.max_deleting", "after the apply"]);
}

#[test]
fn a_sensitive_name_is_not_printed() {
    let mut plan = plan();
    let group = &mut plan["planned_values"]["root_module"]["child_modules"][0]["resources"][0];
    group["sensitive_values"] = json!({"name": true});
    assert!(!with(&plan).output("import tf.json").contains("shop"));
}
