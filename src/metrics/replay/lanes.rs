//! Follows a bounded number of VMs through a window of a run.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::{Incident, Lane, Levels, Note, VmState, Window, caption, is_roll_call};
use crate::metrics::{Change, Entry, Level, Row, Why};
use crate::model::{Millis, Status};
use crate::policy::{Operation, Reason};

const MOST_LANES: usize = 36;
/// Up to this many lanes, VMs to which nothing happened get one too.
const FEW_LANES: usize = 20;
/// The window closes early when it has this many.
const MOST_NOTES: usize = 1_500;

pub(super) struct Recorder {
    window: Window,
    opened: bool,
    /// The last before the window.
    level: Option<Level>,
    levels: Levels,
    /// Those that exist.
    vms: BTreeMap<u32, Vm>,
    /// By `precedence`.
    lanes: BTreeMap<u64, Lane>,
    affected: u64,
    notes: Vec<Note>,
}

struct Vm {
    zone: usize,
    state: VmState,
    /// What it waits for is a replacement, and not a turn of its own.
    awaits_replacement: bool,
    affected: bool,
}

/// Fibonacci hashing: the VMs with the lowest values are spread evenly over any run of numbers.
fn precedence(vm: u32) -> u64 {
    u64::from(vm).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Recorder {
    pub fn new(window: Window) -> Self {
        let levels = Levels { from: window.shown.start, to: window.shown.end, ..Levels::default() };
        let (vms, lanes, notes) = Default::default();
        Self { window, opened: false, level: None, levels, vms, lanes, affected: 0, notes }
    }

    pub fn take(&mut self, entry: Entry) -> ControlFlow<()> {
        let (Entry::Row(Row { time, .. }) | Entry::Level(time, _)) = entry;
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
            Entry::Level(_, level) if self.opened => self.levels.set(time, level),
            Entry::Level(_, level) => self.level = Some(level),
            Entry::Row(row) => self.take_row(row),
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

    fn take_row(&mut self, row: Row) {
        let shown = self.opened && !is_roll_call(&row);
        if let Some(number) = row.vm {
            let is_new = !self.vms.contains_key(&number);
            self.vms.entry(number).or_insert_with(|| Vm::first_seen(&row));
            if shown {
                self.admit(number);
            }
            if let Some(lane) = self.lanes.get_mut(&precedence(number)).filter(|_| is_new) {
                lane.states.clear();
            }
            self.update(number, row.time, |vm| vm.apply(&row));
        }
        if let Why::Ordered(_, Reason::ReplacesBroken(old) | Reason::ReplacesOutdated(old)) =
            row.reason
        {
            self.update(old.number(), row.time, Vm::get_replacement);
        }
        if shown && row.vm.is_none_or(|number| self.lanes.contains_key(&precedence(number))) {
            let (what, why) = (caption(row.change), row.reason.to_string());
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

    fn update(&mut self, number: u32, time: Millis, change: impl FnOnce(&mut Vm)) {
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

impl Vm {
    fn first_seen(row: &Row) -> Self {
        let state =
            VmState { status: Status::RunningActual, serving: is_roll_call(row), waiting: None };
        Self { zone: row.zone.unwrap_or(0), state, awaits_replacement: false, affected: false }
    }

    fn lane(&self, vm: u32, from: Millis) -> Lane {
        Lane { vm, zone: self.zone, states: vec![(from, self.state.clone())] }
    }

    /// No row says that a wait is over, so that is told from what happens next.
    fn apply(&mut self, row: &Row) {
        let state = &mut self.state;
        match (row.change, row.reason) {
            (Change::Status(status), _) => (state.status, state.waiting) = (status, None),
            (Change::Health(true), _) => state.waiting = None,
            (Change::Serving(serving), _) => state.serving = serving,
            (Change::Waiting(_), Why::Held(wait)) => {
                let for_replacement = wait.operation == Operation::Create;
                if !for_replacement || (state.status.is_running() && state.waiting.is_none()) {
                    state.waiting = Some(row.change.value());
                    self.awaits_replacement = for_replacement;
                }
            }
            _ => {}
        }
    }

    fn get_replacement(&mut self) {
        if self.awaits_replacement {
            self.state.waiting = None;
        }
    }
}
