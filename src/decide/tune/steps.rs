//! The recommendation as steps, in order of worth, with what each gains and costs.

use std::cmp::Ordering::Less;

use super::answer::Answer;
use super::confirm::{Fresh, confidence};
use super::moves;
use super::order::chance;
use super::race::{Id, Racer, TODAY};
use super::space::Space;
use crate::change::{Design, Key, LIMITS};
use crate::decide::tuning::Rung;
use crate::experiment::{Halt, Run};
use crate::lint;
use crate::scenario::KeyChange;

/// Enough to put the steps in order.
const ORDERING_RUNS: u64 = 240;

/// The settings on the way to `best`. Each adds the change that gains most on top of those before
/// it, and the limits come last.
pub(super) fn way_to(racer: &mut Racer, best: Id) -> Result<Vec<Id>, Halt> {
    let space = racer.space;
    let mut left = moves::parts(&racer.trials[best].setting.design, space.today.config());
    let has_limits =
        left.pop_if(|part| part.changes.iter().any(|it| LIMITS.contains(&it.key))).is_some();
    let (mut way, mut made) = (Vec::new(), Design::default());
    while left.len() > usize::from(!has_limits) {
        let allowed = |(place, part)| Some((place, space.allowed(&made.clone().and(part))?));
        let options = Vec::from_iter(left.iter().enumerate().filter_map(allowed));
        let (places, ids): (Vec<_>, Vec<_>) =
            options.into_iter().map(|(place, it)| (place, racer.enter(it))).unzip();
        racer.extend(&ids, ORDERING_RUNS.min(racer.most_runs()[0]))?;
        let harm = |id: &Id| {
            let runs = Vec::from_iter(racer.trials[*id].runs().iter().take(ORDERING_RUNS as usize));
            let mean = |of: fn(&Run) -> f64| runs.iter().map(of).sum::<f64>() / runs.len() as f64;
            (mean(|run| run.missed.into()), mean(|run| run.harm_s() + run.lost_s))
        };
        // What is left may be allowed only all together, as the last step.
        let first =
            places.into_iter().zip(ids).reduce(|a, b| if harm(&b.1) < harm(&a.1) { b } else { a });
        let Some((place, id)) = first else { break };
        made = made.and(&left.remove(place));
        way.push(id);
    }
    way.retain(|id| *id != best && !racer.trials[*id].is_hopeless());
    Ok(way)
}

/// A change that gains nothing without the next one, and ends no serious finding, is one step with
/// it. Gives each step's changes too.
pub(super) fn rungs(answer: &Answer) -> (Vec<Rung>, Vec<Design>) {
    let Answer { racer, fresh, way, .. } = answer;
    let (best, order, mut stops) = (answer.best, racer.order, vec![TODAY]);
    let gains = |after: Id, before: Id| {
        let pairing = &fresh.pairings[&[after, before]];
        let harms = [pairing.harm_s, pairing.lost_s].map(|it| it.differences.mean());
        let is_better =
            chance(&pairing.misses) == Less || harms.iter().any(|it| *it < -order.tolerance_s);
        (is_better || racer.trials[after].serious < racer.trials[before].serious)
            && !order.is_worse(pairing, true)
    };
    for &id in way {
        if gains(id, stops[stops.len() - 1]) {
            stops.push(id);
        }
    }
    while stops.len() > 1 && !gains(best, stops[stops.len() - 1]) {
        stops.pop();
    }
    stops.extend((best != TODAY).then_some(best));
    stops.array_windows().map(|&[before, after]| rung(racer, fresh, [before, after])).unzip()
}

fn rung(racer: &Racer, fresh: &Fresh, [before, after]: [Id; 2]) -> (Rung, Design) {
    let (space, [old, new]) = (racer.space, [before, after].map(|id| &racer.trials[id].setting));
    let done = old.design.assignments(&space.today);
    let assignments =
        new.design.assignments(&space.today).into_iter().filter(|it| !done.contains(it));
    let change = |(key, value): (String, String)| {
        let earlier = done.iter().find(|it| it.0 == key).map(|it| it.1.clone());
        let before = earlier.or_else(|| current_value(space, &key));
        KeyChange { before, key, after: Some(value) }
    };
    let remaining = lint::serious(&new.scenario);
    let mut fixes = lint::serious(&old.scenario);
    fixes.retain(|rule| !remaining.contains(rule));
    fixes.dedup();
    let mut design = new.design.clone();
    design.changes.retain(|it| !old.design.changes.contains(it));
    design.verbatim.retain(|it| !old.design.verbatim.contains(it));
    let (tally, has_means) = (&fresh.tallies[&after], !racer.trials[before].is_hopeless());
    let rung = Rung {
        changes: assignments.map(change).collect(),
        fixes,
        missed_slo: tally.runs.misses(),
        metrics: tally.metrics(),
        against_previous: has_means
            .then(|| fresh.pairings[&[after, before]].difference(confidence())),
    };
    (rung, design)
}

/// As `--set` takes it. None if it is left unset.
pub(super) fn current_value(space: &Space, name: &str) -> Option<String> {
    let key = Key::named(name).filter(|key| LIMITS.contains(key) || key.tuned.costs());
    let read = key.and_then(|key| (key.read)(space.today.config()));
    read.map(|value| value.to_string()).or_else(|| space.today.written(name))
}
