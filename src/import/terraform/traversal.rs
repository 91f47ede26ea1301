//! References, and the attributes, indices and splats that follow them.

use hcl_edit::Decorated;
use hcl_edit::expr::{Expression, TraversalOperator};

use super::expression::Context;
use crate::import::tree::{Node, Place, Value};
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
        "path.root" | "path.cwd" => text("."),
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
    let items =
        node.items().unwrap_or_else(|| if node.is_null() { Vec::new() } else { vec![node] });
    let results = items.into_iter().map(|item| Node::settle(deeper(item, inside), place));
    deeper(Node::new(Value::List(results.collect()), place), after)
}

/// `shown` is how a message may call the key: a computed one could be a secret.
fn member(node: &Node, key: &str, shown: &str, place: &Place) -> Outcome {
    match (node.get(key), &node.value) {
        (Some(member), _) => Ok(member),
        (None, Value::Block(block)) => block.unwritten(key),
        _ => Err(Unknown::invalid(format!(
            "{place} asks for {shown} in {} ({}) that lacks it",
            node.kind(),
            node.spelt_at()
        ))),
    }
}

fn element(node: &Node, key: &Node, place: &Place) -> Outcome {
    let (Value::List(items) | Value::Set(items)) = &node.value else {
        return member(node, &key.text().unwrap_or_default(), "a key", place);
    };
    let index = key.number().filter(|index| index.fract() == 0.0 && *index >= 0.0);
    let item = index.and_then(|index| items.get(index as usize)).ok_or_else(|| {
        Unknown::invalid(format!("the index at {place} is not in a list of {}", items.len()))
    })?;
    Ok(item.clone().secret_if(node.secret))
}
