//! Functions of numbers, and conversions.

use super::{Call, Function};
use crate::import::terraform::types;
use crate::import::tree::Node;
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => |call| call.made_number(call.number(0)?.abs()),
        "ceil" => |call| call.made_number(call.number(0)?.ceil()),
        "floor" => |call| call.made_number(call.number(0)?.floor()),
        "pow" => |call| call.made_number(call.number(0)?.powf(call.number(1)?)),
        "log" => |call| call.made_number(call.number(0)?.log(call.number(1)?)),
        "signum" => |call| {
            let number = call.number(0)?;
            call.made_number(if number == 0.0 { 0.0 } else { number.signum() })
        },
        "max" => |call| fold(call, &call.arguments, f64::max),
        "min" => |call| fold(call, &call.arguments, f64::min),
        "sum" => |call| fold(call, &call.list(0)?, |a, b| a + b),
        "parseint" => parse_integer,
        "tostring" | "tonumber" | "tobool" => to_primitive,
        "sensitive" => |call| Ok(call.argument(0)?.secret_if(true)),
        "nonsensitive" => |call| Ok(Node { secret: false, ..call.argument(0)? }),
        "coalesce" => coalesce,
        _ => return None,
    })
}

fn fold(call: &Call, nodes: &[Node], combine: fn(f64, f64) -> f64) -> Outcome {
    let numbers = nodes.iter().map(|node| call.as_number(node)).collect::<Outcome<Vec<_>>>()?;
    let result = numbers.into_iter().reduce(combine);
    call.made_number(result.ok_or_else(|| call.invalid("needs at least one number"))?)
}

fn parse_integer(call: &Call) -> Outcome {
    let (digits, base) = (call.text(0)?, call.whole(1)?);
    let number = (2..=36).contains(&base).then(|| i64::from_str_radix(&digits, base as u32).ok());
    call.made_number(number.flatten().ok_or_else(|| call.invalid("cannot read its text"))? as f64)
}

fn to_primitive(call: &Call) -> Outcome {
    let (node, kind) = (call.argument(0)?, &call.name["to".len()..]);
    if node.is_null() {
        return Ok(node);
    }
    call.made(call.expect(&node, &format!("a {kind}"), |node| types::primitive(node, kind))?)
}

fn coalesce(call: &Call) -> Outcome {
    let is_given =
        |node: &&Node| !node.is_null() && node.text().is_none_or(|text| !text.is_empty());
    call.arguments
        .iter()
        .find(is_given)
        .cloned()
        .ok_or_else(|| call.invalid("has only empty values"))
}
