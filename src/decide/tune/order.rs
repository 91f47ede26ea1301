//! The one ordering of settings. One is ahead only on evidence, so the rest are tied.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use crate::decide::pairing::Pairing;
use crate::decide::summary::Elimination;
use crate::stats::{CONFIDENCE, Paired, Proportion};

/// A difference in cost of this share is no reason to choose a setting.
pub(crate) const NEGLIGIBLE_COST: f64 = 0.005;
/// Nor is a gain of this share in the misses or in the harm.
const NEGLIGIBLE_GAIN: f64 = 0.05;

/// Nor, where the SLO is kept, a gain of this share of the error budget.
const NEGLIGIBLE_BUDGET: f64 = 0.02;
/// A spare VM needs quota, so each must save this share of the error budget or of `max_miss`.
const SPARE_VM: f64 = 0.05;

/// What the ordering needs to know of one setting.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub is_worse_than_today: bool,
    pub is_dearer_than_today: bool,
    /// How many serious findings it has.
    pub serious: usize,
    pub fits_rollout: bool,
    pub keeps_slo: bool,
    /// The quota that its `max_expansion` needs beyond today's.
    pub spare_vms: u32,
    pub misses: Proportion,
    /// Means.
    pub harm_s: f64,
    pub lost_s: f64,
    pub charge: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Order {
    pub tolerance_s: f64,
    /// The error budget of a run.
    pub budget_s: f64,
    pub max_miss: f64,
    pub counts_lost_traffic: bool,
}

impl Order {
    /// `Less` if `a` is the better one, with what decided. `pairing` is `a` less `b`.
    pub fn compare(
        self,
        [a, b]: [Record; 2],
        pairing: &Pairing,
    ) -> Option<(Ordering, Elimination)> {
        use Elimination::*;
        let cost = cost([a, b], pairing);
        let by_cost = (cost_order(cost), CostsMore);
        let [misses, stalls] = [&pairing.misses, &pairing.stalls].map(|it| self.often([a, b], it));
        let amount = |paired: &Paired, least: f64| {
            let trifle_s = self.trifle_s(a).max(NEGLIGIBLE_GAIN * least);
            let matters = paired.differences.mean().abs() > trifle_s
                && earns_its_quota([a, b], paired, self.budget_s);
            if matters { paired.order(0.0, CONFIDENCE) } else { Equal }
        };
        let harm = amount(&pairing.harm_s, a.harm_s.min(b.harm_s));
        let lost = match self.counts_lost_traffic {
            true => amount(&pairing.lost_s, a.lost_s.min(b.lost_s)),
            false => Equal,
        };
        let is_paid = a.is_dearer_than_today || b.is_dearer_than_today;
        // VMs that do not reach the SLO are not bought merely to make up for another change.
        let worse = a.is_worse_than_today.cmp(&b.is_worse_than_today);
        let is_bought = is_paid && !a.keeps_slo && !b.keeps_slo && by_cost.0 == worse.reverse();
        let first = [
            (if is_bought { Equal } else { worse }, MoreMisses),
            (a.serious.cmp(&b.serious), Harmful),
            (b.fits_rollout.cmp(&a.fits_rollout), SlowRollout),
            (b.keeps_slo.cmp(&a.keeps_slo), NotBelowLimit),
        ];
        let rest = if a.keeps_slo {
            [
                (stalls, MoreStalls),
                by_cost,
                (misses, MoreMisses),
                (harm, MoreDowntime),
                (lost, MoreLostTraffic),
            ]
        } else {
            // A saving is no reason to change a group that misses the SLO either way. And VMs that
            // do not reach it must earn their cost in misses.
            let by_cost = if is_paid { by_cost } else { (Equal, CostsMore) };
            let free = |order| if by_cost.0 == Equal { order } else { Equal };
            [
                (worth(misses, [a, b].map(|it| it.misses.share), cost), MoreMisses),
                (free(stalls), MoreStalls),
                (free(harm), MoreDowntime),
                (free(lost), MoreLostTraffic),
                by_cost,
            ]
        };
        first.into_iter().chain(rest).find(|(order, _)| order.is_ne())
    }

