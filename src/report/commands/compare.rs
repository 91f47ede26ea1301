//! What `mendsim compare` says.

use super::{SHORT, lint};
use crate::decide::summary::{Comparison, DiscordantPairs, Largest, Side, Verdicts};
use crate::lint::Severity;
use crate::metrics::replay::Recording;
use crate::report::charts::{self, Chart};
use crate::report::document::Role::{Answer, Detail, Page, Start, Wanted};
use crate::report::document::{Body, Document, Tone};
use crate::report::phrases::causes::{self, Runs};
use crate::report::phrases::change::{self, Change, signed_harm, signed_number, signed_percent};
use crate::report::phrases::{cautions, findings::findings, guesses, objective, settings};
use crate::report::sli::Sli;
use crate::report::table::Shown::{Text, WithSmallPrint};
use crate::report::table::{Cell, Table};
use crate::report::words::{count, counted, edit, number, percent};
use crate::scenario::KeyChange;
use crate::stats::{CONFIDENCE, Estimate, FEWEST_NONZERO, Verdict};

pub(crate) fn document(comparison: &Comparison, worst: Option<&Recording>) -> Document {
    let Comparison { baseline, changed, difference, about, .. } = comparison;
    let tone = match comparison.verdict {
        Verdict::Better if comparison.new_findings.is_empty() => Tone::Good,
        Verdict::Worse => Tone::Bad,
        Verdict::Equivalent => Tone::Neutral,
        Verdict::Better | Verdict::Undecided => Tone::Unsure,
    };
    let mut it = Document {
        tone,
        most_lines: SHORT,
        ..Document::of("compare", about, &baseline.setup, &verdict(comparison))
    };
    let (before, after, sli) = (&baseline.outcome, &changed.outcome, sli_of(comparison));
    let change = Change { before, after, difference, sli, confidence: CONFIDENCE, is_priced: true };
    let [mut gains, mut costs] = change.gains_and_costs();
    if let Some((rises, misses)) = change.misses() {
        if rises { &mut costs } else { &mut gains }.insert(0, misses);
    }
    let remaining =
        findings(after, &changed.setup).into_iter().map(|it| format!("With the change: {it}"));
    it.add(Answer, "", Body::Cautions(dangers(comparison)));
    it.add(Start, "", Body::Cautions(cautions(comparison).into_iter().chain(remaining).collect()));
    for (label, effects) in [("You gain", gains), ("It costs", costs)] {
        it.add(Answer, label, (!effects.is_empty()).then(|| effects.join("; ")));
    }
    it.add(
        Wanted,
        "Cause",
        causes::main_cause(changed.runs()).map(|it| format!("With the change, {it}")),
    );
    it.add(Wanted, "Guess", guesses::of_misses("With the change, the misses", after));
    if let Some(Largest { run, .. }) = difference.largest {
        let commands = [baseline, changed].map(|side| side.setup.replay(run)).join("\n");
        it.add(
            Answer,
            &format!("To see run {run}, which differs most, on both sides"),
            Body::Code(commands),
        );
    }
    it.add(Detail, "Side by side", table(comparison));
    it.add_charts(charts(comparison));

    it.add(Page, "In detail", Body::Heading);
    it.add(
        Detail,
        "Baseline",
        [vec![settings(&baseline.setup).join(" ")], findings(before, &baseline.setup)].concat(),
    );
    it.add(Detail, "What differs", changes(comparison));
    it.add(Detail, "SLO", objective(&changed.setup));
    it.add(Detail, "Run by run", change::wins_and_losses(sli, difference));
    for (label, lines) in causes::effects(baseline.runs(), changed.runs()) {
        it.add(Detail, label, lines);
    }
    it.add(Detail, "Differs most", difference.largest.map(|largest| widest_gap(sli, largest)));
    it.add_worst_run(&format!("{}, with {}", about.name, changed.label), &changed.setup, worst);
    it.close(about, &changed.setup.events)
}

pub(super) fn sli_of(comparison: &Comparison) -> Sli {
    Sli::of_all([&comparison.baseline.setup, &comparison.changed.setup])
}

fn verdict(comparison: &Comparison) -> String {
    let (changed, baseline) = (&comparison.changed.label, &comparison.baseline.label);
    let evidence = evidence(comparison);
    let verdict = match comparison.verdict {
        Verdict::Better => format!("{changed} is better than {baseline}: {evidence}."),
        Verdict::Worse => format!("{changed} is worse than {baseline}: {evidence}."),
        Verdict::Equivalent => format!("{changed} is equivalent to {baseline}: {evidence}."),
        Verdict::Undecided => format!(
            "It is undecided whether {changed} is better than {baseline}: {evidence}. {}",
            to_settle(comparison.runs_to_settle, "raise --tolerance")
        ),
    };
    if comparison.verdict == Verdict::Worse || !comparison.misses_more() {
        return verdict;
    }
    let [before, after] = [&comparison.baseline, &comparison.changed]
        .map(|side| percent(side.outcome.missed_slo.share));
    format!("{verdict} But it misses the SLO in {after} of runs, up from {before}.")
}

