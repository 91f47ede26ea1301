//! Input as people save and type it: CSV tables, YAML, dates, numbers and durations.

mod column;
mod dates;
mod duration;
mod header;
mod heading;
pub(crate) mod monitoring;
mod numbers;
mod rates;
mod records;
pub(crate) mod yaml;

use std::collections::BTreeSet;

use csv::StringRecord;

pub(crate) use column::{Column, is_blank};
pub(crate) use dates::{Date, timeline};
pub(crate) use duration::duration;
pub(crate) use heading::{Heading, Requirement, TIME};

use header::Layout;
use records::records;

const MOST_ROWS: usize = 1_000_000;
pub(crate) const MOST_SERIES: usize = 1_000;
const MOST_CELLS: usize = 10 * MOST_ROWS;

/// The wanted columns of a CSV file. Errors are whole messages, with the file's name and line.
pub(crate) struct Table<'a> {
    name: &'a str,
    text: &'a str,
    headings: &'a [Heading],
    layout: Layout,
    /// Where each row begins in the text.
    starts: Vec<usize>,
    /// For each column of the layout, a cell for each row.
    cells: Vec<Vec<Box<str>>>,
    /// The columns that have something in them and are not read.
    unread: BTreeSet<usize>,
}

impl<'a> Table<'a> {
    /// Whether the text has a header with these headings.
    pub fn has_header(text: &str, headings: &[Heading]) -> bool {
        Layout::by_name(text, headings).is_some()
    }

    /// The first heading is that of a time, or of a length of time.
    pub fn read(name: &'a str, text: &'a str, headings: &'a [Heading]) -> Result<Self, String> {
        Self::laid_out(name, text, headings, Layout::find(text, headings))
    }

    /// For a table with a header, a time and several other columns, whatever their names.
    pub fn read_wide(name: &'a str, text: &'a str) -> Option<Result<Self, String>> {
        Some(Self::laid_out(name, text, &[TIME], Layout::wide(text)?))
    }

    fn laid_out(
        name: &'a str,
        text: &'a str,
        headings: &'a [Heading],
        layout: Result<Layout, String>,
    ) -> Result<Self, String> {
        let layout = layout.map_err(|problem| format!("{name}: {problem}"))?;
        let (starts, cells) = (Vec::new(), vec![Vec::new(); layout.columns.len()]);
        let mut table = Self { name, text, headings, layout, starts, cells, unread: [].into() };
        table.refuse_stray_quote()?;
        let mut rows = records(text, table.layout.delimiter).skip(table.layout.skip).peekable();
        while let Some(record) = rows.next() {
            let is_aside = records::is_comment(&record)
                || (rows.peek().is_none_or(records::is_comment) && records::is_total(&record));
            if !is_aside || table.is_whole_row(&record) {
                table.add(&record)?;
            }
        }
        if table.starts.is_empty() {
            return Err(format!("{name}: there are no rows below the header"));
        }
        Ok(table)
    }

    fn refuse_stray_quote(&self) -> Result<(), String> {
        let Layout { delimiter, .. } = self.layout;
        let is_row = |line: &str| {
            self.layout.is_row(&line.split(char::from(delimiter)).map(str::trim).collect())
        };
        records::stray_quote(self.text, delimiter, is_row).map_or(Ok(()), |offset| {
            Err(format!(
                "{}: a quote (\") opens a cell and is not closed on this line, so the rows below \
                 would be lost; close it or remove it",
                self.place_of(offset)
            ))
        })
    }

    /// Tells a row whose first cell happens to be `# 12` or `Total` from a comment or a sum.
    fn is_whole_row(&self, record: &StringRecord) -> bool {
        let mut first_two = self.layout.columns.iter().flatten().take(2);
        self.layout.is_row(record) && first_two.all(|it| !it.cell(record).is_empty())
    }

    fn add(&mut self, record: &StringRecord) -> Result<(), String> {
        let row = self.starts.len();
        self.starts.push(records::start(record));
        let most = MOST_ROWS.min(MOST_CELLS / self.cells.len());
        if row == most {
            return Err(format!("{}: it is over the limit of {most} rows", self.name));
        }
        if self.layout.is_too_wide(record) {
            let problem =
                "the row has more cells than the header; quote any value that has a comma";
            return Err(format!("{}: {problem}", self.place(row)));
        }
        for (cells, found) in self.cells.iter_mut().zip(&self.layout.columns) {
            cells.push(found.map(|it| it.cell(record)).unwrap_or_default());
        }
        let filled = (0..record.len()).filter(|&index| !record[index].is_empty());
        self.unread.extend(filled.filter(|&index| !self.layout.reads(index)));
        Ok(())
    }

