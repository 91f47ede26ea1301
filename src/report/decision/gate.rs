//! The ruling of `mendsim check`.

use super::account::Account;
use super::compare::{self, evidence, to_settle};
use crate::decide::summary::{
    BaselineGate, DiscordantPairs, Gate, OwnSloGate, Ruling, Side, SloGate,
};
use crate::decide::{DEFAULT_MAX_MISS, RUNS_TO_SHOW_NEVER_WORSE};
use crate::lint::Finding;
use crate::metrics::replay::Recording;
use crate::report::charts;
use crate::report::html::{Page, Tone, WorstRun};
use crate::report::lint;
use crate::report::results::phrases::{extent, objective, settings};
use crate::report::results::{causes, findings, guesses};
use crate::report::words::{count, counted, percent};
use crate::stats::{CONFIDENCE, Proportion, Verdict};

/// One thing that the gate asks. Its words hold none of the user's text.
pub(super) struct Test {
    pub name: &'static str,
    pub ruling: Ruling,
    pub reason: String,
}

pub(crate) fn gate_text(gate: &Gate) -> String {
    let table = gate.baseline.as_ref().map(|it| compare::text_table(&it.comparison));
    with_changes(gate).text(table.unwrap_or_default())
}

pub(crate) fn gate_page(gate: &Gate, worst: Option<&Recording>) -> Page {
    let comparison = gate.baseline.as_ref().map(|it| &it.comparison);
    let setup = &gate.checked.setup;
    Page {
        tone: match gate.verdict {
            Ruling::Pass => Tone::Good,
            Ruling::Undecided => Tone::Unsure,
            Ruling::Fail => Tone::Bad,
        },
        charts: comparison.map_or_else(
            || Vec::from_iter(charts::causes(&gate.about.name, &[("", gate.checked.runs())])),
            compare::charts,
        ),
        events: setup.events.clone(),
        tables: comparison.map(compare::page_table).into_iter().collect(),
        worst_run: worst.map(|recording| WorstRun::new(&gate.about.name, setup, recording)),
        ..with_changes(gate).page("check")
    }
}

fn with_changes(gate: &Gate) -> Account<'_> {
    let mut account = account(gate);
    let changes = gate.baseline.as_ref().map(|it| compare::changes(&it.comparison));
    account.facts.extend(changes.map(|lines| ("What differs", lines)));
    account.facts.extend(cause_facts(gate));
    account
}

/// The lines hold the user's text.
pub(super) fn cause_facts(gate: &Gate) -> Vec<(&'static str, Vec<String>)> {
    let cause = ("Cause", Vec::from_iter(causes::main_cause(gate.checked.runs())));
    let sides = gate.baseline.iter().map(|it| (&it.comparison.baseline, &it.comparison.changed));
    let effects = sides.flat_map(|(before, after)| causes::effects(before.runs(), after.runs()));
    let guess = (
        "Guess",
        Vec::from_iter(guesses::weightiest(&gate.checked.outcome).map(guesses::of_misses)),
    );
    [cause, guess].into_iter().chain(effects).filter(|(_, lines)| !lines.is_empty()).collect()
}

/// Its facts and findings hold none of the user's text.
pub(super) fn account(gate: &Gate) -> Account<'_> {
    let Side { setup, outcome, .. } = &gate.checked;
    let line = |Test { name, ruling, reason }| (name, vec![format!("{}. {reason}", word(ruling))]);
    let mut facts: Vec<_> = tests(gate).into_iter().map(line).collect();
    facts.extend([("SLO", vec![objective(setup)]), ("Setting", vec![settings(setup).join(" ")])]);
    facts.extend(
        gate.own_slo.as_ref().map(|own| ("Its own SLO", vec![objective(&own.checked.setup)])),
    );
    let unseen = |finding| format!("The runs may not show this, {}", lint::sentence(finding));
    let mut cautions = Vec::from_iter(gate.serious.iter().map(unseen));
    if let Some(baseline) = &gate.baseline {
        let (before, after) =
            (&baseline.comparison.baseline.setup, &baseline.comparison.changed.setup);
        let asks_less = after.size < before.size && !after.slo.requests_alone
            || baseline.comparison.changes.iter().any(|change| change.key.starts_with("slo."));
        if gate.accepts_slo {
            facts.push(("Not gated", vec![no_worse(baseline).reason]));
            facts.push(("Baseline's SLO", vec![objective(before)]));
        } else if asks_less && baseline.verdict == Ruling::Fail {
            cautions
                .push("If the smaller group or the new SLO is intended, add --accept-slo.".into());
        } else if baseline.verdict == Ruling::Fail && gate.objections.is_empty() && keeps_slo(gate)
        {
            cautions.push("It keeps the SLO, and fails only for being worse. To accept that, add --accept-slo.".into());
        }
        facts.push(("Allowed", gate.allowed.iter().map(lint::heading).collect()));
        facts.retain(|(_, lines)| !lines.is_empty());
        cautions.splice(..0, compare::cautions(&baseline.comparison));
    }
    let replay = ("To see the worst run".to_owned(), setup.replay(outcome.worst_run.run) + "\n");
    Account {
        about: &gate.about,
        extent: extent(setup),
        verdict: headline(gate.verdict).to_owned(),
        findings: [cautions, findings(outcome, setup)].concat(),
        facts,
        details: Vec::new(),
        to_paste: (gate.verdict == Ruling::Fail && gate.objections.is_empty())
            .then_some(replay)
            .into_iter()
            .collect(),
    }
}

fn keeps_slo(gate: &Gate) -> bool {
    let seems_to = gate.checked.outcome.missed_slo.share <= DEFAULT_MAX_MISS;
    gate.slo.as_ref().map_or(seems_to, |slo| slo.verdict == Ruling::Pass)
}

fn headline(ruling: Ruling) -> &'static str {
    match ruling {
        Ruling::Pass => "The check passes.",
        Ruling::Undecided => "The check has too few runs to tell.",
        Ruling::Fail => "The check fails.",
    }
}

fn word(ruling: Ruling) -> &'static str {
    match ruling {
        Ruling::Pass => "Pass",
        Ruling::Undecided => "Undecided",
        Ruling::Fail => "Fail",
    }
}

/// A sentence or two for each thing that the gate asks.
pub(crate) fn gate_reasons(gate: &Gate) -> Vec<String> {
    tests(gate)
        .iter()
        .map(|it| format!("{}: {}. {}", it.name, word(it.ruling), it.reason))
        .collect()
}

pub(super) fn tests(gate: &Gate) -> Vec<Test> {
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
