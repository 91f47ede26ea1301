//! References, and the attributes, indices and splats that follow them.

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, TraversalOperator};

use super::expression::{Context, Mode};
use super::{operator, types};
use crate::import::tree::{Node, Place, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

type Steps = [Decorated<TraversalOperator>];

pub(super) fn follow(start: &Expression, steps: &Steps, context: &Context) -> Outcome {
    let place = context.place(start);
    let (node, taken) = match start.as_variable() {
        Some(root) => reference(root, steps, context, &place)?,
        None => (context.evaluate(start)?, 0),
    };
    walk(node, &steps[taken..], context, &place)
}

/// Whether it only names a variable, a local or an attribute of a resource, which is no error
/// whatever the value is.
pub(super) fn is_bare_reference(expression: &Expression, context: &Context) -> bool {
    let Expression::Traversal(path) = expression else { return expression.is_variable() };
    let most = match path.expr.as_variable().map(|root| root.as_str()) {
        Some(root) if context.bound(root).is_some() => 0,
        Some("var" | "local") => 1,
        Some("data") => 3,
        Some(_) => 2,
        None => 0,
    };
    path.operators.len() <= most
        && path.operators.iter().all(|step| matches!(step.value(), TraversalOperator::GetAttr(_)))
}

/// What the first names refer to, and how many steps they took.
fn reference(
    root: &str,
    steps: &Steps,
    context: &Context,
    place: &Place,
) -> Outcome<(Node, usize)> {
    if let Some(node) = context.bound(root) {
        return Ok((node, 0));
    }
    context.allow_names(place)?;
    let taken = steps.len().min(if root == "data" { 2 } else { 1 });
    let names = steps[..taken].iter().map(|step| match step.value() {
        TraversalOperator::GetAttr(name) => name.as_str(),
        TraversalOperator::Index(key) => key.as_str().unwrap_or("*"),
        _ => "*",
    });
    let name = std::iter::once(root).chain(names).collect::<Vec<_>>().join(".");
    let scope = &context.scope;
    let text = |text: &str| Node::new(Value::Text(text.into()), place);
    let node = match name.as_str() {
        // As in Terraform, paths are relative to the root module.
        "path.root" => text("."),
        "path.cwd" => text(&scope.workspace.absolute(".")?),
        "path.module" => text(&scope.path().to_string_lossy()),
        "terraform.workspace" => scope.supplied(&name).unwrap_or_else(|| {
            let cause = format!("{name} ({place}) is not in the files");
            Err(Unknown::missing(cause, format!("pass --var {name}=NAME")))
        })?,
        _ => scope.lookup(&name, place)?,
    };
    Ok((node, taken))
}

fn walk(mut node: Node, steps: &Steps, context: &Context, place: &Place) -> Outcome {
    for (position, step) in steps.iter().enumerate() {
        node = node.known()?;
        let rest = &steps[position + 1..];
        node = match step.value() {
            TraversalOperator::GetAttr(name) => {
                member(&node, name, &format!("`{}`", name.as_str()), place)?
            }
            TraversalOperator::LegacyIndex(index) => {
                element(&node, &Node::new(Value::Number(*index.value() as f64), place), place)?
            }
            TraversalOperator::Index(key) => element(&node, &context.evaluate(key)?, place)?,
            TraversalOperator::FullSplat(_) => return splat(node, rest, &[], context, place),
            TraversalOperator::AttrSplat(_) => {
                let is_inside = |step: &&Decorated<TraversalOperator>| {
                    matches!(
                        step.value(),
                        TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                    )
                };
                let (inside, after) = rest.split_at(rest.iter().take_while(is_inside).count());
                return splat(node, inside, after, context, place);
            }
        };
    }
    Ok(node)
}

/// Takes the steps `inside` from each item, and those `after` from the list of results.
fn splat(node: Node, inside: &Steps, after: &Steps, context: &Context, place: &Place) -> Outcome {
    let deeper = |node, steps| context.scope.workspace.nested(|| walk(node, steps, context, place));
    let own = types::of(&node);
    if node.is_null() && (own.is_sequence() || own == Type::Unsure) {
        let error = Unknown::invalid(format!("the splat at {place} is of a list that is null"));
        return Err(if own == Type::Unsure { error.uncatchable() } else { error });
    }
    let items =
        node.items().unwrap_or_else(|| if node.is_null() { Vec::new() } else { vec![node] });
    let result = |item| context.keep(deeper(item, inside), inside.is_empty(), place);
    let results = items.into_iter().map(result).collect::<Outcome<Vec<_>>>()?;
    // With no items, the steps must still suit their type.
    if let (Type::List(item) | Type::Set(item), [step, further @ ..]) = (&own, inside)
        && results.is_empty()
    {
        let suits = match (&**item, step.value()) {
            (Type::Object(fields), TraversalOperator::GetAttr(name)) => {
                fields.contains_key(name.as_str()) && further.is_empty()
            }
            _ => false,
        };
        if !suits && context.mode == Mode::Trying {
            let cause = format!("the splat at {place} may not suit the type of its empty list");
            return Err(Unknown::refused(cause));
        }
    }
    let first = results.first().map_or(Type::Unsure, types::of);
    let results = Node::new(Value::List(results.into()), place);
    let results = match own {
        Type::List(item) | Type::Set(item) if inside.is_empty() => results.typed(Type::List(item)),
        Type::List(_) | Type::Set(_) => results.typed(Type::List(first.into())),
        Type::Unsure => results.typed(own),
        _ => results,
    };
    deeper(results, after)
}

/// `shown` is how a message may call the key: a computed one could be a secret.
fn member(node: &Node, key: &str, shown: &str, place: &Place) -> Outcome {
    match (node.get(key), &node.value) {
        (Some(member), _) => Ok(member),
        (None, Value::Block(block)) => block.unwritten(key),
        _ => Err(Unknown::invalid(format!(
            "{place} asks for {shown} in {} ({}) that lacks it",
            node.kind(),
            node.written_at()
        ))),
    }
}

fn element(node: &Node, key: &Node, place: &Place) -> Outcome {
    let invalid = |problem| Unknown::invalid(format!("the index at {place} {problem}"));
    let items = match &node.value {
        Value::List(items) => items,
        Value::Set(_) => return Err(invalid("is into a set, which has none; use tolist()")),
        _ => return member(node, &key.text().ok_or_else(|| invalid("is no key"))?, "a key", place),
    };
    let index = operator::number(key, place)?;
    let index = Some(index.near).filter(|near| index.exact.is_integer() && *near >= 0.0);
    let item = index.and_then(|index| items.get(index as usize)).ok_or_else(|| {
        Unknown::invalid(format!("the index at {place} is not in a list of {}", items.len()))
    })?;
    Ok(item.clone().secret_if(node.secret))
}
