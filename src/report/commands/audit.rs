//! Every group under a folder in one table, the worst first.

use std::collections::BTreeSet;

use super::lint;
use crate::decide::audit::{Audit, Change, Entry, Verdict};
use crate::decide::tuning::Advice;
use crate::input::printable;
use crate::lint::Severity;
use crate::metrics::replay::Recording;
use crate::report::charts;
use crate::report::document::Role::{Answer, Detail};
use crate::report::document::{Body, CaseResult, Document, Tone};
use crate::report::nodes::{PODS, Wording};
use crate::report::phrases::causes::{Harm, Runs, rounded};
use crate::report::table::Shown::{Nothing, Text};
use crate::report::table::{Cell, Table};
use crate::report::words::{counted, duration, edit, number, percent, ratio, signed};

pub(crate) fn document(audit: &Audit, _: Option<&Recording>) -> Document {
    let mut it = Document {
        command: ["lint", "run", "check", "tune"]
            .into_iter()
            .find(|it| *it == audit.of)
            .unwrap_or_default(),
        name: printable(&audit.about.name),
        extent: "every group, the worst first".to_owned(),
        verdict: verdict(audit),
        tone: match audit.verdict {
            Verdict::Fail | Verdict::Error => Tone::Bad,
            Verdict::Undecided => Tone::Unsure,
            Verdict::Pass => Tone::Good,
            _ => Tone::Neutral,
        },
        ..Document::default()
    };
    it.add(Answer, "Groups", table(audit));
    it.add_charts(charts::groups(&audit.about.name, &audit.groups));
    let worded = |group: &Entry, lines: Vec<String>| {
        let wording = Wording::new(group.kind, [group.name.as_str()]);
        Vec::from_iter(lines.iter().map(|line| wording.of(line)))
    };
    for group in &audit.groups {
        let lines = worded(group, remarks(audit, group));
        let said = if lines.is_empty() { &group.reasons } else { &lines }.join(" ");
        let (result, reason) = match group.verdict {
            Verdict::Pass | Verdict::Done => (CaseResult::Passed, said.as_str()),
            Verdict::Fail => (CaseResult::Failed, said.as_str()),
            Verdict::Undecided => (CaseResult::Error("undecided"), said.as_str()),
            Verdict::Error => (CaseResult::Error("not read"), said.as_str()),
            Verdict::Unchanged => (CaseResult::Skipped, "It is the same as in the baseline."),
            Verdict::Removed => (CaseResult::Skipped, "It was removed."),
        };
        it.add_case([&group.path, &group.name], result, reason);
        it.add(Answer, &heading(group), Body::List(lines));
    }
    it.add(Answer, "Notes", Body::List([basis(audit), audit.notes.clone()].concat()));
    if let Some(command) = &audit.apply {
        it.add_patch(&audit.patch, "", command.clone());
    }
    for group in audit.groups.iter().filter(|_| audit.of != "lint") {
        let findings = worded(group, group.findings.iter().map(lint::heading).collect());
        it.add(Detail, &format!("Findings of {} as it is", group.name), Body::List(findings));
    }
    if audit.of == "lint" { it } else { it.close(&audit.about, &[]) }
}

/// The largest cause of a group's harm, and its share.
pub(crate) fn cause(runs: Runs) -> Option<String> {
    let causes = Harm::leading(runs).causes(runs);
    let (first, whole) = (causes.first()?, causes.iter().map(|it| it.total).sum::<f64>());
    Some(format!("{} ({})", first.subject, rounded(first.total / whole)))
}

/// It holds none of the user's text.
fn verdict(audit: &Audit) -> String {
    let count = |is_so: &dyn Fn(&Entry) -> bool| audit.groups.iter().filter(|it| is_so(it)).count();
    let with = |verdict| count(&|it| it.verdict == verdict);
    let advised = |verdict: Advice, keeps_slo: bool| {
        count(&|it| {
            it.advice.as_ref().is_some_and(|it| {
                it.keeps_slo == keeps_slo && (!keeps_slo || it.verdict == verdict)
            })
        })
    };
    let often = count(&|it| it.missed_slo.is_some_and(|it| it.share > 0.05));
    let mut parts = match audit.of.as_str() {
        "lint" => vec![
            (with(Verdict::Fail), "with a serious finding"),
            (with(Verdict::Pass), "with no serious finding"),
        ],
        "run" => vec![
            (often, "missing the SLO in more than 5% of runs"),
            (with(Verdict::Done) - often, "missing it less often"),
        ],
        "tune" => vec![
            (advised(Advice::Change, false), "not shown to keep the SLO with any safe change"),
            (advised(Advice::Change, true), "to change"),
            (advised(Advice::Keep, true), "to keep"),
        ],
        _ => vec![
            (with(Verdict::Fail), "failed"),
            (with(Verdict::Undecided), "undecided"),
            (with(Verdict::Pass), "passed"),
            (with(Verdict::Unchanged), "unchanged"),
            (with(Verdict::Removed), "removed"),
        ],
    };
    if audit.of == "run" && often == 0 {
        parts[1].1 = "missing the SLO in at most 5% of runs";
    }
    parts.push((with(Verdict::Error), "not read"));
    let parts = parts.iter().filter(|it| it.0 > 0).map(|(count, what)| format!("{count} {what}"));
    let ruling = match (audit.of.as_str(), audit.verdict) {
        ("check", Verdict::Fail) => "The check fails. ",
        ("check", Verdict::Error) => "The check does not pass. ",
        ("check", Verdict::Undecided) => "The check has too few runs to tell. ",
        ("check", _) => "The check passes. ",
        _ => "",
    };
    format!(
        "{ruling}{}: {}.",
        counted(audit.groups.len() as u64, "group"),
        Vec::from_iter(parts).join(", ")
    )
}

