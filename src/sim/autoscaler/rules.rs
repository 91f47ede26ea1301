//! The autoscaler's arithmetic.

use std::cmp::Reverse;

use crate::model::AutoScale;

/// What the autoscaler reads, for a zone or for the group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Reading {
    /// The mean utilisation of the warmed-up VMs, times the VMs that are warmed up or warming.
    pub busy_vms: f64,
    /// What that would be if CPU use followed the load alone.
    pub loaded_vms: f64,
    /// Requests a second, or the jobs in a backlog.
    pub workload: f64,
}

impl Reading {
    /// The largest size that a rule asks for. Meeting a target exactly is enough.
    pub fn wanted(self, rules: &AutoScale) -> u32 {
        let size = |total: f64, target: Option<f64>| {
            target.map_or(0, |target| (total / target - 1e-9).ceil() as u32)
        };
        size(self.busy_vms, rules.utilization_target)
            .max(size(self.workload, rules.workload_target))
    }
}

/// The weight that a window's mean gives to the time after `elapsed`, a share of the window.
/// Weights grow as exp(10 x), so the last tenth carries 63%.
pub(super) fn weight_after(elapsed: f64) -> f64 {
    /// e^10 - 1.
    const WHOLE: f64 = 22_025.465_794_806_718;
    if elapsed == 0.0 { 1.0 } else { 1.0 - (10.0 * elapsed).exp_m1() / WHOLE }
}

/// Divides a total evenly. The odd VMs go to the zones that have most now, so that none moves.
pub(super) fn spread(total: u32, shares: &mut [u32]) {
    let zones = shares.len() as u32;
    let mut by_size: Vec<usize> = (0..shares.len()).collect();
    by_size.sort_by_key(|&zone| Reverse(shares[zone]));
    for (zone, rank) in by_size.into_iter().zip(0..) {
        shares[zone] = total / zones + u32::from(rank < total % zones);
    }
}

/// Reaches a total one VM at a time. Growth adds to the smallest share. A shrink takes from the
/// `first` zones, and then from the largest, and leaves each with `least`.
pub(super) fn step_to(total: u32, shares: &mut [u32], first: &[usize], least: u32) {
    let mut sum: u32 = shares.iter().sum();
    for _ in sum..total {
        if let Some(smallest) = shares.iter_mut().min() {
            *smallest += 1;
        }
    }
    for &zone in first {
        if sum > total && shares[zone] > least {
            shares[zone] -= 1;
            sum -= 1;
        }
    }
    clamp(shares, least, total.max(least));
}

pub(super) fn is_uneven(shares: &[u32]) -> bool {
    shares.iter().any(|one| shares.iter().any(|other| *one > other + 1))
}

/// Keeps each share at `least` or more and their sum within `most`. Larger zones give up more.
pub(super) fn clamp(shares: &mut [u32], least: u32, most: u32) {
    for share in shares.iter_mut() {
        *share = (*share).min(most).max(least);
    }
    for _ in most..shares.iter().sum() {
        if let Some(largest) = shares.iter_mut().max().filter(|share| **share > least) {
            *largest -= 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ScaleScope;

    fn wanted(busy_vms: f64, utilization: Option<f64>, workload: f64, target: Option<f64>) -> u32 {
        Reading { busy_vms, loaded_vms: busy_vms, workload }.wanted(&AutoScale {
            initial_size: 1,
            scope: ScaleScope::Zonal,
            max_size: 100,
            min_zone_size: 0,
            measurement_duration: 60_000,
            warmup_duration: 0,
            stabilization_duration: 60_000,
            utilization_target: utilization,
            workload_target: target,
        })
    }

    #[test]
    fn a_size_that_meets_the_target_exactly_is_enough() {
        assert_eq!(wanted(4.0 * 0.7, Some(0.8), 0.0, None), 4);
        assert_eq!(wanted(4.0 * 0.6, Some(0.8), 0.0, None), 3);
    }

    #[test]
    fn a_warming_vm_counts_at_the_mean_of_the_others() {
        assert_eq!(wanted(4.0 * (0.90 + 0.75 + 0.85) / 3.0, Some(0.75), 0.0, None), 5);
    }

    #[test]
    fn the_rule_that_asks_for_most_wins() {
        assert_eq!(wanted(0.8, Some(0.8), 450.0, Some(200.0)), 3);
        assert_eq!(wanted(4.0, Some(0.8), 450.0, Some(200.0)), 5);
    }

    #[test]
    fn the_last_tenth_of_a_window_carries_63_percent() {
        assert!((weight_after(0.9) - 0.632).abs() < 0.001);
        assert!(weight_after(0.0) == 1.0 && weight_after(1.0).abs() < 1e-15);
    }

    #[test]
    fn larger_zones_give_up_more_and_none_goes_below_its_least() {
        let mut shares = [15, 10, 5];
        clamp(&mut shares, 5, 20);
        assert_eq!(shares, [8, 7, 5]);
        let mut shares = [0];
        clamp(&mut shares, 2, 20);
        assert_eq!(shares, [2]);
    }

    #[test]
    fn spreading_moves_no_vm_needlessly() {
        let mut shares = [1, 2, 1];
        spread(7, &mut shares);
        assert_eq!(shares, [2, 3, 2]);
    }
}
