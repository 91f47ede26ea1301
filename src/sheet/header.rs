//! Finds a table's delimiter, its header and the wanted columns.

use csv::StringRecord;

use super::duration::unit;
use super::{Date, duration, quoted};
use crate::model::Millis;

/// Commas come last, as they also turn up inside the cells of the others.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// How far down a header is looked for, past titles and notes.
const TOP_ROWS: usize = 30;

/// A wanted column.
pub(crate) struct Heading {
    /// In lower case, the usual one first. A file may add a unit: `time_s`, `Time (h)`.
    pub names: &'static [&'static str],
    pub required: bool,
}

pub(super) struct Layout {
    pub delimiter: u8,
    /// How many records come before the first row.
    pub skip: usize,
    pub width: usize,
    /// For each heading.
    pub columns: Vec<Option<Found>>,
    /// The header's cells that name none of the headings, with their places.
    pub strangers: Vec<(usize, String)>,
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub index: usize,
    pub unit: Option<Millis>,
    /// The column `date`, if this one is `time`.
    pub date: Option<usize>,
}

/// The records that are neither empty nor comments.
pub(super) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Text in memory, with rows of any length, gives the reader no cause to fail.
    let all = reader.from_reader(text.as_bytes()).into_records().flatten();
    let is_comment = |cell: &str| cell.starts_with("# ") || cell.starts_with("```");
    all.filter(move |record| width(record) > 0 && !is_comment(&record[0]))
}

/// Whether it is the row of sums that a spreadsheet puts under a table.
pub(super) fn is_total(record: &StringRecord) -> bool {
    let label = record.iter().find(|cell| !cell.is_empty()).unwrap_or_default().to_lowercase();
    ["total", "grand total", "sum", "итого", "всего"].contains(&label.trim_end_matches(':'))
}

/// The number of cells, without the empty ones at the end.
pub(super) fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.is_empty()).count()
}

fn top(text: &str) -> impl Iterator<Item = (u8, usize, StringRecord)> {
    let head = &text[..text.floor_char_boundary(1 << 16)];
    DELIMITERS.into_iter().flat_map(move |delimiter| {
        let rows = records(head, delimiter).take(TOP_ROWS).enumerate();
        rows.map(move |(row, record)| (delimiter, row, record))
    })
}

impl Layout {
    pub fn find(text: &str, headings: &[Heading]) -> Result<Self, String> {
        let by_position = || Self::by_position(text, headings).map(Ok);
        Self::by_name(text, headings).or_else(by_position).unwrap_or_else(|| {
            let required = headings.iter().filter(|heading| heading.required);
            let names: Vec<_> = required.map(|heading| heading.names[0]).collect();
            let first = text.lines().find(|line| !line.trim().is_empty());
            let found = first
                .map_or("it is empty".to_owned(), |line| format!("it begins {}", quoted(line)));
            Err(format!("expected a header with the columns {}, but {found}", names.join(", ")))
        })
    }

    /// The row that names most of the headings, if it names all the required ones.
    pub fn by_name(text: &str, headings: &[Heading]) -> Option<Result<Self, String>> {
        let candidates = top(text).filter_map(|(delimiter, row, record)| {
            let found: Vec<_> =
                headings.iter().map(|heading| heading.columns_in(&record)).collect();
            let complete =
                headings.iter().zip(&found).all(|(it, found)| !it.required || !found.is_empty());
            complete.then_some((delimiter, row, record, found))
        });
        let missing = |found: &[Vec<Found>]| found.iter().filter(|it| it.is_empty()).count();
        let (delimiter, row, record, found) =
            candidates.min_by_key(|(.., found)| missing(found))?;
        if let Some([first, second, ..]) = found.iter().map(Vec::as_slice).find(|it| it.len() > 1) {
            let [first, second] = [first, second].map(|it| quoted(&record[it.index]));
            return Some(Err(format!(
                "the columns {first} and {second} mean the same; remove one"
            )));
        }
        let columns = found.iter().map(|it| it.first().copied()).collect();
        let strangers = strangers(&record, headings);
        Some(Ok(Self { delimiter, skip: row + 1, width: record.len(), columns, strangers }))
    }

    /// For a table under other names, or none: one whose rows begin with a time and have only the
    /// wanted columns, in their order.
    fn by_position(text: &str, headings: &[Heading]) -> Option<Self> {
        let required = headings.iter().filter(|heading| heading.required).count();
        let is_time = |cell: &str| {
            Date::parse(cell).is_some()
                || duration(cell).is_ok()
                || cell.chars().all(|c| c.is_ascii_digit() || ".,:".contains(c))
        };
        let (delimiter, skip, _) = top(text).find(|(.., record)| {
            (required..=headings.len()).contains(&width(record))
                && !record[0].is_empty()
                && is_time(&record[0])
        })?;
        let above = skip.checked_sub(1).and_then(|row| records(text, delimiter).nth(row));
        let is_misplaced = |(index, heading): (usize, &Heading)| {
            above.iter().flat_map(|header| heading.columns_in(header)).any(|it| it.index != index)
        };
        if headings.iter().enumerate().any(is_misplaced) {
            return None;
        }
        let unit = |index| above.as_ref().and_then(|header| split_unit(header.get(index)?).1);
        let columns = (0..headings.len())
            .map(|index| Some(Found { index, unit: unit(index), date: None }))
            .collect();
        let strangers = above.map_or(Vec::new(), |header| strangers(&header, headings));
        Some(Self { delimiter, skip, width: headings.len(), columns, strangers })
    }
}

fn strangers(header: &StringRecord, headings: &[Heading]) -> Vec<(usize, String)> {
    let found = headings.iter().flat_map(|heading| heading.columns_in(header));
    let known: Vec<_> = found.flat_map(|it| [Some(it.index), it.date]).flatten().collect();
    let cells = header.iter().map(str::to_owned).enumerate();
    cells.filter(|(index, cell)| !cell.is_empty() && !known.contains(index)).collect()
}

impl Found {
    pub fn cell(self, record: &StringRecord) -> Box<str> {
        let cell = record.get(self.index).unwrap_or_default();
        match self.date.and_then(|index| record.get(index)) {
            Some(date) if cell.contains(':') && Date::parse(cell).is_none() => {
                format!("{date} {cell}").into()
            }
            _ => cell.into(),
        }
    }
}

impl Heading {
    /// The columns that have the most usual of its names that any has.
    fn columns_in(&self, header: &StringRecord) -> Vec<Found> {
        let cells: Vec<_> = header.iter().map(split_unit).collect();
        let named = |wanted: &&str| -> Vec<Found> {
            let same =
                cells.iter().enumerate().filter(|(_, (name, _))| *name == wanted.replace('_', ""));
            let date = cells.iter().position(|(name, _)| ["date", "дата"].contains(&name.as_str()));
            let date = date.filter(|_| ["time", "время"].contains(wanted));
            same.map(|(index, &(_, unit))| Found { index, unit, date }).collect()
        };
        self.names.iter().map(named).find(|found| !found.is_empty()).unwrap_or_default()
    }
}

/// A header's letters and digits in lower case, and the unit of time that it ends with.
fn split_unit(cell: &str) -> (String, Option<Millis>) {
    let cell = cell.to_lowercase();
    let mut words: Vec<&str> =
        cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.pop_if(|word| *word == "utc");
    if words.pop_if(|word| ["rpm", "qpm"].contains(word)).is_some() {
        words.push("min");
    }
    let unit = words.last().and_then(|word| unit(word));
    words.pop_if(|_| unit.is_some());
    (words.concat(), unit)
}
