//! The groups that a group needs: why they are down, and whether one does most of the harm.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::summary::{CauseShare, ListedEvent};
use crate::metrics::{Detail, Source, measure};
use crate::model::{Config, Needed};
use crate::sim::Simulator;

/// The main cause is that of the first runs, as they are made once more for it.
const MOST_RUNS: u64 = 1_000;

/// Part of `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NeededGroup {
    /// The name of the event that has `while_down`.
    pub cause: String,
    /// The words that give the group to a command.
    pub input: String,
    /// Of its own downtime, if it had any.
    pub main_cause: Option<MainCause>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct MainCause {
    pub source: Source,
    /// If it is events: their name, or their sort.
    pub events: Option<String>,
    pub share: f64,
}

impl NeededGroup {
    pub fn all(config: &Config, seed: u64, runs: u64) -> Vec<Self> {
        let groups = config.needs().map(|(event, needed)| Self {
            cause: event.label.name.clone().unwrap_or_default(),
            input: needed.input.clone(),
            main_cause: main_cause(&Simulator::new(config), needed, seed, runs),
        });
        let mut groups = Vec::from_iter(groups);
        groups.dedup();
        groups
    }
}

fn subject(event: &ListedEvent) -> &str {
    event.name.as_ref().unwrap_or(&event.what)
}

fn main_cause(outer: &Simulator, needed: &Needed, seed: u64, runs: u64) -> Option<MainCause> {
    // A run that cannot end is reported when it is made in earnest.
    let ledgers = (0..runs.min(MOST_RUNS)).into_par_iter().map(|run| {
        let (simulator, seed) = outer.of_needed(needed, seed, run);
        Some(measure(&simulator, seed, run, Detail::Causes).ok()?.causes)
    });
    let (ledgers, events) =
        (ledgers.collect::<Option<Vec<_>>>()?, ListedEvent::all(&needed.config));
    let mut totals = BTreeMap::new();
    for (source, _, [downtime, ..]) in ledgers.iter().flat_map(|it| it.entries()) {
        let sort = match source {
            // The outages of the outer group's zones are not among the events.
            Source::Event(number) => {
                Ok(events.iter().find(|it| it.number == number).map_or("lost zones", subject))
            }
            other => Err(other),
        };
        totals.entry(sort).or_insert((source, 0.0)).1 += downtime;
    }
    let whole: f64 = totals.values().map(|it| it.1).sum();
    let (sort, (source, most)) =
        totals.into_iter().max_by(|a, b| f64::total_cmp(&a.1.1, &b.1.1))?;
    let events = sort.ok().map(str::to_owned);
    (whole > 0.0).then_some(MainCause { source, events, share: most / whole })
}

/// The name or the sort of the events that do the most harm, unless something else does.
pub(crate) fn leading_events<'a>(
    requests_alone: bool,
    events: &'a [ListedEvent],
    shares: &[CauseShare],
) -> Option<&'a str> {
    let by_requests = requests_alone || shares.iter().all(|it| it.downtime_s == 0.0);
    let mut totals = BTreeMap::<_, f64>::new();
    for share in shares {
        let event = events.iter().find(|it| Some(it.number) == share.event);
        let harm = if by_requests { share.bad_requests() } else { share.downtime_s };
        *totals.entry(event.map(subject).ok_or(share.kind.name())).or_default() += harm;
    }
    totals.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?.0.ok()
}
