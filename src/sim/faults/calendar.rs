//! When the scenario's events happen. It is drawn in absolute time, whatever the policy does.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use rand::RngExt;
use rand_distr::Exp1;
use rand_xoshiro::SplitMix64;

use crate::model::time::{HOUR, LONGEST, NEVER};
use crate::model::{Config, Event, EventKind, HazardStep, Millis, Trigger};
use crate::sim::fleet::Vm;
use crate::sim::random::{RngKey, whole_millis};

/// The events in a canonical order, so that the order of a file changes nothing. It holds for any
/// values of the guesses.
#[derive(Clone)]
pub(in crate::sim) struct Schedule {
    /// In order of time.
    scripted: Vec<Scheduled>,
    recurring: Vec<Scheduled>,
    /// Faults with `after_boot`, and releases that may be bad.
    after_boot: Vec<Scheduled>,
}

#[derive(Clone, Copy)]
struct Scheduled {
    /// Its index in `events`.
    event: usize,
    /// Names its random stream by its kind and its sort of trigger. So the draws stay matched when
    /// its numbers are swept, and when events of other kinds come and go.
    name: u64,
}

impl Schedule {
    pub fn new(config: &Config) -> Self {
        let family = |event: &Event| {
            let trigger = match event.trigger {
                Trigger::At(time) => (0, time),
                Trigger::Every(_) => (1, 0),
                Trigger::MeanInterval(_) => (2, 0),
                Trigger::Mtbf(_) => (3, 0),
                Trigger::Hazard(_) => (4, 0),
                Trigger::Schedule(_) => (5, 0),
                Trigger::AfterBoot(_) => (6, 0),
                Trigger::WhileDown(_) => (7, 0),
            };
            (trigger, event.kind.name())
        };
        let events = &config.events;
        let mut order = Vec::from_iter(events.iter().enumerate());
        order.sort_by(|(_, a), (_, b)| {
            family(a).cmp(&family(b)).then(a.partial_cmp(b).unwrap_or(Ordering::Equal))
        });

        let (mut scripted, mut recurring) = (Vec::new(), Vec::new());
        for alike in order.chunk_by(|(_, a), (_, b)| family(a) == family(b)) {
            let ((trigger, time), kind) = family(alike[0].1);
            let family =
                kind.bytes().fold(RngKey::of_run(trigger, time), |key, byte| key.with(byte.into()));
            let named = alike.iter().zip(0..).map(|(&(event, _), ordinal)| Scheduled {
                event,
                name: family.with(ordinal).below(u64::MAX),
            });
            let list = if trigger == 0 { &mut scripted } else { &mut recurring };
            let applies = |it: &Scheduled| {
                config.group.preemptible || !events[it.event].kind.needs_preemptible_vms()
            };
            list.extend(named.filter(applies));
        }
        let is_after_boot = |it: &&Scheduled| delay_after_boot(&events[it.event]).is_some();
        let after_boot = scripted.iter().chain(&recurring).filter(is_after_boot).copied().collect();
        Self { scripted, recurring, after_boot }
    }

    /// Only the outages of zones, which come just as they do in the whole.
    pub fn of_lost_zones(&self, events: &[Event]) -> Self {
        let [scripted, recurring] = [&self.scripted, &self.recurring].map(|list| {
            list.iter().copied().filter(|it| events[it.event].kind.lost_zone().is_some()).collect()
        });
        Self { scripted, recurring, after_boot: Vec::new() }
    }

    /// With the events from `first` on, which are new and have `at`.
    pub fn with_scripted(&self, events: &[Event], first: usize) -> Self {
        let time =
            |event: usize| if let Trigger::At(time) = events[event].trigger { time } else { NEVER };
        let name = |event| RngKey::of_run(7, time(event)).below(u64::MAX);
        let mut schedule = self.clone();
        schedule
            .scripted
            .extend((first..events.len()).map(|event| Scheduled { event, name: name(event) }));
        schedule.scripted.sort_by_key(|it| time(it.event));
        schedule
    }
}

fn delay_after_boot(event: &Event) -> Option<Millis> {
    match event {
        Event { trigger: Trigger::AfterBoot(delay), .. } => Some(*delay),
        Event { kind: EventKind::Update { bad: Some(bad), .. }, .. } => Some(bad.after_boot),
        _ => None,
    }
}

/// One occurrence of an event.
#[derive(Clone, Copy)]
pub(in crate::sim) struct Occurrence<'a> {
    pub event: &'a Event,
    /// For everything that is drawn about it.
    pub key: RngKey,
    /// The slot that it aims at, if its trigger acts on each VM.
    pub slot: Option<u32>,
}

/// A recurring event, for the group or for a block of slots.
struct Source<'a> {
    event: &'a Event,
    stream: SplitMix64,
    /// Kept unrounded, so that short gaps add up without bias. A `schedule` counts its times here.
    clock: f64,
    mean_gap: f64,
    first_slot: u32,
    /// 0 for an event of the whole group.
    slots: u32,
}

impl Source<'_> {
    #[inline(always)]
    fn advance(&mut self) -> Millis {
        let periods = match self.event.trigger {
            Trigger::Every(_) => 1.0,
            Trigger::Schedule(ref times) => {
                self.clock += 1.0;
                return times.get(self.clock as usize - 1).copied().unwrap_or(LONGEST);
            }
            _ => self.stream.sample(Exp1),
        };
        self.clock += periods * self.mean_gap;
        whole_millis(self.clock)
    }
}