    /// Which of two misses the SLO less often, or stalls less often.
    pub fn often(self, records: [Record; 2], paired: &Paired) -> Ordering {
        if earns_its_quota(records, paired, self.max_miss) { chance(paired) } else { Equal }
    }

    /// Whether a setting would be ahead of `leader`, if its runs so far were taken at their word.
    pub fn seems_ahead(self, [own, leader]: [Record; 2], pairing: &Pairing) -> bool {
        let gains = |paired: &Paired, trifle: f64, allowed| {
            -paired.differences.mean() > trifle && earns_its_quota([own, leader], paired, allowed)
        };
        let saves = |paired, whole: f64| {
            gains(paired, self.trifle_s(leader).max(NEGLIGIBLE_GAIN * whole), self.budget_s)
        };
        gains(&pairing.misses, NEGLIGIBLE_GAIN * leader.misses.share, self.max_miss)
            || pairing.misses.losses <= pairing.misses.wins
                && (saves(&pairing.harm_s, leader.harm_s)
                    || self.counts_lost_traffic && saves(&pairing.lost_s, leader.lost_s)
                    || gains(&pairing.stalls, 0.0, self.max_miss))
    }

    /// Whether it leaves nothing that another setting of its cost could gain.
    pub fn is_flawless(self, record: Record) -> bool {
        let lost_s = if self.counts_lost_traffic { record.lost_s } else { 0.0 };
        record.keeps_slo
            && record.misses.count == 0
            && record.harm_s.max(lost_s) <= self.trifle_s(record)
    }

    fn trifle_s(self, record: Record) -> f64 {
        self.tolerance_s.max(if record.keeps_slo { NEGLIGIBLE_BUDGET * self.budget_s } else { 0.0 })
    }

    /// Whether the runs show more misses than the other has or, with no fewer, more harm.
    pub fn is_worse(self, pairing: &Pairing, counts_harm: bool) -> bool {
        let tolerance_s = self.tolerance_s.min(NEGLIGIBLE_BUDGET * self.budget_s);
        let rises = |it: &Paired| {
            it.differences.mean() > tolerance_s && it.order(0.0, CONFIDENCE) == Greater
        };
        let harms = rises(&pairing.harm_s) || self.counts_lost_traffic && rises(&pairing.lost_s);
        match chance(&pairing.misses) {
            Equal => counts_harm && harms,
            order => order == Greater,
        }
    }
}

/// Whether the one that has less of something gains enough for each spare VM that it adds.
fn earns_its_quota([a, b]: [Record; 2], paired: &Paired, allowed: f64) -> bool {
    let difference = paired.differences.mean();
    let [better, other] = if difference < 0.0 { [a, b] } else { [b, a] };
    let added = better.spare_vms.saturating_sub(other.spare_vms);
    difference.abs() >= SPARE_VM * allowed * f64::from(added)
}

pub(super) fn chance(paired: &Paired) -> Ordering {
    paired.sign_order(CONFIDENCE)
}

/// What `a` costs for each unit that `b` costs.
pub(super) fn cost([a, b]: [Record; 2], pairing: &Pairing) -> f64 {
    let extra =
        if pairing.charge.count() > 0 { pairing.charge.mean() } else { a.charge - b.charge };
    if extra == 0.0 { 1.0 } else { 1.0 + extra / b.charge }
}

pub(super) fn cost_order(cost: f64) -> Ordering {
    if (cost - 1.0).abs() > NEGLIGIBLE_COST { cost.total_cmp(&1.0) } else { Equal }
}

