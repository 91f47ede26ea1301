//! Converts a variable's value to its declared type, which also fills in `optional` defaults.

use std::rc::Rc;

use hcl_edit::expr::{Expression, Object, ObjectKey};

use super::expression::Context;
use super::types;
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

/// A part that does not fit becomes unknown, which is an error only if it is needed.
pub(super) fn apply(node: Node, kind: &Expression, context: &Context) -> Node {
    let (place, declared) = (node.place.clone(), declared(kind));
    if declared == Type::Any {
        return node;
    }
    let node = match node.is_null() || node.unknown().is_some() {
        true => node,
        false => Node::or_unknown(fit(node, kind, &declared, context), &place),
    };
    match node.unknown() {
        Some(_) if declared.holds(&Type::Any) => node,
        None if !node.is_null() => node,
        _ => node.typed(declared),
    }
}

fn fit(node: Node, kind: &Expression, declared: &Type, context: &Context) -> Outcome {
    context.scope.workspace.spend(1)?;
    let ((name, inner), place) = (constructor(kind), context.place(kind));
    let (found, source) = (node.kind(), node.written_at().clone());
    let mismatch = || {
        Unknown::refused(format!("{source} gives {found} where the type at {place} wants a {name}"))
    };
    let each = |item| inner.first().map_or(Node::clone(&item), |kind| apply(item, kind, context));
    let (value, collection): (_, fn(Rc<Type>) -> Type) = match (name, inner.first(), node.items()) {
        ("list" | "set", _, Some(items)) => (
            Value::List(items.into_iter().map(each).collect()),
            if name == "set" { Type::Set } else { Type::List },
        ),
        ("map", ..) if node.is_map() => {
            (Value::map(node.entries().into_iter().map(|(key, it)| (key, each(it)))), Type::Map)
        }
        ("object", Some(Expression::Object(fields)), _) if node.is_map() => {
            return Ok(Node { value: object(&node, fields, context), declared: None, ..node });
        }
        ("tuple", Some(Expression::Array(kinds)), Some(items)) if items.len() == kinds.len() => {
            let pairs = items.into_iter().zip(kinds.iter());
            let value = Value::List(pairs.map(|(it, kind)| apply(it, kind, context)).collect());
            return Ok(Node { value, declared: None, ..node });
        }
        _ => return types::convert(node, declared, &place).map_err(|_| mismatch()),
    };
    let has_open_type = declared.holds(&Type::Any);
    if has_open_type && node.parts().next().is_none() && node.declared.is_some() {
        return types::collect(node, collection, &place);
    }
    let node = Node { value, declared: None, ..node };
    match has_open_type && node.parts().next().is_some() {
        true => types::collect(node, collection, &place),
        false => types::convert(node, declared, &place),
    }
    .map_err(Unknown::uncatchable)
}

/// `list(string)` as `list` and its arguments.
fn constructor(kind: &Expression) -> (&str, Vec<&Expression>) {
    match kind {
        Expression::Variable(name) => (name.as_str(), Vec::new()),
        Expression::FuncCall(call) => (call.name.name.as_str(), call.args.iter().collect()),
        _ => ("any", Vec::new()),
    }
}

fn declared(kind: &Expression) -> Type {
    let (name, inner) = constructor(kind);
    let item = || inner.first().map_or(Type::Any, |kind| declared(kind));
    match (name, inner.first()) {
        ("string", _) => Type::Text,
        ("number", _) => Type::Number,
        ("bool", _) => Type::Bool,
        ("list", _) => Type::List(item().into()),
        ("set", _) => Type::Set(item().into()),
        ("map", _) => Type::Map(item().into()),
        ("optional", _) => item(),
        ("tuple", Some(Expression::Array(kinds))) => {
            Type::Tuple(kinds.iter().map(declared).collect())
        }
        ("object", Some(Expression::Object(all))) => {
            Type::Object(fields(all).map(|(name, it)| (name.to_owned(), declared(it))).collect())
        }
        _ => Type::Any,
    }
}

fn fields(object: &Object) -> impl Iterator<Item = (&str, &Expression)> {
    object.iter().filter_map(|(key, kind)| match key {
        ObjectKey::Ident(name) => Some((name.as_str(), kind.expr())),
        ObjectKey::Expression(name) => Some((name.as_str()?, kind.expr())),
    })
}

fn object(node: &Node, written: &Object, context: &Context) -> Value {
    let field = |name: &str, kind: &Expression| {
        let (given, place) = (node.get(name), context.place(kind));
        let (value, kind) = match (constructor(kind), &node.value) {
            (("optional", arguments), _) if !arguments.is_empty() => {
                let default = || match arguments.get(1) {
                    Some(default) => context.evaluate(default),
                    None => Ok(Node::new(Value::Null, &place)),
                };
                (given.filter(|given| !given.is_null()).map_or_else(default, Ok), arguments[0])
            }
            (_, Value::Block(block)) if given.is_none() => (block.unwritten(name), kind),
            _ => {
                let source = node.written_at();
                let cause = || format!("{source} lacks `{name}`, which {place} requires");
                (given.ok_or_else(|| Unknown::refused(cause())), kind)
            }
        };
        apply(Node::or_unknown(value.map_err(Unknown::uncatchable), &node.place), kind, context)
    };
    Value::map(fields(written).map(|(name, kind)| (name.to_owned(), field(name, kind))))
}
