//! Finds the cheapest setting that keeps the SLO, and says what that rests on.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::confirm::{Confirmed, confirm};
use super::judge::Judge;
use super::pairing::Pairing;
use super::search::{FINALISTS, search};
use super::sensitivity::Study;
use super::space::{LIMITS, Space};
use super::summary::Standing;
use super::tester::{Candidate, Tester};
use super::trial::Runner;
use super::tuning::{
    Advice, Bound, Finalist, Search, Sensitivity, Stage, TargetDesign, Tuning, value_of,
};
use super::{Goal, TraceCommand, growth, ladder, redesign, remedy};
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Progress};
use crate::lint;
use crate::scenario::{Scenario, percentage};
use crate::stats::{FEWEST_NONZERO, joint_confidence};

/// A current setting whose runs are this much heavier than the recommended one's, as in a loop of
/// restarts, is not tried under other guesses.
const TOO_HEAVY: u64 = 10;

pub(crate) struct Request<'a> {
    pub goal: Goal,
    pub limits_only: bool,
    pub with_sensitivity: bool,
    /// Other values of `slo.target` to find a design for.
    pub targets: &'a [f64],
    pub reproduce: String,
    pub trace: TraceCommand,
    /// Is told which stage the work has reached.
    pub announce: &'a dyn Fn(&str),
}

/// The finalists on their fresh runs, the recommended one first.
struct Answer {
    space: Space,
    confirmed: Vec<Confirmed>,
    search_runs: u64,
}

/// Also gives the recommended scenario, under the SLO that it was held to.
pub(crate) fn tune(
    space: &Space,
    request: Request,
    progress: &dyn Progress,
) -> Result<(Tuning, Scenario), Halt> {
    let (goal, seed, log) = (request.goal, space.scenario.seed(), RefCell::new(Vec::new()));
    let judge = Judge { goal, confidence: joint_confidence(FINALISTS * (FINALISTS + 1) / 2) };
    let tester =
        Tester { judge, runner: Runner { seed, progress }, stage: Stage::Search, log: &log };

    let answer = answer(space, &request, tester)?;
    let (current, best) = (answer.current(), answer.best());
    let (ladder, steps) = ladder::ladder(&answer.space, [current, best], tester)?;
    let settings = BTreeSet::from_iter(log.borrow().iter().map(|it| it.changes.clone())).len();
    let keeps_slo = judge.standing(&best.trial) == Standing::Below;
    let demand_growth = if keeps_slo { growth::growth(best, tester)? } else { None };

    let mut finalists = answer.finalists(&request, tester);
    let variants: Vec<_> =
        answer.confirmed.iter().map(|it| answer.scenario(&it.candidate)).collect();
    let scenarios: Vec<&Scenario> = variants.iter().collect();
    (request.announce)("trying other guesses");
    let sensitivity = match request.with_sensitivity {
        true => Some(answer.sensitivity(&scenarios, &mut finalists, tester)?),
        false => None,
    };
    let targets = request.targets.iter().map(|target| for_target(space, *target, &request, tester));
    let targets = targets.collect::<Result<_, _>>()?;

    let raises_limit = best.setting.limits()[0] > current.setting.limits()[0];
    let tuning = Tuning {
        verdict: if best.trial.role.is_current { Advice::Keep } else { Advice::Change },
        recommended: finalists[0].setting.clone(),
        ladder,
        max_miss: goal.max_miss,
        tolerance_s: goal.tolerance_s,
        max_rollout_s: goal.max_rollout_s,
        confidence: judge.confidence,
        search: Search {
            settings,
            left_out: space.left_out.clone(),
            bounds: bounds(space, request.limits_only),
            seed,
            runs: answer.search_runs,
        },
        rollouts_untested: raises_limit && finalists[0].setup.lacks_release,
        finalists,
        demand_growth,
        targets,
        sensitivity,
        lint: lint::findings(&best.setting.config, true),
        paste: Default::default(),
        handover: None,
        about: super::about(&scenarios, request.reproduce),
        tried: log.take(),
        steps,
    };
    Ok((tuning, variants[0].clone()))
}

/// It starts with the four limits, and goes on only if they are not enough.
fn answer(space: &Space, request: &Request, tester: Tester) -> Result<Answer, Halt> {
    let (judge, announce) = (tester.judge, request.announce);
    let loop_remedy =
        if request.limits_only { None } else { redesign::loop_remedy(space, tester)? };
    if request.limits_only || space.guard.unavoidable.is_empty() && loop_remedy.is_none() {
        announce("searching the limits");
        let found = search(space, tester)?;
        let is_hopeful = |it: &Candidate| {
            !it.trial.role.is_harmful && judge.standing(&it.trial) != Standing::Above
        };
        if request.limits_only || found.finalists.iter().any(is_hopeful) {
            announce("confirming");
            let confirmed = confirm(space, found.finalists, tester)?;
            let best = &confirmed[0].candidate.trial;
            if request.limits_only
                || judge.standing(best) == Standing::Below && judge.fits_rollout(best)
            {
                return Ok(Answer { space: space.clone(), confirmed, search_runs: found.runs });
            }
        }
    }
    announce("trying other designs");
    let space = space.redesigned(&redesign::designs(space, loop_remedy, tester)?);
    announce("searching the limits");
    let found = search(&space, tester)?;
    announce("confirming");
    let confirmed = confirm(&space, found.finalists, tester)?;
    Ok(Answer { space, confirmed, search_runs: found.runs })
}

