//! The figures by which a log and a run are compared.

use std::collections::BTreeMap;
use std::ops::Range;

use super::step::{State, Step, levels};
use super::summary::{Aspect, Measure, Phase};
use crate::model::time::{SECOND, seconds};
use crate::model::{Millis, Status};

/// The service takes a second or so between steps that the model takes at once.
const SAME_TIME: Millis = 3 * SECOND;

/// One that is absent is 0.
#[derive(Clone, Default)]
pub(super) struct Measures(pub BTreeMap<Measure, f64>);

impl Measures {
    pub fn get(&self, measure: Measure) -> f64 {
        self.0.get(&measure).copied().unwrap_or(0.0)
    }

    /// Takes in the figures of one of so many incidents.
    pub fn pool(&mut self, incident: &Self, incidents: usize) {
        for (&measure, &value) in &incident.0 {
            let all = self.0.entry(measure).or_default();
            *all = match (measure, measure.aspect()) {
                (Measure::MeanRecovery, _) => *all + value / incidents as f64,
                (_, Aspect::Order) => *all + value,
                _ => all.max(value),
            };
        }
    }
}

impl Measure {
    pub fn aspect(self) -> Aspect {
        match self {
            Self::Move { .. } | Self::Before { .. } => Aspect::Order,
            Self::MostOut | Self::MostExtra | Self::MostStarting | Self::MostStopping => {
                Aspect::AtOnce
            }
            Self::MeanRecovery | Self::UntilWhole => Aspect::Times,
        }
    }

    pub(super) fn needs_start_of_creations(self) -> bool {
        match self {
            Self::Before { first, then } => [first, then].contains(&Phase::Creating),
            other => matches!(other, Self::MostExtra | Self::MostStarting),
        }
    }
}

fn phase(status: Status) -> Phase {
    match status {
        Status::CreatingInstance => Phase::Creating,
        Status::StartingInstance => Phase::Starting,
        Status::RunningActual | Status::RunningOutdated => Phase::Running,
        Status::ClosingTraffic | Status::StoppingInstance => Phase::Stopping,
        Status::Stopped => Phase::Stopped,
        Status::UpdatingInstance => Phase::Updating,
        Status::DeletingInstance | Status::Deleted => Phase::Deleted,
        _ => Phase::Booting,
    }
}

/// The move that a step makes, apart from the statuses that a group may skip.
pub(super) fn move_of(step: &Step) -> Option<(Phase, Phase)> {
    match (phase(step.before.status), phase(step.after.status)) {
        (from, to) if from == to => None,
        (_, Phase::Booting) | (Phase::Updating, Phase::Stopped) => None,
        (Phase::Updating, to) => Some((Phase::Stopped, to)),
        (_, Phase::Running) => Some((Phase::Booting, Phase::Running)),
        other => Some(other),
    }
}

/// `period` is from the first line in the log until the steps are no longer followed.
pub(super) fn measure(steps: &[Step], period: Range<Millis>) -> Measures {
    let most = |is_like: fn(State) -> bool, sign: i32| {
        f64::from(levels(steps, is_like).map(|(_, level)| sign * level).fold(0, i32::max))
    };
    let (mean_recovery, whole_at) = recoveries(steps, period.end);
    let mut measures = BTreeMap::from([
        (Measure::MostOut, most(State::is_running, -1)),
        (Measure::MostExtra, most(State::exists, 1)),
        (Measure::MostStarting, most(State::is_starting, 1)),
        (Measure::MostStopping, most(State::is_stopping, 1)),
        (Measure::MeanRecovery, mean_recovery),
        (Measure::UntilWhole, seconds(whole_at.saturating_sub(period.start))),
    ]);
    let mut firsts = BTreeMap::new();
    for (step, (from, to)) in steps.iter().filter_map(|step| Some((step, move_of(step)?))) {
        *measures.entry(Measure::Move { from, to }).or_default() += 1.0;
        if to != Phase::Stopped {
            firsts.entry(to).or_insert(step.at);
        }
    }
    for (&first, early) in &firsts {
        let later = firsts.iter().filter(|(_, late)| **late > early + SAME_TIME);
        measures.extend(later.map(|(&then, _)| (Measure::Before { first, then }, 1.0)));
    }
    Measures(measures)
}

/// The mean time for which the group lacked a healthy VM, in seconds, and when it last got one.
fn recoveries(steps: &[Step], horizon: Millis) -> (f64, Millis) {
    let (mut since, mut short, mut losses, mut lacking) = (0, 0, 0, 0);
    for (at, level) in levels(steps, State::is_fit).chain([(horizon, 0)]) {
        let now_short = Millis::from(level.min(0).unsigned_abs());
        lacking += short * at.saturating_sub(since);
        losses += now_short.saturating_sub(short);
        (since, short) = (at, now_short);
    }
    let is_whole = levels(steps, State::is_fit).last().is_none_or(|(_, level)| level >= 0);
    let last_gain = steps.iter().rfind(|step| step.change_in(State::is_fit) > 0);
    let whole_at = if is_whole { last_gain.map_or(0, |step| step.at) } else { horizon };
    (seconds(lacking) / losses.max(1) as f64, whole_at)
}
