//! The ranking of `mendsim sweep`.

use super::findings::{no_faults_in, stalls_in};
use super::layout::{self, Column, bullet, labelled, paragraph, unbroken};
use super::phrases::{extent, how_often, objective, settings, slo_record, small_print};
use super::run::worst_run;
use crate::experiment::Plan;
use crate::experiment::summary::{
    Axis, Criterion, Outcome, Ranked, Setup, Skipped, SweepSummary, assignments,
};
use crate::report::words::{count, counted, duration, number, percent, printable};
use crate::stats::{FEWEST_NONZERO, Interval};

/// And the current setting, wherever it ranks.
const MOST_ROWS: usize = 30;

pub(crate) fn sweep_text(sweep: &SweepSummary) -> String {
    let Ranked { combination, outcome, .. } = &sweep.combinations[sweep.featured];
    let no_faults = no_faults_in(sweep).map(|line| bullet(&line)).unwrap_or_default();
    let stalls: String = stalls_in(sweep).iter().map(|stall| bullet(stall)).collect();
    let ranking = sweep.ranking().into_iter().enumerate();
    let shown = ranking.filter(|(place, ranked)| *place < MOST_ROWS || ranked.combination.current);
    let shown: Vec<_> = shown.map(|(_, ranked)| ranked).collect();
    let slo = common(sweep, objective).unwrap_or_else(|| "differs between the settings".to_owned());
    let worst =
        format!("with {}, {}", sweep.label(&combination.values), worst_run(&outcome.worst_run));
    let blocks = [
        heading(sweep),
        paragraph(&sweep_verdict(sweep)) + &no_faults,
        ranking_table(sweep, &shown),
        paragraph(&legend(sweep, &shown)) + &stalls,
        labelled("SLO", &slo)
            + &labelled("Worst run", &worst)
            + &labelled("", &unbroken(&combination.setup.replay(outcome.worst_run.run)))
            + &small_print(&sweep.about.assumptions),
    ];
    blocks.join("\n")
}

pub(crate) fn sweep_verdict(sweep: &SweepSummary) -> String {
    let best: Vec<_> = sweep.combinations.iter().filter(|ranked| ranked.rank == 1).collect();
    let label = |ranked: &Ranked| sweep.label(&ranked.combination.values);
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
            return format!("The only setting, {}, {}.", label(only), record(&only.outcome));
        }
        _ if best.len() == sweep.combinations.len() => {
            return format!("These runs cannot tell the settings apart: they {shared_record}.");
        }
        [only] => format!("The best is {}, which {}.", label(only), record(&only.outcome)),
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
                    "it has more downtime a run, {}",
                    against(|it| it.metrics.downtime_s.mean, duration)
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

fn record(outcome: &Outcome) -> String {
    let downtime = match outcome.any_downtime.count {
        0 => "no downtime seen".to_owned(),
        _ => format!("{} of downtime a run", duration(outcome.metrics.downtime_s.mean)),
    };
    format!("{}, with {downtime}", slo_record(outcome.missed_slo))
}

/// What `describe` says of every combination, if it says the same of them all.
fn common(sweep: &SweepSummary, describe: impl Fn(&Setup) -> String) -> Option<String> {
    let mut all = sweep.combinations.iter().map(|ranked| describe(&ranked.combination.setup));
    all.next().filter(|first| all.all(|other| other == *first))
}

fn heading(sweep: &SweepSummary) -> String {
    let keys: Vec<_> = sweep.axes.iter().map(|axis| axis.key.as_str()).collect();
    let tried = counted(sweep.combinations.len() as u64, "combination");
    let size =
        common(sweep, extent).or_else(|| common(sweep, |setup| format!("seed {}", setup.seed)));
    let fixed = (0..5).filter_map(|index| common(sweep, |setup| settings(setup)[index].clone()));
    let shared: Vec<_> = size.into_iter().chain([fixed.collect::<Vec<_>>().join(" ")]).collect();
    let title = format!("{}: {tried} of {}", sweep.about.name, keys.join(", "));
    paragraph(&title) + &shared.iter().map(|line| paragraph(line)).collect::<String>()
}

