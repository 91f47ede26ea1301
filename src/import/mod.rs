//! Turns a group's real definition, in Terraform or the service's own format, into a scenario.

mod balancer;
mod choice;
mod dialect;
mod document;
mod field;
mod group;
mod scale;
mod setting;
mod specification;
mod tree;
mod writer;

use std::path::Path;

use choice::Candidate;
use field::Notes;

/// What the user asked to import.
pub(crate) struct Request<'a> {
    pub path: &'a Path,
    /// What messages call it.
    pub source: &'a str,
    /// The contents of `path`, or none if it is a directory.
    pub text: Option<&'a str>,
    pub group: Option<&'a str>,
    pub variables: &'a [(String, String)],
}

pub(crate) struct Imported {
    /// A commented scenario that runs as it is.
    pub scenario: String,
    pub warnings: Vec<String>,
}

/// Whether a file defines a real group. Anything else is taken for a scenario, however misspelt.
pub(crate) fn is_definition(path: &Path, text: &str) -> bool {
    let name = path.to_string_lossy();
    if name.ends_with(".tf") || name.ends_with(".tf.json") {
        return true;
    }
    match document::parse_template("", text, &[]) {
        Ok(documents) => documents.iter().any(|each| !specification::groups(each).is_empty()),
        Err(_) => text.lines().any(|line| specification::MARKS.iter().any(|m| line.starts_with(m))),
    }
}

pub(crate) fn import(request: &Request) -> Result<Imported, String> {
    convert(request)
        .map_err(|lines| lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n  "))
}

/// Fails with the lines of a message.
fn convert(request: &Request) -> Result<Imported, Vec<String>> {
    let source = request.source;
    let documents = document::parse_template(source, request.text.unwrap_or(""), request.variables)
        .map_err(|error| vec![error])?;
    let candidates: Vec<_> = documents.iter().flat_map(specification::groups).collect();
    if candidates.is_empty() {
        return Err(vec![format!("{source} defines no instance group")]);
    }
    let candidate = choice::pick(&candidates, request.group, source)?;
    let notes = Notes::default();
    let group = group::read(candidate, &[], &notes);
    let mut errors = notes.errors.take();
    if errors.len() > 1 {
        errors.insert(0, format!("cannot import {}:", candidate.address));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let warnings = notes.warnings.take().iter().map(|warning| printable(warning)).collect();
    Ok(Imported { scenario: writer::scenario(&group), warnings })
}

/// Keeps a user's text from ending a comment or steering the terminal.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c),
        "\u{fffd}",
    )
}
