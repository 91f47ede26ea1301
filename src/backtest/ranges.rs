//! What the model predicts for each measure, and whether the log lies within that.

use std::collections::BTreeSet;

use super::measures::Measures;
use super::summary::{Aspect, Comparison, Measure};

/// The share of the model's own runs that lie within all the ranges at once.
pub(crate) const COVERAGE: f64 = 0.98;

/// How far a time may be off, in seconds: a log has whole seconds, and the service is a little
/// slower than the model at each step.
pub(super) fn slack(time_s: f64) -> f64 {
    (0.05 * time_s).max(5.0)
}

/// Every range drops the same number of runs at each end, as many as `COVERAGE` allows. So a log
/// that the model could have written is seldom rejected, however many measures there are.
pub(super) fn compare(
    observed: &Measures,
    runs: &[Measures],
    is_known: impl Fn(&Measure) -> bool,
) -> Vec<Comparison> {
    let measures = runs.iter().chain([observed]).flat_map(|run| run.0.keys().copied());
    let measures: BTreeSet<_> = measures.filter(is_known).collect();
    let column = |measure: Measure| {
        let mut values: Vec<_> = runs.iter().map(|run| run.get(measure)).collect();
        values.sort_by(f64::total_cmp);
        (measure, values)
    };
    let columns: Vec<_> = measures.into_iter().map(column).collect();
    // How many runs are at least as extreme as this one, by the measure where it stands out most.
    let depth = |run: &Measures| {
        let depths = columns.iter().map(|(measure, values)| {
            let value = run.get(*measure);
            let at_least = values.len() - values.partition_point(|&other| other < value);
            at_least.min(values.partition_point(|&other| other <= value))
        });
        depths.fold(runs.len().div_ceil(2), usize::min)
    };
    let mut depths: Vec<_> = runs.iter().map(depth).collect();
    depths.sort_unstable();
    let dropped = depths[((1.0 - COVERAGE) * runs.len() as f64) as usize] - 1;

    let comparison = |(measure, values): &(Measure, Vec<f64>)| {
        let (log, low, high) =
            (observed.get(*measure), values[dropped], values[values.len() - 1 - dropped]);
        let slack = if measure.aspect() == Aspect::Times { slack(log) } else { 0.0 };
        let within = (low - slack..=high + slack).contains(&log);
        Comparison { measure: *measure, log, low, median: values[values.len() / 2], high, within }
    };
    columns.iter().map(comparison).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thousand runs, whose two counts each take every value from 0 to 999.
    fn ranges(second: fn(u32) -> u32) -> Vec<(f64, f64)> {
        let run = |n: u32| {
            Measures([(Measure::MostOut, n.into()), (Measure::MostExtra, second(n).into())].into())
        };
        let runs: Vec<_> = (0..1_000).map(run).collect();
        compare(&run(0), &runs, |_| true).iter().map(|it| (it.low, it.high)).collect()
    }

    #[test]
    fn measures_share_the_runs_that_are_dropped() {
        assert_eq!(ranges(|n| n), [(10.0, 989.0); 2]);
        assert_eq!(ranges(|n| (n + 500) % 1_000), [(5.0, 994.0); 2]);
    }
}
