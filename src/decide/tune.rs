//! Confirms the finalists of a search on fresh seeds, and recommends one.

use super::gate::runs_to_place;
use super::judge::{Judge, first_tied};
use super::pairing::Pairing;
use super::search::{Candidate, FINALISTS, search};
use super::sensitivity::Study;
use super::space::Space;
use super::summary::{Advice, Elimination, Finalist, Paste, Search, Standing, Tuning};
use super::trial::{MOST_RUNS, Runner, Trial, affordable};
use super::{Goal, TraceCommand, forecast};
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Progress};
use crate::lint;
use crate::scenario::Scenario;
use crate::stats::{FEWEST_NONZERO, joint_confidence, z_score};

/// The work that confirmation may take, unless the scenario's own `runs` take more.
const BUDGET: u64 = 12_000_000;
/// The most fresh runs for each run of the search.
const MOST_GROWTH: u64 = 5;

pub(crate) struct Request<'a> {
    pub goal: Goal,
    pub with_sensitivity: bool,
    pub reproduce: String,
    pub trace: TraceCommand,
    /// Is told which stage the work has reached.
    pub announce: &'a dyn Fn(&str),
}

/// Also gives the recommended scenario, with the seed of its fresh runs.
pub(crate) fn tune(
    space: &Space,
    request: Request,
    progress: &dyn Progress,
) -> Result<(Tuning, Scenario), Halt> {
    let (goal, seed) = (request.goal, space.scenario.seed());
    let judge = Judge { goal, confidence: joint_confidence(FINALISTS * (FINALISTS + 1) / 2) };
    (request.announce)("searching");
    let found = search(space, judge, Runner { seed, progress })?;

    (request.announce)("confirming");
    let fresh = Runner { seed: seed.wrapping_add(1), progress };
    let asked = space.scenario.runs().max(FEWEST_NONZERO);
    let runs = fresh_runs(&found.finalists, judge, asked);
    let confirmed = confirm(found.finalists, judge, fresh, runs)?;
    let current = confirmed.iter().position(|it| it.is_current).expect("it is always a finalist");
    let describe = |it: &Confirmed| {
        let changes = space.changes(&it.candidate.setting);
        let changes = changes.iter().map(|(key, value)| format!("{key}={value}"));
        let held = space.scenario_of(&it.candidate.setting, fresh.seed).assignments;
        let changes: Vec<_> = changes.chain(held).collect();
        let trace = (request.trace)(&changes, fresh.seed);
        let setup = Setup::new(&it.candidate.trial.config, fresh.seed, runs, trace);
        it.finalist(space, judge, setup, [&confirmed[current], &confirmed[0]])
    };
    let mut finalists: Vec<_> = confirmed.iter().map(describe).collect();

    let variants =
        confirmed.iter().map(|it| space.scenario_of(&it.candidate.setting, fresh.seed).scenario);
    let variants: Vec<_> = variants.collect();
    let scenarios: Vec<&Scenario> = variants.iter().collect();
    let trials: Vec<_> = confirmed.iter().map(|it| &it.candidate.trial).collect();
    let study = Study { judge, runner: fresh, finalists: &trials, current, runs: asked };
    (request.announce)("trying other guesses");
    let sensitivity = match request.with_sensitivity {
        true => Some(study.run(&scenarios, &space.other_keys, &mut finalists)?),
        false => None,
    };

    let best = &confirmed[0].candidate.setting;
    let [new, old] = [0, current].map(|index| &finalists[index].setup);
    let rollouts_untested = new.lacks_release && new.max_unavailable > old.max_unavailable;
    let tuning = Tuning {
        verdict: if current == 0 { Advice::Keep } else { Advice::Change },
        recommended: space.describe(best),
        max_miss: goal.max_miss,
        tolerance_s: goal.tolerance_s,
        confidence: judge.confidence,
        search: Search {
            settings: found.settings,
            left_out: space.left_out.clone(),
            seed,
            runs: found.runs,
        },
        finalists,
        sensitivity,
        rollouts_untested,
        lint: lint::findings(&best.config, true),
        paste: Paste::default(),
        about: super::about(&scenarios, request.reproduce),
    };
    Ok((tuning, variants[0].clone()))
}

