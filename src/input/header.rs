//! Finds a table's delimiter, its header and the wanted columns.

use csv::StringRecord;

use super::heading::{
    ColumnMatch, Heading, Requirement, TIME, names_day, names_remark, split_unit,
};
use super::numbers::is_numeric;
use super::records::{is_comment, is_time, records, width};
use super::{Date, dates, quoted};

/// Commas come last, as they also turn up inside the cells of the others.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// How far down a header is looked for, past titles and notes.
const TOP_ROWS: usize = 30;

pub(super) struct Layout {
    pub delimiter: u8,
    /// How many records come before the first row.
    pub skip: usize,
    /// Empty if there is none.
    pub header: StringRecord,
    /// Whether the columns are known by their names, and not by their order.
    pub is_named: bool,
    /// The column of each heading.
    pub columns: Vec<Option<ColumnMatch>>,
}

/// The first records that are not comments, each with its number among all.
fn top(text: &str, delimiter: u8) -> Vec<(usize, StringRecord)> {
    let records = records(&text[..text.floor_char_boundary(1 << 16)], delimiter).enumerate();
    records.filter(|(_, record)| !is_comment(record)).take(TOP_ROWS).collect()
}

fn required(headings: &[Heading]) -> impl Iterator<Item = &Heading> {
    headings.iter().filter(|heading| heading.need == Requirement::Required)
}

impl Layout {
    pub fn find(text: &str, headings: &[Heading]) -> Result<Self, String> {
        let by_position =
            || DELIMITERS.into_iter().find_map(|it| Self::by_position(text, it, headings)).map(Ok);
        let mut layout =
            Self::by_name(text, headings).or_else(by_position).unwrap_or_else(|| {
                let names: Vec<_> = required(headings).map(|heading| heading.names[0]).collect();
                let first = text.lines().find(|line| !line.trim().is_empty());
                let found = first
                    .map_or("it is empty".to_owned(), |line| format!("it begins {}", quoted(line)));
                Err(format!("expected a header with the columns {}, but {found}", names.join(", ")))
            })?;
        if headings[0].names == TIME.names {
            layout.join_day_and_time(text)?;
        }
        Ok(layout)
    }

    /// The row that names most of the headings, if it names all the required ones.
    pub fn by_name(text: &str, headings: &[Heading]) -> Option<Result<Self, String>> {
        let rows = DELIMITERS
            .into_iter()
            .flat_map(|delimiter| top(text, delimiter).into_iter().map(move |it| (delimiter, it)));
        let candidates = rows.filter_map(|(delimiter, (row, record))| {
            let found: Vec<_> =
                headings.iter().map(|heading| heading.columns_in(&record)).collect();
            let complete = required(headings).all(|it| !it.columns_in(&record).is_empty());
            complete.then_some((delimiter, row, record, found))
        });
        let missing = |found: &[Vec<ColumnMatch>]| found.iter().filter(|it| it.is_empty()).count();
        let (delimiter, row, header, found) =
            candidates.min_by_key(|(.., found)| missing(found))?;
        if let Some([first, second, ..]) = found.iter().map(Vec::as_slice).find(|it| it.len() > 1) {
            let [first, second] = [first, second].map(|it| quoted(&header[it.index]));
            return Some(Err(format!(
                "the columns {first} and {second} mean the same; remove one"
            )));
        }
        let columns = found.iter().map(|it| it.first().copied()).collect();
        Some(Ok(Self { delimiter, skip: row + 1, header, is_named: true, columns }))
    }

    /// For a table under other names, or none: one whose rows begin with a time and have the wanted
    /// columns in their order, and after them only text.
    fn by_position(text: &str, delimiter: u8, headings: &[Heading]) -> Option<Self> {
        let (top, least) = (top(text, delimiter), required(headings).count());
        let most = headings.iter().take_while(|it| it.need != Requirement::OnlyByName).count();
        let whole = top.iter().position(|(_, row)| width(row) >= least && is_time(&row[0]))?;
        if top[whole].1.iter().skip(most).any(is_numeric) {
            return None;
        }
        // A row with a typo or a gap must not pass for the header, or for a title.
        let is_flawed_row = |(_, row): &&(usize, StringRecord)| {
            let has_figures = row[0].starts_with(|c: char| c.is_ascii_digit())
                || row.get(1).is_some_and(is_numeric);
            row.len() >= least && (is_time(&row[0]) || (width(row) >= least && has_figures))
        };
        let first = whole - top[..whole].iter().rev().take_while(is_flawed_row).count();
        let above = top[..first].last().map(|(_, row)| row.clone());
        let header = above.filter(|row| width(row) > 1).unwrap_or_default();
        let is_misplaced = |(index, heading): (usize, &Heading)| {
            heading.columns_in(&header).iter().any(|it| it.index != index || index >= most)
        };
        if headings.iter().enumerate().any(is_misplaced) {
            return None;
        }
        let unit = |index| split_unit(header.get(index)?).1;
        let columns = (0..headings.len())
            .map(|index| {
                (index < most).then(|| ColumnMatch { index, unit: unit(index), date: None })
            })
            .collect();
        Some(Self { delimiter, skip: top[first].0, header, is_named: false, columns })
    }

