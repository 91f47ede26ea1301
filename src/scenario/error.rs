//! What is wrong with a scenario, and where.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::input::printable;

/// A scenario's text, and what messages call it.
#[derive(Debug)]
pub(super) struct Document {
    pub name: String,
    pub text: String,
}

/// Where a key or a value was written.
#[derive(Clone, Debug, Default)]
pub(super) enum Origin {
    Bytes(Arc<Document>, Range<usize>),
    /// A setting from outside the file, as it was typed.
    Override(Arc<str>),
    /// A line of a real definition. A private value is never quoted.
    Imported {
        place: Arc<str>,
        is_private: bool,
    },
    #[default]
    Unknown,
}

impl Origin {
    /// Whether `null` is written here, rather than an empty value.
    pub fn spells_null(&self) -> bool {
        let Self::Bytes(document, span) = self else { return true };
        ["null", "~"].iter().any(|word| word.eq_ignore_ascii_case(&document.text[span.clone()]))
    }
}

/// Why a scenario was refused. It prints the key, the value, the line and what is allowed.
#[derive(Clone, Debug)]
pub struct ScenarioError {
    message: String,
    detail: String,
    origin: Origin,
    readable: bool,
}

impl ScenarioError {
    /// The input cannot be understood.
    pub(super) fn unreadable(message: impl Into<String>, origin: &Origin) -> Self {
        Self {
            message: message.into(),
            detail: String::new(),
            origin: origin.clone(),
            readable: false,
        }
    }

    /// The input is understood, but describes no possible group.
    pub(super) fn invalid(message: impl Into<String>, origin: &Origin) -> Self {
        Self { readable: true, ..Self::unreadable(message, origin) }
    }

    /// A file that the scenario names at `origin` cannot be used. The cause may take many lines.
    pub(super) fn in_file(cause: impl Into<String>, origin: &Origin) -> Self {
        let cause = cause.into();
        let (first, rest) = cause.split_once('\n').unwrap_or((&cause, ""));
        Self { detail: rest.to_owned(), ..Self::unreadable(first, origin) }
    }

    /// Whether values are out of range or clash, so that a sweep may skip them and go on.
    /// If not, a key is misspelt or a value makes no sense.
    pub(crate) fn is_invalid_combination(&self) -> bool {
        self.readable
    }

    /// From 1, if it is in a file.
    pub(super) fn line(&self) -> Option<usize> {
        let Origin::Bytes(document, span) = &self.origin else { return None };
        Some(1 + document.text[..span.start].matches('\n').count())
    }

    /// The cause, without its place.
    pub(crate) fn one_line(&self) -> String {
        printable(&self.message)
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let head = match &self.origin {
            // The detail points into the other file, and two places would confuse.
            _ if !self.detail.is_empty() => format!("{}\n{}", self.message, self.detail),
            Origin::Unknown => self.one_line(),
            Origin::Override(words) | Origin::Imported { place: words, .. } => {
                format!("{}\n --> {}", self.one_line(), printable(words))
            }
            Origin::Bytes(document, span) => {
                let snippet = Snippet::source(&document.text)
                    .path(printable(&document.name))
                    .annotation(AnnotationKind::Primary.span(span.clone()));
                let report = Level::ERROR.no_name().primary_title(self.one_line()).element(snippet);
                Renderer::plain().render(&[report])
            }
        };
        f.write_str(&head.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

impl std::error::Error for ScenarioError {}
