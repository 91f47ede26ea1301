//! The configs of a sweep. A plain run is a sweep that varies nothing.

use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::summary::{About, Combination, Setup, Skipped};
use super::{Halt, Job, Plan, Progress};
use crate::input::count;
use crate::metrics::replay::{Recording, record};
use crate::metrics::{Outage, outages};
use crate::model::Config;
use crate::scenario::{Axis, Held, Scenario, ScenarioError, count_combinations};
use crate::sim::Simulator;

/// In all the combinations together.
pub(super) const MOST_RUNS: u64 = 100_000_000;

pub(crate) struct Grid {
    /// With the assumptions of every combination.
    about: About,
    pub axes: Vec<Axis>,
    /// The valid combinations, with the last key changing fastest. Never empty.
    pub cases: Vec<Case>,
    pub skipped: Vec<Skipped>,
    /// Those of any combination that the scenario itself does not have.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct Case {
    pub values: Vec<String>,
    pub current: bool,
    pub seed: u64,
    pub runs: u64,
    pub config: Config,
    /// The `KEY=VALUE`s that hold it to the SLO of the scenario as it stands.
    #[serde(skip)]
    pub held: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum GridError {
    #[error(transparent)]
    Scenario(#[from] ScenarioError),
    #[error("no combination is valid: {0}")]
    NoneValid(String),
    #[error(
        "the sweep has {} runs in all, and the limit is {}; vary less or lower `runs`",
        count(*.0),
        count(MOST_RUNS)
    )]
    TooManyRuns(u64),
}

impl Grid {
    pub fn new(scenario: &Scenario, axes: &[Axis]) -> Result<Self, GridError> {
        let mut grid = Self {
            about: About::new(scenario.name(), String::new()),
            axes: axes.to_vec(),
            cases: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
        };
        let keys: Vec<_> = axes.iter().map(|axis| axis.key.as_str()).collect();
        for index in 0..count_combinations(axes)? {
            let changes = changes(axes, index);
            let values = changes.iter().map(|(_, value)| (*value).to_owned()).collect();
            match scenario.with(&changes).and_then(|it| it.held_to(scenario.config(), &keys)) {
                Ok(changed) => grid.add(values, changed, scenario),
                Err(error) if error.is_invalid_combination() => {
                    grid.skipped.push(Skipped { values, reason: error.one_line() });
                }
                Err(error) => return Err(error.into()),
            }
        }
        match grid.cases.iter().map(|case| case.runs).sum() {
            0 => Err(GridError::NoneValid(grid.skipped.swap_remove(0).reason)),
            1..=MOST_RUNS => Ok(grid),
            runs => Err(GridError::TooManyRuns(runs)),
        }
    }

    fn add(&mut self, values: Vec<String>, held: Held, original: &Scenario) {
        let changed = &held.scenario;
        self.about.assume(changed.assumptions());
        for warning in changed.warnings() {
            if !original.warnings().contains(warning) && !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
        let (mut config, seed, runs) = (changed.config().clone(), changed.seed(), changed.runs());
        if config.guesses == original.config().guesses {
            // One copy serves thousands of combinations.
            config.guesses = original.config().guesses.clone();
        }
        let current =
            (&config, seed, runs) == (original.config(), original.seed(), original.runs());
        self.cases.push(Case { values, current, seed, runs, config, held: held.assignments });
    }

    /// One for each case, with all its runs.
    pub fn jobs(&self) -> Vec<Job<'_>> {
        let cases = self.cases.iter();
        cases.map(|case| Job::new(&case.config, case.seed, 0..case.runs)).collect()
    }

    /// `trace` gives the command line that replays a run of a case.
    pub fn plan(&self, reproduce: String, trace: impl Fn(&Case) -> String) -> Plan {
        let combination = |case: &Case| Combination {
            values: case.values.clone(),
            current: case.current,
            setup: match Setup::new(&case.config, case.seed, case.runs, trace(case)) {
                setup if self.axes.is_empty() => setup.with_needs(&case.config),
                setup => setup,
            },
        };
        Plan {
            about: About { reproduce, ..self.about.clone() },
            axes: self.axes.clone(),
            combinations: self.cases.iter().map(combination).collect(),
            skipped: self.skipped.clone(),
        }
    }

    /// Replays a run of a case, to be drawn.
    pub fn record(&self, case: usize, run: u64) -> Result<Recording, Halt> {
        let Case { config, seed, .. } = &self.cases[case];
        record(&Simulator::new(config), *seed, run)
            .map_err(|cause| Halt::Runaway { job: case, cause })
    }

    /// Replays runs of a case in parallel, for their spells of downtime.
    pub fn outages(
        &self,
        case: usize,
        runs: &[u64],
        progress: &dyn Progress,
    ) -> Result<Vec<Vec<Outage>>, Halt> {
        let Case { config, seed, .. } = &self.cases[case];
        let simulator = Simulator::new(config);
        let replay = |run: &u64| {
            if progress.interrupted() {
                return Err(Halt::Interrupted);
            }
            progress.advance(1);
            outages(&simulator, *seed, *run).map_err(|cause| Halt::Runaway { job: case, cause })
        };
        runs.par_iter().map(replay).collect()
    }

    pub fn hash(&self) -> String {
        let cases: Vec<_> = self.cases.par_iter().map(fingerprint).collect();
        fingerprint(&(&self.axes, cases))
    }
}

/// A SHA-256 of what decides some results, and of the release, which may decide them too.
pub(crate) fn fingerprint(inputs: &impl Serialize) -> String {
    let json = serde_json::to_vec(&(env!("CARGO_PKG_VERSION"), inputs)).expect("plain data");
    hexadecimal(Sha256::new_with_prefix(json))
}

pub(crate) fn hexadecimal(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The keys and values of one combination.
fn changes(axes: &[Axis], mut index: usize) -> Vec<(&str, &str)> {
    let mut changes = Vec::new();
    for Axis { key, values } in axes.iter().rev() {
        changes.push((key.as_str(), values[index % values.len()].as_str()));
        index /= values.len();
    }
    changes.reverse();
    changes
}
