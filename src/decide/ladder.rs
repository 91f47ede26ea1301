//! The recommendation as steps, in order of worth, with what each gains and costs.

use super::harm::serious;
use super::pairing::Pairing;
use super::redesign::is_nearer;
use super::remedy::Remedy;
use super::space::Space;
use super::tester::{Candidate, Tester};
use super::tuning::Rung;
use crate::experiment::Halt;
use crate::scenario::KeyChange;

/// Enough to put the steps in order.
const ORDERING_RUNS: u64 = 300;

/// Each rung adds the change that gains most on top of those before it, and the limits come last.
/// The order comes from the search's seed, and the figures from the fresh one.
pub(super) fn ladder(
    space: &Space,
    [current, best]: [&Candidate; 2],
    tester: Tester,
) -> Result<Vec<Rung>, Halt> {
    let runs = best.trial.runs().count();
    let mut steps = vec![current.clone()];
    let mut left = best.setting.design.clone();
    while !left.is_empty() {
        let is_taken = |remedy: &Remedy, next: &Remedy| remedy == next || !left.contains(remedy);
        let step = |next: &Remedy| {
            let design = best.setting.design.iter().filter(|it| is_taken(it, next)).cloned();
            let setting = space.setting(&Vec::from_iter(design), current.setting.limits())?;
            Some(Candidate::new(space, setting))
        };
        let mut options: Vec<_> = left.iter().filter_map(step).collect();
        if options.len() > 1 {
            tester.extend(&mut options, ORDERING_RUNS.min(runs))?;
            options.iter().for_each(|option| tester.record(space, option));
        }
        let nearest =
            |a: Candidate, b: Candidate| if is_nearer(&b.trial, &a.trial) { b } else { a };
        // What is left may be valid only all together, as the last rung.
        let Some(Candidate { setting, .. }) = options.into_iter().reduce(nearest) else { break };
        left.retain(|remedy| !setting.design.contains(remedy));
        if setting.identity() != best.setting.identity() {
            let mut step = [Candidate::new(space, setting)];
            tester.fresh().extend(&mut step, runs)?;
            tester.fresh().record(space, &step[0]);
            steps.extend(step);
        }
    }
    steps.push(best.clone());
    let rungs = steps.array_windows().map(|[before, after]| rung(space, [before, after], tester));
    Ok(rungs.filter(|rung| !rung.changes.is_empty()).collect())
}

fn rung(space: &Space, [before, after]: [&Candidate; 2], tester: Tester) -> Rung {
    let done = space.changes(&before.setting);
    let new = space.changes(&after.setting).into_iter().filter(|change| !done.contains(change));
    let change = |(key, value): (String, String)| {
        let earlier = done.iter().find(|(it, _)| *it == key).map(|(_, value)| value.clone());
        let before = earlier.or(Some(space.current_value(&key))).filter(|value| value != "null");
        KeyChange { key, before, after: Some(value) }
    };
    let remaining: Vec<_> = serious(&after.setting.config).map(|finding| finding.rule).collect();
    let pairing = Pairing::of(after.trial.runs(), before.trial.runs());
    Rung {
        changes: new.map(change).collect(),
        fixes: serious(&before.setting.config)
            .map(|it| it.rule)
            .filter(|it| !remaining.contains(it))
            .collect(),
        missed_slo: after.trial.runs().misses(),
        metrics: after.trial.tally.metrics(),
        against_previous: pairing.difference(tester.judge.confidence),
    }
}
