//! Durations as people type them.

use crate::model::Millis;

/// Reads `90s`, `1.5h`, `1h 30m` or `2 days`. An error continues a sentence about the text.
pub(crate) fn duration(text: &str) -> Result<Millis, &'static str> {
    if text.starts_with('-') {
        return Err("is negative");
    }
    match text.parse::<f64>() {
        Ok(0.0) => return Ok(0),
        Ok(number) if number.is_finite() => return Err("has no unit: add ms, s, m, h or d"),
        _ => {}
    }
    if text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M") {
        return Err("is ambiguous, as M could be minutes or months: write m for minutes, or days");
    }
    if text.contains(',') {
        return Err("has a comma: write a decimal point, as in 1.5h");
    }
    // The library panics on a sum that just overflows, which takes more digits than these.
    if text.matches(|c: char| c.is_ascii_digit()).count() > 16 {
        return Err("has too many digits");
    }
    match humantime::parse_duration(&text.to_lowercase()) {
        Ok(duration) if duration.subsec_nanos() % 1_000_000 != 0 => Err("is finer than 1ms"),
        Ok(duration) => Ok(duration.as_millis().try_into().unwrap_or(Millis::MAX)),
        Err(humantime::DurationError::NumberOverflow) => Err("has too many digits"),
        Err(_) => Err("is not a duration"),
    }
}
