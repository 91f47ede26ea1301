//! How much growth in demand a setting survives.

use super::tester::{Candidate, Tester};
use super::trial::{Trial, affordable};
use super::tuning::Growth;
use crate::experiment::Halt;
use crate::stats::FEWEST_NONZERO;

const GROWTHS: [f64; 11] = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.0];
/// The work that one level of demand may take.
const BUDGET: u64 = 1_000_000;
/// A level fails if all of these miss the SLO. Its runs are overloaded, and so the slowest.
const PILOT_RUNS: u64 = 8;

/// For a setting that keeps the SLO under today's demand. Shares of misses are taken at their word.
pub(super) fn growth(best: &Candidate, tester: Tester) -> Result<Option<Growth>, Halt> {
    let Some(load) = &best.setting.config.load else { return Ok(None) };
    let runs = affordable(BUDGET, [&best.trial]).clamp(FEWEST_NONZERO, best.trial.runs().count());
    let (mut survived, mut failed) = (0, GROWTHS.len());
    while survived < failed {
        let middle = survived.midpoint(failed);
        let (mut config, mut grown) = (best.setting.config.clone(), load.clone());
        grown.demand = load.demand.divided_by((1.0 + GROWTHS[middle]).recip());
        config.load = Some(grown);
        let mut candidate = [Candidate {
            trial: Trial::new(config, best.trial.role).without_causes(),
            ..best.clone()
        }];
        tester.extend(&mut candidate, PILOT_RUNS)?;
        if candidate[0].trial.runs().misses().share < 1.0 {
            let room = affordable(BUDGET, [&candidate[0].trial]);
            tester.extend(&mut candidate, room.clamp(FEWEST_NONZERO, runs))?;
        }
        match candidate[0].trial.runs().misses().share <= tester.judge.goal.max_miss {
            true => survived = middle + 1,
            false => failed = middle,
        }
    }
    let survives = survived.checked_sub(1).map_or(0.0, |last| GROWTHS[last]);
    Ok(Some(Growth { survives, fails_at: GROWTHS.get(failed).copied() }))
}
