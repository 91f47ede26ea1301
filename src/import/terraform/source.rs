//! A parsed Terraform file, and the blocks in it.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{self, Body, Structure};
use hcl_edit::{Span, parser};

use super::json_syntax;
use crate::import::tree::Place;

/// Finds the line of anything parsed from one file.
pub(super) struct Source {
    name: Rc<str>,
    /// Offsets, ascending, with the line that begins at each.
    lines: Vec<(usize, u64)>,
}

pub(super) struct Attribute {
    pub expression: Expression,
    pub source: Rc<Source>,
    pub place: Place,
}

/// The contents of a block.
#[derive(Clone)]
pub(super) struct Declaration {
    pub place: Place,
    pub attributes: BTreeMap<String, Rc<Attribute>>,
    /// By type; a `dynamic` block is under the type that it makes.
    pub blocks: BTreeMap<String, Vec<Rc<Declaration>>>,
    pub is_dynamic: bool,
}

/// Each repeated key costs another parse of the file.
const MOST_REPEATED_KEYS: usize = 20;

pub(super) fn parse(name: &str, text: &str) -> Result<(Rc<Source>, Body), String> {
    if name.to_lowercase().ends_with(".json") {
        let (text, lines) = json_syntax::translate(name, text)?;
        return Source { name: name.into(), lines }.own(parser::parse_body(&text));
    }
    let mut text = text.to_owned();
    let mut parsed = parser::parse_body(&text);
    for _ in 0..MOST_REPEATED_KEYS {
        let Some(mended) = parsed.as_ref().err().and_then(|it| quote_repeated_key(&text, it))
        else {
            break;
        };
        text = mended;
        parsed = parser::parse_body(&text);
    }
    let starts = text.match_indices('\n').map(|(offset, _)| offset + 1);
    let lines = std::iter::once(0).chain(starts).zip(1..).collect();
    Source { name: name.into(), lines }.own(parsed)
}

/// Terraform lets a map repeat a key, and takes the last. The parser does so only if the two are
/// spelt differently, so the second `size` becomes `("size")`.
fn quote_repeated_key(text: &str, error: &parser::Error) -> Option<String> {
    let (before, rest) = text.split_at_checked(error.location().offset())?;
    let (key, after) = rest.split_at(rest.find(['=', ':'])?);
    let key = key.trim();
    let quote = if key.starts_with(['"', '(']) { "" } else { "\"" };
    let is_repeat = error.message().contains("redefined object key");
    is_repeat.then(|| format!("{before}({quote}{key}{quote}){after}"))
}

impl Source {
    /// The source of text that is in no file, such as a flag.
    pub fn without_lines(name: &str) -> Rc<Self> {
        Rc::new(Self { name: name.into(), lines: Vec::new() })
    }

    fn own(self, parsed: Result<Body, parser::Error>) -> Result<(Rc<Self>, Body), String> {
        match parsed {
            Ok(body) => Ok((Rc::new(self), body)),
            // The parser's own rendering quotes the line, which may hold a password.
            Err(error) => {
                let place = self.place_at(error.location().offset());
                Err(format!("{place}: not valid Terraform: {}", error.message()))
            }
        }
    }

    pub fn place(&self, item: &impl Span) -> Place {
        self.place_at(item.span().map_or(0, |span| span.start))
    }

    fn place_at(&self, offset: usize) -> Place {
        let before = &self.lines[..self.lines.partition_point(|(start, _)| *start <= offset)];
        Place { file: self.name.clone(), line: before.last().map(|(_, line)| *line) }
    }
}

impl Attribute {
    /// An expression that is in no Terraform file, such as the value of a flag.
    pub fn alone(expression: Expression, origin: &str) -> Self {
        let source = Source::without_lines(origin);
        Self { place: source.place(&expression), expression, source }
    }

    pub fn new(attribute: structure::Attribute, source: &Rc<Source>) -> (String, Rc<Self>) {
        let (name, place) = (attribute.key.as_str().to_owned(), source.place(&attribute.key));
        (name, Rc::new(Self { expression: attribute.value, source: source.clone(), place }))
    }
}

impl Declaration {
    pub fn empty(place: Place) -> Self {
        Self { place, attributes: BTreeMap::new(), blocks: BTreeMap::new(), is_dynamic: false }
    }

    pub fn new(block: structure::Block, source: &Rc<Source>) -> Self {
        let mut declaration = Self::empty(source.place(&block.ident));
        declaration.is_dynamic = block.has_ident("dynamic");
        for structure in block.body {
            match structure {
                Structure::Attribute(attribute) => {
                    declaration.attributes.extend([Attribute::new(attribute, source)]);
                }
                Structure::Block(inner) => {
                    let label = inner.labels.first().filter(|_| inner.has_ident("dynamic"));
                    let kind = label.map_or(inner.ident.as_str(), |label| label.as_str());
                    let siblings = declaration.blocks.entry(kind.to_owned()).or_default();
                    siblings.push(Rc::new(Self::new(inner, source)));
                }
            }
        }
        declaration
    }

    /// An argument that Terraform allows only as a literal, such as `sensitive` or `source`.
    pub fn literal(&self, name: &str) -> Option<String> {
        match &self.attributes.get(name)?.expression {
            Expression::String(text) => Some(text.value().clone()),
            Expression::Bool(flag) => Some(flag.value().to_string()),
            Expression::Variable(word) => Some(word.as_str().to_owned()),
            _ => None,
        }
    }
}
