//! A setting with its runs, and what makes them.

use crate::experiment::{Halt, Job, Progress, RunStore, Tally, simulate};
use crate::metrics::{Detail, Figures};
use crate::model::Config;

/// Every run of a finalist is held in memory.
pub(super) const MOST_RUNS: u64 = 200_000;

/// How a setting stands to the current one, apart from its runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub is_current: bool,
    pub is_harmful: bool,
    /// Its target moves, and may be lower than the current one's.
    pub is_smaller: bool,
}

#[derive(Clone)]
pub(super) struct Trial {
    pub config: Config,
    pub role: Role,
    pub tally: Tally,
    /// A rough count of the incidents simulated. Budgets are set in these and not in time, so
    /// that every machine makes the same runs.
    work: u64,
    detail: Detail,
}

impl Trial {
    pub fn new(config: Config, role: Role) -> Self {
        Self { tally: Tally::full(&config), config, role, work: 0, detail: Detail::Causes }
    }

    /// For a new trial, of which nobody will read more.
    pub fn only(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    pub fn runs(&self) -> &RunStore {
        &self.tally.runs
    }

    pub fn work_per_run(&self) -> u64 {
        self.work.div_ceil(self.runs().count().max(1)).max(1)
    }
}

/// Makes runs on one seed.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl Runner<'_> {
    /// Brings each trial up to `runs`.
    pub fn extend(self, trials: Vec<&mut Trial>, runs: u64) -> Result<(), Halt> {
        let (mut jobs, mut records) = (Vec::new(), Vec::new());
        for Trial { config, tally, work, detail, .. } in trials {
            let first = tally.runs.count();
            jobs.push(Job {
                config,
                seed: self.seed,
                runs: first..runs.max(first),
                detail: *detail,
            });
            records.push((tally, work));
        }
        simulate(&jobs, self.progress, |index, row| {
            let (tally, work) = &mut records[index];
            tally.add(&row);
            **work += work_of(&row, jobs[index].config);
        })
    }

    /// As many runs of each trial as the budget pays for, within `[fewest, most]`.
    pub fn within(
        self,
        budget: u64,
        [fewest, most]: [u64; 2],
        mut trials: Vec<Trial>,
    ) -> Result<Vec<Trial>, Halt> {
        self.extend(trials.iter_mut().collect(), fewest)?;
        let runs = affordable(budget, &trials).min(most);
        self.extend(trials.iter_mut().collect(), runs)?;
        Ok(trials)
    }
}

/// How many runs of every one of these trials a budget pays for, judging by their runs so far.
pub(super) fn affordable<'t>(budget: u64, trials: impl IntoIterator<Item = &'t Trial>) -> u64 {
    budget / trials.into_iter().map(Trial::work_per_run).sum::<u64>().max(1)
}

fn work_of(row: &Figures, config: &Config) -> u64 {
    const SETTING_UP: u64 = 10;
    const VERDICTS_IN_AN_INCIDENT: u64 = 4;
    // Only an autoscaler follows every step of the demand.
    let demand = config.group.auto_scale.and(config.load.as_ref()).map(|load| &load.demand);
    let demand = demand.filter(|it| !it.is_constant());
    let steps = demand.map_or(0, |it| it.steps().len() as u64 * config.duration / it.period());
    let incidents = row.faults.max(row.restarts + row.creations);
    // In an overload, verdicts flap hundreds of times for each restart. Without a load they are not
    // counted, so that such a scenario keeps the runs, and so the figures, of earlier releases.
    let flaps = if config.load.is_some() { row.verdicts / VERDICTS_IN_AN_INCIDENT } else { 0 };
    SETTING_UP + u64::from(config.group.size) / 4 + steps + incidents.max(flaps)
}

#[cfg(test)]
impl Trial {
    pub fn of(runs: impl IntoIterator<Item = crate::experiment::Run>) -> Self {
        let scenario: crate::scenario::Scenario =
            "group: {size: 3, max_unavailable: 1}".parse().unwrap();
        let mut trial = Self::new(scenario.config().clone(), Role::default());
        trial.tally.runs = runs.into_iter().collect();
        trial
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::Scenario;

    #[test]
    fn verdicts_count_as_work_only_under_a_load() {
        let work = |load: &str| {
            let text = format!("group: {{size: 4, max_unavailable: 1}}\n{load}");
            let row = Figures { faults: 5, verdicts: 4_000, ..Figures::default() };
            work_of(&row, text.parse::<Scenario>().unwrap().config())
        };
        assert_eq!([work(""), work("load: {demand: 1, vm_capacity: 1}")], [16, 1_011]);
    }
}
