//! Latency under load without queues, and the levels at which a change in it matters.

use crate::model::time::NEVER;
use crate::model::{Config, Load, Millis};
use crate::sim::random::whole_millis;

pub(super) fn at(utilisation: f64, load: &Load) -> Millis {
    if utilisation >= 1.0 {
        return load.overload_latency;
    }
    // `round` would be a call to the maths library.
    whole_millis(load.latency as i64 as f64 / (1.0 - utilisation) + 0.5).min(load.overload_latency)
}

/// Latencies that a healthy VM's checks and the SLO cannot tell apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Band {
    latencies: [Millis; 2],
    /// The bounds of the utilisations that give them, but for rounding errors.
    pub utilisations: [f64; 2],
}

impl Band {
    pub fn around(latency: Millis, config: &Config, load: &Load) -> Self {
        let [mut least, mut most] = [0, NEVER];
        let mut split_after = |level: Millis| match level < latency {
            true => least = least.max(level + 1),
            false => most = most.min(level),
        };
        split_after(config.slo.max_latency);
        for check in config.group.checks() {
            split_after(check.timeout);
            if latency <= check.timeout {
                // An answer that takes more than an interval holds back the next probe.
                let ticks = latency.div_ceil(check.interval).max(1);
                (ticks.max(2) - 1..=ticks).for_each(|tick| split_after(tick * check.interval));
            }
        }
        let reaching = |latency: Millis| match latency {
            _ if latency <= load.latency => 0.0,
            _ if latency > load.overload_latency => f64::INFINITY,
            _ => 1.0 - load.latency as f64 / (latency as f64 - 0.5),
        };
        let utilisations = [reaching(least), reaching(most.saturating_add(1))];
        Self { latencies: [least, most], utilisations }
    }

    pub fn contains(&self, latency: Millis) -> bool {
        (self.latencies[0]..=self.latencies[1]).contains(&latency)
    }
}
