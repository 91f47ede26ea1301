//! Terraform's operators.

use std::rc::Rc;

use hcl_edit::expr::{BinaryOp, BinaryOperator, UnaryOp, UnaryOperator};

use super::expression::Context;
use super::number::{LARGEST, Number, NumberError};
use super::types;
use crate::import::tree::{Node, Place, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

/// What arithmetic on a fraction costs, as it is done with hundreds of digits.
const FRACTION_STEPS: usize = 500;

pub(super) fn unary(operation: &UnaryOp, context: &Context, place: &Place) -> Outcome {
    let node = context.evaluate(&operation.expr)?;
    match operation.operator.value() {
        UnaryOperator::Neg => result(&number(&node, place)?.negated(), &[node], context, place),
        UnaryOperator::Not => Ok(Node::derived(Value::Bool(!truth(&node, place)?), &[node], place)),
    }
}

pub(super) fn binary(operation: &BinaryOp, context: &Context, place: &Place) -> Outcome {
    use BinaryOperator as Op;
    let operator = *operation.operator.value();
    let sides = [&operation.lhs_expr, &operation.rhs_expr].map(|side| context.evaluate(side));
    if let Op::And | Op::Or = operator {
        return logical(operator == Op::Or, sides, place);
    }
    let [left, right] = sides;
    let operands = [left?, right?];
    let flag = |flag| Ok(Node::derived(Value::Bool(flag), &operands, place));
    if let Op::Eq | Op::NotEq = operator {
        return flag(types::equal(&operands[0], &operands[1], place)? == (operator == Op::Eq));
    }
    let (a, b) = (number(&operands[0], place)?, number(&operands[1], place)?);
    let number = match operator {
        Op::Less => return flag(a.exact < b.exact),
        Op::Greater => return flag(a.exact > b.exact),
        Op::LessEq => return flag(a.exact <= b.exact),
        Op::GreaterEq => return flag(a.exact >= b.exact),
        Op::Plus => a.plus(&b),
        Op::Minus => a.plus(&b.negated()),
        Op::Mul => a.times(&b),
        // Terraform goes on with infinity, so `try` does not catch this.
        _ if b.is_zero() => {
            return Err(Unknown::refused(format!("there is a division by zero at {place}")));
        }
        Op::Div => a.over(&b),
        _ => a.modulo(&b),
    };
    result(&number, &operands, context, place)
}

/// One side may decide the result though the other fails, as in `var.check != null && var.check.enabled`.
fn logical(settling: bool, sides: [Outcome; 2], place: &Place) -> Outcome {
    for side in sides.iter().flatten() {
        types::convert(side.clone(), &Type::Bool, place)?;
    }
    if let Some(side) = sides.iter().flatten().find(|side| side.truth() == Some(settling)) {
        return Ok(Node::derived(Value::Bool(settling), std::slice::from_ref(side), place));
    }
    // Versions of Terraform differ on null here.
    for side in sides.iter().flatten() {
        truth(side, place).map_err(Unknown::uncatchable)?;
    }
    let operands = match sides {
        [Ok(left), Ok(right)] => [left, right],
        // A side that is unknown might have decided the result.
        [Err(left), Err(right)] if left.is_catchable() => return Err(right),
        [Err(unknown), _] | [_, Err(unknown)] => return Err(unknown),
    };
    Ok(Node::derived(Value::Bool(!settling), &operands, place))
}

pub(super) fn result(number: &Number, from: &[Node], context: &Context, place: &Place) -> Outcome {
    if number.near.abs() > LARGEST {
        return Err(overflow(place));
    }
    context.scope.workspace.spend(if number.exact.is_integer() { 1 } else { FRACTION_STEPS })?;
    Ok(Node { bits: number.bits, ..Node::derived(number.value(), from, place) })
}

pub(super) fn number(node: &Node, place: &Place) -> Outcome<Number> {
    Number::of(&node.clone().known()?).map_err(|error| match error {
        NumberError::OutOfRange => overflow(place),
        NumberError::NotANumber => unsuited(node, "a number", place),
    })
}

fn truth(node: &Node, place: &Place) -> Outcome<bool> {
    node.truth().ok_or_else(|| unsuited(node, "true or false", place))
}

fn unsuited(node: &Node, wanted: &str, place: &Place) -> Rc<Unknown> {
    let (kind, source) = (node.kind(), node.written_at());
    Unknown::invalid(format!("the expression at {place} needs {wanted}, not {kind} ({source})"))
}

pub(super) fn overflow(place: &Place) -> Rc<Unknown> {
    Unknown::refused(format!("the arithmetic at {place} overflows: a number is too large"))
}
