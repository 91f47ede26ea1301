//! Converts a variable's value to its declared type, which also fills in `optional` defaults.

use std::collections::BTreeMap;

use hcl_edit::expr::{Expression, Object, ObjectKey};

use super::expression::Context;
use super::operator::plain;
use crate::import::tree::{Node, Value};
use crate::import::unknown::{Outcome, Unknown};

/// A part that does not fit becomes unknown, and spoils nothing unless it is needed.
pub(super) fn convert(node: Node, kind: &Expression, context: &Context) -> Node {
    if node.is_null() || node.unknown().is_some() {
        return node;
    }
    let (name, inner) = constructor(kind);
    let each = |item| inner.first().map_or(Node::clone(&item), |kind| convert(item, kind, context));
    let value = match (name, inner.first()) {
        ("string" | "number" | "bool", _) => primitive(&node, name),
        ("list", _) => node.items().map(|items| Value::List(items.into_iter().map(each).collect())),
        ("set", _) => node.items().map(|items| set(items.into_iter().map(each).collect())),
        ("map", _) => node
            .is_map()
            .then(|| Value::map(node.entries().into_iter().map(|(key, item)| (key, each(item))))),
        ("object", Some(Expression::Object(fields))) => {
            node.is_map().then(|| object(&node, fields, context))
        }
        ("tuple", Some(Expression::Array(kinds))) => node.items().map(|items| {
            let pairs = items.into_iter().zip(kinds.iter());
            Value::List(pairs.map(|(item, kind)| convert(item, kind, context)).collect())
        }),
        _ => return node,
    };
    let value = value.unwrap_or_else(|| {
        let (found, source, place) = (node.kind(), node.spelt_at(), context.place(kind));
        let cause = format!("{source} gives {found} where the type at {place} wants a {name}");
        Value::Unknown(Unknown::refused(cause))
    });
    match context.scope.workspace.spend(1) {
        Ok(()) => Node { value, ..node },
        Err(unknown) => Node::settle(Err(unknown), &node.place),
    }
}

/// `list(string)` as `list` and its arguments.
fn constructor(kind: &Expression) -> (&str, Vec<&Expression>) {
    match kind {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => ("any", Vec::new()),
    }
}

pub(super) fn primitive(node: &Node, kind: &str) -> Option<Value> {
    match kind {
        "number" => node.number().map(Value::Number),
        "bool" => node.truth().map(Value::Bool),
        _ => node.text().map(|text| Value::Text(text.into())),
    }
}

fn object(node: &Node, fields: &Object, context: &Context) -> Value {
    let field = |name: &str, kind: &Expression| -> Outcome {
        let given = node.get(name);
        match (constructor(kind), &node.value) {
            (("optional", arguments), _) if !arguments.is_empty() => {
                let default = || match arguments.get(1) {
                    Some(default) => context.part(default),
                    None => Node::new(Value::Null, &context.place(kind)),
                };
                let value = given.filter(|given| !given.is_null()).unwrap_or_else(default);
                Ok(convert(value, arguments[0], context))
            }
            (_, Value::Block(block)) if given.is_none() => block.unwritten(name),
            _ => given.map(|given| convert(given, kind, context)).ok_or_else(|| {
                let (source, place) = (node.spelt_at(), context.place(kind));
                Unknown::refused(format!("{source} lacks `{name}`, which {place} requires"))
            }),
        }
    };
    Value::map(fields.iter().filter_map(|(key, kind)| {
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(name) => name.as_str()?,
        };
        Some((name.to_owned(), Node::settle(field(name, kind.expr()), &node.place)))
    }))
}

/// In Terraform's order. Items that are not wholly known cannot be compared, and stay at the end.
pub(super) fn set(items: Vec<Node>) -> Value {
    let (mut distinct, mut unknown) = (BTreeMap::new(), Vec::new());
    for item in items {
        match plain(&item) {
            Ok(value) => drop(distinct.insert((item.text(), value.to_string()), item)),
            Err(_) => unknown.push(item),
        }
    }
    let mut known: Vec<_> = distinct.into_values().collect();
    let number = |item: &Node| if let Value::Number(number) = item.value { number } else { 0.0 };
    known.sort_by(|a, b| number(a).total_cmp(&number(b)));
    Value::Set(known.into_iter().chain(unknown).collect())
}
