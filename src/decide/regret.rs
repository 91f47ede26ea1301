//! How far each finalist can fall behind the best when all the guesses are wrong at once.

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::guesses::Guess;
use super::sensitivity::Study;
use crate::experiment::{Halt, Run};

pub(super) const JOINT_SETS: usize = 100;

const FEWEST_RUNS: u64 = 2;

/// For each finalist, in seconds of mean downtime.
pub(super) fn worst(study: &Study, guesses: &[Guess]) -> Result<Vec<f64>, Halt> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(study.runner.seed);
    let factors: Vec<_> = guesses.iter().map(|guess| strata(guess.range, &mut random)).collect();
    let mut worst = vec![0.0_f64; study.finalists.len()];
    for set in 0..JOINT_SETS {
        let trials = study.rerun([FEWEST_RUNS, study.runs / 10], |config| {
            let given = config.events.clone();
            guesses
                .iter()
                .zip(&factors)
                .for_each(|(guess, it)| guess.apply(it[set], &given, config));
        })?;
        let downtimes: Vec<_> = trials.iter().map(|trial| trial.runs().mean(Run::harm_s)).collect();
        let least = downtimes.iter().copied().fold(f64::INFINITY, f64::min);
        worst.iter_mut().zip(downtimes).for_each(|(worst, own)| *worst = worst.max(own - least));
    }
    Ok(worst)
}

/// One column of a Latin hypercube: a draw from each equal part of a logarithmic range, shuffled.
fn strata([low, high]: [f64; 2], random: &mut Xoshiro256PlusPlus) -> Vec<f64> {
    let draw = |part| (part as f64 + random.random::<f64>()) / JOINT_SETS as f64;
    let mut factors: Vec<_> =
        (0..JOINT_SETS).map(draw).map(|at| low * (high / low).powf(at)).collect();
    factors.shuffle(random);
    factors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_of_the_range_is_drawn_once_in_no_order() {
        let factors = strata([0.1, 10.0], &mut Xoshiro256PlusPlus::seed_from_u64(1));
        let mut parts: Vec<_> =
            factors.iter().map(|it| (50.0 * (it.log10() + 1.0)) as usize).collect();
        assert!(!parts.is_sorted());
        parts.sort_unstable();
        assert_eq!(parts, Vec::from_iter(0..JOINT_SETS));
    }
}
