//! The page of `mendsim sweep`.

use super::{Cell, Page, Row, Table, WorstRun, about_intervals};
use crate::experiment::summary::{Ranked, SweepSummary};
use crate::input::printable;
use crate::metrics::replay::Recording;
use crate::report::sli::Sli;
use crate::report::words::{count, counted, number, percent};
use crate::report::{charts, results};

/// A browser is slow with many more, and nobody reads them.
const MOST_ROWS: usize = 500;

pub(crate) fn of_sweep(sweep: &SweepSummary, worst: Option<&Recording>) -> Page {
    let (about, slo) = (&sweep.about, ("SLO".to_owned(), results::sweep_slo(sweep)));
    let causes = results::sweep_causes(sweep).into_iter().map(|(label, it)| (label.to_owned(), it));
    let sides = results::sweep_sides(sweep).into_iter();
    let sides =
        Vec::from_iter(sides.map(|(word, it)| (word, (&it.combination.setup, &it.outcome))));
    let mut page = Page {
        name: about.name.clone(),
        command: "sweep",
        verdict: results::sweep_verdict(sweep),
        findings: [results::cautions::of_sweep(sweep), results::sweep_findings(sweep)].concat(),
        facts: causes.chain([slo]).chain(first_rank(sweep)).collect(),
        charts: charts::of_sweep(sweep)
            .into_iter()
            .chain(charts::causes(&about.name, &sides))
            .collect(),
        events: sides[0].1.0.events.clone(),
        tables: vec![ranking(sweep)],
        assumptions: about.assumptions.clone(),
        reproduce: about.reproduce.clone(),
        ..Page::default()
    };
    if let Some(Ranked { combination, .. }) = sweep.combinations.get(sweep.featured) {
        let (setup, label) = (&combination.setup, sweep.label(&combination.values));
        let combinations = counted(sweep.combinations.len() as u64, "combination");
        page.subtitle = format!("{combinations}, each with {}", charts::extent_of(setup));
        let subject = format!("{}, with {label}", about.name);
        page.worst_run = worst.map(|recording| WorstRun::new(&subject, setup, recording));
    }
    page
}

/// None if all share it.
fn first_rank(sweep: &SweepSummary) -> Option<(String, String)> {
    const MOST_NAMED: usize = 4;
    let first = sweep.combinations.iter().filter(|ranked| ranked.rank == 1);
    let mut lines: Vec<_> =
        first.map(|ranked| printable(&sweep.label(&ranked.combination.values))).collect();
    if lines.len() > MOST_NAMED + 1 {
        let others = lines.split_off(MOST_NAMED).len() as u64;
        lines.push(format!("and {} more", count(others)));
    }
    let is_ordered = sweep.combinations.iter().any(|ranked| ranked.rank > 1);
    is_ordered.then(|| ("First rank".to_owned(), lines.join("\n")))
}

fn ranking(sweep: &SweepSummary) -> Table {
    let priced = sweep.combinations.iter().all(|ranked| ranked.outcome.metrics.cost.is_some());
    let sli = Sli::of_sweep(sweep);
    let figures = [
        "Misses the SLO",
        sli.heading(),
        "Lost traffic",
        "Restarts",
        if priced { "Cost" } else { "VM-hours" },
    ];
    let keys = sweep.axes.iter().map(|axis| axis.key.clone());
    let columns = ["Rank".to_owned()].into_iter().chain(keys).chain(figures.map(str::to_owned));

    let ranking = sweep.ranking().into_iter().enumerate();
    let shown = ranking.filter(|(place, ranked)| *place < MOST_ROWS || ranked.combination.current);
    let rows: Vec<_> = shown.map(|(_, ranked)| row(ranked, sli, priced)).collect();
    let mut note =
        format!("Settings that cannot be told apart share a rank. {}", about_intervals());
    if rows.len() < sweep.combinations.len() {
        note +=
            &format!(" These are the first {}; sweep.csv has them all.", count(MOST_ROWS as u64));
    }
    if !sweep.skipped.is_empty() {
        note += &format!(
            " Skipped as not valid: {}.",
            counted(sweep.skipped.len() as u64, "combination")
        );
    }
    Table { title: "Ranking".to_owned(), columns: columns.collect(), rows, note }
}

fn row(ranked: &Ranked, sli: Sli, priced: bool) -> Row {
    let Ranked { rank, combination, outcome } = ranked;
    let metrics = &outcome.metrics;
    let rank = Cell::number(*rank as f64, &rank.to_string());
    let mut cells = vec![if combination.current { rank.over("current") } else { rank }];
    cells.extend(combination.values.iter().map(|value| Cell::setting(value)));
    let cost = metrics.cost.filter(|_| priced).unwrap_or(metrics.vm_hours).mean;
    cells.extend([
        Cell::proportion(outcome.missed_slo),
        match sli.mean(metrics).nonzero_runs {
            0 => Cell::number(0.0, "none seen"),
            _ => Cell::estimate(sli.mean(metrics), sli.writer()),
        },
        Cell::number(outcome.lost_traffic.mean, &percent(outcome.lost_traffic.mean)),
        Cell::number(metrics.restarts.mean, &number(metrics.restarts.mean)),
        Cell::number(cost, &number(cost)),
    ]);
    Row { cells, marked: combination.current }
}
