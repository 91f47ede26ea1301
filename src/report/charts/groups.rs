//! How often each of several groups misses its SLO.

use super::Chart;
use super::axis::{Axis, Unit};
use super::intervals::{Intervals, Point, Row};
use super::palette::BLUE;
use crate::input::printable;
use crate::report::words::{counted, percent};
use crate::stats::{Estimate, Proportion};

const MOST_ROWS: usize = 30;
const LONGEST_LABEL: usize = 40;

pub(crate) struct Ranked<'a> {
    pub name: &'a str,
    pub missed_slo: Proportion,
    /// The share of misses with `tune`'s advice.
    pub advised: Option<f64>,
}

/// `groups` has the worst first.
pub(crate) fn groups(name: &str, subject: &str, groups: &[Ranked]) -> Chart {
    let row = |Ranked { name, missed_slo, advised }: &Ranked| {
        let Proportion { share, interval, count, .. } = *missed_slo;
        let estimate =
            Estimate { mean: share, interval: Some(interval), nonzero_runs: count, rough: false };
        let value =
            percent(share) + &advised.map(|it| format!(" to {}", percent(it))).unwrap_or_default();
        Row {
            label: printable(name).chars().take(LONGEST_LABEL).collect(),
            point: Some(Point { estimate, colour: BLUE, meaning: "as it is" }),
            others: advised.map(|it| (vec![it], "with the advice")),
            tip: format!("{}: {value}", printable(name)),
            value,
            ..Row::default()
        }
    };
    let rows: Vec<_> = groups.iter().take(MOST_ROWS).map(row).collect();
    let rest = groups.len() - rows.len();
    let subtitle =
        format!("{subject}: {}, each under its own SLO", counted(groups.len() as u64, "group"));
    let plot = Intervals {
        axis: Axis::linear(Unit::Share, rows.iter().flat_map(Row::extent).chain([0.0])),
        rows,
        title: "Runs that miss the SLO",
        reference: None,
        tolerance: None,
    };
    let note = (rest > 0).then(|| format!("The table has the other {rest}."));
    Chart::new(name, "How often each group misses its SLO", &subtitle).plot(plot).notes(note)
}