    /// The time, and then every other column but for notes. Without a column that is named as the
    /// time, the first is taken.
    pub fn wide(text: &str) -> Option<Result<Self, String>> {
        let layout = |delimiter| {
            top(text, delimiter).windows(2).find_map(|pair| {
                let [(row, header), (_, first)] = pair else { return None };
                let by_place = ColumnMatch { index: 0, unit: None, date: None };
                let time = TIME.columns_in(header).first().copied().unwrap_or(by_place);
                let (header, columns) = (header.clone(), vec![Some(time)]);
                let it = Self { delimiter, skip: row + 1, header, is_named: true, columns };
                let has_time = first.get(time.index).is_some_and(is_time);
                (width(&it.header) > 2 && has_time && !it.is_row(&it.header)).then_some(it)
            })
        };
        let mut layout = DELIMITERS.into_iter().find_map(layout)?;
        Some(layout.join_day_and_time(text).map(|()| {
            let is_other =
                |&index: &usize| !layout.reads(index) && !names_remark(&layout.header[index]);
            let others = Vec::from_iter((0..layout.header.len()).filter(is_other));
            let column = |index| Some(ColumnMatch { index, unit: None, date: None });
            layout.columns.extend(others.into_iter().map(column));
            layout
        }))
    }

    /// Where the time is in two columns, reads both or refuses: either half alone gives wrong times.
    fn join_day_and_time(&mut self, text: &str) -> Result<(), String> {
        let rows = records(text, self.delimiter).skip(self.skip).filter(|row| !is_comment(row));
        let rows: Vec<_> = rows.take(TOP_ROWS).collect();
        let first = |index| rows.iter().filter_map(|row| row.get(index)).find(|it| !it.is_empty());
        let is_day = |index| first(index).and_then(Date::parse).is_some_and(Date::is_midnight);
        let is_clock = |index| first(index).is_some_and(dates::is_time_of_day);
        let Some(mut time) = self.columns[0] else { return Ok(()) };
        let others = (0..self.header.len()).filter(|&index| !self.reads(index));
        let other = if is_clock(time.index) {
            time.date = others.clone().find(|&it| names_day(&self.header[it]) && is_day(it));
            others.filter(|_| time.date.is_none()).find(|&it| is_day(it))
        } else if is_day(time.index) && first(time.index).is_some_and(|it| !it.contains(':')) {
            others.into_iter().find(|&it| is_clock(it))
        } else {
            None
        };
        if let Some(other) = other {
            let [time, other] = [time.index, other].map(|index| self.label(index));
            return Err(format!(
                "the columns {time} and {other} may be two halves of one time; if they are, name \
                 them `date` and `time`, and if not, remove {other}"
            ));
        }
        self.columns[0] = Some(time);
        Ok(())
    }

    pub fn reads(&self, index: usize) -> bool {
        self.columns.iter().flatten().any(|it| it.index == index || it.date == Some(index))
    }

    /// What a message calls a column: its header, or else its number.
    pub fn label(&self, index: usize) -> String {
        let header = self.header.get(index).filter(|header| !header.is_empty());
        header.map_or_else(|| format!("number {}", index + 1), quoted)
    }

    /// Whether these cells have a time where a row has, and enough others.
    pub fn is_row(&self, cells: &StringRecord) -> bool {
        let time = self.columns[0].and_then(|it| cells.get(it.index));
        time.is_some_and(is_time) && width(cells) > 1
    }

    /// Whether the record has cells that could be the end of a value cut in two by a delimiter.
    pub fn is_too_wide(&self, record: &StringRecord) -> bool {
        if self.is_named {
            return width(record) > self.header.len();
        }
        record.iter().skip(self.columns.iter().flatten().count()).any(is_numeric)
    }
}
