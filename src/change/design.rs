//! A set of changes, and the scenario that it makes of another.

use super::{CHECK_SEES, HEALTH_CHECK, KEYS, Key, Value, ZONES};
use crate::model::Config;
use crate::scenario::{Scenario, ScenarioError};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub key: &'static Key,
    pub value: Value,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Design {
    /// At most one for a key, in the order of `KEYS`.
    pub changes: Vec<Change>,
    /// What `--vary` gave for keys that are no setting of a definition, as it was typed.
    pub verbatim: Vec<(String, String)>,
}

impl Design {
    /// The settings in which `after` differs. A new check is one change, not one for each number.
    pub fn between(before: &Config, after: &Config) -> Self {
        let had_check = !before.group.health_checks.is_empty();
        let change = |key: &&'static Key| {
            let (old, new) = ((key.read)(before), (key.read)(after)?);
            let differs =
                if **key == HEALTH_CHECK { !had_check } else { old.is_some_and(|old| old != new) };
            differs.then_some(Change { key, value: new })
        };
        Self { changes: KEYS.iter().filter_map(change).collect(), verbatim: Vec::new() }
    }

    pub fn with(mut self, key: &'static Key, value: Value) -> Self {
        self.changes.retain(|change| change.key != key);
        self.changes.push(Change { key, value });
        self.changes.sort_by_key(|change| KEYS.iter().position(|key| *key == change.key));
        self
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.changes.iter().find(|change| change.key == key).map(|change| &change.value)
    }

    /// Each key and value as `--set` takes them for this scenario.
    pub fn assignments(&self, scenario: &Scenario) -> Vec<(String, String)> {
        let group = &scenario.config().group;
        let assignment = |Change { key, value }: &Change| {
            let name = match key.alias {
                Some(alias) if scenario.written(alias).is_some() => alias,
                _ if **key == CHECK_SEES && group.health_checks.len() > 1 => "health_check.0.sees",
                _ => key.name,
            };
            (name.to_owned(), value.to_string())
        };
        let events = match self.get(&ZONES) {
            Some(Value::Zones(zones)) => scenario.events_in(zones),
            _ => None,
        };
        let events = events.map(|events| ("events".to_owned(), events));
        self.changes.iter().map(assignment).chain(events).chain(self.verbatim.clone()).collect()
    }

    pub fn apply(&self, scenario: &Scenario) -> Result<Scenario, ScenarioError> {
        scenario.with(&self.assignments(scenario))
    }
}
