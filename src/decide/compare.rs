//! A changed scenario against its baseline, on the same faults.

use super::TraceCommand;
use super::pairing::{Pairing, extra_harm_s};
use super::summary::{Comparison, EachRun, Side};
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Job, Progress, Rates, Run, Tally, simulate};
use crate::lint::{self, Finding};
use crate::model::time::exact;
use crate::scenario::{Held, Scenario};
use crate::stats::{CONFIDENCE, Verdict, loses_more};

/// The baseline's runs wait for their partners in stretches of this many, which bounds memory.
const STRETCH: u64 = 50_000;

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
    /// As it was given.
    pub(super) own: Contender,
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
        Ok(Self { changed: own.held(held), baseline, own })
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
        let [baseline, changed] = self.run(progress, |run, baseline| {
            pairing.add(run, baseline);
            differences.extend(Some(extra_harm_s(run, baseline)).filter(|it| *it != 0.0));
        })?;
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
            changes: before.changes_to(&self.own.scenario),
            new_findings: self.new_findings(),
            baseline,
            changed,
            about: super::about(&[after, before], reproduce),
            each_run: EachRun { downtime_s: differences },
        })
    }

    fn new_findings(&self) -> Vec<Finding> {
        let is_stated = self.baseline.scenario.states_slo();
        let [before, mut after] = [&self.baseline, &self.changed]
            .map(|side| lint::findings(side.scenario.config(), is_stated));
        after.retain(|new| before.iter().all(|old| old.rule != new.rule));
        after
    }

    /// Gives `pair` each changed run with the baseline's, and tallies the baseline and the change.
    fn run(
        &self,
        progress: &dyn Progress,
        mut pair: impl FnMut(&Run, &Run) + Send,
    ) -> Result<[Tally; 2], Halt> {
        let configs = [self.baseline.scenario.config(), self.changed().config()];
        let (seed, runs) = (self.changed().seed(), self.changed().runs());
        let mut tallies = [Tally::default(), Tally::default()];
        for first in (0..runs).step_by(STRETCH as usize) {
            let jobs =
                configs.map(|config| Job::new(config, seed, first..runs.min(first + STRETCH)));
            let mut waiting = Vec::new();
            simulate(&jobs, progress, |side, row| {
                tallies[side].add(&row);
                match (side, Rates::of(configs[side]).run(&row)) {
                    (0, baseline) => waiting.push(baseline),
                    (_, run) => pair(&run, &waiting[(row.run - first) as usize]),
                }
            })?;
        }
        Ok(tallies)
    }
}

impl Comparison {
    /// Whether the change misses the SLO more often than chance would explain.
    pub fn misses_more(&self) -> bool {
        let misses = self.difference.missed_slo;
        loses_more(misses.wins, misses.losses, CONFIDENCE)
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
