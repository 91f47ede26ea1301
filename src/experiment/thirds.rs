//! Which guesses the misses depend on: the runs with a guess's lowest values beside those with its
//! highest. The draws are independent, so the thirds differ in nothing else but by chance.

use super::RunStore;
use super::summary::{GuessEffect, Setup, ThirdOfRuns};
use crate::model::{Guess, Third};
use crate::stats::{Proportion, joint_confidence};

/// The misses within each `Third` of the runs, which begin at `first_run`. None for an empty one.
pub(crate) fn misses_by_third(
    guess: &Guess,
    seed: u64,
    first_run: u64,
    runs: &RunStore,
) -> [Option<Proportion>; 3] {
    let mut counts = [(0, 0); 3];
    for (number, run) in (first_run..).zip(runs.iter()) {
        let (misses, runs) = &mut counts[guess.third(seed, number) as usize];
        (*misses, *runs) = (*misses + u64::from(run.missed), *runs + 1);
    }
    counts.map(|(misses, runs)| (runs > 0).then(|| Proportion::new(misses, runs)))
}

/// The largest difference comes first.
pub(super) fn effects(setup: &Setup, first_run: u64, runs: &RunStore) -> Vec<GuessEffect> {
    let confidence = joint_confidence(setup.drawn.len());
    let effect = |guess: &Guess| {
        let misses = misses_by_third(guess, setup.seed, first_run, runs);
        let side = |third: Third| {
            let [least, most] = guess.ends(third);
            Some(ThirdOfRuns { least, most, missed_slo: misses[third as usize]? })
        };
        let (low, high) = (side(Third::Low)?, side(Third::High)?);
        let matters = low.missed_slo.differs_from(&high.missed_slo, confidence);
        let Guess { key, what, unit, .. } = guess.clone();
        Some(GuessEffect { key, what, unit, matters, low, high })
    };
    let mut effects = Vec::from_iter(setup.drawn.iter().filter_map(effect));
    let size = |it: &GuessEffect| (it.high.missed_slo.share - it.low.missed_slo.share).abs();
    effects.sort_by(|a, b| size(b).total_cmp(&size(a)));
    effects
}
