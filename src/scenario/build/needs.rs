//! `while_down`.

use std::sync::Arc;

use super::Context;
use crate::model::time::exact;
use crate::model::{Config, Millis, Needed};
use crate::scenario::sources::Reference;
use crate::scenario::{ScenarioError, typical};

/// The group that the event at `key` needs.
pub(super) fn needed(
    key: &str,
    from: &Reference,
    duration: Millis,
    context: &Context,
) -> Result<Arc<Needed>, ScenarioError> {
    let mut changes = vec![format!("duration={}", exact(duration))];
    if typical::word(context.tree, "guesses").is_some_and(|word| word == "fixed") {
        changes.push("guesses=fixed".to_owned());
    }
    context.sources.needed(from, &changes, context.tree.place(&format!("{key}.while_down")))
}

pub(super) fn warn(config: &Config, context: &mut Context) {
    let loses = |config: &Config, name: &String| {
        let mut zones = config.events.iter().filter_map(|event| event.kind.lost_zone());
        zones.any(|zone| config.group.zones[zone].eq_ignore_ascii_case(name))
    };
    for (place, (event, needed)) in config.needs().enumerate() {
        let key = format!("events.{}.while_down", event.item);
        let mut zones = config.group.zones.iter();
        if let Some(zone) = zones.find(|it| loses(&needed.config, it) && !loses(config, it)) {
            let problem = format!(
                "only the needed group can lose {zone}; give this one a `zone_outage` there, and \
                 they lose it together"
            );
            context.warn(&key, problem);
        }
        let mut earlier = config.needs().take(place);
        if earlier.any(|(_, other)| other.name == needed.name && other.input != needed.input) {
            let problem = format!(
                "two needed groups are called `{}`, so they meet the same faults; give each its \
                 own `name`",
                needed.name
            );
            context.warn(&key, problem);
        }
    }
}