fn for_target(
    space: &Space,
    target: f64,
    request: &Request,
    tester: Tester,
) -> Result<TargetDesign, Halt> {
    let key = if space.current.config.slo.requests_alone { "slo.requests" } else { "slo.target" };
    let scenario = space.scenario.with(&[(key, percentage(target))]);
    let space = Space::new(&scenario.expect("any share is a target"), &space.requested);
    let answer = answer(&space.expect("the target makes no setting invalid"), request, tester)?;
    let mut design = answer.finalists(request, tester).swap_remove(0);
    let changes = answer.space.changes(&answer.best().setting);
    design.setting.retain(|key, _| changes.iter().any(|(changed, _)| changed == key));
    Ok(TargetDesign { target, design })
}

fn bounds(space: &Space, limits_only: bool) -> Vec<Bound> {
    let group = &space.current.config.group;
    let hand_made = group.balancer.is_some_and(|balancer| balancer.hand_made_targets);
    let widest = match (limits_only, group.stateful) {
        (true, _) => Bound::LimitsOnly,
        (_, true) => Bound::Stateful,
        _ => Bound::LargestSize(remedy::largest_size(group)),
    };
    [widest].into_iter().chain(hand_made.then_some(Bound::HandMadeTargets)).collect()
}

impl Answer {
    fn best(&self) -> &Candidate {
        &self.confirmed[0].candidate
    }

    fn current(&self) -> &Candidate {
        let mut all = self.confirmed.iter().map(|it| &it.candidate);
        all.find(|it| it.trial.role.is_current).expect("it is always a finalist")
    }

    fn scenario(&self, candidate: &Candidate) -> Scenario {
        let held = self.space.held(&self.space.changes(&candidate.setting));
        held.expect("only valid settings are searched").scenario
    }

    fn finalists(&self, request: &Request, tester: Tester) -> Vec<Finalist> {
        let (space, judge, seed) = (&self.space, tester.judge, tester.fresh().runner.seed);
        let requested = space.requested.iter().map(|axis| axis.key.as_str());
        let others = self.confirmed.iter().flat_map(|it| &it.candidate.setting.others);
        let keys = LIMITS.into_iter().chain(others.map(|(key, _)| key.as_str())).chain(requested);
        let now: serde_json::Map<_, _> =
            keys.map(|key| (key.to_owned(), value_of(&space.current_value(key)))).collect();

        let describe = |Confirmed { candidate, place }: &Confirmed| {
            let (changes, trial) = (space.changes(&candidate.setting), &candidate.trial);
            let mut setting = now.clone();
            setting.extend(changes.iter().map(|(key, value)| (key.clone(), value_of(value))));
            let held = space.held(&changes).map(|held| held.assignments).unwrap_or_default();
            let assignments = changes.iter().map(|(key, value)| format!("{key}={value}"));
            let trace = (request.trace)(&Vec::from_iter(assignments.chain(held)), seed);
            let [against_current, against_recommended] =
                [self.current(), self.best()].map(|other| {
                    Pairing::of(trial.runs(), other.trial.runs()).difference(judge.confidence)
                });
            let setup = Setup::new(&trial.config, seed, trial.runs().count(), trace);
            Finalist {
                setting,
                current: trial.role.is_current,
                harm: space.harm(&candidate.setting),
                place: *place,
                standing: judge.standing(trial),
                miss_at_most: trial.runs().misses().upper_bound(judge.confidence),
                against_current,
                against_recommended,
                worst_regret_s: None,
                outcome: trial.tally.clone().outcome(&setup),
                setup,
            }
        };
        self.confirmed.iter().map(describe).collect()
    }

    /// Also fills in each finalist's regret.
    fn sensitivity(
        &self,
        scenarios: &[&Scenario],
        finalists: &mut [Finalist],
        tester: Tester,
    ) -> Result<Sensitivity, Halt> {
        let mut trials: Vec<_> = self.confirmed.iter().map(|it| &it.candidate.trial).collect();
        let most_work = TOO_HEAVY * self.best().trial.work_per_run();
        trials.pop_if(|last| last.role.is_harmful && last.work_per_run() > most_work);
        let (judge, runner) = (tester.judge, tester.fresh().runner);
        let runs = self.space.scenario.runs().max(FEWEST_NONZERO);
        let varied: Vec<_> = self.space.requested.iter().map(|axis| axis.key.clone()).collect();
        Study { judge, runner, finalists: &trials, runs }.run(scenarios, &varied, finalists)
    }
}
