//! Runs the settings that `tune` tries, and keeps a record of them.

use std::cell::RefCell;

use super::judge::Judge;
use super::space::{Setting, Space};
use super::summary::Standing;
use super::trial::{Runner, Trial};
use super::tuning::{Stage, Tried};
use crate::experiment::Halt;
use crate::stats::FEWEST_NONZERO;

/// The work that a setting which plainly misses may take while searching, and for its figures.
const PLAIN_MISS_BUDGETS: [u64; 2] = [10_000, 1_000_000];

#[derive(Clone)]
pub(super) struct Candidate {
    pub setting: Setting,
    pub trial: Trial,
}

impl Candidate {
    pub fn new(space: &Space, setting: Setting) -> Self {
        Self { trial: space.trial(&setting), setting }
    }
}

pub(super) fn trials(candidates: &[Candidate]) -> Vec<&Trial> {
    candidates.iter().map(|candidate| &candidate.trial).collect()
}

#[derive(Clone, Copy)]
pub(super) struct Tester<'a> {
    pub judge: Judge,
    pub runner: Runner<'a>,
    pub stage: Stage,
    pub log: &'a RefCell<Vec<Tried>>,
}

impl Tester<'_> {
    /// The same on the next seed, whose runs had no part in the search.
    pub fn fresh(self) -> Self {
        let runner = Runner { seed: self.runner.seed.wrapping_add(1), ..self.runner };
        Self { runner, stage: Stage::Confirmation, ..self }
    }

    /// Brings each up to `runs`, but one that plainly misses only as far as a small budget allows.
    pub fn extend(self, candidates: &mut [Candidate], runs: u64) -> Result<(), Halt> {
        let all = candidates.iter_mut().map(|candidate| &mut candidate.trial);
        self.runner.extend(all.collect(), runs.min(FEWEST_NONZERO))?;
        let all = candidates.iter_mut().map(|candidate| &mut candidate.trial);
        let (plain, rest): (Vec<_>, Vec<_>) = all.partition(|trial| self.plainly_misses(trial));
        let budget = PLAIN_MISS_BUDGETS[usize::from(self.stage == Stage::Confirmation)];
        for trial in plain {
            let runs = runs.min(budget / trial.work_per_run());
            self.runner.extend(vec![trial], runs)?;
        }
        self.runner.extend(rest, runs)
    }

    pub fn plainly_misses(self, trial: &Trial) -> bool {
        trial.runs().misses().share >= 0.5 && self.judge.standing(trial) == Standing::Above
    }

    /// Call it when a candidate has had all its runs.
    pub fn record(self, space: &Space, Candidate { setting, trial }: &Candidate) {
        self.log.borrow_mut().push(Tried {
            stage: self.stage,
            target: setting.config.slo.target,
            changes: space.changes(setting),
            missed_slo: trial.runs().misses(),
            metrics: trial.tally.metrics(),
        });
    }
}
