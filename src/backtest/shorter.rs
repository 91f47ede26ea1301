//! How an incident would have gone under other settings, on the same faults.

use std::collections::BTreeSet;

use super::replay::{Replay, Run};
use super::summary::{Alternative, Measure, Outcome};
use super::{FEWEST_RUNS, limits};
use crate::experiment::{Halt, Progress};
use crate::model::time::seconds;
use crate::model::{Config, GroupSpec, MinServing};
use crate::scenario::Scenario;
use crate::stats::{CONFIDENCE, Estimate, Paired, Sample};

/// A gain in seconds that is too small to matter.
const NEGLIGIBLE_S: f64 = 5.0;
/// A milder setting is preferred if it gives this share of the best gain.
const NEARLY_ALL: f64 = 0.9;

/// Of each run: the time until the group is whole, and the downtime.
type Lengths = Vec<[f64; 2]>;

pub(super) struct Trials<'a> {
    replay: Replay<'a>,
    progress: &'a dyn Progress,
    current: Lengths,
}

impl<'a> Trials<'a> {
    pub fn new(replay: Replay<'a>, runs: u64, progress: &'a dyn Progress) -> Result<Self, Halt> {
        let replay = Replay { ends_with_log: false, ..replay };
        Ok(Self { replay, progress, current: lengths(replay, runs, progress)? })
    }

    pub fn current(&self) -> Outcome {
        self.outcome(&self.current)
    }

    pub fn attempt(
        &self,
        runs: u64,
        changes: &[String],
        changed: &Config,
    ) -> Result<Alternative, Halt> {
        // Both sides are held to one SLO, whatever their sizes.
        let Config { slo, group, .. } = self.replay.config;
        let mut config = Config { slo: *slo, ..changed.clone() };
        let needed = slo.min_serving.of(group.size);
        config.slo.min_serving = MinServing::Count(needed);
        let (size, unavailable) = (changed.group.size, changed.group.settings.max_unavailable);
        let lengths = lengths(Replay { config: &config, ..self.replay }, runs, self.progress)?;
        let [until_whole_change_s, downtime_change_s] = [0, 1].map(|figure| {
            let pairs = lengths.iter().zip(&self.current).map(|(a, b)| (a[figure], b[figure]));
            Paired::from_iter(pairs).estimate(CONFIDENCE)
        });
        Ok(Alternative {
            changes: changes.to_vec(),
            outcome: self.outcome(&lengths),
            until_whole_change_s,
            downtime_change_s,
            endangers_rollouts: unavailable > group.settings.max_unavailable
                && needed + unavailable > size,
        })
    }

    fn outcome(&self, lengths: &Lengths) -> Outcome {
        let mean = |figure: usize| Sample::from_iter(lengths.iter().map(|run| run[figure])).mean();
        let followed_s = seconds(self.replay.horizon() - self.replay.case.incident.began());
        let stuck_runs = lengths.iter().filter(|run| run[0] >= followed_s).count() as u64;
        Outcome { until_whole_s: mean(0), downtime_s: mean(1), stuck_runs }
    }

    /// The best value of each limit that helps alone, and the best combination if that helps more.
    /// The largest gain comes first. Downtime decides if any setting lowers it.
    pub fn search(&self, scenario: &Scenario) -> Result<Vec<Alternative>, Halt> {
        let mut tried = Vec::new();
        for changes in self.candidates() {
            if let Ok(changed) = scenario.with(&changes) {
                let words =
                    Vec::from_iter(changes.iter().map(|(key, value)| format!("{key}={value}")));
                tried.push((self.attempt(FEWEST_RUNS, &words, changed.config())?, changed));
            }
        }
        let gain = |change: Estimate| {
            let is_sure = change.interval.is_some_and(|interval| interval.high < 0.0);
            if is_sure && change.mean < -NEGLIGIBLE_S { -change.mean } else { 0.0 }
        };
        tried.retain(|(it, _)| it.downtime_change_s.mean < 1.0);
        let by_downtime = tried.iter().any(|(it, _)| gain(it.downtime_change_s) > 0.0);
        let gain = |it: &Alternative| {
            gain(if by_downtime { it.downtime_change_s } else { it.until_whole_change_s })
        };
        let mildest = |is_in: &dyn Fn(&[String]) -> bool| {
            let mut among = tried.iter().filter(|(it, _)| is_in(&it.changes));
            let best = among.clone().map(|(it, _)| gain(it)).fold(0.0, f64::max);
            among.find(|(it, _)| best > 0.0 && gain(it) >= NEARLY_ALL * best)
        };
        let alone = limits(&self.replay.config.group)
            .map(|(key, _)| mildest(&|changes| matches!(changes, [only] if only.starts_with(key))));
        let together = mildest(&|_| true).filter(|(it, _)| it.changes.len() > 1);
        let (chosen, runs) =
            (alone.into_iter().chain([together]).flatten(), self.current.len() as u64);
        let chosen = chosen.map(|(it, changed)| self.attempt(runs, &it.changes, changed.config()));
        let mut chosen = chosen.collect::<Result<Vec<_>, _>>()?;
        chosen.sort_by(|a, b| gain(b).total_cmp(&gain(a)));
        Ok(chosen)
    }

    /// Those that change the fewest limits come first, and then the lowest values.
    fn candidates(&self) -> Vec<Vec<(&'static str, String)>> {
        let (group, faults) = (&self.replay.config.group, &self.replay.case.faults);
        let affected =
            if faults.rollouts.is_empty() { faults.places.len() as u32 } else { group.size };
        let raised = |now: u32| {
            let values =
                [1, now + 1, 2 * now, affected / 2, affected].into_iter().filter(|&it| it > 0);
            values.map(|it| it.min(affected).min(GroupSpec::LARGEST_IN_SERVICE)).collect()
        };
        // A new VM would lack the data, or get no traffic.
        let may_expand = !group.stateful && !group.balancer.is_some_and(|it| it.hand_made_targets);
        let mut candidates = vec![Vec::new()];
        for (key, now) in limits(group) {
            let mut values: BTreeSet<u32> = match key {
                "max_unavailable" => raised(now),
                "max_expansion" if may_expand => raised(now),
                "max_expansion" => BTreeSet::new(),
                _ => BTreeSet::from([0]),
            };
            values.remove(&now);
            let others = candidates.clone();
            for change in values.iter().map(|value| vec![(key, value.to_string())]) {
                candidates.extend(others.iter().map(|it| [&it[..], &change].concat()));
            }
        }
        candidates.sort_by_key(Vec::len);
        candidates.split_off(1)
    }
}

fn lengths(replay: Replay, runs: u64, progress: &dyn Progress) -> Result<Lengths, Halt> {
    progress.expect(runs);
    replay.runs(runs, progress, |run: Run| [run.measures.get(Measure::UntilWhole), run.downtime_s])
}
