//! Reads YAML or JSON into a tree, filling in the placeholders of a template.

use std::rc::Rc;

use regex_lite::Regex;

use super::tree::{Node, Place, Value};
use super::unknown::Unknown;
use crate::input::yaml::{self, Located, Raw};

/// Room for the state of a large Terraform configuration.
pub(super) const MOST_VALUES: usize = 3_000_000;

/// How templates mark a gap.
const PLACEHOLDERS: [(&str, &str); 5] =
    [("${{", "}}"), ("${", "}"), ("{{", "}}"), ("<<", ">>"), ("$", "")];

/// Stand around the name of an unfilled gap, since YAML would read braces as a map.
const GAP: (char, char) = ('\u{e000}', '\u{e001}');

/// The documents in a file, which may be a template for `variables` to fill.
pub(super) fn parse_template(
    file: &str,
    text: &str,
    variables: &[(String, String)],
) -> Result<Vec<Node>, String> {
    parse(file, &fill(&with_gaps_for_stars(&without_progress_line(text)), variables))
}

/// People hide an id as `****`, which YAML would read as an alias.
fn with_gaps_for_stars(text: &str) -> String {
    if !text.contains(" **") {
        return text.to_owned();
    }
    let hidden = Regex::new(r"(?m)^( *(?:- +|(?:- +)?[\w.-]+: +))\*\*\S*").expect("it is valid");
    hidden.replace_all(text, format!("${{1}}{}*{}", GAP.0, GAP.1)).into_owned()
}

pub(super) fn parse(file: &str, text: &str) -> Result<Vec<Node>, String> {
    let file = Rc::from(file);
    let documents: Vec<Located<Raw>> = yaml::documents(text, MOST_VALUES).map_err(|refusal| {
        let place = Place { file: Rc::clone(&file), line: refusal.place.map(yaml::Place::line) };
        format!("{place}: {}", refusal.problem)
    })?;
    Ok(documents.into_iter().map(|raw| node(raw.value, &file, raw.place)).collect())
}

/// `yc` prints `done (25s)` before the group that it has changed. Every offset stays.
fn without_progress_line(text: &str) -> String {
    let is_progress = |line: &str| {
        let line = line.trim();
        (line.starts_with("done (") || line.starts_with("...")) && line.ends_with(')')
    };
    match text.trim_start().split(['\r', '\n']).next() {
        Some(line) if is_progress(line) => text.replacen(line, &" ".repeat(line.len()), 1),
        _ => text.to_owned(),
    }
}

fn fill(text: &str, variables: &[(String, String)]) -> String {
    replace_placeholders(text, |name, _| match variables.iter().rfind(|(key, _)| key == name) {
        Some((_, value)) => value.clone(),
        None => format!("{}{name}{}", GAP.0, GAP.1),
    })
}

/// With `$` in place of each byte of a placeholder, so that it parses and every offset stays.
pub(super) fn masked(text: &str) -> String {
    replace_placeholders(&without_progress_line(text), |_, length| "$".repeat(length))
}

/// `with` is given the name of each, and the length of all of it.
fn replace_placeholders(mut text: &str, with: impl Fn(&str, usize) -> String) -> String {
    let mut new = String::new();
    while let Some(start) = text.find(['$', '{', '<']) {
        let (before, here) = text.split_at(start);
        let found = PLACEHOLDERS.iter().find_map(|marks| placeholder(here, *marks));
        text = found.map_or(&here[1..], |(_, rest)| rest);
        new += before;
        new += &found.map_or(here[..1].into(), |(name, _)| with(name, here.len() - text.len()));
    }
    new + text
}

/// The name in the placeholder that begins `text`, and what follows it.
fn placeholder<'a>(text: &'a str, (open, close): (&str, &str)) -> Option<(&'a str, &'a str)> {
    let is_bare = close.is_empty();
    let padding = |c| c == ' ' && !is_bare;
    let in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || ".-".contains(c) && !is_bare;
    let inside = text.strip_prefix(open)?.trim_start_matches(padding);
    let (name, rest) = inside.split_at(inside.find(|c| !in_name(c)).unwrap_or(inside.len()));
    let rest = rest.trim_start_matches(padding).strip_prefix(close)?;
    (!name.is_empty()).then_some((name, rest))
}

fn node(raw: Raw, file: &Rc<str>, place: yaml::Place) -> Node {
    let value = match raw {
        Raw::Null => Value::Null,
        Raw::Bool(flag) => Value::Bool(flag),
        Raw::Number(number) => Value::Number(number),
        Raw::Text(text) => unfilled(&text).unwrap_or_else(|| Value::Text(text.into())),
        Raw::List(items) => {
            Value::List(items.into_iter().map(|item| node(item.value, file, item.place)).collect())
        }
        Raw::Map(entries) => Value::map(
            entries.into_iter().map(|(key, raw)| (key.value, node(raw.value, file, key.place))),
        ),
    };
    Node::new(value, &Place { file: file.clone(), line: Some(place.line()) })
}

fn unfilled(text: &str) -> Option<Value> {
    let (name, _) = text.split_once(GAP.0)?.1.split_once(GAP.1)?;
    Some(Value::Unknown(match name {
        "*" => Unknown::missing("stars hide it".into(), "write the value in their place".into()),
        _ => Unknown::missing(
            format!("the placeholder `{name}` is not filled in"),
            format!("pass --var {name}=VALUE"),
        ),
    }))
}
