//! Functions of lists.

use std::collections::BTreeSet;

use super::{Call, Function};
use crate::import::terraform::types;
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::Outcome;

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "length" => length,
        "list" => |call| {
            types::collect(call.holding_tuple(call.arguments.clone())?, Type::List, call.place)
        },
        "tolist" => |call| {
            if call.argument(0)?.is_set() {
                call.list(0)?;
            }
            call.collected(0, Type::List)
        },
        "concat" => concat,
        "reverse" => {
            |call| call.holding_items_of(&call.argument(0)?, call.list(0)?.into_iter().rev())
        }
        "flatten" => |call| call.holding_tuple(flatten(call.list(0)?)?),
        "element" => element,
        "slice" => slice,
        "chunklist" => chunks,
        "range" => range,
        "sort" => sort,
        "distinct" => distinct,
        "compact" => compact,
        "coalescelist" => first_with_items,
        "one" => one,
        "contains" => |call| call.made(Value::Bool(position(call, &call.list(0)?)?.is_some())),
        "index" => |call| {
            let index = position(call, &call.as_ordered(&call.argument(0)?)?)?;
            call.made_whole(index.ok_or_else(|| call.invalid("does not find its item"))? as i64)
        },
        "alltrue" => |call| call.made(Value::Bool(!truths(call)?.contains(&false))),
        "anytrue" => |call| call.made(Value::Bool(truths(call)?.contains(&true))),
        _ => return None,
    })
}

fn truths(call: &Call) -> Outcome<Vec<bool>> {
    let truth = |item: &Node| if item.is_null() { Some(false) } else { item.truth() };
    call.list_of(0, Type::Bool)?
        .iter()
        .map(|item| call.expect(item, "true or false", truth))
        .collect()
}

fn length(call: &Call) -> Outcome {
    let node = call.argument(0)?;
    let length = match &node.value {
        // Unknown items of a set may turn out to be the same one.
        Value::Set(items) if items.len() > 1 => {
            items.iter().try_for_each(|item| item.clone().known().map(drop))?;
            items.len()
        }
        Value::List(items) | Value::Set(items) => items.len(),
        Value::Text(text) => super::text::letters(call, text)?.len(),
        _ => call.map(0)?.keys().len(),
    };
    Ok(Node { bits: 64, ..call.holding(Value::Number(length as f64))? })
}

/// Lists give a list, and a tuple among them makes it a tuple.
fn concat(call: &Call) -> Outcome {
    let lists = call.arguments.iter().map(|list| call.as_ordered(list));
    let joined = call.holding_tuple(lists.collect::<Outcome<Vec<_>>>()?.concat())?;
    let kinds: Vec<_> = call.arguments.iter().map(types::of).collect();
    if kinds.iter().any(|kind| matches!(kind, Type::Tuple(_))) {
        return Ok(joined);
    }
    types::convert(joined, &types::common(&kinds, call.place)?, call.place)
}

/// An unknown item could be a list of any length.
fn flatten(items: Vec<Node>) -> Outcome<Vec<Node>> {
    let flat = |item: Node| item.items().map_or_else(|| Ok(vec![item.known()?]), flatten);
    Ok(items.into_iter().map(flat).collect::<Outcome<Vec<_>>>()?.concat())
}

/// The index wraps around.
fn element(call: &Call) -> Outcome {
    let mut items = call.as_ordered(&call.argument(0)?)?;
    let index = call.whole(1)?.checked_rem_euclid(items.len() as i64);
    Ok(items.swap_remove(index.ok_or_else(|| call.invalid("has an empty list"))? as usize))
}

fn slice(call: &Call) -> Outcome {
    let list = call.argument(0)?;
    let items = call.as_ordered(&list)?;
    let bounds = usize::try_from(call.whole(1)?).ok().zip(usize::try_from(call.whole(2)?).ok());
    let part = bounds
        .and_then(|(start, end)| items.get(start..end))
        .ok_or_else(|| call.invalid(&format!("reaches outside a list of {}", items.len())))?;
    call.holding_items_of(&list, part.to_vec())
}

