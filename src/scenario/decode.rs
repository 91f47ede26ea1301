//! Lets serde read the tree, so that every error gets its key and its place.

use std::fmt::Display;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Expected, IntoDeserializer, Unexpected, Visitor};

use super::error::{Origin, ScenarioError};
use super::tree::{Node, Value};
use super::{keys, range};
use crate::input::quoted;

pub(super) fn decode<T: DeserializeOwned>(node: &Node) -> Result<T, ScenarioError> {
    let root = Cursor { node, path: String::new() };
    T::deserialize(root.clone()).map_err(|error| root.locate(error))
}

#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
enum DecodeError {
    Unreadable(String),
    Invalid(String),
    WrongShape { expected: String },
    UnknownKey(String, &'static [&'static str]),
    Located(ScenarioError),
}

impl de::Error for DecodeError {
    fn custom<T: Display>(message: T) -> Self {
        Self::Unreadable(message.to_string())
    }

    fn invalid_type(_: Unexpected, expected: &dyn Expected) -> Self {
        Self::WrongShape {
            expected: expected
                .to_string()
                .replace("a sequence", "a list: [a, b], or lines that begin with `- `"),
        }
    }

    fn invalid_value(found: Unexpected, expected: &dyn Expected) -> Self {
        Self::Invalid(format!("{found} is out of range; expected {expected}"))
    }

    fn unknown_field(key: &str, known: &'static [&'static str]) -> Self {
        Self::UnknownKey(key.to_owned(), known)
    }

    fn missing_field(key: &'static str) -> Self {
        Self::Invalid(format!("`{key}` is required"))
    }

    fn duplicate_field(key: &'static str) -> Self {
        Self::Unreadable(format!("`{key}` is given twice"))
    }
}

#[derive(Clone)]
struct Cursor<'a> {
    node: &'a Node,
    path: String,
}

impl<'a> Cursor<'a> {
    fn at(&self, step: impl Display, node: &'a Node) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { node, path: format!("{}{dot}{step}", self.path) }
    }

    fn locate(&self, error: DecodeError) -> ScenarioError {
        let origin: &Origin = &self.node.origin;
        let about = |message: String| match (self.path.as_str(), origin, &self.node.value) {
            ("", ..) => message,
            (path, Origin::Imported { is_private: true, .. }, Value::Text(text)) => {
                format!("{path}: {}", message.replace(&quoted(text), "the value"))
            }
            (path, ..) => format!("{path}: {message}"),
        };
        match error {
            DecodeError::Located(error) => error,
            DecodeError::Unreadable(message) => ScenarioError::unreadable(about(message), origin),
            DecodeError::Invalid(message) => ScenarioError::invalid(about(message), origin),
            DecodeError::WrongShape { expected } => {
                let found = quoted(&self.node.to_string());
                ScenarioError::unreadable(
                    about(format!("found {found}; expected {expected}")),
                    origin,
                )
            }
            DecodeError::UnknownKey(key, known) => {
                let origin = self.node.entry(&key).map_or(origin, |entry| &entry.origin);
                ScenarioError::unreadable(keys::unknown(&self.path, &key, known), origin)
            }
        }
    }
}

impl<'de> de::Deserializer<'de> for Cursor<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        let visited = match &self.node.value {
            Value::Null => visitor.visit_unit(),
            Value::Text(text) => visitor.visit_str(text.trim()),
            Value::List(items) => {
                let items = items.iter().enumerate().map(|(index, item)| self.at(index, item));
                visitor.visit_seq(SeqDeserializer::new(items))
            }
            // What follows reads only the usual value. The range is read again, as a guess.
            Value::Map(_) if range::is_range(self.node) && !self.path.starts_with("sweep") => {
                let (it, range) =
                    range::read(&self.path, self.node).map_err(DecodeError::Located)?;
                visitor.visit_str(&range::written(it.unit, range.usual))
            }
            Value::Map(entries) => {
                visitor.visit_map(MapDeserializer::new(entries.iter().map(|entry| {
                    let key = entry.key.to_ascii_lowercase();
                    (key.clone(), self.at(key, &entry.node))
                })))
            }
        };
        visited.map_err(|error| DecodeError::Located(self.locate(error)))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.node.value {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    // Left to itself, serde would fill a struct from a list, by position.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        if let Value::Map(_) = self.node.value {
            return self.deserialize_any(visitor);
        }
        let expected = format!("a map with keys among {}", keys.join(", "));
        Err(DecodeError::Located(self.locate(DecodeError::WrongShape { expected })))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, DecodeError> for Cursor<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
