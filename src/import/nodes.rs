//! Turns a Kubernetes node group into the settings of a scenario.

use super::field::{Diagnostics, Field};
use super::placement::SUBNETS;
use super::resource::{Resource, Role, referred_to};
use super::tree::Node;
use super::unknown::Unknown;
use super::{facts, group, scale, zones};
use crate::model::GroupKind;
use crate::model::facts::Facts;
use crate::scenario::{Content, Definition, Setting};

/// The arguments that the provider cannot change in place, beside those that a scenario has.
const IMMUTABLE: [&str; 7] = [
    "cluster_id",
    "allowed_unsafe_sysctls",
    "allocation_policy.location.subnet_id",
    "instance_template.nat",
    "instance_template.container_network.pod_mtu",
    "instance_template.gpu_settings.gpu_cluster_id",
    "instance_template.gpu_settings.gpu_environment",
];

/// The result must not be used if `notes` has gained an error.
pub(super) fn read(
    resource: &Resource,
    neighbours: &[Resource],
    notes: &Diagnostics,
) -> Definition {
    let group = Field::root(resource.node.clone(), notes);
    group.expect_keys(resource.dialect.keys);
    let (zones, zones_setting) = placed(&group, resource, neighbours);
    let (preemptible, preemptible_setting) = group::preemptible(&group);
    let mut settings = vec![
        Setting::new("kind", "nodes", "a Kubernetes node group; pods are not simulated"),
        scale(&group.at("scale_policy"), zones.len()),
        zones_setting,
        preemptible_setting,
    ];
    settings.extend(limits(&group.at("deploy_policy")));
    let immutable = IMMUTABLE.iter().filter_map(|path| Some((*path, known(&resource.node, path)?)));
    let facts = Facts {
        is_terraform: true,
        resources: facts::resources(&resource.node),
        immutable: immutable.collect(),
        ..Facts::default()
    };
    let name = resource.name().unwrap_or_else(|| resource.address.clone());
    Definition { name, kind: GroupKind::Nodes, zones, preemptible, settings, facts }
}

fn scale(policy: &Field, zones: usize) -> Setting {
    if !policy.exists() {
        policy.fail("is missing");
    }
    scale::fixed_or(policy, |scale| {
        scale.expect_keys("min max initial");
        let count = |key, name| {
            let field = scale.at(name);
            if !field.exists() {
                field.fail("is missing");
            }
            Setting::or(key, &field, field.count(), 0)
        };
        if zones > 1 {
            scale.warn(
                "is in several zones, but the service allows an autoscaled group only one; it is \
                 simulated with a fixed size, at its minimum",
            );
            let least = scale.at("min");
            return Setting::read("size", least.count().unwrap_or(0).max(1), &least);
        }
        if scale.at("max").count() == Some(0) {
            scale.at("max").fail("is 0, which leaves nothing to simulate");
        }
        let bounds = [("initial_size", "initial"), ("max_size", "max"), ("min_zone_size", "min")];
        let bounds = bounds.map(|(key, name)| count(key, name));
        Setting::from_field("auto_scale", Content::Section(bounds.into()), scale)
    })
}

/// The provider needs both limits in the block, so the defaults hold only without it.
fn limits(policy: &Field) -> [Setting; 2] {
    policy.expect_keys("max_unavailable max_expansion");
    let expansion = if policy.exists() { 0 } else { GroupKind::Nodes.default_expansion() };
    [
        Setting::count(policy, "max_unavailable", 0),
        Setting::count(policy, "max_expansion", expansion),
    ]
}

/// The zones of its locations, or else those of its subnets.
fn placed<'a>(
    group: &Field<'a>,
    resource: &Resource,
    neighbours: &[Resource],
) -> (Vec<String>, Setting) {
    let (locations, subnets) = (group.at("allocation_policy.location"), group.at(SUBNETS));
    let unknown = |cause: &str, field: &Field<'a>, path| {
        let unknown =
            Unknown::missing(cause.into(), "name the zones in `allocation_policy`".into());
        let place = &field.node().unwrap_or(&resource.node).place;
        group.beside(Node::or_unknown(Err(unknown), place), path)
    };
    let zone_of = |id: &Field<'a>| {
        let subnet = referred_to(id.node()?, Role::Subnet, neighbours)?;
        Some(group.beside(subnet.node.all("zone").pop()?, &format!("{}.zone", subnet.address)))
    };
    if locations.exists() {
        let zone = |location: &Field<'a>| {
            let (zone, id) = (location.at("zone"), location.at("subnet_id"));
            let is_named = zone.node().and_then(Node::text).is_some_and(|it| !it.is_empty());
            zone_of(&id).filter(|_| !is_named).unwrap_or_else(|| match zone.exists() {
                true => zone,
                false => unknown("it has no `zone`", location, "allocation_policy.location"),
            })
        };
        zones::named(&locations, locations.each().iter().map(zone).collect())
    } else if subnets.exists() {
        let zone = |id: &Field<'a>| {
            zone_of(id)
                .unwrap_or_else(|| unknown("the files do not tell a subnet's zone", id, SUBNETS))
        };
        zones::named(&subnets, subnets.each().iter().map(zone).collect())
    } else {
        let zone = unknown("the group names no zone or subnet", &locations, "allocation_policy");
        zones::named(&locations, vec![zone])
    }
}

/// All that is set at a path, unless a part is unknown. An id stands for the resource that has it.
fn known(group: &Node, path: &str) -> Option<Vec<String>> {
    let values: Vec<_> = group.all(path).iter().map(Node::id).collect::<Option<_>>()?;
    // Terraform keeps the present value of an argument that is left out, but not of this list.
    (!values.is_empty() || path == "allowed_unsafe_sysctls").then_some(values)
}
