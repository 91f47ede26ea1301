//! Which guesses the misses depend on: the runs with a guess's lowest values beside those with its
//! highest. The draws are independent, so the thirds differ in nothing else but by chance.

use super::summary::{GuessEffect, Setup, ThirdOfRuns};
use crate::model::{Guess, Third};
use crate::stats::{Proportion, joint_confidence};

/// Takes whether each run missed the SLO, from `first_run` on. The largest difference comes first.
pub(super) fn effects(setup: &Setup, first_run: u64, misses: &[bool]) -> Vec<GuessEffect> {
    let confidence = joint_confidence(setup.drawn.len());
    let effect = |guess: &Guess| {
        let mut counts = [(0, 0); 3];
        for (run, &missed) in (first_run..).zip(misses) {
            let (misses, runs) = &mut counts[guess.third(setup.seed, run) as usize];
            (*misses, *runs) = (*misses + u64::from(missed), *runs + 1);
        }
        let side = |third: Third| {
            let ((misses, runs), [least, most]) = (counts[third as usize], guess.ends(third));
            (runs > 0).then(|| ThirdOfRuns {
                least,
                most,
                missed_slo: Proportion::new(misses, runs),
            })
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
