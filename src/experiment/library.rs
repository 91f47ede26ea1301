//! Running a scenario from Rust.

use super::{Case, Grid, simulate};
use crate::metrics::{Figures, Ledger, RunResult};
use crate::scenario::{Axis, Scenario};

/// Makes all the runs of a scenario, on the current rayon pool, and returns them in order.
///
/// They are the rows that `mendsim run` writes to `runs.csv`, whatever the number of threads.
///
/// ```
/// let scenario = "
///     runs: 20
///     group: {size: 3, max_unavailable: 1}
///     events: [{kind: crash, at: 1h, vms: [0]}]";
/// let runs = mendsim::run(&scenario.parse()?)?;
/// assert_eq!(runs.len(), 20);
/// assert!(runs.iter().all(|run| run.restarts() == 1 && run.min_serving() == 2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If a run passes the limit on events, or loops without time advancing.
pub fn run(scenario: &Scenario) -> Result<Vec<RunResult>, Error> {
    Ok(vary(scenario, &[])?.into_iter().flat_map(|result| result.runs).collect())
}

/// Runs every valid combination of the scenario's `sweep` section on the same faults.
///
/// The last key changes fastest. With no such section there is one combination: the scenario.
/// [`skipped`] lists the combinations that are not valid.
///
/// ```
/// let scenario = "
///     runs: 20
///     group: {size: 3, max_unavailable: 1}
///     sweep: {max_unavailable: 0..2}";
/// let results = mendsim::sweep(&scenario.parse()?)?;
/// // With `max_expansion` at 0, `max_unavailable` may not be 0 too.
/// assert_eq!(results.len(), 2);
/// assert!(results[0].settings().eq([("max_unavailable", "1")]));
/// assert_eq!(results[0].runs().len(), 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If no combination is valid, if the sweep is over the limits on its size, or as for [`run`].
pub fn sweep(scenario: &Scenario) -> Result<Vec<SweepResult>, Error> {
    vary(scenario, &scenario.sweep().map_err(Error::new)?)
}

/// The combinations that [`sweep`] leaves out, and why. It makes no runs.
///
/// ```
/// let scenario = "{group: {size: 3, max_unavailable: 1}, sweep: {max_unavailable: 0..2}}";
/// let skipped = mendsim::skipped(&scenario.parse()?)?;
/// assert!(skipped.len() == 1 && skipped[0].settings().eq([("max_unavailable", "0")]));
/// assert!(skipped[0].reason().contains("may not both be 0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If no combination is valid, or if the sweep is over the limits on its size.
pub fn skipped(scenario: &Scenario) -> Result<Vec<Skipped>, Error> {
    let grid = Grid::new(scenario, &scenario.sweep().map_err(Error::new)?).map_err(Error::new)?;
    let keys = grid.axes.iter().map(|axis| axis.key.clone());
    let named = |it: super::summary::Skipped| Skipped {
        settings: keys.clone().zip(it.values).collect(),
        reason: it.reason,
    };
    Ok(grid.skipped.into_iter().map(named).collect())
}

fn vary(scenario: &Scenario, axes: &[Axis]) -> Result<Vec<SweepResult>, Error> {
    let grid = Grid::new(scenario, axes).map_err(Error::new)?;
    let keys = axes.iter().map(|axis| axis.key.clone());
    let settings = grid.cases.iter().map(|case| keys.clone().zip(case.values.clone()).collect());
    let mut results: Vec<_> =
        settings.map(|settings| SweepResult { settings, runs: Vec::new() }).collect();
    let keep = |index: usize, row| {
        let Case { config, seed, .. } = &grid.cases[index];
        let figures = Figures { causes: Ledger::default(), ..row };
        results[index].runs.push(RunResult {
            figures,
            seed: *seed,
            guesses: config.guesses.clone(),
        });
    };
    simulate(&grid.jobs(), &(), keep).map_err(Error::new)?;
    Ok(results)
}

/// Why a scenario could not be run. It prints as a message for the scenario's author.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn new(cause: impl std::error::Error) -> Self {
        Self(cause.to_string())
    }
}

/// The runs of one combination of settings.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepResult {
    settings: Vec<(String, String)>,
    runs: Vec<RunResult>,
}

impl SweepResult {
    /// Each varied key and its value, as the scenario writes them.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// In order. Runs with the same number met the same faults in every combination.
    pub fn runs(&self) -> &[RunResult] {
        &self.runs
    }
}

/// A combination of a `sweep` section that is not a valid scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    settings: Vec<(String, String)>,
    reason: String,
}

impl Skipped {
    /// Each varied key and its value, as the scenario writes them.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.iter().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    /// What is wrong with it.
    pub fn reason(&self) -> &str {
        &self.reason
    }
}
