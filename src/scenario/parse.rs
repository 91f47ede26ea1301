//! Turns text into a tree.

use std::ops::Range;
use std::sync::Arc;

use super::error::{Document, Origin, ScenarioError};
use super::tree::{MapEntry, Node, Value};
use super::{keys, limits};
use crate::input::plain;
use crate::input::yaml::{self, Located, Raw};

pub(super) fn file(name: &str, text: &str) -> Result<Node, ScenarioError> {
    if text.len() > limits::SCENARIO_MIB << 20 {
        let message = format!("{name} is larger than the limit of {} MiB", limits::SCENARIO_MIB);
        return Err(ScenarioError::unreadable(message, &Origin::Unknown));
    }
    let document = Arc::new(Document { name: name.to_owned(), text: plain(text) });
    // A file that was given by mistake may hold passwords, so no word of it is quoted.
    let hint = "the smallest is `group: {size: 3, max_unavailable: 1}`";
    let message = match read(&document.text, &|bytes| Origin::Bytes(document.clone(), bytes)) {
        Ok(tree) if is_scenario(&tree) => return Ok(tree),
        Err(error) if opens_section(&document.text) => return Err(error),
        Err(error) if error.one_line().starts_with("over the limit") => {
            format!("{name} is {}", error.one_line())
        }
        Ok(_) => format!("{name} is not a scenario; {hint}"),
        Err(error) => {
            let place = error.line().map(|line| format!(":{line}")).unwrap_or_default();
            format!("{name}{place}: not one valid YAML or JSON document, so not a scenario; {hint}")
        }
    };
    Err(ScenarioError::unreadable(message, &Origin::Unknown))
}

/// A scenario has one of these, unless it is very short.
const SECTIONS: [&str; 5] = ["group", "events", "timings", "slo", "sweep"];

/// Whether it is meant for one, however misspelt.
fn is_scenario(tree: &Node) -> bool {
    let is_section = |entry: &MapEntry| {
        let is_near =
            |name: &&str| strsim::damerau_levenshtein(&entry.key.to_lowercase(), name) <= 1;
        matches!(entry.node.value, Value::Map(_) | Value::List(_)) && SECTIONS.iter().any(is_near)
    };
    let is_known =
        |entry: &MapEntry| keys::ALL.iter().any(|key| key.rsplit('.').next() == Some(&entry.key));
    let entries = tree.entries();
    // A later format has other keys, and only its version is quoted.
    let is_later =
        tree.find("version").is_some_and(|it| matches!(it.to_string().parse(), Ok(2_u64..)));
    is_later
        || entries.iter().any(is_section)
        || !entries.is_empty() && entries.iter().all(is_known)
}

/// Like `is_scenario`, for text that does not parse.
fn opens_section(text: &str) -> bool {
    let is_section = |key: &str| SECTIONS.contains(&key.trim_matches([' ', '\t', '{', '"', '\'']));
    text.split(['\n', ',']).filter_map(|line| line.split_once(':')).any(|(key, _)| is_section(key))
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
            let entry = |(key, value): (Located<String>, _)| MapEntry {
                origin: origin(key.place.bytes(text)),
                key: key.value,
                node: node(value, text, origin),
            };
            Value::Map(pairs.into_iter().map(entry).collect())
        }
    };
    Node { value, origin: origin(bytes) }
}
