//! A twin that queues each job, with random arrivals and exponential lengths. With `--nocapture` it
//! prints the rows of the table in `docs/validation.md`. Times are in seconds.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::workers;

const HOUR: f64 = 3_600.0;
const JOB: f64 = 60.0;
const MAX_LATENCY: f64 = 660.0;
const REDELIVERY: f64 = 300.0;

#[derive(Clone, Copy)]
struct Case {
    vms: usize,
    jobs_at_once: usize,
    /// The demand over the capacity, and the same in the first four hours of a day.
    load: f64,
    peak: f64,
    /// So many VMs hang for so long, every twelve hours.
    stop: (usize, f64),
    days: f64,
}

impl Case {
    fn steady(vms: usize, load: f64, days: f64) -> Self {
        Self { vms, jobs_at_once: 1, load, peak: load, stop: (0, 0.0), days }
    }

    fn capacity(self) -> f64 {
        (self.vms * self.jobs_at_once) as f64 / JOB
    }

    fn late_share_of_twin(self) -> f64 {
        let (mut random, end) = (Xoshiro256PlusPlus::seed_from_u64(1), self.days * 24.0 * HOUR);
        let (mut fresh, mut time) = (VecDeque::new(), 0.0);
        while time < end {
            time += random.sample::<f64, _>(Exp1) / (self.peak * self.capacity());
            if time % (24.0 * HOUR) < 4.0 * HOUR || random.random_bool(self.load / self.peak) {
                fresh.push_back(time);
            }
        }
        let (jobs, mut late) = (fresh.len(), 0);
        let mut given_back = VecDeque::<(f64, f64)>::new();
        // The bits of times that are not negative are in the order of the times.
        let mut free =
            BinaryHeap::from_iter((0..self.vms * self.jobs_at_once).map(|it| Reverse((0, it))));
        while let (Some(Reverse((since, slot))), Some(&next)) = (free.pop(), fresh.front()) {
            let since = f64::from_bits(since);
            let back = given_back.front().copied().filter(|it| it.0 <= next.max(since));
            let (ready, arrived) = back.unwrap_or((next, next));
            let start = ready.max(since);
            let last_stop = start - start % (12.0 * HOUR);
            let stops = slot / self.jobs_at_once < self.stop.0;
            let mut until = last_stop + self.stop.1;
            if !stops || last_stop == 0.0 || start >= until {
                match back {
                    Some(_) => drop(given_back.pop_front()),
                    None => drop(fresh.pop_front()),
                }
                until = start + JOB * random.sample::<f64, _>(Exp1);
                let next_stop = last_stop + 12.0 * HOUR;
                if stops && until > next_stop {
                    given_back.push_back((next_stop + REDELIVERY, arrived));
                    until = next_stop;
                } else {
                    late += u32::from(until - arrived > MAX_LATENCY);
                }
            }
            free.push(Reverse((until.to_bits(), slot)));
        }
        f64::from(late) / jobs as f64
    }

    fn late_share_of_fluid(self) -> f64 {
        let loads = [vec![self.peak; 4], vec![self.load; 20]].concat();
        let mut scenario = workers(&[])
            .with("duration", format!("{}d", self.days))
            .with("group.size", self.vms)
            .with("load.demand", self.capacity())
            .with("load.hourly", format!("{loads:?}"))
            .with("load.vm_capacity", self.jobs_at_once as f64 / JOB);
        if let (vms @ 1.., lasts) = self.stop {
            scenario =
                scenario.and(&format!("kind: hang, every: 12h, count: {vms}, lasts: {lasts}s"));
        }
        1.0 - scenario.run(1).always("good_request_share")
    }

    #[track_caller]
    fn compare(self, name: &str, factor: f64) {
        let (twin, fluid) = (self.late_share_of_twin(), self.late_share_of_fluid());
        println!("| {name} | {:.2}% | {:.2}% | {:.2} |", 100.0 * twin, 100.0 * fluid, fluid / twin);
        assert!((factor.recip()..factor).contains(&(fluid / twin)), "{name}: {fluid} for {twin}");
    }
}

#[test]
fn the_fluid_follows_the_twin_through_stops_and_peaks() {
    let large = Case { jobs_at_once: 8, ..Case::steady(8, 0.75, 5.0) };
    Case { stop: (8, 1_200.0), ..large }
        .compare("64 jobs at once, 75%; all VMs stop for 20m", 1.25);
    Case { stop: (4, 3_600.0), ..large }.compare("The same; half of them stop for 1h", 1.25);
    Case { peak: 1.2, ..large }.compare("The same; 120% for 4h a day", 1.25);
    let small = Case::steady(4, 0.6, 100.0);
    Case { stop: (4, 1_200.0), ..small }.compare("4 jobs at once, 60%; all VMs stop for 20m", 1.25);
    // The fluid's wait only just reaches the limit, so nearly every late job is late by chance.
    Case { stop: (2, 3_600.0), ..small }.compare("The same; half of them stop for 1h", 1.25);
    Case { peak: 0.95, ..small }.compare("The same; 95% for 4h a day", 1.25);
}

#[test]
fn chance_alone_makes_jobs_late_in_a_small_or_a_busy_group() {
    Case::steady(2, 0.7, 200.0).compare("2 jobs at once, 70%", 1.5);
    Case::steady(2, 0.9, 200.0).compare("2 jobs at once, 90%", 1.5);
    Case::steady(8, 0.95, 100.0).compare("8 jobs at once, 95%", 1.5);
}
