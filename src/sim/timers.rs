//! The clock of a run, and its timers in order of time.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::replace;

use crate::model::time::NEVER;
use crate::model::{GroupSpec, Millis};

/// Timers that are due at the same time fire in this order, and then by VM. A verdict comes first,
/// since the probes that decide it were sent before anything else happened in the instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Timer {
    Verdict { vm: usize, check: usize },
    Vm(usize, VmTimer),
    Group(GroupTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum VmTimer {
    /// The end of a timed status, or the deadline of one that waits for a check.
    Stage,
    Boot,
    FaultEnd,
    Poll,
    Expiry,
    PowerCut,
    AfterBoot,
    Warm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum GroupTimer {
    ConditionEnd,
    /// The demand or a queue reaches a level.
    Load,
    /// A lag or a convergence ends.
    Routing,
    Scaling,
    Rollback,
}

impl VmTimer {
    pub const ALL: [Self; 8] = [
        Self::Stage,
        Self::Boot,
        Self::FaultEnd,
        Self::Poll,
        Self::Expiry,
        Self::PowerCut,
        Self::AfterBoot,
        Self::Warm,
    ];
}

impl GroupTimer {
    const ALL: [Self; 5] =
        [Self::ConditionEnd, Self::Load, Self::Routing, Self::Scaling, Self::Rollback];
}

/// A time and a timer in one word, so that the heap compares integers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Packed(u64);

const VM_BITS: u32 = 18;
const TIMER_BITS: u32 = 5;
const FIRST_VM_TIMER: usize = GroupSpec::MAX_HEALTH_CHECKS + 1;
const FIRST_GROUP_TIMER: usize = FIRST_VM_TIMER + VmTimer::ALL.len();
const _: () = assert!(FIRST_GROUP_TIMER + GroupTimer::ALL.len() <= 1 << TIMER_BITS);

impl Timer {
    /// Its VM, which is 0 for the group, and its rank among that VM's timers.
    #[inline(always)]
    fn place(self) -> (usize, usize) {
        match self {
            Self::Verdict { vm, check } => (vm, check % (1 << TIMER_BITS)),
            Self::Vm(vm, timer) => (vm, FIRST_VM_TIMER + timer as usize),
            Self::Group(timer) => (0, FIRST_GROUP_TIMER + timer as usize),
        }
    }
}

impl Packed {
    /// Later than any run ends.
    const LAST: Self = Self(u64::MAX);

    fn new(time: Millis, timer: Timer) -> Self {
        let (vm, rank) = timer.place();
        Self((time << TIMER_BITS | rank as u64) << VM_BITS | vm as u64)
    }

    fn time(self) -> Millis {
        self.0 >> (TIMER_BITS + VM_BITS)
    }

    fn place(self) -> (usize, usize) {
        (self.0 as usize % (1 << VM_BITS), (self.0 >> VM_BITS) as usize % (1 << TIMER_BITS))
    }

    fn timer(self) -> Timer {
        let (vm, rank) = self.place();
        match rank {
            check @ ..FIRST_VM_TIMER => Timer::Verdict { vm, check },
            ..FIRST_GROUP_TIMER => Timer::Vm(vm, VmTimer::ALL[rank - FIRST_VM_TIMER]),
            _ => Timer::Group(GroupTimer::ALL[rank - FIRST_GROUP_TIMER]),
        }
    }
}

/// A timer that is cancelled or set again leaves a stale entry in the queue, which is skipped.
pub(super) struct Timers {
    now: Millis,
    /// Timers from this time on never fire.
    horizon: Millis,
    /// Kept out of the heap, so that a VM that recovers alone never touches the heap.
    first: Packed,
    rest: BinaryHeap<Reverse<Packed>>,
    compact_at: usize,
    /// By `Timer::place`.
    due: Vec<[Millis; 1 << TIMER_BITS]>,
}

impl Timers {
    const SMALL_HEAP: usize = 1024;

    pub fn new(horizon: Millis, vms: usize) -> Self {
        Self {
            now: 0,
            horizon,
            first: Packed::LAST,
            rest: BinaryHeap::new(),
            compact_at: Self::SMALL_HEAP,
            due: vec![[NEVER; _]; vms.max(1)],
        }
    }

    /// A deleted VM has no timer set, so its index is ready for reuse.
    pub fn add_vm(&mut self, vm: usize) {
        self.due.resize(self.due.len().max(vm + 1), [NEVER; _]);
    }

    pub fn now(&self) -> Millis {
        self.now
    }

    /// When the run ends.
    pub fn horizon(&self) -> Millis {
        self.horizon
    }

    pub fn advance_to(&mut self, time: Millis) {
        self.now = time;
    }

    pub fn next_time(&self) -> Millis {
        self.first.time()
    }

    #[inline(always)]
    pub fn set(&mut self, timer: Timer, time: Millis) {
        if replace(self.due_mut(timer.place()), time) != time && time < self.horizon {
            let entry = Packed::new(time, timer);
            let later = self.first.max(entry);
            self.first = self.first.min(entry);
            if later != Packed::LAST {
                self.rest.push(Reverse(later));
            }
        }
    }

    pub fn cancel(&mut self, vm: usize, timers: &[VmTimer]) {
        let due = &mut self.due[vm];
        timers.iter().for_each(|&timer| due[FIRST_VM_TIMER + timer as usize] = NEVER);
    }

    pub fn is_set(&self, timer: Timer) -> bool {
        let (vm, rank) = timer.place();
        self.due[vm][rank] != NEVER
    }

    /// Removes the entry at `next_time`, and returns its timer unless the entry is stale.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<Timer> {
        let next = self.rest.pop().map_or(Packed::LAST, |entry| entry.0);
        let entry = replace(&mut self.first, next);
        let due = self.due_mut(entry.place());
        (*due == entry.time()).then(|| *due = NEVER).map(|()| entry.timer())
    }

    /// Drops stale entries once there are many, so that memory does not grow with time.
    pub fn compact(&mut self) {
        if self.rest.len() > self.compact_at {
            let mut rest = std::mem::take(&mut self.rest);
            rest.retain(|entry| *self.due_mut(entry.0.place()) == entry.0.time());
            (self.compact_at, self.rest) = (2 * rest.len() + Self::SMALL_HEAP, rest);
        }
    }

    fn due_mut(&mut self, (vm, rank): (usize, usize)) -> &mut Millis {
        &mut self.due[vm][rank]
    }
}
