//! Reads YAML or JSON into a tree, filling in the placeholders of a template.

use std::fmt;
use std::rc::Rc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{MessageFormatter, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::tree::{Node, Place, Value};
use super::unknown::Unknown;

/// Room for the state of a large Terraform configuration.
const MOST_VALUES: usize = 3_000_000;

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
    parse(file, &fill(&without_progress_line(text), variables))
}

pub(super) fn parse(file: &str, text: &str) -> Result<Vec<Node>, String> {
    let options = serde_saphyr::options! {
        // The lines around a fault may hold a password.
        with_snippet: false,
        emit_comments: false,
        budget: serde_saphyr::budget! { max_nodes: MOST_VALUES, max_events: 2 * MOST_VALUES },
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    let documents: Vec<Spanned<Raw>> = serde_saphyr::from_multiple_with_options(text, options)
        .map_err(|error| explain(file, &error))?;
    let file = Rc::from(file);
    Ok(documents.into_iter().map(|raw| node(raw.value, &file, raw.referenced.line())).collect())
}

fn explain(file: &str, error: &serde_saphyr::Error) -> String {
    let place = Place { file: file.into(), line: error.location().map(|at| at.line()) };
    match error.budget_breach() {
        Some(_) => format!("{place}: past the limits on nesting, aliases or {MOST_VALUES} values"),
        None => {
            let problem = UserMessageFormatter.format_message(error.original_error());
            format!("{place}: not valid YAML or JSON: {problem}")
        }
    }
}

/// `yc` prints `done (25s)` before the group that it has changed.
fn without_progress_line(text: &str) -> String {
    let is_progress = |line: &str| {
        let line = line.trim();
        (line.starts_with("done (") || line.starts_with("...")) && line.ends_with(')')
    };
    match text.trim_start().lines().next() {
        Some(line) if is_progress(line) => text.replacen(line, "", 1),
        _ => text.to_owned(),
    }
}

fn fill(mut text: &str, variables: &[(String, String)]) -> String {
    let mut filled = String::new();
    while let Some(start) = text.find(['$', '{', '<']) {
        filled += &text[..start];
        text = &text[start..];
        let Some((name, rest)) = PLACEHOLDERS.iter().find_map(|marks| placeholder(text, *marks))
        else {
            filled += &text[..1];
            text = &text[1..];
            continue;
        };
        match variables.iter().rfind(|(key, _)| key == name) {
            Some((_, value)) => filled += value,
            None => filled += &format!("{}{name}{}", GAP.0, GAP.1),
        }
        text = rest;
    }
    filled + text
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

fn node(raw: Raw, file: &Rc<str>, line: u64) -> Node {
    let value = match raw {
        Raw::Scalar(Value::Text(text)) => unfilled(&text).unwrap_or(Value::Text(text)),
        Raw::Scalar(value) => value,
        Raw::List(items) => Value::List(
            items.into_iter().map(|item| node(item.value, file, item.referenced.line())).collect(),
        ),
        Raw::Map(entries) => {
            let entry = |(key, raw): (Spanned<String>, Raw)| {
                (key.value, node(raw, file, key.referenced.line()))
            };
            Value::map(entries.into_iter().map(entry))
        }
    };
    Node::new(value, &Place { file: file.clone(), line: Some(line) })
}

fn unfilled(text: &str) -> Option<Value> {
    let (name, _) = text.split_once(GAP.0)?.1.split_once(GAP.1)?;
    Some(Value::Unknown(Unknown::missing(
        format!("the placeholder `{name}` is not filled in"),
        format!("pass --var {name}=VALUE"),
    )))
}

enum Raw {
    Scalar(Value),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Raw)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! integers {
    ($($visit:ident($integer:ty)),*) => {$(
        fn $visit<E>(self, number: $integer) -> Result<Raw, E> {
            Ok(Raw::Scalar(Value::Number(number as f64)))
        }
    )*};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Null))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Bool(flag)))
    }

    integers!(visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_f64<E>(self, number: f64) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Number(number)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Raw, E> {
        Ok(Raw::Scalar(Value::Text(text.into())))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Raw, A::Error> {
        let entries = std::iter::from_fn(|| entries.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Raw::Map)
    }
}
