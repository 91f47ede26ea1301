//! When the scenario's events happen. It is drawn in absolute time, whatever the policy does.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use rand::RngExt;
use rand_distr::Exp1;
use rand_xoshiro::SplitMix64;

use super::random::{Key, whole_millis};
use crate::model::time::{HOUR, NEVER};
use crate::model::{Event, Millis, Trigger};

/// The events in an order of their own, so that the order of a file changes nothing.
pub(super) struct Plan {
    /// In order of time.
    scripted: Vec<Planned>,
    recurring: Vec<Planned>,
}

struct Planned {
    event: Event,
    /// Names its random stream by its kind and its sort of trigger. So the draws stay matched when
    /// its numbers are swept, and when events of other kinds come and go.
    name: u64,
}

impl Plan {
    pub fn new(events: &[Event]) -> Self {
        let family = |event: &Event| {
            let trigger = match event.trigger {
                Trigger::At(time) => (0, time),
                Trigger::Every(_) => (1, 0),
                Trigger::MeanInterval(_) => (2, 0),
                Trigger::Mtbf(_) => (3, 0),
                Trigger::Hazard(_) => (4, 0),
            };
            (trigger, event.kind.name())
        };
        let mut events = events.to_vec();
        events.sort_by(|a, b| {
            family(a).cmp(&family(b)).then(a.partial_cmp(b).unwrap_or(Ordering::Equal))
        });

        let mut plan = Self { scripted: Vec::new(), recurring: Vec::new() };
        for alike in events.chunk_by(|a, b| family(a) == family(b)) {
            let ((trigger, time), kind) = family(&alike[0]);
            let family =
                kind.bytes().fold(Key::of_run(trigger, time), |key, byte| key.with(byte.into()));
            let list = if trigger == 0 { &mut plan.scripted } else { &mut plan.recurring };
            list.extend(alike.iter().zip(0..).map(|(event, ordinal)| Planned {
                event: event.clone(),
                name: family.with(ordinal).below(u64::MAX),
            }));
        }
        plan
    }
}

/// One happening of an event.
#[derive(Clone, Copy)]
pub(super) struct Occurrence<'a> {
    pub event: &'a Event,
    /// For everything that is drawn about it.
    pub key: Key,
    /// The slot that it aims at, if its trigger acts on each VM.
    pub slot: Option<u32>,
}

/// A recurring event, for the group or for a block of slots.
struct Source<'a> {
    event: &'a Event,
    stream: SplitMix64,
    /// Kept unrounded, so that short gaps add up without bias.
    clock: f64,
    mean_gap: f64,
    first_slot: u32,
    /// 0 for an event of the whole group.
    slots: u32,
}

impl Source<'_> {
    #[inline]
    fn advance(&mut self) -> Millis {
        let periods = match self.event.trigger {
            Trigger::Every(_) => 1.0,
            _ => self.stream.sample(Exp1),
        };
        self.clock += periods * self.mean_gap;
        whole_millis(self.clock)
    }
}

/// Faults for each VM come as one Poisson stream for each block of slots, and each block is about
/// as large as all before it. A few streams then serve a group of any size, and a slot meets the
/// same faults in a larger group as in a smaller.
pub(super) struct Calendar<'a> {
    plan: &'a Plan,
    key: Key,
    scripted: &'a [Planned],
    sources: Vec<Source<'a>>,
    /// Each source's next time, and its index in the low bits.
    upcoming: BinaryHeap<Reverse<u64>>,
    slots_covered: u32,
    next_time: Millis,
}

const SOURCE_BITS: u32 = 24;

/// Blocks end at 6, 12, 25, 50, 100, 200 and so on. Faults that are drawn for slots beyond the group
/// are wasted work, and round sizes like these are the usual ones.
fn end_of_block(first_slot: u32) -> u32 {
    [6, 12, 25].into_iter().find(|&end| end > first_slot).unwrap_or(2 * first_slot)
}

impl<'a> Calendar<'a> {
    pub fn new(plan: &'a Plan, key: Key, slots: u32) -> Self {
        let mut calendar = Self {
            plan,
            key,
            scripted: &plan.scripted,
            sources: Vec::new(),
            upcoming: BinaryHeap::new(),
            slots_covered: 0,
            next_time: NEVER,
        };
        for planned in &plan.recurring {
            if let Trigger::Every(gap) | Trigger::MeanInterval(gap) = planned.event.trigger {
                calendar.open(planned, gap as f64, 0, 0);
            }
        }
        calendar.cover(slots, 0);
        calendar
    }

    /// Makes sure that from `now` on the first `slots` slots meet their faults.
    pub fn cover(&mut self, slots: u32, now: Millis) {
        while self.slots_covered < slots {
            let block = end_of_block(self.slots_covered) - self.slots_covered;
            for planned in &self.plan.recurring {
                let gap_for_one_vm = match &planned.event.trigger {
                    Trigger::Mtbf(mtbf) => *mtbf as f64,
                    Trigger::Hazard(steps) => HOUR as f64 / super::preemptible::peak_hazard(steps),
                    _ => continue,
                };
                self.open(planned, gap_for_one_vm / f64::from(block), block, now);
            }
            self.slots_covered += block;
        }
        self.look_ahead();
    }

    #[inline]
    pub fn next_time(&self) -> Millis {
        self.next_time
    }

    /// The event at `next_time`.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Occurrence<'a>> {
        let occurrence = if self.next_scripted() == self.next_time {
            let planned = self.scripted.split_off_first()?;
            Occurrence { event: &planned.event, key: self.key.with(planned.name), slot: None }
        } else {
            let mut top = self.upcoming.peek_mut()?;
            let index = top.0 % (1 << SOURCE_BITS);
            let source = &mut self.sources[index as usize];
            let key = Key::next_of(&mut source.stream);
            top.0 = source.advance() << SOURCE_BITS | index;
            let slot = source.first_slot + key.below(source.slots.into()) as u32;
            Occurrence { event: source.event, key, slot: (source.slots > 0).then_some(slot) }
        };
        self.look_ahead();
        Some(occurrence)
    }

    fn open(&mut self, planned: &'a Planned, mean_gap: f64, slots: u32, now: Millis) {
        let first_slot = self.slots_covered;
        let stream = self.key.with(planned.name).with(first_slot.into()).stream();
        let mut source =
            Source { event: &planned.event, stream, clock: 0.0, mean_gap, first_slot, slots };
        let mut time = source.advance();
        while time < now {
            Key::next_of(&mut source.stream);
            time = source.advance();
        }
        self.upcoming.push(Reverse(time << SOURCE_BITS | self.sources.len() as u64));
        self.sources.push(source);
    }

    #[inline]
    fn next_scripted(&self) -> Millis {
        match self.scripted.first().map(|planned| &planned.event.trigger) {
            Some(Trigger::At(time)) => *time,
            _ => NEVER,
        }
    }

    #[inline]
    fn look_ahead(&mut self) {
        let recurring = self.upcoming.peek().map_or(NEVER, |top| top.0 >> SOURCE_BITS);
        self.next_time = recurring.min(self.next_scripted());
    }
}
