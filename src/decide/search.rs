//! Tries settings on shared seeds, and names the few that deserve fresh ones.

use std::collections::BTreeSet;

use super::judge::{Judge, first_tied};
use super::pairing::extra_harm_s;
use super::space::{Identity, Setting, Space};
use super::summary::{Elimination, Standing};
use super::tester::{self, Candidate, Tester};
use super::trial::{Trial, affordable};
use crate::experiment::Halt;
use crate::metrics::Detail;
use crate::stats::FEWEST_NONZERO;

/// Beside the current setting.
pub(super) const FINALISTS: usize = 5;
/// Only a setting that plainly misses is dropped on fewer runs.
const FIRST_ROUND: u64 = 200;
/// The work that the opening grid may take for each of the scenario's runs, past the first round.
const BUDGET_A_RUN: u64 = 10_000;
/// Of all settings together, which bounds memory.
const MOST_RUNS_KEPT: u64 = 2_000_000;
/// Enough to halve the widest gap of a ladder down to nothing, with moves to spare.
const MOST_REFINEMENTS: usize = 12;

pub(super) struct Found {
    /// From the least disruptive, so the current setting is first.
    pub finalists: Vec<Candidate>,
    pub runs: u64,
}

struct Search<'a> {
    space: &'a Space,
    judge: Judge,
    tester: Tester<'a>,
    runs: u64,
    /// Those still in the running, from the least disruptive.
    candidates: Vec<Candidate>,
    tried: BTreeSet<Identity>,
}

/// For each setting that is not dropped early.
pub(super) fn runs(space: &Space, judge: Judge) -> u64 {
    let most = MOST_RUNS_KEPT / (space.opening.len() as u64).max(100);
    // With fewer, not even a setting that never misses would stand out as below the limit.
    let to_prove = judge.runs_to_prove().unwrap_or(0);
    space.scenario.runs().max(to_prove).min(most).max(FEWEST_NONZERO)
}

pub(super) fn search(space: &Space, tester: Tester) -> Result<Found, Halt> {
    let (judge, candidates, tried) = (tester.judge, Vec::new(), BTreeSet::new());
    let mut search = Search { space, judge, tester, runs: runs(space, judge), candidates, tried };
    let mut next = [std::slice::from_ref(&space.current), &space.opening].concat();
    for _ in 0..=MOST_REFINEMENTS {
        next.retain(|setting| search.tried.insert(setting.identity()));
        if next.is_empty() {
            break;
        }
        search.race(next)?;
        next = search.around_the_leaders();
    }
    search.candidates.iter().for_each(|candidate| tester.record(space, candidate));
    Ok(Found { runs: search.runs, finalists: search.finalists() })
}

