//! Cuts a log into incidents. Each begins in a whole group, so each can be replayed alone.

use std::collections::BTreeMap;

use super::step::{State, Step, levels};
use super::summary::Obstacle;
use crate::calibrate::log::{Line, Log, Message, first_status};
use crate::model::time::{DAY, HOUR, MINUTE, SECOND};
use crate::model::{Millis, Status};

/// An incident is over once every VM has been at rest for this long.
const QUIET: Millis = 30 * SECOND;
/// A log that ends within an incident may lack some lines of its last seconds.
const RAGGED_END: Millis = 2 * SECOND;

/// A VM that fails this soon after it is running has relapsed.
const SOON: Millis = MINUTE;
/// So many relapses are no chance.
const MANY_RELAPSES: usize = 3;

pub(super) struct Incident {
    /// The time of its first line, as the log has it.
    pub written: String,
    /// Never empty.
    pub steps: Vec<Step>,
    /// When the steps end, if the incident was still going on.
    pub cut_at: Option<Millis>,
    /// Whether it is cut at the first of many relapses. They follow from the restarts, as under
    /// overload, so they cannot be replayed at the log's times.
    pub relapses: bool,
    /// Whether the log lacks the line that begins a creation.
    pub hides_creations: bool,
    pub obstacle: Option<Obstacle>,
}

/// A step at the log's own time, and what is odd about its line.
struct Entry<'a> {
    line: &'a Line,
    step: Step,
    hides_creation: bool,
    obstacle: Option<Obstacle>,
}

impl Incident {
    pub fn began(&self) -> Millis {
        self.steps[0].at
    }

    pub fn ended(&self) -> Millis {
        self.cut_at.unwrap_or(self.steps[self.steps.len() - 1].at)
    }

    fn of(entries: &[Entry], log_ends: Option<Millis>) -> Self {
        let first = entries[0].line;
        // Times count from a midnight, which leaves room for faults before the first line.
        let clock = first.date.time_of_day();
        let began = if clock < HOUR { clock + DAY } else { clock };
        let moved = |at: Millis| (began + at - first.at) / SECOND * SECOND;
        let mut steps: Vec<_> =
            entries.iter().map(|entry| Step { at: moved(entry.step.at), ..entry.step }).collect();
        let mut obstacle = entries.iter().find_map(|entry| entry.obstacle);
        let relapse = first_of_many_relapses(&steps);
        let cut_at = relapse.or(log_ends.map(|end| moved(end) - RAGGED_END));
        match cut_at {
            Some(end) if end <= steps[0].at => obstacle = obstacle.or(Some(Obstacle::LogEnds)),
            Some(end) => steps.retain(|step| step.at < end),
            None if levels(&steps, State::exists).last().is_some_and(|(_, more)| more != 0) => {
                obstacle = obstacle.or(Some(Obstacle::SizeChanged));
            }
            None => {}
        }
        let hides_creations = entries.iter().any(|entry| entry.hides_creation);
        Self {
            written: first.written.clone(),
            steps,
            cut_at,
            relapses: relapse.is_some(),
            hides_creations,
            obstacle,
        }
    }
}

fn first_of_many_relapses(steps: &[Step]) -> Option<Millis> {
    let (mut running_since, mut relapses) = (BTreeMap::new(), Vec::new());
    for step in steps {
        if step.change_in(State::is_running) > 0 {
            running_since.insert(step.vm, step.at);
        }
        let is_soon = running_since.get(&step.vm).is_some_and(|since| step.at <= since + SOON);
        relapses.extend((is_soon && step.change_in(State::is_failing) > 0).then_some(step.at));
    }
    let failures = steps.iter().filter(|step| step.change_in(State::is_failing) > 0).count();
    (relapses.len() >= MANY_RELAPSES.max(failures / 4)).then(|| relapses[0])
}

/// The names of the VMs, by `Step::vm`, and the incidents in order.
pub(super) fn incidents(log: &Log) -> (Vec<String>, Vec<Incident>) {
    let by_vm = log.by_vm();
    let (mut entries, mut restless) = (Vec::new(), 0);
    for (vm, lines) in by_vm.values().enumerate() {
        let own = follow(vm, lines);
        restless += own.first().map_or(0, |first| i32::from(!first.step.before.is_at_rest()));
        entries.extend(own);
    }
    entries.sort_by_key(|entry| entry.step.at);

    let (mut incidents, mut from) = (Vec::new(), 0);
    for (index, entry) in entries.iter().enumerate() {
        restless -= entry.step.change_in(State::is_at_rest);
        let next = entries.get(index + 1).map(|next| next.step.at);
        if next.is_none_or(|next| restless == 0 && next > entry.step.at + QUIET) {
            let log_ends = log.lines.last().map(|line| line.at).filter(|_| restless != 0);
            incidents.push(Incident::of(&entries[from..=index], log_ends));
            from = index + 1;
        }
    }
    let host = |name: &str| name.split('.').next().unwrap_or(name).to_owned();
    (by_vm.keys().map(|name| host(name)).collect(), incidents)
}

fn follow<'a>(vm: usize, lines: &[&'a Line]) -> Vec<Entry<'a>> {
    let first = first_status(lines).unwrap_or(Status::Deleted);
    let mut state =
        State::of(if first == Status::CreatingInstance { Status::Deleted } else { first });
    let mut obstacle = (!state.is_at_rest()).then_some(Obstacle::BeganEarlier);
    let mut entries = Vec::new();
    for &line in lines {
        let before = state;
        let mut hides_creation = false;
        match line.message {
            Message::Unhealthy | Message::Healthy => {
                state.healthy = line.message == Message::Healthy
            }
            Message::Moved { from, to } => {
                hides_creation = !state.exists() && from == Some(Status::CreatingInstance);
                let follows =
                    |from: Status| from == state.status || from.is_running() && state.is_running();
                if !hides_creation && !from.is_none_or(follows) {
                    obstacle = obstacle.or(Some(Obstacle::LinesMissing));
                }
                state = to.map_or(state, |to| state.entering(to));
            }
        }
        let mut add = |before, after| {
            let step = Step { at: line.at, vm, before, after };
            entries.push(Entry { line, step, hides_creation, obstacle: obstacle.take() });
        };
        if hides_creation {
            let creating = State::of(Status::CreatingInstance);
            add(before, creating);
            add(creating, state);
        } else if state != before {
            add(before, state);
        }
    }
    entries
}
