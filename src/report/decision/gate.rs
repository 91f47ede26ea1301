//! The ruling of `mendsim check`.

use super::account::Account;
use super::compare::{self, evidence, other_slo, to_settle};
use crate::decide::RUNS_TO_SHOW_NEVER_WORSE;
use crate::decide::summary::{BaselineGate, Discord, Gate, Ruling, Side, SloGate};
use crate::metrics::replay::Recording;
use crate::report::html::{Page, WorstRun};
use crate::report::results::findings;
use crate::report::results::phrases::{extent, objective, settings};
use crate::report::words::{count, counted, percent};
use crate::stats::{CONFIDENCE, Proportion};

/// One thing that the gate asks. Its words hold none of the user's text.
pub(super) struct Test {
    pub name: &'static str,
    pub ruling: Ruling,
    pub reason: String,
}

pub(crate) fn gate_text(gate: &Gate) -> String {
    let table = gate.baseline.as_ref().map(|it| compare::text_table(&it.comparison));
    account(gate).text(table.unwrap_or_default())
}

pub(crate) fn gate_page(gate: &Gate, worst: Option<&Recording>) -> Page {
    let comparison = gate.baseline.as_ref().map(|it| &it.comparison);
    let setup = &gate.checked.setup;
    Page {
        charts: comparison.map(compare::chart).into_iter().collect(),
        tables: comparison.map(compare::page_table).into_iter().collect(),
        worst_run: worst.map(|recording| WorstRun::new(&gate.about.name, setup, recording)),
        ..account(gate).page("check")
    }
}

pub(super) fn account(gate: &Gate) -> Account<'_> {
    let Side { setup, outcome, .. } = &gate.checked;
    let line = |Test { name, ruling, reason }| (name, vec![format!("{}. {reason}", word(ruling))]);
    let mut facts: Vec<_> = tests(gate).into_iter().map(line).collect();
    facts.extend([("SLO", vec![objective(setup)]), ("Setting", vec![settings(setup).join(" ")])]);
    let other_slo = gate.baseline.as_ref().and_then(|it| other_slo(&it.comparison));
    let replay = ("To see the worst run".to_owned(), setup.replay(outcome.worst_run.run) + "\n");
    Account {
        about: &gate.about,
        extent: extent(setup),
        verdict: headline(gate.verdict).to_owned(),
        findings: other_slo.into_iter().chain(findings(outcome, setup)).collect(),
        facts,
        to_paste: (gate.verdict == Ruling::Fail).then_some(replay).into_iter().collect(),
    }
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

pub(super) fn tests(gate: &Gate) -> Vec<Test> {
    let slo = gate.slo.as_ref().map(|slo| within_slo(slo, gate.checked.outcome.missed_slo));
    slo.into_iter().chain(gate.baseline.as_ref().map(no_worse)).collect()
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
    let mut reason = match comparison.difference.wins {
        wins @ 1.. if comparison.difference.losses == 0 => format!(
            "Against the baseline, {} had less downtime and none had more.",
            counted(wins, "run")
        ),
        _ => format!("Against the baseline, {}.", evidence(comparison)),
    };
    if *more_misses {
        let Discord { wins, losses, .. } = comparison.difference.missed_slo;
        let (losses, wins) = (counted(losses, "run"), count(wins));
        reason +=
            &format!(" {losses} missed the SLO only with the change, and {wins} only without.");
    } else if *verdict == Ruling::Undecided && comparison.difference.losses == 0 {
        reason += &format!(" It takes {RUNS_TO_SHOW_NEVER_WORSE} runs to pass on that.");
    } else if *verdict == Ruling::Undecided {
        reason += &format!(" {}", to_settle(comparison.runs_to_settle, "raise --tolerance"));
    }
    Test { name: "No worse", ruling: *verdict, reason }
}
