//! Dates as logs and spreadsheets write them.

use jiff::civil::{self, Time};
use jiff::fmt::strtime::BrokenDownTime;

use crate::model::Millis;
use crate::model::time::{DAY, LONGEST};

/// A moment, in milliseconds since 1970. Whether `03/04/2026` is in March is left to `timeline`.
#[derive(Clone, Copy)]
pub(crate) struct Date {
    day_first: Option<i64>,
    month_first: Option<i64>,
    /// Seconds east of UTC.
    zone: Option<i32>,
}

impl Date {
    /// Reads `2026-03-04T09:00:00Z`, `04.03.2026, в 09:00`, `3/4/2026 9:00 AM` and the like.
    pub fn parse(text: &str) -> Option<Self> {
        let clock_at = text.find(':').map_or(text.len(), |colon| {
            text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()
        });
        let (day, clock) = text.split_at(clock_at);
        let (time, zone) = if clock.is_empty() { (Time::MIN, None) } else { self::clock(clock)? };
        let moment = |day: civil::Date| {
            let since = day.to_datetime(time).duration_since(civil::date(1970, 1, 1).into());
            since.as_millis() as i64 - i64::from(zone.unwrap_or(0)) * 1_000
        };
        let [day_first, month_first] = days(day)?.map(|day| day.map(moment));
        day_first.or(month_first).map(|_| Self { day_first, month_first, zone })
    }

    /// The time since midnight, on the clock that it was written by.
    pub fn time_of_day(self) -> Millis {
        let moment = self.day_first.or(self.month_first).unwrap_or(0);
        (moment + i64::from(self.zone.unwrap_or(0)) * 1_000).rem_euclid(DAY as i64) as Millis
    }

    /// Whether it may stand for a whole day.
    pub(super) fn is_midnight(self) -> bool {
        self.day_first.or(self.month_first).is_some_and(|moment| moment % DAY as i64 == 0)
    }

    /// Takes a number for the time since 1970, if that puts it in this century. Without a unit it
    /// may be seconds or milliseconds.
    pub(super) fn of_unix_time(number: f64, unit: Option<Millis>) -> Option<Self> {
        let moments = unit.map_or([1_000, 1], |unit| [unit; 2]).map(|unit| number * unit as f64);
        let moment = moments.into_iter().find(|it| (1e12..4.1e12).contains(it))?;
        let moment = Some(moment.round() as i64);
        Some(Self { day_first: moment, month_first: moment, zone: Some(0) })
    }
}

/// The day that is meant if days come before months, and the one if they come after.
fn days(text: &str) -> Option<[Option<civil::Date>; 2]> {
    let text = text.trim_end_matches(|c: char| !c.is_ascii_digit());
    let parts = text.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let parts: Vec<&str> = parts.map(|part| english_month(part).unwrap_or(part)).collect();
    let [first, _, last] = parts[..] else { return None };
    let joined = parts.join(" ");
    let year = if last.len() == 2 { "%y" } else { "%Y" };
    let read = |order: &str| civil::Date::strptime(order.replace('Y', year), &joined).ok();
    let certain = if first.len() == 4 && first.starts_with(|c: char| c.is_ascii_digit()) {
        civil::Date::strptime("%Y %m %d", &joined).ok()
    } else if text.contains(char::is_alphabetic) {
        ["%d %b Y", "%d %B Y", "%b %d Y", "%B %d Y"].into_iter().find_map(read)
    } else if ![2, 4].contains(&last.len()) {
        None
    } else if text.contains('.') {
        read("%d %m Y")
    } else {
        return Some(["%d %m Y", "%m %d Y"].map(read));
    };
    Some([certain; 2])
}

/// `Mar` for `марта`, `Март` or `мар`.
fn english_month(word: &str) -> Option<&'static str> {
    const RUSSIAN: [&str; 12] =
        ["янв", "фев", "мар", "апр", "ма", "июн", "июл", "авг", "сен", "окт", "ноя", "дек"];
    const ENGLISH: [&str; 12] =
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
    let word = (!word.is_ascii()).then(|| word.to_lowercase())?;
    RUSSIAN.iter().position(|start| word.starts_with(start)).map(|month| ENGLISH[month])
}

pub(super) fn is_time_of_day(text: &str) -> bool {
    clock(text).is_some()
}

/// The time of day, and its zone in seconds east of UTC.
fn clock(text: &str) -> Option<(Time, Option<i32>)> {
    let text = text.replace(',', ".").replace(char::is_whitespace, "").to_uppercase();
    let formats = ["%I:%M:%S%.f%p", "%I:%M%p", "%H:%M:%S%.f", "%H:%M"];
    let (time, read) =
        formats.into_iter().find_map(|format| BrokenDownTime::parse_prefix(format, &text).ok())?;
    let zone = match text.get(read..)? {
        "" => None,
        "Z" | "UTC" | "GMT" => Some(0),
        "MSK" | "МСК" => Some(3 * 3_600),
        offset => {
            let offset = offset.trim_matches(char::is_alphabetic);
            let formats = ["%:z", "%z", "%:::z"].into_iter();
            Some(
                formats
                    .flat_map(|format| BrokenDownTime::parse(format, offset))
                    .next()?
                    .offset()?
                    .seconds(),
            )
        }
    };
    Some((time.to_time().ok()?, zone))
}

/// Each date's distance from the earliest. An error is an index, and the rest of a sentence.
pub(crate) fn timeline(dates: &[Date]) -> Result<Vec<Millis>, (usize, &'static str)> {
    if let Some(index) =
        dates.windows(2).position(|pair| pair[0].zone.is_some() != pair[1].zone.is_some())
    {
        return Err((
            index + 1,
            "cannot be compared with the one before: only one has a time zone",
        ));
    }
    let times = match (distances(dates, |it| it.day_first), distances(dates, |it| it.month_first)) {
        (Ok(day_first), Ok(month_first)) if day_first != month_first => {
            let index = dates.iter().position(|it| it.day_first != it.month_first).unwrap_or(0);
            return Err((
                index,
                "is ambiguous, as the day or the month could be first; write dates as 2026-03-04 \
                 or 04.03.2026",
            ));
        }
        (Ok(times), _) | (_, Ok(times)) => times,
        (Err(one), Err(other)) => {
            return Err((
                one.max(other),
                "has its day and month in another order than an earlier date",
            ));
        }
    };
    match times.iter().position(|&time| time > LONGEST) {
        Some(index) => Err((index, "is more than 27 years after the earliest date")),
        None => Ok(times),
    }
}

/// Fails with the index of the first date that cannot be read this way.
fn distances(dates: &[Date], reading: impl Fn(&Date) -> Option<i64>) -> Result<Vec<Millis>, usize> {
    let moments = dates.iter().enumerate().map(|(index, date)| reading(date).ok_or(index));
    let moments: Vec<i64> = moments.collect::<Result<_, _>>()?;
    let earliest = moments.iter().copied().min().unwrap_or(0);
    Ok(moments.iter().map(|moment| moment.abs_diff(earliest)).collect())
}
