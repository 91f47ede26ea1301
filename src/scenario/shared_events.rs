//! One list of events for both sides of a gate, so that neither gains by leaving one out.

use super::error::Origin;
use super::tree::{Node, Value};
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

    /// As they are written, but a lost zone is always named.
    fn events(&self) -> Vec<Node> {
        let tree = self.input.tree(&self.overrides).unwrap_or_default();
        let Some(Value::List(events)) = tree.find("events").map(|it| &it.value) else {
            return Vec::new();
        };
        let mut events = Vec::from_iter(events.iter().filter(|it| it.is_map()).cloned());
        for event in &mut events {
            if word(event, "kind").is_some_and(|kind| kind == "zone_outage")
                && event.find("zone").is_none()
            {
                let zone = self.config().group.zones[0].clone();
                event.slot("zone", &Origin::Unknown).value = Value::Text(zone);
            }
        }
        events
    }

    fn meeting(&self, events: &[Node]) -> Result<Held, ScenarioError> {
        let zones = &self.config().group.zones;
        let can_happen = |event: &&Node| match event.find("zone").map(|zone| &zone.value) {
            Some(Value::Text(name)) => zones
                .iter()
                .map(String::as_str)
                .chain(["each"])
                .any(|it| it.eq_ignore_ascii_case(name)),
            _ => true,
        };
        let text = |events| Node { value: Value::List(events), ..Node::default() }.to_string();
        let events = text(events.iter().filter(can_happen).cloned().collect());
        if events == text(self.events()) {
            return Ok(Held { scenario: self.clone(), assignments: Vec::new() });
        }
        Ok(Held {
            scenario: self.with(&[("events", &events)])?,
            assignments: vec![format!("events={events}")],
        })
    }
}

fn agree(a: &Node, b: &Node, key: &str) -> bool {
    word(a, key) == word(b, key)
}

fn is_of_preemption(event: &Node) -> bool {
    word(event, "kind").is_some_and(|kind| kind == "preempt" || kind == "no_capacity")
}
