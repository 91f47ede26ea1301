//! One list of events for both sides of a gate, so that neither gains by leaving one out.

use super::tree::Node;
use super::typical::word;
use super::{Held, Scenario, ScenarioError};

impl Scenario {
    /// This baseline and `changed`, each with the baseline's events and those that only `changed`
    /// has. Each skips the events of zones that it lacks.
    pub(crate) fn sharing_events(&self, changed: &Self) -> Result<[Held; 2], ScenarioError> {
        let [mut all, mut own] = [self, changed].map(Self::events);
        let mut unmatched = all.clone();
        let rules: [fn(&Node, &Node) -> bool; 2] = [
            |old, new| {
                let is_everywhere = word(old, "zone").is_none_or(|zone| zone == "each");
                old.find("name").is_some()
                    && agree(old, new, "name")
                    && (is_everywhere || agree(old, new, "zone"))
            },
            |old, new| agree(old, new, "kind") && agree(old, new, "zone"),
        ];
        for is_same in rules {
            own.retain(|new| {
                let place = unmatched.iter().position(|old| is_same(old, new));
                place.map(|place| unmatched.remove(place)).is_none()
            });
        }
        all.extend(own);
        if changed.config().group.preemptible
            && !self.config().group.preemptible
            && !all.iter().any(is_of_preemption)
        {
            let typical = changed.with(&[("events", "[{kind: typical}]")])?;
            all.extend(typical.events().into_iter().filter(is_of_preemption));
        }
        Ok([self.meeting(&all)?, changed.meeting(&all)?])
    }

    fn events(&self) -> Vec<Node> {
        self.with_named_zones(&self.tree())
    }

    fn meeting(&self, events: &[Node]) -> Result<Held, ScenarioError> {
        let zones = &self.config().group.zones;
        let is_known = |name: &str| {
            zones.iter().map(String::as_str).chain(["each"]).any(|it| it.eq_ignore_ascii_case(name))
        };
        let can_happen =
            |event: &&Node| event.find("zone").and_then(Node::text).is_none_or(is_known);
        let events = Node::list(events.iter().filter(can_happen).cloned().collect()).to_string();
        let differs = events != Node::list(self.events()).to_string();
        self.held_by(differs.then_some(("events", events)).as_slice())
    }
}

fn agree(a: &Node, b: &Node, key: &str) -> bool {
    word(a, key) == word(b, key)
}

fn is_of_preemption(event: &Node) -> bool {
    word(event, "kind").is_some_and(|kind| kind == "preempt" || kind == "no_capacity")
}
