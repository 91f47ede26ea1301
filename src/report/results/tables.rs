//! `runs.csv` and `sweep.csv`. Each row is one line.

use serde::Serialize;

use crate::experiment::Row;
use crate::experiment::summary::{Axis, Outcome, SweepSummary};
use crate::report::words::cell;
use crate::stats::{Estimate, Interval};

pub(crate) fn runs_header(axes: &[Axis]) -> Vec<u8> {
    // The library writes a struct's field names only above a row of it.
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.serialize(Row::default()).expect(IN_MEMORY);
    let example = writer.into_inner().expect(IN_MEMORY);
    let mut reader = csv::Reader::from_reader(&example[..]);
    let names: Vec<_> = reader.headers().expect(IN_MEMORY).iter().collect();
    lines([(keys(axes), names)])
}

/// Rows of the combination that has these values.
pub(crate) fn runs_lines(values: &[String], rows: &[Row]) -> Vec<u8> {
    let values = cells(values);
    lines(rows.iter().map(|row| (&values, row)))
}

pub(crate) fn sweep_table(sweep: &SweepSummary) -> Vec<u8> {
    let names = means(&sweep.combinations[0].outcome).map(|(name, ..)| name);
    let names = names.map(|name| [name.to_owned(), format!("{name}_low"), format!("{name}_high")]);
    let counts = ["rank", "current", "runs", "runs_with_downtime", "runs_with_findings"];
    let mut table = lines([(keys(&sweep.axes), names, counts)]);
    table.extend(lines(sweep.combinations.iter().map(|ranked| {
        let (combination, outcome) = (&ranked.combination, &ranked.outcome);
        let means = means(outcome).map(|(_, mean, interval)| {
            [mean, interval.map(|it| it.low), interval.map(|it| it.high)]
        });
        let runs = [combination.setup.runs, outcome.any_downtime.count, outcome.runs_with_findings];
        (cells(&combination.values), means, ranked.rank, u8::from(combination.current), runs)
    })));
    table
}

fn means(outcome: &Outcome) -> [(&'static str, Option<f64>, Option<Interval>); 19] {
    let (metrics, missed) = (&outcome.metrics, outcome.missed_slo);
    let of = |name, estimate: Estimate| (name, Some(estimate.mean), estimate.interval);
    [
        of("availability", metrics.availability),
        of("downtime_s", metrics.downtime_s),
        of("serving_share", metrics.serving_share),
        of("min_serving", metrics.min_serving),
        of("peak_vms", metrics.peak_vms),
        of("restarts", metrics.restarts),
        of("creations", metrics.creations),
        of("deletions", metrics.deletions),
        of("cancellations", metrics.cancellations),
        of("short_at_end", metrics.short_at_end),
        of("lost_traffic_share", metrics.lost_traffic_share),
        of("vm_hours", metrics.vm_hours),
        metrics.cost.map_or(("cost", None, None), |cost| of("cost", cost)),
        ("missed_slo", Some(missed.share), Some(missed.interval)),
        of("outages", metrics.outages),
        of("faults", metrics.faults),
        of("missed_faults", metrics.missed_faults),
        of("needless_restarts", metrics.needless_restarts),
        of("unhealed_at_end", metrics.unhealed_at_end),
    ]
}

fn keys(axes: &[Axis]) -> Vec<String> {
    axes.iter().map(|axis| cell(&axis.key)).collect()
}

fn cells(values: &[String]) -> Vec<String> {
    values.iter().map(|value| cell(value)).collect()
}

const IN_MEMORY: &str = "rows of one length can be written to memory";

/// Nested lists and structs are spread over the cells of their row.
fn lines(rows: impl IntoIterator<Item = impl Serialize>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.serialize(row).expect(IN_MEMORY));
    writer.into_inner().expect(IN_MEMORY)
}
