//! Picks the group that the user means, among those of a definition.

use super::dialect::Dialect;
use super::tree::Node;

pub(super) struct Candidate {
    /// Terraform's address for it, or else its id or its file.
    pub address: String,
    pub node: Node,
    pub dialect: &'static Dialect,
}

impl Candidate {
    /// The group's name in the cloud, if it is known and no secret.
    pub fn name(&self) -> Option<String> {
        self.node.get("name").filter(|name| !name.secret)?.text().filter(|name| !name.is_empty())
    }

    /// Whether `wanted` is its name, or whole steps of its address. Shells eat quotes, so they
    /// make no difference.
    fn answers_to(&self, wanted: &str) -> bool {
        let address = format!(".{}.", self.address.replace('"', ""));
        let steps = wanted.replace('"', "");
        self.name().as_deref() == Some(wanted)
            || address.contains(&format!(".{steps}."))
            || address.contains(&format!(".{steps}["))
    }
}

pub(super) fn pick<'a>(
    candidates: &'a [Candidate],
    wanted: Option<&str>,
    source: &str,
) -> Result<&'a Candidate, Vec<String>> {
    if let Some(exact) = candidates.iter().find(|group| Some(group.address.as_str()) == wanted) {
        return Ok(exact);
    }
    let matching: Vec<_> = candidates
        .iter()
        .filter(|group| wanted.is_none_or(|name| group.answers_to(name)))
        .collect();
    let (problem, listed) = match (matching.as_slice(), wanted) {
        ([only], _) => return Ok(only),
        ([], Some(name)) => (format!("has no group `{name}`"), candidates.iter().collect()),
        (several, Some(name)) => (format!("has {} groups `{name}`", several.len()), matching),
        (several, None) => (format!("has {} groups", several.len()), matching),
    };
    let line = |group: &Candidate| {
        let name = group.name().map(|name| format!(", named {name}")).unwrap_or_default();
        format!("{} ({}){name}", group.address, group.node.place)
    };
    let heading = format!("{source} {problem}; pick one of these with --group:");
    Err(std::iter::once(heading).chain(listed.into_iter().map(line)).collect())
}