impl Search<'_> {
    /// Doubles the runs round by round, and between rounds drops the settings that are clearly out.
    fn race(&mut self, settings: Vec<Setting>) -> Result<(), Halt> {
        let candidate = |setting| Candidate {
            trial: self.space.trial(&setting).only(Detail::Figures),
            setting,
        };
        let is_opening = self.candidates.is_empty();
        self.candidates.extend(settings.into_iter().map(candidate));
        self.candidates.sort_by_cached_key(|candidate| self.space.disruption(&candidate.setting));
        let mut runs = FIRST_ROUND.min(self.runs);
        loop {
            self.tester.extend(&mut self.candidates, runs)?;
            if is_opening && runs == FIRST_ROUND {
                let open = self.trials().into_iter().filter(|it| !self.tester.plainly_misses(it));
                let room = affordable(BUDGET_A_RUN * self.runs, open);
                self.runs = self.runs.min(room - room % 100).max(runs);
            }
            if runs == self.runs {
                return Ok(());
            }
            self.drop_the_beaten();
            runs = self.runs.min(2 * runs);
        }
    }

    fn drop_the_beaten(&mut self) {
        let trials = self.trials();
        let places = self.judge.places(&trials);
        let (leader, safest) = (first_tied(&places), first_tied(&self.judge.safest(&trials)));
        let spared = [0, safest, self.best_within_quota()];
        let is_beaten = |(index, trial): (usize, &&Trial)| {
            let differing = trial.runs().beside(trials[leader].runs()).filter(|(run, leader)| {
                extra_harm_s(run, leader) != 0.0 || run.charge != leader.charge
            });
            !spared.contains(&index)
                && trial.runs().count() < self.runs
                && places[index] != Elimination::Tied
                && differing.count() as u64 >= FEWEST_NONZERO
                && self.judge.standing(trial) != Standing::Unclear
        };
        let beaten: Vec<bool> = trials.iter().enumerate().map(is_beaten).collect();
        let mut beaten = beaten.into_iter();
        let dropped = self.candidates.extract_if(.., |_| beaten.next() == Some(true));
        dropped.for_each(|candidate| self.tester.record(self.space, &candidate));
    }

    /// The best if shares of misses are taken at their word; the best that is surely below the
    /// limit; the one with the least downtime; and the one that missed least, both of all and of
    /// the cheapest that may be below the limit.
    fn leaders(&self) -> [usize; 5] {
        let (judge, trials) = (self.judge, self.trials());
        let share = |index: usize| trials[index].runs().misses().share;
        let missed_least = |among: Vec<bool>| {
            let fewest = (0..trials.len()).filter(|it| among[*it]).map(share).fold(1.0, f64::min);
            first_tied(&judge.places_if(&trials, &|index| among[index] && share(index) == fewest))
        };
        let seemingly =
            first_tied(&judge.places_if(&trials, &|it| share(it) <= judge.goal.max_miss));
        let surely = first_tied(&judge.places(&trials));
        let is_proven = |index: usize| judge.standing(trials[index]) == Standing::Below;
        let surest = if is_proven(surely) { surely } else { missed_least(judge.eligible(&trials)) };

        let possibly =
            judge.places_if(&trials, &|it| judge.standing(trials[it]) != Standing::Above);
        let possibly: Vec<_> = possibly.into_iter().map(|it| it == Elimination::Tied).collect();
        let is_settled = (0..trials.len()).any(|index| possibly[index] && is_proven(index));
        let hopeful = if is_settled { surely } else { missed_least(possibly) };
        [seemingly, surely, first_tied(&judge.safest(&trials)), surest, hopeful]
    }

    fn around_the_leaders(&self) -> Vec<Setting> {
        let around = |(rank, leader): (usize, usize)| {
            self.space.around(&self.candidates[leader].setting, rank == 0, &self.tried)
        };
        let centres = self.leaders().into_iter().chain([self.best_within_quota()]);
        centres.enumerate().flat_map(around).collect()
    }

    /// Even if it falls short, one of its neighbours may do, and would then be preferred.
    fn best_within_quota(&self) -> usize {
        let fits = |index: &usize| self.space.new_quota(&self.candidates[*index].setting) == 0;
        self.best_of((0..self.candidates.len()).filter(fits)).unwrap_or(0)
    }

    /// None if they are all set aside from the start.
    fn best_of(&self, some: impl Iterator<Item = usize>) -> Option<usize> {
        let eligible = self.judge.eligible(&self.trials());
        let some: Vec<_> = some.filter(|index| eligible[*index]).collect();
        let trials: Vec<_> = some.iter().map(|index| &self.candidates[*index].trial).collect();
        (!some.is_empty()).then(|| some[first_tied(&self.judge.places(&trials))])
    }

    fn finalists(self) -> Vec<Candidate> {
        let mut chosen = BTreeSet::from_iter(self.leaders().into_iter().chain([0]));
        while chosen.len() <= FINALISTS
            && let Some(next) = self.runner_up(&chosen)
        {
            chosen.insert(next);
        }
        let candidates = self.candidates.into_iter().enumerate();
        candidates
            .filter(|(index, _)| chosen.contains(index))
            .map(|(_, candidate)| candidate)
            .collect()
    }

    /// The best of the rest. One that differs from a finalist only in its caps is no real
    /// alternative.
    fn runner_up(&self, chosen: &BTreeSet<usize>) -> Option<usize> {
        let core = |index: &usize| {
            let setting = &self.candidates[*index].setting;
            (setting.limits()[0], setting.limits()[1], &setting.others)
        };
        let is_new = |index: &usize| chosen.iter().all(|finalist| core(finalist) != core(index));
        self.best_of((0..self.candidates.len()).filter(is_new))
    }

    fn trials(&self) -> Vec<&Trial> {
        tester::trials(&self.candidates)
    }
}
