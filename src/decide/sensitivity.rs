//! Whether a recommendation survives other values of the inputs that are guesses.

use super::guesses::Guess;
use super::judge::{Judge, first_tied};
use super::pairing::Pairing;
use super::regret::{self, JOINT_SETS};
use super::structure::Switch;
use super::summary::{Elimination, Standing};
use super::trial::{Runner, Trial, affordable};
use super::tuning::{Amount, End, Finalist, Input, Sensitivity, SensitivityResult};
use crate::experiment::{Halt, Measure};
use crate::metrics::Detail;
use crate::model::Config;
use crate::scenario::{Scenario, canonical_key};
use crate::stats::FEWEST_NONZERO;

/// The work that the finalists together may take for each run that is asked of them.
const BUDGET_A_RUN: u64 = 300;

/// Halvings of the way from the given value to an end at which the recommendation fails.
const HALVINGS: usize = 3;
/// While the recommendation keeps the SLO, another must save this share of the cost to be better.
const WORTH_A_FLIP: f64 = 0.02;
/// Enough to tell how heavy the runs are.
const PILOT_RUNS: u64 = 5;

#[derive(Clone, Copy)]
pub(super) struct Study<'a> {
    pub judge: Judge,
    pub runner: Runner<'a>,
    /// As they were confirmed, the recommended one first.
    pub finalists: &'a [&'a Trial],
    /// The scenario's, but at least `FEWEST_NONZERO`.
    pub runs: u64,
}

