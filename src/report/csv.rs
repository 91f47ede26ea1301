//! `runs.csv`, `sweep.csv`, `causes.csv` and `outages.csv`. Each row is one line.

use std::collections::BTreeMap;

use serde::Serialize;

use super::phrases::causes::budget_spent;
use crate::experiment::summary::{
    Axis, CauseShare, Combination, ListedEvent, Outcome, Setup, SweepSummary,
};
use crate::experiment::{Plan, identify};
use crate::metrics::{COLUMNS, Column, Figures, GUESS_COLUMN, Outage};
use crate::model::time::seconds;
use crate::report::words::cell;
use crate::stats::Interval;

/// The layout of `runs.csv`: the varied keys, the figures, and the guesses.
pub(crate) struct RunsTable<'a> {
    plan: &'a Plan,
    guesses: Vec<&'a str>,
}

impl<'a> RunsTable<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, guesses: plan.guess_keys() }
    }

    pub fn header(&self) -> Vec<u8> {
        // The library writes a struct's field names only above a row of it.
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.serialize(Figures::default()).expect(IN_MEMORY);
        let example = writer.into_inner().expect(IN_MEMORY);
        let mut reader = csv::Reader::from_reader(&example[..]);
        let names: Vec<_> = reader.headers().expect(IN_MEMORY).iter().collect();
        let guesses = self.guesses.iter().map(|key| format!("{GUESS_COLUMN}{key}"));
        lines([(keys(&self.plan.axes), names, Vec::from_iter(guesses))])
    }

    pub fn lines(&self, combination: usize, rows: &[Figures]) -> Vec<u8> {
        let Combination { values, setup, .. } = &self.plan.combinations[combination];
        let find = |key: &&str| setup.drawn.iter().find(|guess| guess.key == *key);
        let (values, guesses) = (cells(values), Vec::from_iter(self.guesses.iter().map(find)));
        lines(rows.iter().map(|row| {
            let drawn = guesses.iter().map(|guess| guess.map(|it| it.value(setup.seed, row.run)));
            (&values, row, Vec::from_iter(drawn))
        }))
    }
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

/// Events that have one name share their rows. An SLO on requests adds two columns.
pub(crate) fn causes_table(setup: &Setup, outcome: &Outcome) -> Vec<u8> {
    let mut sums = BTreeMap::new();
    for share @ CauseShare { cause, stage, downtime_s, lost_requests, .. } in &outcome.causes {
        let sum = sums.entry((cell(cause), *stage)).or_insert([0.0; 3]);
        *sum = [sum[0] + downtime_s, sum[1] + lost_requests, sum[2] + share.bad_requests()];
    }
    let mut rows = Vec::from_iter(sums);
    rows.sort_by(|(_, a), (_, b)| b[0].total_cmp(&a[0]).then(b[1].total_cmp(&a[1])));
    let names = ["cause", "stage", "downtime_s", "lost_requests", "bad_requests", "budget_share"];
    if setup.slo.requests.is_none() {
        let rows = rows.into_iter().map(|(key, [downtime, lost, _])| (key, downtime, lost));
        return [lines([&names[..4]]), lines(rows)].concat();
    }
    if setup.slo.requests_alone {
        rows.sort_by(|(_, a), (_, b)| b[2].total_cmp(&a[2]));
    }
    let all: f64 = outcome.causes.iter().map(CauseShare::bad_requests).sum();
    let spent = budget_spent((setup, outcome));
    let row = |(key, sum): (_, [f64; 3])| {
        (key, sum, spent.map(|spent| spent * sum[2] / all.max(f64::MIN_POSITIVE)))
    };
    [lines([names]), lines(rows.into_iter().map(row))].concat()
}

pub(crate) fn outages_header() -> Vec<u8> {
    lines([["run", "start_s", "length_s", "min_serving", "cause"]])
}

pub(crate) fn outages_lines(run: u64, outages: &[Outage], events: &[ListedEvent]) -> Vec<u8> {
    lines(outages.iter().map(|&Outage { from, to, min_serving, source }| {
        let cause = identify(source, events).map(|(cause, ..)| cell(&cause));
        (run, seconds(from), seconds(to - from), min_serving, cause)
    }))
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