fn table(audit: &Audit) -> Body {
    let count = |it: &Entry, count: usize| {
        let is_read = !matches!(it.verdict, Verdict::Removed | Verdict::Error);
        is_read.then(|| Cell::number(count as f64, number))
    };
    let name = |it: &Entry| Cell {
        link: it.folder.as_ref().map(|it| format!("{it}/report.html")),
        ..Cell::text(&it.name).over(place(it).unwrap_or_default())
    };
    // Runs may differ in length, so downtime sorts by its share of them.
    let downtime = |it: &Entry| {
        let downtime = it.downtime_s.filter(|_| it.bad_request_share.is_none())?;
        let length = it.duration_s.map_or(String::new(), |it| format!(" in {}", duration(it)));
        let cell = Cell::estimate(downtime, duration);
        Some(Cell { order: it.harm_share(), text: cell.text.clone() + &length, ..cell })
    };
    Table::of(&audit.groups, |_| false)
        .column(Text, "Group", name)
        .column(Text, "Verdict", |it| word(it).map(Cell::text))
        .column(Text, "Change", |it| it.change.map(change).map(Cell::text))
        .column(Text, "Misses the SLO", |it| it.missed_slo.map(Cell::proportion))
        .column(Text, "With the advice", |it| {
            Some(Cell::proportion(it.advice.as_ref()?.missed_slo))
        })
        .column(Text, "Its cost", |it| {
            Some(Cell::number(it.advice.as_ref()?.extra_cost?, |it| signed(it, ratio)))
        })
        .column(Text, "Downtime per run", downtime)
        .column(Text, "Bad requests", |it| Some(Cell::estimate(it.bad_request_share?, percent)))
        .column(
            Text,
            if audit.of == "check" { "Serious in lint" } else { "Serious findings" },
            |it| count(it, it.serious),
        )
        .column(Text, "Warnings", |it| {
            count(it, it.findings.len() - it.serious).filter(|_| audit.of == "lint")
        })
        .column(if audit.of == "run" { Text } else { Nothing }, "Main cause", |it| {
            it.cause.as_ref().map(Cell::text)
        })
        .sortable()
        .into()
}

fn word(group: &Entry) -> Option<&'static str> {
    Some(match (group.verdict, &group.advice) {
        (Verdict::Fail, _) => "fail",
        (Verdict::Error, _) => "not read",
        (Verdict::Undecided, _) => "undecided",
        (Verdict::Pass, _) => "pass",
        (_, Some(advice)) if !advice.keeps_slo => "not kept",
        (_, Some(advice)) if advice.verdict == Advice::Keep => "keep",
        (_, Some(_)) => "change",
        _ => return None,
    })
}

fn change(change: Change) -> &'static str {
    match change {
        Change::New => "new",
        Change::Changed => "changed",
        Change::Unchanged => "unchanged",
        Change::Removed => "removed",
        Change::Unknown => "unknown",
    }
}

/// Unless it tells nothing new.
fn place(group: &Entry) -> Option<&str> {
    let place = group.scenario.as_deref().unwrap_or(&group.path);
    (place != "." && group.name != place && !group.name.contains(&format!("({place})")))
        .then_some(place)
}

fn heading(group: &Entry) -> String {
    place(group).map_or(group.name.clone(), |place| format!("{}, in {place}", group.name))
}

/// What the table has no room for.
fn remarks(audit: &Audit, group: &Entry) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(advice) = &group.advice {
        lines.extend(advice.cautions.iter().cloned());

        lines.extend((1..).zip(&advice.steps).map(|(number, step)| format!("{number}. {step}.")));
        lines.extend(
            (!advice.costs.is_empty()).then(|| format!("It costs {}.", advice.costs.join("; "))),
        );
        lines.extend(advice.left_to_do.iter().map(|it| format!("Left to do: {it}")));
        return lines;
    }
    if !group.changes.is_empty() {
        lines.push(format!(
            "Changed: {}.",
            Vec::from_iter(group.changes.iter().map(edit)).join("; ")
        ));
    }
    if group.change == Some(Change::Unknown) {
        lines.push("Its baseline cannot be imported, so it is checked as a new group.".to_owned());
    }
    if group.verdict != Verdict::Pass || group.change == Some(Change::Changed) {
        lines.extend(group.reasons.iter().cloned());
    }
    if audit.of == "lint" {
        lines.extend(group.findings.iter().map(|it| match it.severity {
            Severity::Serious => lint::sentence(it),
            Severity::Warning => lint::heading(it),
        }));
    }
    lines
}

/// Where the groups' events came from.
fn basis(audit: &Audit) -> Vec<String> {
    let used = BTreeSet::from_iter(audit.groups.iter().filter_map(|it| it.scenario.as_deref()));
    let used = Some(Vec::from_iter(used).join(", ")).filter(|it| !it.is_empty());
    let pods = audit.groups.iter().any(|it| !it.kind.is_instances()).then(|| PODS.to_owned());
    used.map(|it| format!("Scenarios used: {it}."))
        .into_iter()
        .chain(defaults(audit))
        .chain(pods)
        .collect()
}

fn defaults(audit: &Audit) -> Option<String> {
    let simulated =
        audit.groups.iter().filter(|it| it.missed_slo.is_some() && it.has_default_events);
    Some(simulated.count()).filter(|it| *it > 0).map(|count| {
        format!(
            "The default events and timings were used for {}. A scenario with group.from gives a \
             group its own.",
            counted(count as u64, "group")
        )
    })
}
