//! Values that remember where they were written, whichever language they came from.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::rc::Rc;

use super::field::same_key;
use super::unknown::{Outcome, Unknown};

/// A line of a file, or a flag of the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Place {
    pub file: Rc<str>,
    pub line: Option<u64>,
}

#[derive(Clone)]
pub(super) struct Node {
    pub value: Value,
    pub place: Place,
    /// Where the literal is, if `place` only refers to it.
    pub source: Option<Place>,
    /// Marked as sensitive, or computed from something that is.
    pub secret: bool,
    /// Terraform's type, where the value does not show it: of a list, a set, a map or a null.
    pub declared: Option<Rc<Type>>,
    /// How many bits Terraform computes with, if this is a number.
    pub bits: u64,
}

/// The precision of a number that is written out.
pub(super) const FULL_BITS: u64 = 512;

#[derive(Clone, PartialEq)]
pub(super) enum Type {
    /// Of a bare `null`, and of the items of an empty list.
    Any,
    /// It depends on a value that is unknown.
    Unsure,
    Bool,
    Number,
    Text,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
}

pub(super) type Entries = BTreeMap<String, Node>;

#[derive(Clone)]
pub(super) enum Value {
    Null,
    Bool(bool),
    /// Finite.
    Number(f64),
    /// A number with more digits than an `f64` keeps, in decimal.
    LongNumber(Rc<str>),
    Text(Rc<str>),
    List(Rc<[Node]>),
    /// Sorted, without repeats.
    Set(Rc<[Node]>),
    Map(Rc<Entries>),
    Block(Rc<dyn Block>),
    /// It is an error only if the simulation turns out to need it.
    Unknown(Rc<Unknown>),
}

/// A map whose values are worked out only when they are asked for.
pub(super) trait Block {
    fn keys(&self) -> Vec<String>;
    fn get(&self, key: &str) -> Option<Node>;
    /// What a reference finds under a key that `get` lacks, such as a resource's `id`.
    fn unwritten(&self, key: &str) -> Outcome;
}

impl Node {
    pub fn new(value: Value, place: &Place) -> Self {
        let place = place.clone();
        Self { value, place, source: None, secret: false, declared: None, bits: FULL_BITS }
    }

    /// A count or an index, which Terraform holds in 64 bits.
    pub fn count(count: usize, place: &Place) -> Self {
        Self { bits: 64, ..Self::new(Value::Number(count as f64), place) }
    }

    pub fn typed(self, declared: Type) -> Self {
        Self { declared: Some(Rc::new(declared)), ..self }
    }

    /// Keeps a failure as an unknown value.
    pub fn or_unknown(outcome: Outcome, place: &Place) -> Self {
        outcome.unwrap_or_else(|unknown| Self::new(Value::Unknown(unknown), place))
    }

    /// A value computed at `place`. Its source is that of the first operand from elsewhere.
    pub fn derived(value: Value, operands: &[Self], place: &Place) -> Self {
        let source = operands.iter().map(Self::written_at).find(|source| *source != place);
        let secret = operands.iter().any(Self::holds_secret);
        Self { source: source.cloned(), secret, ..Self::new(value, place) }
    }

    fn holds_secret(&self) -> bool {
        self.secret || self.parts().any(Self::holds_secret)
    }

    /// The addresses of the resources that decide any part of it.
    pub fn resources(&self) -> Vec<String> {
        match self.unknown() {
            Some(unknown) => unknown.resources.clone(),
            None => self.parts().flat_map(Self::resources).collect(),
        }
    }

    pub fn parts(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match &self.value {
            Value::List(items) | Value::Set(items) => Box::new(items.iter()),
            Value::Map(entries) => Box::new(entries.values()),
            _ => Box::new(std::iter::empty()),
        }
    }

    pub fn known(self) -> Outcome {
        self.unknown().cloned().map_or(Ok(self), Err)
    }

    /// Fails if any part of it is unknown.
    pub fn wholly_known(&self) -> Outcome<()> {
        match &self.value {
            Value::Unknown(unknown) => Err(unknown.clone()),
            Value::Block(block) => block.unwritten("id").map(drop),
            _ => self.parts().try_for_each(Self::wholly_known),
        }
    }

    /// Where the literal is.
    pub fn written_at(&self) -> &Place {
        self.source.as_ref().unwrap_or(&self.place)
    }

    pub fn origin(&self, base: &Path) -> String {
        let (place, source) = (self.place.relative_to(base), self.written_at().relative_to(base));
        if source == place { place.to_string() } else { format!("{place}, from {source}") }
    }

