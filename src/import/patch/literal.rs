//! New values, and how each syntax writes them.

use hcl_edit::Ident;
use hcl_edit::expr::Expression;

use super::outline::Syntax;

#[derive(Clone, PartialEq)]
pub(super) enum Literal {
    /// The same in every syntax, as a number is.
    Bare(String),
    Text(String),
    /// Text, with a comment where the syntax allows one.
    Commented(String, &'static str),
    List(Vec<Literal>),
    Map(Vec<(String, Literal)>),
    /// In Terraform's syntax a nested block, and elsewhere a map.
    Block(Vec<(String, Literal)>),
}

pub(super) struct Layout {
    pub syntax: Syntax,
    /// Of the line on which the value begins.
    pub indent: String,
    /// What each level adds to it.
    pub step: String,
    pub is_inline: bool,
}

impl Literal {
    /// A scalar, without quotes.
    pub fn word(&self) -> String {
        match self {
            Self::Bare(word) | Self::Text(word) | Self::Commented(word, _) => word.clone(),
            _ => String::new(),
        }
    }

    pub fn is_section(&self) -> bool {
        matches!(self, Self::Map(entries) | Self::Block(entries) if !entries.is_empty())
    }
}

impl Layout {
    /// With no key, only the value. `width` aligns Terraform's equals sign.
    pub fn entry(&self, key: &str, width: usize, value: &Literal) -> String {
        match (self.syntax, value) {
            _ if key.is_empty() => self.value(value),
            (Syntax::Hcl, Literal::Block(entries)) => format!("{key} {}", self.section(entries)),
            (Syntax::Hcl, _) if Ident::try_new(key).is_err() => {
                format!("{} = {}", self.text(key), self.value(value))
            }
            (Syntax::Hcl, _) => format!("{key:width$} = {}", self.value(value)),
            (Syntax::Json, _) => format!("{}: {}", self.text(key), self.value(value)),
            (Syntax::Yaml, _) if value.is_section() && !self.is_inline => {
                let inner = self.deeper(&self.step);
                format!("{key}:\n{}{}", inner.indent, inner.value(value))
            }
            (Syntax::Yaml, _) => format!("{key}: {}", self.value(value)),
        }
    }

    /// An item of a YAML list that has no brackets.
    pub fn dashed(&self, value: &Literal) -> String {
        format!("- {}", self.deeper("  ").value(value))
    }

    pub fn value(&self, value: &Literal) -> String {
        match value {
            Literal::Bare(word) => word.clone(),
            Literal::Text(text) => self.text(text),
            Literal::Commented(text, comment) if self.syntax == Syntax::Hcl && !self.is_inline => {
                format!("{} # {comment}", self.text(text))
            }
            Literal::Commented(text, _) => self.text(text),
            Literal::List(items) => {
                let inline = Self { is_inline: true, ..self.deeper("") };
                let items: Vec<_> = items.iter().map(|it| inline.value(it)).collect();
                format!("[{}]", items.join(", "))
            }
            Literal::Map(entries) | Literal::Block(entries)
                if self.is_inline || entries.is_empty() =>
            {
                let entries: Vec<_> =
                    entries.iter().map(|(key, it)| self.entry(key, 0, it)).collect();
                let entries = entries.join(", ");
                let pad = if self.syntax == Syntax::Hcl && !entries.is_empty() { " " } else { "" };
                format!("{{{pad}{entries}{pad}}}")
            }
            Literal::Map(entries) | Literal::Block(entries) => self.section(entries),
        }
    }

    fn section(&self, entries: &[(String, Literal)]) -> String {
        let inner = self.deeper(if self.syntax == Syntax::Yaml { "" } else { &self.step });
        let inner = Self { is_inline: false, ..inner };
        let mut lines = Vec::new();
        for run in entries.chunk_by(|a, b| !a.1.is_section() && !b.1.is_section()) {
            let width = run.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
            for (key, value) in run {
                lines.push(inner.entry(key, width, value));
            }
        }
        let comma = if self.syntax == Syntax::Json { "," } else { "" };
        let body = lines.join(&format!("{comma}\n{}", inner.indent));
        match self.syntax {
            Syntax::Yaml => body,
            _ => format!("{{\n{}{body}\n{}}}", inner.indent, self.indent),
        }
    }

    fn text(&self, text: &str) -> String {
        // Only a name, a word or a duration is ever written, and none of them can be mistaken.
        let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        match self.syntax {
            Syntax::Hcl => Expression::from(text).to_string(),
            Syntax::Yaml if is_plain => text.to_owned(),
            _ => serde_json::Value::from(text).to_string(),
        }
    }

    fn deeper(&self, by: &str) -> Self {
        Self { indent: self.indent.clone() + by, step: self.step.clone(), ..*self }
    }
}
