//! How much growth in demand a setting survives.

use super::summary::Standing;
use super::tester::{Candidate, Tester};
use super::trial::{Trial, affordable};
use super::tuning::Growth;
use crate::experiment::Halt;
use crate::metrics::Detail;
use crate::stats::FEWEST_NONZERO;

const GROWTHS: [f64; 11] = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.0];
/// The work that one level of demand may take.
const BUDGET: u64 = 1_000_000;

/// For a setting that keeps the SLO under today's demand.
pub(super) fn growth(best: &Candidate, tester: Tester) -> Result<Option<Growth>, Halt> {
    let Some(load) = &best.setting.config.load else { return Ok(None) };
    let (mut survived, mut failed) = (0, GROWTHS.len());
    while survived < failed {
        let middle = survived.midpoint(failed);
        let (mut config, mut grown) = (best.setting.config.clone(), load.clone());
        grown.demand = load.demand.divided_by((1.0 + GROWTHS[middle]).recip());
        config.load = Some(grown);
        let trial = Trial::new(config, best.trial.role).only(Detail::Miss);
        match keeps_slo(trial, best.trial.runs().count(), tester)? {
            true => survived = middle + 1,
            false => failed = middle,
        }
    }
    let survives = survived.checked_sub(1).map_or(0.0, |last| GROWTHS[last]);
    Ok(Some(Growth { survives, fails_at: GROWTHS.get(failed).copied() }))
}

/// Doubles the runs until the answer is clear. If it never is, the share of misses is taken at its
/// word.
fn keeps_slo(mut trial: Trial, most_runs: u64, tester: Tester) -> Result<bool, Halt> {
    let mut runs = FEWEST_NONZERO;
    while runs > trial.runs().count() {
        tester.runner.extend(vec![&mut trial], runs)?;
        if tester.judge.standing(&trial) == Standing::Unclear {
            runs = (2 * runs).min(most_runs).min(affordable(BUDGET, [&trial]));
        }
    }
    Ok(trial.runs().misses().share <= tester.judge.goal.max_miss)
}
