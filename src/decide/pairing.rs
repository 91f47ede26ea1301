//! Two settings side by side, run by run.

use super::summary::{Difference, DiscordantPairs, Largest, Verdicts};
use super::{POWER_SCORE, forecast};
use crate::experiment::{Halt, Job, Progress, Rates, Run, RunStore, Tally, simulate};
use crate::stats::{
    CONFIDENCE, FEWEST_NONZERO, Paired, Ratio, Sample, Verdict, sign_test, z_score,
};

/// With none worse of this many, under 5% of all runs are worse, with 95% confidence.
pub(crate) const RUNS_TO_SHOW_NEVER_WORSE: u64 = 59;

/// Runs wait for their partners in stretches of this many, which bounds memory.
const STRETCH: u64 = 5_000;

/// Makes the runs of several jobs that start at run 0. `pair` gets each two that have the same
/// number, in both orders and each with itself, with the places of their jobs.
pub(super) fn side_by_side(
    jobs: &[Job],
    progress: &dyn Progress,
    mut pair: impl FnMut([usize; 2], &Run, &Run),
) -> Result<Vec<Tally>, Halt> {
    let mut tallies = vec![Tally::default(); jobs.len()];
    for first in
        (0..jobs.iter().map(|job| job.runs.end).max().unwrap_or(0)).step_by(STRETCH as usize)
    {
        let stretch = |job: &Job<'_>| first..job.runs.end.clamp(first, first + STRETCH);
        let jobs = Vec::from_iter(jobs.iter().map(|job| Job { runs: stretch(job), ..job.clone() }));
        let mut runs = vec![Vec::new(); jobs.len()];
        simulate(&jobs, progress, |place, row| {
            tallies[place].add(&row);
            runs[place].push(Rates::of(jobs[place].config).run(&row));
        })?;
        for (a, own) in runs.iter().enumerate() {
            for (b, others) in runs.iter().enumerate() {
                own.iter().zip(others).for_each(|(own, other)| pair([a, b], own, other));
            }
        }
    }
    Ok(tallies)
}

/// The differences of a setting from a baseline, folded as they come.
#[derive(Default)]
pub(super) struct Pairing {
    /// Downtime or, if both sides are held to requests alone, bad requests.
    pub harm_s: Paired,
    /// Only where `harm_s` is not downtime.
    downtime_s: Sample,
    /// Lost traffic, as the length of a total outage that would lose as much.
    pub lost_s: Paired,
    pub misses: Paired,
    pub stalls: Paired,
    /// Only of runs that both made whole.
    pub charge: Sample,
    lost_traffic: Ratio,
    restarts: Sample,
    vm_hours: Sample,
    cost: Sample,
    /// Its run, and its difference in harm.
    largest: (u64, f64),
    /// The differences in harm, without their signs.
    distance_s: f64,
}

impl Pairing {
    pub fn of(runs: &RunStore, baseline: &RunStore) -> Self {
        let mut pairing = Self::default();
        pairing.catch_up(runs, baseline);
        pairing
    }

    /// Adds the runs that both have made since the last time.
    pub fn catch_up(&mut self, runs: &RunStore, baseline: &RunStore) {
        let new = runs.beside(baseline).skip(self.restarts.count() as usize);
        new.for_each(|(run, baseline)| self.add(&run, &baseline));
    }

    pub fn add(&mut self, run: &Run, baseline: &Run) {
        let harm_s = extra_harm_s(run, baseline);
        if harm_s.abs() > self.largest.1.abs() {
            self.largest = (self.restarts.count(), harm_s);
        }
        self.distance_s += harm_s.abs();
        self.harm_s.add(harm_s, 0.0);
        if run.bad_request_s.and(baseline.bad_request_s).is_some() {
            self.downtime_s.add(extra_s(run.downtime_s, baseline.downtime_s));
        }
        self.lost_s.add(extra_s(run.lost_s, baseline.lost_s), 0.0);
        self.misses.add(run.missed.into(), baseline.missed.into());
        self.stalls.add(run.stalled.into(), baseline.stalled.into());
        if !run.is_cut_short && !baseline.is_cut_short {
            self.charge.add(run.charge - baseline.charge);
        }
        self.lost_traffic.add((run.lost_share - baseline.lost_share) * run.offered, run.offered);
        self.restarts.add(run.restarts - baseline.restarts);
        self.vm_hours.add(run.vm_hours - baseline.vm_hours);
        if let Some((cost, baseline)) = run.cost.zip(baseline.cost) {
            self.cost.add(cost - baseline);
        }
    }

    pub fn difference(&self, confidence: f64) -> Difference {
        let Paired { wins, ties, losses, .. } = self.harm_s;
        let (harm_s, is_of_requests) =
            (self.harm_s.estimate(confidence), self.downtime_s.count() > 0);
        let (run, downtime_s) = self.largest;
        let share = downtime_s.abs() / self.distance_s;
        Difference {
            wins,
            ties,
            losses,
            downtime_s: if is_of_requests { self.downtime_s.estimate(confidence) } else { harm_s },
            bad_request_s: is_of_requests.then_some(harm_s),
            largest: (wins + losses > 0).then_some(Largest { run, downtime_s, share }),
            missed_slo: DiscordantPairs {
                wins: self.misses.wins,
                losses: self.misses.losses,
                p_value: sign_test(self.misses.wins, self.misses.losses),
            },
            lost_traffic: self.lost_traffic.estimate(confidence),
            restarts: self.restarts.estimate(confidence),
            vm_hours: self.vm_hours.estimate(confidence),
            cost: (self.cost.count() > 0).then(|| self.cost.estimate(confidence)),
        }
    }

