//! Finds the first moment at which a log does what no run of the model does.

use std::collections::{BTreeMap, BTreeSet};

use super::measures::move_of;
use super::ranges::slack;
use super::replay::Replay;
use super::step::Step;
use super::summary::{Difference, Parting, Phase};
use crate::experiment::Halt;
use crate::model::Millis;
use crate::model::time::{NEVER, SECOND, seconds};

/// The steps into each phase, in order. The VMs are alike, so it does not matter which one moved.
type Entries = BTreeMap<Phase, Vec<Step>>;

fn entries(steps: &[Step]) -> Entries {
    let mut entries = Entries::new();
    for (step, (_, to)) in steps.iter().filter_map(|step| Some((step, move_of(step)?))) {
        entries.entry(to).or_default().push(*step);
    }
    entries
}

pub(super) fn first(replay: Replay, runs: u64, names: &[String]) -> Result<Option<Parting>, Halt> {
    let incident = &replay.case.incident;
    let (runs, observed) =
        (replay.runs(runs, &(), |run| entries(&run.steps))?, entries(&incident.steps));
    let phases: BTreeSet<_> = runs.iter().chain([&observed]).flat_map(Entries::keys).collect();
    let margin =
        |time: Millis| slack(seconds(time.saturating_sub(incident.began()))) as Millis * SECOND;
    let differs = |phase: Phase, nth: usize| {
        let step = |entries: &Entries| entries.get(&phase)?.get(nth).copied();
        let times = || runs.iter().map(|run| step(run).map_or(NEVER, |step| step.at));
        let (earliest, latest) = (times().min()?, times().max()?);
        let (at, difference) = match step(&observed) {
            Some(step) if earliest == NEVER => (step.at, Difference::NeverInModel),
            Some(step) if step.at + margin(step.at) < earliest => {
                (step.at, Difference::Early { model_at_s: seconds(earliest) })
            }
            _ if latest == NEVER => return None,
            Some(step) if step.at > latest + margin(latest) => {
                (latest, Difference::Late { log_at_s: seconds(step.at) })
            }
            Some(_) => return None,
            None => (latest, Difference::NeverInLog),
        };
        let vm = step(&observed).map(|step| names[step.vm].clone());
        Some(Parting { at_s: seconds(at), phase, nth: nth + 1, vm, difference })
    };
    let known =
        phases.into_iter().filter(|&&it| it != Phase::Creating || !incident.hides_creations);
    let firsts = known.filter_map(|&phase| {
        (0..=observed.get(&phase).map_or(0, Vec::len)).find_map(|nth| differs(phase, nth))
    });
    Ok(firsts.min_by(|a, b| a.at_s.total_cmp(&b.at_s)))
}
