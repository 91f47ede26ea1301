//! What `mendsim sweep` says: which settings are best, and what they trade.

use super::LONG;
use super::run::worst_run;
use crate::decide::summary::Standing;
use crate::decide::{DEFAULT_MAX_MISS, standing};
use crate::experiment::Plan;
use crate::experiment::summary::{
    Axis, Criterion, Outcome, Ranked, Setup, Skipped, SweepSummary, assignments,
};
use crate::input::printable;
use crate::metrics::replay::Recording;
use crate::report::charts;
use crate::report::document::Role::{Answer, Detail, Page, Start};
use crate::report::document::{Body, Document};
use crate::report::phrases::causes::{self, Runs};
use crate::report::phrases::findings::{no_faults_in, stalls_in};
use crate::report::phrases::{
    self, cautions, extent, how_often, input_words, objective, settings, slo_record,
};
use crate::report::sli::Sli;
use crate::report::table::Shown::{Nothing, Text, WithSmallPrint};
use crate::report::table::{Cell, Table};
use crate::report::words::{count, counted, duration, number, percent};
use crate::report::wrap::labelled;
use crate::stats::CONFIDENCE;

/// And the current setting, wherever it ranks. A browser is slow with many more.
const MOST_ROWS: usize = 500;

pub(crate) fn document(sweep: &SweepSummary, worst: Option<&Recording>) -> Document {
    let (about, ranking) = (&sweep.about, sweep.ranking());
    let Ranked { combination: featured, outcome, .. } = &sweep.combinations[sweep.featured];
    let mut it = Document {
        most_lines: LONG,
        ..Document::of("sweep", about, &featured.setup, &verdict(sweep))
    };
    let each = common(sweep, extent).unwrap_or_else(|| charts::extent_of(&featured.setup));
    it.set_extent(&format!("{}, each with {each}", counted(ranking.len() as u64, "setting")));
    it.add(
        Answer,
        "",
        Body::Cautions(no_faults_in(sweep).into_iter().chain(cautions::of_sweep(sweep)).collect()),
    );
    it.add(
        Answer,
        "SLO",
        common(sweep, objective).unwrap_or("differs between the settings".to_owned()),
    );

    // The setting to start from, and a better one if there is any.
    let (current, best) = (ranking.iter().find(|it| it.combination.current), ranking[0]);
    let (word, own) = current.map_or(("worst", ranking[ranking.len() - 1]), |it| ("current", *it));
    let sides = [(word, runs_of(own)), ("best", runs_of(best))];
    let name = phrases::name(sweep, &own.combination);
    it.add(
        Answer,
        "Cause",
        causes::main_cause(runs_of(own)).map(|it| format!("With {name}, {it}")),
    );
    let (purpose, command) = next_command(sweep, best);
    it.add(Answer, purpose, Body::Code(command));
    let (overview, by_key) = charts::of_sweep(sweep);
    it.add_charts(overview);
    it.add(Start, "Ranking", table(sweep, &ranking));
    it.add(Start, "Healing", stalls_in(sweep));

    it.add(Page, "In detail", Body::Heading);
    let headed = |heading: &str, lines: Vec<String>| {
        Vec::from_iter(lines.first().map(|_| format!("by {heading}:")).into_iter().chain(lines))
    };
    if own.rank > 1 {
        let [shrunk, _, worse] = causes::effects(runs_of(own), runs_of(best));
        for (label, lines) in [shrunk, worse] {
            it.add(Detail, label, headed(&phrases::name(sweep, &best.combination), lines));
        }
    }
    if ranking.len() > 1 {
        let untouched = causes::untouched(runs_of(own), sweep.combinations.iter().map(runs_of));
        it.add(Detail, "Not touched", headed("any setting tried", untouched));
    }
    let fixed = (0..5).filter_map(|index| common(sweep, |setup| settings(setup)[index].clone()));
    it.add(Detail, "Not varied", fixed.reduce(|all, next| format!("{all} {next}")));
    it.add(Page, "Not valid", skipped_lines(&sweep.axes, &sweep.skipped));
    let label = phrases::label(sweep, featured);
    it.add(Detail, "Worst run", format!("with {label}, {}", worst_run(&outcome.worst_run)));
    it.add(
        Detail,
        "To see the worst run",
        Body::Code(featured.setup.replay(outcome.worst_run.run)),
    );
    it.add_charts(by_key);
    it.add_charts(charts::causes(&about.name, &sides[..1 + usize::from(own.rank > 1)]));
    it.add_worst_run(&format!("{}, with {label}", about.name), &featured.setup, worst);
    it.close(about, &own.combination.setup.events)
}

