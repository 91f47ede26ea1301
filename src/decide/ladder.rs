//! The recommendation as steps, in order of worth, with what each gains and costs.

use super::harm::serious;
use super::judge::Judge;
use super::pairing::Pairing;
use super::redesign::is_nearer;
use super::remedy::Remedy;
use super::space::Space;
use super::tester::{Candidate, Tester};
use super::trial::Trial;
use super::tuning::Rung;
use crate::change::Design;
use crate::experiment::{Halt, Measure};
use crate::scenario::KeyChange;

/// Enough to put the steps in order.
const ORDERING_RUNS: u64 = 300;

/// Each rung adds the change that gains most on top of those before it, and the limits come last.
/// A change that does harm without the next one shares its rung.
/// The order comes from the search's seed, and the figures from the fresh one.
pub(super) fn ladder(
    space: &Space,
    [current, best]: [&Candidate; 2],
    tester: Tester,
) -> Result<(Vec<Rung>, Vec<Design>), Halt> {
    let runs = best.trial.runs().count();
    let mut steps = vec![current.clone()];
    let mut left = best.setting.design.clone();
    let grows = left.iter().any(|remedy| matches!(remedy, Remedy::Size(_)));
    // VMs that are bought to fill new zones would look worthless without those zones.
    let comes_with_size = |remedy: &Remedy| {
        let size = current.setting.config.group.size as usize;
        grows && matches!(remedy, Remedy::Zones(count) if *count > size)
    };
    while !left.is_empty() {
        let is_taken = |remedy: &Remedy, next: &Remedy| {
            remedy == next
                || !left.contains(remedy)
                || comes_with_size(remedy) && matches!(next, Remedy::Size(_))
        };
        let step = |next: &Remedy| {
            let design = best.setting.design.iter().filter(|it| is_taken(it, next)).cloned();
            let setting = space.setting(&Vec::from_iter(design), current.setting.limits())?;
            Some(Candidate::new(space, setting))
        };
        let mut options: Vec<_> =
            left.iter().filter(|it| !comes_with_size(it)).filter_map(step).collect();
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
            let last = &steps[steps.len() - 1].trial;
            if !sets_back(&step[0].trial, last, tester.judge) {
                steps.extend(step);
            }
        }
    }
    steps.push(best.clone());
    let rungs = steps.array_windows().map(|[before, after]| rung(space, [before, after], tester));
    let designs =
        steps.array_windows().map(|[a, b]| Design::between(&a.setting.config, &b.setting.config));
    Ok(rungs.zip(designs).filter(|(rung, _)| !rung.changes.is_empty()).unzip())
}

/// It misses the SLO more often or, if no less often, does more harm.
fn sets_back(step: &Trial, before: &Trial, judge: Judge) -> bool {
    let [new, old] = [step, before].map(|trial| trial.runs().mean(Measure::HARM.of));
    judge.misses_more(step, before)
        || new > old + judge.goal.tolerance_s && !judge.misses_more(before, step)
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
    let found = serious(&before.setting.config).map(|finding| finding.rule);
    let mut fixes = Vec::from_iter(found.filter(|rule| !remaining.contains(rule)));
    fixes.dedup();
    Rung {
        changes: new.map(change).collect(),
        fixes,
        missed_slo: after.trial.runs().misses(),
        metrics: after.trial.tally.metrics(),
        against_previous: pairing.difference(tester.judge.confidence),
    }
}
