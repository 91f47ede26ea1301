//! Ranks settings that met the same faults, without ordering those that cannot be told apart.

use rayon::prelude::*;

use super::summary::{Criterion, Setup};
use super::{Run, RunStore};
use crate::stats::{Paired, joint_confidence};

/// In the order in which they count, unless lost traffic matters more to these settings.
const CRITERIA: [Criterion; 3] =
    [Criterion::MissedSlo, Criterion::Downtime, Criterion::LostTraffic];

/// Shared faults make even trifling differences certain. One under this share orders nothing,
const TRIFLING_SHARE: f64 = 0.01;
/// unless it is more downtime in a run than this.
const MOST_TRIFLING_S: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Standing {
    /// From 1.
    pub rank: usize,
    pub behind_on: Option<Criterion>,
}

/// The order in which the criteria count.
pub(super) fn criteria(setups: &[&Setup], stores: &[&RunStore]) -> [Criterion; 3] {
    let [missed, downtime, lost] = CRITERIA;
    let (first, each) = (setups[0], setups.iter().zip(stores));
    if setups.iter().all(|setup| setup.slo.requests_alone) {
        return [missed, Criterion::BadRequests, lost];
    }
    if let Some(most) = first.slo.most_lost() {
        // Each is measured in what the SLO allows of it.
        let excess = each.map(|(setup, runs)| {
            runs.mean(|run| run.lost_share) * setup.allowed_downtime_s()
                - runs.mean(|run| run.downtime_s) * most
        });
        return if excess.sum::<f64>() > 0.0 { [missed, lost, downtime] } else { CRITERIA };
    }
    // A share of a smaller target is easier to keep, so it says little between such groups.
    let is_share = setups.iter().any(|setup| {
        (setup.slo.min_serving_share.is_some()
            || setup.slo.majority && setup.target_range.is_some())
            && setup.has_load
    });
    let sizes_differ = setups.iter().any(|setup| setup.sizes() != first.sizes());
    if is_share && sizes_differ { [lost, missed, downtime] } else { CRITERIA }
}

/// Each rank is what remains of the unranked settings when every criterion in turn has dropped
/// those that are shown to be behind its best.
pub(super) fn standings(stores: &[&RunStore], criteria: [Criterion; 3]) -> Vec<Standing> {
    // The best is picked after the fact, so any pair might be the one compared.
    let pairs = stores.len() * (stores.len() - 1) / 2;
    let confidence = joint_confidence(criteria.len() * pairs);
    let means_of = |criterion: Criterion| {
        Vec::from_iter(stores.iter().map(|it| it.mean(|run| criterion.of(run))))
    };
    let (means, downtimes) = (criteria.map(means_of), means_of(Criterion::Downtime));
    let trifling_s = |index: usize| (TRIFLING_SHARE * downtimes[index]).min(MOST_TRIFLING_S);

    let mut standings = vec![Standing::default(); stores.len()];
    let mut unranked: Vec<_> = (0..stores.len()).collect();
    let mut rank = 0;
    while !unranked.is_empty() {
        rank += 1;
        let mut tier = unranked.clone();
        for (criterion, means) in criteria.into_iter().zip(&means) {
            let behind = set_aside(&mut tier, means, &|other, best| {
                let pairs = stores[other].beside(stores[best]);
                let paired =
                    Paired::from_iter(pairs.map(|(a, b)| (criterion.of(&a), criterion.of(&b))));
                let order = match criterion {
                    Criterion::MissedSlo => paired.sign_order(confidence),
                    Criterion::LostTraffic => {
                        paired.order(TRIFLING_SHARE * means[best], confidence)
                    }
                    _ => paired.order(trifling_s(best), confidence),
                };
                // As the last criterion, lost traffic only breaks ties, and excuses no downtime.
                let is_excused = (criterion, criteria[2]) == (Criterion::LostTraffic, criterion)
                    && downtimes[best] > downtimes[other] + trifling_s(best);
                !is_excused && order.is_gt()
            });
            if rank == 1 {
                behind.into_iter().for_each(|index| standings[index].behind_on = Some(criterion));
            }
        }
        tier.into_iter().for_each(|index| standings[index].rank = rank);
        unranked.retain(|index| standings[*index].rank == 0);
    }
    standings
}

