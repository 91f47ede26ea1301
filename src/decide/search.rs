//! Tries settings on shared seeds, and names the few that deserve fresh ones.

use std::collections::BTreeSet;

use super::judge::{Judge, first_tied};
use super::pairing::extra_downtime_s;
use super::space::{Identity, Setting, Space};
use super::summary::{Elimination, Standing};
use super::trial::{Runner, Trial, affordable};
use crate::experiment::Halt;
use crate::stats::FEWEST_NONZERO;

/// Beside the current setting.
pub(super) const FINALISTS: usize = 5;
/// No setting is dropped on fewer runs.
const FIRST_ROUND: u64 = 200;
/// The work that the opening grid may take for each of the scenario's runs, past the first round.
const BUDGET_A_RUN: u64 = 10_000;
/// Of all settings together, which bounds memory.
const MOST_RUNS_KEPT: u64 = 2_000_000;
/// Enough to halve the widest gap of a ladder down to nothing, with moves to spare.
const MOST_REFINEMENTS: usize = 12;

pub(super) struct Candidate {
    pub setting: Setting,
    pub trial: Trial,
}

pub(super) struct Found {
    /// From the least disruptive, so the current setting is first.
    pub finalists: Vec<Candidate>,
    pub settings: usize,
    pub runs: u64,
}

struct Search<'a> {
    space: &'a Space,
    judge: Judge,
    runner: Runner<'a>,
    runs: u64,
    /// Those still in the running, from the least disruptive.
    candidates: Vec<Candidate>,
    tried: BTreeSet<Identity>,
}

pub(super) fn search(space: &Space, judge: Judge, runner: Runner) -> Result<Found, Halt> {
    let most = MOST_RUNS_KEPT / (space.opening.len() as u64).max(100);
    // With fewer, not even a setting that never misses would stand out as below the limit.
    let to_prove = judge.runs_to_prove().unwrap_or(0);
    let runs = space.scenario.runs().max(to_prove).min(most).max(FEWEST_NONZERO);
    let mut search =
        Search { space, judge, runner, runs, candidates: Vec::new(), tried: BTreeSet::new() };
    let mut next = [std::slice::from_ref(&space.current), &space.opening].concat();
    for _ in 0..=MOST_REFINEMENTS {
        next.retain(|setting| search.tried.insert(setting.identity()));
        if next.is_empty() {
            break;
        }
        search.race(next)?;
        next = search.around_the_leaders();
    }
    Ok(Found { settings: search.tried.len(), runs, finalists: search.finalists() })
}

impl Search<'_> {
    /// Doubles the runs round by round, and between rounds drops the settings that are clearly out.
    fn race(&mut self, settings: Vec<Setting>) -> Result<(), Halt> {
        let candidate = |setting: Setting| Candidate { trial: self.space.trial(&setting), setting };
        let is_opening = self.candidates.is_empty();
        self.candidates.extend(settings.into_iter().map(candidate));
        self.candidates.sort_by_cached_key(|candidate| self.space.disruption(&candidate.setting));
        let mut runs = FIRST_ROUND.min(self.runs);
        loop {
            let trials = self.candidates.iter_mut().map(|candidate| &mut candidate.trial).collect();
            self.runner.extend(trials, runs)?;
            if is_opening && runs == FIRST_ROUND {
                let room = affordable(BUDGET_A_RUN * self.runs, self.trials());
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
                extra_downtime_s(run, leader) != 0.0 || run.charge != leader.charge
            });
            !spared.contains(&index)
                && trial.runs().count() < self.runs
                && places[index] != Elimination::Tied
                && differing.count() as u64 >= FEWEST_NONZERO
                && self.judge.standing(trial) != Standing::Unclear
        };
        let beaten: Vec<bool> = trials.iter().enumerate().map(is_beaten).collect();
        let mut beaten = beaten.into_iter();
        self.candidates.retain(|_| beaten.next() == Some(false));
    }

    /// The best if shares of misses are taken at their word, the best that is surely below the
    /// limit, the one with the least downtime, and the best of those that missed least.
    fn leaders(&self) -> [usize; 4] {
        let (judge, trials) = (self.judge, self.trials());
        let seems_to_do = |index: usize| trials[index].runs().misses().share <= judge.goal.max_miss;
        let harmless = trials.iter().filter(|trial| !trial.role.is_harmful);
        let fewest = harmless.map(|trial| trial.runs().misses().share).fold(1.0, f64::min);
        let surest =
            judge.places_if(&trials, &|index| trials[index].runs().misses().share == fewest);
        let surely = judge.places(&trials);
        let is_proven = judge.standing(trials[first_tied(&surely)]) == Standing::Below;
        let surest = if is_proven { surely.clone() } else { surest };
        [judge.places_if(&trials, &seems_to_do), surely, judge.safest(&trials), surest]
            .map(|places| first_tied(&places))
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
        self.candidates.iter().map(|candidate| &candidate.trial).collect()
    }
}
