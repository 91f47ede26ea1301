//! The groups of a definition, the resources around them, and which group the user means.

use super::ImportError;
use super::dialect::{Dialect, INSTANCE_GROUP, NODE_GROUP};
use super::tree::Node;

/// A longer list of groups to choose from is cut short.
const MOST_LISTED: usize = 50;

pub(super) struct Resource {
    pub role: Role,
    /// Terraform's address for it, or else its id or its file.
    pub address: String,
    pub node: Node,
    pub dialect: &'static Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Group,
    NetworkBalancer,
    /// Holds an application balancer's checks.
    BackendGroup,
    /// A list of addresses that is made by hand, not by a group.
    TargetGroup,
    Subnet,
    SecurityGroup,
    /// One that is a resource of its own.
    SecurityRule,
    PlacementGroup,
}

impl Role {
    /// By Terraform's type of resource.
    pub const KINDS: [(&str, Self); 11] = [
        (INSTANCE_GROUP, Self::Group),
        (NODE_GROUP, Self::Group),
        ("yandex_lb_network_load_balancer", Self::NetworkBalancer),
        ("yandex_alb_backend_group", Self::BackendGroup),
        ("yandex_lb_target_group", Self::TargetGroup),
        ("yandex_alb_target_group", Self::TargetGroup),
        ("yandex_vpc_subnet", Self::Subnet),
        ("yandex_vpc_security_group", Self::SecurityGroup),
        ("yandex_vpc_default_security_group", Self::SecurityGroup),
        ("yandex_vpc_security_group_rule", Self::SecurityRule),
        ("yandex_compute_placement_group", Self::PlacementGroup),
    ];
}

impl Resource {
    pub fn is_group(&self) -> bool {
        self.role == Role::Group
    }

    /// Its name in the cloud, if that is known and no secret.
    pub fn name(&self) -> Option<String> {
        let name = self.node.get("name").filter(|name| !name.secret)?;
        name.text().filter(|name| !name.trim().is_empty())
    }

    /// Its address without the keys that `count` and `for_each` add.
    pub fn address_of_all_copies(&self) -> String {
        self.address.split(['[', ']']).step_by(2).collect()
    }

    fn summary(&self) -> String {
        let name = self.name().map(|name| format!(", named {name}")).unwrap_or_default();
        format!("{} ({}){name}", self.address, self.node.place)
    }
}

/// Whether `wanted` is a group's name, or whole steps of its address. Shells eat quotes, so they
/// make no difference.
pub(crate) fn is_called(address: &str, name: Option<&str>, wanted: &str) -> bool {
    let address = format!(".{}.", address.replace('"', ""));
    let steps = wanted.replace('"', "");
    name == Some(wanted)
        || address.contains(&format!(".{steps}."))
        || address.contains(&format!(".{steps}["))
}

/// The resource whose id this is: by a reference to it alone, or by the id itself in a state.
pub(super) fn referred_to<'a>(id: &Node, role: Role, all: &'a [Resource]) -> Option<&'a Resource> {
    let (addresses, text) = (id.resources(), id.text());
    let is_it = |it: &&Resource| {
        addresses == [it.address.as_str()] || text.is_some() && it.node.text_at("id") == text
    };
    all.iter().filter(|it| it.role == role).find(is_it)
}

/// An exact address means one group alone.
pub(super) fn matching_groups<'a>(
    resources: &'a [Resource],
    wanted: Option<&str>,
) -> Vec<&'a Resource> {
    let groups = || resources.iter().filter(|resource| resource.is_group());
    let mut matching: Vec<_> =
        groups().filter(|group| Some(group.address.as_str()) == wanted).collect();
    if matching.is_empty() {
        matching.extend(groups().filter(|group| {
            wanted.is_none_or(|it| is_called(&group.address, group.name().as_deref(), it))
        }));
    }
    matching
}

/// A node group beside an instance group is meant only if it alone is named.
pub(super) fn meant_groups<'a>(
    resources: &'a [Resource],
    wanted: Option<&str>,
) -> Vec<&'a Resource> {
    let mut groups = matching_groups(resources, wanted);
    if groups.iter().any(|it| it.dialect.kind.is_instances()) {
        groups.retain(|it| it.dialect.kind.is_instances());
    }
    groups
}

pub(super) fn are_copies(groups: &[&Resource]) -> bool {
    groups.iter().all(|it| it.address_of_all_copies() == groups[0].address_of_all_copies())
}

/// For when no group is meant, or several that `difference` may keep from being taken together.
pub(super) fn choice(
    resources: &[Resource],
    wanted: Option<&str>,
    source: &str,
    difference: Option<String>,
) -> ImportError {
    let matching = matching_groups(resources, wanted);
    let (problem, listed) = match (matching.len(), wanted) {
        (0, Some(name)) => (format!("has no group `{name}`"), matching_groups(resources, None)),
        (count, Some(name)) => (format!("has {count} groups `{name}`"), matching),
        (count, None) => (format!("has {count} groups"), matching),
    };
    let difference = difference.map(|it| format!(" ({it})")).unwrap_or_default();
    let more = (listed.len() > MOST_LISTED).then(|| "...".to_owned());
    ImportError {
        heading: format!("{source} {problem}{difference}; pick one of these with --group:"),
        details: listed.into_iter().take(MOST_LISTED).map(Resource::summary).chain(more).collect(),
        has_no_group: false,
    }
}
