//! The answer of `mendsim compare`.

use super::account::{Account, findings_of_both};
use super::change::{self, Change, bill, signed_harm, signed_number, signed_percent};
use crate::decide::summary::{Comparison, Difference, DiscordantPairs, Largest, Side, Verdicts};
use crate::experiment::summary::Outcome;
use crate::metrics::replay::Recording;
use crate::report::charts::{self, Chart};
use crate::report::html::{Cell, Page, Row, Table, Tone, WorstRun, about_intervals};
use crate::report::lint;
use crate::report::results::causes::{self, Runs};
use crate::report::results::layout::{self, Column};
use crate::report::results::phrases::{extent, objective, range, settings};
use crate::report::results::{cautions, guesses};
use crate::report::sli::Sli;
use crate::report::words::{count, counted, number, percent};
use crate::scenario::KeyChange;
use crate::stats::{CONFIDENCE, Estimate, FEWEST_NONZERO, Verdict};

pub(super) const HEADINGS: [&str; 4] = ["Figure", "Baseline", "Changed", "Difference"];

pub(crate) fn compare_text(comparison: &Comparison) -> String {
    account(comparison).text(text_table(comparison))
}

pub(crate) fn compare_page(comparison: &Comparison, worst: Option<&Recording>) -> Page {
    let Comparison { changed, about, .. } = comparison;
    let subject = format!("{}, with {}", about.name, changed.label);
    Page {
        tone: match comparison.verdict {
            Verdict::Better => Tone::Good,
            Verdict::Worse => Tone::Bad,
            Verdict::Equivalent => Tone::Neutral,
            Verdict::Undecided => Tone::Unsure,
        },
        charts: charts(comparison),
        events: changed.setup.events.clone(),
        tables: vec![page_table(comparison)],
        worst_run: worst.map(|recording| WorstRun::new(&subject, &changed.setup, recording)),
        ..account(comparison).page("compare")
    }
}

fn account(comparison: &Comparison) -> Account<'_> {
    let Comparison { baseline, changed, difference, about, .. } = comparison;
    let (before, after, sli) = (&baseline.outcome, &changed.outcome, sli_of(comparison));
    let [gains, costs] =
        Change { before, after, difference, sli, confidence: CONFIDENCE }.gains_and_costs();
    let mut facts = vec![
        ("Baseline", vec![settings(&baseline.setup).join(" ")]),
        ("What differs", changes(comparison)),
        ("SLO", vec![objective(&changed.setup)]),
        ("Run by run", vec![change::wins_and_losses(sli, difference)]),
        ("You gain", gains),
        ("It costs", costs),
        ("Guess", Vec::from_iter(guesses::weightiest(after).map(guesses::of_misses))),
    ];
    facts.extend(causes::effects(baseline.runs(), changed.runs()));
    facts
        .extend(difference.largest.map(|largest| ("Differs most", vec![widest_gap(sli, largest)])));
    let replay = |Largest { run, .. }| {
        let commands = [baseline, changed].map(|side| side.setup.replay(run) + "\n");
        (format!("To see run {run} on both sides"), commands.concat())
    };
    let sides = [baseline, changed].map(|it| (it.label.as_str(), &it.outcome, &it.setup));
    Account {
        about,
        extent: extent(&baseline.setup),
        verdict: verdict(comparison),
        findings: [cautions(comparison), findings_of_both(sides)].concat(),
        facts,
        details: Vec::new(),
        to_paste: difference.largest.map(replay).into_iter().collect(),
    }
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

/// A line for each key that differs, up to a screenful. The lines hold the user's text.
pub(super) fn changes(comparison: &Comparison) -> Vec<String> {
    const MOST_LINES: usize = 12;
    let line = |KeyChange { key, before, after }: &KeyChange| match (key.as_str(), before, after) {
        ("events", Some(event), None) => format!("event removed: {event}"),
        ("events", None, Some(event)) => format!("event added: {event}"),
        _ => {
            let [before, after] = [before, after].map(|it| it.as_deref().unwrap_or("unset"));
            format!("{key} from {before} to {after}")
        }
    };
    let mut lines: Vec<_> = comparison.changes.iter().take(MOST_LINES).map(line).collect();
    match comparison.changes.len() - lines.len() {
        // Results of format version 1 have only the limits.
        0 if comparison.verdicts.is_none() => vec![settings(&comparison.changed.setup).join(" ")],
        0 if lines.is_empty() => vec!["nothing".to_owned()],
        0 => lines,
        more => {
            lines.push(format!("and {more} more, which summary.json lists"));
            lines
        }
    }
}