/// What it is for, and the command.
fn next_command(sweep: &SweepSummary, best: &Ranked) -> (&'static str, String) {
    let setup = &best.combination.setup;
    if standing(best.outcome.missed_slo, DEFAULT_MAX_MISS, CONFIDENCE) != Standing::Above {
        let check =
            format!("mendsim check {} --seed {}", input_words(setup), setup.seed.wrapping_add(1));
        return ("To test the first row on fresh runs", check);
    }
    let words = sweep.about.reproduce.trim_start_matches("mendsim sweep ");
    let input =
        words.split_once(" --vary ").or(words.rsplit_once(" --runs ")).map_or(words, |it| it.0);
    ("To search other keys too", format!("mendsim tune {input}"))
}

fn runs_of(ranked: &Ranked) -> Runs<'_> {
    (&ranked.combination.setup, &ranked.outcome)
}

/// What `describe` says of every combination, if it says the same of them all.
fn common(sweep: &SweepSummary, describe: impl Fn(&Setup) -> String) -> Option<String> {
    let mut all = sweep.combinations.iter().map(|ranked| describe(&ranked.combination.setup));
    all.next().filter(|first| all.all(|other| other == *first))
}

fn table(sweep: &SweepSummary, ranking: &[&Ranked]) -> Body {
    let is_shown = |(place, it): &(usize, &&Ranked)| *place < MOST_ROWS || it.combination.current;
    let rows = Vec::from_iter(ranking.iter().enumerate().filter(is_shown).map(|it| *it.1));
    let mut table = Table::of(&rows, |it| it.combination.current).column(Text, "Rank", |it| {
        let remark = if it.combination.current { " (current)" } else { "" };
        Cell::number(it.rank as f64, |rank| format!("{rank}{remark}"))
    });
    for (index, Axis { key, .. }) in sweep.axes.iter().enumerate() {
        table = table.column(Text, key, |it| Cell::setting(key, &it.combination.values[index]));
    }
    let (sli, is_priced) =
        (Sli::of_sweep(sweep), rows.iter().all(|it| it.outcome.metrics.cost.is_some()));
    let counts_traffic = rows.iter().any(|it| it.combination.setup.counts_lost_traffic());
    let is_any_stuck = rows.iter().any(|it| it.outcome.runs_with_findings > 0);
    let name = |criterion: &Criterion| match criterion {
        Criterion::MissedSlo => "missing the SLO",
        Criterion::Downtime => "downtime",
        Criterion::BadRequests => "bad requests",
        Criterion::LostTraffic => "lost traffic",
    };
    let order =
        sweep.ranked_by.map(|all| format!(" by {}", all.each_ref().map(name).join(", then ")));
    let mut note = format!(
        "Ranked on the same faults{}. Settings that cannot be told apart share a rank.",
        order.unwrap_or_default()
    );
    note += if is_any_stuck {
        " Stuck runs ended with healing stalled or looping, which the rank does not count."
    } else {
        ""
    };
    if rows.len() < ranking.len() {
        note += &format!(" sweep.csv has all {}.", count(ranking.len() as u64));
    }
    table
        .column(WithSmallPrint, "Misses the SLO", |it| Cell::proportion(it.outcome.missed_slo))
        .column(Text, sli.heading(), |it| Cell::harm(sli.mean(&it.outcome.metrics), sli.writer()))
        .column(Text, "Rollout time", |it| {
            Some(Cell::estimate(it.outcome.metrics.rollout_s?, duration))
        })
        .column(Text, if is_priced { "Cost per run" } else { "VM-hours per run" }, |it| {
            let metrics = &it.outcome.metrics;
            Cell::number(
                metrics.cost.filter(|_| is_priced).unwrap_or(metrics.vm_hours).mean,
                number,
            )
        })
        .column(if counts_traffic { Text } else { Nothing }, "Lost traffic", |it| {
            Cell::number(it.outcome.lost_traffic.mean, percent)
        })
        .column(Nothing, "Restarts", |it| Cell::number(it.outcome.metrics.restarts.mean, number))
        .column(Text, "Runs stuck", |it| {
            is_any_stuck.then(|| Cell::number(it.outcome.runs_with_findings as f64, number))
        })
        .sortable()
        .note(note)
        .into()
}

