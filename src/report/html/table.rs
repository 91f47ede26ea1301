//! A table of the page. The reader can sort it by any column, if its rows are alike.

use crate::input::{self, printable};
use crate::model::time::seconds;
use crate::report::results::phrases::shown_interval;
use crate::report::words::percent;
use crate::stats::{CONFIDENCE, Estimate, FEWEST_NONZERO, Interval, Proportion};

#[derive(Default)]
pub(crate) struct Table {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
    /// Goes under it, unless it is empty.
    pub note: String,
}

pub(crate) struct Row {
    pub cells: Vec<Cell>,
    /// Stands out, as the current or the recommended setting does.
    pub marked: bool,
}

#[derive(Default)]
pub(crate) struct Cell {
    pub(super) text: String,
    /// In small print, under the text.
    pub(super) detail: String,
    /// A page of the same results, to which the text leads.
    pub(super) link: Option<String>,
    pub(super) order: Option<f64>,
    /// Of `order`, where a column may mix several. Each sorts apart from the others.
    pub(super) unit: &'static str,
    names_a_measure: bool,
}

impl Table {
    pub(super) fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row.cells.get(column).is_some_and(|cell| cell.order.is_some()))
    }

    /// Rows of different measures have different units, so they have no order.
    pub(super) fn is_sortable(&self) -> bool {
        let mut cells = self.rows.iter().flat_map(|row| &row.cells);
        self.rows.len() > 1 && !cells.any(|cell| cell.names_a_measure)
    }
}

impl Cell {
    pub fn text(text: &str) -> Self {
        Self { text: printable(text), ..Self::default() }
    }

    /// Says what its row measures.
    pub fn measure(name: &str) -> Self {
        Self { names_a_measure: true, ..Self::text(name) }
    }

    /// Sorts by `order`, however it is written.
    pub fn number(order: f64, text: &str) -> Self {
        Self { order: Some(order), ..Self::text(text) }
    }

    /// A key's value, which sorts by its size if it has one: `30s` comes before `2m`.
    pub fn setting(value: &str) -> Self {
        let number = value.trim_end_matches('%').parse().ok().filter(|size: &f64| size.is_finite());
        let (order, unit) = match number {
            Some(_) => (number, if value.ends_with('%') { "%" } else { "" }),
            None => (input::duration(value).ok().map(seconds), "s"),
        };
        Self { order, unit: order.map_or("", |_| unit), ..Self::text(value) }
    }

    /// The mean over its interval, each written by `write`.
    pub fn estimate(estimate: Estimate, write: impl Fn(f64) -> String) -> Self {
        let cell = Self::number(estimate.mean, &write(estimate.mean));
        let rough = if estimate.rough { ", rough" } else { "" };
        // A narrow column may break an interval between its ends, but not within one.
        let end = |value| write(value).replace(' ', "\u{a0}");
        match estimate.interval.map(|Interval { low, high }| (end(low), end(high))) {
            Some((low, high)) if low != high => cell.over(&format!("{low} to {high}{rough}")),
            None if estimate.nonzero_runs > 0 => cell.over("no interval"),
            _ => cell,
        }
    }

    pub fn proportion(proportion: Proportion) -> Self {
        let (share, Interval { low, high }) = (proportion.share, shown_interval(proportion));
        Self::number(share, &percent(share)).over(&format!("{} to {}", percent(low), percent(high)))
    }

    pub fn linked(self, link: Option<String>) -> Self {
        Self { link, ..self }
    }

    /// Adds small print.
    pub fn over(self, detail: &str) -> Self {
        Self { detail: printable(detail), ..self }
    }
}

pub(crate) fn about_intervals() -> String {
    format!(
        "Intervals are {}. A mean has none unless {FEWEST_NONZERO} runs were above zero, \
         and a rough one may be too narrow because a few runs dominate.",
        percent(CONFIDENCE)
    )
}
