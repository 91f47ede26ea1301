//! Every group under a folder in one table, the worst first.

mod ci;

use std::collections::BTreeSet;

pub(crate) use ci::{junit, markdown};

use super::charts::{self, Ranked};
use super::html::{Cell, Page, Row, Table, Tone, about_intervals};
use super::lint;
use super::nodes::{PODS, Wording};
use super::results::causes::{Harm, rounded};
use super::results::layout::{self, Column, indented, paragraph};
use super::results::phrases::small_print;
use super::words::{counted, duration, percent};
use crate::decide::audit::{Audit, Change, Entry, Verdict};
use crate::decide::tuning::Advice;
use crate::experiment::summary::{Outcome, Setup};
use crate::input::printable;
use crate::lint::Severity;
use crate::scenario::KeyChange;

pub(crate) const CHART: &str = "groups";

pub(crate) fn text(audit: &Audit) -> String {
    let columns = columns(audit).into_iter().map(|(heading, cell)| Column {
        heading: heading.to_owned(),
        cells: audit.groups.iter().map(|it| cell(it).unwrap_or("-".to_owned())).collect(),
    });
    let mut blocks = vec![
        paragraph(&format!("{}: {}", audit.about.name, verdict(audit))),
        layout::table(&Vec::from_iter(columns)),
    ];
    for group in &audit.groups {
        let lines: String =
            details(audit, group).iter().map(|it| indented("  ", "    ", it)).collect();
        blocks.extend(
            (!lines.is_empty()).then(|| paragraph(&format!("{}:", heading(group))) + &lines),
        );
    }
    blocks.extend(to_paste(audit).into_iter().map(|(title, text)| format!("{title}:\n{text}")));
    let notes: String = notes(audit).iter().map(|it| indented("  ", "    ", it)).collect();
    blocks.extend((!notes.is_empty()).then(|| format!("Notes:\n{notes}")));
    blocks.extend(is_simulated(audit).then(|| small_print(&audit.about.assumptions)));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

pub(crate) fn page(audit: &Audit) -> Page {
    let columns = columns(audit);
    let row = |group: &Entry| {
        let cell =
            |(heading, text): &(&str, Reader)| match (*heading, group.missed_slo, group.downtime_s)
            {
                (GROUP, ..) => {
                    let link = group.folder.as_ref().map(|it| format!("{it}/report.html"));
                    Cell::text(&group.name).over(place(group).unwrap_or_default()).linked(link)
                }
                (MISSES, Some(misses), _) => Cell::proportion(misses),
                (DOWNTIME, _, Some(downtime)) => Cell::estimate(downtime, duration),
                _ => Cell::setting(&text(group).unwrap_or_default()),
            };
        Row { cells: columns.iter().map(cell).collect(), marked: false }
    };
    let groups = Table {
        title: "Groups, the worst first".to_owned(),
        columns: columns.iter().map(|(heading, _)| heading.replace('\n', " ")).collect(),
        rows: audit.groups.iter().map(row).collect(),
        note: if is_simulated(audit) { about_intervals() } else { String::new() },
    };
    let lines = audit.groups.iter().flat_map(|group| {
        let row = |line: String| Row {
            cells: vec![Cell::text(&group.name), Cell::text(&line)],
            marked: false,
        };
        details(audit, group).into_iter().map(row)
    });
    let details = Table {
        title: "Details".to_owned(),
        columns: vec![GROUP.to_owned(), "What was found".to_owned()],
        rows: lines.collect(),
        note: String::new(),
    };
    let note = |note: &String| Row { cells: vec![Cell::text(note)], marked: false };
    let left_out = Table {
        title: "Left out".to_owned(),
        columns: vec!["What, and why".to_owned()],
        rows: audit.notes.iter().map(note).collect(),
        note: String::new(),
    };
    let ranked = audit.groups.iter().filter_map(|it| {
        Some(Ranked {
            name: &it.name,
            missed_slo: it.missed_slo?,
            advised: it.advice.as_ref().map(|it| it.missed_slo.share),
        })
    });
    let ranked = Vec::from_iter(ranked);
    Page {
        name: audit.about.name.clone(),
        command: ["lint", "run", "check", "tune"]
            .into_iter()
            .find(|it| *it == audit.of)
            .unwrap_or_default(),
        subtitle: counted(audit.groups.len() as u64, "group"),
        verdict: verdict(audit),
        tone: match audit.verdict {
            Verdict::Fail | Verdict::Error => Tone::Bad,
            Verdict::Undecided => Tone::Unsure,
            Verdict::Pass => Tone::Good,
            _ => Tone::Neutral,
        },
        findings: basis(audit),
        to_paste: to_paste(audit).into_iter().collect(),
        charts: Vec::from_iter(
            (!ranked.is_empty()).then(|| charts::groups(CHART, &audit.about.name, &ranked)),
        ),
        tables: [groups, details, left_out].into_iter().filter(|it| !it.rows.is_empty()).collect(),
        assumptions: audit.about.assumptions.clone(),
        reproduce: audit.about.reproduce.clone(),
        ..Page::default()
    }
}

/// The largest cause of a group's harm, and its share.
pub(crate) fn cause(setup: &Setup, outcome: &Outcome) -> Option<String> {
    let causes = Harm::leading((setup, outcome)).causes((setup, outcome));
    let (first, whole) = (causes.first()?, causes.iter().map(|it| it.total).sum::<f64>());
    Some(format!("{} ({})", first.subject, rounded(first.total / whole)))
}

fn is_simulated(audit: &Audit) -> bool {
    audit.groups.iter().any(|it| it.missed_slo.is_some())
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

const GROUP: &str = "Group";
const MISSES: &str = "Misses\nthe SLO";
const DOWNTIME: &str = "Downtime\nper run";
const CAUSE: &str = "Main cause";

type Reader = fn(&Entry) -> Option<String>;

/// Those that have something to show.
fn columns(audit: &Audit) -> Vec<(&'static str, Reader)> {
    fn is_read(group: &Entry) -> bool {
        !matches!(group.verdict, Verdict::Removed | Verdict::Error)
    }
    let mut columns: Vec<(&str, Reader)> = vec![
        (GROUP, |it| Some(it.name.clone())),
        ("Verdict", |it| word(it).map(str::to_owned)),
        ("Change", |it| it.change.map(|it| change(it).to_owned())),
        (MISSES, |it| it.missed_slo.map(|it| percent(it.share))),
        ("With the\nadvice", |it| it.advice.as_ref().map(|it| percent(it.missed_slo.share))),
        (DOWNTIME, |it| it.downtime_s.map(|it| duration(it.mean))),
        ("Serious\nfindings", |it| is_read(it).then(|| it.serious.to_string())),
    ];
    match audit.of.as_str() {
        "lint" => columns.push(("Warnings", |it| {
            is_read(it).then(|| (it.findings.len() - it.serious).to_string())
        })),
        "check" => {}
        _ => columns.push((CAUSE, |it| it.cause.clone())),
    }
    columns.retain(|(_, cell)| audit.groups.iter().any(|it| cell(it).is_some()));
    columns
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
fn details(audit: &Audit, group: &Entry) -> Vec<String> {
    let wording = Wording::new(group.kind, &group.name);
    remarks(audit, group).iter().map(|it| wording.reworded(it)).collect()
}

fn remarks(audit: &Audit, group: &Entry) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(advice) = &group.advice {
        lines.extend(advice.cautions.iter().cloned());
        lines.extend(advice.left_to_do.iter().map(|it| format!("Left to do: {it}")));
        lines.extend((1..).zip(&advice.steps).map(|(number, step)| format!("{number}. {step}.")));
        return lines;
    }
    let edit = |KeyChange { key, before, after }: &KeyChange| {
        let [before, after] = [before, after].map(|it| it.as_deref().unwrap_or("unset"));
        format!("{key} from {before} to {after}")
    };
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
        lines.extend(group.reasons.iter().map(|it| printable(it)));
    }
    if audit.of == "lint" {
        lines.extend(group.findings.iter().map(|it| match it.severity {
            Severity::Serious => lint::sentence(it),
            Severity::Warning => lint::heading(it),
        }));
    }
    lines
}

fn notes(audit: &Audit) -> Vec<String> {
    basis(audit).into_iter().chain(audit.notes.iter().cloned()).collect()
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

fn to_paste(audit: &Audit) -> Option<(String, String)> {
    let command = audit.apply.as_ref()?;
    Some(("To apply the changes to all the groups".to_owned(), format!("{command}\n")))
}
