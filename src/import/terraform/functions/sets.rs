//! Functions of sets.

use std::collections::BTreeSet;

use super::{Call, Function};
use crate::import::terraform::expression::Mode;
use crate::import::terraform::types;
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "toset" => |call| call.collected(0, Type::Set),
        "setunion" | "setintersection" | "setsubtract" => combine,
        "setproduct" => product,
        _ => return None,
    })
}

fn item_type(collection: &Node) -> Type {
    types::of(collection).parts().pop().unwrap_or(Type::Unsure)
}

fn combine(call: &Call) -> Outcome {
    let sets = (0..call.arguments.len()).map(|index| call.collected(index, Type::Set));
    let sets = sets.collect::<Outcome<Vec<_>>>()?;
    let is_typed = |set: &&Node| set.parts().next().is_some() || item_type(set) != Type::Any;
    let item_types: Vec<_> = sets.iter().filter(is_typed).map(item_type).collect();
    let common = Type::Set(types::common(&item_types, call.place)?.into());
    if common.holds(&Type::Unsure) && call.context.mode == Mode::Trying {
        return Err(call.unsupported(" inside try() for items of an unknown type"));
    }
    let items =
        |set: Node| call.expect(&types::convert(set, &common, call.place)?, "a set", Node::items);
    let mut sets = sets.into_iter().map(items);
    let mut kept = sets.next().transpose()?.unwrap_or_default();
    for other in sets {
        call.context.scope.workspace.spend(kept.len())?;
        if call.name == "setunion" {
            kept.extend(other?);
            continue;
        }
        let others = other?.iter().map(types::identity).collect::<Outcome<BTreeSet<_>>>()?;
        let identities = kept.iter().map(types::identity).collect::<Outcome<Vec<_>>>()?;
        let (mut identities, wanted) = (identities.into_iter(), call.name == "setintersection");
        kept.retain(|_| identities.next().is_some_and(|item| others.contains(&item) == wanted));
    }
    Ok(call.holding(types::set(kept))?.typed(common))
}

/// A set if any argument is one, and otherwise a list.
fn product(call: &Call) -> Outcome {
    let (mut rows, mut row_type) = (vec![Vec::new()], Vec::new());
    for index in 0..call.arguments.len() {
        let list = call.collected(index, Type::List)?;
        row_type.push(item_type(&list));
        let list = call.as_list(&list)?;
        let cells = rows.len().saturating_mul(list.len()).saturating_mul(call.arguments.len());
        call.context.scope.workspace.spend(cells)?;
        let extend = |row: &Vec<Node>| -> Vec<_> {
            list.iter().map(|item| [row.as_slice(), std::slice::from_ref(item)].concat()).collect()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    let rows = rows.into_iter().map(|row| Node::new(Value::List(row.into()), call.place));
    let row_type = Type::Tuple(row_type).into();
    Ok(match call.arguments.iter().any(Node::is_set) {
        true => call.holding(types::set(rows.collect()))?.typed(Type::Set(row_type)),
        false => call.holding_tuple(rows)?.typed(Type::List(row_type)),
    })
}
