//! A sweep without its configs: all that it takes to divide its runs and to sum them up.
//!
//! The rows of a sweep are in one fixed order, combination by combination and run by run. A shard
//! is a stretch of that order, and an interrupted sweep has saved the start of its stretch.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Tally;
use super::grid::MOST_RUNS;
use super::rank::{Standing, criteria, standings};
use super::summary::{About, Axis, Combination, Ranked, RunSummary, Skipped, SweepSummary};
use crate::metrics::Figures;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub about: About,
    pub axes: Vec<Axis>,
    pub combinations: Vec<Combination>,
    pub skipped: Vec<Skipped>,
}

impl Plan {
    /// Whether a plan that was read from a file keeps the promises of one that was made here.
    pub fn is_sound(&self) -> bool {
        let is_sound = |it: &Combination| {
            (1..=MOST_RUNS).contains(&it.setup.runs) && it.values.len() == self.axes.len()
        };
        self.combinations.iter().all(is_sound) && (1..=MOST_RUNS).contains(&self.rows())
    }

    pub fn rows(&self) -> u64 {
        self.combinations.iter().map(|combination| combination.setup.runs).sum()
    }

    /// For each combination, those of its runs that lie in a stretch of the rows.
    pub fn runs_in(&self, rows: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        self.combinations.iter().scan(0, move |first, combination| {
            let (start, end) = (*first, *first + combination.setup.runs);
            *first = end;
            Some(rows.start.clamp(start, end) - start..rows.end.clamp(start, end) - start)
        })
    }

    /// The combination and the run of each row in a stretch.
    pub fn places(&self, rows: Range<u64>) -> impl Iterator<Item = (usize, u64)> {
        self.runs_in(rows).enumerate().flat_map(|(index, runs)| runs.map(move |run| (index, run)))
    }

    /// The keys of the guesses that any combination draws.
    pub fn guess_keys(&self) -> Vec<&str> {
        let guesses = self.combinations.iter().flat_map(|it| it.setup.drawn.iter());
        let mut seen = BTreeSet::new();
        guesses.map(|guess| guess.key.as_str()).filter(|key| seen.insert(*key)).collect()
    }

    /// An empty one for each combination.
    pub fn tallies(&self) -> Vec<Tally> {
        vec![Tally::default(); self.combinations.len()]
    }

    /// Of a plan that varies nothing.
    pub fn sum_up_run(mut self, mut tallies: Vec<Tally>) -> RunSummary {
        let setup = self.combinations.remove(0).setup;
        let (outcome, [downtime_spread, bad_request_spread]) =
            tallies.remove(0).outcome_and_spread(&setup);
        RunSummary { about: self.about, setup, outcome, downtime_spread, bad_request_spread }
    }

    /// Gives results that were saved earlier this plan's names and command lines, which decide none
    /// of them.
    pub fn relabel(self, mut summary: SweepSummary) -> SweepSummary {
        for (ranked, combination) in summary.combinations.iter_mut().zip(self.combinations) {
            for share in &mut ranked.outcome.causes {
                let event =
                    combination.setup.events.iter().find(|it| Some(it.number) == share.event);
                event.inspect(|event| share.cause = event.cause());
            }
            ranked.combination = combination;
        }
        SweepSummary { about: self.about, ..summary }
    }

    pub fn sum_up_sweep(self, tallies: Vec<Tally>) -> SweepSummary {
        let mut worst = Worst::new(&self);
        tallies.iter().enumerate().for_each(|(index, tally)| worst.consider(index, tally.worst()));
        let setups: Vec<_> = self.combinations.iter().map(|it| &it.setup).collect();
        let stores: Vec<_> = tallies.iter().map(|tally| &tally.runs).collect();
        let criteria = criteria(&setups, &stores);
        let standings = standings(&stores, criteria);
        let current_behind_on = worst.current.and_then(|current| standings[current].behind_on);
        let rank = |(standing, combination, tally): (Standing, Combination, Tally)| {
            let mut outcome = tally.outcome(&combination.setup);
            // A sweep may have thousands of combinations.
            outcome.guesses.retain(|guess| guess.matters || combination.current);
            Ranked { rank: standing.rank, outcome, combination }
        };
        SweepSummary {
            about: self.about,
            axes: self.axes,
            combinations: (standings, self.combinations, tallies)
                .into_par_iter()
                .map(rank)
                .collect(),
            current_behind_on,
            ranked_by: Some(criteria),
            skipped: self.skipped,
            featured: worst.place().map_or(0, |(combination, _)| combination),
        }
    }
}

/// Finds the run to draw: the worst of the current setting or, with none, of the whole sweep.
/// It owes nothing to the ranking, so the one shard that has this run also knows it as its worst.
pub(crate) struct Worst {
    current: Option<usize>,
    found: Option<(usize, Figures)>,
}

impl Worst {
    pub fn new(plan: &Plan) -> Self {
        Self { current: plan.combinations.iter().position(|it| it.current), found: None }
    }

    pub fn consider(&mut self, combination: usize, row: &Figures) {
        if self.current.is_none_or(|current| current == combination)
            && self.found.as_ref().is_none_or(|(_, worst)| row.badness() > worst.badness())
        {
            self.found = Some((combination, row.clone()));
        }
    }

    /// Its combination and its run.
    pub fn place(&self) -> Option<(usize, u64)> {
        self.found.as_ref().map(|(combination, row)| (*combination, row.run))
    }
}

/// One of `count` near-equal parts of a sweep, written `I/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Shard {
    /// Below `count`.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    const MOST: u64 = 100_000;

    pub fn rows(self, plan: &Plan) -> Range<u64> {
        let start = |index| plan.rows() * index / self.count;
        start(self.index)..start(self.index + 1)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |text: &str| text.trim().parse::<u64>().ok();
        match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
            Some((index, count @ 1..=Self::MOST)) if index < count => Ok(Self { index, count }),
            Some((_, count @ 1..=Self::MOST)) => {
                Err(format!("shards count from 0, so the last is {}/{count}", count - 1))
            }
            _ => Err(format!("expected I/N, such as 0/4, with N from 1 to {}", Self::MOST)),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
