//! The times of a cron line within a run, as crontab reads it.

use jiff::civil::{Date, date};

use super::limits;
use crate::input::{count, quoted};
use crate::model::Millis;
use crate::model::time::{DAY, HOUR, MINUTE};

/// A Monday, and the first day of a year that is not a leap year.
const START: Date = date(2018, 1, 1);

/// Each field's name, its least and greatest values, and the names of its values from the least.
const FIELDS: [(&str, [u64; 2], &str); 5] = [
    ("minute", [0, 59], ""),
    ("hour", [0, 23], ""),
    ("day", [1, 31], ""),
    ("month", [1, 12], "jan feb mar apr may jun jul aug sep oct nov dec"),
    ("weekday", [0, 7], "sun mon tue wed thu fri sat"),
];

pub(super) fn times(line: &str, duration: Millis) -> Result<Vec<Millis>, String> {
    let refuse = |problem: String| {
        format!(
            "{} is not a cron line ({problem}); expected minute, hour, day, month and weekday, as \
             in \"0 14 * * MON-FRI\"",
            quoted(line)
        )
    };
    let written: Vec<_> = spelt_out(line.trim()).split_whitespace().collect();
    if written.len() != FIELDS.len() {
        return Err(refuse("it does not have five fields".to_owned()));
    }
    let read = |index: usize| {
        let (name, range @ [least, most], names) = FIELDS[index];
        let values = field(written[index], range, names);
        values.ok_or_else(|| refuse(format!("the {name} goes from {least} to {most}")))
    };
    let [minutes, hours, days, months, weekdays] =
        [read(0)?, read(1)?, read(2)?, read(3)?, read(4)?];
    let needs_both = written[2].starts_with('*') || written[4].starts_with('*');
    let is_due = |date: Date| {
        let by_day = days.contains(&(date.day() as u64));
        let weekday = date.weekday().to_sunday_zero_offset() as u64;
        let by_weekday = weekdays.iter().any(|it| it % 7 == weekday);
        let is_day = if needs_both { by_day && by_weekday } else { by_day || by_weekday };
        is_day && months.contains(&(date.month() as u64))
    };
    let in_a_day =
        hours.iter().flat_map(|hour| minutes.iter().map(move |it| hour * HOUR + it * MINUTE));
    let dates = std::iter::successors(Some(START), |date| date.tomorrow().ok());
    let due = (0..duration.div_ceil(DAY)).zip(dates).filter(|&(_, date)| is_due(date));
    let times = due.flat_map(|(day, _)| in_a_day.clone().map(move |time| day * DAY + time));
    let times: Vec<_> =
        times.take_while(|time| *time < duration).take(limits::CRON_TIMES + 1).collect();
    if times.len() > limits::CRON_TIMES {
        let limit = count(limits::CRON_TIMES as u64);
        return Err(format!("it has over {limit} times in a run, the limit; use `every`"));
    }
    Ok(times)
}

fn spelt_out(line: &str) -> &str {
    match line {
        "@hourly" => "0 * * * *",
        "@daily" => "0 0 * * *",
        "@weekly" => "0 0 * * 0",
        "@monthly" => "0 0 1 * *",
        "@yearly" => "0 0 1 1 *",
        _ => line,
    }
}

/// The values of a list such as `1,10-20/5`, ascending.
fn field(text: &str, [least, most]: [u64; 2], names: &str) -> Option<Vec<u64>> {
    let value = |word: &str| {
        let named =
            (least..).zip(names.split_whitespace()).find(|it| it.1.eq_ignore_ascii_case(word));
        named.map(|it| it.0).or(word.parse().ok()).filter(|it| (least..=most).contains(it))
    };
    let mut values = Vec::new();
    for item in text.split(',') {
        let (range, step) = item.split_once('/').unwrap_or((item, "1"));
        let (first, last) = match range.split_once('-') {
            _ if range == "*" => (least, most),
            // A week may end on Sunday as well as begin on it.
            Some((first, last)) if most == 7 && last.eq_ignore_ascii_case("sun") => {
                value(first).map(|first| (first, if first == 0 { 0 } else { 7 }))?
            }
            Some((first, last)) => (value(first)?, value(last)?),
            None => (value(range)?, if item == range { value(range)? } else { most }),
        };
        let step = step.parse().ok().filter(|&step| step > 0 && first <= last)?;
        values.extend((first..=last).step_by(step));
    }
    values.sort_unstable();
    values.dedup();
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_starts_on_a_monday_and_weekdays_are_numbered_as_in_crontab() {
        let weekdays = [0, 1, 2, 3, 4, 7].map(|day| day * DAY + 14 * HOUR);
        for line in ["0 14 * * MON-FRI", "0 14 * * 1-5", " 0  14 * * mon-fri "] {
            assert_eq!(times(line, 8 * DAY).unwrap(), weekdays, "{line}");
        }
        for line in ["0 0 * * 0", "0 0 * * 7", "0 0 * * SUN-SUN", "@weekly"] {
            assert_eq!(times(line, 7 * DAY).unwrap(), [6 * DAY], "{line}");
        }
        assert_eq!(times("0 0 1 * *", 59 * DAY).unwrap(), [0, 31 * DAY]);
    }

    #[test]
    fn lists_and_steps_combine_and_either_kind_of_day_will_do() {
        let minutes = [0, 20, 40, 45].map(|minute| 9 * HOUR + minute * MINUTE);
        assert_eq!(times("*/20,45 9-17/12 * jan *", DAY).unwrap(), minutes);
        assert_eq!(times("0 0 3 * SAT-SUN", 8 * DAY).unwrap(), [2 * DAY, 5 * DAY, 6 * DAY]);
        assert_eq!(times("0 0 */2 * MON", 15 * DAY).unwrap(), [0, 14 * DAY]);
    }

    #[test]
    fn a_line_that_never_comes_has_no_times_and_a_bad_one_is_refused() {
        assert_eq!(times("0 0 30 2 *", 3_650 * DAY).unwrap(), [0; 0]);
        for line in
            ["0 25 * * *", "*/0 * * * *", "0 9-5 * * *", "14:00", "0 0 14 * * MON", "0 14 * * ПН"]
        {
            assert!(times(line, DAY).unwrap_err().contains("is not a cron line"), "{line}");
        }
        assert!(times("* * * * *", 3_650 * DAY).unwrap_err().contains("100,000"));
    }
}