    /// The column under one of the headings that the table was read with.
    pub fn column(&self, heading: &Heading) -> Column<'_> {
        let index = self.headings.iter().position(|it| it.names == heading.names);
        Column { table: self, index: index.expect("the table was read with this heading") }
    }

    /// The columns of a wide table that hold numbers, with or without a unit.
    pub fn figures(&self) -> Vec<Column<'_>> {
        const SAMPLED_CELLS: usize = 30;
        let columns =
            (self.headings.len()..self.cells.len()).map(|index| Column { table: self, index });
        let is_figure =
            |cell: &str| numbers::is_numeric(rates::split(cell).0) && Date::parse(cell).is_none();
        // One bad cell must not hide a column.
        let holds_figures = |it: &Column| {
            let filled = it.cells().filter(|cell| !is_blank(cell)).take(SAMPLED_CELLS);
            let figures = filled.clone().filter(|cell| is_figure(cell)).count();
            figures > 0 && 2 * figures >= filled.count()
        };
        columns.filter(holds_figures).collect()
    }

    /// The header of a column that was taken for this heading by its place alone.
    pub fn guessed(&self, heading: &Heading) -> Option<&str> {
        let (header, found) =
            (&self.layout.header, self.layout.columns[self.column(heading).index]?);
        let is_strange = |cell: &&str| !cell.is_empty() && heading.columns_in(header).is_empty();
        header.get(found.index).filter(is_strange)
    }

    /// Warnings of the rows and columns that are not read and could matter. Those under the
    /// `harmless` headings cannot.
    pub fn left_out(&self, harmless: &[Heading]) -> Vec<String> {
        let Layout { header, delimiter, skip, .. } = &self.layout;
        let above = records(self.text, *delimiter).take(*skip);
        let mut rows = above.filter(|it| self.is_whole_row(it) && !records::is_comment(it));
        let mut warnings = Vec::from_iter(rows.next().map(|row| {
            let place = self.place_of(records::start(&row));
            format!("{place} looks like a row, but nothing above the header is read")
        }));
        let harmless: Vec<_> = harmless.iter().flat_map(|it| it.columns_in(header)).collect();
        let matters = |index: &&usize| {
            !header.get(**index).is_some_and(heading::names_remark)
                && harmless.iter().all(|it| it.index != **index)
        };
        let unread = self.unread.iter().filter(matters);
        let labels: Vec<_> = unread.map(|&index| self.layout.label(index)).collect();

        match &labels[..] {
            [] => {}
            [one] => warnings.push(format!("the column {one} is not read")),
            _ => warnings.push(format!("the columns {} are not read", listed(labels))),
        }
        warnings
    }

    fn place(&self, row: usize) -> String {
        self.place_of(self.starts[row])
    }

    fn place_of(&self, offset: usize) -> String {
        // A record's position is before the empty lines that precede it.
        let rest = self.text.get(offset..).unwrap_or_default().trim_start();
        let before = &self.text[..self.text.len() - rest.len()];
        let breaks = ['\n', '\r'].map(|end| before.matches(end).count());
        format!("{}:{}", self.name, breaks[0].max(breaks[1]) + 1)
    }
}

/// A count as a message shows it: `1,000`.
pub(crate) fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

/// Names with commas between them. A long list is cut short.
pub(crate) fn listed(mut names: Vec<String>) -> String {
    const MOST: usize = 20;
    if let more @ 1.. = names.len().saturating_sub(MOST) {
        names.splice(MOST.., [format!("and {more} more")]);
    }
    names.join(", ")
}

/// Users' text as a message shows it: in backticks, short, and harmless to a terminal.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String = text.chars().take(LONGEST).collect();
    let more = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{more}`", printable(&shown))
}

/// Text with the spaces and line ends that it seems to have. Pages and chats add no-break spaces.
pub(crate) fn plain(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    text.replace(['\u{a0}', '\u{202f}'], " ")
}

/// Users' text on one line, with a space for each character that would command a terminal, turn
/// the text around it, or be refused in YAML or XML.
pub(crate) fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_no_text = |c| matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    text.replace(|c: char| c.is_control() || reorders(c) || is_no_text(c), " ")
}

#[cfg(test)]
mod tests;
