//! Durations as people type them.

use crate::model::Millis;
use crate::model::time::{DAY, HOUR, MINUTE, SECOND};

const TOO_FINE: &str = "is finer than 1ms";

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
    // The library refuses a fraction that is not a whole number of seconds, as in `3.8955d`.
    let (amount, word) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    if let (Ok(amount), Some(unit)) = (amount.trim().parse::<f64>(), unit(word)) {
        let time = amount * unit as f64;
        return if time == 0.0 || time >= 1.0 { Ok(time.round() as Millis) } else { Err(TOO_FINE) };
    }
    // The library panics on a sum that just overflows, which takes more digits than these.
    if text.matches(|c: char| c.is_ascii_digit()).count() > 16 {
        return Err("has too many digits");
    }
    match humantime::parse_duration(&text.to_lowercase()) {
        Ok(duration) if duration.subsec_nanos() % 1_000_000 != 0 => Err(TOO_FINE),
        Ok(duration) => Ok(duration.as_millis().try_into().unwrap_or(Millis::MAX)),
        Err(humantime::DurationError::NumberOverflow) => Err("has too many digits"),
        Err(_) => Err("is not a duration"),
    }
}

/// The length of `h`, `Minutes` or `мин`.
pub(super) fn unit(word: &str) -> Option<Millis> {
    match word.to_lowercase().as_str() {
        "мс" => Some(1),
        "с" | "сек" | "секунд" | "секунда" | "секунды" | "секунду" | "секундах" => {
            Some(SECOND)
        }
        "мин" | "минут" | "минута" | "минуты" | "минуту" | "минутах" => {
            Some(MINUTE)
        }
        "ч" | "час" | "часа" | "часов" | "часы" | "часах" => Some(HOUR),
        "д" | "дн" | "день" | "дня" | "дней" | "дни" | "сут" | "сутки" | "суток" => {
            Some(DAY)
        }
        word if word.chars().all(char::is_alphabetic) => {
            let length = humantime::parse_duration(&format!("1{word}")).ok()?;
            Some(length.as_millis() as Millis).filter(|&length| length > 0)
        }
        _ => None,
    }
}
