//! How much is wanted of a run. Less takes less time, above all in an overload.

use super::bad_releases::Harm;
use crate::model::time::seconds;
use crate::model::{Config, EventKind, Millis};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only `missed_slo`. The run ends as soon as it is sure to miss.
    Miss,
    Figures,
    Causes,
}

/// A run with more of either misses the SLO, whatever follows.
pub(super) fn allowed_harm(config: &Config) -> Harm {
    // Well clear of rounding errors.
    let allowed = |target: f64| 1.0 - target + 1e-9;
    let spikes = config.events.iter().filter_map(|event| match event.kind {
        EventKind::Spike { factor, .. } => Some(factor),
        _ => None,
    });
    let peak = config.load.as_ref().map_or(1.0, |load| load.demand.peak());
    let most_requests = peak * spikes.fold(1.0, f64::max) * seconds(config.duration);
    Harm {
        downtime_ms: match config.slo.requests_alone {
            true => config.duration,
            false => (allowed(config.slo.target) * config.duration as f64) as Millis,
        },
        bad_requests: config.slo.requests.map_or(f64::INFINITY, |it| allowed(it) * most_requests),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::{Figures, Ledger, measure};
    use crate::scenario::Scenario;
    use crate::sim::Simulator;

    #[test]
    fn less_detail_changes_nothing_that_is_wanted() {
        for slo in ["{target: 99.5%}", "{requests: 99.5%}", "{target: 90%, requests: 99.5%}"] {
            let text = format!(
                "duration: 1d\nslo: {slo}\nload: {{demand: 300, vm_capacity: 100}}\n\
                 group: {{size: 4, max_unavailable: 1, balancer: {{}}}}\n\
                 events: [{{kind: spike, mean_interval: 1d, factor: 2, lasts: 20m}}]"
            );
            let simulator = Simulator::new(text.parse::<Scenario>().unwrap().config());
            let (mut met, mut cut_short) = (0, 0);
            for run in 0..30 {
                let [miss, figures, whole] = [Detail::Miss, Detail::Figures, Detail::Causes]
                    .map(|detail| measure(&simulator, 1, run, detail).unwrap());
                assert_eq!(miss.missed_slo, whole.missed_slo, "{slo}, run {run}");
                met += u32::from(!whole.missed_slo);
                cut_short += u32::from(miss.vm_hours < whole.vm_hours);
                assert_eq!(figures, Figures { causes: Ledger::default(), ..whole });
            }
            assert!(met > 0 && cut_short > 0, "{slo}: {met} met it, {cut_short} were cut short");
        }
    }
}
