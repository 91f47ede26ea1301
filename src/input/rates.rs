//! Numbers as a dashboard formats them: `1.45K req/s`.

use super::duration;
use crate::model::Millis;
use crate::model::time::{MINUTE, SECOND};

/// What follows the number in a cell.
#[derive(Clone, Copy)]
pub(super) struct Suffix {
    pub factor: f64,
    /// The time that the number counts over, if it says.
    pub per: Option<Millis>,
}

/// The number that a cell begins with, and the rest.
pub(super) fn split(cell: &str) -> (&str, &str) {
    let is_figure = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'+-eE".contains(c);
    let figures = &cell[..cell.find(|c| !is_figure(c)).unwrap_or(cell.len())];
    match figures.rfind(|c: char| c.is_ascii_digit()) {
        Some(last) if figures.len() < cell.len() => (&cell[..=last], cell[last + 1..].trim()),
        _ => (cell, ""),
    }
}

/// None unless it is a multiplier, a rate of requests, both or nothing.
pub(super) fn suffix(text: &str) -> Option<Suffix> {
    let multipliers = [("Mil", 1e6), ("M", 1e6), ("K", 1e3), ("k", 1e3), ("", 1.0)];
    multipliers.into_iter().find_map(|(sign, factor)| {
        let per = match text.strip_prefix(sign)?.trim() {
            "" => None,
            rate => Some(per(&rate.to_lowercase())?),
        };
        Some(Suffix { factor, per })
    })
}

fn per(rate: &str) -> Option<Millis> {
    const COUNTED: [&str; 9] = ["", "req", "reqs", "requests", "r", "c", "ops", "evt", "msg"];
    match rate.split_once('/') {
        Some((counted, time)) if COUNTED.contains(&counted) => duration::unit(time),
        None if ["rps", "reqps", "qps", "cps", "ops"].contains(&rate) => Some(SECOND),
        None if ["rpm", "reqpm", "qpm", "cpm", "opm"].contains(&rate) => Some(MINUTE),
        _ => None,
    }
}
