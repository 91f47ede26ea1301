//! Finds the groups in the service's own YAML and JSON.

use super::Candidate;
use super::dialect::{SERVICE, TERRAFORM};
use super::field::same_key;
use super::tree::Node;

/// No scenario has one of these at its top.
pub(super) const MARKS: [&str; 5] = [
    "instance_template",
    "scale_policy",
    "deploy_policy",
    "allocation_policy",
    "managed_instances_state",
];

/// A group may stand alone, in a list, in the answer to a request, or in a Crossplane resource.
pub(super) fn groups(document: &Node) -> Vec<Candidate> {
    if let Some(items) = document.items() {
        return items.iter().flat_map(groups).collect();
    }
    let candidate = |node: Node, dialect| {
        let address = node.get("id").and_then(|id| id.text());
        let address = address.unwrap_or_else(|| node.place.file.to_string());
        vec![Candidate { address, node, dialect }]
    };
    let is_group =
        |node: &Node| node.keys().iter().any(|key| MARKS.iter().any(|mark| same_key(key, mark)));
    if is_group(document) {
        return candidate(document.clone(), &SERVICE);
    }
    if let Some(resource) = document.get("spec").and_then(|spec| spec.get("forProvider")) {
        return if is_group(&resource) { candidate(resource, &TERRAFORM) } else { Vec::new() };
    }
    let wrappers = ["instance_groups", "instanceGroups", "response"];
    wrappers.iter().filter_map(|key| document.get(key)).flat_map(|inner| groups(&inner)).collect()
}
