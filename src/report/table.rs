//! The one kind of table, for the terminal, the page and Markdown.

use super::document::Body;
use super::phrases::shown_interval;
use super::words::{is_no_limit, percent};
use crate::input;
use crate::model::time::seconds;
use crate::stats::{Estimate, Interval, Proportion};

#[derive(Default)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    /// For each row, whether it stands out, as the current or the recommended setting does.
    pub marked: Vec<bool>,
    /// Goes under it, unless it is empty.
    pub note: String,
    /// Only if its rows are alike.
    pub is_sortable: bool,
}

pub(crate) struct Column {
    pub heading: String,
    pub cells: Vec<Cell>,
    pub shown: Shown,
}

/// What the answer in a terminal has of a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shown {
    WithSmallPrint,
    Text,
    Nothing,
}

#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    pub small_print: String,
    /// A page of the same results, to which the text leads.
    pub link: Option<String>,
    pub order: Option<f64>,
    /// Of `order`, where a column may mix several. Each sorts apart from the others.
    pub unit: &'static str,
}

/// Makes a table column by column.
pub(crate) struct Rows<'a, T> {
    rows: &'a [T],
    table: Table,
}

impl Table {
    pub fn of<T>(rows: &[T], is_marked: impl Fn(&T) -> bool) -> Rows<'_, T> {
        Rows {
            rows,
            table: Self { marked: rows.iter().map(is_marked).collect(), ..Self::default() },
        }
    }

    pub fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let of_columns = self.columns.iter_mut().flat_map(|Column { heading, cells, .. }| {
            cells.iter_mut().flat_map(|it| [&mut it.text, &mut it.small_print]).chain([heading])
        });
        of_columns.chain([&mut self.note])
    }
}

impl Column {
    pub fn is_numeric(&self) -> bool {
        self.cells.iter().any(|cell| cell.order.is_some())
    }
}

impl<T> Rows<'_, T> {
    /// A column with no cell is left out.
    pub fn column<C: Into<Option<Cell>>>(
        mut self,
        shown: Shown,
        heading: &str,
        cell: impl Fn(&T) -> C,
    ) -> Self {
        let cells = Vec::from_iter(self.rows.iter().map(|row| cell(row).into()));
        if cells.iter().any(Option::is_some) {
            let cells = cells.into_iter().map(|it| it.unwrap_or(Cell::text("-"))).collect();
            self.table.columns.push(Column { heading: heading.to_owned(), cells, shown });
        }
        self
    }

    pub fn sortable(mut self) -> Self {
        self.table.is_sortable = self.rows.len() > 1;
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.table.note = note.into();
        self
    }
}

impl<T> From<Rows<'_, T>> for Body {
    fn from(rows: Rows<T>) -> Self {
        Self::Table(rows.table)
    }
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn number(value: f64, write: impl Fn(f64) -> String) -> Self {
        Self { order: Some(value), ..Self::text(write(value)) }
    }

    /// A key's value, which sorts by its size if it has one: `30s` comes before `2m`.
    pub fn setting(key: &str, value: &str) -> Self {
        if is_no_limit(key, value) {
            return Self::number(f64::MAX, |_| "no limit".to_owned());
        }
        let number = value.trim_end_matches('%').parse().ok().filter(|size: &f64| size.is_finite());
        let (order, unit) = match number {
            Some(_) => (number, if value.ends_with('%') { "%" } else { "" }),
            None => (input::duration(value).ok().map(seconds), "s"),
        };
        Self { order, unit: order.map_or("", |_| unit), ..Self::text(value) }
    }

    /// The mean over its interval.
    pub fn estimate(estimate: Estimate, write: fn(f64) -> String) -> Self {
        let cell = Self::number(estimate.mean, write);
        let rough = if estimate.rough { ", rough" } else { "" };
        match estimate.interval.map(|Interval { low, high }| (write(low), write(high))) {
            Some((low, high)) if low != high => cell.over(format!("{low} to {high}{rough}")),
            None if estimate.nonzero_runs > 0 => cell.over("no interval"),
            _ => cell,
        }
    }

    /// The same, but a sample with no harm does not claim that there is none.
    pub fn harm(estimate: Estimate, write: fn(f64) -> String) -> Self {
        match estimate.nonzero_runs {
            0 => Self::number(0.0, |_| "none seen".to_owned()),
            _ => Self::estimate(estimate, write),
        }
    }

    pub fn proportion(proportion: Proportion) -> Self {
        let Interval { low, high } = shown_interval(proportion);
        Self::number(proportion.share, percent).over(format!(
            "{} to {}",
            percent(low),
            percent(high)
        ))
    }

    pub fn over(self, small_print: impl Into<String>) -> Self {
        Self { small_print: small_print.into(), ..self }
    }

    /// With its small print after it.
    pub fn in_full(&self) -> String {
        match self.small_print.as_str() {
            "" => self.text.clone(),
            small_print => format!("{} ({small_print})", self.text),
        }
    }
}
