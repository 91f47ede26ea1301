//! How sweeps and `tune` set a candidate aside: only on evidence, so that the rest are tied.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::{Run, RunStore};
use crate::stats::{Paired, Verdict, loses_more};

/// Something of which less is better.
#[derive(Clone, Copy)]
pub(crate) struct Measure {
    pub of: fn(&Run) -> f64,
    /// It is 1 or 0 in each run, so an exact test applies.
    is_chance: bool,
}

impl Measure {
    pub const MISSES: Self = Self { of: |run| run.missed.into(), is_chance: true };
    pub const HARM: Self = Self { of: Run::harm_s, is_chance: false };
    pub const LOST_SHARE: Self = Self { of: |run| run.lost_share, is_chance: false };

    /// Whether the runs show that `other` has more of it than `best`. An amount whose whole
    /// interval lies within the tolerance does not count.
    pub fn shows_behind(
        self,
        [other, best]: [&RunStore; 2],
        tolerance: f64,
        confidence: f64,
    ) -> bool {
        let pairs = other.beside(best).map(|(a, b)| ((self.of)(&a), (self.of)(&b)));
        self.order(&pairs.collect(), tolerance, confidence) == Ordering::Greater
    }

    /// `Equal` unless the runs show that the first of the pair has less of it, or more.
    pub fn order(self, paired: &Paired, tolerance: f64, confidence: f64) -> Ordering {
        let Paired { wins, losses, .. } = *paired;
        let is_clear = match self.is_chance {
            true => loses_more(wins.min(losses), wins.max(losses), confidence),
            false => {
                matches!(paired.verdict(tolerance, confidence), Verdict::Better | Verdict::Worse)
            }
        };
        if is_clear { paired.differences.mean().total_cmp(&0.0) } else { Ordering::Equal }
    }
}

/// Takes out of `field` those that are behind its best, and returns them. `means` has one for every
/// candidate, and `is_behind` is given a candidate and the best.
pub(crate) fn set_aside(
    field: &mut Vec<usize>,
    means: &[f64],
    is_behind: &(dyn Fn(usize, usize) -> bool + Sync),
) -> Vec<usize> {
    field.sort_by(|a, b| means[*a].total_cmp(&means[*b]));
    let Some(&best) = field.first() else { return Vec::new() };
    // Only the tail goes, or a steady candidate could fall behind a worse but noisier one.
    let last = field.par_iter().find_last(|other| !is_behind(**other, best));
    let limit = means[*last.unwrap_or(&best)];
    field.split_off(field.partition_point(|index| means[*index] <= limit))
}
