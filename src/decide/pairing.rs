//! Two settings side by side, run by run.

use super::summary::{Difference, Discord, Largest};
use super::trial::{Run, Trial};
use super::{POWER_SCORE, forecast};
use crate::stats::{CONFIDENCE, FEWEST_NONZERO, Paired, Ratio, Sample, sign_test, z_score};

/// The differences of a setting from a baseline, folded as they come.
#[derive(Default)]
pub(super) struct Pairing {
    pub downtime_s: Paired,
    misses: Paired,
    lost_traffic: Ratio,
    restarts: Sample,
    vm_hours: Sample,
    cost: Sample,
    /// Its run, and its difference in downtime.
    largest: (u64, f64),
    /// The differences in downtime, without their signs.
    distance_s: f64,
}

impl Pairing {
    pub fn of(trial: &Trial, baseline: &Trial) -> Self {
        let mut pairing = Self::default();
        trial.beside(baseline).for_each(|(run, baseline)| pairing.add(run, baseline));
        pairing
    }

    pub fn add(&mut self, run: &Run, baseline: &Run) {
        let downtime_s = extra_downtime_s(run, baseline);
        if downtime_s.abs() > self.largest.1.abs() {
            self.largest = (self.restarts.count(), downtime_s);
        }
        self.distance_s += downtime_s.abs();
        self.downtime_s.add(downtime_s, 0.0);
        self.misses.add(run.missed.into(), baseline.missed.into());
        self.lost_traffic.add((run.lost_share - baseline.lost_share) * run.offered, run.offered);
        self.restarts.add(run.restarts - baseline.restarts);
        self.vm_hours.add(run.vm_hours - baseline.vm_hours);
        if let Some((cost, baseline)) = run.cost.zip(baseline.cost) {
            self.cost.add(cost - baseline);
        }
    }

    pub fn difference(&self, confidence: f64) -> Difference {
        let Paired { wins, ties, losses, .. } = self.downtime_s;
        let (run, downtime_s) = self.largest;
        let share = downtime_s.abs() / self.distance_s;
        Difference {
            wins,
            ties,
            losses,
            downtime_s: self.downtime_s.estimate(confidence),
            largest: (wins + losses > 0).then_some(Largest { run, downtime_s, share }),
            missed_slo: Discord {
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

    /// About how many runs would give a verdict, if the mean and the spread stay as they are.
    pub fn runs_to_settle(&self, tolerance_s: f64) -> Option<u64> {
        let Paired { differences, wins, losses, .. } = self.downtime_s;
        let (runs, size) = (differences.count() as f64, differences.mean().abs());
        // The interval has to clear zero or to fit within the tolerance, whichever is easier.
        let room = size.max(tolerance_s - size);
        let narrow = ((z_score(CONFIDENCE) + POWER_SCORE) * differences.deviation() / room).powi(2);
        let (share, fewest) = ((wins + losses) as f64 / runs, FEWEST_NONZERO as f64);
        let enough_differ = (fewest + POWER_SCORE * (fewest * (1.0 - share)).sqrt()) / share;
        forecast(narrow.max(enough_differ).max(runs + 1.0))
    }
}

/// In whole milliseconds, so that runs that differ by the same amount have no spread at all.
pub(super) fn extra_downtime_s(run: &Run, baseline: &Run) -> f64 {
    ((run.downtime_s - baseline.downtime_s) * 1e3).round() / 1e3
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Interval;

    fn pairing(runs: u32, downtimes: impl Fn(u32) -> (f64, f64)) -> Pairing {
        let run = |downtime_s| Run { downtime_s, ..Run::default() };
        let (changed, baseline): (Vec<_>, Vec<_>) =
            (0..runs).map(downtimes).map(|(a, b)| (run(a), run(b))).unzip();
        Pairing::of(&Trial::of(changed), &Trial::of(baseline))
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
        assert_eq!(pairing(5, |_| (0.0, 60.0)).runs_to_settle(10.0), Some(30));
        let rare = pairing(1000, |run| (f64::from(run < 10), 0.0));
        assert_eq!(rare.runs_to_settle(10.0), Some(3500));
        // A deviation of 100.5 about 0: (2.8 * 100.5 / 10)² is 792.
        let noisy = pairing(100, |run| (200.0 * f64::from(run % 2), 100.0));
        assert_eq!(noisy.runs_to_settle(10.0), Some(800));
        assert_eq!(noisy.runs_to_settle(0.0), None);
    }
}
