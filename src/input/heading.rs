//! The names of columns.

use csv::StringRecord;

use super::duration::unit;
use super::rates::multiplier;
use crate::model::Millis;

/// A wanted column.
pub(crate) struct Heading {
    /// In lower case, the usual one first. A file may add a unit: `time_s`, `Time (h)`.
    pub names: &'static [&'static str],
    pub need: Requirement,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Requirement {
    Required,
    Optional,
    /// Optional, and found only by its name, never by its position.
    OnlyByName,
}

/// When a row's demand or fault begins. The names that may hold only the day come last.
pub(crate) const TIME: Heading = Heading {
    names: &[
        "time",
        "timestamp",
        "datetime",
        "at",
        "event_time",
        "when",
        "start",
        "start_time",
        "started",
        "started_at",
        "time_of_day",
        "время",
        "время_начала",
        "начало",
        "дата_и_время",
        "дата_время",
        "date",
        "start_date",
        "дата",
        "дата_начала",
    ],
    need: Requirement::Required,
};

/// Where a heading's column is.
#[derive(Clone, Copy)]
pub(super) struct ColumnMatch {
    pub index: usize,
    pub unit: Option<Millis>,
    /// The column of days, if this one has times of day.
    pub date: Option<usize>,
}

impl ColumnMatch {
    pub fn cell(self, record: &StringRecord) -> Box<str> {
        let cell = record.get(self.index).unwrap_or_default();
        match self.date.and_then(|index| record.get(index)) {
            Some(date) if !cell.is_empty() && super::Date::parse(cell).is_none() => {
                format!("{date} {cell}").into()
            }
            _ => cell.into(),
        }
    }
}

impl Heading {
    /// The columns that match, by the first of its names that matches any.
    pub(super) fn columns_in(&self, header: &StringRecord) -> Vec<ColumnMatch> {
        let cells: Vec<_> = header.iter().map(split_unit).collect();
        let named = |wanted: &&str| -> Vec<ColumnMatch> {
            let same =
                cells.iter().enumerate().filter(|(_, (name, _))| *name == wanted.replace('_', ""));
            same.map(|(index, &(_, unit))| ColumnMatch { index, unit, date: None }).collect()
        };
        self.names.iter().map(named).find(|found| !found.is_empty()).unwrap_or_default()
    }
}

pub(super) fn names_day(header: &str) -> bool {
    const NAMES: [&str; 7] =
        ["date", "day", "startdate", "eventdate", "дата", "день", "датаначала"];
    NAMES.contains(&words(header).concat().as_str())
}

/// Whether the column holds only comments, so that it is safe to ignore.
pub(super) fn names_remark(header: &str) -> bool {
    const NAMES: [&str; 10] = [
        "note",
        "notes",
        "comment",
        "comments",
        "description",
        "ticket",
        "комментарий",
        "примечание",
        "описание",
        "тикет",
    ];
    NAMES.contains(&words(header).concat().as_str())
}

/// A header's letters and digits in lower case up to any multiplier, and its unit of time.
pub(super) fn split_unit(header: &str) -> (String, Option<Millis>) {
    let mut words = words(header);
    if words.pop_if(|word| word == "rpm" || word == "qpm").is_some() {
        words.push("min".to_owned());
    }
    let unit = words.last().and_then(|word| unit(word));
    words.pop_if(|_| unit.is_some());
    if let Some(index @ 1..) = words.iter().position(|word| multiplier(word) > 1.0) {
        words.truncate(index);
    }
    (words.concat(), unit)
}

/// In lower case, and without a time zone such as `UTC+3`: it moves all the rows alike.
fn words(header: &str) -> Vec<String> {
    const ZONES: [&str; 7] = ["utc", "gmt", "msk", "local", "moscow", "мск", "местное"];
    let mut in_zone = false;
    let words = header.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_name = |word: &String| {
        in_zone = ZONES.contains(&word.as_str()) || (in_zone && word.parse::<u32>().is_ok());
        !in_zone
    };
    words.map(str::to_lowercase).filter(is_name).collect()
}
