//! Paired differences in downtime, and how they move with the inputs that are guesses.

use plotters::style::RGBColor;

use super::Chart;
use super::axis::{Axis, Unit};
use super::histogram::Histogram;
use super::intervals::{Intervals, Point, Row};
use super::palette::{BLUE, VERMILION};
use crate::input::printable;
use crate::report::sli::Sli;
use crate::report::words::signed;
use crate::stats::Estimate;

/// The downtime of a run under one setting, less that under the baseline.
pub(crate) struct Difference {
    pub label: String,
    pub seconds: Estimate,
}

/// A guessed input, or a rule, and the difference at each value that was tried for it.
pub(crate) struct Input {
    pub name: String,
    pub ends: Vec<End>,
}

pub(crate) struct End {
    /// Labelled with the input's value.
    pub difference: Difference,
    /// How the recommendation fails here, in a few words, if it does.
    pub failure: Option<&'static str>,
}

/// `each_run` has one comparison's difference in every run, in seconds, or is empty.
pub(crate) fn differences(
    sli: Sli,
    subtitle: &str,
    means: &[Difference],
    each_run: &[f64],
    tolerance_s: f64,
) -> Chart {
    let rows = means.iter().map(|difference| row(sli, difference, BLUE, "mean")).collect();
    let chart =
        Chart::new("difference", &format!("What the change does to {}", sli.noun()), subtitle)
            .plot(against_zero(sli, rows, tolerance_s));
    let differences: Vec<_> = each_run
        .iter()
        .copied()
        .filter(|&difference| difference != 0.0)
        .map(|it| sli.amount(it))
        .collect();
    let mut note = "Each run is compared with the baseline's run on the same faults. Intervals cover sampling noise only.".to_owned();
    if means.iter().all(|difference| difference.seconds.nonzero_runs == 0) {
        note += " No run differed.";
    }
    if differences.is_empty() { chart } else { chart.plot(Histogram { sli, differences }) }
        .notes([note])
}

/// `as_given` is the difference with every input as the scenario has it.
pub(crate) fn sensitivity(
    sli: Sli,
    subtitle: &str,
    as_given: &Difference,
    inputs: &[Input],
    tolerance_s: f64,
) -> Chart {
    const HOLDS: &str = "mean where the recommendation holds";
    let mut rows = vec![Row { strong: true, ..row(sli, as_given, BLUE, HOLDS) }];
    let swing = |input: &Input| {
        let shift = |end: &End| (end.difference.seconds.mean - as_given.seconds.mean).abs();
        input.ends.iter().map(shift).fold(0.0, f64::max)
    };
    let mut inputs: Vec<_> = inputs.iter().collect();
    inputs.sort_by(|a, b| swing(b).total_cmp(&swing(a)));
    let matters = |input: &&Input| {
        let ends = || input.ends.iter().filter_map(|end| end.difference.seconds.interval);
        ends().any(|one| ends().any(|other| one.high < other.low))
            || input.ends.iter().any(|end| end.failure.is_some())
    };
    let all = inputs.len();
    for input in inputs.into_iter().filter(matters) {
        let mut heading = Some(printable(&input.name));
        for End { difference, failure } in &input.ends {
            let row = match failure {
                Some(failure) => {
                    let row = row(sli, difference, VERMILION, "mean where it fails");
                    Row { value: format!("{}; {failure}", row.value), strong: true, ..row }
                }
                None => row(sli, difference, BLUE, HOLDS),
            };
            rows.push(Row { heading: heading.take(), ..row });
        }
    }
    let method = format!(
        "Each row has the third of the runs with the lowest or the highest values of a guess. Of the {all} \
 guesses, those are shown whose two intervals do not overlap, or where the recommendation fails."
    );
    Chart::new("sensitivity", "Does the recommendation survive other guesses?", subtitle)
        .plot(against_zero(sli, rows, tolerance_s))
        .notes([method])
}

fn row(sli: Sli, difference: &Difference, colour: RGBColor, meaning: &'static str) -> Row {
    let (label, estimate) = (printable(&difference.label), sli.estimate(difference.seconds));
    let signed = |amount| signed(amount, sli.writer());
    let value = if estimate.nonzero_runs == 0 {
        "no run differed".to_owned()
    } else {
        signed(estimate.mean)
    };
    let interval = estimate.interval.map_or(String::new(), |interval| {
        format!(" ({} to {})", signed(interval.low), signed(interval.high))
    });
    let tip = format!("{label}: {value}{interval}");
    Row { label, value, tip, point: Some(Point { estimate, colour, meaning }), ..Row::default() }
}

fn against_zero(sli: Sli, rows: Vec<Row>, tolerance_s: f64) -> Intervals {
    let [tolerance, least] = [tolerance_s, tolerance_s.max(1.0)].map(|it| sli.amount(it));
    let shown = rows.iter().flat_map(Row::extent).chain([-least, least]);
    Intervals {
        axis: Axis::linear(Unit::of_change(sli), shown),
        rows,
        title: sli.pick(
            "Change in mean downtime per run (left is better)",
            "Change in the share of bad requests (left is better)",
        ),
        reference: Some((0.0, "no change".to_owned())),
        tolerance: (tolerance_s > 0.0)
            .then(|| (tolerance, format!("within the tolerance of {}", sli.write(tolerance)))),
    }
}
