//! `kind: typical`: the default events, for the group's zones and kind of VM.

use super::error::{Origin, ScenarioError};
use super::tree::{Node, Value};
use super::{Override, decode, default_events, defaults, format, parse};

/// Puts the events in the place of the item. They suit the group as `overrides` will leave it. One
/// of the scenario's own events takes the place of those that have its name.
pub(super) fn write_out(tree: &mut Node, overrides: &[Override]) -> Result<(), ScenarioError> {
    let own = tree.items_at("events");
    let Some(place) = own.iter().position(is_typical) else { return Ok(()) };
    let mut changed = tree.only("group");
    let of_group = overrides.iter().filter(|it| it.key.starts_with("group."));
    of_group.into_iter().try_for_each(|it| it.apply(&mut changed))?;
    let group = decode::decode::<format::File>(&changed)?.group.unwrap_or_default();
    let zones = group.zones.map_or(vec![defaults::ZONE.to_owned()], |zones| {
        zones.into_iter().map(|zone| zone.0).collect()
    });
    let text =
        default_events(group.kind.unwrap_or_default(), &zones, group.preemptible.unwrap_or(false));
    let Value::List(mut typical) = parse::value(&text, &Origin::Unknown)?.value else {
        unreachable!("the default events are a list")
    };
    typical.retain(|event| own.iter().all(|own| word(own, "name") != word(event, "name")));
    let events = [&own[..place], &typical, &own[place + 1..]].concat();
    tree.slot("events", &Origin::Unknown).value = Value::List(events);
    Ok(())
}

fn is_typical(event: &Node) -> bool {
    event.entries().len() == 1 && word(event, "kind").is_some_and(|kind| kind == "typical")
}

/// An event's value for a key, however it is spelt.
pub(super) fn word(event: &Node, key: &str) -> Option<String> {
    Some(event.find(key)?.to_string().to_lowercase().replace(['-', ' '], "_"))
}
