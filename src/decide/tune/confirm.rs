//! Runs the finalists on a fresh seed. Only these runs are reported, because the best of many
//! looks better than it is.

use super::order::Record;
use super::race::{Id, Racer};
use super::space::MOST_RUNS;
use crate::decide::forecast;
use crate::decide::gate::{runs_to_place, standing};
use crate::decide::pairing::{Pairing, side_by_side};
use crate::decide::summary::Standing;
use crate::experiment::{Halt, Job, Progress, Run, Tally};
use crate::metrics::Detail;
use crate::stats::{FEWEST_NONZERO, joint_confidence};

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
    pub ids: Vec<Id>,
    tallies: Vec<Tally>,
    /// Each less each.
    pairings: Vec<Vec<Pairing>>,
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
        let mut ids = [claimed, others].concat();
        ids.sort_unstable();
        ids.dedup();
        let job = |id: &Id| {
            let trial = &racer.trials[*id];
            let (runs, detail) = match trial.is_hopeless() {
                true => (FEWEST_NONZERO, Detail::Search),
                // The search picks lucky ones, so they are taken to miss more than they did.
                false if claimed.contains(id) && racer.keeps_slo(*id) => {
                    let chance = trial.runs().misses().upper_bound(0.75).max(seen).min(max_miss);
                    (
                        to_place(chance)
                            .clamp(asked, MOST_RUNS.min(MOST_GROWTH * asked).max(asked)),
                        Detail::Causes,
                    )
                }
                false => (asked, Detail::Causes),
            };
            Job { detail, ..Job::new(trial.setting.config(), seed, 0..runs) }
        };
        let mut pairings = Vec::from_iter(
            ids.iter().map(|_| Vec::from_iter(ids.iter().map(|_| Pairing::default()))),
        );
        let tallies =
            side_by_side(&Vec::from_iter(ids.iter().map(job)), progress, |[a, b], own, other| {
                pairings[a][b].add(own, other);
            })?;
        Ok(Self { seed, ids, tallies, pairings })
    }

    fn place(&self, id: Id) -> usize {
        self.ids.binary_search(&id).expect("it is a finalist")
    }

    pub fn tally(&self, id: Id) -> &Tally {
        &self.tallies[self.place(id)]
    }

    pub fn pairing(&self, a: Id, b: Id) -> &Pairing {
        &self.pairings[self.place(a)][self.place(b)]
    }

    pub fn standing(&self, id: Id, max_miss: f64) -> Standing {
        standing(self.tally(id).runs.misses(), max_miss, confidence())
    }

    pub fn record(&self, racer: &Racer, id: Id, max_miss: f64) -> Record {
        let tally = self.tally(id);
        Record {
            is_worse_than_today: false,
            fits_rollout: racer.goal.fits_rollout(tally),
            keeps_slo: self.standing(id, max_miss) == Standing::Below,
            misses: tally.runs.misses(),
            harm_s: tally.runs.mean(Run::harm_s),
            ..racer.record(id)
        }
    }
}
