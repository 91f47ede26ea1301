//! The cells of one column, read as numbers, durations or times.

use super::numbers::{self, DecimalMark};
use super::{Date, Table, duration, quoted, rates, timeline};
use crate::model::Millis;
use crate::model::time::{LONGEST, SECOND, exact};

/// The cells under one heading. Where the file lacks an optional column, they are all empty.
#[derive(Clone, Copy)]
pub(crate) struct Column<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) index: usize,
}

impl<'a> Column<'a> {
    pub fn is_present(self) -> bool {
        self.table.layout.columns[self.index].is_some()
    }

    /// The unit of time that its header ends with.
    pub fn unit(self) -> Option<Millis> {
        self.table.layout.columns[self.index]?.unit
    }

    /// What its header multiplies its rates by, unless its cells say that.
    pub fn multiplier(self) -> f64 {
        let has_own = |cell| rates::suffix(rates::split(cell).1).is_some_and(|it| it.factor > 1.0);
        if self.cells().any(has_own) { 1.0 } else { rates::multiplier(self.header()) }
    }

    /// Empty if it has none.
    pub fn header(self) -> &'a str {
        let layout = &self.table.layout;
        layout.columns[self.index].and_then(|it| layout.header.get(it.index)).unwrap_or_default()
    }

    pub fn cells(self) -> impl Iterator<Item = &'a str> + Clone {
        self.table.cells[self.index].iter().map(|cell| &**cell)
    }

    /// A message about a cell. The problem continues a sentence about it: "is negative".
    pub fn error(self, row: usize, problem: impl AsRef<str>) -> String {
        let name = self.table.headings.get(self.index).map_or("the value", |it| it.names[0]);
        let (place, problem) = (self.table.place(row), problem.as_ref());
        match &*self.table.cells[self.index][row] {
            "" => format!("{place}: {name} is empty"),
            cell => format!("{place}: {name} {} {problem}", quoted(cell)),
        }
    }

    /// Reads every cell.
    pub fn map<T>(self, read: impl Fn(&'a str) -> Result<T, String>) -> Result<Vec<T>, String> {
        let cell = |(row, cell)| read(cell).map_err(|problem| self.error(row, problem));
        self.cells().enumerate().map(cell).collect()
    }

    /// Numbers that are not negative, with `None` for an empty cell, and the time that they count
    /// over if they are formatted as in `1.45K req/s`.
    pub fn rates(self) -> Result<(Vec<Option<f64>>, Option<Millis>), String> {
        let numbers = self.cells().map(|cell| rates::split(cell).0);
        let mark = DecimalMark::of(numbers, self.table.layout.delimiter);
        let per = self.cells().find_map(|cell| rates::suffix(rates::split(cell).1)?.per);
        let read = |cell: &str| {
            let (number, suffix) = rates::split(cell);
            let suffix = rates::suffix(suffix).ok_or(
                "is not a number of requests; from Grafana, export with \"Formatted data\" off",
            )?;
            if suffix.per.is_some() && suffix.per != per {
                return Err("has another unit than the cells above it".to_owned());
            }
            let number = numbers::read(number, mark)?;
            let factor = suffix.factor;
            // 1.1 times 1,000 is not quite 1,100.
            Ok(if factor > 1.0 { (number * factor * 1e3).round() / 1e3 } else { number })
        };
        Ok((self.map(|cell| unless_blank(cell, read))?, per))
    }

    /// Lengths of time; `None` for an empty cell.
    pub fn durations(self) -> Result<Vec<Option<Millis>>, String> {
        let mark = self.mark();
        self.map(|cell| {
            unless_blank(cell, |cell| match cell.matches(':').count() {
                1 => {
                    Err("is ambiguous: write hours:minutes:seconds, or a unit as in 5m".to_owned())
                }
                _ => self.duration(cell, mark),
            })
        })
    }

    /// Times from the start of the run. If they are dates, the earliest is the start.
    pub fn times(self) -> Result<Vec<Millis>, String> {
        let mark = self.mark();
        let number = |cell| numbers::read(cell, mark).ok();
        let first = self.cells().next();
        if self.unit().is_none() && first.and_then(number).is_some_and(is_day_of_a_spreadsheet) {
            let problem = "has no unit: if it is a spreadsheet's date, format the column as \
                           2026-03-04 09:00:00; if it is seconds, name the column time_s";
            return Err(self.error(0, problem));
        }
        if !self.is_dated() {
            return self.map(|cell| self.duration(cell, mark));
        }
        let unlike = "is not a date like the first row's; write it as 2026-03-04 09:00:00";
        let dates = self.map(|cell| self.date(cell, mark).ok_or_else(|| unlike.to_owned()))?;
        timeline(&dates).map_err(|(row, problem)| self.error(row, problem))
    }

    pub fn is_dated(self) -> bool {
        self.cells().next().is_some_and(|cell| self.date(cell, self.mark()).is_some())
    }

    fn date(self, cell: &str, mark: DecimalMark) -> Option<Date> {
        let unix = || Date::of_unix_time(numbers::read(cell, mark).ok()?, self.unit());
        Date::parse(cell).or_else(unix)
    }

    fn duration(self, cell: &str, mark: DecimalMark) -> Result<Millis, String> {
        let time = match (numbers::is_numeric(cell), self.unit()) {
            (true, Some(unit)) => (numbers::read(cell, mark)? * unit as f64).round() as Millis,
            (true, None) if numbers::read(cell, mark) == Ok(0.0) => 0,
            (true, None) => {
                let name = self.table.headings[self.index].names[0];
                return Err(format!(
                    "has no unit: write it as in 90s, or name the column {name}_s, {name}_min, {name}_h or {name}_d"
                ));
            }
            (false, _) if cell.contains(':') => elapsed(cell, mark).ok_or(
                "is not a time that can be read; write 1h 30m, 01:30:00 or 2026-03-04 09:00:00",
            )?,
            (false, _) => duration(&numbers::with_decimal_point(cell))?,
        };
        if time > LONGEST { Err(format!("is longer than {}", exact(LONGEST))) } else { Ok(time) }
    }

    fn mark(self) -> DecimalMark {
        DecimalMark::of(self.cells(), self.table.layout.delimiter)
    }
}

