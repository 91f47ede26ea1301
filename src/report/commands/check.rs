//! What `mendsim check` says.

use super::compare::{self, evidence, to_settle};
use super::{SHORT, lint};
use crate::decide::summary::{
    BaselineGate, Comparison, DiscordantPairs, Gate, OwnSloGate, Ruling, Side, SloGate,
};
use crate::decide::{DEFAULT_MAX_MISS, RUNS_TO_SHOW_NEVER_WORSE};
use crate::lint::Finding;
use crate::metrics::replay::Recording;
use crate::report::charts;
use crate::report::document::Role::{Answer, Detail, IfRoom, Page, Start, Wanted};
use crate::report::document::{Body, CaseResult, Document, Tone};
use crate::report::phrases::findings::findings;
use crate::report::phrases::{causes, guesses, objective, settings};
use crate::report::words::{count, counted, percent};
use crate::stats::{CONFIDENCE, Proportion, Verdict};

/// One thing that the gate asks.
struct Test {
    name: &'static str,
    ruling: Ruling,
    reason: String,
}

pub(crate) fn document(gate: &Gate, worst: Option<&Recording>) -> Document {
    let Gate { about, checked: checked @ Side { setup, outcome, .. }, .. } = gate;
    let (verdict, tone) = match gate.verdict {
        Ruling::Pass => ("The check passes.", Tone::Good),
        Ruling::Undecided => ("The check has too few runs to tell.", Tone::Unsure),
        Ruling::Fail => ("The check fails.", Tone::Bad),
    };
    let mut it =
        Document { tone, most_lines: SHORT, ..Document::of("check", about, setup, verdict) };
    let comparison = gate.baseline.as_ref().map(|it| &it.comparison);
    let unseen = |finding| format!("{}. The runs may not show it.", lint::heading(finding));
    let cautions = [
        Vec::from_iter(gate.serious.iter().map(unseen)),
        comparison.map(compare::cautions).unwrap_or_default(),
        findings(outcome, setup),
    ];
    let dangers = comparison.into_iter().flat_map(compare::dangers).chain(to_accept(gate));
    it.add(Answer, "", Body::Cautions(dangers.collect()));
    it.add(Start, "", Body::Cautions(cautions.concat()));
    for Test { name, ruling, reason } in tests(gate) {
        it.add(
            if ruling == gate.verdict { Answer } else { Wanted },
            name,
            format!("{}. {reason}", word(ruling)),
        );
        let (result, again) = match ruling {
            Ruling::Pass => (CaseResult::Passed, None),
            Ruling::Undecided => (CaseResult::Error("undecided"), Some(&about.reproduce)),
            Ruling::Fail => (CaseResult::Failed, Some(&about.reproduce)),
        };
        let again = again.map_or(String::new(), |command| format!(" To reproduce: {command}"));
        it.add_case([&about.name, name], result, &(reason + &again));
    }
    if let Some(baseline) = gate.baseline.as_ref().filter(|_| gate.accepts_slo) {
        it.add(IfRoom, "Not gated", no_worse(baseline).reason);
        it.add(IfRoom, "Baseline's SLO", objective(&baseline.comparison.baseline.setup));
    }
    it.add(Start, "Allowed", Vec::from_iter(gate.allowed.iter().map(lint::heading)));
    it.add(Start, "What differs", comparison.map(compare::changes).unwrap_or_default());
    it.add(IfRoom, "SLO", objective(setup));
    it.add(IfRoom, "Its own SLO", gate.own_slo.as_ref().map(|own| objective(&own.checked.setup)));
    it.add(Wanted, "Cause", causes::main_cause(checked.runs()));

    it.add(Wanted, "Guess", guesses::of_misses("The misses", outcome));
    if gate.verdict == Ruling::Fail && gate.objections.is_empty() {
        it.add(Answer, "To see the worst run", Body::Code(setup.replay(outcome.worst_run.run)));
    }
    match comparison {
        Some(comparison) => {
            it.add(IfRoom, "Side by side", compare::table(comparison));
            it.add_charts(compare::charts(comparison));
        }
        None => it.add_charts(charts::causes(&about.name, &[("", checked.runs())])),
    }

    it.add(Page, "In detail", Body::Heading);
    it.add(Detail, "Findings", Vec::from_iter(gate.serious.iter().map(lint::sentence)));
    it.add(Detail, "Limits", settings(setup).join(" "));
    let effects = comparison.map(|it| causes::effects(it.baseline.runs(), it.changed.runs()));
    effects.into_iter().flatten().for_each(|(label, lines)| it.add(Detail, label, lines));
    it.add_worst_run(&about.name, setup, worst);
    it.close(about, &setup.events)
}