/// Faults for each VM come as one Poisson stream for each block of slots, and each block is about
/// as large as all before it. A few streams then serve a group of any size, and a slot meets the
/// same faults in a larger group as in a smaller.
pub(in crate::sim) struct Calendar<'a> {
    events: &'a [Event],
    schedule: &'a Schedule,
    key: RngKey,
    scripted: &'a [Scheduled],
    sources: Vec<Source<'a>>,
    /// Each source's next time, and its index in the low bits.
    upcoming: BinaryHeap<Reverse<u64>>,
    slots_covered: u32,
    next_time: Millis,
}

const SOURCE_BITS: u32 = 24;

pub(super) fn peak_hazard(steps: &[HazardStep]) -> f64 {
    steps.iter().map(|step| step.per_hour).fold(0.0, f64::max)
}

/// Blocks end at 6, 12, 25, 50, 100, 200 and so on. Faults that are drawn for slots beyond the group
/// are wasted work, and round sizes like these are the usual ones.
fn end_of_block(first_slot: u32) -> u32 {
    [6, 12, 25].into_iter().find(|&end| end > first_slot).unwrap_or(2 * first_slot)
}

impl<'a> Calendar<'a> {
    pub fn new(config: &'a Config, schedule: &'a Schedule, key: RngKey) -> Self {
        let events = &config.events;
        let mut calendar = Self {
            events,
            schedule,
            key,
            scripted: &schedule.scripted,
            sources: Vec::new(),
            upcoming: BinaryHeap::new(),
            slots_covered: 0,
            next_time: NEVER,
        };
        for scheduled in &schedule.recurring {
            match events[scheduled.event].trigger {
                Trigger::Every(gap) | Trigger::MeanInterval(gap) => {
                    calendar.open(scheduled, gap as f64, 0, 0);
                }
                Trigger::Schedule(_) => calendar.open(scheduled, 0.0, 0, 0),
                _ => {}
            }
        }
        calendar.cover(config.group.size, 0);
        calendar.look_ahead();
        calendar
    }

    /// Makes sure that from `now` on the first `slots` slots meet their faults.
    pub fn cover(&mut self, slots: u32, now: Millis) {
        while self.slots_covered < slots {
            self.open_block(now);
        }
    }

    #[cold]
    fn open_block(&mut self, now: Millis) {
        let block = end_of_block(self.slots_covered) - self.slots_covered;
        for scheduled in &self.schedule.recurring {
            let gap_for_one_vm = match &self.events[scheduled.event].trigger {
                Trigger::Mtbf(mtbf) => *mtbf as f64,
                Trigger::Hazard(steps) => HOUR as f64 / peak_hazard(steps),
                _ => continue,
            };
            self.open(scheduled, gap_for_one_vm / f64::from(block), block, now);
        }
        self.slots_covered += block;
        self.look_ahead();
    }

    pub fn has_faults_after_boot(&self) -> bool {
        !self.schedule.after_boot.is_empty()
    }

    /// The faults that follow a VM's present boot, each with its delay.
    pub fn after_boot(&self, vm: &Vm) -> impl Iterator<Item = (Millis, Occurrence<'a>)> + use<'a> {
        let (zone, bad_release, key) = (vm.zone, vm.template.bad_release, vm.cycle_key);
        let events = self.events;
        self.schedule.after_boot.iter().filter_map(move |scheduled| {
            let (event, name) = (&events[scheduled.event], scheduled.name);
            let strikes = match &event.kind {
                EventKind::Fault(fault) => fault.zone.is_none_or(|only| only == zone),
                _ => bad_release == Some(event.item as u32),
            };
            let delay = delay_after_boot(event).filter(|_| strikes)?;
            Some((delay, Occurrence { event, key: key.with(name), slot: None }))
        })
    }

    pub fn next_time(&self) -> Millis {
        self.next_time
    }

    /// The event at `next_time`.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Occurrence<'a>> {
        let occurrence = if self.next_scripted() == self.next_time {
            let scheduled = self.scripted.split_off_first()?;
            Occurrence {
                event: &self.events[scheduled.event],
                key: self.key.with(scheduled.name),
                slot: None,
            }
        } else {
            let mut top = self.upcoming.peek_mut()?;
            let index = top.0 % (1 << SOURCE_BITS);
            let source = &mut self.sources[index as usize];
            let key = RngKey::next_of(&mut source.stream);
            top.0 = source.advance() << SOURCE_BITS | index;
            let slot = source.first_slot + key.below(source.slots.into()) as u32;
            Occurrence { event: source.event, key, slot: (source.slots > 0).then_some(slot) }
        };
        self.look_ahead();
        Some(occurrence)
    }

    fn open(&mut self, scheduled: &'a Scheduled, mean_gap: f64, slots: u32, now: Millis) {
        let first_slot = self.slots_covered;
        let stream = self.key.with(scheduled.name).with(first_slot.into()).stream();
        let mut source = Source {
            event: &self.events[scheduled.event],
            stream,
            clock: 0.0,
            mean_gap,
            first_slot,
            slots,
        };
        let mut time = source.advance();
        while time < now {
            RngKey::next_of(&mut source.stream);
            time = source.advance();
        }
        self.upcoming.push(Reverse(time << SOURCE_BITS | self.sources.len() as u64));
        self.sources.push(source);
    }

    fn next_scripted(&self) -> Millis {
        match self.scripted.first().map(|it| &self.events[it.event].trigger) {
            Some(Trigger::At(time)) => *time,
            _ => NEVER,
        }
    }

    fn look_ahead(&mut self) {
        let recurring = self.upcoming.peek().map_or(NEVER, |top| top.0 >> SOURCE_BITS);
        self.next_time = recurring.min(self.next_scripted());
    }
}
