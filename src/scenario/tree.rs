//! A scenario as it was written, before it is understood.

use std::fmt;

use super::error::Origin;

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Value {
    #[default]
    Null,
    /// Any scalar. What it means depends on its key.
    Text(String),
    List(Vec<Node>),
    Map(Vec<MapEntry>),
}

#[derive(Clone, Debug)]
pub(super) struct MapEntry {
    pub key: String,
    /// Where the key is written.
    pub origin: Origin,
    pub node: Node,
}

impl Node {
    pub fn list(items: Vec<Self>) -> Self {
        Self { value: Value::List(items), origin: Origin::Unknown }
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// Those of the list at a dotted path, if one is there.
    pub fn items_at(&self, path: &str) -> &[Self] {
        match self.find(path).map(|node| &node.value) {
            Some(Value::List(items)) => items,
            _ => &[],
        }
    }

    /// A copy with one key alone, as the others may be long.
    pub fn only(&self, key: &str) -> Self {
        Self {
            value: Value::Map(self.entry(key).cloned().into_iter().collect()),
            ..Self::default()
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    /// Whether any part of it was set from outside the file.
    pub fn is_overridden(&self) -> bool {
        matches!(self.origin, Origin::Override(_))
            || self.entries().iter().any(|entry| entry.node.is_overridden())
    }

    pub fn entries(&self) -> &[MapEntry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&MapEntry> {
        self.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    /// The value of a key, or the item at an index.
    pub fn child(&self, step: &str) -> Option<&Node> {
        match &self.value {
            Value::List(items) => items.get(step.parse::<usize>().ok()?),
            _ => self.entry(step).map(|entry| &entry.node),
        }
    }

    /// What is written at a dotted path, unless that is `null`.
    pub fn find(&self, path: &str) -> Option<&Node> {
        let found = path.split('.').try_fold(self, Self::child);
        found.filter(|node| !matches!(node.value, Value::Null))
    }

    /// The place of a path's value or, failing that, of the nearest key above it.
    pub fn place(&self, path: &str) -> &Origin {
        let (mut node, mut place) = (self, &self.origin);
        for step in path.split('.') {
            let Some(child) = node.child(step) else { break };
            place = match (&child.value, node.entry(step)) {
                (Value::Text(_), _) | (_, None) => &child.origin,
                (_, Some(entry)) => &entry.origin,
            };
            node = child;
        }
        place
    }

    /// The value of a key, which is added as `null` if need be. What is not a map becomes one.
    pub fn slot(&mut self, key: &str, origin: &Origin) -> &mut Node {
        if !self.is_map() {
            *self = Node { value: Value::Map(Vec::new()), origin: origin.clone() };
        }
        let Value::Map(entries) = &mut self.value else { unreachable!("it was just made a map") };
        let found = entries.iter().position(|entry| entry.key.eq_ignore_ascii_case(key));
        let index = found.unwrap_or(entries.len());
        if found.is_none() {
            entries.push(MapEntry {
                key: key.to_owned(),
                origin: origin.clone(),
                node: Node::default(),
            });
        }
        &mut entries[index].node
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        if let Value::Map(entries) = &mut self.value {
            entries.retain(|entry| keep(&entry.key.to_ascii_lowercase()));
        }
    }
}

/// YAML on one line.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Value::Null => f.write_str("null"),
            Value::Text(text) => f.write_str(&flow_scalar(text)),
            Value::List(items) => {
                write!(f, "[{}]", items.iter().map(Node::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Map(entries) => {
                let pair =
                    |entry: &MapEntry| format!("{}: {}", flow_scalar(&entry.key), entry.node);
                write!(f, "{{{}}}", entries.iter().map(pair).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// Text as YAML, in quotes if it needs them.
pub(crate) fn flow_scalar(text: &str) -> String {
    let plain = text.starts_with(|c: char| c.is_alphanumeric() || "./".contains(c))
        && text.chars().all(|c| c.is_alphanumeric() || " .%_-/+".contains(c))
        && !text.eq_ignore_ascii_case("null");
    if plain { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}
