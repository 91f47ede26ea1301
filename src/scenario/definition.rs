//! A real group as `import` hands it over: the keys of `group`, each with its origin.

use super::error::{Origin, ScenarioError};
use super::tree::{MapEntry, Node, Value};
use super::{default_timings, parse};
use crate::input::printable;
use crate::model::GroupKind;
use crate::model::facts::Facts;

#[derive(Clone, PartialEq)]
pub(crate) struct Definition {
    pub name: String,
    pub kind: GroupKind,
    pub zones: Vec<String>,
    pub preemptible: bool,
    pub settings: Vec<Setting>,
    pub facts: Facts,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Setting {
    pub key: &'static str,
    pub content: Content,
    /// The comment that `mendsim import` prints beside it.
    pub note: String,
    /// The file and line that an error points at.
    pub place: Option<String>,
    /// The value comes from a variable, which may hold a password, so no error quotes it.
    pub is_private: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Content {
    Value(String),
    Names(Vec<String>),
    Section(Vec<Setting>),
    Sections(Vec<Vec<Setting>>),
    /// There is only the note.
    Absent,
}

impl Setting {
    pub fn of(key: &'static str, content: Content, note: impl Into<String>) -> Self {
        Self { key, content, note: note.into(), place: None, is_private: false }
    }
}

impl Definition {
    pub(super) fn group(&self) -> Node {
        Node { value: section(&self.settings), origin: Origin::Unknown }
    }

    /// The whole scenario, with the default timings and events.
    pub(super) fn tree(&self) -> Result<Node, ScenarioError> {
        let (mut tree, origin) = (Node::default(), &Origin::Unknown);
        tree.slot("name", origin).value = Value::Text(printable(&self.name));
        *tree.slot("group", origin) = self.group();
        for it in default_timings(self.kind) {
            *tree.slot("timings", origin).slot(it.name, origin) =
                parse::value(&it.written(), origin)?;
        }
        *tree.slot("events", origin) = parse::value("[{kind: typical}]", origin)?;
        Ok(tree)
    }
}

fn section(settings: &[Setting]) -> Value {
    let entry = |Setting { key, content, place, is_private, .. }: &Setting| {
        let imported =
            |place: &str| Origin::Imported { place: place.into(), is_private: *is_private };
        let origin = place.as_deref().map(imported).unwrap_or_default();
        let node = |value| Node { value, origin: origin.clone() };
        let text = |text: &String| Value::Text(printable(text));
        let node = node(match content {
            Content::Value(value) => text(value),
            Content::Names(names) => Value::List(names.iter().map(text).map(node).collect()),
            Content::Section(settings) => section(settings),
            Content::Sections(all) => Value::List(all.iter().map(|it| node(section(it))).collect()),
            Content::Absent => return None,
        });
        Some(MapEntry { key: (*key).to_owned(), origin, node })
    };
    Value::Map(settings.iter().filter_map(entry).collect())
}