/// What the verdict alone would hide. None of it holds the user's text.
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
    let lint = |finding| format!("New in the change, {}", lint::sentence(finding));
    [other_slo(comparison), held, cautions::other_size(before, after), other_config, untested]
        .into_iter()
        .flatten()
        .chain(comparison.changes.iter().filter_map(|change| cautions::replaced_by(&change.key)))
        .chain(comparison.new_findings.iter().map(lint))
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

/// A mean on both sides, and its paired difference.
struct Figure {
    name: &'static str,
    sides: [Estimate; 2],
    difference: Estimate,
    write: fn(f64) -> String,
    write_signed: fn(f64) -> String,
}

fn figures(comparison: &Comparison) -> Vec<Figure> {
    let (Comparison { baseline, changed, difference, .. }, sli) = (comparison, sli_of(comparison));
    let Difference { lost_traffic, restarts, vm_hours, cost, .. } = *difference;
    let plain = |name, of: fn(&Outcome) -> Estimate, difference| Figure {
        name,
        sides: [of(&baseline.outcome), of(&changed.outcome)],
        difference,
        write: number,
        write_signed: signed_number,
    };
    let harm = Figure {
        name: sli.heading(),
        sides: [baseline, changed].map(|side| sli.mean(&side.outcome.metrics)),
        difference: sli.estimate(difference.harm_s()),
        write: sli.writer(),
        write_signed: signed_harm(sli),
    };
    let lost = plain("Lost traffic", |it| it.lost_traffic, lost_traffic);
    let mut figures = vec![
        harm,
        Figure { write: percent, write_signed: signed_percent, ..lost },
        plain("Restarts per run", |it| it.metrics.restarts, restarts),
        plain("VM-hours per run", |it| it.metrics.vm_hours, vm_hours),
    ];
    figures.extend(cost.map(|cost| plain("Cost per run", |it| bill(&it.metrics), cost)));
    figures
}

/// Under `HEADINGS`.
pub(super) fn cells(comparison: &Comparison) -> Vec<[String; 4]> {
    let share = |side: &Side| percent(side.outcome.missed_slo.share);
    let (baseline, changed) = (share(&comparison.baseline), share(&comparison.changed));
    let misses = [MISSES.to_owned(), baseline, changed, discord(comparison.difference.missed_slo)];
    let row = |Figure { name, sides, difference, write, write_signed }| {
        let difference = write_signed(difference.mean) + &range(difference, write_signed);
        [name.to_owned(), write(sides[0].mean), write(sides[1].mean), difference]
    };
    [misses].into_iter().chain(figures(comparison).into_iter().map(row)).collect()
}

const MISSES: &str = "Misses the SLO";

fn discord(DiscordantPairs { wins, losses, .. }: DiscordantPairs) -> String {
    format!("{} saved, {} lost", counted(wins, "run"), count(losses))
}

pub(super) fn text_table(comparison: &Comparison) -> String {
    let rows = cells(comparison);
    layout::table(&std::array::from_fn::<_, 4, _>(|index| Column {
        heading: HEADINGS[index].to_owned(),
        cells: rows.iter().map(|row| row[index].clone()).collect(),
    }))
}

pub(super) fn page_table(comparison: &Comparison) -> Table {
    let Comparison { baseline, changed, difference, .. } = comparison;
    let [before, after] = [baseline, changed].map(|side| side.outcome.missed_slo);
    let misses = vec![
        Cell::measure(MISSES),
        Cell::proportion(before),
        Cell::proportion(after),
        Cell::number(after.share - before.share, &discord(difference.missed_slo)),
    ];
    let row = |Figure { name, sides, difference, write, write_signed }| {
        let [before, after] = sides.map(|side| Cell::estimate(side, write));
        vec![Cell::measure(name), before, after, Cell::estimate(difference, write_signed)]
    };
    let rows = [misses].into_iter().chain(figures(comparison).into_iter().map(row));
    Table {
        title: "Side by side".to_owned(),
        columns: HEADINGS.map(str::to_owned).into(),
        rows: rows.map(|cells| Row { cells, marked: false }).collect(),
        note: format!(
            "Differences are taken run by run, so judge by their intervals, not by whether the two \
             sides' intervals overlap. {}",
            about_intervals()
        ),
    }
}