fn verdict(sweep: &SweepSummary) -> String {
    let best: Vec<_> = sweep.combinations.iter().filter(|ranked| ranked.rank == 1).collect();
    let sli = Sli::of_sweep(sweep);
    let label = |ranked: &Ranked| phrases::label(sweep, &ranked.combination);
    let span = |figure: fn(&Outcome) -> f64, write: fn(f64) -> String| {
        let figures = best.iter().map(|ranked| figure(&ranked.outcome));
        let low = write(figures.clone().fold(f64::INFINITY, f64::min));
        let high = write(figures.fold(0.0, f64::max));
        if low == high { low } else { format!("{low} to {high}") }
    };
    let misses = span(|outcome| outcome.missed_slo.share, percent);
    let shared_record = match best.iter().all(|ranked| ranked.outcome.missed_slo.count == 0) {
        true => "met the SLO in every run".to_owned(),
        false => format!("miss the SLO in {misses} of runs"),
    };
    let first = match best[..] {
        [only] if sweep.combinations.len() == 1 => {
            return format!("The only setting, {}, {}.", label(only), record(sli, &only.outcome));
        }
        _ if best.len() == sweep.combinations.len() => {
            return format!("These runs cannot tell the settings apart: they {shared_record}.");
        }
        [only] => format!("The best is {}, which {}.", label(only), record(sli, &only.outcome)),
        _ => {
            let how_many = counted(best.len() as u64, "setting");
            format!("{how_many} share the first rank, and {shared_record}.")
        }
    };
    let current = sweep.combinations.iter().find(|ranked| ranked.combination.current);
    let current = match (current, sweep.current_behind_on) {
        (None, _) => "The current setting was not among those tried.".to_owned(),
        (Some(_), None) if best.len() == 1 => "It is the current setting.".to_owned(),
        (Some(_), None) => "The current setting is one of them.".to_owned(),
        (Some(Ranked { rank, outcome, .. }), Some(criterion)) => {
            let against = |figure: fn(&Outcome) -> f64, write: fn(f64) -> String| {
                format!("{} against {}", write(figure(outcome)), span(figure, write))
            };
            let shortcoming = match criterion {
                Criterion::MissedSlo => {
                    format!("it misses the SLO in {}", how_often(outcome.missed_slo))
                }
                Criterion::Downtime => format!(
                    "it has more downtime per run, {}",
                    against(|it| it.metrics.downtime_s.mean, duration)
                ),
                Criterion::BadRequests => format!(
                    "it has more bad requests, {}",
                    against(
                        |it| it.metrics.good_request_share.map_or(0.0, |it| 1.0 - it.mean),
                        percent
                    )
                ),
                Criterion::LostTraffic => format!(
                    "it loses more traffic, {}",
                    against(|it| it.lost_traffic.mean, percent)
                ),
            };
            format!("The current setting has rank {rank}: {shortcoming}.")
        }
    };
    format!("{first} {current}")
}

fn record(sli: Sli, outcome: &Outcome) -> String {
    let harm = sli.mean(&outcome.metrics);
    let harm = match harm.nonzero_runs {
        0 => format!("no {} seen", sli.noun()),
        _ => {
            format!("{} of {}", sli.write(harm.mean), sli.pick("downtime per run", "requests bad"))
        }
    };
    format!("{}, with {harm}", slo_record(outcome.missed_slo))
}

/// What `--dry-run` prints.
pub(crate) fn dry_run_text(plan: &Plan, files: &[String]) -> String {
    let combinations = counted(plan.combinations.len() as u64, "combination");
    labelled("Would run", &format!("{combinations}, {} in all", counted(plan.rows(), "run")))
        + &labelled("Reads", &files.join(", "))
}

/// One line for each reason that combinations were skipped for, up to a screenful.
pub(crate) fn skipped_lines(axes: &[Axis], skipped: &[Skipped]) -> Vec<String> {
    const MOST_LINES: usize = 10;
    let (mut lines, mut rest) = (Vec::new(), Vec::from_iter(skipped));
    while let Some(Skipped { values, reason }) = rest.first().copied()
        && lines.len() < MOST_LINES
    {
        let before = rest.len();
        rest.retain(|other| other.reason != *reason);
        let more = match before - rest.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let setting = assignments(axes, values).join(" ");
        lines.push(printable(&format!("skipped {setting}{more}: {reason}")));
    }
    if !rest.is_empty() {
        lines.push(format!("skipped {} more, which summary.json lists", rest.len()));
    }
    lines
}
