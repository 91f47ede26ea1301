//! What differs between two scenarios, key by key.

use serde::{Deserialize, Serialize};

use super::tree::Node;
use super::{Scenario, short_key};

/// One of the two values is absent if the key is left to its default, or the event is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct KeyChange {
    /// Without `group.`. An event that was added or removed is `events`.
    pub key: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Scenario {
    /// How `other` differs, leaving out what is only spelt differently, as `60s` and `1m` are.
    pub(crate) fn changes_to(&self, other: &Self) -> Vec<KeyChange> {
        const RULE: &str = "group.auto_scale.cpu_utilization_rule.utilization_target";
        const TARGET: &str = "group.auto_scale.cpu_utilization_target";
        let [mut before, after] = [self, other].map(Self::tree);
        // They are one setting, and so one change.
        for [old, new] in [[RULE, TARGET], [TARGET, RULE]] {
            if let (Some(value), Some(_)) = (before.find(old), after.find(new)) {
                before = self.with(&[(new, value.to_string())]).map_or(before, |it| it.tree());
            }
        }
        let mut changes = Vec::new();
        for section in ["group", "timings", "application", "load", "slo", "start", "guesses"] {
            collect(section, [before.find(section), after.find(section)], &mut changes);
        }
        changes.retain(|KeyChange { key, after, .. }| {
            let changed = self.with(&[(key, after.as_deref().unwrap_or("null"))]);
            key != "from" && !changed.is_ok_and(|it| it.config() == self.config())
        });
        let (old, new) = (self.config(), other.config());
        if old.load != new.load && !changes.iter().any(|it| it.key.starts_with("load")) {
            changes.push(in_a_file("load.file"));
        }
        let keeps_events = old.events.len() == new.events.len()
            && (old.events == new.events || old.events.iter().all(|it| new.events.contains(it)));
        if !keeps_events || old.guesses != new.guesses {
            let events = of_events([&before, &after]);
            let replayed = !keeps_events && events.is_empty() && old.group.zones == new.group.zones;
            changes.extend(events.into_iter().chain(replayed.then(|| in_a_file("events"))));
        }
        changes
    }
}

fn collect(key: &str, sides: [Option<&Node>; 2], changes: &mut Vec<KeyChange>) {
    let is_section = |node: &Option<&Node>| node.map_or(!key.contains('.'), Node::is_map);
    // A distribution reads better whole.
    if sides.iter().all(is_section) && !key.starts_with("timings.") && key != "application.warmup" {
        let entries = sides.iter().flatten().flat_map(|node| node.entries());
        let mut names: Vec<String> = Vec::new();
        for name in entries.map(|entry| entry.key.to_ascii_lowercase()) {
            if !names.contains(&name) {
                collect(&format!("{key}.{name}"), sides.map(|it| it?.find(&name)), changes);
                names.push(name);
            }
        }
    } else if let [before, after] = sides.map(|node| node.map(Node::to_string))
        && before != after
    {
        changes.push(KeyChange { key: short_key(key), before, after });
    }
}

fn of_events(trees: [&Node; 2]) -> Vec<KeyChange> {
    let [mut removed, mut added]: [Vec<_>; 2] = trees.map(|tree| {
        tree.items_at("events").iter().filter(|it| it.is_map()).map(Node::to_string).collect()
    });
    removed.retain(|event| {
        let twin = added.iter().position(|it| it == event);
        twin.map(|index| added.remove(index)).is_none()
    });
    let change = |before, after| KeyChange { key: "events".to_owned(), before, after };
    let removed = removed.into_iter().map(|event| change(Some(event), None));
    removed.chain(added.into_iter().map(|event| change(None, Some(event)))).collect()
}

/// The scenarios say the same, but a file that they name does not.
fn in_a_file(key: &str) -> KeyChange {
    let [before, after] = ["a file", "one with other rows"].map(|it| Some(it.to_owned()));
    KeyChange { key: key.to_owned(), before, after }
}