/// What the verdict rests on.
pub(super) fn evidence(comparison: &Comparison) -> String {
    let Some(Verdicts { downtime, lost_traffic: Some(lost), .. }) = comparison.verdicts else {
        return of_harm(comparison, comparison.verdict);
    };
    let [before, after] = [&comparison.baseline, &comparison.changed]
        .map(|side| percent(side.outcome.lost_traffic.mean));
    let slo = comparison.changed.setup.slo;
    let of_traffic = match lost {
        _ if slo.requests.is_some() && slo.max_lost_traffic.is_none() => {
            of_requests(comparison, lost)
        }
        Verdict::Better => format!("it loses {after} of the traffic, down from {before}"),
        Verdict::Worse => format!("it loses {after} of the traffic, up from {before}"),
        Verdict::Equivalent => "lost traffic is about the same".to_owned(),
        Verdict::Undecided => {
            format!("lost traffic, {after} against {before}, may be higher or lower")
        }
    };
    let mut parts = [of_harm(comparison, downtime), of_traffic];
    if lost == comparison.verdict && downtime != lost {
        parts.reverse();
    }
    parts.join("; ")
}

/// Where the SLO limits bad requests beside downtime.
fn of_requests(Comparison { baseline, changed, .. }: &Comparison, verdict: Verdict) -> String {
    let sli = Sli::BadRequests { duration_s: changed.setup.duration_s };
    let [before, after] = [baseline, changed].map(|it| percent(sli.mean(&it.outcome.metrics).mean));
    match verdict {
        Verdict::Better => format!("{after} of requests are bad, down from {before}"),
        Verdict::Worse => format!("{after} of requests are bad, up from {before}"),
        Verdict::Equivalent => "bad requests are much the same".to_owned(),
        Verdict::Undecided => format!("bad requests, {after} against {before}, may be either way"),
    }
}

fn of_harm(comparison: &Comparison, verdict: Verdict) -> String {
    let (sli, difference) = (sli_of(comparison), &comparison.difference);
    let (runs, tolerance) =
        (comparison.changed.setup.runs, sli.write_seconds(comparison.tolerance_s));
    let (noun, offset) = (sli.noun(), change::harm_offset(sli, difference));
    match (verdict, difference.harm_s().nonzero_runs) {
        (_, 0) => format!("it never made a difference to {noun} in {}", counted(runs, "run")),
        (_, few @ ..FEWEST_NONZERO) => format!(
            "{noun} differed in only {}, and a verdict needs {FEWEST_NONZERO}",
            counted(few, "run")
        ),
        (Verdict::Better | Verdict::Worse, _) => change::harm(sli, difference),
        (Verdict::Equivalent, _) => format!("{offset}, within the tolerance of {tolerance}"),
        (Verdict::Undecided, _) => format!("{offset}, against a tolerance of {tolerance}"),
    }
}

pub(super) fn to_settle(runs: Option<u64>, otherwise: &str) -> String {
    match runs {
        Some(runs) => format!("About {} would decide it: --runs {runs}.", counted(runs, "run")),
        None => format!("More runs are unlikely to decide it; {otherwise}."),
    }
}

/// A line for each key that differs.
pub(super) fn changes(comparison: &Comparison) -> Vec<String> {
    let line =
        |change @ KeyChange { key, before, after }: &KeyChange| match (key.as_str(), before, after)
        {
            ("events", Some(event), None) => format!("event removed: {event}"),
            ("events", None, Some(event)) => format!("event added: {event}"),
            _ => edit(change),
        };
    match &comparison.changes[..] {
        // Results of format version 1 may have only the limits.
        [] if comparison.verdicts.is_none() => vec![settings(&comparison.changed.setup).join(" ")],
        [] => vec!["nothing".to_owned()],
        changes => changes.iter().map(line).collect(),
    }
}

/// What could do harm, however well the change does in the runs.
pub(super) fn dangers(comparison: &Comparison) -> Vec<String> {
    let replaced =
        comparison.changes.iter().filter_map(|change| cautions::replaced_by(&change.key));
    new_findings(comparison, Severity::Serious).chain(replaced).collect()
}

fn new_findings(comparison: &Comparison, severity: Severity) -> impl Iterator<Item = String> {
    let findings = comparison.new_findings.iter().filter(move |it| it.severity == severity);
    findings.map(|finding| format!("New in the change, {}", lint::sentence(finding)))
}

