//! The jobs that wait at a broker, first in, first out, as a fluid. Times are in seconds.
//!
//! A job is counted as late at the moment when it has waited too long, so the count needs nothing
//! of the future.

use std::collections::VecDeque;

/// Every step goes this far past the change that ends it, so that no rounding can repeat it.
const OVERSHOOT: f64 = 1e-6;

/// Jobs that have come at one rate.
#[derive(Clone, Copy)]
struct Arrivals {
    since: f64,
    rate: f64,
    /// The jobs that came earlier.
    before: f64,
}

/// The jobs that a VM held when it stopped working. Once back, they are the first to be taken.
struct Dropped {
    jobs: f64,
    back_at: f64,
    /// When the oldest of them is late. The others follow within the length of a job.
    late_at: f64,
    /// The share of them that has been counted as late.
    counted: f64,
}

/// How the backlog moves for now.
pub(super) struct Course {
    /// Of the oldest job that has never been taken.
    pub wait: f64,
    /// What that gains in a second.
    pub ageing: f64,
    /// Jobs a second: those that are taken for the first time, and those that become late.
    taking: f64,
    late: f64,
    /// The time until any of this changes by itself.
    pub lasts: f64,
}

/// What happened over some time.
#[derive(Default)]
pub(super) struct Passage {
    pub late: f64,
    pub peak: f64,
    /// The longest wait, and when it was reached.
    pub longest: (f64, f64),
}

#[derive(Default)]
pub(super) struct Backlog {
    now: f64,
    job_length: f64,
    allowed_wait: f64,
    /// From the oldest job that waits on.
    arrivals: VecDeque<Arrivals>,
    /// Since the backlog was last empty.
    arrived: f64,
    taken: f64,
    dropped: VecDeque<Dropped>,
}

impl Backlog {
    pub fn new(job_length: f64, allowed_wait: f64) -> Self {
        Self { job_length, allowed_wait, ..Self::default() }
    }

    /// Whether some job has yet to be taken for the first time.
    pub fn has_queue(&self) -> bool {
        self.arrived > self.taken
    }

    /// The jobs that a VM could take now.
    pub fn waiting(&self) -> f64 {
        let back = self.dropped.iter().take_while(|it| it.back_at <= self.now);
        self.arrived - self.taken + back.map(|it| it.jobs).sum::<f64>()
    }

    /// Those, and the ones that are on their way back.
    pub fn owed(&self) -> f64 {
        self.arrived - self.taken + self.dropped.iter().map(|it| it.jobs).sum::<f64>()
    }

    /// Whether no job can become late while there is this much capacity, and some to spare.
    pub fn is_harmless(&self, capacity: f64) -> bool {
        if self.dropped.is_empty() {
            return !self.has_queue();
        }
        let delay = self.owed() / capacity;
        !self.has_queue()
            && self.dropped.iter().all(|it| it.back_at.max(self.now) + delay < it.late_at)
    }

    /// Lets the time pass if no job is going to wait, come back or grow late. Returns whether it has.
    pub fn rest_until(&mut self, to: f64) -> bool {
        let is_far = |it: &Dropped| it.back_at.min(it.late_at) >= to;
        let rests = !self.has_queue() && self.dropped.iter().all(is_far);
        if rests {
            self.now = to;
        }
        rests
    }

    pub fn give_back(&mut self, jobs: f64, after: f64) {
        let (wait, back_at) = (self.wait(), self.now + after);
        let late_at = self.now - wait - self.job_length + self.allowed_wait;
        let counted = f64::from(wait > self.allowed_wait);
        match self.dropped.back_mut() {
            Some(same) if same.back_at == back_at => same.jobs += jobs,
            _ => self.dropped.push_back(Dropped { jobs, back_at, late_at, counted }),
        }
    }

    fn wait(&self) -> f64 {
        let oldest = self.arrivals.front().filter(|_| self.has_queue());
        oldest.map_or(0.0, |it| self.now - it.since - (self.taken - it.before) / it.rate)
    }

    pub fn course(&mut self, demand: f64, capacity: f64) -> Course {
        self.note(demand);
        let (now, wait, allowed) = (self.now, self.wait(), self.allowed_wait);
        let (room, mut lasts) = match self.dropped.front() {
            None => (capacity, f64::INFINITY),
            Some(first) if first.back_at > now => (capacity, first.back_at - now),
            Some(first) => (0.0, first.jobs / capacity),
        };
        if !self.has_queue() && demand <= room {
            return Course { wait, ageing: 0.0, taking: demand, late: 0.0, lasts };
        }
        let mut ends_in = |time: f64| lasts = if time >= 0.0 { lasts.min(time) } else { lasts };
        let ageing = 1.0 - room / self.arrivals[0].rate;
        let is_late = wait > allowed - OVERSHOOT.copysign(ageing);
        if is_late != (ageing > 0.0) {
            ends_in((allowed - wait) / ageing);
        }
        if room > demand {
            ends_in((self.arrived - self.taken) / (room - demand));
        }
        self.arrivals.get(1).inspect(|next| ends_in((next.before - self.taken) / room));
        let mut late = 0.0;
        if is_late {
            let next = self.arrivals.partition_point(|it| it.since <= now - allowed).max(1);
            self.arrivals.get(next).inspect(|next| ends_in(next.since + allowed - now));
            late = self.arrivals[next - 1].rate;
        }
        Course { wait, ageing, taking: room, late, lasts }
    }

    fn note(&mut self, demand: f64) {
        if !self.has_queue() {
            self.arrivals.clear();
            (self.arrived, self.taken) = (0.0, 0.0);
        }
        if self.arrivals.back().is_none_or(|last| last.rate != demand) {
            self.arrivals.push_back(Arrivals {
                since: self.now,
                rate: demand,
                before: self.arrived,
            });
        }
    }

    pub fn advance(&mut self, to: f64, demand: f64, capacity: f64) -> Passage {
        let mut passage = Passage::default();
        while self.now < to {
            let course = self.course(demand, capacity);
            let end = to.min(self.now + course.lasts + OVERSHOOT);
            let (start, time) = (self.now, end - self.now);
            self.arrived += demand * time;
            self.taken = self.arrived.min(self.taken + course.taking * time);
            while self.arrivals.get(1).is_some_and(|next| next.before <= self.taken) {
                self.arrivals.pop_front();
            }
            self.now = end;
            passage.late += course.late * time + self.serve_dropped(start, capacity);
            passage.peak = passage.peak.max(self.waiting());
            let wait = course.wait + course.ageing.max(0.0) * time;
            if wait > passage.longest.0 {
                passage.longest = (wait, if course.ageing > 0.0 { end } else { start });
            }
        }
        passage
    }

    /// From `start` until now. Returns how many have become late.
    fn serve_dropped(&mut self, start: f64, capacity: f64) -> f64 {
        let mut late = 0.0;
        for (place, dropped) in self.dropped.iter_mut().enumerate() {
            let is_served = place == 0 && dropped.back_at <= start;
            let served =
                if is_served { dropped.jobs.min(capacity * (self.now - start)) } else { 0.0 };
            let share = |time: f64| ((time - dropped.late_at) / self.job_length).clamp(0.0, 1.0);
            let [at_end, midway] =
                [self.now, start.midpoint(self.now)].map(|time| share(time).max(dropped.counted));
            dropped.jobs -= served;
            late += dropped.jobs * (at_end - dropped.counted) + served * (midway - dropped.counted);
            dropped.counted = at_end;
        }
        self.dropped.pop_front_if(|first| first.jobs <= 0.0);
        late
    }
}
