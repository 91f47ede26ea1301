//! A cursor that takes typed values out of a tree, and notes what is wrong on the way.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::tree::{Node, Place, Value};
use crate::input;
use crate::model::Millis;
use crate::model::time::{LONGEST, SECOND};

/// Keys at least this alike are taken for one, misspelt: `deployment_policy` is 0.75 of the way.
const TYPO_LIKENESS: f64 = 0.72;

/// Problems are gathered, so that one message names every value that is missing.
#[derive(Default)]
pub(super) struct Diagnostics {
    /// The directory of the definition, to which origins are relative.
    pub base: PathBuf,
    pub errors: RefCell<Vec<String>>,
    pub warnings: RefCell<Vec<String>>,
}

/// A position in a definition, which may hold nothing.
#[derive(Clone)]
pub(super) struct Field<'a> {
    node: Option<Node>,
    path: String,
    /// Where this field is written, or else the nearest one around it.
    place: Place,
    notes: &'a Diagnostics,
}

impl Diagnostics {
    pub fn warn(&self, warning: String) {
        push_once(&self.warnings, warning);
    }
}

fn push_once(list: &RefCell<Vec<String>>, note: String) {
    let mut list = list.borrow_mut();
    if !list.contains(&note) {
        list.push(note);
    }
}

impl<'a> Field<'a> {
    pub fn root(node: Node, notes: &'a Diagnostics) -> Self {
        Self { place: node.place.clone(), node: Some(node), path: String::new(), notes }
    }

    /// A node that was found without a cursor, under the name that messages are to give it.
    pub fn beside(&self, node: Node, name: &str) -> Self {
        self.holding(Some(node), name.into())
    }

    pub fn node(&self) -> Option<&Node> {
        self.node.as_ref()
    }

    /// Follows a dotted path of snake_case keys, which the definition may have in lowerCamelCase.
    pub fn at(&self, path: &str) -> Self {
        path.split('.').fold(self.clone(), |field, key| field.child(key))
    }

    fn child(&self, key: &str) -> Self {
        let node = self.section().and_then(|map| map.written(key));
        let path = if self.path.is_empty() { key.into() } else { format!("{}.{key}", self.path) };
        self.holding(node, path)
    }

    fn holding(&self, node: Option<Node>, path: String) -> Self {
        let place = node.as_ref().map_or(&self.place, |node| &node.place).clone();
        Self { node: node.filter(|node| !node.is_null()), path, place, notes: self.notes }
    }

    /// The map here. Terraform gives a nested block as a list of one.
    fn section(&self) -> Option<Node> {
        let mut blocks = self.each();
        if blocks.len() > 1 {
            blocks[1].fail("may be given only once");
        }
        blocks.truncate(1);
        blocks.pop()?.read("a block of settings", |node| node.is_map().then(|| node.clone()))
    }

    /// The items of a list, or a lone value as the only one.
    pub fn each(&self) -> Vec<Self> {
        let Some(node) = self.read("", |node| Some(node.clone())) else { return Vec::new() };
        let items = node.items().unwrap_or_else(|| vec![node]);
        items.into_iter().map(|item| self.holding(Some(item), self.path.clone())).collect()
    }

