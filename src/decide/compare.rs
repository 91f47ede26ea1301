//! A changed scenario against its baseline, on the same faults.

use super::pairing::{Pairing, extra_downtime_s};
use super::summary::{Comparison, EachRun, Side};
use super::trial::Run;
use crate::experiment::summary::Setup;
use crate::experiment::{Halt, Job, Tally, Watch, simulate};
use crate::model::time::exact;
use crate::scenario::Scenario;
use crate::stats::{CONFIDENCE, Verdict, loses_more};

/// The baseline's runs wait for their partners in stretches of this many, which bounds memory.
const STRETCH: u64 = 50_000;

#[derive(Clone)]
pub(crate) struct Contender {
    pub label: String,
    pub scenario: Scenario,
    /// The command line that replays a run, but for its `--seed` and `--run`.
    pub trace: String,
}

/// Two scenarios whose runs can be paired.
pub(crate) struct Pair {
    pub(super) baseline: Contender,
    pub(super) changed: Contender,
}

impl Pair {
    pub fn new(baseline: Contender, changed: Contender) -> Result<Self, String> {
        let [before, after] = [&baseline.scenario, &changed.scenario];
        if (before.seed(), before.runs()) != (after.seed(), after.runs()) {
            return Err("both sides meet the same faults, so `seed` and `runs` cannot be \
                        compared; --seed and --runs set them for both"
                .to_owned());
        }
        match [before, after].map(|scenario| exact(scenario.world().duration)) {
            [before, after] if before == after => Ok(Self { baseline, changed }),
            [before, after] => Err(format!(
                "the downtime of a run of {before} cannot be compared with that of a run of \
                 {after}; `--set duration={}` gives both the same",
                before.replace(' ', "")
            )),
        }
    }

    pub fn changed(&self) -> &Scenario {
        &self.changed.scenario
    }

    pub fn compare(
        &self,
        tolerance_s: f64,
        reproduce: String,
        watch: &dyn Watch,
    ) -> Result<Comparison, Halt> {
        let [before, after] = [&self.baseline.scenario, &self.changed.scenario];
        let (mut pairing, mut differences) = (Pairing::default(), Vec::new());
        let [baseline, changed] = self.run(watch, |run, baseline| {
            pairing.add(run, baseline);
            differences.extend(Some(extra_downtime_s(run, baseline)).filter(|it| *it != 0.0));
        })?;
        let verdict = pairing.downtime_s.verdict(tolerance_s, CONFIDENCE);
        let is_undecided = verdict == Verdict::Undecided;
        Ok(Comparison {
            verdict,
            runs_to_settle: pairing.runs_to_settle(tolerance_s).filter(|_| is_undecided),
            tolerance_s,
            difference: pairing.difference(CONFIDENCE),
            same_slo: before.world().slo == after.world().slo,
            baseline: self.baseline.side(baseline),
            changed: self.changed.side(changed),
            about: super::about(&[after, before], reproduce),
            each_run: EachRun { downtime_s: differences },
        })
    }

    /// Gives `pair` each changed run with the baseline's, and tallies the baseline and the change.
    fn run(
        &self,
        watch: &dyn Watch,
        mut pair: impl FnMut(&Run, &Run) + Send,
    ) -> Result<[Tally; 2], Halt> {
        let worlds = [self.baseline.scenario.world(), self.changed().world()];
        let (seed, runs) = (self.changed().seed(), self.changed().runs());
        let mut tallies = [Tally::default(), Tally::default()];
        for first in (0..runs).step_by(STRETCH as usize) {
            let jobs =
                worlds.map(|world| Job { world, seed, runs: first..runs.min(first + STRETCH) });
            let mut waiting = Vec::new();
            simulate(&jobs, watch, |side, row| {
                tallies[side].add(&row);
                match (side, Run::new(&row, worlds[side])) {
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
    pub(super) fn side(&self, tally: Tally) -> Side {
        let Self { label, scenario, trace } = self;
        let trace = format!("{trace} --seed {}", scenario.seed());
        let setup = Setup::new(scenario.world(), scenario.seed(), scenario.runs(), trace);
        Side { label: label.clone(), setup, outcome: tally.outcome() }
    }
}
