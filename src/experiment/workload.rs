//! Fewer runs of a scenario whose runs are very heavy.

use crate::metrics::{Detail, measure};
use crate::scenario::Scenario;
use crate::sim::Simulator;

/// The events that the runs of one setting may have in all.
const MOST_EVENTS: u64 = 100_000_000;
const FEWEST_RUNS: u64 = 30;
/// One run may lack the overload that makes the others heavy.
const TRIED_RUNS: u64 = 8;

/// How many runs to make, if `runs` is not stated and its default would be too much work. It
/// counts the events of the first runs, so every machine gets the same number.
pub(crate) fn fewer_runs(scenario: &Scenario, fewest: u64) -> Option<u64> {
    let fewest = fewest.max(FEWEST_RUNS);
    if scenario.written("runs").is_some() || scenario.runs() <= fewest {
        return None;
    }
    let simulator = Simulator::new(scenario.config());
    let (mut events, mut tried) = (1, 0);
    while tried < TRIED_RUNS && (tried == 0 || events * fewest <= MOST_EVENTS * tried) {
        // A run that cannot end is reported when it is made in earnest.
        events += measure(&simulator, scenario.seed(), tried, Detail::Figures).ok()?.events;
        tried += 1;
    }
    let runs = MOST_EVENTS * tried / events;
    (runs < scenario.runs()).then(|| fewest.max(runs - runs % 10))
}
