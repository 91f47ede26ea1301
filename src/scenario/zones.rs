//! The events of a group that gets more zones.

use super::error::Origin;
use super::tree::{Node, Value};
use super::typical::word;
use super::{Scenario, flow_scalar};

impl Scenario {
    /// The value of `events` under which the added zones fail as the first zone with events of its
    /// own does. None if the events follow by themselves.
    pub(crate) fn events_in(&self, zones: &[String]) -> Option<String> {
        let added =
            Vec::from_iter(zones.iter().filter(|it| !self.config().group.zones.contains(it)));
        if added.is_empty() {
            return None;
        }
        // Typical events follow the zones, unless an override counts on their numbers.
        let tree = match self.overrides.iter().any(|it| it.key.starts_with("events")) {
            true => self.tree(),
            false => self.input.written.clone(),
        };
        let mut events = self.with_named_zones(&tree);
        // A scripted event is the question that the scenario asks, not a habit of its zone.
        let is_random = |event: &&Node| {
            ["mean_interval", "mtbf", "hazard", "after_boot"]
                .iter()
                .any(|it| event.find(it).is_some())
        };
        let own_zone = |event: &Node| word(event, "zone").filter(|zone| zone != "each");
        let model = events.iter().filter(is_random).find_map(own_zone);
        let habits =
            events.iter().filter(is_random).filter(|it| model.is_some() && own_zone(it) == model);
        let copies: Vec<_> =
            habits.flat_map(|it| added.iter().map(|zone| in_zone(it, zone))).collect();
        events.extend(copies);

        let [new, old] = [events, tree.items_at("events").to_vec()].map(Node::list);
        Some(new.to_string()).filter(|new| *new != old.to_string())
    }

    /// The events of a tree as they are written, but a lost zone is always named.
    pub(super) fn with_named_zones(&self, tree: &Node) -> Vec<Node> {
        let named = |event: &Node| match (word(event, "kind").as_deref(), event.find("zone")) {
            // A group in one zone need not name it.
            (Some("zone_outage"), None) => in_zone(event, &self.config().group.zones[0]),
            _ => event.clone(),
        };
        tree.items_at("events").iter().filter(|it| it.is_map()).map(named).collect()
    }
}

fn in_zone(event: &Node, zone: &str) -> Node {
    let mut event = event.clone();
    event.slot("zone", &Origin::Unknown).value = Value::Text(zone.to_owned());
    event
}

pub(crate) fn flow_list(items: &[String]) -> String {
    format!("[{}]", Vec::from_iter(items.iter().map(|item| flow_scalar(item))).join(", "))
}
