//! Ranks settings that met the same faults, without ordering those that cannot be told apart.

use rayon::prelude::*;

use super::Tally;
use super::summary::{Criterion, Setup};
use crate::stats::{Paired, Verdict, joint_confidence, loses_more};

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
pub(super) fn criteria(setups: &[&Setup], tallies: &[Tally]) -> [Criterion; 3] {
    let [missed, downtime, lost] = CRITERIA;
    let (first, each) = (setups[0], setups.iter().zip(tallies));
    if let Some(most) = first.slo.max_lost_traffic {
        // Each is measured in what the SLO allows of it.
        let excess = each.map(|(setup, tally)| {
            tally.mean_lost_share() * setup.allowed_downtime_s() - tally.mean_downtime_s() * most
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
pub(super) fn standings(tallies: &[Tally], criteria: [Criterion; 3]) -> Vec<Standing> {
    // The best is picked after the fact, so any pair might be the one compared.
    let pairs = tallies.len() * (tallies.len() - 1) / 2;
    let confidence = joint_confidence(CRITERIA.len() * pairs);
    let figures = criteria.map(|it| Vec::from_iter(tallies.iter().map(|tally| it.figure(tally))));

    let mut standings = vec![Standing::default(); tallies.len()];
    let mut unranked: Vec<_> = (0..tallies.len()).collect();
    let mut rank = 0;
    while !unranked.is_empty() {
        rank += 1;
        let mut tier = unranked.clone();
        for (criterion, figures) in criteria.into_iter().zip(&figures) {
            let is_last = criterion == criteria[2];
            tier.sort_by(|a, b| figures[*a].total_cmp(&figures[*b]));
            let best = &tallies[tier[0]];
            // Only the tail goes, or a steady setting could fall behind a worse but noisier one.
            let is_close =
                |other: &&usize| !criterion.beats(best, &tallies[**other], is_last, confidence);
            let limit = figures[*tier.par_iter().find_last(is_close).unwrap_or(&tier[0])];
            let behind = tier.split_off(tier.partition_point(|index| figures[*index] <= limit));
            if rank == 1 {
                behind.into_iter().for_each(|index| standings[index].behind_on = Some(criterion));
            }
        }
        tier.into_iter().for_each(|index| standings[index].rank = rank);
        unranked.retain(|index| standings[*index].rank == 0);
    }
    standings
}

impl Criterion {
    /// Less is better.
    fn figure(self, tally: &Tally) -> f64 {
        match self {
            Self::MissedSlo => tally.missed_runs() as f64 / tally.misses.len() as f64,
            Self::Downtime => tally.mean_downtime_s(),
            Self::LostTraffic => tally.mean_lost_share(),
        }
    }

    /// Whether `a` is shown to be better than `b`. As the last criterion, lost traffic only breaks
    /// ties, and excuses no downtime.
    fn beats(self, a: &Tally, b: &Tally, is_last: bool, confidence: f64) -> bool {
        let trifling_s = (TRIFLING_SHARE * a.mean_downtime_s()).min(MOST_TRIFLING_S);
        match self {
            Self::MissedSlo => {
                let (b_wins, b_losses) = (only(&a.misses, &b.misses), only(&b.misses, &a.misses));
                loses_more(b_wins, b_losses, confidence)
            }
            Self::Downtime => is_less(&a.downtimes_s, &b.downtimes_s, trifling_s, confidence),
            Self::LostTraffic => {
                let trifling = TRIFLING_SHARE * a.mean_lost_share();
                (!is_last || a.mean_downtime_s() <= b.mean_downtime_s() + trifling_s)
                    && is_less(&a.lost_shares, &b.lost_shares, trifling, confidence)
            }
        }
    }
}

/// How many runs only `a` missed the SLO in.
fn only(a: &[bool], b: &[bool]) -> u64 {
    a.iter().zip(b).filter(|(a, b)| a > b).count() as u64
}

fn is_less<T: Copy + Into<f64>>(a: &[T], b: &[T], tolerance: f64, confidence: f64) -> bool {
    let pairs = a.iter().zip(b).map(|(&a, &b)| (a.into(), b.into()));
    Paired::from_iter(pairs).verdict(tolerance, confidence) == Verdict::Better
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, Exp1};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::metrics::Figures;

    fn ranks(tallies: &[Tally]) -> Vec<usize> {
        standings(tallies, CRITERIA).iter().map(|standing| standing.rank).collect()
    }

    /// 200 runs, which miss the SLO with over 1,000 s of downtime.
    fn tally(mut downtime_s: impl FnMut(u32) -> f64) -> Tally {
        let mut tally = Tally::default();
        for downtime_s in (0..200).map(&mut downtime_s) {
            tally.add(&Figures { downtime_s, missed_slo: downtime_s > 1e3, ..Figures::default() });
        }
        tally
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
        let losing = |lost_traffic_share: f64, runs_down: u32| {
            let mut tally = Tally::default();
            for downtime_s in (0..200).map(|run| if run < runs_down { 600.0 } else { 0.0 }) {
                tally.add(&Figures { downtime_s, lost_traffic_share, ..Figures::default() });
            }
            tally
        };
        let behind = Standing { rank: 2, behind_on: Some(Criterion::LostTraffic) };
        assert_eq!(standings(&[losing(0.02, 0), losing(0.01, 0)], CRITERIA)[0], behind);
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