/// Takes out of `field` those that are behind its best, and returns them. `means` has one for every
/// setting, and `is_behind` is given a setting and the best.
fn set_aside(
    field: &mut Vec<usize>,
    means: &[f64],
    is_behind: &(dyn Fn(usize, usize) -> bool + Sync),
) -> Vec<usize> {
    field.sort_by(|a, b| means[*a].total_cmp(&means[*b]));
    // Only the tail goes, or a steady setting could fall behind a worse but noisier one.
    let last = field.par_iter().find_last(|other| !is_behind(**other, field[0]));
    let limit = means[*last.unwrap_or(&field[0])];
    field.split_off(field.partition_point(|index| means[*index] <= limit))
}

impl Criterion {
    fn of(self, run: &Run) -> f64 {
        match self {
            Self::MissedSlo => run.missed.into(),
            Self::Downtime | Self::BadRequests => run.harm_s(),
            Self::LostTraffic => run.lost_share,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, Exp1};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    fn ranks(stores: &[RunStore]) -> Vec<usize> {
        let stores: Vec<_> = stores.iter().collect();
        standings(&stores, CRITERIA).iter().map(|standing| standing.rank).collect()
    }

    /// 200 runs, which miss the SLO with over 1,000 s of downtime.
    fn tally(downtime_s: impl FnMut(u32) -> f64) -> RunStore {
        let run = |downtime_s| Run { downtime_s, missed: downtime_s > 1e3, ..Run::default() };
        (0..200).map(downtime_s).map(run).collect()
    }

    #[test]
    fn a_small_steady_gain_shows_through_noise_that_the_settings_share() {
        let with = |extra: f64| tally(|run| f64::from(run * 37 % 900) + extra);
        assert_eq!(ranks(&[with(9.0), with(0.0), with(18.0), with(9.0)]), [2, 1, 3, 2]);
        assert_eq!(ranks(&[with(0.1), with(0.0)]), [1, 1], "too small to matter");
    }

    #[test]
    fn missing_the_slo_counts_before_mean_downtime() {
        let rare_but_long = tally(|run| if run < 20 { 1001.0 } else { 0.0 });
        assert_eq!(ranks(&[rare_but_long, tally(|_| 500.0)]), [2, 1]);
    }

    #[test]
    fn a_setting_never_ranks_below_one_with_worse_figures() {
        // The second is surely behind the first, but the third is too noisy to be.
        let erratic = tally(|run| if run % 2 == 0 { 0.0 } else { 220.0 });
        assert_eq!(ranks(&[tally(|_| 100.0), tally(|_| 105.0), erratic]), [1, 1, 1]);
    }

    #[test]
    fn lost_traffic_breaks_ties_but_excuses_no_downtime() {
        let losing = |lost_share: f64, runs_down: u32| -> RunStore {
            let downtimes = (0..200).map(|run| if run < runs_down { 600.0 } else { 0.0 });
            downtimes.map(|downtime_s| Run { downtime_s, lost_share, ..Run::default() }).collect()
        };
        let behind = Standing { rank: 2, behind_on: Some(Criterion::LostTraffic) };
        assert_eq!(standings(&[&losing(0.02, 0), &losing(0.01, 0)], CRITERIA)[0], behind);
        assert_eq!(ranks(&[losing(0.02, 0), losing(0.01, 20)]), [1, 1]);
    }

    #[test]
    fn a_few_differing_runs_order_nothing() {
        let seldom = tally(|run| if run < 29 { 900.0 } else { 0.0 });
        assert_eq!(ranks(&[seldom, tally(|_| 0.0)]), [1, 1]);
    }

    #[test]
    fn equal_settings_are_seldom_split() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut draw = || tally(|_| 400.0 * Distribution::<f64>::sample(&Exp1, &mut random));
        let mut is_split = || ranks(&std::array::from_fn::<_, 12, _>(|_| draw())) != [1; 12];
        let splits = (0..200).filter(|_| is_split()).count();
        assert!(splits <= 10, "{splits} of 200");
    }
}
