//! Running a scenario from Rust.

use super::{Grid, Row, simulate};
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

fn vary(scenario: &Scenario, axes: &[Axis]) -> Result<Vec<SweepResult>, Error> {
    let grid = Grid::new(scenario, axes).map_err(Error::new)?;
    let keys = axes.iter().map(|axis| axis.key.clone());
    let settings = grid.cases.iter().map(|case| keys.clone().zip(case.values.clone()).collect());
    let mut results: Vec<_> =
        settings.map(|settings| SweepResult { settings, runs: Vec::new() }).collect();
    simulate(&grid.jobs(), &(), |case, row| results[case].runs.push(RunResult(row)))
        .map_err(Error::new)?;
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

/// What one run came to. Its methods are named after the columns of `runs.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct RunResult(Row);

impl RunResult {
    /// Its number, from 0.
    pub fn run(&self) -> u64 {
        self.0.run
    }

    /// The share of the time with at least `slo.min_serving` VMs serving.
    pub fn availability(&self) -> f64 {
        self.0.availability
    }

    /// The rest of the time, in seconds.
    pub fn downtime_s(&self) -> f64 {
        self.0.downtime_s
    }

    /// Whether it had less availability, or lost more traffic, than the SLO allows.
    pub fn missed_slo(&self) -> bool {
        self.0.missed()
    }

    /// The time average of min(serving, target) / target.
    pub fn serving_share(&self) -> f64 {
        self.0.serving_share
    }

    /// The fewest VMs serving.
    pub fn min_serving(&self) -> u32 {
        self.0.min_serving
    }

    /// The most VMs in existence.
    pub fn peak_vms(&self) -> u32 {
        self.0.peak_vms
    }

    /// Entries into `STARTING_INSTANCE`.
    pub fn restarts(&self) -> u64 {
        self.0.restarts
    }

    /// Entries into `CREATING_INSTANCE`.
    pub fn creations(&self) -> u64 {
        self.0.creations
    }

    /// Entries into `DELETED`.
    pub fn deletions(&self) -> u64 {
        self.0.deletions
    }

    /// New VMs that were removed before they were running.
    pub fn cancellations(&self) -> u64 {
        self.0.cancellations
    }

    /// The target less the VMs serving at the end, not below 0.
    pub fn short_at_end(&self) -> u32 {
        self.0.short_at_end
    }

    /// Lost requests over offered ones.
    pub fn lost_traffic_share(&self) -> f64 {
        self.0.lost_traffic_share
    }

    /// The time for which VMs were powered on, in hours.
    pub fn vm_hours(&self) -> f64 {
        self.0.vm_hours
    }
}
