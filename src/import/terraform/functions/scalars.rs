//! Functions of numbers, and conversions.

use num_rational::BigRational;

use super::{Call, Function};
use crate::import::terraform::number::{LARGEST, Number};
use crate::import::terraform::{operator, types};
use crate::import::tree::{Node, Type, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => |call| {
            let number = call.number(0)?;
            call.made_number(&if number.near.is_sign_negative() {
                number.negated()
            } else {
                number
            })
        },
        "ceil" => |call| to_whole(call, BigRational::ceil),
        "floor" => |call| to_whole(call, BigRational::floor),
        "pow" => |call| in_floats(call, f64::powf),
        "log" => |call| in_floats(call, f64::log),
        "signum" => |call| call.made_whole(call.whole(0)?.signum()),
        "max" => |call| fold(call, &call.arguments, |a, b| if b.exact > a.exact { b } else { a }),
        "min" => |call| fold(call, &call.arguments, |a, b| if b.exact < a.exact { b } else { a }),
        "sum" => |call| fold(call, &call.list(0)?, |a, b| a.plus(&b)),
        "parseint" => parse_integer,
        "tostring" => |call| to_primitive(call, &Type::Text),
        "tonumber" => |call| to_primitive(call, &Type::Number),
        "tobool" => |call| to_primitive(call, &Type::Bool),
        "sensitive" => |call| Ok(call.context.scope.workspace.mark_sensitive(call.argument(0)?)),
        "nonsensitive" => |call| Ok(Node { secret: false, ..call.argument(0)? }),
        "coalesce" => coalesce,
        _ => return None,
    })
}

fn to_whole(call: &Call, round: fn(&BigRational) -> BigRational) -> Outcome {
    let Number { exact, bits, .. } = call.number(0)?;
    call.made_number(&Number::rounded(round(&exact), bits, 0.0))
}

/// Terraform, too, works these out in an `f64`.
fn in_floats(call: &Call, function: fn(f64, f64) -> f64) -> Outcome {
    match function(call.number(0)?.near, call.number(1)?.near) {
        result if result.abs() <= LARGEST => {
            Ok(Node { bits: f64::MANTISSA_DIGITS.into(), ..call.made(Value::Number(result))? })
        }
        result if result.is_finite() => Err(operator::overflow(call.place)),
        _ => Err(call.invalid("has no finite result").uncatchable()),
    }
}

fn fold(call: &Call, nodes: &[Node], combine: fn(Number, Number) -> Number) -> Outcome {
    let numbers = nodes.iter().map(|node| call.as_number(node)).collect::<Outcome<Vec<_>>>()?;
    let result = numbers.into_iter().reduce(combine);
    call.made_number(&result.ok_or_else(|| call.invalid("needs at least one number"))?)
}

fn parse_integer(call: &Call) -> Outcome {
    let text = |node: &Node| node.text().filter(|_| node.is_text());
    let (digits, base) = (call.expect(&call.argument(0)?, "text", text)?, call.whole(1)?);
    if !(2..=36).contains(&base) || digits.len() > 10 && base > 10 || digits.len() > 15 {
        return Err(call.unsupported(" with that base, or so many digits"));
    }
    let number = i64::from_str_radix(&digits, base as u32);
    call.made_whole(number.map_err(|_| call.invalid("cannot read its text"))?)
}

fn to_primitive(call: &Call, to: &Type) -> Outcome {
    let node = call.argument(0)?;
    let from = types::of(&node);
    if node.is_null() && ![&Type::Any, &Type::Text, to].contains(&&from) && *to != Type::Text
        || node.is_null() && !matches!(from, Type::Any | Type::Text | Type::Number | Type::Bool)
    {
        return Err(call.unsupported(" for a null of that type"));
    }
    types::convert(node, to, call.place)
}

fn coalesce(call: &Call) -> Outcome {
    let common = types::common(&Vec::from_iter(call.arguments.iter().map(types::of)), call.place)?;
    let is_given =
        |node: &&Node| !node.is_null() && node.text().is_none_or(|text| !text.is_empty());
    let first = call.arguments.iter().find(is_given);
    let first = first.ok_or_else(|| call.invalid("has only empty values"))?;
    types::convert(first.clone(), &common, call.place)
}