/// Where the change may fail only because it means to.
fn to_accept(gate: &Gate) -> Option<String> {
    let baseline =
        gate.baseline.as_ref().filter(|it| it.verdict == Ruling::Fail && !gate.accepts_slo)?;
    let Comparison {
        baseline: Side { setup: before, .. },
        changed: Side { setup: after, .. },
        changes,
        ..
    } = &baseline.comparison;
    if after.size < before.size && !after.slo.requests_alone
        || changes.iter().any(|it| it.key.starts_with("slo."))
    {
        return Some(
            "If the smaller group or the new SLO is intended, add --accept-slo.".to_owned(),
        );
    }
    (gate.objections.is_empty() && keeps_slo(gate)).then(|| {
        "It keeps the SLO, and fails only for being worse. To accept that, add --accept-slo."
            .to_owned()
    })
}

fn keeps_slo(gate: &Gate) -> bool {
    let seems_to = gate.checked.outcome.missed_slo.share <= DEFAULT_MAX_MISS;
    gate.slo.as_ref().map_or(seems_to, |slo| slo.verdict == Ruling::Pass)
}

fn word(ruling: Ruling) -> &'static str {
    match ruling {
        Ruling::Pass => "Pass",
        Ruling::Undecided => "Undecided",
        Ruling::Fail => "Fail",
    }
}

/// A sentence or two for each thing that the gate asks.
pub(crate) fn reasons(gate: &Gate) -> Vec<String> {
    tests(gate)
        .iter()
        .map(|it| format!("{}: {}. {}", it.name, word(it.ruling), it.reason))
        .collect()
}

fn tests(gate: &Gate) -> Vec<Test> {
    let slo = gate.slo.as_ref().map(|slo| within_slo(slo, gate.checked.outcome.missed_slo));
    let own = gate.own_slo.as_ref().map(|OwnSloGate { gate, checked }| Test {
        name: "Meets its own",
        ..within_slo(gate, checked.outcome.missed_slo)
    });
    let baseline = gate.baseline.as_ref().filter(|_| !gate.accepts_slo).map(no_worse);
    let objection = |finding: &Finding| Test {
        name: "Objection",
        ruling: Ruling::Fail,
        reason: format!(
            "{} To accept it, add --allow {}.",
            lint::sentence(finding),
            lint::name(finding.rule)
        ),
    };
    gate.objections
        .iter()
        .map(objection)
        .chain([slo, own, baseline].into_iter().flatten())
        .collect()
}

fn within_slo(gate: &SloGate, misses: Proportion) -> Test {
    let [least, most, limit] = [gate.at_least, gate.at_most, gate.max_miss].map(percent);
    let chance = match gate.verdict {
        Ruling::Pass => format!("at most {most}, within the limit of {limit}."),
        Ruling::Fail => format!("at least {least}, above the limit of {limit}."),
        Ruling::Undecided => format!(
            "at least {least} and at most {most}, and the limit is {limit}. {}",
            to_settle(gate.runs_to_settle, "the chance is too near the limit")
        ),
    };
    let reason = format!(
        "{} of {} missed the SLO. With {} confidence, the chance is {chance}",
        count(misses.count),
        counted(misses.runs, "run"),
        percent(CONFIDENCE)
    );
    Test { name: "Meets the SLO", ruling: gate.verdict, reason }
}

fn no_worse(BaselineGate { verdict, more_misses, comparison }: &BaselineGate) -> Test {
    let is_on_downtime = comparison.verdicts.is_none_or(|it| it.lost_traffic.is_none());
    let is_never_worse = is_on_downtime && comparison.difference.losses == 0;
    let mut reason = match comparison.difference.wins {
        wins @ 1.. if is_never_worse => format!(
            "Against the baseline, {} had {} and none had more.",
            counted(wins, "run"),
            compare::sli_of(comparison).less()
        ),
        _ => format!("Against the baseline, {}.", evidence(comparison)),
    };
    if *more_misses {
        let DiscordantPairs { wins, losses, .. } = comparison.difference.missed_slo;
        let (losses, wins) = (counted(losses, "run"), count(wins));
        reason +=
            &format!(" {losses} missed the SLO only with the change, and {wins} only without.");
    } else if *verdict == Ruling::Undecided
        && (is_never_worse || comparison.verdict == Verdict::Equivalent)
    {
        reason += &format!(" Passing needs {RUNS_TO_SHOW_NEVER_WORSE} runs.");
    } else if *verdict == Ruling::Undecided {
        reason += &format!(" {}", to_settle(comparison.runs_to_settle, "raise --tolerance"));
    }
    Test { name: "No worse", ruling: *verdict, reason }
}
