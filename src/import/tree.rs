//! Values that remember where they were written, whichever language they came from.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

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
    /// Where the value was spelt out, if `place` only refers to it.
    pub source: Option<Place>,
    /// Marked as sensitive, or computed from something that is.
    pub secret: bool,
}

pub(super) type Entries = BTreeMap<String, Node>;

#[derive(Clone)]
pub(super) enum Value {
    Null,
    Bool(bool),
    /// Finite.
    Number(f64),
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
}

/// Why a value cannot be had. It holds names, and never a value, which could be a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Unknown {
    pub cause: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
    /// Terraform would fail here too, so `try` goes on to its next choice.
    pub is_error: bool,
    /// The resources whose deployment decides the value, by address.
    pub resources: Vec<String>,
}

impl Node {
    pub fn new(value: Value, place: &Place) -> Self {
        Self { value, place: place.clone(), source: None, secret: false }
    }

    /// Where the value was spelt out.
    pub fn spelt_at(&self) -> &Place {
        self.source.as_ref().unwrap_or(&self.place)
    }

    pub fn origin(&self) -> String {
        match &self.source {
            Some(source) if *source != self.place => format!("{}, from {source}", self.place),
            _ => self.place.to_string(),
        }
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

    pub fn items(&self) -> Option<Vec<Self>> {
        let (Value::List(items) | Value::Set(items)) = &self.value else { return None };
        Some(items.iter().map(|item| item.clone().secret_if(self.secret)).collect())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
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
            Value::Text(text) => Some(text.to_string()),
            _ => None,
        }
    }

    /// A number, whether or not it is in quotes.
    pub fn number(&self) -> Option<f64> {
        match &self.value {
            Value::Number(number) => Some(*number),
            Value::Text(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    pub fn kind(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "true or false",
            Value::Number(_) => "a number",
            Value::Text(_) => "text",
            Value::List(_) => "a list",
            Value::Set(_) => "a set",
            Value::Map(_) | Value::Block(_) => "a map",
            Value::Unknown(_) => "an unknown value",
        }
    }
}

impl Unknown {
    /// A value that exists, though not in the files.
    pub fn missing(cause: String, remedy: String) -> Rc<Self> {
        Rc::new(Self { cause, remedy: Some(remedy), is_error: false, resources: Vec::new() })
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))
    }
}
