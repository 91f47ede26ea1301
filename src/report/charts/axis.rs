//! Scales, and the round values to mark on them.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use crate::model::Millis;
use crate::model::time::{self, DAY, HOUR, MINUTE, SECOND};
use crate::report::sli::Sli;
use crate::report::words;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Seconds,
    /// Seconds either side of zero, written with their sign.
    Offset,
    /// Seconds since a midnight, written as a clock shows them.
    TimeOfDay,
    /// A share of the time down, written as the availability that it leaves.
    Unavailability,
    Share,
    /// A share either side of zero, written with its sign.
    ShareOffset,
    Count,
    Number,
}

/// Finite, with `low < high`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub unit: Unit,
    pub low: f64,
    pub high: f64,
    pub logarithmic: bool,
    /// A logarithmic scale has no zero, so zero gets a place apart.
    pub zero_apart: bool,
}

pub(super) type Tick = (f64, String);

impl Axis {
    pub fn between(unit: Unit, low: f64, high: f64) -> Self {
        let high = if high > low { high } else { low + low.abs().max(1.0) };
        Self { unit, low, high, logarithmic: false, zero_apart: false }
    }

    /// A linear scale with a little room beyond the values, except below a least value of zero.
    pub fn linear(unit: Unit, values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = extent(values).unwrap_or((0.0, 1.0));
        let room = if high > low { (high - low) * 0.06 } else { high.abs() * 0.06 };
        Self::between(unit, if low == 0.0 { 0.0 } else { low - room }, high + room)
    }

    /// A logarithmic scale, from the round value below the positive values to the one above.
    pub fn logarithmic(unit: Unit, values: &[f64]) -> Self {
        let positive = values.iter().copied().filter(|&value| value > 0.0);
        let usual = if unit == Unit::Seconds { (15.0, 400.0) } else { (2e-4, 5e-3) };
        let (least, most) = extent(positive).unwrap_or(usual);
        let rungs = unit.ladder(true);
        let low = rungs.iter().copied().rfind(|&rung| rung < least * 0.95).unwrap_or(least / 2.0);
        let high = rungs.iter().copied().find(|&rung| rung > most * 1.05).unwrap_or(most);
        Self { unit, low, high, logarithmic: true, zero_apart: values.contains(&0.0) }
    }

