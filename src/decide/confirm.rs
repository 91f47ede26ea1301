//! Runs the finalists of a search on a fresh seed, and puts the recommended one first.

use super::gate::runs_to_place;
use super::judge::{Judge, first_tied};
use super::pairing::Pairing;
use super::space::Space;
use super::summary::{Elimination, Standing};
use super::tester::{Candidate, Tester, trials};
use super::trial::{MOST_RUNS, Trial, affordable};
use super::{Goal, forecast};
use crate::experiment::{Halt, Measure};
use crate::stats::{FEWEST_NONZERO, z_score};

/// The work that confirmation may take, unless the scenario's own `runs` take more.
const BUDGET: u64 = 12_000_000;
/// The most fresh runs for each of the scenario's: to tell finalists apart, and to show that one
/// which may keep the SLO does.
const MOST_GROWTH: [u64; 2] = [5, 20];

pub(super) struct Confirmed {
    pub candidate: Candidate,
    pub place: Elimination,
}

/// Takes the finalists from the least disruptive, so the current setting is first.
pub(super) fn confirm(
    space: &Space,
    pilots: Vec<Candidate>,
    tester: Tester,
) -> Result<Vec<Confirmed>, Halt> {
    let runs = fresh_runs(&trials(&pilots), tester, space.scenario.runs().max(FEWEST_NONZERO));
    let mut finalists: Vec<_> =
        pilots.into_iter().map(|it| Candidate::new(space, it.setting)).collect();
    tester.fresh().extend(&mut finalists, runs)?;
    finalists.iter().for_each(|finalist| tester.fresh().record(space, finalist));

    let places = final_places(&trials(&finalists), tester.judge);
    let each = finalists.into_iter().zip(places);
    let mut confirmed: Vec<_> =
        each.map(|(candidate, place)| Confirmed { candidate, place }).collect();
    let order = |it: &Confirmed| match it.place {
        Elimination::Tied => -1.0,
        Elimination::Harmful => f64::INFINITY,
        _ => it.candidate.trial.runs().mean(Measure::CHARGE.of),
    };
    confirmed.sort_by(|a, b| order(a).total_cmp(&order(b)));
    Ok(confirmed)
}

/// Fixed before the first fresh run, since stopping once a result looks good would bias it.
fn fresh_runs(pilots: &[&Trial], tester: Tester, asked: u64) -> u64 {
    let judge = tester.judge;
    let (Goal { max_miss, tolerance_s, .. }, confidence) = (judge.goal, judge.confidence);
    let leader = pilots[first_tied(&judge.places(pilots))];
    let is_out = |trial: &Trial| {
        let is_above = |trial| judge.standing(trial) == Standing::Above;
        trial.role.is_harmful || is_above(trial) && !is_above(leader)
    };
    let wanted = pilots.iter().filter(|trial| !is_out(trial)).map(|trial| {
        let deviation = Pairing::of(trial.runs(), leader.runs()).harm_s.differences.deviation();
        let to_resolve = (z_score(confidence) * deviation / tolerance_s).powi(2);
        let misses = trial.runs().misses();
        // The search picks lucky ones, so a hopeful one is taken to miss more than it did.
        let is_hopeful = judge.standing(trial) != Standing::Above;
        let chance = if is_hopeful { misses.upper_bound(0.9).min(max_miss) } else { misses.share };
        let to_place = runs_to_place(chance, max_miss, confidence);
        let [most, most_if_hopeful] = MOST_GROWTH.map(|growth| (growth * asked) as f64);
        to_resolve.min(most).max(to_place.min(if is_hopeful { most_if_hopeful } else { most }))
    });
    let wanted = forecast(wanted.fold(0.0, f64::max)).unwrap_or(MOST_RUNS);
    let open = pilots.iter().copied().filter(|trial| !tester.plainly_misses(trial));
    let room = affordable(BUDGET, open).min(MOST_RUNS);
    wanted.min(room - room % 100).max(asked).max(judge.runs_to_prove().unwrap_or(0))
}

/// The current setting, which is first, is not left merely because luck put it on the wrong side
/// of the limit: it must also miss more often than the setting that would replace it.
fn final_places(trials: &[&Trial], judge: Judge) -> Vec<Elimination> {
    let places = judge.places(trials);
    let is_below = |index: usize| judge.standing(trials[index]) == Standing::Below;
    let rival = first_tied(&places);
    let is_as_good = is_below(rival)
        && judge.standing(trials[0]) == Standing::Unclear
        && !judge.misses_more(trials[0], trials[rival]);
    if is_as_good {
        judge.places_if(trials, &|index| index == 0 || is_below(index))
    } else {
        places
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::experiment::Run;

    #[test]
    fn the_current_setting_is_not_left_for_one_that_was_only_luckier() {
        let missing =
            |misses| Trial::of((0..1000).map(|run| Run { missed: run < misses, ..Run::default() }));
        let judge = Judge {
            goal: Goal { max_miss: 0.05, tolerance_s: 10.0, max_rollout_s: None },
            confidence: 0.95,
        };
        assert_eq!(final_places(&[&missing(40), &missing(37)], judge), [Elimination::Tied; 2]);
        assert_eq!(
            final_places(&[&missing(40), &missing(20)], judge),
            [Elimination::NotBelowLimit, Elimination::Tied]
        );
    }
}