    /// On harm and, if it counts, on lost traffic. One tolerance serves both.
    pub fn verdicts(&self, counts_lost_traffic: bool, tolerance_s: f64) -> (Verdict, Verdicts) {
        let judge = |measure: &Paired| measure.verdict(tolerance_s, CONFIDENCE);
        let measures = self.measures(counts_lost_traffic);
        let any = |verdict| measures.clone().any(|measure| judge(measure) == verdict);
        let is_no_worse = measures.clone().all(|measure| is_no_worse(measure, tolerance_s));
        let verdict = if any(Verdict::Worse) {
            Verdict::Worse
        } else if any(Verdict::Better) && (is_no_worse || !any(Verdict::Undecided)) {
            Verdict::Better
        } else if any(Verdict::Undecided) {
            Verdict::Undecided
        } else {
            Verdict::Equivalent
        };
        let lost_traffic = counts_lost_traffic.then(|| judge(&self.lost_s));
        (verdict, Verdicts { downtime: judge(&self.harm_s), lost_traffic, is_no_worse })
    }

    /// About how many runs would give a verdict, if the means and the spreads stay as they are.
    pub fn runs_to_settle(&self, counts_lost_traffic: bool, tolerance_s: f64) -> Option<u64> {
        let is_open = |it: &&Paired| it.verdict(tolerance_s, CONFIDENCE) == Verdict::Undecided;
        let open = self.measures(counts_lost_traffic).filter(is_open);
        forecast(open.map(|measure| runs_to_settle(measure, tolerance_s)).reduce(f64::max)?)
    }

    fn measures(&self, counts_lost_traffic: bool) -> impl Iterator<Item = &Paired> + Clone {
        [&self.harm_s].into_iter().chain(counts_lost_traffic.then_some(&self.lost_s))
    }
}

fn is_no_worse(measure: &Paired, tolerance_s: f64) -> bool {
    let is_bounded = measure.estimate(CONFIDENCE).interval.is_some_and(|it| it.high <= tolerance_s);
    is_bounded || measure.losses == 0 && measure.wins + measure.ties >= RUNS_TO_SHOW_NEVER_WORSE
}

fn runs_to_settle(measure: &Paired, tolerance_s: f64) -> f64 {
    let Paired { differences, wins, losses, .. } = *measure;
    let (runs, size) = (differences.count() as f64, differences.mean().abs());
    // The interval has to clear zero or to fit within the tolerance, whichever is easier.
    let room = size.max(tolerance_s - size);
    let narrow = ((z_score(CONFIDENCE) + POWER_SCORE) * differences.deviation() / room).powi(2);
    let (share, fewest) = ((wins + losses) as f64 / runs, FEWEST_NONZERO as f64);
    let enough_differ = (fewest + POWER_SCORE * (fewest * (1.0 - share)).sqrt()) / share;
    narrow.max(enough_differ).max(runs + 1.0)
}

pub(super) fn extra_harm_s(run: &Run, baseline: &Run) -> f64 {
    let both = run.bad_request_s.zip(baseline.bad_request_s);
    let (own, other) = both.unwrap_or((run.downtime_s, baseline.downtime_s));
    extra_s(own, other)
}

/// In whole milliseconds, so that runs that differ by the same amount have no spread at all.
fn extra_s(own: f64, other: f64) -> f64 {
    ((own - other) * 1e3).round() / 1e3
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Interval;

    fn pairing(runs: u32, downtimes: impl Fn(u32) -> (f64, f64)) -> Pairing {
        let run = |downtime_s| Run { downtime_s, ..Run::default() };
        let (changed, baseline): (Vec<_>, Vec<_>) =
            (0..runs).map(downtimes).map(|(a, b)| (run(a), run(b))).unzip();
        Pairing::of(&RunStore::from_iter(changed), &RunStore::from_iter(baseline))
    }

    #[test]
    fn a_constant_difference_has_no_spread_and_is_not_rough() {
        let shifted = |run: u32| (f64::from(run.pow(3)) / 1e3, f64::from(run.pow(3) + 100) / 1e3);
        let downtime = pairing(100, shifted).difference(CONFIDENCE).downtime_s;
        assert_eq!(downtime.interval, Some(Interval { low: -0.1, high: -0.1 }));
        assert!(!downtime.rough);
    }

    #[test]
    fn the_largest_difference_is_named_with_its_share() {
        let differences = [1.0, -6.0, 0.0, 3.0];
        let pairing = pairing(4, |run| (10.0 + differences[run as usize], 10.0));
        let Difference { wins, ties, losses, largest, .. } = pairing.difference(CONFIDENCE);
        assert_eq!((wins, ties, losses), (1, 1, 2));
        assert_eq!(largest, Some(Largest { run: 1, downtime_s: -6.0, share: 0.6 }));
    }

    #[test]
    fn settling_takes_enough_runs_that_differ_and_a_narrow_interval() {
        assert_eq!(pairing(5, |_| (0.0, 60.0)).runs_to_settle(false, 10.0), Some(30));
        let rare = pairing(1000, |run| (f64::from(run < 10), 0.0));
        assert_eq!(rare.runs_to_settle(false, 10.0), Some(3500));
        // A deviation of 100.5 about 0: (2.8 * 100.5 / 10)² is 792.
        let noisy = pairing(100, |run| (200.0 * f64::from(run % 2), 100.0));
        assert_eq!(noisy.runs_to_settle(false, 10.0), Some(800));
        assert_eq!(noisy.runs_to_settle(false, 0.0), None);
    }
}
