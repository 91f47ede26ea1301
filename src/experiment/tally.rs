//! Folds the runs of one setting into its outcome.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rayon::slice::ParallelSliceMut;

use super::summary::{
    CauseShare, FindingCount, ListedEvent, Occurrence, Outcome, Quantiles, RecoveryTimes, Setup,
    SpreadPoint, SustainedOverloads, WorstRun,
};
use super::{CauseTotals, Rates, RunStore, thirds};
use crate::metrics::{COLUMNS, Figures, Finding, Metrics, Relief, Unit};
use crate::model::Config;
use crate::stats::{CONFIDENCE, Estimate, Interval, Proportion, Quantile, Ratio, Sample};

#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub runs: RunStore,
    pub causes: CauseTotals,
    first_run: Option<u64>,
    samples: Samples,
    lost_traffic: Ratio,
    recoveries: Recoveries,
    unhealed: Option<Occurrence>,
    runs_with_findings: u64,
    findings: BTreeMap<Finding, Occurrence>,
    sustained_overloads: BTreeMap<Relief, Occurrence>,
    worst: Option<Figures>,
}

impl Tally {
    /// One that keeps all that decisions need of each run.
    pub fn full(config: &Config) -> Self {
        Self { runs: RunStore::Full(Rates::of(config), Vec::new()), ..Self::default() }
    }

    pub fn add(&mut self, row: &Figures) {
        self.first_run.get_or_insert(row.run);
        self.runs.push(row);
        self.samples.add(row);
        self.causes.add(&row.causes);
        self.lost_traffic.add(row.lost_traffic_share * row.offered_requests, row.offered_requests);
        self.recoveries.add(row);
        let unseen = Occurrence { runs: 0, first_run: row.run };
        if row.unhealed_at_end > 0 {
            self.unhealed.get_or_insert(unseen).runs += 1;
        }
        self.runs_with_findings += u64::from(row.findings.iter().any(|it| *it != Finding::Paused));
        row.findings.iter().for_each(|it| self.findings.entry(*it).or_insert(unseen).runs += 1);
        row.overload_ended_by
            .inspect(|it| self.sustained_overloads.entry(*it).or_insert(unseen).runs += 1);
        if self.worst.as_ref().is_none_or(|worst| row.badness() > worst.badness()) {
            self.worst = Some(row.clone());
        }
    }

    /// Of at least one run.
    pub fn metrics(&self) -> Metrics {
        self.samples.metrics()
    }

    /// Of at least one run.
    pub fn causes(&self, events: &[ListedEvent]) -> Vec<CauseShare> {
        self.causes.means(self.runs.count(), events)
    }

    /// Of at least one run. They must follow each other, and be of the setup's seed.
    pub fn outcome(self, setup: &Setup) -> Outcome {
        self.outcome_and_spread(setup).0
    }

    pub(super) fn outcome_and_spread(mut self, setup: &Setup) -> (Outcome, [Vec<SpreadPoint>; 2]) {
        let causes = self.causes(&setup.events);
        let guesses = thirds::effects(setup, self.first_run.unwrap_or(0), &self.runs);
        let (runs, missed_slo, metrics) = (self.runs.count(), self.runs.misses(), self.metrics());
        let mut times_s = std::mem::take(&mut self.runs).into_times_s();
        times_s.iter_mut().for_each(|times| times.par_sort_unstable_by(f64::total_cmp));
        let [downtimes_s, bad_requests_s] = &times_s;
        let outcome = Outcome {
            missed_slo,
            any_downtime: Proportion::new(metrics.downtime_s.nonzero_runs, runs),
            metrics,
            downtime_quantiles_s: quantiles(downtimes_s),
            bad_request_quantiles_s: (!bad_requests_s.is_empty())
                .then(|| quantiles(bad_requests_s)),
            lost_traffic: up_to(1.0, self.lost_traffic.estimate(CONFIDENCE)),
            recovery: self.recoveries.times(),
            unhealed: self.unhealed,
            runs_with_findings: self.runs_with_findings,
            findings: self.finding_counts(),
            worst_run: self.worst_run(downtimes_s.iter().sum()),
            sustained_overloads: self.sustained_overloads(),
            causes,
            guesses,
        };
        (outcome, [spread(downtimes_s), spread(bad_requests_s)])
    }

    pub(super) fn worst(&self) -> &Figures {
        self.worst.as_ref().expect("a setting has at least one run")
    }

    fn worst_run(&self, total: f64) -> WorstRun {
        let Figures { run, downtime_s, lost_traffic_share, serving_share, min_serving, .. } =
            *self.worst();
        let share_of_downtime = if total > 0.0 { downtime_s / total } else { 0.0 };
        WorstRun {
            run,
            downtime_s,
            share_of_downtime,
            lost_traffic_share,
            serving_share,
            min_serving,
            bad_request_share: (self.worst().bad_request_s.and(self.worst().good_request_share))
                .map(|good| 1.0 - good),
        }
    }

    fn sustained_overloads(&self) -> Vec<SustainedOverloads> {
        let seen = |(&ended_by, &seen)| SustainedOverloads { ended_by, seen };
        let mut all = Vec::from_iter(self.sustained_overloads.iter().map(seen));
        all.sort_by_key(|it| Reverse(it.seen.runs));
        all
    }

