//! What `compare`, `check` and `tune` have in common: flags, the two sides, and saved results.

use std::rc::Rc;

use super::exit::{Failure, warn};
use super::input::ScenarioArgs;
use super::output::saved::Stamp;
use super::output::{Folder, OutputArgs};
use super::shell::repeated;
use super::{files, values};
use crate::decide::summary::Comparison;
use crate::decide::{Contender, Pair, TraceCommand};
use crate::experiment::summary::Outcome;
use crate::experiment::{Grid, fingerprint};
use crate::metrics::replay::Recording;
use crate::model::time::{exact, seconds};

use crate::scenario::{Scenario, percentage};

/// What the chart of a comparison needs beyond its summary.
pub(super) const DIFFERENCES: &str = "differences.json";

#[derive(clap::Args)]
pub(super) struct ToleranceArgs {
    /// A difference in mean downtime per run that is too small to matter. For lost traffic and
    /// bad requests, it is what a total outage of this length would lose
    #[arg(long, value_name = "DURATION", default_value = "10s", allow_hyphen_values = true)]
    #[arg(value_parser = values::duration)]
    tolerance: u64,
}

impl ToleranceArgs {
    pub fn seconds(&self) -> f64 {
        seconds(self.tolerance)
    }

    /// After a space.
    pub fn flag(&self) -> String {
        format!(" --tolerance {}", duration_word(self.tolerance))
    }

    /// The end of a command line that gives the same results again.
    pub fn closing_flags(&self, max_miss: Option<f64>, scenario: &Scenario) -> String {
        let limit = max_miss.map_or(String::new(), |it| format!("--max-miss {} ", percentage(it)));
        let tolerance = duration_word(self.tolerance);
        format!(
            "{limit}--tolerance {tolerance} --runs {} --seed {}",
            scenario.runs(),
            scenario.seed()
        )
    }
}

pub(super) fn duration_word(time: u64) -> String {
    exact(time).replace(' ', "")
}

/// Reads one side of a comparison, named for its file.
pub(super) fn contender(input: &ScenarioArgs) -> Result<Contender, Failure> {
    let scenario = input.load()?;
    let trace = trace_command(input.words(&scenario));
    Ok(Contender { label: files::label(&input.path), scenario, assignments: Vec::new(), trace })
}

/// `words` give `mendsim trace` the input.
pub(super) fn trace_command(words: String) -> TraceCommand {
    Rc::new(move |assignments, seed| {
        format!("mendsim trace {words}{} --seed {seed}", repeated("--set", assignments))
    })
}

/// Reads the other side, and gives it the first one's runs and seed.
pub(super) fn partner(first: &Contender, input: &ScenarioArgs) -> Result<Contender, Failure> {
    let mut other = contender(input)?;
    let (runs, seed) = (first.scenario.runs(), first.scenario.seed());
    if (other.scenario.runs(), other.scenario.seed()) != (runs, seed) {
        input.say(format_args!("note: both sides take `runs` and `seed` from {}", first.label));
        other.scenario =
            other.scenario.with(&[("runs", runs.to_string()), ("seed", seed.to_string())])?;
    }
    Ok(other)
}

pub(super) fn pair(
    input: &ScenarioArgs,
    baseline: Contender,
    changed: Contender,
    varied: &[&str],
) -> Result<Pair, Failure> {
    if baseline.scenario.config() == changed.scenario.config() && !input.changes.is_empty() {
        warn("the two sides are the same; --set changes both, and `compare --with` only one");
    }
    Pair::new(baseline, changed, varied).map_err(Failure::BadInput)
}

/// `question` is whatever else decides the results.
pub(super) fn stamp(command: &str, sides: &[&Scenario], question: impl serde::Serialize) -> Stamp {
    let sides: Vec<_> = sides.iter().map(|it| (it.config(), it.seed(), it.runs())).collect();
    Stamp::new(command, fingerprint(&(sides, question)))
}

/// The scenario's worst run, unless nothing is to be drawn.
pub(super) fn record_worst(
    output: &OutputArgs,
    scenario: &Scenario,
    outcome: &Outcome,
) -> Result<Option<Recording>, Failure> {
    if output.no_charts {
        return Ok(None);
    }
    let grid = Grid::new(scenario, &[]).map_err(Failure::bad_input)?;
    Ok(Some(grid.record(0, outcome.worst_run.run)?))
}

pub(super) fn save_differences(
    output: &OutputArgs,
    folder: &mut Folder,
    stamp: &Stamp,
    comparison: &Comparison,
) -> Result<(), Failure> {
    if output.no_charts {
        return Ok(());
    }
    folder.write(DIFFERENCES, &stamp.compact(&comparison.each_run))
}
