//! The lanes of an incident in the log, and of a typical run of the model.

use super::FEWEST_RUNS;
use super::replay::Replay;
use super::step::{State, Step, levels};
use super::summary::{Measure, Picture, Side};
use crate::experiment::Halt;
use crate::metrics::replay::{Curve, Lane, MOST_LANES, VmState, record_period};
use crate::model::Millis;
use crate::model::time::SECOND;

pub(super) fn picture(replay: Replay, names: &[String]) -> Result<Picture, Halt> {
    let (incident, size) = (&replay.case.incident, replay.config.group.size);
    let lengths = replay.runs(FEWEST_RUNS, &(), |run| run.measures.get(Measure::UntilWhole))?;
    let mut by_length: Vec<_> = (0..FEWEST_RUNS).collect();
    by_length.sort_by(|&a, &b| lengths[a as usize].total_cmp(&lengths[b as usize]));
    let run = by_length[by_length.len() / 2];
    let steps = replay.run(run)?.steps;

    let ended = steps.last().map_or(0, |step| step.at).max(incident.ended());
    let margin = ((ended - incident.began()) / 16).max(5 * SECOND);
    let from = incident.began().saturating_sub(margin);
    let to = (ended + margin).min(replay.horizon());
    let recorded = record_period(from..to, &replay.simulator(run), replay.seed, run);
    let recorded = recorded.map_err(|cause| Halt::Runaway { job: 0, cause })?;

    let seen = in_order(&incident.steps);
    let lane = |&vm: &usize| (names[vm].clone(), lane_of(vm, &incident.steps, from));
    let log = Side {
        healthy: healthy(&incident.steps, size, from),
        lanes: seen.iter().take(MOST_LANES).map(lane).collect(),
        vms: seen.len(),
    };
    let predicted = named(replay, run, &steps, names);
    let lane = |(vm, name): &(usize, String)| {
        Some((name.clone(), recorded.lanes.iter().find(|lane| lane.vm as usize == *vm)?.clone()))
    };
    let lanes = predicted.iter().filter_map(lane).collect();
    let model = Side { healthy: healthy(&steps, size, from), lanes, vms: predicted.len() };
    Ok(Picture { from, to: recorded.levels.to, log, model, notes: recorded.notes })
}

/// The VMs that take a step: those that were there, and then the new ones, each by its first step.
fn in_order(steps: &[Step]) -> Vec<usize> {
    let mut firsts: Vec<&Step> = Vec::new();
    for step in steps {
        if firsts.iter().all(|first| first.vm != step.vm) {
            firsts.push(step);
        }
    }
    firsts.sort_by_key(|first| !first.before.exists());
    firsts.iter().map(|first| first.vm).collect()
}

/// The model's VMs in the order of the log's. One that a fault hit has the name of the real one.
/// In a rollout the others take the names that are left.
fn named(replay: Replay, run: u64, steps: &[Step], names: &[String]) -> Vec<(usize, String)> {
    let (case, slots) = (replay.case, replay.slots(run));
    let (places, observed) = (&case.faults.places, &case.incident.steps);
    let seen = in_order(observed);
    let was_there =
        |vm: usize| observed.iter().find(|it| it.vm == vm).is_some_and(|it| it.before.exists());
    let mut unhit = seen.iter().copied().filter(|&vm| was_there(vm) && !places.contains(&vm));
    let (mut known, mut unknown, mut created) = (Vec::new(), Vec::new(), 0);
    for vm in in_order(steps) {
        if vm >= replay.config.group.size as usize {
            created += 1;
            unknown.push((vm, format!("new VM {created}")));
            continue;
        }
        let hit = slots.iter().position(|&slot| slot as usize == vm).map(|place| places[place]);
        match hit.or_else(|| unhit.next()) {
            Some(real) => known.push((vm, real)),
            None => unknown.push((vm, "another VM".to_owned())),
        }
    }
    known.sort_by_key(|(_, real)| seen.iter().position(|vm| vm == real));
    known.into_iter().map(|(vm, real)| (vm, names[real].clone())).chain(unknown).collect()
}

fn lane_of(vm: usize, steps: &[Step], from: Millis) -> Lane {
    let drawn =
        |state: State| VmState { status: state.status, serving: state.is_fit(), waiting: None };
    let mut states = Vec::new();
    for step in steps.iter().filter(|step| step.vm == vm) {
        if states.is_empty() {
            states.push((from, drawn(step.before)));
        }
        states.push((step.at, drawn(step.after)));
    }
    states.dedup_by(|later, earlier| later.1 == earlier.1);
    Lane { vm: vm as u32, zone: 0, states }
}

fn healthy(steps: &[Step], size: u32, from: Millis) -> Curve {
    let mut curve = Curve::default();
    for (at, more) in [(from, 0)].into_iter().chain(levels(steps, State::is_fit)) {
        curve.set(at.max(from), size.saturating_add_signed(more).into());
    }
    curve
}
