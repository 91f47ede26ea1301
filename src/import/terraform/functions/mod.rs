//! Terraform's common functions, of which hcl-rs has none.

mod data;
mod lists;
mod maps;
mod patterns;
mod scalars;
mod text;

use std::rc::Rc;

use hcl_edit::expr::FuncCall;

use super::WAY_OUT;
use super::expression::Context;
use crate::import::tree::{Node, Place, Value};
use crate::import::unknown::{Kind, Outcome, Unknown};

type Function = fn(&Call) -> Outcome;

pub(super) fn call(written: &FuncCall, context: &Context, place: &Place) -> Outcome {
    let name = written.name.name.as_str();
    let mut call = Call { name, arguments: Vec::new(), context, place };
    // These two look at one argument at a time, and catch its errors.
    let mut attempts = written.args.iter().map(|argument| context.evaluate(argument));
    let has_failed = |attempt: &Outcome| attempt.as_ref().is_err_and(|e| e.kind == Kind::Invalid);
    match name {
        "try" => {
            let success = attempts.find(|attempt| !has_failed(attempt));
            return success.unwrap_or_else(|| Err(call.invalid("has no choice that works")));
        }
        "can" => {
            let attempt = attempts.next().ok_or_else(|| call.invalid("needs an argument"))?;
            let works = !has_failed(&attempt) && attempt.map(|_| true)?;
            return call.made(Value::Bool(works));
        }
        _ => {}
    }
    call.arguments = written.args.iter().map(|argument| context.part(argument)).collect();
    if written.args.expand_final() && !call.arguments.is_empty() {
        let spread = call.list(call.arguments.len() - 1)?;
        call.arguments.pop();
        call.arguments.extend(spread);
    }
    let families = [scalars::find, text::find, patterns::find, lists::find, maps::find, data::find];
    let function = families.iter().find_map(|find| find(name));
    let outcome = match function.filter(|_| !written.name.is_namespaced()) {
        Some(function) => function(&call),
        None => Err(call.unsupported("")),
    };
    // Whatever else fails, the result still stands for the resources that went into it.
    outcome.map_err(|unknown| unknown.of(call.arguments.iter().flat_map(Node::resources).collect()))
}

/// A function's arguments, any of which may be unknown.
struct Call<'a> {
    name: &'a str,
    arguments: Vec<Node>,
    context: &'a Context,
    place: &'a Place,
}

impl Call<'_> {
    fn invalid(&self, problem: &str) -> Rc<Unknown> {
        Unknown::invalid(format!("{}() at {} {problem}", self.name, self.place))
    }

    fn unsupported(&self, when: &str) -> Rc<Unknown> {
        let cause = format!("{}() at {} is not supported{when}", self.name, self.place);
        Unknown::missing(cause, WAY_OUT.into())
    }

    fn argument(&self, index: usize) -> Outcome {
        self.arguments
            .get(index)
            .ok_or_else(|| self.invalid("has too few arguments"))?
            .clone()
            .known()
    }

    fn expect<T>(
        &self,
        node: &Node,
        wanted: &str,
        read: impl Fn(&Node) -> Option<T>,
    ) -> Outcome<T> {
        let node = node.clone().known()?;
        read(&node).ok_or_else(|| self.invalid(&format!("needs {wanted}, not {}", node.kind())))
    }

    fn as_text(&self, node: &Node) -> Outcome<String> {
        self.expect(node, "text", Node::text)
    }

    fn as_number(&self, node: &Node) -> Outcome<f64> {
        self.expect(node, "a number", Node::number)
    }

    fn as_list(&self, node: &Node) -> Outcome<Vec<Node>> {
        self.expect(node, "a list", Node::items)
    }

    fn text(&self, index: usize) -> Outcome<String> {
        self.as_text(&self.argument(index)?)
    }

    fn number(&self, index: usize) -> Outcome<f64> {
        self.as_number(&self.argument(index)?)
    }

    fn whole(&self, index: usize) -> Outcome<i64> {
        let whole = |node: &Node| node.number().filter(|number| number.fract() == 0.0);
        Ok(self.expect(&self.argument(index)?, "a whole number", whole)? as i64)
    }

    fn list(&self, index: usize) -> Outcome<Vec<Node>> {
        self.as_list(&self.argument(index)?)
    }

    fn map(&self, index: usize) -> Outcome {
        self.expect(&self.argument(index)?, "a map", |node| node.is_map().then(|| node.clone()))
    }

    /// A result computed from the arguments, which is a secret if any part of them is.
    fn made(&self, value: Value) -> Outcome {
        Ok(Node::derived(value, &self.arguments, self.place))
    }

    fn made_number(&self, number: f64) -> Outcome {
        match number.is_finite() {
            true => self.made(Value::Number(number)),
            false => Err(self.invalid("has no finite result")),
        }
    }

    fn made_text(&self, text: impl Into<Rc<str>>) -> Outcome {
        self.made(Value::Text(text.into()))
    }

    fn made_list(&self, values: impl Iterator<Item = Value>) -> Outcome {
        self.made(Value::List(values.map(|value| Node::new(value, self.place)).collect()))
    }

    /// A result that only rearranges parts of the arguments, each a secret or not as before.
    fn holding(&self, value: Value) -> Outcome {
        Ok(Node { secret: false, ..self.made(value)? })
    }

    fn holding_list(&self, items: impl IntoIterator<Item = Node>) -> Outcome {
        self.holding(Value::List(items.into_iter().collect()))
    }
}
