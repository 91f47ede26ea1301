//! Text laid out for a terminal. Every block ends with a line break.

use comfy_table::{CellAlignment, Table, presets};
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::input::printable;

const WIDTH: usize = 100;

const LABEL_WIDTH: usize = 15;

/// Stands for a space at which a line must not break.
const GLUE: &str = "\u{a0}";

/// Keeps a phrase on one line.
pub(crate) fn unbroken(phrase: &str) -> String {
    phrase.replace(' ', GLUE)
}

pub(crate) fn paragraph(text: &str) -> String {
    hanging("", text)
}

pub(crate) fn bullet(text: &str) -> String {
    hanging("! ", text)
}

/// Text in a column to the right of its label, which may be empty. A number such as `1. `, or an
/// indent, stands out to the left of its text.
pub(crate) fn labelled(label: &str, text: &str) -> String {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix(". ");
    let (mark, text) = text.split_at(text.len() - rest.unwrap_or(text.trim_start()).len());
    hanging(&format!("{label:LABEL_WIDTH$}{mark}"), text)
}

fn hanging(lead: &str, text: &str) -> String {
    indented(lead, &" ".repeat(lead.len()), text)
}

/// `lead` begins the first line, and `indent` the others.
pub(crate) fn indented(lead: &str, indent: &str, text: &str) -> String {
    let options = Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(indent)
        .break_words(false)
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation)
        .wrap_algorithm(WrapAlgorithm::FirstFit);
    textwrap::fill(&printable(text), options).replace(GLUE, " ") + "\n"
}

/// A heading, which may have several lines, and the cells below it.
pub(crate) struct Column {
    pub heading: String,
    pub cells: Vec<String>,
}

/// The first column is set to the left, and the rest to the right.
pub(crate) fn table(columns: &[Column]) -> String {
    let lines = |column: &Column| column.heading.lines().count();
    let height = columns.iter().map(lines).max().unwrap_or(0);
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(columns.iter().map(|it| "\n".repeat(height - lines(it)) + &it.heading));
    for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
        table.add_row(columns.iter().map(|column| printable(&column.cells[row])));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        let (padding, alignment) =
            if index == 0 { (0, CellAlignment::Left) } else { (2, CellAlignment::Right) };
        column.set_padding((padding, 0)).set_cell_alignment(alignment);
    }
    table.trim_fmt() + "\n"
}

pub(crate) fn fits(block: &str) -> bool {
    block.lines().all(|line| textwrap::core::display_width(line) <= WIDTH)
}
