//! Functions of lists and sets.

use std::collections::BTreeSet;

use super::{Call, Function};
use crate::import::terraform::operator::plain;
use crate::import::terraform::types;
use crate::import::tree::{Node, Value};
use crate::import::unknown::Outcome;

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "length" => length,
        "list" => |call| call.holding_list(call.arguments.clone()),
        "tolist" => |call| unless_null(call, |items| Value::List(items.into())),
        "toset" => |call| unless_null(call, types::set),
        "concat" => |call| call.holding_list(lists(call)?.concat()),
        "setunion" => |call| call.holding(types::set(lists(call)?.concat())),
        "setintersection" | "setsubtract" => filter_set,
        "setproduct" => product,
        "reverse" => |call| call.holding_list(call.list(0)?.into_iter().rev()),
        "flatten" => |call| call.holding_list(flatten(call.list(0)?)?),
        "element" => element,
        "slice" => slice,
        "chunklist" => chunks,
        "range" => range,
        "sort" => sort,
        "distinct" => distinct,
        "compact" => compact,
        "coalescelist" => first_with_items,
        "one" => one,
        "contains" => |call| call.made(Value::Bool(position(call)?.is_some())),
        "index" => |call| {
            let index = position(call)?.ok_or_else(|| call.invalid("does not find its item"))?;
            call.made_number(index as f64)
        },
        "alltrue" => |call| call.made(Value::Bool(!truths(call)?.contains(&false))),
        "anytrue" => |call| call.made(Value::Bool(truths(call)?.contains(&true))),
        _ => return None,
    })
}

fn lists(call: &Call) -> Outcome<Vec<Vec<Node>>> {
    call.arguments.iter().map(|list| call.as_list(list)).collect()
}

fn truths(call: &Call) -> Outcome<Vec<bool>> {
    call.list(0)?.iter().map(|item| call.expect(item, "true or false", Node::truth)).collect()
}

/// Equal for equal values.
fn identity(node: &Node) -> Outcome<String> {
    Ok(plain(node)?.to_string())
}

fn unless_null(call: &Call, make: fn(Vec<Node>) -> Value) -> Outcome {
    let node = call.argument(0)?;
    if node.is_null() { Ok(node) } else { call.holding(make(call.list(0)?)) }
}

fn length(call: &Call) -> Outcome {
    // Unknown items of a set may turn out to be the same one.
    if let Value::Set(items) = call.argument(0)?.value
        && items.len() > 1
    {
        items.iter().try_for_each(|item| item.clone().known().map(drop))?;
    }
    let length =
        call.expect(&call.argument(0)?, "a collection or text", |node| match &node.value {
            Value::List(items) | Value::Set(items) => Some(items.len()),
            Value::Text(text) => Some(text.chars().count()),
            _ => node.is_map().then(|| node.keys().len()),
        })?;
    call.holding(Value::Number(length as f64))
}

fn filter_set(call: &Call) -> Outcome {
    let mut kept = call.list(0)?;
    for other in &lists(call)?[1..] {
        call.context.scope.workspace.spend(kept.len())?;
        let others = other.iter().map(identity).collect::<Outcome<BTreeSet<_>>>()?;
        let mut identities = kept.iter().map(identity).collect::<Outcome<Vec<_>>>()?.into_iter();
        let wanted = call.name == "setintersection";
        kept.retain(|_| identities.next().is_some_and(|item| others.contains(&item) == wanted));
    }
    call.holding(types::set(kept))
}

