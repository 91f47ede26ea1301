//! A gate's document as Markdown for a pull request, and as JUnit XML for a CI server.

use std::mem::discriminant;

use askama::Template;

use super::text::{block, joined, whole};
use crate::report::document::{Body, Case, CaseResult, Document, Role, Section};
use crate::report::table::{Cell, Column, Table};

/// Users' text goes only into code, where it cannot be markup, a link or a mention. The verdict of
/// a gate and the headings of its tables hold none.
pub(crate) fn markdown(document: &Document) -> String {
    let write = |part @ (Section { body, .. }, _): (&Section, _)| match body {
        Body::Table(it) => table(it),
        _ => textwrap::indent(&block(part, true), "    "),
    };
    let answer = joined(&whole(document, |role| role < Role::Detail), write);
    let details = joined(&whole(document, |role| role == Role::Detail), write);
    let Document { name, extent, verdict, .. } = document;
    format!(
        "### mendsim: {verdict}\n\n    {name}: {extent}\n{answer}\n\
         <details><summary>Details</summary>\n\n{}\n</details>\n",
        details.trim_start_matches('\n')
    )
}

fn table(Table { columns, marked, note, .. }: &Table) -> String {
    let line = |cell: &dyn Fn(&Column) -> String| {
        format!("| {} |\n", Vec::from_iter(columns.iter().map(cell)).join(" | "))
    };
    let rule = line(&|it| if it.is_numeric() { "---:" } else { "---" }.to_owned());
    let rows = (0..marked.len()).map(|row| line(&|it| harmless(&it.cells[row])));
    let note = if note.is_empty() { String::new() } else { format!("\n    {note}\n") };
    line(&|it| it.heading.clone()) + &rule + &String::from_iter(rows) + &note
}

fn harmless(cell: &Cell) -> String {
    let text = cell.in_full();
    if cell.order.is_some() || text.chars().all(|it| it.is_ascii_alphabetic() || " -".contains(it))
    {
        return text;
    }
    format!("` {} `", text.replace('`', "'").replace('|', "/"))
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suite<'a> {
    cases: &'a [Case],
}

impl Suite<'_> {
    fn count(&self, like: CaseResult) -> usize {
        self.cases.iter().filter(|it| discriminant(&it.result) == discriminant(&like)).count()
    }
}

pub(crate) fn junit(document: &Document) -> String {
    Suite { cases: &document.cases }.to_string() + "\n"
}
