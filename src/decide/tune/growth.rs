//! How much growth in demand a setting survives.

use super::confirm::confidence;
use super::race::rounds;
use crate::decide::gate::standing;
use crate::decide::summary::Standing;
use crate::decide::tuning::Growth;
use crate::experiment::{Halt, Job, Progress, simulate};
use crate::metrics::Detail;
use crate::model::Config;
use crate::scenario::Scenario;
use crate::stats::Proportion;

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
    let most = scenario.runs().min(MOST_RUNS);
    // If the runs never make it clear, the misses are taken at their word.
    let keeps_slo = |config: &Config| {
        let (mut done, mut misses) = (0, 0);
        for runs in rounds([most; 2]) {
            let job = Job { detail: Detail::Miss, ..Job::new(config, scenario.seed(), done..runs) };
            simulate(&[job], progress, |_, row| misses += u64::from(row.missed_slo))?;
            done = runs;
            if standing(Proportion::new(misses, runs), max_miss, confidence()) != Standing::Unclear
            {
                break;
            }
        }
        Ok(misses as f64 / done as f64 <= max_miss)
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
