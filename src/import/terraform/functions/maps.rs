//! Functions of maps.

use super::{Call, Function};
use crate::import::terraform::expression::Mode;
use crate::import::terraform::types;
use crate::import::tree::{Entries, Node, Type, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "tomap" => |call| call.collected(0, Type::Map),
        "map" => from_pairs,
        "keys" => keys,
        "values" => {
            |call| call.holding_items_of(&call.map(0)?, call.map(0)?.entries().into_values())
        }
        "lookup" => lookup,
        "merge" => merge,
        "zipmap" => |call| {
            let values = call.argument(1)?;
            let map = zip(call, call.list_of(0, Type::Text)?, call.as_ordered(&values)?)?;
            Ok(match types::of(&values) {
                Type::List(item) => map.typed(Type::Map(item)),
                Type::Unsure => map.typed(Type::Unsure),
                _ => map,
            })
        },
        _ => return None,
    })
}

fn keys(call: &Call) -> Outcome {
    let map = call.map(0)?;
    let key = |key: String| Node::new(Value::Text(key.into()), &map.place).secret_if(map.secret);
    let keys = call.holding_tuple(map.keys().into_iter().map(key))?;
    Ok(match types::of(&map) {
        Type::Map(_) => keys.typed(Type::List(Type::Text.into())),
        Type::Unsure => keys.typed(Type::Unsure),
        _ => keys,
    })
}

fn lookup(call: &Call) -> Outcome {
    let (map, key) = (call.map(0)?, call.text(1)?);
    let item = match types::of(&map) {
        Type::Map(item) => Type::clone(&item),
        Type::Unsure => Type::Unsure,
        _ => Type::Any,
    };
    let default = call.arguments.get(2).map(|it| types::convert(it.clone(), &item, call.place));
    let default = default.transpose().map_err(|error| error.uncatchable())?;
    match (map.get(&key), &map.value) {
        (Some(found), _) => Ok(found),
        (None, Value::Block(block)) => block.unwritten(&key),
        _ => default.ok_or_else(|| call.invalid("does not find its key")),
    }
}

/// Maps of one type give such a map, and anything else gives an object.
fn merge(call: &Call) -> Outcome {
    let (mut merged, mut is_secret) = (Entries::new(), false);
    for index in (0..call.arguments.len()).filter(|index| !call.arguments[*index].is_null()) {
        let map = call.map(index)?;
        is_secret |= map.secret;
        merged.extend(map.entries());
    }
    let merged = call.holding(Value::map(merged))?.secret_if(is_secret);
    let kinds: Vec<_> = call.arguments.iter().map(types::of).collect();
    if kinds
        .iter()
        .any(|it| !matches!(it, Type::Map(_) | Type::Object(_) | Type::Any | Type::Unsure))
    {
        return Err(call.invalid("needs maps").uncatchable());
    }
    if call.arguments.iter().all(Node::is_null)
        && matches!(kinds[..], [Type::Object(_), ..])
        && call.context.mode == Mode::Trying
    {
        return Err(call.unsupported(" inside try() for objects that are all null"));
    }
    Ok(match kinds.first() {
        Some(map @ Type::Map(_)) if kinds.iter().all(|it| it == map) => merged.typed(map.clone()),
        _ if kinds.contains(&Type::Unsure) => merged.typed(Type::Unsure),
        _ => merged,
    })
}

/// `map("a", 1, "b", 2)`, from before Terraform 0.15.
fn from_pairs(call: &Call) -> Outcome {
    let every_other = |first| call.arguments.iter().skip(first).step_by(2).cloned().collect();
    types::collect(zip(call, every_other(0), every_other(1))?, Type::Map, call.place)
}

fn zip(call: &Call, keys: Vec<Node>, values: Vec<Node>) -> Outcome {
    if keys.len() != values.len() {
        return Err(call.invalid("needs as many values as keys"));
    }
    let names = keys.iter().map(|key| call.as_text(key)).collect::<Outcome<Vec<_>>>()?;
    let map = call.holding(Value::map(names.into_iter().zip(values)))?;
    Ok(map.secret_if(keys.iter().any(|key| key.secret)))
}
