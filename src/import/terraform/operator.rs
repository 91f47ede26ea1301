//! Hands operators to hcl-rs, with operands converted as in Terraform and sure not to panic it.

use std::rc::Rc;

use hcl::eval::Evaluate;
use hcl_edit::expr::{BinaryOp, BinaryOperator, UnaryOp, UnaryOperator};

use super::expression::Context;
use crate::import::tree::{Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

/// Whole numbers up to here are exact, and their sums are far from overflowing.
const LARGEST: f64 = 9e15;

pub(super) fn unary(operation: &UnaryOp, context: &Context, place: &Place) -> Outcome {
    let operator = *operation.operator.value();
    let node = context.evaluate(&operation.expr)?;
    let operand = match operator {
        UnaryOperator::Neg => hcl::Value::from(number(&node, place)?),
        UnaryOperator::Not => truth(&node, place)?.into(),
    };
    apply(hcl::expr::UnaryOp::new(operator, operand), &[node], place)
}

pub(super) fn binary(operation: &BinaryOp, context: &Context, place: &Place) -> Outcome {
    use BinaryOperator::{And, Div, Eq, Mod, Mul, NotEq, Or};
    let operator = *operation.operator.value();
    let sides = [&operation.lhs_expr, &operation.rhs_expr].map(|side| context.evaluate(side));
    // One side may settle it, as in `var.check != null && var.check.enabled`.
    let settles =
        |side: &&Node| matches!((operator, side.truth()), (And, Some(false)) | (Or, Some(true)));
    if let Some(side) = sides.iter().flatten().find(settles) {
        return Ok(Node::derived(Value::Bool(operator == Or), std::slice::from_ref(side), place));
    }
    let [left, right] = sides;
    let (left, right) = (left?, right?);
    let operands: (hcl::Value, hcl::Value) = match operator {
        Eq | NotEq if left.is_null() || right.is_null() => {
            (left.is_null().into(), right.is_null().into())
        }
        Eq | NotEq => (plain(&left)?, plain(&right)?),
        And | Or => (truth(&left, place)?.into(), truth(&right, place)?.into()),
        _ => match (operator, number(&left, place)?, number(&right, place)?) {
            (Div | Mod, _, 0.0) => {
                return Err(Unknown::invalid(format!("there is a division by zero at {place}")));
            }
            (Mul, a, b) if (a * b).abs() > LARGEST => return Err(overflow(place)),
            (Div, a, b) if (a / b).abs() > LARGEST => return Err(overflow(place)),
            (_, a, b) => (a.into(), b.into()),
        },
    };
    apply(hcl::expr::BinaryOp::new(operands.0, operator, operands.1), &[left, right], place)
}

fn apply(operation: impl Evaluate<Output = hcl::Value>, from: &[Node], place: &Place) -> Outcome {
    let result = operation.evaluate(&hcl::eval::Context::new()).ok();
    let value = result.and_then(|result| {
        result
            .as_bool()
            .map(Value::Bool)
            .or_else(|| result.as_f64().map(whole_if_near).map(Value::Number))
    });
    let unfit = || Unknown::invalid(format!("the operator at {place} does not suit its operands"));
    Ok(Node::derived(value.ok_or_else(unfit)?, from, place))
}

/// Terraform computes with 512 bits, so for it `ceil(100 * 0.07)` is 7, and not 8.
fn whole_if_near(number: f64) -> f64 {
    let error = (number - number.round()).abs();
    if error <= number.abs() * 16.0 * f64::EPSILON { number.round() } else { number }
}

fn number(node: &Node, place: &Place) -> Outcome<f64> {
    match node.number() {
        Some(number) if number.abs() <= LARGEST => Ok(number),
        Some(_) => Err(overflow(place)),
        None => Err(unsuited(node, "a number", place)),
    }
}

fn truth(node: &Node, place: &Place) -> Outcome<bool> {
    node.truth().ok_or_else(|| unsuited(node, "true or false", place))
}

fn unsuited(node: &Node, wanted: &str, place: &Place) -> Rc<Unknown> {
    let (kind, source) = (node.kind(), node.spelt_at());
    Unknown::invalid(format!("the operator at {place} needs {wanted}, not {kind} ({source})"))
}

fn overflow(place: &Place) -> Rc<Unknown> {
    Unknown::refused(format!("the arithmetic at {place} overflows: a number is too large"))
}

/// A value that is known throughout, in a form that can be compared.
pub(super) fn plain(node: &Node) -> Outcome<hcl::Value> {
    Ok(match &node.value {
        Value::Null => hcl::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => (*number).into(),
        Value::Text(text) => (&**text).into(),
        Value::List(items) | Value::Set(items) => {
            items.iter().map(plain).collect::<Outcome<_>>()?
        }
        Value::Map(entries) => {
            let entry = |(key, inner): (&String, _)| Ok((key.clone(), plain(inner)?));
            hcl::Value::Object(entries.iter().map(entry).collect::<Outcome<_>>()?)
        }
        Value::Block(block) => return block.unwritten("id").and_then(|id| plain(&id)),
        Value::Unknown(unknown) => return Err(unknown.clone()),
    })
}
