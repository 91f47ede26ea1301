//! The keys of a scenario's `group`, each with a note on where its value came from.

use std::fmt::Display;

use super::field::Field;
use crate::model::time::seconds;
use crate::model::{Check, Millis};

pub(super) struct Setting {
    pub key: &'static str,
    pub content: Content,
    pub note: String,
}

pub(super) enum Content {
    /// Written as YAML already.
    Value(String),
    Section(Vec<Setting>),
    Sections(Vec<Vec<Setting>>),
    /// Only the note is written.
    Absent,
}

impl Setting {
    pub fn new(key: &'static str, value: impl Display, note: impl Into<String>) -> Self {
        Self { key, content: Content::Value(value.to_string()), note: note.into() }
    }

    pub fn section(key: &'static str, settings: Vec<Self>, note: String) -> Self {
        Self { key, content: Content::Section(settings), note }
    }

    pub fn absent(key: &'static str, note: &str) -> Self {
        Self { key, content: Content::Absent, note: note.into() }
    }

    /// The value that was read from `field`, or else the default.
    pub fn or<T: Display>(key: &'static str, field: &Field, read: Option<T>, default: T) -> Self {
        match read {
            Some(value) => Self::new(key, value, field.origin()),
            None => Self::new(key, default, "default"),
        }
    }

    /// A count under the same key in `parent`. The service takes 0 for the default.
    pub fn count(parent: &Field, key: &'static str, default: u32) -> Self {
        let field = parent.at(key);
        Self::or(key, &field, field.count().filter(|count| *count > 0 || default == 0), default)
    }

    /// Like `count`.
    pub fn duration(parent: &Field, key: &'static str, default: Millis) -> Self {
        let field = parent.at(key);
        let read = field.duration().filter(|time| *time > 0 || default == 0);
        Self::or(key, &field, read.map(in_seconds), in_seconds(default))
    }

    /// A time limit, which the service takes as none when it is 0.
    pub fn deadline(parent: &Field, key: &'static str) -> Self {
        let field = parent.at(key);
        match field.duration() {
            Some(time @ 1..) => Self::new(key, in_seconds(time), field.origin()),
            _ => Self::absent(key, &format!("no limit ({})", field.origin())),
        }
    }

    /// The first of `words` is the default.
    pub fn word(parent: &Field, key: &'static str, words: &[&'static str]) -> Self {
        let field = parent.at(key);
        Self::or(key, &field, field.word(words), words[0])
    }

    /// The four numbers of a health check.
    pub fn check(check: &Field, default: Check) -> Vec<Self> {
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
