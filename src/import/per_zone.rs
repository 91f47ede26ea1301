//! Takes groups that are alike, each in a zone of its own, as one scenario with `per_zone`.

use std::collections::BTreeSet;

use super::field::Diagnostics;
use super::resource::{Resource, are_copies};
use super::{group, placement};
use crate::change::Value;
use crate::model::GroupSpec;
use crate::scenario::{Content, Definition, Setting};

/// The keys that count the VMs of all the groups.
const TOTALS: [&str; 3] = ["size", "initial_size", "max_size"];

/// A scenario's value as each of the groups holds it. None if they cannot hold it alike.
pub(super) fn for_each(groups: usize, key: &str, value: &Value) -> Option<Value> {
    match (value, groups as u32) {
        (Value::Count(total), groups)
            if key.rsplit('.').next().is_some_and(|it| TOTALS.contains(&it)) =>
        {
            total.is_multiple_of(groups).then(|| Value::Count(total / groups))
        }
        _ => Some(value.clone()),
    }
}

/// The groups must be copies of one resource, or else have one balancer. An error says why groups
/// that look like a set are not one.
pub(super) fn read(
    groups: &[&Resource],
    neighbours: &[Resource],
    notes: &Diagnostics,
) -> Result<Definition, Option<String>> {
    if !(2..=GroupSpec::MAX_ZONES).contains(&groups.len()) {
        return Err(None);
    }
    let own_notes = Diagnostics { base: notes.base.clone(), ..Diagnostics::default() };
    let known = groups.iter().filter(|it| it.node.unknown().is_none());
    let mut each: Vec<_> = known.map(|it| group::read(it, neighbours, &own_notes)).collect();
    let zones: Vec<_> = each.iter().flat_map(|it| it.zones.clone()).collect();
    let counts = [each.len(), zones.len(), BTreeSet::from_iter(&zones).len()];
    if counts != [groups.len(); 3] {
        return Err(None);
    }
    if let Some(error) = own_notes.errors.borrow().first() {
        return Err(are_copies(groups).then(|| format!("to take them together, mend {error}")));
    }
    let has_one_balancer = each.iter().all(|it| balancer(it) == balancer(&each[0]));
    let name = match balancer(&each[0]) {
        _ if !has_one_balancer => return Err(None),
        None if !are_copies(groups) || !have_one_role(&each) => return Err(None),
        Some(balancer) if !are_copies(groups) => balancer.to_owned(),
        _ => groups[0].address_of_all_copies(),
    };
    if let Some(key) = each.iter().find_map(|it| difference(&each[0].settings, &it.settings)) {
        return Err(Some(format!("each has a zone of its own, but they differ in `{key}`")));
    }
    own_notes.warnings.take().into_iter().for_each(|warning| notes.warn(warning));

    let Definition { kind, preemptible, mut settings, facts, .. } = each.swap_remove(0);
    add_up(&mut settings, groups.len() as u64);
    if let Some(at) = settings.iter().position(|it| it.key == "zones") {
        settings[at].content = Content::Names(zones.clone());
        let note = format!("{} groups, each with its own limits", groups.len());
        settings.insert(at + 1, Setting::new("per_zone", true, note));
    }
    let mut definition = Definition { name, kind, zones, preemptible, settings, facts };
    placement::add(&mut definition, groups, neighbours);
    Ok(definition)
}

/// Its address, if it is in the definition.
fn balancer(group: &Definition) -> Option<&str> {
    let section = group.settings.iter().find(|it| it.key == "balancer")?;
    let is_found = section.content != Content::Absent && !section.note.is_empty();
    is_found.then_some(&section.note)
}

/// Whether their names differ only in a zone or a number. `master` and `worker` are two services.
fn have_one_role(groups: &[Definition]) -> bool {
    let role = |Definition { name, zones, .. }: &Definition| {
        let words = name.split(|c: char| !c.is_alphabetic());
        words.filter(|word| word.len() > 1 && !zones[0].contains(word)).collect::<String>()
    };
    groups.iter().all(|it| role(it) == role(&groups[0]))
}

/// The first key, other than the zones, whose values are not the same.
fn difference(one: &[Setting], other: &[Setting]) -> Option<&'static str> {
    let in_pair = |(one, other): (&Setting, &Setting)| match (&one.content, &other.content) {
        _ if one.key != other.key => Some(one.key),
        (Content::Section(one), Content::Section(other)) => difference(one, other),
        (Content::Sections(ones), Content::Sections(others)) if ones.len() == others.len() => {
            ones.iter().zip(others).find_map(|(one, other)| difference(one, other))
        }
        (ours, theirs) => (ours != theirs && one.key != "zones").then_some(one.key),
    };
    let extra = one.get(other.len()).or(other.get(one.len()));
    one.iter().zip(other).find_map(in_pair).or(extra.map(|it| it.key))
}

fn add_up(settings: &mut [Setting], groups: u64) {
    for Setting { key, content, note, .. } in settings {
        match content {
            Content::Section(inner) => add_up(inner, groups),
            Content::Value(value) if TOTALS.contains(key) => {
                *note += &format!("; {value} in each zone");
                *value = (value.parse::<u64>().expect("it is a count") * groups).to_string();
            }
            _ => {}
        }
    }
}
