//! A set of changes, and the scenario that it makes of another.

use serde::{Serialize, Serializer};

use super::*;
use crate::model::{Config, ScaleScope};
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

    pub fn of(key: &'static Key, value: Value) -> Self {
        Self::default().with(key, value)
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.verbatim.is_empty()
    }

    /// With the changes of `later` on top.
    pub fn and(mut self, later: &Self) -> Self {
        self.verbatim.retain(|(key, _)| later.verbatim.iter().all(|it| it.0 != *key));
        self.verbatim.extend(later.verbatim.clone());
        later.changes.iter().fold(self, |design, it| design.with(it.key, it.value.clone()))
    }

    /// With what the service needs beside these changes to `config`, and none that changes nothing.
    pub fn completed(mut self, config: &Config) -> Self {
        let group = &config.group;
        let zones = match self.get(&ZONES) {
            Some(Value::Zones(zones)) => zones.len(),
            _ => group.zones.len(),
        } as u32;
        let count = |key: &Key| match self.get(key).cloned().or((key.read)(config)) {
            Some(Value::Count(count)) => count,
            _ => 0,
        };
        let [size, initial, floor, most] =
            [&SIZE, &INITIAL_SIZE, &MIN_ZONE_SIZE, &MAX_SIZE].map(count);
        // Groups that come from one definition have one size.
        let is_resized =
            [&ZONES, &SIZE, &MIN_ZONE_SIZE, &MAX_SIZE].iter().any(|it| self.get(it).is_some());
        let even = |count: u32| {
            Value::Count(if group.per_zone { count.next_multiple_of(zones) } else { count })
        };
        self = match group.auto_scale {
            _ if !is_resized => self,
            None => self.with(&SIZE, even(size)),
            Some(scale) => {
                let needs_each_zone = scale.scope == ScaleScope::Zonal
                    && scale.workload_target.is_none()
                    && !group.is_of_nodes();
                let initial = initial.max(zones * floor.max(needs_each_zone.into()));
                self.with(&INITIAL_SIZE, even(initial)).with(&MAX_SIZE, even(most.max(initial)))
            }
        };
        // Where several checks differ, one of them may have the value already.
        let has_several = |key: &Key| key.holder == Holder::Check && group.health_checks.len() > 1;
        self.changes
            .retain(|it| has_several(it.key) || (it.key.read)(config).as_ref() != Some(&it.value));
        self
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

impl FromIterator<(&'static Key, Value)> for Design {
    fn from_iter<I: IntoIterator<Item = (&'static Key, Value)>>(changes: I) -> Self {
        changes.into_iter().fold(Self::default(), |design, (key, value)| design.with(key, value))
    }
}

/// Each key with its value, as `--set` takes them.
impl Serialize for Design {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let changes = self.changes.iter().map(|it| (it.key.name.to_owned(), it.value.to_string()));
        serializer.collect_map(changes.chain(self.verbatim.clone()))
    }
}
