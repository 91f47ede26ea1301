//! The runs of one setting, kept so that they can be paired with another's.

use crate::metrics::{Figures, Finding};
use crate::model::Config;
use crate::model::time::seconds;
use crate::policy::Hold;
use crate::stats::Proportion;

/// What comparisons need of a run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub downtime_s: f64,
    /// Under an SLO on requests alone.
    pub bad_request_s: Option<f64>,
    pub lost_share: f64,
    pub missed: bool,
    /// The length of a total outage that would lose the same share of the traffic. Slow answers
    /// count too, if it is `slo.requests` that limits the traffic.
    pub lost_s: f64,
    pub offered: f64,
    pub restarts: f64,
    pub vm_hours: f64,
    pub cost: Option<f64>,
    /// Money or else VM-hours, as if the VMs that the group lacked had run too. So a
    /// setting saves nothing by leaving VMs off.
    pub charge: f64,
    /// Whether it ended with healing stalled or looping, for a cause that a setting could have.
    pub stalled: bool,
    /// It spent several budgets early, and counts as down throughout.
    pub is_cut_short: bool,
}

impl Run {
    /// What it spent of the error budget.
    pub fn harm_s(&self) -> f64 {
        self.bad_request_s.unwrap_or(self.downtime_s)
    }
}

/// The vendor's prices have about this ratio. It only ranks settings, and is never shown.
const ORDINARY_TO_PREEMPTIBLE: f64 = 3.7;

/// What turns a row into a `Run`.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    price_per_hour: f64,
    duration_s: f64,
    counts_slow_answers: bool,
}

impl Rates {
    pub fn of(config: &Config) -> Self {
        let (group, price) = (&config.group, config.group.price().unwrap_or(1.0));
        let is_discounted = group.preemptible && !group.has_both_prices();
        let price_per_hour = if is_discounted { price / ORDINARY_TO_PREEMPTIBLE } else { price };
        let slo = config.slo;
        let counts_slow_answers = slo.requests.is_some() && slo.max_lost_traffic.is_none();
        Self { price_per_hour, duration_s: seconds(config.duration), counts_slow_answers }
    }

    /// Of so many VMs, for a whole run.
    pub fn charge_of(self, vms: u32) -> f64 {
        self.price_per_hour * f64::from(vms) * self.duration_s / 3_600.0
    }

    pub fn run(self, row: &Figures) -> Run {
        let is_the_cloud = |finding: &Finding| match finding {
            Finding::HealingHeld(hold) | Finding::UpdateHeld(hold) => {
                matches!(hold, Hold::Capacity | Hold::ZoneOutage)
            }
            other => *other == Finding::Paused,
        };
        let whole = |harm_s| if row.is_cut_short { self.duration_s } else { harm_s };
        let good = row.good_request_share.filter(|_| self.counts_slow_answers);
        Run {
            downtime_s: whole(row.downtime_s),
            bad_request_s: row.bad_request_s.map(whole),
            is_cut_short: row.is_cut_short,
            lost_share: row.lost_traffic_share,
            missed: row.missed_slo,
            lost_s: whole(good.map_or(row.lost_traffic_share, |good| 1.0 - good) * self.duration_s),
            offered: row.offered_requests,
            restarts: row.restarts as f64,
            vm_hours: row.vm_hours,
            cost: row.cost,
            charge: self.price_per_hour * (row.vm_hours + row.missing_vm_hours),
            stalled: !row.findings.iter().all(is_the_cloud),
        }
    }
}

/// From run 0, without gaps.
#[derive(Clone)]
pub(crate) enum RunStore {
    /// Only the first four fields of each run, mostly in 13 bytes, since a sweep may have millions.
    Lean {
        downtimes_s: Vec<f64>,
        /// Empty if the runs have none.
        bad_requests_s: Vec<f64>,
        lost_shares: Vec<f32>,
        misses: Vec<bool>,
    },
    Full(Rates, Vec<Run>),
}

impl Default for RunStore {
    fn default() -> Self {
        Self::Lean {
            downtimes_s: Vec::new(),
            bad_requests_s: Vec::new(),
            lost_shares: Vec::new(),
            misses: Vec::new(),
        }
    }
}

impl RunStore {
    pub fn push(&mut self, row: &Figures) {
        match self {
            Self::Lean { downtimes_s, bad_requests_s, lost_shares, misses } => {
                downtimes_s.push(row.downtime_s);
                bad_requests_s.extend(row.bad_request_s);
                lost_shares.push(row.lost_traffic_share as f32);
                misses.push(row.missed_slo);
            }
            Self::Full(rates, runs) => runs.push(rates.run(row)),
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Lean { misses, .. } => misses.len() as u64,
            Self::Full(_, runs) => runs.len() as u64,
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Run> {
        (0..self.count() as usize).map(move |index| match self {
            Self::Lean { downtimes_s, bad_requests_s, lost_shares, misses } => Run {
                downtime_s: downtimes_s[index],
                bad_request_s: bad_requests_s.get(index).copied(),
                lost_share: lost_shares[index].into(),
                missed: misses[index],
                ..Run::default()
            },
            Self::Full(_, runs) => runs[index],
        })
    }

    /// The runs that both have made, this one's first in each pair.
    pub fn beside(&self, other: &Self) -> impl Iterator<Item = (Run, Run)> {
        self.iter().zip(other.iter())
    }

    pub fn mean(&self, figure: impl Fn(&Run) -> f64) -> f64 {
        self.iter().map(|run| figure(&run)).sum::<f64>() / self.count() as f64
    }

    pub fn misses(&self) -> Proportion {
        Proportion::new(self.iter().filter(|run| run.missed).count() as u64, self.count())
    }

    /// Each run's `downtime_s`, and its `bad_request_s` if it has one.
    pub(super) fn into_times_s(self) -> [Vec<f64>; 2] {
        match self {
            Self::Lean { downtimes_s, bad_requests_s, .. } => [downtimes_s, bad_requests_s],
            Self::Full(_, runs) => [
                runs.iter().map(|run| run.downtime_s).collect(),
                runs.iter().filter_map(|run| run.bad_request_s).collect(),
            ],
        }
    }
}

#[cfg(test)]
impl FromIterator<Run> for RunStore {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        Self::Full(
            Rates { price_per_hour: 1.0, duration_s: 1.0, counts_slow_answers: false },
            runs.into_iter().collect(),
        )
    }
}
