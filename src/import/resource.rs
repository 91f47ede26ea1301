//! The groups and balancers of a definition, and which group the user means.

use super::ImportError;
use super::dialect::Dialect;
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
}

impl Role {
    /// By Terraform's type of resource.
    pub const KINDS: [(&str, Self); 5] = [
        ("yandex_compute_instance_group", Self::Group),
        ("yandex_lb_network_load_balancer", Self::NetworkBalancer),
        ("yandex_alb_backend_group", Self::BackendGroup),
        ("yandex_lb_target_group", Self::TargetGroup),
        ("yandex_alb_target_group", Self::TargetGroup),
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

    /// Whether `wanted` is its name, or whole steps of its address. Shells eat quotes, so they
    /// make no difference.
    fn is_called(&self, wanted: &str) -> bool {
        let address = format!(".{}.", self.address.replace('"', ""));
        let steps = wanted.replace('"', "");
        self.name().as_deref() == Some(wanted)
            || address.contains(&format!(".{steps}."))
            || address.contains(&format!(".{steps}["))
    }

    fn summary(&self) -> String {
        let name = self.name().map(|name| format!(", named {name}")).unwrap_or_default();
        format!("{} ({}){name}", self.address, self.node.place)
    }
}

pub(super) fn pick_group<'a>(
    resources: &'a [Resource],
    wanted: Option<&str>,
    source: &str,
) -> Result<&'a Resource, ImportError> {
    let groups = || resources.iter().filter(|resource| resource.is_group());
    let mut matching: Vec<_> =
        groups().filter(|group| Some(group.address.as_str()) == wanted).collect();
    if matching.is_empty() {
        matching.extend(groups().filter(|group| wanted.is_none_or(|name| group.is_called(name))));
    }
    let (problem, listed) = match (matching.as_slice(), wanted) {
        ([only], _) => return Ok(only),
        ([], Some(name)) => (format!("has no group `{name}`"), groups().collect()),
        (several, Some(name)) => (format!("has {} groups `{name}`", several.len()), matching),
        (several, None) => (format!("has {} groups", several.len()), matching),
    };
    let more = (listed.len() > MOST_LISTED).then(|| "...".to_owned());
    Err(ImportError {
        heading: format!("{source} {problem}; pick one of these with --group:"),
        details: listed.into_iter().take(MOST_LISTED).map(Resource::summary).chain(more).collect(),
    })
}
