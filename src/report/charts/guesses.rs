//! How often the SLO is missed in the runs with a guess's lowest values, and with its highest.

use super::Chart;

use super::intervals::{Intervals, Point, Row};

use crate::experiment::summary::{GuessEffect, Outcome, Setup, ThirdOfRuns};
use crate::report::phrases::guesses::thirds;
use crate::report::phrases::{extent, how_often};
use crate::report::words::percent;

/// There is none unless a guess matters.
pub(crate) fn guesses(name: &str, setup: &Setup, outcome: &Outcome) -> Option<Chart> {
    let shown = Vec::from_iter(outcome.guesses.iter().filter(|guess| guess.matters));
    let rows = Vec::from_iter(shown.iter().flat_map(|guess| rows(guess)));
    let all = outcome.missed_slo.share;
    let plot = Intervals::of_misses(rows, Some((all, format!("all the runs: {}", percent(all)))));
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
    thirds(guess).map(|(ThirdOfRuns { missed_slo, .. }, label)| Row {
        heading: heading.take(),
        point: Point::of_share(missed_slo, "a third of the runs"),
        value: percent(missed_slo.share),
        tip: format!("{label}: missed in {}", how_often(missed_slo)),
        label,
        ..Row::default()
    })
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
