//! How often the SLO is missed in the runs with a guess's lowest values, and with its highest.

use super::Chart;
use super::axis::{Axis, Unit};
use super::intervals::{Intervals, Point, Row};
use super::palette::BLUE;
use crate::experiment::summary::{GuessEffect, Outcome, Setup, ThirdOfRuns};
use crate::report::results::guesses::thirds;
use crate::report::results::phrases::{extent, how_often, shown_interval};
use crate::report::words::percent;
use crate::stats::Estimate;

/// There is none unless a guess matters.
pub(crate) fn guesses(name: &str, setup: &Setup, outcome: &Outcome) -> Option<Chart> {
    let shown = Vec::from_iter(outcome.guesses.iter().filter(|guess| guess.matters));
    let rows = Vec::from_iter(shown.iter().flat_map(|guess| rows(guess)));
    let all = outcome.missed_slo.share;
    let plot = Intervals {
        axis: Axis::linear(Unit::Share, rows.iter().flat_map(Row::extent).chain([0.0])),
        rows,
        title: "Runs that miss the SLO",
        reference: Some((all, format!("all the runs: {}", percent(all)))),
        tolerance: None,
    };
    let note = format!(
        "Each row is the third of the runs in which the guess was lowest, or highest. Of the {} \
         guesses, only those are shown whose difference chance cannot explain.",
        setup.drawn.len()
    );
    let subtitle = format!("{name}: {}", extent(setup));
    let chart = Chart::new("guesses", "Which guesses the misses depend on", &subtitle);
    (!shown.is_empty()).then(|| chart.plot(plot).notes([note]))
}

fn rows(guess: &GuessEffect) -> [Row; 2] {
    let mut heading = Some(format!("{} ({})", capitalised(&guess.what), guess.key));
    thirds(guess).map(|(ThirdOfRuns { missed_slo, .. }, label)| {
        let estimate = Estimate {
            mean: missed_slo.share,
            interval: Some(shown_interval(missed_slo)),
            nonzero_runs: missed_slo.count,
            rough: false,
        };
        Row {
            heading: heading.take(),
            point: Some(Point { estimate, colour: BLUE, meaning: "a third of the runs" }),
            value: percent(missed_slo.share),
            tip: format!("{label}: missed in {}", how_often(missed_slo)),
            label,
            ..Row::default()
        }
    })
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
