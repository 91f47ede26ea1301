//! Runs turned into decisions: comparing two settings, gating a change, and finding the best.

pub(crate) mod audit;
mod compare;
mod gate;
mod pairing;
pub(crate) mod summary;
mod tune;
pub(crate) mod tuning;

pub(crate) use compare::{Contender, Pair};
pub(crate) use gate::{DEFAULT_MAX_MISS, Question, runs_to_pass, standing};
pub(crate) use pairing::RUNS_TO_SHOW_NEVER_WORSE;
pub(crate) use tune::{Request, Space, tune};

use crate::experiment::Tally;
use crate::experiment::summary::About;
use crate::scenario::Scenario;

/// Gives the command line that replays a run, but for its `--run`, from `KEY=VALUE`s and a seed.
pub(crate) type TraceCommand = std::rc::Rc<dyn Fn(&[String], u64) -> String>;

/// What the operator asks of a setting. It is fixed before any run is made.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    /// The highest chance of missing the SLO that will do.
    pub max_miss: f64,
    /// A difference in mean downtime that does not matter.
    pub tolerance_s: f64,
    /// The longest that a rollout may take on average.
    pub max_rollout_s: Option<f64>,
}

impl Goal {
    /// A rollout that never ends fits no bound.
    fn fits_rollout(self, tally: &Tally) -> bool {
        // The next dearer setting has no runs until it is confirmed.
        let rollout = || (tally.runs.count() > 0).then(|| tally.metrics().rollout_s).flatten();
        self.max_rollout_s.is_none_or(|most| rollout().is_some_and(|it| it.mean <= most))
    }
}

/// Named for the first scenario, and with the assumptions of them all.
fn about(scenarios: &[&Scenario], reproduce: String) -> About {
    let mut about = About::new(scenarios[0].name(), reproduce);
    about.assume(scenarios.iter().flat_map(|scenario| scenario.assumptions()));
    about
}

/// The normal score that gives an estimate of runs four chances in five of being enough.
const POWER_SCORE: f64 = 0.84;

/// A forecast of runs, rounded up to two digits. `None` if no command would accept that many.
fn forecast(runs: f64) -> Option<u64> {
    let runs =
        (runs <= crate::scenario::limits::RUNS as f64).then(|| runs.ceil().max(1.0) as u64)?;
    Some(runs.next_multiple_of(10_u64.pow(runs.ilog10().saturating_sub(1))))
}