fn chunks(call: &Call) -> Outcome {
    let size = usize::try_from(call.whole(1)?).map_err(|_| call.invalid("has a negative size"))?;
    let list = call.collected(0, Type::List)?;
    let (items, kind) = (call.as_list(&list)?, types::of(&list));
    let chunk = |part: &[Node]| Node::new(Value::List(part.into()), call.place).typed(kind.clone());
    let chunks = items.chunks(if size == 0 { usize::MAX } else { size }).map(chunk);
    Ok(call.holding_tuple(chunks)?.typed(Type::List(kind.into())))
}

fn range(call: &Call) -> Outcome {
    let given = (0..call.arguments.len()).map(|index| call.number(index));
    let mut given = given.collect::<Outcome<Vec<_>>>()?;
    let whole = |number| call.as_number(&Node::count(number, call.place));
    if given.len() == 1 {
        given.insert(0, whole(0)?);
    }
    let (mut next, end) = (given[0].clone(), &given[1].exact);
    let unit = if *end < next.exact { whole(1)?.negated() } else { whole(1)? };
    let step = given.get(2).unwrap_or(&unit);
    let onward =
        if step.near < 0.0 { std::cmp::Ordering::Less } else { std::cmp::Ordering::Greater };
    let mut items = Vec::new();
    while end.cmp(&next.exact) == onward && items.len() <= LONGEST_RANGE {
        items.push(call.made_number(&next)?);
        next = next.plus(step);
    }
    if items.len() > LONGEST_RANGE || end.cmp(&given[0].exact) == onward.reverse() {
        return Err(call.invalid(&format!("must make from 0 to {LONGEST_RANGE} numbers")));
    }
    Ok(call.made(Value::List(items.into()))?.typed(Type::List(Type::Number.into())))
}

fn sort(call: &Call) -> Outcome {
    let texts = call.list_of(0, Type::Text)?.into_iter().map(|item| call.as_text(&item));
    let mut texts = texts.collect::<Outcome<Vec<_>>>()?;
    texts.sort();
    call.made_texts(texts)
}

fn distinct(call: &Call) -> Outcome {
    let (list, mut seen, mut kept) = (call.collected(0, Type::List)?, BTreeSet::new(), Vec::new());
    for item in call.as_list(&list)? {
        if seen.insert(types::identity(&item)?) {
            kept.push(item);
        }
    }
    call.holding_items_of(&list, kept)
}

fn compact(call: &Call) -> Outcome {
    let list = types::convert(call.argument(0)?, &Type::List(Type::Text.into()), call.place)?;
    list.wholly_known()?;
    let is_given = |item: &Node| item.text().is_some_and(|text| !text.is_empty());
    call.holding_items_of(&list, call.as_list(&list)?.into_iter().filter(is_given))
}

fn first_with_items(call: &Call) -> Outcome {
    let lists = call.arguments.iter().filter(|list| !list.is_null());
    for list in lists.clone().filter(|list| list.unknown().is_none()) {
        call.as_ordered(list)?;
    }
    if call.arguments.iter().any(|it| it.is_null() && !types::of(it).is_sequence()) {
        return Err(call.unsupported(" for a null that is no list"));
    }
    let first = lists.clone().find(|list| list.items().is_none_or(|all| !all.is_empty()));
    first.cloned().ok_or_else(|| call.invalid("has only empty lists"))
}

fn one(call: &Call) -> Outcome {
    match call.list(0)?.as_slice() {
        [] => {
            let item = types::of(&call.argument(0)?).parts().pop();
            Ok(call.holding(Value::Null)?.typed(item.unwrap_or(Type::Any)))
        }
        [only] => Ok(only.clone()),
        _ => Err(call.invalid("has more than one item")),
    }
}

fn position(call: &Call, items: &[Node]) -> Outcome<Option<usize>> {
    let wanted = call.argument(1)?;
    if wanted.is_null() {
        return Err(call.invalid("cannot look for null"));
    }
    for (index, item) in items.iter().enumerate() {
        if types::equal(item, &wanted, call.place)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}
