//! The ranking of a sweep, as a table for a terminal.

use super::layout::{self, Column, paragraph};
use super::phrases::shown_interval;
use crate::experiment::summary::{Criterion, Outcome, Ranked, SweepSummary};
use crate::input::printable;
use crate::report::sli::Sli;
use crate::report::words::{count, counted, number, percent};
use crate::stats::{FEWEST_NONZERO, Interval};

/// And the current setting, wherever it ranks.
const MOST_ROWS: usize = 30;

/// The table and its legend.
pub(super) fn ranking(sweep: &SweepSummary) -> String {
    let ranking = sweep.ranking().into_iter().enumerate();
    let shown = ranking.filter(|(place, ranked)| *place < MOST_ROWS || ranked.combination.current);
    let rows: Vec<_> = shown.map(|(_, ranked)| ranked).collect();
    format!("{}\n{}", table(sweep, &rows), paragraph(&legend(sweep, &rows)))
}

/// Gives up the least telling columns, one by one, until the table fits.
fn table(sweep: &SweepSummary, rows: &[&Ranked]) -> String {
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
    let sli = Sli::of_sweep(sweep);
    columns.extend([
        figure("Misses the\nSLO, %", misses),
        column(sli.pick("Downtime\nper run", "Bad\nrequests"), &|it| harm(sli, &it.outcome)),
    ]);
    if sli == Sli::Downtime {
        columns.push(figure("Runs\ndown", |outcome| count(outcome.any_downtime.count)));
    }
    columns.push(figure("Lost\ntraffic", |outcome| percent(outcome.lost_traffic.mean)));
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
    columns.truncate(needed + sli.pick(2, 1));
    loop {
        let table = layout::table(&columns);
        if layout::fits(&table) || columns.len() == needed {
            return table;
        }
        columns.pop();
    }
}

fn misses(outcome: &Outcome) -> String {
    let Interval { low, high } = shown_interval(outcome.missed_slo);
    let [share, low, high] = [outcome.missed_slo.share, low, high].map(percent);
    format!("{share} ({low}-{high})").replace('%', "")
}

fn harm(sli: Sli, outcome: &Outcome) -> String {
    let harm = sli.mean(&outcome.metrics);
    let mean = sli.write(harm.mean);
    match harm.interval {
        _ if harm.nonzero_runs == 0 => "none seen".to_owned(),
        None => format!("{mean} ± ?"),
        Some(Interval { high, .. }) => {
            let rough = if harm.rough { "~" } else { "" };
            format!("{mean} ± {rough}{}", sli.write(coarse(high - harm.mean)))
        }
    }
}

/// A margin needs few digits: up to whole minutes, hours or days, once it has three of them.
fn coarse(seconds: f64) -> f64 {
    let unit = [86_400.0, 3_600.0, 60.0].into_iter().find(|unit| seconds >= 3.0 * unit);
    unit.map_or(seconds, |unit| (seconds / unit).ceil() * unit)
}

fn legend(sweep: &SweepSummary, rows: &[&Ranked]) -> String {
    let name = |criterion| match criterion {
        Criterion::MissedSlo => "missing the SLO",
        Criterion::Downtime => "downtime",
        Criterion::BadRequests => "bad requests",
        Criterion::LostTraffic => "lost traffic",
    };
    let order = sweep.ranked_by.iter().flatten().copied().map(name).collect::<Vec<_>>();
    let mut legend = format!(
        "Ranked on the same faults by {}. Settings that cannot be told apart share a rank, in no \
         order.",
        order.join(", then ")
    );
    let sli = Sli::of_sweep(sweep);
    let mut downtimes = rows.iter().map(|ranked| sli.mean(&ranked.outcome.metrics));
    if downtimes.clone().any(|downtime| downtime.rough) {
        legend += " ~ marks a rough interval, which a few long outages dominate.";
    }
    if downtimes.any(|downtime| downtime.nonzero_runs > 0 && downtime.interval.is_none()) {
        let harmed = sli.pick("were down", "had bad requests");
        legend += &format!(" ? stands for no interval: under {FEWEST_NONZERO} runs {harmed}.");
    }
    if rows.iter().any(|ranked| ranked.outcome.runs_with_findings > 0) {
        legend +=
            " Stuck runs ended with healing stalled or looping, which the rank does not count.";
    }
    match (sweep.combinations.len() - rows.len()) as u64 {
        0 => legend,
        hidden => format!("{legend} sweep.csv has {}.", counted(hidden, "more row")),
    }
}
