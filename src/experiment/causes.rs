//! The causes of a setting's runs, added up.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::summary::{CauseKind, CauseShare, ListedEvent};
use crate::change::{KEYS, Value};
use crate::metrics::{Ledger, Source};
use crate::model::Config;
use crate::sim::Stage;

/// The sums are integers, so that shards add up to the same as a whole sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CauseTotals(Ledger<Picos>);

/// Trillionths. In JSON they are text, as few readers keep so many digits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Picos(u128);

const PICOS_IN_ONE: f64 = 1e12;

impl AddAssign for Picos {
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.saturating_add(other.0);
    }
}

impl TryFrom<String> for Picos {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

impl From<Picos> for String {
    fn from(picos: Picos) -> Self {
        picos.0.to_string()
    }
}

impl CauseTotals {
    pub fn add(&mut self, run: &Ledger) {
        let picos = |value: f64| Picos((value * PICOS_IN_ONE + 0.5) as u128);
        for (source, stage, harm) in run.entries() {
            self.0.add((source, stage, harm.map(picos)));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.entries().for_each(|entry| self.0.add(entry));
    }

    /// The sources and stages that had some harm.
    pub fn charged(&self) -> impl Iterator<Item = (Source, Stage)> {
        self.0.entries().filter(|it| it.2 != [Picos(0); 3]).map(|it| (it.0, it.1))
    }

    /// The most downtime first, and then the most lost requests.
    pub(super) fn means(&self, runs: u64, events: &[ListedEvent]) -> Vec<CauseShare> {
        let mean = |total: Picos| total.0 as f64 / PICOS_IN_ONE / runs as f64;
        let share = |(source, stage, harm): (_, _, [Picos; 3])| {
            let (cause, event, kind) = identify(source, events)?;
            let [downtime_s, lost_requests, late_requests] = harm.map(mean);
            Some(CauseShare { cause, event, kind, stage, downtime_s, lost_requests, late_requests })
        };
        let mut shares: Vec<_> = self.0.entries().filter_map(share).collect();
        shares.sort_by(|a, b| {
            b.downtime_s.total_cmp(&a.downtime_s).then(b.lost_requests.total_cmp(&a.lost_requests))
        });
        shares
    }
}

/// By key. A deadline or a flag that is off holds nothing back, and is left out.
pub(super) fn governing_values(config: &Config) -> BTreeMap<String, String> {
    let keys = KEYS.iter().filter(|key| !key.governs.is_empty() && key.suits(config.group.kind));
    keys.filter_map(|key| match (key.read)(config)? {
        Value::Flag(false) => None,
        Value::Time(0) if key.governs.contains(&Stage::MissingDeadline) => None,
        value => Some((key.name.to_owned(), value.to_string())),
    })
    .collect()
}

/// A source's name, number and kind. Only an edited file has one that is not among the events.
pub(crate) fn identify(
    source: Source,
    events: &[ListedEvent],
) -> Option<(String, Option<u32>, CauseKind)> {
    let of = |kind: CauseKind| (kind.name().to_owned(), None, kind);
    Some(match source {
        Source::Expiry => of(CauseKind::Expiry),
        Source::Demand => of(CauseKind::Demand),
        Source::EmptyZone => of(CauseKind::EmptyZone),
        Source::Event(number) => {
            let event = &events[events.binary_search_by_key(&number, |it| it.number).ok()?];
            (event.cause(), Some(number), event.kind)
        }
    })
}
