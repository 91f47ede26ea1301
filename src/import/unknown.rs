//! Why a value cannot be had.

use std::fmt;
use std::rc::Rc;

use super::tree::Node;

pub(super) type Outcome<T = Node> = Result<T, Rc<Unknown>>;

/// It holds names and places, and never a value, which could be a secret.
#[derive(Clone)]
pub(super) struct Unknown {
    pub kind: Kind,
    pub cause: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
    /// The resources whose deployment decides the value, by address or by name.
    pub resources: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// The value exists, but the files do not tell it.
    Missing,
    /// An error that Terraform's `try` and `can` catch.
    Invalid,
    /// An error that nothing catches.
    Refused,
}

impl Unknown {
    pub fn missing(cause: String, remedy: String) -> Rc<Self> {
        Self::new(Kind::Missing, cause, Some(remedy))
    }

    pub fn invalid(cause: String) -> Rc<Self> {
        Self::new(Kind::Invalid, cause, None)
    }

    pub fn refused(cause: String) -> Rc<Self> {
        Self::new(Kind::Refused, cause, None)
    }

    fn new(kind: Kind, cause: String, remedy: Option<String>) -> Rc<Self> {
        Rc::new(Self { kind, cause, remedy, resources: Vec::new() })
    }

    pub fn is_catchable(&self) -> bool {
        self.kind == Kind::Invalid
    }

    /// The same, once it has left the expression that caused it: `try` catches only its own errors.
    pub fn uncatchable(self: Rc<Self>) -> Rc<Self> {
        match self.kind {
            Kind::Invalid => Rc::new(Self { kind: Kind::Refused, ..Self::clone(&self) }),
            _ => self,
        }
    }

    /// The same, for a value that these resources decide.
    pub fn of(&self, mut resources: Vec<String>) -> Rc<Self> {
        resources.sort();
        resources.dedup();
        Rc::new(Self { resources, ..self.clone() })
    }
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}
