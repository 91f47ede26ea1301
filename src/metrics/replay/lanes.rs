//! Follows a bounded number of VMs through a window of a run.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::{Incident, Lane, Levels, Note, VmState, Window, is_initial_row};
use crate::metrics::{Cause, Change, GroupSnapshot, TraceEntry, TraceRow};
use crate::model::{Config, Millis, Status};
use crate::policy::{Operation, Wait};

pub(crate) const MOST_LANES: usize = 36;
/// Up to this many lanes, VMs to which nothing happened get one too.
const FEW_LANES: usize = 20;
/// The window closes early when it has this many.
const MOST_NOTES: usize = 1_500;

pub(super) struct Recorder {
    window: Window,
    opened: bool,
    /// The last before the window.
    level: Option<GroupSnapshot>,
    levels: Levels,
    /// Those that exist.
    vms: BTreeMap<u32, TrackedVm>,
    /// By `precedence`.
    lanes: BTreeMap<u64, Lane>,
    affected: u64,
    notes: Vec<Note>,
}

struct TrackedVm {
    zone: usize,
    state: VmState,
    waits: Vec<Wait>,
    affected: bool,
}

/// Fibonacci hashing: the VMs with the lowest values are spread evenly over any run of numbers.
fn precedence(vm: u32) -> u64 {
    u64::from(vm).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Recorder {
    pub fn new(window: Window, config: &Config) -> Self {
        let levels = Levels::new(window.shown.clone(), config);
        let (vms, lanes, notes) = Default::default();
        Self { window, opened: false, level: None, levels, vms, lanes, affected: 0, notes }
    }

    pub fn take(&mut self, entry: TraceEntry) -> ControlFlow<()> {
        let time = entry.time();
        if time >= self.levels.to {
            return ControlFlow::Break(());
        }
        if self.notes.len() >= MOST_NOTES && !self.make_room(time) {
            self.levels.to = time + 1;
            return ControlFlow::Break(());
        }
        if time >= self.levels.from {
            self.open();
        }
        match entry {
            TraceEntry::Group(_, level) if self.opened => self.levels.set(time, level),
            TraceEntry::Group(_, level) => self.level = Some(level),
            TraceEntry::Row(row) => self.take_row(row),
            TraceEntry::WaitEnded(_, wait) => {
                wait.vm.inspect(|vm| self.update(vm.number(), time, |vm| vm.end_wait(wait)));
            }
        }
        ControlFlow::Continue(())
    }

    pub fn finish(mut self) -> Incident {
        self.open();
        let left_out = self.affected - self.lanes.len() as u64;
        let mut lanes: Vec<_> = self.lanes.into_values().collect();
        self.vms.retain(|_, vm| !vm.affected);
        if lanes.len() + self.vms.len() <= FEW_LANES {
            let vms = std::mem::take(&mut self.vms).into_iter();
            lanes.extend(vms.map(|(number, vm)| vm.lane(number, self.levels.from)));
        }
        lanes.sort_by_key(|lane| (lane.zone, lane.vm));
        let (began, ended) = (self.window.spell.start, self.window.spell.end);
        let untouched = self.vms.len() as u64;
        Incident {
            began,
            ended,
            levels: self.levels,
            lanes,
            left_out,
            untouched,
            notes: self.notes,
            onsets: self.window.onsets,
        }
    }

    fn open(&mut self) {
        if std::mem::replace(&mut self.opened, true) {
            return;
        }
        if let Some(level) = self.level {
            self.levels.set(self.levels.from, level);
        }
        let idle = self.vms.iter().filter(|(_, vm)| !vm.state.serving).map(|(&number, _)| number);
        idle.collect::<Vec<_>>().into_iter().for_each(|number| self.admit(number));
    }

    fn take_row(&mut self, row: TraceRow) {
        let shown = self.opened && !is_initial_row(&row);
        if let Some(number) = row.vm {
            let is_new = !self.vms.contains_key(&number);
            self.vms.entry(number).or_insert_with(|| TrackedVm::first_seen(&row));
            if shown {
                self.admit(number);
            }
            if let Some(lane) = self.lanes.get_mut(&precedence(number)).filter(|_| is_new) {
                lane.states.clear();
            }
            self.update(number, row.time, |vm| vm.apply(&row));
        }
        if shown && row.vm.is_none_or(|number| self.lanes.contains_key(&precedence(number))) {
            let (what, why) = (row.change.to_string(), row.cause.to_string());
            self.notes.push(Note { time: row.time, vm: row.vm, zone: row.zone, what, why });
        }
    }

    /// Counts a VM as affected, and gives it a lane unless others come before it.
    fn admit(&mut self, number: u32) {
        let Some(vm) = self.vms.get_mut(&number).filter(|vm| !vm.affected) else { return };
        vm.affected = true;
        self.affected += 1;
        self.lanes.insert(precedence(number), vm.lane(number, self.levels.from));
        if self.lanes.len() > MOST_LANES {
            self.drop_lane();
        }
    }

    /// Until the spell has begun, fewer lanes are better than a window that ends before it.
    fn make_room(&mut self, now: Millis) -> bool {
        while now <= self.window.spell.start
            && self.notes.len() >= MOST_NOTES
            && self.lanes.len() > 1
        {
            self.drop_lane();
        }
        self.notes.len() < MOST_NOTES
    }

    fn drop_lane(&mut self) {
        if let Some((_, lane)) = self.lanes.pop_last() {
            self.notes.retain(|note| note.vm != Some(lane.vm));
        }
    }

    fn update(&mut self, number: u32, time: Millis, change: impl FnOnce(&mut TrackedVm)) {
        let Some(vm) = self.vms.get_mut(&number) else { return };
        change(vm);
        if let Some(Lane { states, .. }) = self.lanes.get_mut(&precedence(number)) {
            states.pop_if(|(since, _)| *since == time);
            if states.last().is_none_or(|(_, state)| *state != vm.state) {
                states.push((time, vm.state.clone()));
            }
        }
        if vm.state.status == Status::Deleted {
            self.vms.remove(&number);
        }
    }
}

impl TrackedVm {
    fn first_seen(row: &TraceRow) -> Self {
        let state =
            VmState { status: Status::RunningActual, serving: is_initial_row(row), waiting: None };
        Self { zone: row.zone.unwrap_or(0), state, waits: Vec::new(), affected: false }
    }

    fn lane(&self, vm: u32, from: Millis) -> Lane {
        Lane { vm, zone: self.zone, states: vec![(from, self.state.clone())] }
    }

    fn apply(&mut self, row: &TraceRow) {
        if let Some(vm) = row.state {
            self.state.status = if let Change::Status(new) = row.change { new } else { vm.status };
            self.state.serving = vm.serving;
        }
        if let Cause::Held(wait) = row.cause {
            self.waits.push(wait);
        }
        self.show_wait();
    }

    fn end_wait(&mut self, ended: Wait) {
        self.waits.retain(|wait| (wait.operation, wait.hold) != (ended.operation, ended.hold));
        self.show_wait();
    }

    /// Its own wait comes first. One for a replacement is shown only while nothing else is done.
    fn show_wait(&mut self) {
        let own = self.waits.iter().find(|wait| wait.operation != Operation::Create);
        let shown = own.or(self.waits.first().filter(|_| self.state.status.is_running()));
        self.state.waiting = shown.map(|wait| wait.hold.code().to_owned());
    }
}
