//! A CSV file of time and demand.

use crate::input::{Heading, Requirement, TIME, Table};
use crate::model::time::DAY;
use crate::model::{Demand, Millis};

const DEMAND: Heading = Heading {
    names: &[
        "demand",
        "rps",
        "requests",
        "requests_per",
        "request_count",
        "load",
        "value",
        "нагрузка",
        "запросы",
        "запросов",
        "запросов_в",
        "значение",
    ],
    need: Requirement::Required,
};

pub(super) struct DemandFile {
    /// In the file's own unit.
    pub demand: Demand,
    /// The time that the header names, as in `requests_per_min`.
    pub per: Option<Millis>,
    /// The header of the demand, if that is none of its usual names.
    pub strange_header: Option<String>,
    pub empty_rows: usize,
    pub repeated_rows: usize,
    /// Warnings about the rows and columns that are not read.
    pub warnings: Vec<String>,
}

/// Each value holds until the next, and the last for the usual gap between rows.
pub(super) fn read(name: &str, text: &str) -> Result<DemandFile, String> {
    let table = Table::read(name, text, &[TIME, DEMAND])?;
    let (time, demand) = (table.column(&TIME), table.column(&DEMAND));
    let rows = time.times()?.into_iter().zip(demand.numbers()?).enumerate();
    let mut rows: Vec<_> = rows.filter_map(|(row, (at, level))| Some((at, level?, row))).collect();
    let empty_rows = demand.cells().count() - rows.len();
    rows.sort_by_key(|&(at, ..)| at);
    let with_repeats = rows.len();
    rows.dedup_by_key(|&mut (at, level, _)| (at, level));
    if let Some(pair) = rows.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        return Err(time.error(
            pair[1].2,
            "comes twice, with different demands; expected one row for each time",
        ));
    }
    let mut steps: Vec<_> = rows.iter().map(|&(at, level, _)| (at, level)).collect();
    let mut gaps: Vec<_> = steps.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    gaps.sort_unstable();
    let &(last, _) = steps.last().ok_or_else(|| format!("{name}: no row has a demand"))?;
    steps[0].0 = 0;
    let gap = gaps.get(gaps.len().saturating_sub(1) / 2).copied();
    let period = last + gap.unwrap_or(DAY);
    Ok(DemandFile {
        demand: Demand { steps: steps.into(), period },
        per: demand.unit(),
        strange_header: table.guessed(&DEMAND).map(str::to_owned),
        empty_rows,
        repeated_rows: with_repeats - rows.len(),
        warnings: table.left_out(&[]),
    })
}
