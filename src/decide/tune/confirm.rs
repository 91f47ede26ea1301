//! Runs the finalists on a fresh seed. Only these runs are reported, because the best of many
//! looks better than it is.

use std::collections::{BTreeMap, BTreeSet};

use super::order::Record;
use super::race::{Id, Racer};
use super::space::MOST_RUNS;
use crate::decide::forecast;
use crate::decide::gate::{runs_to_place, standing};
use crate::decide::pairing::{Pairing, side_by_side};
use crate::decide::summary::Standing;
use crate::experiment::{Halt, Job, Progress, Run, Tally};
use crate::metrics::Detail;
use crate::stats::{FEWEST_NONZERO, Proportion, joint_confidence};

/// How often the search may name a setting that the fresh runs then refute.
pub(super) const ATTEMPTS: u64 = 3;
/// A setting that is near the limit may get this many times the scenario's runs.
const MOST_GROWTH: u64 = 20;

/// Of each test, so that the verdicts of all attempts hold together at 95%.
pub(super) fn confidence() -> f64 {
    joint_confidence(ATTEMPTS as usize + 1)
}

pub(super) struct Fresh {
    pub seed: u64,
    pub max_miss: f64,
    pub tallies: BTreeMap<Id, Tally>,
    /// Each less each.
    pub pairings: BTreeMap<[Id; 2], Pairing>,
}

impl Fresh {
    /// Those in `claimed` get the runs that it takes to place them. The numbers are fixed before
    /// the first run, since stopping once a result looks good would bias it. `seen` is the
    /// share of misses in an earlier attempt.
    pub fn run(
        racer: &Racer,
        (claimed, others): (&[Id], &[Id]),
        (seed, max_miss, seen): (u64, f64, f64),
        progress: &dyn Progress,
    ) -> Result<Self, Halt> {
        let to_place =
            |chance| forecast(runs_to_place(chance, max_miss, confidence())).unwrap_or(MOST_RUNS);
        let fewest = Some(to_place(0.0)).filter(|runs| *runs < MOST_RUNS).unwrap_or(0);
        let asked = racer.space.today.runs().max(fewest).max(FEWEST_NONZERO);
        let most = MOST_RUNS.min(MOST_GROWTH * asked).max(asked);
        let ids = Vec::from_iter(BTreeSet::from_iter([claimed, others].concat()));
        let job = |id: &Id| {
            let trial = &racer.trials[*id];
            let job = |runs| Job::new(trial.setting.config(), seed, 0..runs);
            if trial.is_hopeless() {
                Job { detail: Detail::Search, ..job(FEWEST_NONZERO) }
            } else if claimed.contains(id) && racer.keeps_slo(*id) {
                // The search picks lucky ones, so they are taken to miss more than they did.
                let chance = trial.runs().misses().upper_bound(0.75).max(seen).min(max_miss);
                job(to_place(chance).clamp(asked, most))
            } else {
                job(asked)
            }
        };
        let (jobs, mut pairings) = (Vec::from_iter(ids.iter().map(job)), BTreeMap::new());
        let tallies = side_by_side(&jobs, progress, |places, own, other| {
            Pairing::add(pairings.entry(places.map(|it| ids[it])).or_default(), own, other);
        })?;
        Ok(Self { seed, max_miss, tallies: ids.into_iter().zip(tallies).collect(), pairings })
    }

    pub fn misses(&self, id: Id) -> Proportion {
        self.tallies[&id].runs.misses()
    }

    pub fn standing(&self, id: Id) -> Standing {
        standing(self.misses(id), self.max_miss, confidence())
    }

    pub fn record(&self, racer: &Racer, id: Id) -> Record {
        let tally = &self.tallies[&id];
        Record {
            is_worse_than_today: false,
            fits_rollout: racer.goal.fits_rollout(tally),
            keeps_slo: self.standing(id) == Standing::Below,
            misses: tally.runs.misses(),
            harm_s: tally.runs.mean(Run::harm_s),
            ..racer.record(id)
        }
    }
}
