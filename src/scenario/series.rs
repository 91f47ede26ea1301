//! The series in a file of demand: a plain table, a dashboard's CSV or a monitoring system's JSON.

use std::collections::BTreeMap;

use crate::input::{Column, Heading, Requirement, TIME, Table, monitoring};
use crate::model::Millis;
use crate::model::time::DAY;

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

const SERIES: Heading = Heading {
    names: &["series", "metric", "ряд", "серия", "метрика"],
    need: Requirement::OnlyByName,
};

const COLUMNS: [Heading; 3] = [TIME, DEMAND, SERIES];

pub(super) struct SeriesFile {
    pub all: Vec<Series>,
    /// Whether its times are dates, as those of a recording are.
    pub is_dated: bool,
    pub warnings: Vec<String>,
}

pub(super) struct Series {
    pub name: String,
    /// In order of time, with none twice.
    pub points: Vec<(Millis, f64)>,
    pub unit: Unit,
    /// As in `krps`. The points are without it.
    pub multiplier: f64,
    pub empty_rows: usize,
    pub repeated_rows: usize,
}

/// What a file says of the time that its values count requests over.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    /// Its name is a usual one for requests a second.
    Usual,
    Unknown,
    /// As in `requests_per_min`.
    InHeader(Millis),
    /// As in `310 req/s`.
    InCells(Millis),
}

/// Unless the user `chooses`, a column that is named as the demand is the only one.
pub(super) fn read(name: &str, text: &str, chooses: bool) -> Result<SeriesFile, String> {
    if monitoring::is_json(text) {
        let all = of_json(text).map_err(|problem| format!("{name}: {problem}"))?;
        return Ok(SeriesFile { all, is_dated: true, warnings: Vec::new() });
    }
    let table = Table::read(name, text, &COLUMNS);
    let is_plain = table.as_ref().is_ok_and(|table| {
        table.column(&SERIES).is_present() || !chooses && table.guessed(&DEMAND).is_none()
    });
    if !is_plain && let Some(wide) = Table::read_wide(name, text).transpose()? {
        let columns = wide.figures();
        if columns.len() > 1 {
            return Ok(SeriesFile::of_table(in_columns(&wide, &columns)?, &wide));
        }
    }
    let table = table?;
    Ok(SeriesFile::of_table(in_rows(&table)?, &table))
}

impl SeriesFile {
    fn of_table(all: Vec<Series>, table: &Table) -> Self {
        Self { all, is_dated: table.column(&TIME).is_dated(), warnings: table.left_out(&[]) }
    }
}

const STRAY: &str =
    "is over 90 days from the other dates, so it seems mistyped; correct or remove it";

/// The time beside a gap that no recording has, on the side that has fewer.
fn stray(times: &[Millis]) -> Option<usize> {
    let mut order = Vec::from_iter(0..times.len());
    order.sort_by_key(|&index| times[index]);
    let before = order.windows(2).position(|pair| times[pair[1]] - times[pair[0]] > 90 * DAY)?;
    Some(order[before + usize::from(2 * (before + 1) >= order.len())])
}

fn times(time: Column) -> Result<Vec<Millis>, String> {
    let times = time.times()?;
    match stray(&times).filter(|_| time.is_dated()) {
        Some(row) => Err(time.error(row, STRAY)),
        None => Ok(times),
    }
}

fn of_json(text: &str) -> Result<Vec<Series>, String> {
    let series = |monitoring::Metric { name, points }| {
        let rows = points.into_iter().enumerate().map(|(row, (at, level))| (row, at, level));
        Series::new(name, (Unit::Usual, 1.0), rows.collect())
            .map_err(|_| "a series has two values for one time".to_owned())
    };
    let metrics = monitoring::metrics(text)?;
    let times = Vec::from_iter(metrics.iter().flat_map(|it| &it.points).map(|it| it.0));
    if let Some(index) = stray(&times) {
        return Err(format!("the time of point {} {STRAY}", index + 1));
    }
    metrics.into_iter().map(series).collect()
}

const TWICE: &str = "comes twice, with different demands; expected one row for each time";

fn in_columns(table: &Table, columns: &[Column]) -> Result<Vec<Series>, String> {
    let time = table.column(&TIME);
    let times = times(time)?;
    let series = |column: &Column| {
        let (levels, per) = column.rates()?;
        let rows = levels.into_iter().enumerate().map(|(row, level)| (row, times[row], level));
        // The end of `zone-d` is no unit of time.
        let unit = per.map_or(Unit::Unknown, Unit::InCells);
        Series::new(column.header().to_owned(), (unit, column.multiplier()), rows.collect())
            .map_err(|row| time.error(row, TWICE))
    };
    columns.iter().map(series).collect()
}

fn in_rows(table: &Table) -> Result<Vec<Series>, String> {
    let [time, demand, names] = COLUMNS.each_ref().map(|heading| table.column(heading));
    let (times, (levels, per)) = (times(time)?, demand.rates()?);
    let unit = match (per, demand.unit(), table.guessed(&DEMAND)) {
        (Some(per), ..) => Unit::InCells(per),
        (_, Some(per), _) => Unit::InHeader(per),
        (.., Some(_)) => Unit::Unknown,
        _ => Unit::Usual,
    };
    let unit = (unit, demand.multiplier());
    let mut by_name: BTreeMap<&str, Vec<Row>> = BTreeMap::new();
    for (row, name) in names.cells().enumerate() {
        let name = if name.is_empty() { demand.header() } else { name };
        by_name.entry(name).or_default().push((row, times[row], levels[row]));
    }
    let hint = match table.left_out(&[]).is_empty() {
        true => "",
        false => ". If another column tells several series apart, name it `series`",
    };
    let series = |(name, rows): (&str, _)| {
        Series::new(name.to_owned(), unit, rows)
            .map_err(|row| time.error(row, [TWICE, hint].concat()))
    };
    by_name.into_iter().map(series).collect()
}

/// Its number, its time and its value.
type Row = (usize, Millis, Option<f64>);

impl Series {
    /// Fails with a row whose time has another value too.
    fn new(name: String, (unit, multiplier): (Unit, f64), rows: Vec<Row>) -> Result<Self, usize> {
        let mut filled: Vec<_> =
            rows.iter().filter_map(|&(row, at, level)| Some((at, level?, row))).collect();
        let with_repeats = filled.len();
        filled.sort_by_key(|&(at, ..)| at);
        filled.dedup_by_key(|&mut (at, level, _)| (at, level));
        if let Some(pair) = filled.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(pair[1].2);
        }
        Ok(Self {
            name,
            points: filled.iter().map(|&(at, level, _)| (at, level)).collect(),
            unit,
            multiplier,
            empty_rows: rows.len() - with_repeats,
            repeated_rows: with_repeats - filled.len(),
        })
    }
}
