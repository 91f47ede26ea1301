//! How much is wanted of a run. Less takes less time, above all in an overload.

use crate::model::{Config, EventKind, Millis};

/// A run of a search ends once it has spent this many error budgets.
const BUDGETS_IN_A_SEARCH: f64 = 4.0;

/// `missed_slo` is exact at any detail. The other figures of a run that `is_cut_short` are those
/// of its first part, and belong in no mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only `missed_slo`. The run ends as soon as it is sure to miss.
    Miss,
    /// As `Causes`, but the run ends once it is sure to miss and has spent several error budgets.
    Search,
    Figures,
    Causes,
}

/// A run with more of any of these misses the SLO, whatever follows.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    downtime_ms: f64,
    /// Requests per second, times milliseconds.
    lost: f64,
    bad: f64,
}

impl Detail {
    pub(super) fn has_causes(self) -> bool {
        matches!(self, Self::Search | Self::Causes)
    }

    /// What a run may spend before it is ended.
    pub(super) fn allowance(self, config: &Config) -> Option<Allowance> {
        let budgets = match self {
            Self::Miss => 1.0,
            Self::Search => BUDGETS_IN_A_SEARCH,
            Self::Figures | Self::Causes => return None,
        };
        let spikes = config.events.iter().filter_map(|event| match event.kind {
            EventKind::Spike { factor, .. } => Some(factor),
            _ => None,
        });
        let (slo, duration) = (config.slo, config.duration as f64);
        // A spike may yet raise the budget of requests, by its factor at most.
        let requests = mean_demand(config) * duration * spikes.fold(budgets, f64::max);
        // Well clear of rounding errors.
        let part =
            |share: Option<f64>, whole| share.map_or(f64::INFINITY, |it| (it + 1e-9) * whole);
        Some(Allowance {
            downtime_ms: part(
                (!slo.requests_alone).then_some(1.0 - slo.target),
                budgets * duration,
            ),
            lost: part(slo.max_lost_traffic, requests),
            bad: part(slo.requests.map(|good| 1.0 - good), requests),
        })
    }
}

impl Allowance {
    pub fn is_spent(&self, downtime_ms: Millis, lost: f64, late: f64) -> bool {
        downtime_ms as f64 > self.downtime_ms || lost > self.lost || lost + late > self.bad
    }
}

/// Over a whole run, without spikes.
fn mean_demand(config: &Config) -> f64 {
    let Some(demand) = config.load.as_ref().map(|load| &load.demand) else { return 1.0 };
    match [0, config.duration].map(|time| (time, demand.step_at(time))) {
        [(_, first), _] if config.duration <= first.ends => first.level,
        [start, end] => demand.mean_between(start, end),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::metrics::{Figures, Ledger, measure};
    use crate::scenario::Scenario;
    use crate::sim::Simulator;

    fn simulator(text: &str) -> Simulator {
        Simulator::new(text.parse::<Scenario>().unwrap().config())
    }

    #[test]
    fn less_detail_changes_nothing_that_is_wanted() {
        for slo in [
            "target: 99.5%",
            "requests: 99.5%",
            "target: 50%, requests: 99.5%",
            "target: 50%, max_lost_traffic: 0.5%",
        ] {
            let simulator = simulator(&format!(
                "duration: 1d\nslo: {{{slo}}}\ngroup: {{size: 4, max_unavailable: 1, balancer: {{}}}}\n\
                 load: {{demand: 300, vm_capacity: 100, retries: 0, client_timeout: 5s}}\n\
                 events: [{{kind: spike, mean_interval: 1d, factor: 2, lasts: 20m}}]"
            ));
            let (mut met, mut cut_short) = (0, 0);
            for run in 0..30 {
                let [miss, search, figures, whole] =
                    [Detail::Miss, Detail::Search, Detail::Figures, Detail::Causes]
                        .map(|detail| measure(&simulator, 1, run, detail).unwrap());
                assert_eq!([miss.missed_slo, search.missed_slo], [whole.missed_slo; 2], "{slo}");
                assert!(miss.events <= search.events && !whole.is_cut_short);
                assert_eq!(search.is_cut_short, search != whole, "{slo}, run {run}");
                met += u32::from(!whole.missed_slo);
                cut_short += u32::from(search.is_cut_short);
                assert_eq!(figures, Figures { causes: Ledger::default(), ..whole });
            }
            assert!(met > 0 && cut_short > 0, "{slo}: {met} met it, {cut_short} were cut short");
        }
    }

    #[test]
    fn a_search_ends_a_run_at_four_budgets_of_the_mean_demand() {
        // It loses 10 requests a second from the start, and the peak is yet to come.
        let simulator = simulator(&format!(
            "duration: 10d\nslo: {{requests: 99.9%}}\ngroup: {{size: 1, max_unavailable: 1}}\n\
             load: {{demand: 110, vm_capacity: 100, retries: 0, client_timeout: 5s, hourly: [{}25]}}",
            "1, 1.01, ".repeat(11) + "1, "
        ));
        let run = measure(&simulator, 1, 0, Detail::Search).unwrap();
        assert!(run.is_cut_short && run.missed_slo && run.vm_hours <= 19.0, "{}", run.vm_hours);
        assert_ne!(run.causes, Ledger::default());
    }
}