impl Study<'_> {
    /// Also fills in each finalist's regret. A key that was searched is a choice, not a guess.
    pub fn run(
        &self,
        scenarios: &[&Scenario],
        searched: &[String],
        finalists: &mut [Finalist],
    ) -> Result<Sensitivity, Halt> {
        let is_searched = |name: &str| {
            searched.iter().any(|key| canonical_key(key).starts_with(&canonical_key(name)))
        };
        let config = &self.finalists[0].config;
        let (mut guesses, mut switches) = (Guess::all(scenarios, config), Switch::all(config));
        guesses.retain(|guess| !is_searched(&guess.name));
        switches.retain(|switch| !is_searched(switch.name));

        let even = Self { runs: self.affordable_runs(&guesses, &switches)?, ..*self };
        let varied = guesses.iter().map(|guess| even.vary(guess));
        let inputs = varied.chain(switches.iter().map(|switch| even.switch(switch)));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let as_given_s = Some(even.try_out(Amount::Times(1.0), |_| {})?.downtime_s);
        let regrets = regret::worst(self, &guesses)?;
        finalists.iter_mut().zip(regrets).for_each(|(it, regret)| it.worst_regret_s = Some(regret));
        Ok(Sensitivity { reference: self.reference(), as_given_s, inputs, joint_sets: JOINT_SETS })
    }

    /// One number of runs for every input, so that their figures can be set side by side.
    fn affordable_runs(&self, guesses: &[Guess], switches: &[Switch]) -> Result<u64, Halt> {
        let at_end = |(guess, factor): (&Guess, f64)| {
            self.changed(|it| guess.apply(factor, &it.events.clone(), it))
        };
        let ends = guesses.iter().flat_map(|guess| guess.range.map(|factor| (guess, factor)));
        let switched = switches.iter().map(|switch| self.changed(switch.apply));
        let mut pilots: Vec<_> = ends.map(at_end).chain(switched).flatten().collect();
        self.runner.extend(pilots.iter_mut().collect(), PILOT_RUNS)?;
        let budget = BUDGET_A_RUN * self.runs * (pilots.len() / self.finalists.len()) as u64;
        Ok(affordable(budget, &pilots).clamp(FEWEST_NONZERO, self.runs))
    }

    /// Reruns the finalists, each with the same change to its config, as far as the budget allows.
    pub fn rerun(&self, runs: [u64; 2], change: impl Fn(&mut Config)) -> Result<Vec<Trial>, Halt> {
        self.runner.within(BUDGET_A_RUN * runs[1], runs, self.changed(change))
    }

    fn changed(&self, change: impl Fn(&mut Config)) -> Vec<Trial> {
        let changed = |trial: &&Trial| {
            let mut config = trial.config.clone();
            change(&mut config);
            Trial::new(config, trial.role).only(Detail::Figures)
        };
        self.finalists.iter().map(changed).collect()
    }

    /// The current setting or, if that is the recommended one, its rival with the least downtime.
    fn reference(&self) -> usize {
        let downtime = |index: &usize| self.finalists[*index].runs().mean(Measure::HARM.of);
        let rival = (1..self.finalists.len()).min_by(|a, b| downtime(a).total_cmp(&downtime(b)));
        self.other_current().or(rival).unwrap_or(0)
    }

    /// The current setting, unless it is the recommended one or is not studied.
    fn other_current(&self) -> Option<usize> {
        self.finalists.iter().position(|trial| trial.role.is_current).filter(|index| *index > 0)
    }

    fn switch(&self, switch: &Switch) -> Result<Input, Halt> {
        let word = |word: &str| Amount::Word(word.to_owned());
        let end = self.try_out(word(switch.other), switch.apply)?;
        Ok(Input { name: switch.name.to_owned(), given: word(switch.given), ends: vec![end] })
    }

    fn vary(&self, guess: &Guess) -> Result<Input, Halt> {
        let ends = guess.range.iter().map(|factor| self.go_to(guess, *factor));
        let ends = ends.collect::<Result<_, _>>()?;
        Ok(Input { name: guess.name.clone(), given: guess.value(1.0), ends })
    }

    /// Tries one end of a range and, if the recommendation fails there, looks for where that begins.
    fn go_to(&self, guess: &Guess, factor: f64) -> Result<End, Halt> {
        let at = |factor| {
            self.try_out(guess.value(factor), |config| {
                guess.apply(factor, &config.events.clone(), config)
            })
        };
        let mut end = at(factor)?;
        if end.fate != SensitivityResult::Holds {
            let (mut near, mut far) = (1.0, factor);
            for _ in 0..HALVINGS {
                let middle = f64::sqrt(near * far);
                let there = at(middle)?;
                if there.fate == end.fate { far = middle } else { near = middle }
            }
            end.from = Some(guess.value(far));
        }
        Ok(end)
    }

    fn try_out(&self, value: Amount, change: impl Fn(&mut Config)) -> Result<End, Halt> {
        let trials = self.rerun([self.runs; 2], change)?;
        let (fate, best) = self.fate(&trials.iter().collect::<Vec<_>>());
        let pairing = Pairing::of(trials[0].runs(), trials[self.reference()].runs());
        Ok(End {
            from: (fate != SensitivityResult::Holds).then(|| value.clone()),
            value,
            fate,
            best,
            runs: trials[0].runs().count(),
            downtime_s: pairing.harm_s.estimate(self.judge.confidence),
        })
    }

    /// These runs are fewer than confirmed it, so the recommendation has the benefit of the doubt.
    fn fate(&self, trials: &[&Trial]) -> (SensitivityResult, usize) {
        let standings: Vec<_> = trials.iter().map(|trial| self.judge.standing(trial)).collect();
        let will_do = |index: usize| match standings[index] {
            Standing::Unclear => index == 0,
            standing => standing == Standing::Below,
        };
        let places = self.judge.places_if(trials, &will_do);
        let was_above = self.judge.standing(self.finalists[0]) == Standing::Above;
        let charge = |index: usize| trials[index].runs().mean(Measure::CHARGE.of);
        let is_trifle =
            will_do(0) && charge(0) <= (1.0 + WORTH_A_FLIP) * charge(first_tied(&places));
        let current =
            self.other_current().filter(|it| will_do(*it) && places[*it] == Elimination::Tied);
        if let Some(current) = current {
            (SensitivityResult::Unneeded, current)
        } else if places[0] != Elimination::Tied && !is_trifle {
            (SensitivityResult::Flips, first_tied(&places))
        } else if standings[0] == Standing::Above && !was_above {
            (SensitivityResult::FallsShort, 0)
        } else {
            (SensitivityResult::Holds, 0)
        }
    }
}
