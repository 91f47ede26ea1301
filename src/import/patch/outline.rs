//! Where each key and value stands in the text of a file, in Terraform's syntax, YAML or JSON.

use std::ops::Range;

use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Body, Structure};
use hcl_edit::visit::{self, Visit};
use hcl_edit::{Span, parser};

use crate::import::document;
use crate::input::yaml::{self, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Hcl,
    Yaml,
    Json,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    File,
    /// Of Terraform.
    Block,
    Map,
    List,
    Literal,
    /// An expression or an alias. Its parts are the literals and collections in it.
    Computed,
}

pub(super) struct Item {
    /// Empty in a list.
    pub key: String,
    /// Of the key, if it has one.
    pub start: usize,
    /// With its brackets or quotes.
    pub value: Range<usize>,
    pub shape: Shape,
    pub parts: Vec<Item>,
}

/// A key, and which of the parts with that key. Unlike an offset, it survives other edits.
pub(super) type Step = (String, usize);

impl Syntax {
    pub fn of(file: &str, text: &str, is_terraform: bool) -> Self {
        let ending = file.rsplit('.').next().unwrap_or_default().to_lowercase();
        match ending.as_str() {
            "json" => Self::Json,
            _ if is_terraform && ending != "yaml" && ending != "yml" => Self::Hcl,
            _ if document::masked(text).trim_start().starts_with(['{', '[']) => Self::Json,
            _ => Self::Yaml,
        }
    }

    pub fn outline(self, text: &str) -> Option<Item> {
        let mut parts = match self {
            Self::Hcl => of_body(&parser::parse_body(text).ok()?, text),
            _ => of_tokens(&mut yaml::tokens(&document::masked(text))?.into_iter(), text).0,
        };
        Some(match parts.len() {
            1 if self != Self::Hcl => parts.remove(0),
            _ => Item::new(0..text.len(), Shape::File, parts),
        })
    }
}

impl Item {
    fn new(value: Range<usize>, shape: Shape, parts: Vec<Self>) -> Self {
        Self { key: String::new(), start: value.start, value, shape, parts }
    }

    pub fn part(&self, (key, nth): &Step) -> Option<&Self> {
        let exact = self.parts.iter().filter(|part| part.key == *key).nth(*nth);
        exact.or_else(|| match self.shape {
            Shape::List => self.parts.get(key.parse::<usize>().ok()?),
            _ => None,
        })
    }

    /// Everything that begins within `range`, the outermost first.
    pub fn beginning_in(&self, range: &Range<usize>) -> Vec<(Vec<Step>, &Self)> {
        let begins = range.contains(&self.start) || range.contains(&self.value.start);
        let mut found =
            Vec::from_iter((begins && self.shape != Shape::File).then(|| (vec![], self)));
        for (index, part) in self.parts.iter().enumerate() {
            if part.start < range.end && part.value.end >= range.start {
                let nth = self.parts[..index].iter().filter(|it| it.key == part.key).count();
                for (mut path, item) in part.beginning_in(range) {
                    path.insert(0, (part.key.clone(), nth));
                    found.push((path, item));
                }
            }
        }
        found
    }
}

fn of_body(body: &Body, text: &str) -> Vec<Item> {
    let item = |structure: &Structure| match structure {
        Structure::Attribute(attribute) => {
            let (key, start) = (attribute.key.as_str().to_owned(), attribute.key.span()?.start);
            Some(Item { key, start, ..of_expression(&attribute.value)? })
        }
        Structure::Block(block) => {
            let start = block.ident.span()?.start;
            let value = start + text[start..].find('{')?..structure.span()?.end;
            let key = block.ident.as_str().to_owned();
            Some(Item { key, start, value, shape: Shape::Block, parts: of_body(&block.body, text) })
        }
    };
    body.iter().filter_map(item).collect()
}

fn of_expression(expression: &Expression) -> Option<Item> {
    let entry = |key: &ObjectKey, value| {
        let name = key.as_ident().map(|it| it.as_str()).or_else(|| key.as_expr()?.as_str());
        let key_start = key.span()?.start;
        Some(Item { key: name?.to_owned(), start: key_start, ..of_expression(value)? })
    };
    let (shape, parts) = match expression {
        Expression::Object(object) => {
            (Shape::Map, object.iter().filter_map(|(key, it)| entry(key, it.expr())).collect())
        }
        Expression::Array(items) => (Shape::List, items.iter().filter_map(of_expression).collect()),
        _ if is_literal(expression) => (Shape::Literal, Vec::new()),
        _ => {
            let mut operands = Operands(Vec::new());
            visit::visit_expr(&mut operands, expression);
            (Shape::Computed, operands.0)
        }
    };
    Some(Item::new(expression.span()?, shape, parts))
}

fn is_literal(expression: &Expression) -> bool {
    expression.is_number()
        || expression.as_str().is_some()
        || expression.is_bool()
        || expression.is_null()
}

struct Operands(Vec<Item>);

impl Visit for Operands {
    fn visit_expr(&mut self, expression: &Expression) {
        if is_literal(expression) || expression.is_object() || expression.is_array() {
            self.0.extend(of_expression(expression));
        } else {
            visit::visit_expr(self, expression);
        }
    }
}

/// The values up to the end of the collection that is open, and where its bracket ends.
fn of_tokens(
    tokens: &mut dyn Iterator<Item = (Token, Range<usize>)>,
    text: &str,
) -> (Vec<Item>, usize) {
    let mut items = Vec::new();
    while let Some((token, range)) = tokens.next() {
        let scalar = range.start..range.start + text[range.clone()].trim_end().len();
        items.push(match token {
            Token::End => return (items, range.start + 1),
            Token::Scalar => Item::new(scalar, Shape::Literal, Vec::new()),
            Token::Alias => Item::new(scalar, Shape::Computed, Vec::new()),
            Token::Map { is_flow } | Token::List { is_flow } => {
                let (mut parts, end) = of_tokens(tokens, text);
                let value = match (parts.first(), parts.last()) {
                    (Some(first), Some(last)) if !is_flow => first.start..last.value.end,
                    _ => range.start..end,
                };
                if matches!(token, Token::List { .. }) {
                    let dash = text[..value.start].rfind('-').filter(|_| !is_flow);
                    Item::new(dash.unwrap_or(value.start)..value.end, Shape::List, parts)
                } else {
                    let mut halves = parts.drain(..);
                    let entries = std::iter::from_fn(|| {
                        let (name, value) = (halves.next()?, halves.next()?);
                        let key = text[name.value].trim_matches(['"', '\'']).to_owned();
                        Some(Item { key, start: name.start, ..value })
                    });
                    Item::new(value, Shape::Map, entries.collect())
                }
            }
        });
    }
    (items, text.len())
}
