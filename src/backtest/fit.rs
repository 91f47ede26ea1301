//! Whether a setting fits a log, and which others would.

use std::slice;

use super::measures::Measures;
use super::replay::{Case, Replay};
use super::summary::{Aspect, Comparison, Measure};
use super::{FEWEST_RUNS, limits, ranges};
use crate::experiment::{Halt, Progress};
use crate::model::{Config, Healing};
use crate::scenario::Scenario;

/// A log's incidents, against which settings are tried.
#[derive(Clone, Copy)]
pub(super) struct Fit<'a> {
    pub cases: &'a [Case],
    pub seed: u64,
    pub progress: &'a dyn Progress,
}

impl<'a> Fit<'a> {
    pub fn replay(self, case: &'a Case, config: &'a Config) -> Replay<'a> {
        Replay { case, config, seed: self.seed, ends_with_log: true }
    }

    /// Also gives the mean number of faults that found no VM.
    pub fn compare(self, config: &Config, runs: u64) -> Result<(Vec<Comparison>, f64), Halt> {
        let (mut observed, mut predicted) =
            (Measures::default(), vec![Measures::default(); runs as usize]);
        let (incidents, mut missed) = (self.cases.len(), 0);
        self.progress.expect(runs * incidents as u64);
        for case in self.cases {
            observed.pool(&case.observed, incidents);
            let results = self
                .replay(case, config)
                .runs(runs, self.progress, |run| (run.measures, run.missed_faults))?;
            for (all, (measures, missed_faults)) in predicted.iter_mut().zip(results) {
                all.pool(&measures, incidents);
                missed += missed_faults;
            }
        }
        let hides_creations = self.cases.iter().any(|case| case.incident.hides_creations);
        let is_known = |it: &Measure| !(hides_creations && it.needs_start_of_creations());
        Ok((ranges::compare(&observed, &predicted, is_known), missed as f64 / runs as f64))
    }

    /// The first incident that is out of range by a measure by which the whole log is.
    pub fn first_misfit(
        self,
        config: &Config,
        measures: &[Comparison],
    ) -> Result<Option<&'a Case>, Halt> {
        let outside: Vec<_> =
            measures.iter().filter(|it| !it.within).map(|it| it.measure).collect();
        for case in self.cases.iter().filter(|_| !outside.is_empty()) {
            let (own, _) =
                Self { cases: slice::from_ref(case), ..self }.compare(config, FEWEST_RUNS)?;
            if own.iter().any(|it| !it.within && outside.contains(&it.measure)) {
                return Ok(Some(case));
            }
        }
        Ok(None)
    }

    /// The times are left out: wrong timings say nothing about the rule.
    pub fn rules_that_fit(
        self,
        config: &Config,
        runs: u64,
        own: &[Comparison],
    ) -> Result<Vec<String>, Halt> {
        let fits = |all: &[Comparison]| {
            all.iter().all(|it| it.within || it.measure.aspect() == Aspect::Times)
        };
        let mut rules = Vec::new();
        for rule in [Healing::Race, Healing::RestartFirst] {
            let mut other = config.clone();
            other.group.settings.healing = rule;
            let is_own = other == *config;
            if is_own && fits(own) || !is_own && fits(&self.compare(&other, runs)?.0) {
                rules.push(rule.name().to_owned());
            }
        }
        Ok(rules)
    }

    /// Tries each limit at what the log shows, since the group may not have run with the scenario's.
    pub fn changes_that_fit(
        self,
        scenario: &Scenario,
        own: &[Comparison],
    ) -> Result<Vec<String>, Halt> {
        let shown_by =
            [Measure::MostOut, Measure::MostExtra, Measure::MostStarting, Measure::MostStopping];
        let limits = limits(&scenario.config().group).into_iter().zip(shown_by);
        let limits = limits.filter_map(|((key, _), measure)| {
            let outside = own.iter().find(|it| it.measure == measure && !it.within)?;
            Some((key, outside.log.to_string()))
        });
        let words = [
            ("healing", "race"),
            ("healing", "restart-first"),
            ("auto_healing_action", "restart"),
            ("auto_healing_action", "recreate"),
        ];
        let mut changes = Vec::new();
        for (key, value) in limits.chain(words.map(|(key, value)| (key, value.to_owned()))) {
            if let Ok(changed) = scenario.with(&[(key, &value)])
                && changed.config() != scenario.config()
                && self.compare(changed.config(), FEWEST_RUNS)?.0.iter().all(|it| it.within)
            {
                changes.push(format!("{key}={value}"));
            }
        }
        Ok(changes)
    }
}