/// Fixed before the first fresh run, since stopping once a result looks good would bias it.
fn fresh_runs(pilots: &[Candidate], judge: Judge, asked: u64) -> u64 {
    let (Goal { max_miss, tolerance_s }, confidence) = (judge.goal, judge.confidence);
    let trials: Vec<_> = pilots.iter().map(|candidate| &candidate.trial).collect();
    let leader = trials[first_tied(&judge.places(&trials))];
    let wanted = trials.iter().map(|trial| {
        let deviation = Pairing::of(trial.runs(), leader.runs()).downtime_s.differences.deviation();
        let to_resolve = (z_score(confidence) * deviation / tolerance_s).powi(2);
        to_resolve.max(runs_to_place(trial.runs().misses().share, max_miss, confidence))
    });
    let wanted = forecast(wanted.fold(0.0, f64::max)).unwrap_or(MOST_RUNS);
    let room = affordable(BUDGET, trials).min(MOST_GROWTH * asked).min(MOST_RUNS);
    wanted.min(room - room % 100).max(asked).max(judge.runs_to_prove().unwrap_or(0))
}

struct Confirmed {
    candidate: Candidate,
    place: Elimination,
    is_current: bool,
}

/// Takes the finalists from the least disruptive, and returns them with the recommended one first.
fn confirm(
    mut candidates: Vec<Candidate>,
    judge: Judge,
    fresh: Runner,
    runs: u64,
) -> Result<Vec<Confirmed>, Halt> {
    candidates.iter_mut().for_each(|candidate| {
        candidate.trial = Trial::new(candidate.setting.config.clone(), candidate.trial.role)
    });
    fresh.extend(candidates.iter_mut().map(|candidate| &mut candidate.trial).collect(), runs)?;
    let places = final_places(
        &candidates.iter().map(|candidate| &candidate.trial).collect::<Vec<_>>(),
        judge,
    );

    let each = candidates.into_iter().zip(places).enumerate();
    let mut confirmed: Vec<_> = each
        .map(|(index, (candidate, place))| Confirmed { candidate, place, is_current: index == 0 })
        .collect();
    let order = |it: &Confirmed| match it.place {
        Elimination::Tied => -1.0,
        _ => it.candidate.trial.runs().mean(|run| run.charge),
    };
    confirmed.sort_by(|a, b| order(a).total_cmp(&order(b)));
    Ok(confirmed)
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

impl Confirmed {
    fn finalist(&self, space: &Space, judge: Judge, setup: Setup, others: [&Self; 2]) -> Finalist {
        let trial = &self.candidate.trial;
        let [against_current, against_recommended] = others.map(|other| {
            Pairing::of(trial.runs(), other.candidate.trial.runs()).difference(judge.confidence)
        });
        Finalist {
            setting: space.describe(&self.candidate.setting),
            current: self.is_current,
            harm: space.harm(&self.candidate.setting),
            place: self.place,
            standing: judge.standing(trial),
            miss_at_most: trial.runs().misses().upper_bound(judge.confidence),
            against_current,
            against_recommended,
            worst_regret_s: None,
            setup,
            outcome: trial.tally.clone().outcome(),
        }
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
        let judge = Judge { goal: Goal { max_miss: 0.05, tolerance_s: 10.0 }, confidence: 0.95 };
        assert_eq!(final_places(&[&missing(40), &missing(37)], judge), [Elimination::Tied; 2]);
        assert_eq!(
            final_places(&[&missing(40), &missing(20)], judge),
            [Elimination::NotBelowLimit, Elimination::Tied]
        );
    }
}
