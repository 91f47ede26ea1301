//! Values that are known only to lie in a range. Each run draws its own.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) type Guesses = Arc<[Guess]>;

/// Part of `summary.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Guess {
    /// As `--set` takes it.
    pub key: String,
    /// For sentences: `how often a zone is lost`.
    pub what: String,
    pub unit: GuessUnit,
    #[serde(flatten)]
    pub range: Between,
    /// Names its random stream. It owes nothing to a setting, or to the number of an event.
    pub stream: u64,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum GuessUnit {
    Seconds,
    /// Between two events, so that more is rarer.
    SecondsBetween,
    Share,
    Number,
    /// `usual` in half of the runs, and otherwise any larger whole number in the range.
    Count,
}

/// `least <= usual <= most`. They are positive, except in a `Count`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Between {
    pub least: f64,
    pub usual: f64,
    pub most: f64,
}

/// Where a guess is in a config.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    /// The `item` of each event that has it.
    pub events: Vec<usize>,
    /// Its key, without the event's number or the distribution's parameter: `events.lasts`.
    pub name: &'static str,
    /// Which step of a hazard, or 1 for the `max` of a uniform distribution.
    pub nth: usize,
}

/// The runs with the lowest, the middle and the highest values of a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Third {
    Low,
    Middle,
    High,
}

impl Guess {
    /// The value that this share of the draws is below. It is rounded, so that the last bit of a
    /// platform's maths hardly ever shows.
    pub fn quantile(&self, share: f64) -> f64 {
        let Between { least, usual, most } = self.range;
        let (end, way) =
            if share < 0.5 { (least, 1.0 - 2.0 * share) } else { (most, 2.0 * share - 1.0) };
        let steps = match self.unit {
            GuessUnit::Count => return (usual + way * (end - usual)).ceil(),
            GuessUnit::Seconds | GuessUnit::SecondsBetween => 1e3,
            GuessUnit::Share | GuessUnit::Number => 1e9,
        };
        ((usual * (end / usual).powf(way) * steps).round() / steps).clamp(least, most)
    }

    /// The least and the most that it is in these runs.
    pub fn ends(&self, third: Third) -> [f64; 2] {
        let start = f64::from(third as u8);
        [start, start + 1.0].map(|thirds| self.quantile(thirds / 3.0))
    }
}