fn product(call: &Call) -> Outcome {
    let lists = lists(call)?;
    let mut rows = vec![Vec::new()];
    for list in &lists {
        let cells = rows.len().saturating_mul(list.len()).saturating_mul(lists.len());
        call.context.scope.workspace.spend(cells)?;
        let extend = |row: &Vec<Node>| -> Vec<_> {
            list.iter().map(|item| [row.as_slice(), std::slice::from_ref(item)].concat()).collect()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    call.holding_list(rows.into_iter().map(|row| Node::new(Value::List(row.into()), call.place)))
}

/// An unknown item could be a list of any length.
fn flatten(items: Vec<Node>) -> Outcome<Vec<Node>> {
    let flat = |item: Node| item.items().map_or_else(|| Ok(vec![item.known()?]), flatten);
    Ok(items.into_iter().map(flat).collect::<Outcome<Vec<_>>>()?.concat())
}

/// The index wraps around.
fn element(call: &Call) -> Outcome {
    let mut items = call.list(0)?;
    let index = call.whole(1)?.checked_rem_euclid(items.len() as i64);
    Ok(items.swap_remove(index.ok_or_else(|| call.invalid("has an empty list"))? as usize))
}

fn slice(call: &Call) -> Outcome {
    let items = call.list(0)?;
    let bounds = usize::try_from(call.whole(1)?).ok().zip(usize::try_from(call.whole(2)?).ok());
    let part = bounds
        .and_then(|(start, end)| items.get(start..end))
        .ok_or_else(|| call.invalid(&format!("reaches outside a list of {}", items.len())))?;
    call.holding_list(part.to_vec())
}

fn chunks(call: &Call) -> Outcome {
    let size = usize::try_from(call.whole(1)?).map_err(|_| call.invalid("has a negative size"))?;
    let chunk = |items: &[Node]| Node::new(Value::List(items.into()), call.place);
    call.holding_list(call.list(0)?.chunks(if size == 0 { usize::MAX } else { size }).map(chunk))
}

fn range(call: &Call) -> Outcome {
    let (start, end) = match call.arguments.len() {
        1 => (0.0, call.number(0)?),
        _ => (call.number(0)?, call.number(1)?),
    };
    let step = if call.arguments.len() > 2 { call.number(2)? } else { (end - start).signum() };
    let count = ((end - start) / step).ceil();
    if !(0.0..=LONGEST_RANGE as f64).contains(&count) {
        return Err(call.invalid(&format!("must make from 0 to {LONGEST_RANGE} numbers")));
    }
    call.made_list((0..count as u32).map(|index| Value::Number(start + f64::from(index) * step)))
}

fn sort(call: &Call) -> Outcome {
    let texts = call.list(0)?.into_iter().map(|item| call.as_text(&item));
    let mut texts = texts.collect::<Outcome<Vec<_>>>()?;
    texts.sort();
    call.made_list(texts.into_iter().map(|text| Value::Text(text.into())))
}

fn distinct(call: &Call) -> Outcome {
    let (mut seen, mut kept) = (BTreeSet::new(), Vec::new());
    for item in call.list(0)? {
        if seen.insert(identity(&item)?) {
            kept.push(item);
        }
    }
    call.holding_list(kept)
}

fn compact(call: &Call) -> Outcome {
    let items = call.list(0)?.into_iter().map(Node::known).collect::<Outcome<Vec<_>>>()?;
    call.holding_list(items.into_iter().filter(|item| item.text().is_some_and(|t| !t.is_empty())))
}

fn first_with_items(call: &Call) -> Outcome {
    let is_given = |list: &&Node| !list.is_null() && list.items().is_none_or(|all| !all.is_empty());
    call.arguments
        .iter()
        .find(is_given)
        .cloned()
        .ok_or_else(|| call.invalid("has only empty lists"))
}

fn one(call: &Call) -> Outcome {
    match call.list(0)?.as_slice() {
        [] => call.holding(Value::Null),
        [only] => Ok(only.clone()),
        _ => Err(call.invalid("has more than one item")),
    }
}

fn position(call: &Call) -> Outcome<Option<usize>> {
    let wanted = plain(&call.argument(1)?)?;
    let items = call.list(0)?.iter().map(plain).collect::<Outcome<Vec<_>>>()?;
    Ok(items.iter().position(|item| *item == wanted))
}
