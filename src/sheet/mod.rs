//! Input as people save and type it: CSV tables, YAML, dates, numbers and durations.

mod column;
mod dates;
mod duration;
mod header;
mod numbers;
pub(crate) mod yaml;

pub(crate) use column::Column;
pub(crate) use dates::{Date, timeline};
pub(crate) use duration::duration;
pub(crate) use header::Heading;

use header::Layout;

const MOST_ROWS: usize = 1_000_000;

/// The wanted columns of a CSV file. Errors are whole messages, with the file's name and line.
pub(crate) struct Sheet<'a> {
    name: &'a str,
    text: &'a str,
    headings: &'a [Heading],
    layout: Layout,
    /// Where each row begins in the text.
    starts: Vec<usize>,
    /// For each heading, a cell for each row.
    cells: Vec<Vec<Box<str>>>,
}

impl<'a> Sheet<'a> {
    /// Whether the text has a header with these headings.
    pub fn has_header(text: &str, headings: &[Heading]) -> bool {
        Layout::by_name(text, headings).is_some()
    }

    pub fn read(name: &'a str, text: &'a str, headings: &'a [Heading]) -> Result<Self, String> {
        let layout =
            Layout::find(text, headings).map_err(|problem| format!("{name}: {problem}"))?;
        let cells = vec![Vec::new(); headings.len()];
        let mut sheet = Self { name, text, headings, layout, starts: Vec::new(), cells };
        let records = header::records(text, sheet.layout.delimiter);
        let mut rows = records.skip(sheet.layout.skip).peekable();
        while let Some(record) = rows.next() {
            if rows.peek().is_some() || !header::is_total(&record) {
                sheet.add(&record)?;
            }
        }
        if sheet.starts.is_empty() {
            return Err(format!("{name}: there are no rows below the header"));
        }
        Ok(sheet)
    }

    fn add(&mut self, record: &csv::StringRecord) -> Result<(), String> {
        let row = self.starts.len();
        self.starts.push(record.position().map_or(0, |position| position.byte() as usize));
        if row == MOST_ROWS {
            return Err(format!("{}: it is over the limit of {MOST_ROWS} rows", self.name));
        }
        if header::width(record) > self.layout.width {
            let problem =
                "the row has more cells than the header; quote any value that has a comma";
            return Err(format!("{}: {problem}", self.place(row)));
        }
        for (cells, found) in self.cells.iter_mut().zip(&self.layout.columns) {
            cells.push(found.map(|it| it.cell(record)).unwrap_or_default());
        }
        Ok(())
    }

    /// The column under one of the headings that the sheet was read with.
    pub fn column(&self, heading: &Heading) -> Column<'_> {
        let index = self.headings.iter().position(|it| it.names == heading.names);
        Column { sheet: self, index: index.expect("the sheet was read with this heading") }
    }

    /// The header of a column that was taken for this heading by its place alone.
    pub fn guessed(&self, heading: &Heading) -> Option<&str> {
        let found = self.layout.columns[self.column(heading).index]?;
        let stranger = self.layout.strangers.iter().find(|(index, _)| *index == found.index);
        stranger.map(|(_, header)| header.as_str())
    }

    /// The headers of the columns that are not read.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let is_read = |index| self.layout.columns.iter().flatten().any(|it| it.index == index);
        let unread = self.layout.strangers.iter().filter(move |(index, _)| !is_read(*index));
        unread.map(|(_, header)| header.as_str())
    }

    fn place(&self, row: usize) -> String {
        // A record's position is before the empty lines that precede it.
        let rest = self.text.get(self.starts[row]..).unwrap_or_default().trim_start();
        let before = &self.text[..self.text.len() - rest.len()];
        let breaks = ['\n', '\r'].map(|end| before.matches(end).count());
        format!("{}:{}", self.name, breaks[0].max(breaks[1]) + 1)
    }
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