    pub fn exists(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.items().is_none_or(|items| !items.is_empty()))
    }

    pub fn has(&self, key: &str) -> bool {
        self.section().is_some_and(|map| map.keys().iter().any(|written| same_key(written, key)))
    }

    pub fn origin(&self) -> String {
        self.node.as_ref().map_or("default".into(), |node| node.origin(&self.notes.base))
    }

    /// Like `origin`, but for an error: with whole paths, and the nearest line if it is left out.
    pub fn location(&self) -> String {
        self.node.as_ref().map_or(self.place.to_string(), |node| node.origin(Path::new("")))
    }

    /// Where its literal is, or else the nearest line.
    pub fn source(&self) -> String {
        let written = self.node.as_ref().map(Node::written_at).filter(|it| it.line.is_some());
        written.unwrap_or(&self.place).to_string()
    }

    pub fn fail(&self, problem: &str) {
        push_once(&self.notes.errors, format!("{}: `{}` {problem}", self.place, self.path));
    }

    pub fn warn(&self, problem: &str) {
        self.notes.warn(format!("{}: `{}` {problem}", self.place, self.path));
    }

    /// Refuses a key that looks like a typo for a known one, since the missing key
    /// would be read as 0. Any other may be new to the service, and gets a warning.
    pub fn expect_keys(&self, known: &str) {
        let Some(map) = self.section() else { return };
        for key in map.keys() {
            if known.split_whitespace().any(|name| same_key(&key, name)) {
                continue;
            }
            let nearest = known.split_whitespace().map(|name| (likeness(&key, name), name));
            let field = self.child(&key);
            match nearest.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((TYPO_LIKENESS.., name)) => {
                    field.fail(&format!("is unknown; did you mean `{name}`?"))
                }
                _ if field.exists() => field.warn("is unknown here, and is not simulated"),
                _ => {}
            }
        }
    }

    /// The field under `key`, or under what looks like a typo for it.
    pub fn resembling(&self, key: &str) -> Option<Self> {
        let written =
            self.section()?.keys().into_iter().find(|it| likeness(it, key) >= TYPO_LIKENESS)?;
        Some(self.child(&written))
    }

    pub fn count(&self) -> Option<u32> {
        let is_count = |n: &f64| n.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(n);
        self.read("a whole number, 0 or more", |node| Some(node.number().filter(is_count)? as u32))
    }

    pub fn text(&self) -> Option<String> {
        self.read("a name", |node| node.text().filter(|text| !text.trim().is_empty()))
    }

    pub fn number(&self) -> Option<f64> {
        self.read("a number", Node::number)
    }

    pub fn flag(&self) -> Option<bool> {
        self.read("true or false", |node| match node.text()?.trim().to_lowercase().as_str() {
            "true" | "yes" | "on" | "y" | "1" => Some(true),
            "false" | "no" | "off" | "n" | "0" => Some(false),
            _ => None,
        })
    }

    /// A bare number is in seconds, as in Terraform.
    pub fn duration(&self) -> Option<Millis> {
        self.read("a duration such as 30s", |node| {
            let millis = match node.number() {
                Some(seconds) => seconds * SECOND as f64,
                None => input::duration(&node.text()?).ok()? as f64,
            };
            (0.0..=LONGEST as f64).contains(&millis).then_some(millis.round() as Millis)
        })
    }

    /// One of `words`, in either letter case. The service's "unspecified" counts as absent.
    pub fn word(&self, words: &[&'static str]) -> Option<&'static str> {
        self.read(&format!("one of {}", words.join(", ")), |node| {
            let text = node.text()?.trim().to_lowercase();
            let word = words.iter().copied().find(|word| *word == text);
            (word.is_some() || text.is_empty() || text.ends_with("unspecified")).then_some(word)
        })?
    }

    fn read<T>(&self, expected: &str, convert: impl Fn(&Node) -> Option<T>) -> Option<T> {
        let node = self.node.as_ref()?;
        if let Value::Unknown(unknown) = &node.value {
            self.fail(&format!("cannot be worked out: {unknown}"));
            return None;
        }
        convert(node).or_else(|| {
            self.fail(&format!("must be {expected}, not {}", describe(node)));
            None
        })
    }
}

fn describe(node: &Node) -> String {
    let text = node.text().filter(|_| !node.is_private());
    let what = text.map_or(node.kind().into(), |it| input::quoted(&it));
    match node.written_at() {
        source if *source == node.place => what,
        source => format!("{what} (from {source})"),
    }
}

pub(super) fn same_key(a: &str, b: &str) -> bool {
    bare(a) == bare(b)
}

fn likeness(a: &str, b: &str) -> f64 {
    strsim::normalized_damerau_levenshtein(&bare(a), &bare(b))
}

fn bare(key: &str) -> String {
    key.replace('_', "").to_lowercase()
}
