//! Ranks settings that met the same faults, without ordering those that cannot be told apart.

use rayon::prelude::*;

use super::Tally;
use crate::stats::{Paired, Verdict, joint_confidence, sign_test};

/// A rank from 1 for each setting. The best of those still unranked shares its rank with all that
/// are not shown to miss the SLO more often, nor to have more downtime.
pub(super) fn ranks(tallies: &[Tally]) -> Vec<usize> {
    // The best is picked after the fact, so any pair might be the one compared, and in two ways.
    let confidence = joint_confidence(tallies.len() * (tallies.len() - 1));
    let missed: Vec<_> = tallies.iter().map(Tally::missed_runs).collect();
    let miss_share = |index: usize| missed[index] as f64 / tallies[index].misses.len() as f64;
    let downtime = |index: usize| tallies[index].mean_downtime_s();

    let mut ranks = vec![0; tallies.len()];
    let mut unranked: Vec<_> = (0..tallies.len()).collect();
    let mut rank = 0;
    while let Some(safest) = least(&unranked, miss_share) {
        let mut tier = unranked.clone();
        tier = keep(tier, |other| !misses_less(&tallies[safest], &tallies[other], confidence));
        let best = least(&tier, downtime).unwrap_or(safest);
        tier = keep(tier, |other| !is_down_less(&tallies[best], &tallies[other], confidence));
        rank += 1;
        tier.into_iter().for_each(|index| ranks[index] = rank);
        unranked.retain(|index| ranks[*index] == 0);
    }
    ranks
}

fn least(settings: &[usize], figure: impl Fn(usize) -> f64) -> Option<usize> {
    settings.iter().copied().min_by(|a, b| figure(*a).total_cmp(&figure(*b)))
}

fn keep(settings: Vec<usize>, test: impl Fn(usize) -> bool + Sync) -> Vec<usize> {
    settings.into_par_iter().filter(|index| test(*index)).collect()
}

fn misses_less(a: &Tally, b: &Tally, confidence: f64) -> bool {
    let only = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|(a, b)| a > b).count() as u64;
    let (wins, losses) = (only(&b.misses, &a.misses), only(&a.misses, &b.misses));
    wins > losses && sign_test(wins, losses) < 1.0 - confidence
}

fn is_down_less(a: &Tally, b: &Tally, confidence: f64) -> bool {
    let pairs = a.downtimes_s.iter().copied().zip(b.downtimes_s.iter().copied());
    Paired::from_iter(pairs).verdict(0.0, confidence) == Verdict::Better
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_distr::{Distribution, Exp1};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;
    use crate::experiment::Row;

    /// 200 runs, which miss the SLO with over 1,000 s of downtime.
    fn tally(mut downtime_s: impl FnMut(u32) -> f64) -> Tally {
        let mut tally = Tally::default();
        for downtime_s in (0..200).map(&mut downtime_s) {
            tally.add(&Row { downtime_s, missed_slo: (downtime_s > 1e3).into(), ..Row::default() });
        }
        tally
    }

    #[test]
    fn a_small_steady_gain_shows_through_noise_that_the_settings_share() {
        let with = |extra: f64| tally(|run| f64::from(run * 37 % 900) + extra);
        assert_eq!(ranks(&[with(1.0), with(0.0), with(2.0), with(1.0)]), [2, 1, 3, 2]);
    }

    #[test]
    fn missing_the_slo_counts_before_mean_downtime() {
        let rare_but_long = tally(|run| if run < 20 { 1001.0 } else { 0.0 });
        assert_eq!(ranks(&[rare_but_long, tally(|_| 500.0)]), [2, 1]);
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
