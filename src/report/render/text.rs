//! A document in a terminal: its answer, cut to fit, or all of it.

use std::mem::discriminant;

use comfy_table::{CellAlignment, presets};

use crate::report::document::{Body, Document, Role, Section};
use crate::report::table::{Cell, Column, Shown, Table};
use crate::report::wrap::{bullet, fits, indented, labelled, paragraph};

/// A section, and how many of its lines or rows are shown.
type Part<'a> = (&'a Section, usize);

/// Of a table in the answer.
const FEWEST_ROWS: usize = 3;

pub(crate) fn text(document: &Document, is_verbose: bool) -> String {
    let last = if is_verbose { Role::Detail } else { Role::IfRoom };
    let mut parts = whole(document, |role| role <= last);
    let write = |parts: &[Part]| {
        let title = paragraph(&format!("{}: {}", document.name, document.extent));
        let body = joined(parts, |part| block(part, is_verbose));
        format!("{title}\n{}{body}", paragraph(&document.verdict))
    };
    let Some(most) = document.most_lines.filter(|_| !is_verbose) else { return write(&parts) };
    parts.iter_mut().for_each(|part| part.1 = least(part.0));
    for role in [Role::Start, Role::Wanted, Role::IfRoom] {
        for index in Vec::from_iter((0..parts.len()).filter(|it| parts[*it].0.role == role)) {
            let (Section { body, .. }, least) = parts[index];
            // Words are worth more than the blank lines, and further rows of a table are not.
            let is_tight = role != Role::IfRoom && !matches!(body, Body::Table(_));
            let can_be_cut_to = |shown: &usize| *shown == body.len() || role == Role::Start;
            let fits = |shown: &usize| {
                parts[index].1 = *shown;
                write(&parts).lines().filter(|it| !(is_tight && it.is_empty())).count() <= most
            };
            let longest = (least..=body.len().min(most)).rev().filter(can_be_cut_to).find(fits);
            parts[index].1 = longest.unwrap_or(least);
        }
    }
    let text = write(&parts);
    text.replacen("\n\n", "\n", text.lines().count().saturating_sub(most))
}

/// The answer, which ends with the next command, and then the details.
pub(super) fn whole(document: &Document, is_wanted: impl Fn(Role) -> bool) -> Vec<Part<'_>> {
    let mut sections = Vec::from_iter(document.sections.iter().filter(|it| is_wanted(it.role)));
    sections.sort_by_key(|it| match it.body {
        _ if it.role >= Role::Detail => 2,
        Body::Code(_) => 1,
        _ => 0,
    });
    sections.into_iter().map(|it| (it, it.body.len())).collect()
}

fn least(Section { role, body, .. }: &Section) -> usize {
    match (role, body) {
        (Role::Answer, _) => body.len(),
        (Role::Start, Body::Table(_)) => body.len().min(FEWEST_ROWS),
        (Role::Start, _) => 1,
        _ => 0,
    }
}

/// Each has a blank line before it, unless it goes on from the verdict or from other labelled lines.
pub(super) fn joined(parts: &[Part], write: impl Fn(Part) -> String) -> String {
    let (mut text, mut last) = (String::new(), None);
    for &part @ (Section { title, body, .. }, _) in parts.iter().filter(|it| it.1 > 0) {
        let is_list = matches!(body, Body::Lines(_)) && last == Some(discriminant(body));
        text += if title.is_empty() || is_list { "" } else { "\n" };
        text += &write(part);
        last = (!title.is_empty()).then_some(discriminant(body));
    }
    text
}

pub(super) fn block((Section { role, title, body }, shown): Part, is_verbose: bool) -> String {
    let more = body.len() - shown;
    let cut = |lines: &[String]| {
        let mut lines = lines[..shown].to_vec();
        if let Some(last) = lines.last_mut().filter(|_| more > 0) {
            *last += &format!(" ({more} more with --verbose)");
        }
        lines.into_iter()
    };
    match body {
        Body::Cautions(lines) => cut(lines).map(|it| bullet(&it)).collect(),
        Body::Lines(lines) if title.is_empty() => cut(lines).map(|it| paragraph(&it)).collect(),
        Body::Lines(lines) => {
            let label = |index| if index == 0 { title } else { "" };
            cut(lines).enumerate().map(|(index, it)| labelled(label(index), &it)).collect()
        }
        Body::List(lines) => {
            format!("{title}:\n")
                + &String::from_iter(cut(lines).map(|it| indented("  ", "    ", &it)))
        }
        Body::Code(code) => paragraph(&format!("{title}:")) + code,
        Body::Table(table) => {
            let title = if *role == Role::Detail { format!("{title}:\n") } else { String::new() };
            let more = if more > 0 { " More rows with --verbose." } else { "" };
            let note = Some(table.note.clone() + more).filter(|it| !it.is_empty());
            title
                + &fitted(table, shown, is_verbose)
                + &note.map_or(String::new(), |it| paragraph(it.trim()))
        }
        Body::File(_) | Body::Chart(_) | Body::Heading => String::new(),
    }
}

/// Small print that does not fit goes under its cell or, in the answer, is left out. Marked rows
/// are always there.
fn fitted(table: &Table, rows: usize, is_verbose: bool) -> String {
    let rows = Vec::from_iter((0..table.marked.len()).filter(|&it| it < rows || table.marked[it]));
    let columns = table.columns.iter().filter(|it| is_verbose || it.shown != Shown::Nothing);
    let columns = Vec::from_iter(columns);
    let inline = grid(&columns, &rows, |column, cell| {
        match is_verbose || column.shown == Shown::WithSmallPrint {
            true => cell.in_full(),
            false => cell.text.clone(),
        }
    });
    match (fits(&inline), is_verbose) {
        (true, _) => inline,
        (false, true) => grid(&columns, &rows, |_, it| {
            format!("{}\n{}", it.text, it.small_print).trim_end().to_owned()
        }),
        (false, false) => grid(&columns, &rows, |_, it| it.text.clone()),
    }
}

fn grid(columns: &[&Column], rows: &[usize], write: impl Fn(&Column, &Cell) -> String) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(columns.iter().map(|it| folded(&it.heading)));
    for &row in rows {
        grid.add_row(columns.iter().map(|column| write(column, &column.cells[row])));
    }
    for (index, (drawn, column)) in grid.column_iter_mut().zip(columns).enumerate() {
        let is_right = index > 0 && column.is_numeric();
        drawn.set_padding((if index > 0 { 2 } else { 0 }, 0));
        drawn.set_cell_alignment(if is_right { CellAlignment::Right } else { CellAlignment::Left });
    }
    grid.trim_fmt() + "\n"
}

/// On two lines, broken nearest to its middle.
fn folded(heading: &str) -> String {
    let breaks = heading.match_indices([' ', '_', '.']).map(|(at, _)| at + 1);
    let at = breaks.min_by_key(|at| at.abs_diff(heading.len() / 2)).unwrap_or(0);
    format!("{}\n{}", heading[..at].trim_end(), &heading[at..])
}
