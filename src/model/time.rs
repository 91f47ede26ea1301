//! Simulated time, in whole milliseconds so that every machine agrees on it.

/// A moment since the start of the run, or a length of time.
pub(crate) type Millis = u64;

pub(crate) const SECOND: Millis = 1_000;
pub(crate) const MINUTE: Millis = 60 * SECOND;
pub(crate) const HOUR: Millis = 60 * MINUTE;
pub(crate) const DAY: Millis = 24 * HOUR;

/// Later than any run ends.
pub(crate) const NEVER: Millis = Millis::MAX;

/// No duration, written or drawn, is longer, so sums of a few cannot overflow.
pub(crate) const LONGEST: Millis = 10_000 * DAY;

pub(crate) fn seconds(time: Millis) -> f64 {
    time as f64 / SECOND as f64
}

/// Writes a duration exactly, as a scenario would: `90d`, `1h 30m`, `2s 500ms`.
pub(crate) fn exact(time: Millis) -> String {
    let mut parts = Vec::new();
    let mut rest = time;
    for (unit, name) in [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s"), (1, "ms")] {
        if rest >= unit {
            parts.push(format!("{}{name}", rest / unit));
            rest %= unit;
        }
    }
    if parts.is_empty() { "0s".to_owned() } else { parts.join(" ") }
}
