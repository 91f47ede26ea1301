//! The stated limits on input. Each is far above real use, and is checked before any work starts.

use crate::model::Millis;
use crate::model::time::DAY;

pub(super) const SCENARIO_MIB: usize = 4;
pub(crate) const VALUES: usize = 250_000;
pub(super) const DURATION: Millis = 3_650 * DAY;
pub(crate) const RUNS: u64 = 10_000_000;
pub(crate) const COMBINATIONS: usize = 10_000;
/// In one run, as expected from the rates.
pub(super) const EVENTS: f64 = 50e6;
/// Of one `schedule` in one run.
pub(super) const CRON_TIMES: usize = 100_000;
