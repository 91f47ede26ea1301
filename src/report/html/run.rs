//! The page of `mendsim run`.

use super::{Cell, Page, Row, Table, Tone, WorstRun, about_intervals};
use crate::experiment::summary::{Outcome, RunSummary};
use crate::metrics::replay::Recording;
use crate::metrics::{COLUMNS, Column, Unit};
use crate::report::charts;
use crate::report::results::{self, phrases};
use crate::report::words::{count, duration, number, percent};

pub(crate) fn of_run(summary: &RunSummary, worst: Option<&Recording>) -> Page {
    let RunSummary { about, setup, outcome, .. } = summary;
    let setting = ("Setting".to_owned(), phrases::settings(setup).join(" "));
    let [causes, facts] = [results::run_causes(summary), results::run_facts(summary)]
        .map(|facts| facts.into_iter().map(|fact| (fact.label.to_owned(), fact.text)));
    let (purpose, command) = results::run_advice(summary);
    let findings = results::findings(outcome, setup);
    let chart = charts::causes(&about.name, &[("", (setup, outcome))]);
    let guess = results::run_guess(summary).map(|(dependence, flag)| {
        ("Guess".to_owned(), format!("{dependence} {} {flag}", results::STATE_IT))
    });
    let charts = chart.into_iter().chain(charts::guesses(&about.name, setup, outcome));
    Page {
        name: about.name.clone(),
        command: "run",
        subtitle: phrases::extent(setup),
        verdict: results::run_verdict(summary),
        tone: Tone::of_misses(outcome.missed_slo, &findings),
        findings,
        facts: guess.into_iter().chain(causes).collect(),
        to_paste: vec![(purpose.to_owned(), command)],
        details: [setting].into_iter().chain(facts).collect(),
        charts: charts.chain([charts::downtime_spread(summary)]).collect(),
        tables: vec![figures(outcome)],
        worst_run: worst.map(|recording| WorstRun::new(&about.name, setup, recording)),
        events: setup.events.clone(),
        assumptions: about.assumptions.clone(),
        reproduce: about.reproduce.clone(),
    }
}

fn figures(outcome: &Outcome) -> Table {
    let row = |column: &Column| {
        let (label, unit, mean) = column.summary?;
        let write = match unit {
            Unit::Seconds => duration,
            Unit::Number => number,
            Unit::Share | Unit::NearOne => percent,
        };
        // The summary gives lost traffic as a ratio of totals, so the table does too.
        let is_lost_traffic = column.name == "lost_traffic_share";
        let mean = if is_lost_traffic { outcome.lost_traffic } else { mean(&outcome.metrics)? };
        let affected = Cell::number(mean.nonzero_runs as f64, &count(mean.nonzero_runs));
        let cells = vec![Cell::measure(label), Cell::estimate(mean, write), affected];
        Some(Row { cells, marked: false })
    };
    let rows = COLUMNS.iter().filter_map(row).collect();
    Table {
        title: "Figures per run".to_owned(),
        columns: ["Figure", "Mean", "Runs affected"].map(str::to_owned).into(),
        rows,
        note: about_intervals(),
    }
}
