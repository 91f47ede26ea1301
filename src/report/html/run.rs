//! The page of `mendsim run`.

use super::{Cell, Page, Row, Table, WorstRun, about_intervals};
use crate::experiment::summary::{Outcome, RunSummary};
use crate::metrics::replay::Recording;
use crate::report::charts;
use crate::report::results::{self, phrases};
use crate::report::words::{count, duration, number, percent};
use crate::stats::Estimate;

pub(crate) fn of_run(summary: &RunSummary, worst: Option<&Recording>) -> Page {
    let RunSummary { about, setup, outcome, .. } = summary;
    let setting = ("Setting".to_owned(), phrases::settings(setup).join(" "));
    let facts =
        results::run_facts(summary).into_iter().map(|fact| (fact.label.to_owned(), fact.text));
    Page {
        name: about.name.clone(),
        command: "run",
        subtitle: phrases::extent(setup),
        verdict: results::run_verdict(summary),
        findings: results::findings(outcome, setup),
        facts: [setting].into_iter().chain(facts).collect(),
        to_paste: Vec::new(),
        charts: vec![charts::downtime_spread(summary)],
        tables: vec![figures(outcome)],
        worst_run: worst.map(|recording| WorstRun::new(&about.name, setup, recording)),
        assumptions: about.assumptions.clone(),
        reproduce: about.reproduce.clone(),
    }
}

fn figures(outcome: &Outcome) -> Table {
    let metrics = &outcome.metrics;
    let row = |name, estimate: Estimate, write: fn(f64) -> String| {
        let affected = Cell::number(estimate.nonzero_runs as f64, &count(estimate.nonzero_runs));
        Row {
            cells: vec![Cell::text(name), Cell::estimate(estimate, write), affected],
            marked: false,
        }
    };
    let mut rows = vec![
        row("Downtime", metrics.downtime_s, duration),
        row("Outages", metrics.outages, number),
        row("Lost traffic", outcome.lost_traffic, percent),
        row("Fewest VMs serving", metrics.min_serving, number),
        row("Most VMs at once", metrics.peak_vms, number),
        row("Faults", metrics.faults, number),
        row("Restarts", metrics.restarts, number),
        row("Needless restarts", metrics.needless_restarts, number),
        row("VMs created", metrics.creations, number),
        row("Creations cancelled", metrics.cancellations, number),
        row("VMs deleted", metrics.deletions, number),
        row("VMs short at the end", metrics.short_at_end, number),
        row("VM-hours", metrics.vm_hours, number),
    ];
    rows.extend(metrics.cost.map(|cost| row("Cost", cost, number)));
    Table {
        title: "Figures for a run".to_owned(),
        columns: ["Figure", "Mean", "Runs above zero"].map(str::to_owned).into(),
        rows,
        note: about_intervals(),
    }
}
