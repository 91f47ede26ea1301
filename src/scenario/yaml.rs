//! YAML text as a tree that remembers where each part was written. Only this file knows the parser.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Location, NonFiniteFloatPolicy, Spanned, UserMessageFormatter};

use super::error::{Document, Origin, ScenarioError};
use super::limits;
use super::tree::{Entry, Node, Value};

pub(super) fn parse(name: &str, text: &str) -> Result<Node, ScenarioError> {
    if text.len() > limits::SCENARIO_MIB << 20 {
        let message = format!("{name} is over the limit of {} MiB", limits::SCENARIO_MIB);
        return Err(ScenarioError::unreadable(message, &Origin::Unknown));
    }
    let text = text.trim_start_matches('\u{feff}').to_owned();
    let document = Arc::new(Document { name: name.to_owned(), text });
    read(&document.text, &|span| Origin::Bytes(document.clone(), span))
}

/// Reads a value that was typed outside any file.
pub(super) fn parse_value(text: &str, origin: &Origin) -> Result<Node, ScenarioError> {
    read(text, &|_| origin.clone())
}

/// Every document of a long text, such as a log, as plain data. Its size is its only limit.
pub(crate) fn documents(name: &str, text: &str) -> Result<Vec<serde_json::Value>, ScenarioError> {
    let most = text.len().max(limits::VALUES);
    let budget = serde_saphyr::budget! {
        max_depth: limits::NESTING, max_nodes: most, max_events: 2 * most, max_documents: most
    };
    serde_saphyr::from_multiple_with_options(text, options(budget)).map_err(|error| {
        let document = Arc::new(Document { name: name.to_owned(), text: text.to_owned() });
        refusal(&error, text, &|span| Origin::Bytes(document.clone(), span))
    })
}

fn read(text: &str, origin: &dyn Fn(Range<usize>) -> Origin) -> Result<Node, ScenarioError> {
    let budget = serde_saphyr::budget! { max_depth: limits::NESTING, max_nodes: limits::VALUES };
    match serde_saphyr::from_str_with_options(text, options(budget)) {
        Ok(raw) => Ok(node(raw, text, origin)),
        Err(error) => Err(refusal(&error, text, origin)),
    }
}

fn options(budget: Option<serde_saphyr::Budget>) -> serde_saphyr::Options {
    serde_saphyr::options! {
        budget: budget,
        emit_comments: false,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    }
}

fn refusal(
    error: &serde_saphyr::Error,
    text: &str,
    origin: &dyn Fn(Range<usize>) -> Origin,
) -> ScenarioError {
    let span = error.location().map_or(0..0, |location| span(location, text));
    ScenarioError::unreadable(explain(error), &origin(span))
}

fn explain(error: &serde_saphyr::Error) -> String {
    use serde_saphyr::MessageFormatter;
    if error.budget_breach().is_some() {
        return format!(
            "the YAML is over a limit: {} levels of nesting and {} values, with aliases expanded",
            limits::NESTING,
            limits::VALUES
        );
    }
    format!("not valid YAML: {}", UserMessageFormatter.format_message(error.original_error()))
}

/// The bytes at a location, within its first line.
fn span(location: Location, text: &str) -> Range<usize> {
    let span = location.span();
    let start = match span.byte_offset() {
        Some(offset) => text.floor_char_boundary(offset as usize),
        None => text.char_indices().nth(span.offset() as usize).map_or(text.len(), |(at, _)| at),
    };
    let written =
        &text[start..text.floor_char_boundary(start + span.byte_len().unwrap_or(0) as usize)];
    start..start + written.lines().next().map_or(0, str::len)
}

fn node(raw: Spanned<Raw>, text: &str, origin: &dyn Fn(Range<usize>) -> Origin) -> Node {
    let bytes = span(raw.defined, text);
    let value = match raw.value {
        Raw::Null => Value::Null,
        Raw::Literal => Value::Text(text[bytes.clone()].to_owned()),
        Raw::Text(text) => Value::Text(text),
        Raw::List(items) => {
            Value::List(items.into_iter().map(|it| node(it, text, origin)).collect())
        }
        Raw::Map(pairs) => {
            let entry = |(key, value): (Spanned<String>, _)| Entry {
                origin: origin(span(key.defined, text)),
                key: key.value,
                node: node(value, text, origin),
            };
            Value::Map(pairs.into_iter().map(entry).collect())
        }
    };
    Node { value, origin: origin(bytes) }
}

enum Raw {
    Null,
    /// A number or a boolean. Its spelling matters, so it is taken from the text.
    Literal,
    Text(String),
    List(Vec<Spanned<Raw>>),
    Map(Vec<(Spanned<String>, Spanned<Raw>)>),
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! literals {
    ($($visit:ident($literal:ty)),*) => {$(
        fn $visit<E>(self, _: $literal) -> Result<Raw, E> {
            Ok(Raw::Literal)
        }
    )*};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    literals!(visit_bool(bool), visit_f64(f64), visit_i64(i64), visit_u64(u64));
    literals!(visit_i128(i128), visit_u128(u128));

    fn visit_unit<E>(self) -> Result<Raw, E> {
        Ok(Raw::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Raw, E> {
        Ok(Raw::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<Raw, A::Error> {
        std::iter::from_fn(|| pairs.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Raw::Map)
    }
}
