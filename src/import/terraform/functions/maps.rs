//! Functions of maps.

use super::{Call, Function};
use crate::import::tree::{Entries, Node, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "tomap" => |call| call.argument(0),
        "map" => from_pairs,
        "keys" => keys,
        "values" => |call| call.holding_list(call.map(0)?.entries().into_values()),
        "lookup" => lookup,
        "merge" => merge,
        "zipmap" => |call| zip(call, call.list(0)?, call.list(1)?),
        _ => return None,
    })
}

fn keys(call: &Call) -> Outcome {
    let map = call.map(0)?;
    let key = |key: String| Node::new(Value::Text(key.into()), &map.place).secret_if(map.secret);
    call.holding_list(map.keys().into_iter().map(key))
}

fn lookup(call: &Call) -> Outcome {
    let (map, key) = (call.map(0)?, call.text(1)?);
    match (map.get(&key), &map.value) {
        (Some(found), _) => Ok(found),
        (None, Value::Block(block)) => block.unwritten(&key),
        _ => call.arguments.get(2).cloned().ok_or_else(|| call.invalid("does not find its key")),
    }
}

fn merge(call: &Call) -> Outcome {
    let (mut merged, mut is_secret) = (Entries::new(), false);
    for index in (0..call.arguments.len()).filter(|index| !call.arguments[*index].is_null()) {
        let map = call.map(index)?;
        is_secret |= map.secret;
        merged.extend(map.entries());
    }
    Ok(call.holding(Value::map(merged))?.secret_if(is_secret))
}

/// `map("a", 1, "b", 2)`, from before Terraform 0.15.
fn from_pairs(call: &Call) -> Outcome {
    let every_other = |first| call.arguments.iter().skip(first).step_by(2).cloned().collect();
    zip(call, every_other(0), every_other(1))
}

fn zip(call: &Call, keys: Vec<Node>, values: Vec<Node>) -> Outcome {
    if keys.len() != values.len() {
        return Err(call.invalid("needs as many values as keys"));
    }
    let names = keys.iter().map(|key| call.as_text(key)).collect::<Outcome<Vec<_>>>()?;
    let map = call.holding(Value::map(names.into_iter().zip(values)))?;
    Ok(map.secret_if(keys.iter().any(|key| key.secret)))
}
