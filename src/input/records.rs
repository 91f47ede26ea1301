//! A table's text as records, and what a record or a cell looks like.

use csv::StringRecord;

use super::{Date, duration};

/// The records that are not empty.
pub(super) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Text in memory, with rows of any length, gives the reader no cause to fail.
    let all = reader.from_reader(text.as_bytes()).into_records().flatten();
    all.filter(|record| width(record) > 0)
}

/// Where the record begins in the text, or the empty lines before it do.
pub(super) fn start(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}

/// The number of cells, without the empty ones at the end.
pub(super) fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.is_empty()).count()
}

pub(super) fn is_comment(record: &StringRecord) -> bool {
    record[0].starts_with("# ") || record[0].starts_with("```")
}

/// Whether it is labelled as the row of sums that a spreadsheet puts under a table.
pub(super) fn is_total(record: &StringRecord) -> bool {
    const LABELS: [&str; 9] =
        ["total", "totals", "grand total", "sum", "итого", "итог", "общий итог", "всего", "сумма"];
    let label = record.iter().find(|cell| !cell.is_empty()).unwrap_or_default().to_lowercase();
    LABELS.contains(&label.trim_end_matches(':'))
}

/// Whether the cell could be a moment or a length of time.
pub(super) fn is_time(cell: &str) -> bool {
    Date::parse(cell).is_some()
        || duration(cell).is_ok()
        || (!cell.is_empty() && cell.chars().all(|c| c.is_ascii_digit() || ".,:".contains(c)))
}

/// The offset of a quote that takes other rows into its cell, which the CSV reader allows in
/// silence. A cell may have several lines if it is closed properly and none of them `is_row`.
pub(super) fn stray_quote(
    text: &str,
    delimiter: u8,
    is_row: impl Fn(&str) -> bool,
) -> Option<usize> {
    let ends = [char::from(delimiter), '\r', '\n'];
    let mut quotes = text.match_indices('"').map(|(at, _)| at).peekable();
    while let Some(open) = quotes.next() {
        let before = text[..open].trim_start_matches('\u{feff}');
        if !before.is_empty() && !before.ends_with(ends) {
            continue;
        }
        let close = loop {
            let Some(at) = quotes.next() else { return Some(open) };
            if quotes.next_if_eq(&(at + 1)).is_none() {
                break at;
            }
        };
        let after = text[close + 1..].trim_start_matches(' ');
        let is_closed = after.is_empty() || after.starts_with(ends);
        let mut further = text[open..close].split(['\r', '\n']).skip(1);
        if further.any(|line| !is_closed || is_row(line)) {
            return Some(open);
        }
    }
    None
}
