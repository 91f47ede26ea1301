//! Numbers as people read them, and users' text made harmless.

pub(crate) use crate::input::count;
use crate::input::{printable, yaml};
use crate::scenario::{KeyChange, limits, short_key};

/// A length of time, to about three digits: `0.25s`, `4.2s`, `45s`, `2m 10s`, `3h 5m`, `30d`.
pub(crate) fn duration(seconds: f64) -> String {
    const UNITS: [(u64, &str); 4] = [(86_400, "d"), (3_600, "h"), (60, "m"), (1, "s")];
    match seconds {
        0.0 => return "0s".to_owned(),
        ..0.0 => return format!("-{}", duration(-seconds)),

        ..59.5 => return format!("{}s", significant(seconds, 2)),
        _ => {}
    }
    let in_units = |pair: &[(u64, &str)]| {
        let ((large, large_name), (small, small_name)) = (pair[0], pair[1]);
        let rounded = ((seconds / small as f64).round() as u64).saturating_mul(small);
        let fits =
            seconds >= large as f64 - 0.5 || (large > 3_600 && seconds >= large as f64 - 30.0);
        fits.then(|| match (rounded / large, rounded % large / small) {
            (whole, 0) => format!("{whole}{large_name}"),
            (whole, rest) => format!("{whole}{large_name} {rest}{small_name}"),
        })
    };
    UNITS.windows(2).find_map(in_units).unwrap_or_default()
}

/// Seconds since a midnight, as a clock shows them: `09:05:07`.
pub(crate) fn time_of_day(seconds: f64) -> String {
    let seconds = seconds as u64;
    format!("{:02}:{:02}:{:02}", seconds / 3_600 % 24, seconds / 60 % 60, seconds % 60)
}

/// A share to two digits from the nearer end, so that only 0 is `0%` and only 1 is `100%`:
/// `0.0038%`, `5.2%`, `37%`, `99.9959%`.
pub(crate) fn percent(share: f64) -> String {
    let from_end = 100.0 * share.abs().min((1.0 - share).abs());
    format!("{}%", trimmed(100.0 * share, decimals(from_end, 2)))
}

/// One amount against another, such as a budget or a bill, which it may exceed: `0.4%`, `37%`, `1,250%`.
pub(crate) fn ratio(share: f64) -> String {
    let whole = count((100.0 * share).round() as u64);
    if share < 0.1 { percent(share) } else { format!("{whole}%") }
}

/// A quantity to three digits, or whole if it has more: `0.0421`, `12.5`, `8,640`.
pub(crate) fn number(value: f64) -> String {
    match value {
        ..0.0 => format!("-{}", number(-value)),
        999.5.. => count(value.round() as u64),
        _ => significant(value.abs(), 3),
    }
}

/// A change: `+2m 10s`, `-0.02%`.
pub(crate) fn signed(change: f64, write: fn(f64) -> String) -> String {
    match write(change.abs()) {
        size if size == write(0.0) => size,
        size => format!("{}{size}", if change < 0.0 { '-' } else { '+' }),
    }
}

pub(crate) fn is_no_limit(key: &str, value: &str) -> bool {
    value == "0" && ["max_creating", "max_deleting"].contains(&&*short_key(key))
}

/// A key's value, from the way that a scenario writes it: `about 45s`, `0 (no limit)`.
pub(crate) fn setting(key: &str, value: &str) -> String {
    let median = || {
        let value = yaml::documents::<serde_json::Value>(value, limits::VALUES).ok()?.pop()?;
        Some(format!("about {}", value["lognormal"]["median"].as_str()?))
    };
    match is_no_limit(key, value) {
        true => "0 (no limit)".to_owned(),
        false => median().unwrap_or(value.to_owned()),
    }
}

/// `size from 9 to 11`.
pub(crate) fn edit(KeyChange { key, before, after }: &KeyChange) -> String {
    let written = [before, after].map(|it| it.as_deref().unwrap_or("unset"));
    let [before, after] = match written.map(|it| setting(key, it)) {
        [before, after] if before == after => written.map(str::to_owned),
        in_words => in_words,
    };
    format!("{key} from {before} to {after}")
}

/// `max_unavailable=1 max_creating=0 (no limit)`.
pub(crate) fn assigned(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> String {
    let pair = |key: &str, value: &str| format!("{key}={}", setting(key, value));
    Vec::from_iter(pairs.into_iter().map(|(key, it)| pair(key.as_ref(), it.as_ref()))).join(" ")
}

/// `1 run`, `1,000 runs`.
pub(crate) fn counted(how_many: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed(items: &[String]) -> String {
    match items {
        [rest @ .., last] if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `3 zones`, or `3 one-zone groups`.
pub(crate) fn zones(number: usize, per_zone: bool) -> String {
    counted(number as u64, if per_zone { "one-zone group" } else { "zone" })
}

/// Text for a CSV cell, on one line, that a spreadsheet will not take for a formula.
pub(crate) fn cell(text: &str) -> String {
    let line = printable(text);
    let is_formula = line.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula && !line.parse().is_ok_and(f64::is_finite) { format!("'{line}") } else { line }
}

fn significant(value: f64, digits: i32) -> String {
    trimmed(value, decimals(value, digits))
}

/// How many decimals show this many significant digits.
fn decimals(value: f64, digits: i32) -> usize {
    if value > 0.0 { (digits - 1 - value.log10().floor() as i32).clamp(0, 12) as usize } else { 0 }
}

fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_round_into_the_next_unit() {
        let seconds = [0.0, 0.0042, 0.25, 0.9999, 4.24, 59.4, 59.6, 130.0, 3599.7, 11_100.0];
        let written =
            ["0s", "0.0042s", "0.25s", "1s", "4.2s", "59s", "1m", "2m 10s", "1h", "3h 5m"];
        assert_eq!(seconds.map(duration), written);
        assert_eq!([86_390.0, 2_592_000.0, -90.0].map(duration), ["1d", "30d", "-1m 30s"]);
    }

    #[test]
    fn only_none_and_all_are_0_and_100_percent() {
        let shares = [0.0, 0.000_038, 0.052, 0.371, 0.999, 0.999_958_7, 0.999_999_999_6, 1.0];
        let written = ["0%", "0.0038%", "5.2%", "37%", "99.9%", "99.9959%", "99.99999996%", "100%"];
        assert_eq!(shares.map(percent), written);
    }

    #[test]
    fn a_ratio_near_one_needs_no_more_digits() {
        let ratios = [0.004, 0.999_977, 1.000_000_96, 12.5].map(ratio);
        assert_eq!(ratios, ["0.4%", "100%", "100%", "1,250%"]);
    }

    #[test]
    fn numbers_and_counts() {
        assert_eq!(
            [0.0, 0.042_14, 12.46, 100.0, 8640.4].map(number),
            ["0", "0.0421", "12.5", "100", "8,640"]
        );
        assert_eq!([0, 999, 100_000, 1_002_030].map(count), ["0", "999", "100,000", "1,002,030"]);
        assert_eq!([counted(1, "run"), counted(1000, "VM")], ["1 run", "1,000 VMs"]);
    }

    #[test]
    fn users_text_stays_text() {
        assert_eq!(printable("магазин\u{1b}[2J\n\u{202e}"), "магазин [2J  ");
        assert_eq!(["=1+1", " @x", "-2+3", "\t=1"].map(cell), ["'=1+1", "' @x", "'-2+3", "' =1"]);
        assert_eq!(["-2.5", "5s"].map(cell), ["-2.5", "5s"]);
    }
}
