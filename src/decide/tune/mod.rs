//! Finds the cheapest setting that keeps the SLO, and says what that rests on. `search` is the
//! place to start reading.

mod answer;
mod confirm;
mod growth;
mod moves;
mod order;
mod race;
mod search;
mod space;
mod steps;
mod thirds;

use std::collections::BTreeSet;

use answer::Answer;
use race::TODAY;
pub(crate) use space::Space;

use super::summary::Standing;
use super::tuning::{Advice, Bound, Search, TargetDesign, Tuning};
use super::{Goal, TraceCommand};
use crate::experiment::{Halt, Progress};
use crate::lint;
use crate::scenario::{Scenario, percentage};

pub(crate) struct Request<'a> {
    pub goal: Goal,
    /// A setting that only saves money is to be recommended too.
    pub cheapest: bool,
    pub with_sensitivity: bool,
    /// Other values of `slo.target` to find a design for.
    pub targets: &'a [f64],
    pub reproduce: String,
    pub trace: TraceCommand,
    /// Is told which stage the work has reached.
    pub announce: &'a dyn Fn(&str),
}

/// Also gives the recommended scenario, under the SLO that it was held to.
pub(crate) fn tune(
    space: &Space,
    request: Request,
    progress: &dyn Progress,
) -> Result<(Tuning, Scenario), Halt> {
    let goal = request.goal;
    let answer = Answer::find(space, &request, progress)?;
    let (racer, best) = (&answer.racer, answer.best);
    let scenario = racer.trials[best].setting.scenario.clone();
    let finalists = answer.finalists(&request);
    let (ladder, steps) = steps::rungs(&answer);
    let demand_growth = match finalists[0].standing {
        Standing::Below => growth::growth(&scenario, goal.max_miss, progress)?,
        _ => None,
    };
    let sensitivity = thirds::sensitivity(&answer, &finalists[0].setup.drawn);
    let targets =
        request.targets.iter().map(|target| for_target(space, *target, &request, progress));
    let [old, new] = [&space.today, &scenario].map(|it| it.config().group.settings.max_unavailable);
    let tried = answer.tried();
    let tuning = Tuning {
        verdict: if best == TODAY { Advice::Keep } else { Advice::Change },
        recommended: finalists[0].setting.clone(),
        cheaper: answer.cheaper(),
        ladder,
        steps,
        max_miss: goal.max_miss,
        tolerance_s: goal.tolerance_s,
        max_rollout_s: goal.max_rollout_s,
        confidence: confirm::confidence(),
        search: Search {
            settings: BTreeSet::from_iter(tried.iter().map(|it| &it.changes)).len(),
            left_out: space.left_out(),
            bounds: bounds(space, space.new_vms_fail || racer.suffers_from_a_need(best)),
            seed: space.today.seed(),
            runs: racer.trials.iter().map(|it| it.runs().count()).max().unwrap_or(0),
        },
        rollouts_untested: new > old && finalists[0].setup.lacks_release,
        finalists,
        demand_growth,
        targets: targets.collect::<Result<_, _>>()?,
        sensitivity: sensitivity.filter(|_| request.with_sensitivity),
        lint: lint::findings(&scenario),
        paste: Default::default(),
        handover: None,
        about: super::about(&[&space.today, &scenario], request.reproduce.clone()),
        tried,
    };
    Ok((tuning, scenario))
}

fn for_target(
    space: &Space,
    target: f64,
    request: &Request,
    progress: &dyn Progress,
) -> Result<TargetDesign, Halt> {
    let key = if space.today.config().slo.requests_alone { "slo.requests" } else { "slo.target" };
    let today = space.today.with(&[(key, percentage(target))]).expect("any share is a target");
    let space = Space { today, states_slo: space.states_slo && request.cheapest, ..space.clone() };
    let answer = Answer::find(&space, request, progress)?;
    let mut design = answer.finalists(request).swap_remove(0);
    let changes = answer.racer.trials[answer.best].setting.design.assignments(&space.today);
    design.setting.retain(|key, _| changes.iter().any(|(changed, _)| changed == key));
    Ok(TargetDesign { target, design })
}

fn bounds(space: &Space, stays_small: bool) -> Vec<Bound> {
    let group = &space.today.config().group;
    let widest = match (space.limits_only, group.stateful) {
        (true, _) => Some(Bound::LimitsOnly),
        (_, true) => Some(Bound::Stateful),
        _ => (!stays_small).then(|| Bound::LargestSize(moves::largest_size(&space.today))),
    };
    let ties = space.today.placement().ties.iter().copied().map(Bound::Tie);
    let hand_made =
        group.balancer.filter(|it| it.hand_made_targets).map(|_| Bound::HandMadeTargets);
    widest.into_iter().chain(ties).chain(hand_made).collect()
}
