//! A group that another needs.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;

use super::{Config, Event, Millis, Trigger};

/// All the settings that are compared share one of these, and so its runs.
#[derive(Debug, Serialize)]
pub(crate) struct Needed {
    /// Names its random streams, so that it does not meet the faults of any other group.
    pub name: String,
    /// The words that give it to a command.
    #[serde(skip)]
    pub input: String,
    /// It has the duration of the group that needs it.
    pub config: Config,
    #[serde(skip)]
    known: Mutex<Known>,
}

/// When a group was down in one run.
#[derive(Debug, Default)]
pub(crate) struct Downtime {
    pub spells: Vec<(Millis, Millis)>,
    /// The work that the run took.
    pub events: u64,
}

#[derive(Debug, Default)]
struct Known {
    runs: BTreeMap<u64, Arc<Downtime>>,
    bytes: usize,
}

impl Needed {
    /// Any further run is made again for each setting.
    const MOST_BYTES: usize = 64 << 20;

    pub fn new(name: String, input: String, config: Config) -> Self {
        Self { name, input, config, known: Mutex::default() }
    }

    /// Makes a run only once. `key` stands for all that decides it.
    pub fn downtime<E>(
        &self,
        key: u64,
        simulate: impl FnOnce() -> Result<Downtime, E>,
    ) -> Result<Arc<Downtime>, E> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(downtime) = known().runs.get(&key) {
            return Ok(downtime.clone());
        }
        let (downtime, mut known) = (Arc::new(simulate()?), known());
        if known.bytes < Self::MOST_BYTES {
            known.bytes += 100 + size_of_val(&downtime.spells[..]);
            known.runs.insert(key, downtime.clone());
        }
        Ok(downtime)
    }
}

impl PartialEq for Needed {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.name == other.name && self.config == other.config
    }
}

impl PartialOrd for Needed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.name.cmp(&other.name)).filter(|order| order.is_ne() || self == other)
    }
}

impl Config {
    /// The events that have `while_down`, each with its group.
    pub fn needs(&self) -> impl Iterator<Item = (&Event, &Needed)> {
        self.events.iter().filter_map(|event| match &event.trigger {
            Trigger::WhileDown(needed) => Some((event, &**needed)),
            _ => None,
        })
    }
}