    /// From 0 at `low` to 1 at `high`.
    pub fn share(&self, value: f64) -> f64 {
        let value = value.clamp(self.low, self.high);
        if self.logarithmic {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    pub fn value(&self, share: f64) -> f64 {
        if self.logarithmic {
            self.low * (self.high / self.low).powf(share)
        } else {
            self.low + (self.high - self.low) * share
        }
    }

    pub fn ticks(&self, most: usize) -> Vec<Tick> {
        let values = if self.logarithmic { self.rungs(most) } else { self.steps(most) };
        values.into_iter().map(|value| (value, self.unit.label(value))).collect()
    }

    fn rungs(&self, most: usize) -> Vec<f64> {
        let [fine, coarse] = [true, false].map(|fine| {
            let mut rungs = self.unit.ladder(fine);
            rungs.retain(|rung| (self.low..=self.high).contains(rung));
            rungs
        });
        let rungs = if fine.len() <= most || coarse.len() < 2 { fine } else { coarse };
        rungs.iter().copied().step_by(rungs.len().div_ceil(most).max(1)).collect()
    }

    fn steps(&self, most: usize) -> Vec<f64> {
        if !matches!(self.unit, Unit::Seconds | Unit::Offset | Unit::TimeOfDay) {
            let mut values = RangedCoordf64::from(self.low..self.high).key_points(most);
            values.retain(|value| self.unit != Unit::Count || (value - value.round()).abs() < 1e-6);
            return values;
        }
        let multiples =
            |step: f64| (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let mut steps = ROUND_DURATIONS.into_iter().map(time::seconds);
        let step = steps.find(|&step| multiples(step).nth(most).is_none()).unwrap_or(self.high);
        multiples(step).map(|multiple| multiple as f64 * step).collect()
    }
}

#[rustfmt::skip]
const ROUND_DURATIONS: [Millis; 36] = [
    1, 2, 5, 10, 20, 50, 100, 200, 500,
    SECOND, 2 * SECOND, 5 * SECOND, 10 * SECOND, 30 * SECOND,
    MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE,
    HOUR, 2 * HOUR, 6 * HOUR, 12 * HOUR,
    DAY, 2 * DAY, 5 * DAY, 10 * DAY, 20 * DAY, 50 * DAY, 100 * DAY, 200 * DAY, 500 * DAY,
    1_000 * DAY, 2_000 * DAY, 5_000 * DAY, 10_000 * DAY,
];

#[rustfmt::skip]
const ROUNDEST_DURATIONS: [Millis; 13] = [
    1, 10, 100, SECOND, 10 * SECOND, MINUTE, 10 * MINUTE, HOUR, 6 * HOUR,
    DAY, 10 * DAY, 100 * DAY, 1_000 * DAY,
];

impl Unit {
    pub fn of(sli: Sli) -> Self {
        sli.pick(Self::Seconds, Self::Share)
    }

    pub fn of_change(sli: Sli) -> Self {
        sli.pick(Self::Offset, Self::ShareOffset)
    }

    /// Round values for a logarithmic scale, ascending.
    fn ladder(self, fine: bool) -> Vec<f64> {
        if self == Self::Seconds {
            let durations: &[Millis] = if fine { &ROUND_DURATIONS } else { &ROUNDEST_DURATIONS };
            return durations.iter().copied().map(time::seconds).collect();
        }
        let digits: &[f64] = if fine { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decade = |power: u32| digits.iter().map(move |digit| digit / 10_u64.pow(power) as f64);
        (1..=12).rev().flat_map(decade).chain([1.0]).collect()
    }

    fn label(self, value: f64) -> String {
        let duration = || match value.abs() {
            short @ ..1.0 => words::duration(short),
            long => time::exact((long * SECOND as f64).round() as Millis),
        };
        match self {
            Self::Seconds | Self::Offset if value < 0.0 => format!("−{}", duration()),
            Self::Offset if value > 0.0 => format!("+{}", duration()),
            Self::Seconds | Self::Offset => duration(),
            Self::TimeOfDay => {
                let clock = words::time_of_day(value);
                clock.strip_suffix(":00").unwrap_or(&clock).to_owned()
            }
            Self::Unavailability => format!("{}%", decimal(100.0 * (1.0 - value))),
            Self::ShareOffset if value < 0.0 => format!("−{}%", decimal(-100.0 * value)),
            Self::ShareOffset if value > 0.0 => format!("+{}%", decimal(100.0 * value)),
            Self::Share | Self::ShareOffset => format!("{}%", decimal(100.0 * value)),
            Self::Count | Self::Number => decimal(value),
        }
    }
}

/// A round value, without the noise of binary fractions.
fn decimal(value: f64) -> String {
    if value.abs() >= 1e15 {
        return format!("{value:.2e}");
    }
    let scale = if value.abs() < 1e3 { 1e10 } else { 1e3 };
    let digits = ((value * scale).round() / scale + 0.0).to_string();
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    whole.parse().map_or(whole.to_owned(), words::count) + fraction
}

fn extent(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, most: usize) -> Vec<String> {
        axis.ticks(most).into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn each_further_nine_is_an_equal_step() {
        let axis = Axis::logarithmic(Unit::Unavailability, &[1e-2, 1e-4]);
        let [two, three, four] = [1e-2, 1e-3, 1e-4].map(|share| axis.share(share));
        assert!(two - three > 0.3 && ((two - three) - (three - four)).abs() < 1e-12);
        assert_eq!(labels(axis, 4), ["99.99%", "99.9%", "99%"]);
    }

    #[test]
    fn time_is_marked_as_a_clock_would() {
        let axis = Axis::between(Unit::Offset, -2_000.0, 5_500.0);
        assert_eq!(labels(axis, 6), ["−30m", "0s", "+30m", "+1h", "+1h 30m"]);
    }

    #[test]
    fn thousands_are_marked_with_or_without_a_fraction() {
        assert_eq!([20_346.5, 20_347.0, -0.5].map(decimal), ["20,346.5", "20,347", "-0.5"]);
    }

    #[test]
    fn vms_are_counted_whole() {
        assert_eq!(labels(Axis::linear(Unit::Count, [0.0, 2.0]), 8), ["0", "1", "2"]);
    }
}
