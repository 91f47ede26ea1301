//! The charts of a sweep. Each is a slice through it: the keys that it does not show stay as
//! they are in one combination.

use std::collections::{BTreeMap, BTreeSet};

use super::Chart;
use super::axis::Axis;
use super::heat::{Cell, Heat, Side};
use super::intervals::{Intervals, Point, Row};
use super::measure::Measure;
use super::palette::BLUE;
use super::spread::{extent_of, none_seen};
use crate::experiment::summary::{Ranked, SweepSummary};
use crate::input::printable;
use crate::report::sli::Sli;
use crate::report::words::{count, counted, percent};
use crate::stats::CONFIDENCE;

/// Of one key. More than these are sampled evenly.
const MOST_VALUES: usize = 50;
/// Every pair of four keys.
const MOST_HEAT_MAPS: usize = 6;

struct Slices<'a> {
    sweep: &'a SweepSummary,
    sli: Sli,
    by_values: BTreeMap<&'a [String], &'a Ranked>,
    /// Of the first rank, the one with the least downtime.
    best: &'a Ranked,
    /// The current combination or, if that was not swept, the best.
    through: &'a Ranked,
}

pub(crate) fn of_sweep(sweep: &SweepSummary) -> Vec<Chart> {
    let (all, sli) = (sweep.combinations.iter(), Sli::of_sweep(sweep));
    let downtime = |ranked: &Ranked| Measure::of(sli).harm(ranked).mean;
    let best =
        all.clone().min_by(|a, b| a.rank.cmp(&b.rank).then(downtime(a).total_cmp(&downtime(b))));
    let Some(best) = best else { return Vec::new() };
    let through = all.clone().find(|ranked| ranked.combination.current).unwrap_or(best);
    let by_values = all.map(|ranked| (ranked.combination.values.as_slice(), ranked)).collect();
    let slices = Slices { sweep, sli, by_values, best, through };

    let keys = 0..sweep.axes.len();
    let varied: Vec<_> = keys.clone().filter(|&key| sweep.axes[key].values.len() > 1).collect();
    let pairs = varied.iter().flat_map(|&second| {
        varied.iter().take_while(move |&&first| first < second).map(move |&first| (first, second))
    });
    let maps = pairs.take(MOST_HEAT_MAPS).map(|(first, second)| slices.heat_map(first, second));
    let mut charts: Vec<_> = maps.collect();
    charts.extend(keys.clone().map(|key| slices.by_key(Measure::of(sli), key)));
    let setup = &through.combination.setup;
    if setup.has_load || setup.slo.most_lost().is_some() {
        charts.extend(keys.map(|key| slices.by_key(Measure::LostTraffic, key)));
    }
    charts
}

impl<'a> Slices<'a> {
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
            label: printable(&if current { format!("{value} (current)") } else { value.clone() }),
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
        let (sli, measure) = (self.sli, Measure::of(self.sli));
        let note = format!(
            "{} and {} are means per run. Settings that cannot be told apart share a rank.",
            measure.name(),
            sli.noun()
        );
        let is_ordered = self.sweep.combinations.iter().any(|ranked| ranked.rank > 1);
        let cell = |ranked: &Ranked| Cell {
            down_share: measure.harm(ranked).mean,
            lines: measure.in_words(ranked),
            missed: ranked.outcome.missed_slo.share,
            best: is_ordered && ranked.rank == 1,
            current: ranked.combination.current,
            uncertain: measure.harm(ranked).interval.is_none(),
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
            values: self.values(key).into_iter().map(|value| printable(value)).collect(),
        });
        let title = format!("{} by {} and {}", measure.name(), rows.key, columns.key);
        Chart::new(&self.file_name("heat-map", &[down, across]), &title, &self.subtitle())
            .plot(Heat { sli, rows, columns, cells, allowed: self.allowed(measure) })
            .notes([note])
            .notes(self.caveats(measure, &[down, across]))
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
            printable(&self.sweep.label(&combination.values)),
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
        let held: Vec<_> =
            others.map(|(_, (axis, value))| format!("{}={value}", axis.key)).collect();
        let whose = if self.through.combination.current {
            "the current setting"
        } else {
            "the top of the ranking"
        };
        let held = (!held.is_empty())
            .then(|| format!("The other keys are as in {whose}: {}.", held.join(", ")));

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