    /// Whether a message must not quote it: a value from a variable may be a password.
    pub fn is_private(&self) -> bool {
        self.secret || self.source.as_ref().is_some_and(|it| *it != self.place || self.is_text())
    }

    pub fn secret_if(mut self, secret: bool) -> Self {
        self.secret |= secret;
        self
    }

    pub fn get(&self, key: &str) -> Option<Self> {
        let child = match &self.value {
            Value::Map(entries) => entries.get(key).cloned(),
            Value::Block(block) => block.get(key),
            _ => None,
        };
        child.map(|child| child.secret_if(self.secret))
    }

    pub fn keys(&self) -> Vec<String> {
        match &self.value {
            Value::Map(entries) => entries.keys().cloned().collect(),
            Value::Block(block) => block.keys(),
            _ => Vec::new(),
        }
    }

    pub fn entries(&self) -> Entries {
        self.keys().into_iter().filter_map(|key| Some((key.clone(), self.get(&key)?))).collect()
    }

    /// All that is set at a dotted path, through any lists on the way. Unlike a `Field`, it takes
    /// nothing for an error.
    pub fn all(&self, path: &str) -> Vec<Self> {
        let step = |nodes: Vec<Self>, key| {
            let children = nodes.iter().filter_map(|node| node.written(key));
            children.flat_map(|child| child.items().unwrap_or_else(|| vec![child])).collect()
        };
        let mut nodes = path.split('.').fold(vec![self.clone()], step);
        nodes.retain(|node| !node.is_null() && node.text().is_none_or(|text| !text.is_empty()));
        nodes
    }

    /// The value of a snake_case key, which may be written in lowerCamelCase.
    pub fn written(&self, key: &str) -> Option<Self> {
        self.get(self.keys().iter().find(|it| same_key(it, key))?)
    }

    /// An id, or else the address of the resource that will have it.
    pub fn id(&self) -> Option<String> {
        self.text().or_else(|| self.resources().pop())
    }

    pub fn text_at(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    pub fn items(&self) -> Option<Vec<Self>> {
        let (Value::List(items) | Value::Set(items)) = &self.value else { return None };
        Some(items.iter().map(|item| item.clone().secret_if(self.secret)).collect())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.value, Value::Text(_))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.value, Value::Number(_) | Value::LongNumber(_))
    }

    pub fn is_set(&self) -> bool {
        matches!(self.value, Value::Set(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_) | Value::Block(_))
    }

    pub fn unknown(&self) -> Option<&Rc<Unknown>> {
        if let Value::Unknown(unknown) = &self.value { Some(unknown) } else { None }
    }

    /// A scalar as text.
    pub fn text(&self) -> Option<String> {
        match &self.value {
            Value::Bool(flag) => Some(flag.to_string()),
            Value::Number(number) => Some(number.to_string()),
            Value::Text(text) | Value::LongNumber(text) => Some(text.to_string()),
            _ => None,
        }
    }

    /// A number, whether or not it is in quotes.
    pub fn number(&self) -> Option<f64> {
        match &self.value {
            Value::Number(number) => Some(*number),
            Value::Text(text) | Value::LongNumber(text) => {
                text.trim().parse().ok().filter(|number: &f64| number.is_finite())
            }
            _ => None,
        }
    }

    pub fn port(&self) -> Option<u32> {
        self.number().filter(|number| *number >= 1.0).map(|number| number as u32)
    }

    /// True or false, whether or not it is in quotes.
    pub fn truth(&self) -> Option<bool> {
        match (self.text()?.as_str(), self.is_text()) {
            ("true", _) | ("1", true) => Some(true),
            ("false", _) | ("0", true) => Some(false),
            _ => None,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "true or false",
            Value::Number(_) | Value::LongNumber(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Set(_) => "a set",
            Value::Map(_) | Value::Block(_) => "a map",
            Value::Unknown(_) => "an unknown value",
        }
    }
}

impl Value {
    pub fn map(entries: impl IntoIterator<Item = (String, Node)>) -> Self {
        Self::Map(Rc::new(entries.into_iter().collect()))
    }
}

impl Place {
    fn relative_to(&self, base: &Path) -> Self {
        let from = |(levels, ancestor): (usize, &Path)| {
            let rest = Path::new(&*self.file).strip_prefix(ancestor).ok()?;
            Some("../".repeat(levels) + &rest.to_string_lossy())
        };
        let named = base.ancestors().take_while(|ancestor| ancestor.file_name().is_some());
        let file = named.enumerate().find_map(from).map_or(self.file.clone(), Rc::from);
        Self { file, line: self.line }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))
    }
}
