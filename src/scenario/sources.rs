//! The files that a scenario refers to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::Definition;
use super::demand::{self, DemandFile};
use super::error::{Origin, ScenarioError};
use super::history::{self, History};

use crate::model::{Event, Events, Needed};

/// Fetches files by their paths as a scenario writes them. Errors are whole messages.
pub(crate) trait Files: Send + Sync {
    fn text(&self, path: &str) -> Result<String, String>;
    fn definition(&self, from: &Reference) -> Result<Definition, String>;

    /// The group of a `while_down`, with these `KEY=VALUE`s.
    fn needed(&self, _from: &Reference, _changes: &[String]) -> Result<Needed, String> {
        Err(NO_FILES.to_owned())
    }
}

/// A scenario's `group.from` or `while_down`. The paths are relative to the scenario.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reference {
    pub path: String,
    pub group: Option<String>,
    pub var_files: Vec<String>,
}

/// For a scenario that has no folder to look in.
pub(crate) struct NoFiles;

const NO_FILES: &str = "a scenario that is parsed from text cannot refer to files";

impl Files for NoFiles {
    fn text(&self, _: &str) -> Result<String, String> {
        Err(NO_FILES.to_owned())
    }

    fn definition(&self, _: &Reference) -> Result<Definition, String> {
        Err(NO_FILES.to_owned())
    }
}

/// Reads each file once, however many combinations of a sweep use it.
pub(super) struct Sources {
    files: Box<dyn Files>,
    groups: Cache<Definition>,
    needed: Cache<Needed>,
    demands: Cache<DemandFile>,
    histories: Cache<History>,
    /// The long lists of events that are in use.
    replays: Mutex<Vec<Weak<Vec<Event>>>>,
}

impl Sources {
    pub fn new(files: impl Files + 'static) -> Self {
        Self {
            files: Box::new(files),
            groups: Cache::default(),
            needed: Cache::default(),
            demands: Cache::default(),
            histories: Cache::default(),
            replays: Mutex::default(),
        }
    }

    pub fn definition(
        &self,
        from: &Reference,
        origin: &Origin,
    ) -> Result<Arc<Definition>, ScenarioError> {
        self.groups.get(format!("{from:?}"), origin, || self.files.definition(from))
    }

    pub fn needed(
        &self,
        from: &Reference,
        changes: &[String],
        origin: &Origin,
    ) -> Result<Arc<Needed>, ScenarioError> {
        self.needed
            .get(format!("{from:?} {changes:?}"), origin, || self.files.needed(from, changes))
    }

    pub fn demand(
        &self,
        path: &str,
        series: Option<&str>,
        origin: &Origin,
    ) -> Result<Arc<DemandFile>, ScenarioError> {
        let read = || demand::read(path, &self.files.text(path)?, series);
        self.demands.get(format!("{series:?} of {path}"), origin, read)
    }

    pub fn history(&self, path: &str, origin: &Origin) -> Result<Arc<History>, ScenarioError> {
        self.histories.get(path.to_owned(), origin, || history::read(path, &self.files.text(path)?))
    }

    /// Gives the combinations of a sweep one copy of a replay.
    pub fn share(&self, mut events: Vec<Event>) -> Events {
        const LONG: usize = 100;
        if events.len() < LONG {
            return Events(events.into());
        }
        let mut lists = self.replays.lock().unwrap_or_else(PoisonError::into_inner);
        lists.retain(|list| list.strong_count() > 0);
        let is_same = |list: &Arc<Vec<Event>>| {
            **list == events && list.iter().zip(&events).all(|(a, b)| a.is_written_as(b))
        };
        Events(lists.iter().filter_map(Weak::upgrade).find(is_same).unwrap_or_else(|| {
            events.shrink_to_fit();
            let list = Arc::new(events);
            lists.push(Arc::downgrade(&list));
            list
        }))
    }
}

struct Cache<T>(Mutex<BTreeMap<String, Arc<T>>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Cache<T> {
    fn get(
        &self,
        key: String,
        origin: &Origin,
        read: impl FnOnce() -> Result<T, String>,
    ) -> Result<Arc<T>, ScenarioError> {
        let mut cache = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !cache.contains_key(&key) {
            let value = read().map_err(|cause| ScenarioError::in_file(cause, origin))?;
            cache.insert(key.clone(), Arc::new(value));
        }
        Ok(cache[&key].clone())
    }
}
