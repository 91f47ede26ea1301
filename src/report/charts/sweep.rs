//! The charts of a sweep. Each is a slice through it: the keys that it does not show stay as
//! they are in one combination.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::axis::Axis;
use super::heat::{Cell, Heat, Side};
use super::intervals::{Intervals, Point, Row};
use super::measure::Measure;
use super::palette::BLUE;
use super::spread::{extent_of, none_seen};
use super::{Against, Candidate, Chart, trade_off};
use crate::decide::summary::Standing;
use crate::decide::{DEFAULT_MAX_MISS, standing};
use crate::experiment::summary::{Ranked, SweepSummary};
use crate::input::printable;
use crate::report::phrases::label;
use crate::report::sli::Sli;
use crate::report::words::{assigned, count, counted, duration, is_no_limit, percent};
use crate::stats::CONFIDENCE;

/// Of one key. More than these are sampled evenly.
const MOST_VALUES: usize = 50;
struct Slices<'a> {
    sweep: &'a SweepSummary,
    sli: Sli,
    by_values: BTreeMap<&'a [String], &'a Ranked>,
    /// Of the first rank, the one with the least downtime.
    best: &'a Ranked,
    /// The current combination or, if that was not swept, the best.
    through: &'a Ranked,
}

/// The charts that sum it up, and those of each key.
pub(crate) fn of_sweep(sweep: &SweepSummary) -> (Vec<Chart>, Vec<Chart>) {
    let (all, sli) = (sweep.combinations.iter(), Sli::of_sweep(sweep));
    let downtime = |ranked: &Ranked| Measure::of(sli).harm(ranked).mean;
    let best =
        all.clone().min_by(|a, b| a.rank.cmp(&b.rank).then(downtime(a).total_cmp(&downtime(b))));
    let Some(best) = best else { return Default::default() };
    let through = all.clone().find(|ranked| ranked.combination.current).unwrap_or(best);
    let by_values = all.map(|ranked| (ranked.combination.values.as_slice(), ranked)).collect();
    let slices = Slices { sweep, sli, by_values, best, through };

    let keys = 0..sweep.axes.len();
    let mut varied = Vec::from_iter(keys.clone().filter(|&key| sweep.axes[key].values.len() > 1));
    varied.sort_by_cached_key(|&key| Reverse(slices.weight(key).map(f64::to_bits)));
    let heat_map = varied.first_chunk().map(|&[a, b]| slices.heat_map(a.min(b), a.max(b)));
    let mut charts = Vec::from_iter(keys.clone().map(|key| slices.by_key(Measure::of(sli), key)));
    let setup = &through.combination.setup;
    if setup.has_load || setup.slo.most_lost().is_some() {
        charts.extend(keys.map(|key| slices.by_key(Measure::LostTraffic, key)));
    }
    (slices.against_rollouts().into_iter().chain(heat_map).collect(), charts)
}

fn standing_of(ranked: &Ranked) -> Standing {
    standing(ranked.outcome.missed_slo, DEFAULT_MAX_MISS, CONFIDENCE)
}

impl<'a> Slices<'a> {
    /// How far apart the values of a key are in their mean misses, and in their mean harm.
    fn weight(&self, key: usize) -> [f64; 2] {
        let mut sums = BTreeMap::<_, [f64; 3]>::new();
        for ranked in &self.sweep.combinations {
            let sum = sums.entry(&ranked.combination.values[key]).or_default();
            let harm = Measure::of(self.sli).harm(ranked).mean;
            *sum = [sum[0] + ranked.outcome.missed_slo.share, sum[1] + harm, sum[2] + 1.0];
        }
        [0, 1].map(|figure| {
            let means = sums.values().map(|sum| sum[figure] / sum[2]);
            means.clone().fold(0.0, f64::max) - means.fold(f64::INFINITY, f64::min)
        })
    }