/// What else the verdict alone would hide.
pub(super) fn cautions(comparison: &Comparison) -> Vec<String> {
    let (before, after) = (&comparison.baseline.setup, &comparison.changed.setup);
    let differs = |section: &str| comparison.changes.iter().any(|it| it.key.starts_with(section));
    let shrinks_slo =
        after.size < before.size && after.target_range.is_none() && !after.slo.requests_alone;
    let held = (comparison.same_slo && (differs("slo.") || shrinks_slo)).then(|| {
        "Both sides are held to the baseline's SLO, so that promising less gains nothing."
            .to_owned()
    });
    let other_config = ["events", "timings.", "application", "load"].into_iter().any(differs).then(|| {
        "The sides differ in their events, timings, application or load, so the verdict is not about the \
         group's settings alone."
            .to_owned()
    });
    let untested = cautions::no_release(after, before.max_unavailable)
        .filter(|_| comparison.verdict != Verdict::Worse)
        .or_else(|| {
            let ahead = comparison.verdict == Verdict::Worse;
            cautions::no_release(before, after.max_unavailable).filter(|_| ahead)
        });
    [other_slo(comparison), held, cautions::other_size(before, after), other_config, untested]
        .into_iter()
        .flatten()
        .chain(new_findings(comparison, Severity::Warning))
        .collect()
}

fn other_slo(comparison: &Comparison) -> Option<String> {
    (!comparison.same_slo).then(|| {
        format!(
            "The two sides are held to different SLOs, so a gain may be only a weaker promise. \
             The baseline's is {}.",
            objective(&comparison.baseline.setup)
        )
    })
}

fn widest_gap(sli: Sli, Largest { run, downtime_s, share }: Largest) -> String {
    let (gap, share) = (signed_harm(sli)(sli.amount(downtime_s)), percent(share));
    format!("run {run}, by {gap} ({share} of the differences of all runs)")
}

pub(super) fn charts(comparison: &Comparison) -> Vec<Chart> {
    let Comparison { baseline, changed, difference, about, .. } = comparison;
    let subtitle = format!(
        "{}, against {}: {}",
        about.name,
        baseline.label,
        charts::extent_of(&changed.setup)
    );
    let mean = charts::Difference { label: changed.label.clone(), seconds: difference.harm_s() };
    let (each_run, tolerance_s) = (&comparison.each_run.downtime_s, comparison.tolerance_s);
    let sides = [("baseline", baseline.runs()), ("changed", changed.runs())];
    let differences =
        charts::differences(sli_of(comparison), &subtitle, &[mean], each_run, tolerance_s);
    [differences].into_iter().chain(charts::causes(&about.name, &sides)).collect()
}

impl Side {
    pub(super) fn runs(&self) -> Runs<'_> {
        (&self.setup, &self.outcome)
    }
}

/// Each figure on both sides, and its paired difference.
pub(super) fn table(comparison: &Comparison) -> Body {
    type Writer = fn(f64) -> String;
    let (Comparison { baseline, changed, difference, .. }, sli) = (comparison, sli_of(comparison));
    let [before, after] = [&baseline.outcome, &changed.outcome];
    let row = |name, [old, new, change]: [Estimate; 3], [write, write_change]: [Writer; 2]| {
        let sides = [old, new].map(|it| Cell::estimate(it, write));
        (name, sides, Cell::estimate(change, write_change))
    };
    let DiscordantPairs { wins, losses, .. } = difference.missed_slo;
    let discord = Cell::text(format!("{} saved, {} lost", counted(wins, "run"), count(losses)));
    let ([old, new], numbers) = ([&before.metrics, &after.metrics], [number, signed_number]);
    let harms = [sli.mean(old), sli.mean(new), sli.estimate(difference.harm_s())];
    let mut rows = vec![
        ("Misses the SLO", [before, after].map(|it| Cell::proportion(it.missed_slo)), discord),
        row(sli.heading(), harms, [sli.writer(), signed_harm(sli)]),
        row(
            "Lost traffic",
            [before.lost_traffic, after.lost_traffic, difference.lost_traffic],
            [percent, signed_percent],
        ),
        row("Restarts per run", [old.restarts, new.restarts, difference.restarts], numbers),
        row("VM-hours per run", [old.vm_hours, new.vm_hours, difference.vm_hours], numbers),
    ];
    if let [Some(old), Some(new), Some(extra)] = [old.cost, new.cost, difference.cost] {
        rows.push(row("Cost per run", [old, new, extra], numbers));
    }
    Table::of(&rows, |_| false)
        .column(Text, "Figure", |it| Cell::text(it.0))
        .column(Text, "Baseline", |it| it.1[0].clone())
        .column(Text, "Changed", |it| it.1[1].clone())
        .column(WithSmallPrint, "Difference", |it| it.2.clone())
        .note("Differences are taken run by run, so judge by their intervals, not by whether the two sides' overlap.")
        .into()
}
