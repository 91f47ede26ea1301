//! The timers of a run, in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::model::{GroupSpec, Millis};

/// Timers that are due at the same time go off in this order, and then by VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Timer {
    /// A check, by its index, may have a verdict. This comes first, since it was settled by
    /// probes that were sent before anything else of the instant happened.
    Verdict(usize),
    Vm(VmTimer),
    Group(GroupTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VmTimer {
    /// The end of a timed status, or the deadline of one that waits for a check.
    Stage,
    Boot,
    FaultPasses,
    Poll,
    Expiry,
    PowerCut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GroupTimer {
    ConditionPasses,
    DemandStep,
    Scaling,
}

impl VmTimer {
    pub const ALL: [Self; 6] =
        [Self::Stage, Self::Boot, Self::FaultPasses, Self::Poll, Self::Expiry, Self::PowerCut];
}

impl GroupTimer {
    pub const ALL: [Self; 3] = [Self::ConditionPasses, Self::DemandStep, Self::Scaling];
}

/// Time, timer and VM in one word, so that the heap compares integers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Entry(u64);

const VM_BITS: u32 = 18;
const TIMER_BITS: u32 = 6;
const FIRST_VM_TIMER: usize = GroupSpec::MAX_HEALTH_CHECKS + 1;
const FIRST_GROUP_TIMER: usize = FIRST_VM_TIMER + VmTimer::ALL.len();

impl Entry {
    /// Later than any run ends.
    const LAST: Self = Self(u64::MAX);

    #[inline]
    fn new(time: Millis, timer: Timer, vm: usize) -> Self {
        let rank = match timer {
            Timer::Verdict(check) => check,
            Timer::Vm(timer) => FIRST_VM_TIMER + timer as usize,
            Timer::Group(timer) => FIRST_GROUP_TIMER + timer as usize,
        };
        Self((time << TIMER_BITS | rank as u64) << VM_BITS | vm as u64)
    }

    #[inline]
    pub fn time(self) -> Millis {
        self.0 >> (TIMER_BITS + VM_BITS)
    }

    #[inline]
    pub fn timer(self) -> Timer {
        match (self.0 >> VM_BITS) as usize % (1 << TIMER_BITS) {
            rank @ ..FIRST_VM_TIMER => Timer::Verdict(rank),
            rank @ ..FIRST_GROUP_TIMER => Timer::Vm(VmTimer::ALL[rank - FIRST_VM_TIMER]),
            rank => Timer::Group(GroupTimer::ALL[rank - FIRST_GROUP_TIMER]),
        }
    }

    #[inline]
    pub fn vm(self) -> usize {
        self.0 as usize % (1 << VM_BITS)
    }
}

/// A timer is never taken out. Its owner remembers when it is due, and ignores other entries.
pub(super) struct Queue {
    /// Kept out of the heap, which a VM that recovers alone then never touches.
    first: Entry,
    rest: BinaryHeap<Reverse<Entry>>,
    horizon: Millis,
    crowded_at: usize,
}

impl Queue {
    const ROOMY: usize = 1024;

    /// Timers from `horizon` on never go off.
    pub fn until(horizon: Millis) -> Self {
        Self { first: Entry::LAST, rest: BinaryHeap::new(), horizon, crowded_at: Self::ROOMY }
    }

    /// Sets the timer whose owner keeps its time in `due`.
    #[inline(always)]
    pub fn set(&mut self, due: &mut Millis, time: Millis, timer: Timer, vm: usize) {
        if std::mem::replace(due, time) != time && time < self.horizon {
            let entry = Entry::new(time, timer, vm);
            let later = self.first.max(entry);
            self.first = self.first.min(entry);
            if later != Entry::LAST {
                self.rest.push(Reverse(later));
            }
        }
    }

    #[inline]
    pub fn next_time(&self) -> Millis {
        self.first.time()
    }

    #[inline]
    pub fn pop_due(&mut self, now: Millis) -> Option<Entry> {
        (self.next_time() == now).then(|| {
            let next = self.rest.pop().map_or(Entry::LAST, |entry| entry.0);
            std::mem::replace(&mut self.first, next)
        })
    }

    /// Drops stale entries once there are many, so that memory does not grow with time.
    pub fn tidy(&mut self, mut is_live: impl FnMut(Entry) -> bool) {
        if self.rest.len() > self.crowded_at {
            self.rest.retain(|entry| is_live(entry.0));
            self.crowded_at = 2 * self.rest.len() + Self::ROOMY;
        }
    }
}
