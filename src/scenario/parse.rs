//! Turns text into a tree.

use std::ops::Range;
use std::sync::Arc;

use super::error::{Document, Origin, ScenarioError};
use super::limits;
use super::tree::{Entry, Node, Value};
use crate::sheet::plain;
use crate::sheet::yaml::{self, Located, Raw};

pub(super) fn file(name: &str, text: &str) -> Result<Node, ScenarioError> {
    if text.len() > limits::SCENARIO_MIB << 20 {
        let message = format!("{name} is larger than the limit of {} MiB", limits::SCENARIO_MIB);
        return Err(ScenarioError::unreadable(message, &Origin::Unknown));
    }
    let document = Arc::new(Document { name: name.to_owned(), text: plain(text) });
    read(&document.text, &|bytes| Origin::Bytes(document.clone(), bytes))
}

/// Reads a value that was typed outside any file.
pub(super) fn value(text: &str, origin: &Origin) -> Result<Node, ScenarioError> {
    read(text, &|_| origin.clone())
}

fn read(text: &str, origin: &dyn Fn(Range<usize>) -> Origin) -> Result<Node, ScenarioError> {
    let documents = yaml::documents(text, limits::VALUES).map_err(|refusal| {
        let bytes = refusal.place.map_or(0..0, |place| place.bytes(text));
        ScenarioError::unreadable(refusal.problem, &origin(bytes))
    })?;
    let mut nodes = documents.into_iter().map(|raw| node(raw, text, origin));
    match (nodes.next(), nodes.next()) {
        (_, Some(second)) => {
            let message = "a second YAML document begins here; expected one scenario in a file";
            Err(ScenarioError::unreadable(message, &second.origin))
        }
        (only, None) => Ok(only.unwrap_or(Node { value: Value::Null, origin: origin(0..0) })),
    }
}

fn node(raw: Located<Raw>, text: &str, origin: &dyn Fn(Range<usize>) -> Origin) -> Node {
    let bytes = raw.place.bytes(text);
    let value = match raw.value {
        Raw::Null => Value::Null,
        Raw::Bool(flag) => Value::Text(flag.to_string()),
        // The spelling matters: `1.0` is not `1`, and a seed may have twenty digits.
        Raw::Number(_) => Value::Text(text[bytes.clone()].trim_matches(['"', '\'']).to_owned()),
        Raw::Text(text) => Value::Text(text),
        Raw::List(items) => {
            Value::List(items.into_iter().map(|it| node(it, text, origin)).collect())
        }
        Raw::Map(pairs) => {
            let entry = |(key, value): (Located<String>, _)| Entry {
                origin: origin(key.place.bytes(text)),
                key: key.value,
                node: node(value, text, origin),
            };
            Value::Map(pairs.into_iter().map(entry).collect())
        }
    };
    Node { value, origin: origin(bytes) }
}
