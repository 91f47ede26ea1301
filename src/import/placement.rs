//! Where a group's VMs can go: its platform, the zones that it may be given, and its ties.

use std::collections::BTreeSet;

use regex_lite::Regex;

use super::resource::{Resource, Role, referred_to};
use super::tree::Node;
use crate::model::facts::{Tie, unusable};
use crate::scenario::{Content, Definition, Setting, Word};

/// What Terraform sends for a template that names none. Few zones have it.
const DEFAULT_PLATFORM: &str = "standard-v1";
pub(super) const SUBNETS: &str = "instance_template.network_interface.subnet_ids";

/// Adds the settings to the definition of one group, or of a group for each zone.
pub(super) fn add(definition: &mut Definition, groups: &[&Resource], neighbours: &[Resource]) {
    let platforms = BTreeSet::from_iter(groups.iter().map(|it| platform(it)));
    let platform = platforms.first().filter(|_| platforms.len() == 1).cloned().flatten();
    let zones = &definition.zones;

    let mut spare = subnet_zones(groups[0], neighbours);
    let lacks_platform = |zone| unusable(zone, platform.as_deref().or(Some(DEFAULT_PLATFORM)));
    spare = spare.iter().filter(|it| lacks_platform(it).is_none()).cloned().collect();
    // A zone whose name is unknown may be any of them.
    let are_named = zones.iter().all(|zone| !zone.starts_with("zone-"));
    spare.retain(|zone| are_named && definition.kind.is_instances() && !zones.contains(zone));

    let ties = groups.iter().flat_map(|it| ties(it, zones, neighbours));
    let ties = BTreeSet::from_iter(ties.map(|tie| tie.word().to_owned()));
    let names = |key, names: BTreeSet<String>, note: &str| {
        let content = Content::Names(names.iter().cloned().collect());
        (!names.is_empty()).then(|| Setting::of(key, content, note))
    };
    let is_written = !groups[0].node.all("instance_template.platform_id").is_empty();
    let settings = [
        names("spare_zones", spare, "each has a subnet and the platform, so tune may add it"),
        platform.map(|it| Setting::new("platform", it, if is_written { "" } else { "default" })),
        names("ties", ties, "the template keeps the group to its zones or its size"),
    ];
    let place = definition.settings.iter().position(|it| it.key == "preemptible").unwrap_or(0);
    definition.settings.splice(place..place, settings.into_iter().flatten());
}

/// Whether the group lists a subnet of this zone.
pub(super) fn has_subnet_in(zone: &str, group: &Resource, neighbours: &[Resource]) -> bool {
    let is_there = |interface: &Node| {
        let ids = interface.all("subnet_ids");
        let mut subnets = ids.iter().filter_map(|id| referred_to(id, Role::Subnet, neighbours));
        subnets.any(|subnet| subnet.node.text_at("zone").as_deref() == Some(zone))
    };
    let interfaces = group.node.all("instance_template.network_interface");
    !interfaces.is_empty() && interfaces.iter().all(is_there)
}

fn platform(group: &Resource) -> Option<String> {
    let template = group.node.all("instance_template").pop().filter(Node::is_map)?;
    let Some(written) = template.all("platform_id").pop() else {
        let has_default = group.dialect.is_terraform && group.dialect.kind.is_instances();
        return has_default.then(|| DEFAULT_PLATFORM.to_owned());
    };
    let is_name = |text: &String| {
        text.contains("-v") && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    written.text().filter(|text| !written.secret && is_name(text))
}

/// Of the subnets that are not known to be in another network than the group.
fn subnet_zones(group: &Resource, neighbours: &[Resource]) -> BTreeSet<String> {
    let network = |holder: &Node| holder.all("network_id").pop()?.id();
    let own_subnets = group.node.all(SUBNETS).into_iter();
    let own_subnets = own_subnets.filter_map(|id| referred_to(&id, Role::Subnet, neighbours));
    let holders = own_subnets.map(|it| it.node.clone());
    let mut holders = holders.chain(group.node.all("instance_template.network_interface"));
    let own = holders.find_map(|it| network(&it));
    let subnets = neighbours.iter().filter(|it| it.role == Role::Subnet);
    subnets
        .filter(|it| network(&it.node).zip(own.as_ref()).is_none_or(|(its, own)| its == *own))
        .filter_map(|it| it.node.get("zone").filter(|zone| !zone.secret)?.text())
        .filter(|zone| !zone.trim().is_empty())
        .collect()
}

fn ties(group: &Resource, zones: &[String], neighbours: &[Resource]) -> Vec<Tie> {
    let at = |path: &str| group.node.all(&format!("instance_template.{path}"));
    let has = |paths: &str| paths.split(' ').any(|path| !at(path).is_empty());
    // Spreading is the default, so only a placement group that is here can be known to differ.
    let is_spread = |id: &Node| {
        let placement = referred_to(id, Role::PlacementGroup, neighbours);
        let partitions = placement.and_then(|it| it.node.get("placement_strategy_partitions"));
        partitions.and_then(|it| it.number()).is_none_or(|count| count == 0.0)
    };
    let variables = group.node.all("variables");
    let lookups = match variables.is_empty() {
        true => String::new(),
        false => group.node.all("instance_template").iter().map(lookups).collect(),
    };
    // The lookup may be in a script, which is not read.
    let mut names = variables.iter().flat_map(|it| it.keys().into_iter().chain(it.text_at("key")));
    let names_zone = names.any(|name| zones.iter().any(|zone| name.contains(zone)));
    let ties = [
        (Tie::FileStore, has("filesystem filesystem_specs")),
        (Tie::ReservedPool, has("reserved_instance_pool_id")),
        (Tie::BootDisk, has("boot_disk.disk_id boot_disk_spec.disk_id")),
        (Tie::ZoneVariables, names_zone || lookups.contains("instance.zone_id")),
        (Tie::IndexVariables, lookups.contains("instance.index")),
        (Tie::SpreadPlacement, at("placement_policy.placement_group_id").iter().any(is_spread)),
    ];
    ties.into_iter().filter(|(_, holds)| *holds).map(|(tie, _)| tie).collect()
}

/// Each `{name_{instance.index}}` and the like in a part of the template.
fn lookups(node: &Node) -> String {
    let Some(text) = node.text().filter(|text| text.contains("{instance.")) else {
        let parts = node.items().unwrap_or_else(|| node.entries().into_values().collect());
        return parts.iter().map(lookups).collect();
    };
    let lookup = Regex::new(r"\{[\w.-]+(\{instance\.\w+\}[\w.-]*)+\}").expect("it is valid");
    lookup.find_iter(&text).map(|it| it.as_str()).collect()
}
