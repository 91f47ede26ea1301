//! Settles the number of runs, before anything depends on it.

use super::exit::{Failure, say};
use crate::experiment::fewer_runs;
use crate::scenario::Scenario;
use crate::stats::{CONFIDENCE, Proportion};

/// With a `max_miss`, it leaves enough runs to show that the chance of a miss is lower.
pub(super) fn fit(scenario: Scenario, max_miss: Option<f64>) -> Result<Scenario, Failure> {
    let can_pass = |runs: &u64| {
        max_miss.is_none_or(|most| Proportion::new(0, *runs).upper_bound(CONFIDENCE) <= most)
    };
    let fewest = (1..scenario.runs()).find(can_pass);
    let Some(runs) = fewest.and_then(|fewest| fewer_runs(&scenario, fewest)) else {
        return Ok(scenario);
    };
    say(format_args!(
        "note: each run of {} is very heavy, so {runs} are made in place of {}; --runs sets the number",
        scenario.name(),
        scenario.runs()
    ));
    Ok(scenario.with(&[("runs", runs.to_string())])?)
}
