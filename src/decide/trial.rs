//! The runs of one setting, kept so that they can be paired with another's.

use crate::experiment::{Halt, Job, Progress, simulate};
use crate::metrics::Figures;
use crate::metrics::Finding;
use crate::model::Config;
use crate::model::time::seconds;
use crate::policy::Hold;
use crate::stats::Proportion;

/// What decisions need of a run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Run {
    pub downtime_s: f64,
    pub lost_share: f64,
    /// The length of a total outage that would lose the same share of the traffic.
    pub lost_s: f64,
    pub offered: f64,
    pub restarts: f64,
    pub vm_hours: f64,
    pub cost: Option<f64>,
    /// Money or else VM-hours, as if the VMs that the group lacked had been running too. So a
    /// setting saves nothing by leaving VMs off.
    pub charge: f64,
    pub missed: bool,
    /// Whether it ended with healing stalled or looping, for a cause that a setting could have.
    pub stalled: bool,
}

impl Run {
    pub fn new(row: &Figures, config: &Config) -> Self {
        let is_the_cloud = |finding: &Finding| match finding {
            Finding::HealingHeld(hold) | Finding::UpdateHeld(hold) => {
                matches!(hold, Hold::Capacity | Hold::ZoneOutage)
            }
            other => *other == Finding::Paused,
        };
        let price = config.group.price_per_hour.unwrap_or(1.0);
        Self {
            downtime_s: row.downtime_s,
            lost_share: row.lost_traffic_share,
            lost_s: row.lost_traffic_share * seconds(config.duration),
            offered: row.offered_requests,
            restarts: row.restarts as f64,
            vm_hours: row.vm_hours,
            cost: row.cost,
            charge: price * (row.vm_hours + row.missing_vm_hours),
            missed: row.missed_slo,
            stalled: !row.findings.iter().all(is_the_cloud),
        }
    }
}

/// How a setting stands to the current one, apart from its runs.
#[derive(Clone, Copy, Default)]
pub(super) struct Role {
    pub is_current: bool,
    pub is_harmful: bool,
    /// Its target moves, and may be lower than the current one's.
    pub is_smaller: bool,
}

pub(super) struct Trial {
    pub config: Config,
    pub role: Role,
    /// From run 0, without gaps.
    pub runs: Vec<Run>,
    /// A rough count of the incidents simulated. Budgets are set in these and not in time, so
    /// that every machine makes the same runs.
    work: u64,
}

impl Trial {
    pub fn new(config: Config, role: Role) -> Self {
        Self { config, role, runs: Vec::new(), work: 0 }
    }

    pub fn misses(&self) -> Proportion {
        let missed = self.runs.iter().filter(|run| run.missed).count();
        Proportion::new(missed as u64, self.runs.len() as u64)
    }

    pub fn mean(&self, figure: impl Fn(&Run) -> f64) -> f64 {
        self.runs.iter().map(figure).sum::<f64>() / self.runs.len() as f64
    }

    /// The runs that both have made, this one's first in each pair.
    pub fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (&'a Run, &'a Run)> {
        self.runs.iter().zip(&other.runs)
    }
}

/// Makes runs on one seed.
#[derive(Clone, Copy)]
pub(super) struct Runner<'a> {
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl Runner<'_> {
    /// Brings each trial up to `runs`. `observe` sees each new row, with its trial's position.
    pub fn extend<'t>(
        self,
        trials: impl IntoIterator<Item = &'t mut Trial>,
        runs: u64,
        mut observe: impl FnMut(usize, &Figures) + Send,
    ) -> Result<(), Halt> {
        let (mut jobs, mut records) = (Vec::new(), Vec::new());
        for Trial { config, runs: made, work, .. } in trials {
            let first = made.len() as u64;
            jobs.push(Job { config, seed: self.seed, runs: first..runs.max(first) });
            records.push((made, work));
        }
        simulate(&jobs, self.progress, |index, row| {
            let (config, (made, work)) = (jobs[index].config, &mut records[index]);
            made.push(Run::new(&row, config));
            **work += work_of(&row, config);
            observe(index, &row);
        })
    }

    /// As many runs of each trial as the budget pays for, within `[fewest, most]`.
    pub fn within(
        self,
        budget: u64,
        [fewest, most]: [u64; 2],
        mut trials: Vec<Trial>,
    ) -> Result<Vec<Trial>, Halt> {
        self.extend(&mut trials, fewest, |_, _| {})?;
        let runs = affordable(budget, &trials).min(most);
        self.extend(&mut trials, runs, |_, _| {})?;
        Ok(trials)
    }
}

/// How many runs of every one of these trials a budget pays for, judging by their runs so far.
pub(super) fn affordable<'t>(budget: u64, trials: impl IntoIterator<Item = &'t Trial>) -> u64 {
    let each = trials.into_iter().map(|trial| trial.work.div_ceil(trial.runs.len() as u64));
    budget / each.sum::<u64>().max(1)
}

fn work_of(row: &Figures, config: &Config) -> u64 {
    const SETTING_UP: u64 = 10;
    let demand = config.load.as_ref().map(|load| &load.demand).filter(|it| it.steps.len() > 1);
    let steps = demand.map_or(0, |it| it.steps.len() as u64 * config.duration / it.period);
    let incidents = row.faults.max(row.restarts + row.creations);
    SETTING_UP + u64::from(config.group.size) / 4 + steps + incidents
}

#[cfg(test)]
impl Trial {
    pub fn of(runs: impl IntoIterator<Item = Run>) -> Self {
        let scenario: crate::scenario::Scenario =
            "group: {size: 3, max_unavailable: 1}".parse().unwrap();
        Self {
            runs: runs.into_iter().collect(),
            ..Self::new(scenario.config().clone(), Role::default())
        }
    }
}
