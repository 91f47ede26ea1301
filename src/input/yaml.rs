//! YAML and JSON as data that remembers where it was written. Only this file knows the parser.

use std::fmt;
use std::ops::Range;

use serde::de::{Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::granit_parser::{Event, Parser, StructureStyle};
use serde_saphyr::{
    Location, MessageFormatter, NonFiniteFloatPolicy, Spanned, UserMessageFormatter,
};

pub(crate) const NESTING: usize = 64;

pub(crate) enum Raw {
    Null,
    Bool(bool),
    Number(f64),
    Text(String),
    List(Vec<Located<Raw>>),
    Map(Vec<(Located<String>, Located<Raw>)>),
}

pub(crate) struct Located<T> {
    pub value: T,
    /// For an alias, the place of its anchor.
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(crate) struct Place(Location);

impl Place {
    /// From 1.
    pub fn line(self) -> u64 {
        self.0.line()
    }

    /// The bytes of the text that was parsed, as far as the end of the line.
    pub fn bytes(self, text: &str) -> Range<usize> {
        let span = self.0.span();
        let of_character = || text.char_indices().nth(span.offset() as usize).map(|(at, _)| at);
        let start = span.byte_offset().map(|at| at as usize).or_else(of_character);
        let start = text.floor_char_boundary(start.unwrap_or(text.len()));
        let end = text.floor_char_boundary(start + span.byte_len().unwrap_or(0) as usize);
        start..start + text[start..end].lines().next().map_or(0, str::len)
    }
}

/// Why a text was refused. It quotes no lines, as they may hold a password.
pub(crate) struct ParseError {
    pub problem: String,
    pub place: Option<Place>,
}

/// Every document of the text that is not empty, as `Located<Raw>` or any other type.
pub(crate) fn documents<T: DeserializeOwned>(
    text: &str,
    most_values: usize,
) -> Result<Vec<T>, ParseError> {
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_depth: NESTING,
            max_nodes: most_values,
            max_events: 2 * most_values,
            max_documents: most_values,
            enforce_alias_anchor_ratio: false,
        },
        emit_comments: false,
        strict_booleans: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        with_snippet: false,
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(|error| {
        let cause = UserMessageFormatter.format_message(error.original_error());
        let problem = if error.budget_breach().is_some() || cause.contains("recursion limit") {
            format!(
                "over the limit of {NESTING} levels of nesting, or of {most_values} values with \
                 aliases expanded"
            )
        } else {
            format!("not valid YAML or JSON: {cause}{}", advice(&cause))
        };
        ParseError { problem: super::printable(&problem), place: error.location().map(Place) }
    })
}

/// The structure of a text as it is written, with no alias resolved.
#[derive(Clone, Copy)]
pub(crate) enum Token {
    Scalar,
    Alias,
    Map {
        is_flow: bool,
    },
    List {
        is_flow: bool,
    },
    /// Of a map or a list.
    End,
}

/// Each with its bytes. The text must have passed `documents`, which limits its nesting.
pub(crate) fn tokens(text: &str) -> Option<Vec<(Token, Range<usize>)>> {
    let mut tokens = Vec::new();
    for event in Parser::new_from_str(text) {
        let (event, span) = event.ok()?;
        let token = match event {
            Event::Scalar { .. } => Token::Scalar,
            Event::Alias { .. } => Token::Alias,
            Event::MappingStart { style, .. } => {
                Token::Map { is_flow: style == StructureStyle::Flow }
            }
            Event::SequenceStart { style, .. } => {
                Token::List { is_flow: style == StructureStyle::Flow }
            }
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Token::End,
            _ => continue,
        };
        tokens.push((token, span.byte_range()?));
    }
    Some(tokens)
}

/// A user's text as a YAML string, in quotes unless nothing could mistake it.
pub(crate) fn string(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.contains('-')
        && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    if is_plain { text.into() } else { serde_json::Value::from(super::printable(text)).to_string() }
}

/// Advice on the most common mistakes, for which the parser's message is unclear.
fn advice(cause: &str) -> &'static str {
    if cause.contains("mapping values are not allowed") {
        "; on this line or the one above, look for wrong indentation, a colon with no space after \
         it, a text with `: ` that needs quotes, or a comment that does not begin with #"
    } else if cause.contains("tabs disallowed") {
        "; indent with spaces"
    } else if cause.contains("``'") {
        "; remove the lines of backticks that came with the pasted text"
    } else {
        ""
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned { value, defined, .. } = Spanned::deserialize(deserializer)?;
        Ok(Self { value, place: Place(defined) })
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(RawVisitor)
    }
}

struct RawVisitor;

macro_rules! numbers {
    ($($visit:ident($number:ty)),*) => {$(
        fn $visit<E>(self, number: $number) -> Result<Raw, E> {
            Ok(Raw::Number(number as f64))
        }
    )*};
}

impl<'de> Visitor<'de> for RawVisitor {
    type Value = Raw;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    numbers!(visit_f64(f64), visit_i64(i64), visit_u64(u64), visit_i128(i128), visit_u128(u128));

    fn visit_bool<E>(self, flag: bool) -> Result<Raw, E> {
        Ok(Raw::Bool(flag))
    }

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