    /// There is none unless two settings have finished a rollout.
    fn against_rollouts(&self) -> Option<Chart> {
        let candidate = |ranked @ Ranked { combination, outcome, .. }: &Ranked| {
            Some(Candidate {
                label: label(self.sweep, combination),
                price: outcome.metrics.rollout_s?.mean,
                harm: self.sli.mean(&outcome.metrics),
                acceptable: standing_of(ranked) == Standing::Below,
                recommended: false,
                current: combination.current,
            })
        };
        let candidates = Vec::from_iter(self.sweep.combinations.iter().filter_map(candidate));
        let mut note =
            "Lower and further left is better. The points are means, so near ones may differ by \
        chance. Cost and quota are not drawn."
                .to_owned();
        if let unfinished @ 1.. = self.sweep.combinations.len() - candidates.len() {
            note += &format!(
                " Left out, as no rollout ended: {}.",
                counted(unfinished as u64, "setting")
            );
        }
        (candidates.len() > 1)
            .then(|| trade_off(self.sli, &self.subtitle(), Against::RolloutTime, candidates, &note))
    }

    fn by_key(&self, measure: Measure, key: usize) -> Chart {
        let name = &self.sweep.axes[key].key;
        let rows: Vec<_> =
            self.values(key).into_iter().map(|value| self.row(measure, key, value)).collect();
        let allowed = self.allowed(measure);
        let (unit, title) = measure.axis();
        let mut shown: Vec<_> = rows.iter().flat_map(Row::extent).collect();
        shown.extend(allowed.iter().map(|(share, _)| *share));
        let intervals = Intervals {
            rows,
            axis: Axis::logarithmic(unit, &shown),
            title,
            reference: allowed,
            tolerance: None,
        };
        let meaning = format!(
            "Intervals are {} and cover sampling noise only. All settings had the same faults, so \
             two can differ even where their intervals overlap.",
            percent(CONFIDENCE)
        );
        Chart::new(
            &self.file_name(measure.file_stem(), &[key]),
            &format!("{} by {name}", measure.name()),
            &self.subtitle(),
        )
        .plot(intervals)
        .notes(self.caveats(measure, &[key]).chain([meaning]))
    }

    fn row(&self, measure: Measure, key: usize, value: &'a String) -> Row {
        let found = self.find(&[(key, value)]);
        let is_other = |ranked: &&Ranked| {
            ranked.combination.values.get(key) == Some(value)
                && found.is_none_or(|found| !std::ptr::eq(found, *ranked))
        };
        let others =
            self.sweep.combinations.iter().filter(is_other).map(|other| measure.harm(other).mean);
        let current = found.is_some_and(|ranked| ranked.combination.current);
        Row {
            heading: None,
            label: self.value(key, value) + if current { " (current)" } else { "" },
            strong: current,
            point: found.map(|ranked| Point {
                estimate: measure.harm(ranked),
                colour: BLUE,
                meaning: "mean",
            }),
            others: Some((others.collect(), "the other combinations with this value")),
            value: found
                .map_or("not valid".to_owned(), |ranked| measure.in_words(ranked).join(", ")),
            tip: found.map_or("Not a valid combination".to_owned(), |ranked| self.tip(ranked)),
        }
    }

    fn heat_map(&self, down: usize, across: usize) -> Chart {
        let measure = Measure::of(self.sli);
        let note = "Times are means. Settings that cannot be told apart share a rank.".to_owned();
        let is_ordered = self.sweep.combinations.iter().any(|ranked| ranked.rank > 1);
        let cell = |ranked: &Ranked| Cell {
            standing: standing_of(ranked),
            lines: measure
                .in_words(ranked)
                .pop()
                .into_iter()
                .chain(
                    ranked
                        .outcome
                        .metrics
                        .rollout_s
                        .map(|it| format!("rollout {}", duration(it.mean))),
                )
                .collect(),
            missed: ranked.outcome.missed_slo.share,
            best: is_ordered && ranked.rank == 1,
            current: ranked.combination.current,

            tip: self.tip(ranked),
        };
        let columns = self.values(across);
        let row = |value| {
            columns
                .iter()
                .map(|&column| self.find(&[(down, value), (across, column)]).map(cell))
                .collect()
        };
        let cells = self.values(down).into_iter().map(row).collect();
        let [rows, columns] = [down, across].map(|key| Side {
            key: printable(&self.sweep.axes[key].key),
            values: self.values(key).into_iter().map(|value| self.value(key, value)).collect(),
        });
        let title = format!("Misses of the SLO by {} and {}", rows.key, columns.key);
        Chart::new(&self.file_name("heat-map", &[down, across]), &title, &self.subtitle())
            .plot(Heat { rows, columns, cells })
            .notes([note])
            .notes(self.caveats(measure, &[down, across]))
    }

