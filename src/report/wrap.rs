//! Text wrapped for a terminal. Every block ends with a line break.

use std::sync::LazyLock;

use regex_lite::Regex;
use textwrap::{Options, WordSeparator, WordSplitter, WrapAlgorithm};

use crate::input::printable;

const WIDTH: usize = 100;

const LABEL_WIDTH: usize = 14;

/// Stands for a space at which a line must not break.
const GLUE: &str = "\u{a0}";

/// A duration of two parts, such as `5m 27s`.
static DURATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\d[dhm]) (\d+[hms]\b)").expect("it is valid"));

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

/// Text in a column to the right of its label, which may be empty.
pub(crate) fn labelled(label: &str, text: &str) -> String {
    hanging(&format!("{label:LABEL_WIDTH$} "), text)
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
    let text = DURATION.replace_all(&printable(text), format!("${{1}}{GLUE}${{2}}")).into_owned();
    textwrap::fill(&text, options).replace(GLUE, " ") + "\n"
}

pub(crate) fn fits(block: &str) -> bool {
    block.lines().all(|line| textwrap::core::display_width(line) <= WIDTH)
}
