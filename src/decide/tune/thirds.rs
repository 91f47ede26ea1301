//! Whether a recommendation holds where a guess is low, and where it is high. It takes no runs of
//! its own: the finalists are judged within each third of those that confirmed them.

use super::answer::Answer;
use super::race::{Id, TODAY};
use crate::decide::gate::standing;
use crate::decide::summary::Standing;
use crate::decide::tuning::{Amount, End, Input, Sensitivity, SensitivityResult};
use crate::experiment::misses_by_third;
use crate::model::{Guess, GuessUnit, Third};
use crate::stats::{CONFIDENCE, Paired, joint_confidence};

/// None if nothing is guessed.
pub(super) fn sensitivity(answer: &Answer, guesses: &[Guess]) -> Option<Sensitivity> {
    let (Answer { racer, fresh, .. }, best, finalists) = (answer, answer.best, answer.ids());
    let is_whole = |id: &Id| !racer.trials[*id].is_hopeless();
    let others = (1..finalists.len()).filter(|place| is_whole(&finalists[*place]));
    let reference = others.min_by_key(|place| finalists[*place] != TODAY).unwrap_or(0);
    let (runs, confidence) = (|id| &fresh.tallies[&id].runs, joint_confidence(2 * guesses.len()));
    let harm = |is_in: &dyn Fn(u64) -> bool| {
        let pairs =
            (0..).zip(runs(best).beside(runs(finalists[reference]))).filter(|it| is_in(it.0));
        Paired::from_iter(pairs.map(|(_, (a, b))| (a.harm_s(), b.harm_s()))).estimate(CONFIDENCE)
    };
    let end = |guess: &Guess, third: Third| {
        let misses = |id| misses_by_third(guess, fresh.seed, 0, runs(id))[third as usize];
        let is = |id, wanted| {
            misses(id).is_some_and(|it| standing(it, fresh.max_miss, confidence) == wanted)
        };
        let will_do = |id: &Id| {
            is(*id, Standing::Below) && racer.trials[*id].serious <= racer.trials[best].serious
        };
        let fails = is(best, Standing::Above) && fresh.standing(best) != Standing::Above;
        let is_needed =
            best == TODAY || fresh.standing(TODAY) == Standing::Below || !will_do(&TODAY);
        let (fate, place) = match finalists.iter().position(will_do) {
            Some(place) if fails => (SensitivityResult::Flips, place),
            None if fails => (SensitivityResult::FallsShort, 0),
            _ if is_needed => (SensitivityResult::Holds, 0),
            // Today's setting is the last.
            _ => (SensitivityResult::Unneeded, finalists.len() - 1),
        };
        let [least, most] = guess.ends(third);
        let [outer, inner] = if third == Third::Low { [least, most] } else { [most, least] };
        let missed_slo = misses(best)?;
        Some(End {
            value: amount(guess, outer),
            fate,
            best: place,
            from: (fate != SensitivityResult::Holds).then(|| amount(guess, inner)),
            runs: missed_slo.runs,
            missed_slo: Some(missed_slo),
            downtime_s: harm(&|run| guess.third(fresh.seed, run) == third),
        })
    };
    let input = |guess: &Guess| Input {
        name: guess.key.clone(),
        what: Some(guess.what.clone()),
        given: amount(guess, guess.range.usual),
        ends: [Third::Low, Third::High].into_iter().filter_map(|third| end(guess, third)).collect(),
    };
    let inputs = Vec::from_iter(guesses.iter().map(input));
    (!inputs.is_empty() && is_whole(&best)).then(|| Sensitivity {
        reference,
        as_given_s: Some(harm(&|_| true)),
        inputs,
    })
}

fn amount(guess: &Guess, value: f64) -> Amount {
    match guess.unit {
        GuessUnit::Seconds | GuessUnit::SecondsBetween => Amount::Seconds(value),
        GuessUnit::Share => Amount::Share(value),
        GuessUnit::Number | GuessUnit::Count => Amount::Number(value),
    }
}
