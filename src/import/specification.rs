//! Finds the groups in the service's own YAML and JSON.

use super::dialect::{NODES, SERVICE, TERRAFORM};
use super::field::same_key;
use super::resource::{Resource, Role};
use super::tree::Node;

/// No scenario has one of these at its top.
const MARKS: [&str; 5] = [
    "instance_template",
    "scale_policy",
    "deploy_policy",
    "allocation_policy",
    "managed_instances_state",
];

/// Other resources of the cloud have some of those too, but also one of these.
const FOREIGN_MARKS: [&str; 4] = ["listeners", "resource_preset_id", "node_template", "cluster_id"];

fn has_any(node: &Node, marks: &[&str]) -> bool {
    node.keys().iter().any(|key| marks.iter().any(|mark| same_key(key, mark)))
}

/// Whether it only looks like a group, as a balancer or a database does.
pub(super) fn is_foreign(document: &Node) -> bool {
    let kind = document.text_at("kind").filter(|_| document.get("spec").is_some());
    has_any(document, &FOREIGN_MARKS)
        || kind.is_some_and(|it| it != "InstanceGroup" && it != "NodeGroup")
}

/// A group may stand alone, in a list, in the answer to a request, or in a Crossplane resource.
pub(super) fn groups(document: &Node) -> Vec<Resource> {
    if let Some(items) = document.items() {
        return items.iter().flat_map(groups).collect();
    }
    let group = |node: Node, dialect| {
        let address = node.text_at("id").unwrap_or_else(|| node.place.file.to_string());
        vec![Resource { role: Role::Group, address, node, dialect }]
    };
    let is_group = |node: &Node| has_any(node, &MARKS);
    // A scenario is no specification, even with a stray `deploy_policy`.
    if is_group(document) && document.get("group").is_none() {
        return group(document.clone(), &SERVICE);
    }
    if let Some(resource) = document.get("spec").and_then(|spec| spec.get("forProvider")) {
        let is_of_nodes = document.text_at("kind").is_some_and(|it| it == "NodeGroup");
        let dialect = if is_of_nodes { &NODES } else { &TERRAFORM };
        return if is_group(&resource) { group(resource, dialect) } else { Vec::new() };
    }
    let wrappers = ["instance_groups", "instanceGroups", "response"];
    wrappers.iter().filter_map(|key| document.get(key)).flat_map(|inner| groups(&inner)).collect()
}

/// Whether text that does not parse was meant for one. Its errors must then quote no lines.
pub(super) fn is_broken_one(text: &str) -> bool {
    let mut keys = text.split([':', '"', '\n']);
    keys.any(|key| key == "terraform_version" || MARKS.iter().any(|mark| same_key(key, mark)))
}
