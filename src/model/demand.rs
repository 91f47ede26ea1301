//! Requests a second, as a step function of time that repeats.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Millis;
use super::time::{DAY, NEVER};

/// Copies share one series, whatever they are scaled by.
#[derive(Clone, Debug)]
pub(crate) struct Demand {
    series: Arc<Series>,
    divisor: f64,
    /// How far into the series a run begins.
    start: Millis,
}

/// The steps, and an index that sums or searches any stretch of them without a walk.
#[derive(Debug)]
struct Series {
    steps: Vec<(Millis, f64)>,
    period: Millis,
    /// Level times length, summed over the steps before each, and last over all.
    areas: Vec<f64>,
    /// The lowest and highest level in blocks of 4 steps, of 16, and so on up to a single block.
    extremes: Vec<Vec<[f64; 2]>>,
}

const BLOCK_BITS: usize = 2;

/// A step, at one of the times that it comes round.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DemandStep {
    pub level: f64,
    /// `NEVER` for a constant demand.
    pub ends: Millis,
    begins: Millis,
    round: u64,
    index: usize,
}

impl Series {
    fn new(steps: Vec<(Millis, f64)>, period: Millis) -> Self {
        let ends = steps.iter().skip(1).map(|&(at, _)| at).chain([period]);
        let mut areas = vec![0.0];
        for (&(at, level), end) in steps.iter().zip(ends) {
            areas.push(areas[areas.len() - 1] + level * (end - at) as f64);
        }
        let gather = |blocks: &[[f64; 2]]| -> Vec<_> {
            let widen = |a: [f64; 2], b: &[f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
            blocks.chunks(1 << BLOCK_BITS).map(|it| it.iter().fold(it[0], widen)).collect()
        };
        let first = gather(&Vec::from_iter(steps.iter().map(|&(_, level)| [level; 2])));
        let larger = |blocks: &Vec<_>| (blocks.len() > 1).then(|| gather(blocks));
        let extremes = std::iter::successors(Some(first), larger).collect();
        Self { steps, period, areas, extremes }
    }

    fn end_of(&self, index: usize) -> Millis {
        self.steps.get(index + 1).map_or(self.period, |&(at, _)| at)
    }

    fn range(&self) -> [f64; 2] {
        self.extremes[self.extremes.len() - 1][0]
    }

    /// The first step from `index` on that does not fit. `fits` is given a range of levels.
    fn first_misfit(&self, mut index: usize, fits: impl Fn([f64; 2]) -> bool) -> Option<usize> {
        while index < self.steps.len() {
            if !fits([self.steps[index].1; 2]) {
                return Some(index);
            }
            let sizes = self.extremes.iter().zip(1..);
            let fitting = sizes.take_while(|(it, size)| fits(it[index >> (size * BLOCK_BITS)]));
            let bits = fitting.count() * BLOCK_BITS;
            index = ((index >> bits) + 1) << bits;
        }
        None
    }
}

impl Demand {
    /// Takes each level, finite and not negative, and when it begins: first at 0, then ever later,
    /// and all before `period`.
    pub fn new(steps: Vec<(Millis, f64)>, period: Millis) -> Self {
        Self { series: Arc::new(Series::new(steps, period)), divisor: 1.0, start: 0 }
    }

    pub fn divided_by(&self, divisor: f64) -> Self {
        Self { divisor: self.divisor * divisor, ..self.clone() }
    }