    fn value(&self, key: usize, value: &str) -> String {
        printable(if is_no_limit(&self.sweep.axes[key].key, value) { "no limit" } else { value })
    }

    fn values(&self, key: usize) -> Vec<&'a String> {
        let values = &self.sweep.axes[key].values;
        let stride = values.len().div_ceil(MOST_VALUES).max(1);
        let notable = [self.through, self.best].map(|ranked| ranked.combination.values.get(key));
        let kept = |&(index, value): &(usize, &String)| {
            index % stride == 0 || notable.contains(&Some(value))
        };
        values.iter().enumerate().filter(kept).map(|(_, value)| value).collect()
    }

    fn find(&self, changes: &[(usize, &String)]) -> Option<&'a Ranked> {
        let mut values = self.through.combination.values.clone();
        for &(key, value) in changes {
            values.get_mut(key)?.clone_from(value);
        }
        self.by_values.get(values.as_slice()).copied()
    }

    /// None if the SLO is itself varied.
    fn allowed(&self, measure: Measure) -> Option<(f64, String)> {
        let allowed = measure.allowed(self.through);
        let shared = self.sweep.combinations.iter().all(|other| measure.allowed(other) == allowed);
        allowed.filter(|_| shared)
    }

    fn subtitle(&self) -> String {
        format!("{}: {}", self.sweep.about.name, extent_of(&self.through.combination.setup))
    }

    fn tip(&self, ranked: &Ranked) -> String {
        let Ranked { rank, combination, outcome } = ranked;
        let (sli, harm) = (self.sli, self.sli.mean(&outcome.metrics));
        let interval = harm.interval.map_or(String::new(), |interval| {
            format!(" ({} to {})", sli.write(interval.low.max(0.0)), sli.write(interval.high))
        });
        format!(
            "{}\nRank {rank}. {}: {}{interval}.\nOf {}, {} had {} and {} missed \
             the SLO.",
            printable(&label(self.sweep, combination)),
            sli.heading(),
            sli.write(harm.mean),
            counted(combination.setup.runs, "run"),
            count(harm.nonzero_runs),
            sli.noun(),
            count(outcome.missed_slo.count),
        )
    }

    fn caveats(&self, measure: Measure, shown: &[usize]) -> impl Iterator<Item = String> {
        let axes = &self.sweep.axes;
        let others = axes
            .iter()
            .zip(&self.through.combination.values)
            .enumerate()
            .filter(|(key, _)| !shown.contains(key));
        let held = assigned(others.map(|(_, (axis, value))| (&axis.key, value)));
        let whose = if self.through.combination.current {
            "the current setting"
        } else {
            "the top of the ranking"
        };
        let held = (!held.is_empty()).then(|| format!("The other keys are as in {whose}: {held}."));

        let sampled =
            shown.iter().filter(|&&key| axes[key].values.len() > MOST_VALUES).map(|&key| {
                format!(
                    "{} of the {} values of {} are drawn.",
                    self.values(key).len(),
                    axes[key].values.len(),
                    axes[key].key
                )
            });
        let clean = self.sweep.combinations.iter().find(|ranked| measure.harm(ranked).mean == 0.0);
        let clean = clean.map(|ranked| {
            format!("Where none was seen, {}.", none_seen(ranked.combination.setup.runs))
        });
        held.into_iter().chain(sampled).chain(clean)
    }

    /// Named for its keys, or numbered if their names would not be distinct in a file's name.
    fn file_name(&self, stem: &str, keys: &[usize]) -> String {
        let safe = |key: &str| -> String {
            key.chars()
                .take(60)
                .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' })
                .collect()
        };
        let names: Vec<_> = self.sweep.axes.iter().map(|axis| safe(&axis.key)).collect();
        let distinct = names.iter().collect::<BTreeSet<_>>().len() == names.len();
        let parts = keys
            .iter()
            .map(|&key| if distinct { names[key].clone() } else { (key + 1).to_string() });
        parts.fold(stem.to_owned(), |name, part| format!("{name}-{part}"))
    }
}
