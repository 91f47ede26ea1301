//! A changed scenario against its baseline, on the same faults.

use super::TraceCommand;
use super::pairing::{Pairing, extra_harm_s, side_by_side};
use super::summary::{Comparison, EachRun, Side};
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Job, Progress, Tally};
use crate::lint::{self, Finding};
use crate::model::time::exact;
use crate::scenario::{Held, Scenario};
use crate::stats::{CONFIDENCE, Verdict};

#[derive(Clone)]
pub(crate) struct Contender {
    pub label: String,
    pub scenario: Scenario,
    /// The `KEY=VALUE`s that make the scenario of what `trace` reads.
    pub assignments: Vec<String>,
    pub trace: TraceCommand,
}

/// Two scenarios whose runs can be paired.
pub(crate) struct Pair {
    pub(super) baseline: Contender,
    /// Held to the baseline's SLO.
    pub(super) changed: Contender,
    /// Under its own SLO.
    pub(super) own: Contender,
    /// The baseline and the changed side, as they were given.
    pub(super) given: [Contender; 2],
}

impl Pair {
    /// `varied` names the keys that were changed on purpose, which may be those of the SLO.
    pub fn new(baseline: Contender, own: Contender, varied: &[&str]) -> Result<Self, String> {
        let [before, after] = [&baseline.scenario, &own.scenario];
        if (before.seed(), before.runs()) != (after.seed(), after.runs()) {
            return Err("both sides meet the same faults, so `seed` and `runs` cannot be \
                        compared; --seed and --runs set them for both"
                .to_owned());
        }
        if let [before, after] = [before, after].map(|it| exact(it.config().duration))
            && before != after
        {
            return Err(format!(
                "the downtime of a run of {before} cannot be compared with that of a run of \
                 {after}; `--set duration={}` gives both the same",
                before.replace(' ', "")
            ));
        }
        let held = after.held_to(before.config(), varied).map_err(|error| error.to_string())?;
        let [alone, still_alone] =
            [before, &held.scenario].map(|it| it.config().slo.requests_alone);
        if alone && !still_alone && held.scenario.config().load.is_none() {
            return Err(
                "the baseline's SLO is on requests alone, so the other side needs a `load` \
                        too; `--set slo.min_serving=80%` adds an SLO on VMs to both"
                    .to_owned(),
            );
        }
        Ok(Self { changed: own.held(held), given: [baseline.clone(), own.clone()], baseline, own })
    }

    /// For a gate: both sides meet the same events.
    pub fn sharing_events(self) -> Result<Self, String> {
        let [baseline, own] = self
            .baseline
            .scenario
            .sharing_events(&self.own.scenario)
            .map_err(|error| format!("the two sides cannot meet the same events: {error}"))?;
        Ok(Self {
            given: self.given,
            ..Self::new(self.baseline.held(baseline), self.own.held(own), &[])?
        })
    }

    pub fn changed(&self) -> &Scenario {
        &self.changed.scenario
    }

    pub fn compare(
        &self,
        tolerance_s: f64,
        reproduce: String,
        progress: &dyn Progress,
    ) -> Result<Comparison, Halt> {
        let [before, after] = [&self.baseline.scenario, &self.changed.scenario];
        let (mut pairing, mut differences) = (Pairing::default(), Vec::new());
        let jobs = [before, after].map(|it| Job::new(it.config(), it.seed(), 0..it.runs()));
        let mut tallies = side_by_side(&jobs, progress, |places, run, baseline| {
            if places == [1, 0] {
                pairing.add(run, baseline);
                differences.extend(Some(extra_harm_s(run, baseline)).filter(|it| *it != 0.0));
            }
        })?;
        let (changed, baseline) = (tallies.remove(1), tallies.remove(0));
        let (baseline, changed) = (self.baseline.side(baseline), self.changed.side(changed));
        let counts_lost =
            baseline.setup.counts_lost_traffic() || changed.setup.counts_lost_traffic();
        let (verdict, verdicts) = pairing.verdicts(counts_lost, tolerance_s);
        let is_undecided = verdict == Verdict::Undecided;
        let still_to_hold = after.held_to(before.config(), &[]);
        Ok(Comparison {
            verdict,
            verdicts: Some(verdicts),
            runs_to_settle: pairing
                .runs_to_settle(counts_lost, tolerance_s)
                .filter(|_| is_undecided),
            tolerance_s,
            difference: pairing.difference(CONFIDENCE),
            same_slo: still_to_hold.is_ok_and(|held| held.assignments.is_empty()),
            changes: self.given[0].scenario.changes_to(&self.given[1].scenario),
            new_findings: self.new_findings(),
            baseline,
            changed,
            about: super::about(&[after, before], reproduce),
            each_run: EachRun { downtime_s: differences },
        })
    }

    fn new_findings(&self) -> Vec<Finding> {
        let before = &self.baseline.scenario;
        let known = lint::broken_rules(before);
        let mut found = lint::findings(&self.changed().clone().stating_slo(before.states_slo()));
        found.retain(|new| !known.contains(&new.rule));
        found
    }
}

impl Comparison {
    /// Whether the change misses the SLO more often than chance would explain.
    pub fn misses_more(&self) -> bool {
        let misses = self.difference.missed_slo;
        misses.losses > misses.wins && misses.p_value < 1.0 - CONFIDENCE
    }
}

impl Contender {
    pub(super) fn held(&self, Held { scenario, assignments }: Held) -> Self {
        let assignments = [self.assignments.clone(), assignments].concat();
        Self { scenario, assignments, ..self.clone() }
    }

    pub(super) fn side(&self, tally: Tally) -> Side {
        let Self { label, scenario, assignments, trace } = self;
        let (seed, runs) = (scenario.seed(), scenario.runs());
        let setup = Setup::new(scenario.config(), seed, runs, trace(assignments, seed));
        Side { label: label.clone(), outcome: tally.outcome(&setup), setup }
    }
}
