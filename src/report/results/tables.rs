//! `runs.csv` and `sweep.csv`. Each row is one line.

use serde::Serialize;

use crate::experiment::summary::{Axis, Outcome, SweepSummary};
use crate::metrics::Figures;
use crate::metrics::{COLUMNS, Column};
use crate::report::words::cell;
use crate::stats::Interval;

pub(crate) fn runs_header(axes: &[Axis]) -> Vec<u8> {
    // The library writes a struct's field names only above a row of it.
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.serialize(Figures::default()).expect(IN_MEMORY);
    let example = writer.into_inner().expect(IN_MEMORY);
    let mut reader = csv::Reader::from_reader(&example[..]);
    let names: Vec<_> = reader.headers().expect(IN_MEMORY).iter().collect();
    lines([(keys(axes), names)])
}

/// Rows of the combination that has these values.
pub(crate) fn runs_lines(values: &[String], rows: &[Figures]) -> Vec<u8> {
    let values = cells(values);
    lines(rows.iter().map(|row| (&values, row)))
}

pub(crate) fn sweep_table(sweep: &SweepSummary) -> Vec<u8> {
    let names = means(&sweep.combinations[0].outcome).map(|(name, ..)| name);
    let names = names.map(|name| [name.to_owned(), format!("{name}_low"), format!("{name}_high")]);
    let names: Vec<_> = names.collect();
    let counts = ["rank", "current", "runs", "runs_with_downtime", "runs_with_findings"];
    let mut table = lines([(keys(&sweep.axes), names, counts)]);
    table.extend(lines(sweep.combinations.iter().map(|ranked| {
        let (combination, outcome) = (&ranked.combination, &ranked.outcome);
        let means = means(outcome).map(|(_, mean, interval)| {
            [mean, interval.map(|it| it.low), interval.map(|it| it.high)]
        });
        let means: Vec<_> = means.collect();
        let runs = [combination.setup.runs, outcome.any_downtime.count, outcome.runs_with_findings];
        (cells(&combination.values), means, ranked.rank, u8::from(combination.current), runs)
    })));
    table
}

fn means(outcome: &Outcome) -> impl Iterator<Item = (&'static str, Option<f64>, Option<Interval>)> {
    COLUMNS.iter().filter_map(|&Column { name, summary, .. }| {
        if name == "missed_slo" {
            return Some((name, Some(outcome.missed_slo.share), Some(outcome.missed_slo.interval)));
        }
        let mean = summary?.2(&outcome.metrics);
        Some((name, mean.map(|it| it.mean), mean.and_then(|it| it.interval)))
    })
}

fn keys(axes: &[Axis]) -> Vec<String> {
    axes.iter().map(|axis| cell(&axis.key)).collect()
}

fn cells(values: &[String]) -> Vec<String> {
    values.iter().map(|value| cell(value)).collect()
}

const IN_MEMORY: &str = "rows of one length can be written to memory";

/// Nested lists and structs are spread over the cells of their row.
pub(crate) fn lines(rows: impl IntoIterator<Item = impl Serialize>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.serialize(row).expect(IN_MEMORY));
    writer.into_inner().expect(IN_MEMORY)
}