/// `order`, if the one with fewer misses divides them by more than it multiplies the cost.
fn worth(order: Ordering, [a, b]: [f64; 2], cost: f64) -> Ordering {
    let (less, more, price) = if order == Less { (a, b, cost) } else { (b, a, cost.recip()) };
    if less * price.max(1.0 + NEGLIGIBLE_GAIN) < more { order } else { Equal }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_distr::Exp1;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::experiment::{Run, RunStore};

    const ORDER: Order =
        Order { tolerance_s: 10.0, budget_s: 500.0, max_miss: 0.05, counts_lost_traffic: false };

    fn runs(misses: u32, downtime_s: f64, charge: f64) -> RunStore {
        (0..1000)
            .map(|run| Run { missed: run < misses, downtime_s, charge, ..Run::default() })
            .collect()
    }

    fn compare(a: &RunStore, b: &RunStore) -> Option<(Ordering, Elimination)> {
        compare_with_spare(a, 0, b)
    }

    fn compare_with_spare(
        a: &RunStore,
        spare_vms: u32,
        b: &RunStore,
    ) -> Option<(Ordering, Elimination)> {
        let record = |runs: &RunStore, spare_vms| Record {
            spare_vms,
            is_worse_than_today: false,
            is_dearer_than_today: true,
            serious: 0,
            fits_rollout: true,
            keeps_slo: runs.misses().share < 0.04,
            misses: runs.misses(),
            harm_s: runs.mean(Run::harm_s),
            lost_s: 0.0,
            charge: runs.mean(|run| run.charge),
        };
        ORDER.compare([record(a, spare_vms), record(b, 0)], &Pairing::of(a, b))
    }

    #[test]
    fn each_spare_vm_must_earn_its_quota() {
        let wins = |better: RunStore, spare_vms| {
            compare_with_spare(&better, spare_vms, &runs(30, 200.0, 1.0)).is_some()
        };
        assert_eq!([4, 5].map(|vms| wins(runs(19, 200.0, 1.0), vms)), [true, false]);
        assert_eq!([4, 5].map(|vms| wins(runs(30, 90.0, 1.0), vms)), [true, false]);
    }

    #[test]
    fn the_cheapest_that_keeps_the_slo_wins_but_not_by_a_hair() {
        let sure = runs(0, 0.0, 1000.0);
        assert_eq!(
            compare(&runs(45, 0.0, 900.0), &sure),
            Some((Greater, Elimination::NotBelowLimit))
        );
        assert_eq!(compare(&runs(30, 0.0, 990.0), &sure), Some((Less, Elimination::CostsMore)));
        assert_eq!(compare(&runs(30, 0.0, 996.0), &sure), Some((Greater, Elimination::MoreMisses)));
        assert_eq!(compare(&runs(0, 0.0, 996.0), &sure), None);
    }

    #[test]
    fn a_cheap_setting_that_stalls_loses() {
        let stalling =
            (0..1000).map(|run| Run { stalled: run < 20, charge: 9.0, ..Run::default() });
        assert_eq!(
            compare(&stalling.collect(), &runs(0, 0.0, 10.0)),
            Some((Greater, Elimination::MoreStalls))
        );
    }

    #[test]
    fn vms_that_fall_short_must_divide_the_misses_by_more_than_they_multiply_the_cost() {
        let now = runs(300, 90.0, 1.0);
        assert_eq!(compare(&runs(140, 50.0, 2.0), &now), Some((Less, Elimination::MoreMisses)));
        assert_eq!(compare(&runs(160, 10.0, 2.0), &now), Some((Greater, Elimination::CostsMore)));
        assert_eq!(compare(&runs(295, 50.0, 1.0), &now), Some((Less, Elimination::MoreDowntime)));
    }

    #[test]
    fn more_harm_is_worse_than_today_unless_the_misses_fall() {
        let is_worse =
            |new: RunStore| ORDER.is_worse(&Pairing::of(&new, &runs(300, 90.0, 1.0)), true);
        let settings = [
            runs(320, 0.0, 1.0),
            runs(300, 120.0, 1.0),
            runs(300, 95.0, 1.0),
            runs(20, 120.0, 1.0),
        ];
        assert_eq!(settings.map(is_worse), [true, true, false, false]);
    }

    #[test]
    fn equal_but_noisy_settings_seldom_have_a_winner() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut run = |_| {
            let downtime_s = 1000.0 * random.sample::<f64, _>(Exp1);
            Run { downtime_s, missed: downtime_s > 1500.0, charge: 1.0, ..Run::default() }
        };
        let has_a_winner = |_: &u32| {
            let [a, b] = [(); 2].map(|_| RunStore::from_iter((0..300).map(&mut run)));
            compare(&a, &b).is_some()
        };
        let winners = (0..400).filter(has_a_winner).count();
        assert!((1..=40).contains(&winners), "{winners} of 400");
    }
}
