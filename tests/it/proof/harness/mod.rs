//! Builds scenarios, runs the program on them, and reads what it writes.

mod results;
mod scenario;
mod trace;

use std::ops::RangeInclusive;

pub use results::{Estimate, Figures, Results};
pub use scenario::{Scenario, millis};
pub use trace::{Row, Trace, status};

pub type Millis = u64;

pub const SECOND: Millis = 1_000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;

#[track_caller]
pub fn assert_seconds(time: Millis, range: RangeInclusive<u64>) {
    let (least, most) = (range.start() * SECOND, range.end() * SECOND);
    assert!((least..=most).contains(&time), "{time} ms is outside {range:?} s");
}

/// Allows for the digits that a table leaves out.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() < 1e-6, "{actual} is not {expected}");
}
