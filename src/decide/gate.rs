//! Pass, fail, or too few runs to tell.

use super::summary::{BaselineGate, Comparison, Gate, Ruling, Side, SloGate, Standing};
use super::{Contender, POWER_SCORE, Pair, forecast};
use crate::experiment::summary::About;
use crate::experiment::{Halt, Job, Tally, Watch, simulate};
use crate::stats::{CONFIDENCE, Proportion, Verdict, z_score};

/// With none worse of this many, under 5% of all runs are worse, with 95% confidence.
pub(crate) const RUNS_TO_SHOW_NEVER_WORSE: u64 = 59;

impl Contender {
    /// Gates a scenario on its SLO alone.
    pub fn check(
        &self,
        max_miss: Option<f64>,
        reproduce: String,
        watch: &dyn Watch,
    ) -> Result<Gate, Halt> {
        let scenario = &self.scenario;
        let job = Job { world: scenario.world(), seed: scenario.seed(), runs: 0..scenario.runs() };
        let mut tally = Tally::default();
        simulate(&[job], watch, |_, row| tally.add(&row))?;
        Ok(gate(self.side(tally), super::about(&[scenario], reproduce), max_miss, None))
    }
}

impl Pair {
    /// Gates the changed scenario on being no worse than the baseline, and on its SLO if asked.
    pub fn check(
        &self,
        max_miss: Option<f64>,
        tolerance_s: f64,
        reproduce: String,
        watch: &dyn Watch,
    ) -> Result<Gate, Halt> {
        let comparison = self.compare(tolerance_s, reproduce, watch)?;
        let (changed, about) = (comparison.changed.clone(), comparison.about.clone());
        let is_unchanged = self.baseline.scenario.world() == self.changed().world();
        Ok(gate(changed, about, max_miss, Some(no_worse(comparison, is_unchanged))))
    }
}

fn gate(
    checked: Side,
    about: About,
    max_miss: Option<f64>,
    baseline: Option<BaselineGate>,
) -> Gate {
    let slo = max_miss.map(|max_miss| within_slo(checked.outcome.missed_slo, max_miss));
    let rulings = slo.iter().map(|it| it.verdict).chain(baseline.iter().map(|it| it.verdict));
    Gate { verdict: rulings.max().unwrap_or(Ruling::Pass), slo, baseline, checked, about }
}

fn within_slo(misses: Proportion, max_miss: f64) -> SloGate {
    let (verdict, runs_to_settle) = match standing(misses, max_miss, CONFIDENCE) {
        Standing::Below => (Ruling::Pass, None),
        Standing::Above => (Ruling::Fail, None),
        Standing::Unclear => {
            let runs = runs_to_place(misses.share, max_miss, CONFIDENCE);
            (Ruling::Undecided, forecast(runs.max(misses.runs as f64 + 1.0)))
        }
    };
    let (at_least, at_most) = (misses.lower_bound(CONFIDENCE), misses.upper_bound(CONFIDENCE));
    SloGate { verdict, max_miss, at_least, at_most, runs_to_settle }
}

/// A gate need not know whether a change is better, only that it is not worse.
fn no_worse(comparison: Comparison, is_unchanged: bool) -> BaselineGate {
    let (difference, more_misses) = (&comparison.difference, comparison.misses_more());
    let is_bounded =
        difference.downtime_s.interval.is_some_and(|it| it.high <= comparison.tolerance_s);
    let is_never_worse =
        difference.losses == 0 && difference.wins + difference.ties >= RUNS_TO_SHOW_NEVER_WORSE;
    let verdict = if more_misses || comparison.verdict == Verdict::Worse {
        Ruling::Fail
    } else if is_unchanged || is_bounded || is_never_worse {
        Ruling::Pass
    } else {
        Ruling::Undecided
    };
    BaselineGate { verdict, more_misses, comparison }
}

pub(super) fn standing(misses: Proportion, max_miss: f64, confidence: f64) -> Standing {
    if misses.upper_bound(confidence) <= max_miss {
        Standing::Below
    } else if misses.lower_bound(confidence) > max_miss {
        Standing::Above
    } else {
        Standing::Unclear
    }
}

/// About how many runs would show on which side of the limit a chance lies. It may be infinite.
pub(super) fn runs_to_place(chance: f64, max_miss: f64, confidence: f64) -> f64 {
    if chance == max_miss {
        return f64::INFINITY;
    }
    if chance == 0.0 {
        return (1.0 - confidence).ln() / (-max_miss).ln_1p();
    }
    let deviation = |chance: f64| (chance * (1.0 - chance)).sqrt();
    let one_sided = z_score(2.0 * confidence - 1.0);
    let spread = one_sided * deviation(max_miss) + POWER_SCORE * deviation(chance);
    (spread / (chance - max_miss)).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ruling(misses: u64, runs: u64) -> (Ruling, Option<u64>) {
        let gate = within_slo(Proportion::new(misses, runs), 0.05);
        (gate.verdict, gate.runs_to_settle)
    }

    #[test]
    fn passing_with_no_miss_takes_59_runs() {
        assert_eq!(ruling(0, 58), (Ruling::Undecided, Some(59)));
        assert_eq!(ruling(0, 59), (Ruling::Pass, None));
    }

    #[test]
    fn of_a_thousand_runs_38_misses_pass_and_63_fail() {
        let verdicts = [38, 39, 62, 63].map(|misses| ruling(misses, 1000).0);
        assert_eq!(verdicts, [Ruling::Pass, Ruling::Undecided, Ruling::Undecided, Ruling::Fail]);
    }

    #[test]
    fn the_forecast_settles_the_same_share_unless_it_is_the_limit() {
        for (misses, settled) in [(40, Ruling::Pass), (60, Ruling::Fail)] {
            let runs = ruling(misses, 1000).1.unwrap();
            assert_eq!(ruling(misses * runs / 1000, runs).0, settled);
        }
        assert_eq!(ruling(50, 1000), (Ruling::Undecided, None));
    }
}
