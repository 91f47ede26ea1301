//! Pass, fail, or too few runs to tell.

use super::summary::{BaselineGate, Comparison, Gate, OwnSloGate, Ruling, Side, SloGate, Standing};
use super::{Contender, POWER_SCORE, Pair, forecast};
use crate::experiment::summary::About;
use crate::experiment::{Halt, Job, Progress, Tally, simulate};
use crate::lint::{self, Finding, Rule, Severity};
use crate::scenario::Scenario;
use crate::stats::{CONFIDENCE, Proportion, Verdict, z_score};

pub(crate) const DEFAULT_MAX_MISS: f64 = 0.05;

/// What a gate asks.
#[derive(Clone, Copy, serde::Serialize)]
pub(crate) struct Question<'a> {
    pub max_miss: Option<f64>,
    pub tolerance_s: f64,
    /// The smaller group or the new SLO is intended, so only `max_miss` gates, under that SLO.
    pub accepts_slo: bool,
    /// The objections that are accepted.
    pub allowed: &'a [Rule],
}

impl Contender {
    /// Gates a scenario on its SLO alone.
    pub fn check(
        &self,
        question: Question,
        reproduce: String,
        progress: &dyn Progress,
    ) -> Result<Gate, Halt> {
        let checked = self.simulate(progress)?;
        let about = super::about(&[&self.scenario], reproduce);
        Ok(Gate { serious: serious(&self.scenario), ..Gate::on_slo(checked, question, about) })
    }

    fn simulate(&self, progress: &dyn Progress) -> Result<Side, Halt> {
        let scenario = &self.scenario;
        let job = Job::new(scenario.config(), scenario.seed(), 0..scenario.runs());
        let mut tally = Tally::default();
        simulate(&[job], progress, |_, row| tally.add(&row))?;
        Ok(self.side(tally))
    }
}

impl Pair {
    /// Gates the changed scenario on being no worse than the baseline, and on the SLO if asked.
    pub fn check(
        &self,
        question: Question,
        reproduce: String,
        progress: &dyn Progress,
    ) -> Result<Gate, Halt> {
        let mut comparison = self.compare(question.tolerance_s, reproduce, progress)?;
        let objections = lint::objections(&self.baseline.scenario, self.checked(question));
        let mut serious = serious(
            &self.checked(question).clone().stating_slo(self.baseline.scenario.states_slo()),
        );
        serious.retain(|finding| objections.iter().all(|it| it.rule != finding.rule));
        comparison.new_findings.retain(|new| objections.iter().all(|it| it.rule != new.rule));
        let (allowed, objections): (Vec<_>, Vec<_>) =
            objections.into_iter().partition(|it| question.allowed.contains(&it.rule));
        let (checked, about) = (comparison.changed.clone(), comparison.about.clone());
        let is_unchanged = self.baseline.scenario.config() == self.changed().config();
        let baseline = no_worse(comparison, is_unchanged);
        let checked = if question.accepts_slo { self.own.simulate(progress)? } else { checked };
        let mut gate = Gate::on_slo(checked, question, about);
        if !question.accepts_slo {
            gate.verdict = gate.verdict.max(baseline.verdict);
            if let Some((limit, own)) = question.max_miss.zip(self.as_it_stands()) {
                let checked = own.simulate(progress)?;
                let own = within_slo(checked.outcome.missed_slo, limit);
                gate.verdict = gate.verdict.max(own.verdict);
                gate.own_slo = Some(OwnSloGate { gate: own, checked });
            }
        }
        if !objections.is_empty() {
            gate.verdict = Ruling::Fail;
        }
        (gate.baseline, gate.accepts_slo) = (Some(baseline), question.accepts_slo);
        Ok(Gate { objections, allowed, serious, ..gate })
    }

    /// The side that `check` rules on, and whose worst run it shows.
    pub fn checked(&self, question: Question) -> &Scenario {
        if question.accepts_slo { &self.own.scenario } else { self.changed() }
    }

    /// The changed side, if it states another SLO than the baseline's, or other events.
    fn as_it_stands(&self) -> Option<Contender> {
        let own = &self.given[1];
        let held = own.scenario.under_stated_slo(self.baseline.scenario.config()).ok()?;
        let (stated, shared) = (held.scenario.config(), self.changed().config());
        let has_more = stated.events.iter().any(|event| !shared.events.contains(event));
        (stated.slo != shared.slo || has_more).then(|| own.held(held))
    }
}

impl Gate {
    fn on_slo(checked: Side, question: Question, about: About) -> Self {
        let slo = question.max_miss.map(|limit| within_slo(checked.outcome.missed_slo, limit));
        Self {
            verdict: slo.as_ref().map_or(Ruling::Pass, |slo| slo.verdict),
            slo,
            own_slo: None,
            baseline: None,
            accepts_slo: false,
            objections: Vec::new(),
            allowed: Vec::new(),
            serious: Vec::new(),
            checked,
            about,
        }
    }
}

fn serious(scenario: &Scenario) -> Vec<Finding> {
    let findings = lint::findings(scenario).into_iter();
    findings.filter(|it| it.severity == Severity::Serious).collect()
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
    let more_misses = comparison.misses_more();
    let verdict = if more_misses || comparison.verdict == Verdict::Worse {
        Ruling::Fail
    } else if is_unchanged || comparison.verdicts.is_some_and(|it| it.is_no_worse) {
        Ruling::Pass
    } else {
        Ruling::Undecided
    };
    BaselineGate { verdict, more_misses, comparison }
}

/// The runs with which a gate would seldom be undecided on a setting that missed so often.
pub(crate) fn runs_to_pass(misses: Proportion, max_miss: f64) -> Option<u64> {
    let chance = misses.upper_bound(0.8);
    forecast(2.0 * runs_to_place(chance, max_miss, CONFIDENCE)).filter(|_| chance < max_miss)
}

pub(crate) fn standing(misses: Proportion, max_miss: f64, confidence: f64) -> Standing {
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
