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

/// What a header such as `krps` or `Нагрузка, тыс.` multiplies its values by.
pub(super) fn multiplier(header: &str) -> f64 {
    let header = header.to_lowercase();
    let words = Vec::from_iter(header.split(|c: char| !c.is_alphanumeric()));
    let has = |stems: &[&str]| words.iter().any(|word| stems.iter().any(|it| word.starts_with(it)));
    // A `k` with no rate after it may be part of a name, as in `zone-k`.
    let is_rate = |word: &str| per(word).is_some() || ["req", "reqs", "requests"].contains(&word);
    let has_k = words.iter().any(|word| word.strip_prefix('k').is_some_and(is_rate))
        || words.windows(2).any(|pair| pair[0] == "k" && is_rate(pair[1]));
    if has(&["млн", "миллион", "million"]) {
        1e6
    } else if has_k || has(&["тыс", "thousand"]) {
        1e3
    } else {
        1.0
    }
}
