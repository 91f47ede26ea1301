//! All the groups of a definition, imported from one reading of its files.

use std::collections::BTreeMap;

use super::resource::{self, Resource};
use super::terraform::{Absence, Configuration};
use super::{
    GROUP_TYPES, ImportError, Imported, Request, convert_group, diagnostics, load, per_zone,
};
use crate::input::printable;

#[derive(Default)]
pub(crate) struct Inventory {
    pub members: Vec<Member>,
    pub absences: Vec<Absence>,
    pub warnings: Vec<String>,
}

pub(crate) struct Member {
    /// Terraform's address for it. Elsewhere its name, or nothing if it is alone.
    pub address: String,
    /// In the cloud.
    pub name: Option<String>,
    /// What `--group` takes for it, unless it is alone.
    pub selector: Option<String>,
    pub imported: Result<Imported, String>,
}

pub(crate) fn inventory(request: &Request) -> Result<Inventory, ImportError> {
    let notes = diagnostics(request);
    let (resources, configuration) = match load(request, &notes) {
        Err(refusal) if refusal.has_no_group => return Ok(Inventory::default()),
        other => other?,
    };
    let absences = configuration.as_ref().map(Configuration::absences).unwrap_or_default();
    let mut members = Vec::new();
    for (set, selector) in sets(&resources, request) {
        let own = diagnostics(request);
        let imported = match set[..] {
            [one] => convert_group(one, &resources, &own).map_err(|it| it.to_string()),
            _ => per_zone::read(&set, &resources, &own).map_err(Option::unwrap_or_default),
        };
        let within_limit = configuration.iter().try_for_each(Configuration::renew_limit);
        let imported =
            within_limit.and(imported).map(|it| Imported::new(it, &own, configuration.as_ref()));
        let address = match set[..] {
            _ if !GROUP_TYPES.iter().any(|it| set[0].address.contains(it)) => {
                selector.clone().unwrap_or_default()
            }
            [one] => one.address.clone(),
            _ => set[0].address_of_all_copies(),
        };
        let name = set[0].name().filter(|_| set.len() == 1);
        members.push(Member { address, name, selector, imported });
    }
    configuration.iter().try_for_each(|it| it.finish(&notes))?;
    let warnings = notes.warnings.take().into_iter().filter(|_| !members.is_empty());
    let warnings = warnings.map(|it| printable(&it)).collect();
    Ok(Inventory { members, absences, warnings })
}

/// Each group, or each set that is simulated as one, with the `--group` that picks it.
fn sets<'a>(
    resources: &'a [Resource],
    request: &Request,
) -> Vec<(Vec<&'a Resource>, Option<String>)> {
    let groups = resource::matching_groups(resources, None);
    let is_one = |set: &[&Resource]| per_zone::read(set, resources, &diagnostics(request)).is_ok();
    if groups.len() == 1 || is_one(&groups) {
        return vec![(groups, None)];
    }
    let (mut copies, mut names) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, usize>::new());
    for group in groups {
        copies.entry(group.address_of_all_copies()).or_default().push(group);
        *names.entry(group.name()).or_default() += 1;
    }
    let picks =
        |wanted: &String, count| resource::matching_groups(resources, Some(wanted)).len() == count;
    let mut sets = Vec::new();
    for set in copies.into_values() {
        let repeated = set[0].address.split('[').next().unwrap_or_default().to_owned();
        if is_one(&set) && picks(&repeated, set.len()) {
            sets.push((set, Some(repeated)));
            continue;
        }
        sets.extend(set.into_iter().map(|group| {
            let name = group.name().filter(|it| names[&group.name()] == 1 && picks(it, 1));
            (vec![group], Some(name.unwrap_or(group.address.clone())))
        }));
    }
    sets
}

/// `module.pool["api"].yandex_compute_instance_group.this` as `pool[api]`.
pub(crate) fn short_address(address: &str) -> String {
    let name = GROUP_TYPES
        .iter()
        .fold(address.to_owned(), |name, kind| name.replace(&format!("{kind}."), ""))
        .replace("module.", "")
        .replace('"', "");
    name.strip_suffix(".this").unwrap_or(&name).to_owned()
}