    /// The demand of one run, if the series is longer than that. It begins at the whole week, or in
    /// a short series the day, that `pick` takes from a count, so that all of the series is met.
    pub fn of_run(&self, duration: Millis, pick: impl FnOnce(u64) -> u64) -> Option<Self> {
        let stride = if self.period() < 14 * DAY { DAY } else { 7 * DAY };
        let start = || stride * pick(self.period().div_ceil(stride));
        (self.period() > duration.max(stride)).then(|| Self { start: start(), ..self.clone() })
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = (Millis, f64)> {
        self.series.steps.iter().map(|&(at, level)| (at, level / self.divisor))
    }

    pub fn period(&self) -> Millis {
        self.series.period
    }

    pub fn is_constant(&self) -> bool {
        self.series.steps.len() == 1
    }

    pub fn peak(&self) -> f64 {
        self.series.range()[1] / self.divisor
    }

    pub fn mean(&self) -> f64 {
        let Series { areas, period, .. } = &*self.series;
        areas[areas.len() - 1] / *period as f64 / self.divisor
    }

    pub fn step_at(&self, time: Millis) -> DemandStep {
        let series @ Series { steps, period, .. } = &*self.series;
        if self.is_constant() {
            let level = steps[0].1 / self.divisor;
            return DemandStep { level, ends: NEVER, begins: 0, round: 0, index: 0 };
        }
        let (round, phase) = ((time + self.start) / period, (time + self.start) % period);
        // Most series have even steps.
        let mut index = ((phase / steps[1].0) as usize).min(steps.len() - 1);
        if !(steps[index].0..series.end_of(index)).contains(&phase) {
            index = steps.partition_point(|&(at, _)| at <= phase) - 1;
        }
        let [begins, ends] =
            [steps[index].0, series.end_of(index)].map(|at| (time + at).saturating_sub(phase));
        DemandStep { level: steps[index].1 / self.divisor, ends, begins, round, index }
    }

    /// The mean between a time in one step and a time in a later one.
    pub fn mean_between(&self, from: (Millis, DemandStep), to: (Millis, DemandStep)) -> f64 {
        let ((from, first), (to, last), areas) = (from, to, &self.series.areas);
        let rounds = (last.round - first.round) as f64 * areas[areas.len() - 1];
        let between = (rounds - areas[first.index + 1] + areas[last.index]) / self.divisor;
        let ends =
            first.level * (first.ends - from) as f64 + last.level * (to - last.begins) as f64;
        (between + ends) / (to - from) as f64
    }

    /// When the first step after this one begins whose level is not within these bounds.
    pub fn leaves(&self, after: DemandStep, bounds: [f64; 2]) -> Millis {
        let series = &*self.series;
        let [low, high] = bounds.map(|bound| bound * self.divisor);
        let fits = |[lowest, highest]: [f64; 2]| low <= lowest && highest <= high;
        if self.is_constant() || fits(series.range()) {
            return NEVER;
        }
        let in_round = |round: u64, from| {
            let (begins, _) = series.steps[series.first_misfit(from, fits)?];
            Some(round * series.period + begins - self.start)
        };
        let first = in_round(after.round, after.index + 1);
        first.or_else(|| in_round(after.round + 1, 0)).unwrap_or(NEVER)
    }
}

impl PartialEq for Demand {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.series, &other.series) && self.divisor == other.divisor
            || self.period() == other.period() && self.steps().eq(other.steps())
    }
}

/// Equal demands have one fingerprint, however they were scaled.
impl Serialize for Demand {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (Vec::from_iter(self.steps()), self.period()).serialize(serializer)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_index_agrees_with_a_walk(
            steps in prop::collection::vec((1..4_u64, 0..20_u32), 2..90),
            (from, length) in (0..600_u64, 4..600_u64),
            (low, high) in (0..3_u32, 7..11_u32),
            start in 0..300_u64,
        ) {
            let (mut listed, mut levels) = (Vec::new(), Vec::new());
            for (lasts, level) in steps {
                listed.push((levels.len() as Millis, f64::from(level)));
                levels.extend((0..lasts).map(|_| f64::from(level) / 2.0));
            }
            let demand = Demand::new(listed, levels.len() as Millis).divided_by(2.0);
            let demand = Demand { start, ..demand };
            let at = |time: Millis| levels[(start + time) as usize % levels.len()];
            let (to, bounds) = (from + length, [low, high].map(f64::from));
            let (first, last) = (demand.step_at(from), demand.step_at(to));
            prop_assert_eq!(first.level, at(from));

            let mean = (from..to).map(at).sum::<f64>() / length as f64;
            prop_assert_eq!(demand.mean_between((from, first), (to, last)), mean);
            let outside = |time: &Millis| !(bounds[0]..=bounds[1]).contains(&at(*time));
            let leaves = (first.ends..first.ends + demand.period()).find(outside);
            prop_assert_eq!(demand.leaves(first, bounds), leaves.unwrap_or(NEVER));
        }
    }
}
