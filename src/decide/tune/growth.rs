//! How much growth in demand a setting survives.

use super::confirm::confidence;
use crate::decide::gate::standing;
use crate::decide::summary::Standing;
use crate::decide::tuning::Growth;
use crate::experiment::{Halt, Job, Progress, simulate};
use crate::metrics::Detail;
use crate::model::Config;
use crate::scenario::Scenario;
use crate::stats::{FEWEST_NONZERO, Proportion};

const GROWTHS: [f64; 11] = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.0];
/// Of one level of demand.
const MOST_RUNS: u64 = 480;

/// For a scenario that keeps the SLO under today's demand.
pub(super) fn growth(
    scenario: &Scenario,
    max_miss: f64,
    progress: &dyn Progress,
) -> Result<Option<Growth>, Halt> {
    let Some(load) = &scenario.config().load else { return Ok(None) };
    // Doubles the runs until the answer is clear. If it never is, the misses are taken at their word.
    let keeps_slo = |config: &Config| {
        let (mut done, mut misses) = (0, 0);
        loop {
            let runs = (2 * done).min(scenario.runs()).clamp(FEWEST_NONZERO, MOST_RUNS);
            let job = Job { detail: Detail::Miss, ..Job::new(config, scenario.seed(), done..runs) };
            simulate(&[job], progress, |_, row| misses += u64::from(row.missed_slo))?;
            let seen = Proportion::new(misses, runs);
            if runs == done || standing(seen, max_miss, confidence()) != Standing::Unclear {
                return Ok(seen.share <= max_miss);
            }
            done = runs;
        }
    };
    let (mut survived, mut failed) = (0, GROWTHS.len());
    while survived < failed {
        let middle = survived.midpoint(failed);
        let (mut config, mut grown) = (scenario.config().clone(), load.clone());
        grown.demand = load.demand.divided_by((1.0 + GROWTHS[middle]).recip());
        config.load = Some(grown);
        match keeps_slo(&config)? {
            true => survived = middle + 1,
            false => failed = middle,
        }
    }
    let survives = survived.checked_sub(1).map_or(0.0, |last| GROWTHS[last]);
    Ok(Some(Growth { survives, fails_at: GROWTHS.get(failed).copied() }))
}
