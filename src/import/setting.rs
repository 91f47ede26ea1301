//! Makes the settings of a scenario's `group` from the fields of a definition.

use std::fmt::Display;

use super::field::Field;
use super::tree::Node;
use crate::model::time::seconds;
use crate::model::{Check, Millis};
use crate::scenario::{Content, Setting};

impl Setting {
    pub(super) fn new(key: &'static str, value: impl Display, note: impl Into<String>) -> Self {
        Self::of(key, Content::Value(value.to_string()), note)
    }

    /// What was read from `field`, with its origin.
    pub(super) fn from_field(key: &'static str, content: Content, field: &Field) -> Self {
        let is_private = field.node().is_some_and(Node::is_private);
        Self { place: Some(field.location()), is_private, ..Self::of(key, content, field.origin()) }
    }

    pub(super) fn read(key: &'static str, value: impl Display, field: &Field) -> Self {
        Self::from_field(key, Content::Value(value.to_string()), field)
    }

    pub(super) fn absent(key: &'static str, note: &str) -> Self {
        Self::of(key, Content::Absent, note)
    }

    /// The value that was read from `field`, or else the default.
    pub(super) fn or<T: Display>(
        key: &'static str,
        field: &Field,
        read: Option<T>,
        default: T,
    ) -> Self {
        match read {
            Some(value) => Self::read(key, value, field),
            None => Self { note: "default".into(), ..Self::read(key, default, field) },
        }
    }

    /// A count under the same key in `parent`. The service takes 0 for the default.
    pub(super) fn count(parent: &Field, key: &'static str, default: u32) -> Self {
        let field = parent.at(key);
        Self::or(key, &field, field.count().filter(|count| *count > 0 || default == 0), default)
    }

    /// A duration under the same key in `parent`. The service takes 0 for the default.
    pub(super) fn duration(parent: &Field, key: &'static str, default: Millis) -> Self {
        let field = parent.at(key);
        let read = field.duration().filter(|time| *time > 0 || default == 0);
        Self::or(key, &field, read.map(in_seconds), in_seconds(default))
    }

    /// A time limit, which the service takes as none when it is 0.
    pub(super) fn deadline(parent: &Field, key: &'static str) -> Self {
        let field = parent.at(key);
        match field.duration() {
            Some(time @ 1..) => Self::read(key, in_seconds(time), &field),
            _ => Self::absent(key, &format!("no limit ({})", field.origin())),
        }
    }

    /// The first of `words` is the default.
    pub(super) fn word(parent: &Field, key: &'static str, words: &[&'static str]) -> Self {
        let field = parent.at(key);
        Self::or(key, &field, field.word(words), words[0])
    }

    /// The four numbers of a health check.
    pub(super) fn check(check: &Field, default: Check) -> Vec<Self> {
        vec![
            Self::duration(check, "interval", default.interval),
            Self::duration(check, "timeout", default.timeout),
            Self::count(check, "unhealthy_threshold", default.unhealthy_threshold),
            Self::count(check, "healthy_threshold", default.healthy_threshold),
        ]
    }
}

fn in_seconds(time: Millis) -> String {
    format!("{}s", seconds(time))
}