    pub fn runs_with(&self, finding: Finding) -> u64 {
        self.findings.get(&finding).map_or(0, |seen| seen.runs)
    }

    /// Root causes first, and then the most frequent.
    fn finding_counts(&self) -> Vec<FindingCount> {
        let mut seen = Vec::from_iter(self.findings.clone());
        seen.sort_by_key(|(finding, seen)| (finding.is_consequence(), Reverse(seen.runs)));
        let count = |(finding, seen): (Finding, Occurrence)| FindingCount {
            code: finding.code(),
            looping: finding.is_loop(),
            cause: finding.to_string(),
            seen,
        };
        seen.into_iter().map(count).collect()
    }
}

/// Keeps an interval to the values that the quantity can take.
fn up_to(most: f64, estimate: Estimate) -> Estimate {
    let within = |Interval { low, high }| Interval { low: low.max(0.0), high: high.min(most) };
    Estimate { interval: estimate.interval.map(within), ..estimate }
}

fn quantiles(sorted: &[f64]) -> Quantiles {
    let [p50, p90, p99] = [0.5, 0.9, 0.99].map(|share| Quantile::of(sorted, share));
    Quantiles { p50, p90, p99 }
}

/// Steps through the sorted downtimes by 1/200 of the runs, and by less as the tail thins out.
fn spread(sorted: &[f64]) -> Vec<SpreadPoint> {
    let mut points = Vec::new();
    let mut index = 0;
    while let Some(&downtime_s) = sorted.get(index) {
        let first = sorted.partition_point(|other| *other < downtime_s);
        let after = sorted.partition_point(|other| *other <= downtime_s);
        points.push(SpreadPoint { downtime_s, runs: (sorted.len() - first) as u64 });
        let step = (sorted.len() / 200).min((sorted.len() - index) / 20);
        index = after.max(index + step.max(1));
    }
    points
}

/// One for each column. Only those that are summarised get values.
#[derive(Clone)]
struct Samples([Sample; COLUMNS.len()]);

impl Default for Samples {
    fn default() -> Self {
        Self([Sample::default(); COLUMNS.len()])
    }
}

impl Samples {
    /// A share near 1 is sampled by what it lacks, which is 0 in a run where nothing went wrong.
    fn add(&mut self, row: &Figures) {
        for (column, sample) in COLUMNS.iter().zip(&mut self.0) {
            if let Some((_, unit, _)) = column.summary
                && let Some(value) = (column.read)(row)
            {
                sample.add(if unit == Unit::NearOne { 1.0 - value } else { value });
            }
        }
    }

    fn metrics(&self) -> Metrics {
        Metrics::new(|name| {
            let (column, sample) = COLUMNS.iter().zip(&self.0).find(|it| it.0.name == name)?;
            let estimate = (sample.count() > 0).then(|| sample.estimate(CONFIDENCE))?;
            Some(match column.summary?.1 {
                Unit::Seconds | Unit::Number => up_to(f64::INFINITY, estimate),
                Unit::Share => up_to(1.0, estimate),
                Unit::NearOne => up_to(1.0, estimate).map(|lack| 1.0 - lack),
            })
        })
    }
}

#[derive(Clone, Default)]
struct Recoveries {
    finished: u64,
    unfinished: u64,
    time: Ratio,
    stages_s: [f64; 5],
    longest_s: f64,
}

impl Recoveries {
    fn add(&mut self, row: &Figures) {
        let stages_s =
            [row.detecting_s, row.waiting_s, row.stopping_s, row.booting_s, row.opening_s];
        self.finished = self.finished.saturating_add(row.recoveries);
        self.unfinished = self.unfinished.saturating_add(row.unfinished_recoveries);
        self.time.add(stages_s.iter().sum(), row.recoveries as f64);
        self.stages_s.iter_mut().zip(stages_s).for_each(|(total, stage)| *total += stage);
        self.longest_s = self.longest_s.max(row.longest_recovery_s);
    }

    fn times(&self) -> RecoveryTimes {
        let [detecting_s, waiting_s, stopping_s, booting_s, opening_s] =
            self.stages_s.map(|total| total / self.finished.max(1) as f64);
        RecoveryTimes {
            finished: self.finished,
            unfinished: self.unfinished,
            mean_s: up_to(f64::INFINITY, self.time.estimate(CONFIDENCE)),
            detecting_s,
            waiting_s,
            stopping_s,
            booting_s,
            opening_s,
            longest_s: self.longest_s,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_of_a_million_runs_is_short_and_keeps_both_ends() {
        let sorted: Vec<_> = (0..1_000_000).map(|run| f64::from(run - 250_000).max(0.0)).collect();
        let points: Vec<_> = spread(&sorted).iter().map(|it| (it.downtime_s, it.runs)).collect();
        assert!(points.len() < 400, "{}", points.len());
        assert_eq!(points[..2], [(0.0, 1_000_000), (1.0, 749_999)]);
        assert_eq!(points[points.len() - 2..], [(749_998.0, 2), (749_999.0, 1)]);
    }
}