/// Spreadsheets keep a date as days since 1900. These are the ones of this century.
fn is_day_of_a_spreadsheet(number: f64) -> bool {
    (36_526.0..73_051.0).contains(&number)
}

/// Reads `hours:minutes` or `hours:minutes:seconds`, where the hours may pass 24.
fn elapsed(cell: &str, mark: DecimalMark) -> Option<Millis> {
    let parts: Option<Vec<f64>> =
        cell.split(':').map(|part| numbers::read(part, mark).ok()).collect();
    let seconds = match parts?[..] {
        [hours, minutes @ 0.0..60.0] => (hours * 60.0 + minutes) * 60.0,
        [hours, minutes @ 0.0..60.0, seconds @ 0.0..60.0] => {
            (hours * 60.0 + minutes) * 60.0 + seconds
        }
        _ => return None,
    };
    Some((seconds * SECOND as f64).round() as Millis)
}

fn unless_blank<T>(
    cell: &str,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, String> {
    if is_blank(cell) { Ok(None) } else { read(cell).map(Some) }
}

/// Whether the cell says that there is no value.
pub(crate) fn is_blank(cell: &str) -> bool {
    const BLANKS: [&str; 13] = [
        "",
        "-",
        "\u{2013}",
        "\u{2014}",
        "n/a",
        "#n/a",
        "na",
        "nan",
        "null",
        "undefined",
        "н/д",
        "#н/д",
        "нет данных",
    ];
    !cell.starts_with(|c: char| c.is_ascii_digit()) && BLANKS.contains(&&*cell.to_lowercase())
}
