//! Sums over the VMs that share traffic equally. A change in demand needs only these.

use std::num::NonZeroU64;

use crate::model::Millis;

/// A share of one VM's requests. It is an integer, so that sums of shares never drift.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Share(i64);

impl Share {
    const ONE: i64 = 1 << 44;
    pub const NONE: Self = Self(0);

    pub fn new(share: f64) -> Self {
        Self((share * Self::ONE as f64) as i64)
    }

    pub fn value(self) -> f64 {
        self.0 as f64 / Self::ONE as f64
    }
}

/// What a VM in rotation does with the requests that it has room for: the `Share` that succeeds, and
/// flags above it. As one word it is cheap to compare and to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Service(NonZeroU64);

impl Service {
    /// Its answers take longer than the SLO allows.
    pub const LATE: u64 = 1 << 59;
    /// Its clients wait until they give up.
    pub const TIMES_OUT: u64 = 1 << 60;
    /// Its application is working, if perhaps in vain.
    pub const WORKS: u64 = 1 << 61;
    /// It has less than the full capacity.
    pub const COLD: u64 = 1 << 62;
    pub const FLAWLESS: Self = Self::new(Share(Share::ONE), Self::WORKS);
    /// Of a VM that is not there.
    pub const NONE: Self = Self::new(Share::NONE, Self::TIMES_OUT);

    pub const fn new(good: Share, flags: u64) -> Self {
        Self(NonZeroU64::new(1 << 63 | flags | good.0 as u64).unwrap())
    }

    pub fn good(self) -> Share {
        Share((self.0.get() % Self::LATE) as i64)
    }

    pub fn has(self, flags: u64) -> bool {
        self.0.get() & flags != 0
    }

    pub fn is_cold(self) -> bool {
        self.has(Self::COLD)
    }
}

/// The successes of some VMs, in units of one VM's requests.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Successes {
    all: Share,
    late: Share,
}

impl Successes {
    pub fn add(&mut self, service: Service, times: i32) {
        let good = service.good().0 * i64::from(times);
        self.all.0 += good;
        if service.has(Service::LATE) {
            self.late.0 += good;
        }
    }
}

/// The VMs of a pool that have the same capacity, and so the same utilisation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cohort {
    pub vms: i32,
    pub working: i32,
    timing_out: i32,
    pub successes: Successes,
    /// Of the VMs that have no room for requests beyond their capacity.
    pub when_full: Successes,
    /// A share of `vm_capacity`.
    pub capacity: f64,
    /// Before retries. It is above 1 if a VM gets more than it can answer.
    pub utilisation: f64,
    pub latency: Millis,
    /// The queue that chance builds makes its answers late.
    pub is_crowded: bool,
}

impl Cohort {
    /// Those that succeed, and those of them that are late.
    fn successes(&self, attempts: f64) -> [f64; 2] {
        let (all, full, load) = (self.successes, self.when_full, self.utilisation * attempts);
        if attempts == 0.0 {
            return [all.all.value(), all.late.value()];
        }
        let shed = if load > 1.0 { 1.0 - load.recip() } else { 0.0 };
        [(all.all, full.all), (all.late, full.late)]
            .map(|(all, full)| Share(all.0 - full.0).value() + full.value() * (1.0 - shed))
    }
}

/// What becomes of some attempts, each as a share of them all.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outcome {
    pub failed: f64,
    /// They succeed, but too late for the SLO.
    pub late: f64,
}

/// VMs between which traffic is split equally: those of a zone, or of the whole group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pool {
    /// The warm VMs and the cold ones, since a scenario has one `cold_capacity`.
    pub cohorts: [Cohort; 2],
    /// It gets its share of the traffic even with no VM in rotation.
    pub keeps_share: bool,
}

impl Pool {
    /// `latency` is that of an idle VM.
    pub fn new(latency: Millis, keeps_share: bool) -> Self {
        let cohort = |capacity| Cohort { capacity, latency, ..Cohort::default() };
        Self { cohorts: [cohort(1.0), cohort(0.0)], keeps_share }
    }

    #[inline(always)]
    pub fn add(&mut self, service: Service, times: i32) {
        let cohort = &mut self.cohorts[usize::from(service.is_cold())];
        cohort.vms += times;
        cohort.working += times * i32::from(service.has(Service::WORKS));
        cohort.timing_out += times * i32::from(service.has(Service::TIMES_OUT));
        cohort.successes.add(service, times);
    }

    pub fn in_rotation(&self) -> i32 {
        self.cohorts[0].vms + self.cohorts[1].vms
    }

    pub fn has_share(&self) -> bool {
        self.in_rotation() > 0 || self.keeps_share
    }

    /// It gets traffic, and has no VM to send it to.
    pub fn is_stranded(&self) -> bool {
        self.keeps_share && self.in_rotation() == 0
    }

    /// `attempts` is their number for each request.
    #[inline(always)]
    fn outcome(&self, attempts: f64) -> Outcome {
        let ([warm, cold], vms) = (&self.cohorts, f64::from(self.in_rotation().max(1)));
        let [mut good, mut late] = warm.successes(attempts);
        if cold.vms > 0 {
            let more = cold.successes(attempts);
            (good, late) = (good + more[0], late + more[1]);
        }
        Outcome { failed: 1.0 - good / vms, late: late / vms }
    }
}

/// Of all the traffic. With nowhere to go, all of it fails. With no `attempts`, no VM is full.
#[inline(always)]
pub(super) fn outcome(pools: &[Pool], attempts: f64) -> Outcome {
    if let [pool] = pools {
        return pool.outcome(attempts);
    }
    let (mut sum, mut count) = (Outcome::default(), 0.0);
    for next in pools.iter().filter(|it| it.has_share()).map(|it| it.outcome(attempts)) {
        (sum.failed, sum.late, count) =
            (sum.failed + next.failed, sum.late + next.late, count + 1.0);
    }
    match count > 0.0 {
        true => Outcome { failed: sum.failed / count, late: sum.late / count },
        false => Outcome { failed: 1.0, late: 0.0 },
    }
}

/// The share of all attempts that end in a client's timeout.
pub(super) fn timed_out(pools: &[Pool]) -> f64 {
    let share = |pool: &Pool| match pool.in_rotation() {
        0 => f64::from(pool.keeps_share),
        vms => f64::from(pool.cohorts[0].timing_out + pool.cohorts[1].timing_out) / f64::from(vms),
    };
    pools.iter().map(share).sum::<f64>() / with_share(pools)
}

/// How many pools the traffic is split between, and at least 1.
pub(super) fn with_share(pools: &[Pool]) -> f64 {
    pools.iter().filter(|pool| pool.has_share()).map(|_| 1.0).sum::<f64>().max(1.0)
}