/// Gives up the least telling columns, one by one, until the table fits.
fn ranking_table(sweep: &SweepSummary, rows: &[&Ranked]) -> String {
    let column = |heading: &str, cell: &dyn Fn(&Ranked) -> String| Column {
        heading: heading.to_owned(),
        cells: rows.iter().map(|ranked| cell(ranked)).collect(),
    };
    let mut columns = vec![column("Rank", &|ranked| {
        format!("{}{}", ranked.rank, if ranked.combination.current { " current" } else { "" })
    })];
    for (index, axis) in sweep.axes.iter().enumerate() {
        let heading = printable(&axis.key).replace('.', ".\n").replace('_', "_\n");
        columns.push(column(&heading, &|ranked| ranked.combination.values[index].clone()));
    }
    let figure = |heading, cell: fn(&Outcome) -> String| column(heading, &|it| cell(&it.outcome));
    columns.extend([
        figure("Misses the\nSLO, %", misses),
        figure("Downtime\na run", downtime),
        figure("Runs\ndown", |outcome| count(outcome.any_downtime.count)),
        figure("Lost\ntraffic", |outcome| percent(outcome.lost_traffic.mean)),
    ]);
    if rows.iter().any(|ranked| ranked.outcome.runs_with_findings > 0) {
        columns.push(figure("Runs\nstuck", |outcome| count(outcome.runs_with_findings)));
    }
    let needed = columns.len();
    columns.extend([
        if rows.iter().all(|ranked| ranked.outcome.metrics.cost.is_some()) {
            figure("Cost", |it| it.metrics.cost.map_or(String::new(), |cost| number(cost.mean)))
        } else {
            figure("VM-\nhours", |outcome| number(outcome.metrics.vm_hours.mean))
        },
        figure("Avail-\nability", |outcome| match outcome.any_downtime.count {
            0 => "-".to_owned(),
            _ => percent(outcome.metrics.availability.mean),
        }),
    ]);
    loop {
        let table = layout::table(&columns);
        if layout::fits(&table) || columns.len() == needed {
            return table;
        }
        columns.pop();
    }
}

fn misses(outcome: &Outcome) -> String {
    let Interval { low, high } = outcome.missed_slo.interval;
    let [share, low, high] = [outcome.missed_slo.share, low, high].map(percent);
    format!("{share} ({low}-{high})").replace('%', "")
}

fn downtime(outcome: &Outcome) -> String {
    let downtime = outcome.metrics.downtime_s;
    let mean = duration(downtime.mean);
    match downtime.interval {
        _ if downtime.nonzero_runs == 0 => "none seen".to_owned(),
        None => format!("{mean} ± ?"),
        Some(Interval { high, .. }) => {
            let rough = if downtime.rough { "~" } else { "" };
            format!("{mean} ± {rough}{}", duration(coarse(high - downtime.mean)))
        }
    }
}

/// A margin needs few digits: up to whole minutes, hours or days, once it has three of them.
fn coarse(seconds: f64) -> f64 {
    let unit = [86_400.0, 3_600.0, 60.0].into_iter().find(|unit| seconds >= 3.0 * unit);
    unit.map_or(seconds, |unit| (seconds / unit).ceil() * unit)
}

fn legend(sweep: &SweepSummary, rows: &[&Ranked]) -> String {
    let mut legend = "Ranked run against run by missing the SLO, then downtime, then lost \
                      traffic. Settings that cannot be told apart share a rank, in no order."
        .to_owned();
    let mut downtimes = rows.iter().map(|ranked| ranked.outcome.metrics.downtime_s);
    if downtimes.clone().any(|downtime| downtime.rough) {
        legend += " ~ marks a rough interval, which a few long outages dominate.";
    }
    if downtimes.any(|downtime| downtime.nonzero_runs > 0 && downtime.interval.is_none()) {
        legend += &format!(" ? stands for no interval: under {FEWEST_NONZERO} runs were down.");
    }
    if rows.iter().any(|ranked| ranked.outcome.runs_with_findings > 0) {
        legend += " Stuck runs ended with healing stalled or looping, which the rank leaves out.";
    }
    match (sweep.combinations.len() - rows.len()) as u64 {
        0 => legend,
        hidden => format!("{legend} sweep.csv has {}.", counted(hidden, "more row")),
    }
}
