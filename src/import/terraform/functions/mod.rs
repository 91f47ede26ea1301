//! Terraform's common functions, of which hcl-rs has none.

mod data;
mod encodings;
mod lists;
mod maps;
mod patterns;
mod scalars;
mod sets;
mod text;

use std::ops::RangeInclusive;
use std::rc::Rc;

use hcl_edit::expr::FuncCall;

use super::expression::{Context, Mode};
use super::number::Number;
use super::{USE_A_PLAN, operator, types};
use crate::import::tree::{Node, Place, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

type Function = fn(&Call) -> Outcome;

/// How many arguments a function takes.
fn arity(name: &str) -> RangeInclusive<usize> {
    match name {
        "merge" | "list" | "map" => 0..=usize::MAX,
        "max" | "min" | "coalesce" | "coalescelist" | "concat" | "format" | "formatlist"
        | "setunion" | "setintersection" => 1..=usize::MAX,
        "join" | "setproduct" => 2..=usize::MAX,
        "range" => 1..=3,
        "lookup" => 2..=3,
        "pow" | "log" | "parseint" | "trim" | "trimprefix" | "trimsuffix" | "startswith"
        | "endswith" | "strcontains" | "split" | "regex" | "regexall" | "element" | "chunklist"
        | "contains" | "index" | "setsubtract" | "zipmap" | "templatefile" => 2..=2,
        "substr" | "replace" | "slice" | "cidrsubnet" => 3..=3,
        _ => 1..=1,
    }
}

pub(super) fn call(written: &FuncCall, context: &Context, place: &Place) -> Outcome {
    context.allow_names(place)?;
    let name = written.name.name.as_str();
    let mut call = Call { name, arguments: Vec::new(), context, place };
    // These two look at one argument at a time, and catch its errors.
    let trying = context.in_mode(Mode::Trying);
    let mut attempts = written.args.iter().map(|argument| trying.evaluate(argument));
    let has_failed = |attempt: &Outcome| attempt.as_ref().is_err_and(|error| error.is_catchable());
    match name {
        "try" | "can" if written.args.expand_final() => return Err(call.unsupported(" with `...`")),
        "can" if written.args.len() > 1 => return Err(call.invalid("has too many arguments")),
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
    call.arguments =
        written.args.iter().map(|argument| context.part(argument)).collect::<Outcome<_>>()?;
    if written.args.expand_final() && !call.arguments.is_empty() {
        let spread = call.list(call.arguments.len() - 1)?;
        call.arguments.pop();
        call.arguments.extend(spread);
    }
    let families = [scalars::find, text::find, patterns::find, lists::find, sets::find];
    let families = families.into_iter().chain([maps::find, data::find, encodings::find]);
    let function = families.filter_map(|find| find(name)).next();
    let (given, arity) = (call.arguments.len(), arity(name));
    let outcome = match function.filter(|_| !written.name.is_namespaced()) {
        Some(_) if given < *arity.start() => Err(call.invalid("has too few arguments")),
        Some(_) if given > *arity.end() => Err(call.invalid("has too many arguments")),
        // Terraform 0.15 dropped these two, so what `try` makes of them depends on the version.
        Some(_) if matches!(name, "list" | "map") && context.mode == Mode::Trying => {
            Err(call.unsupported(" inside try()"))
        }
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
        Unknown::missing(cause, USE_A_PLAN.into())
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

    fn as_number(&self, node: &Node) -> Outcome<Number> {
        operator::number(node, self.place)
    }

    fn as_list(&self, node: &Node) -> Outcome<Vec<Node>> {
        let items = self.expect(node, "a list", Node::items)?;
        // The order of a set depends on all of its items.
        if node.is_set() && items.len() > 1 {
            node.wholly_known()?;
        }
        Ok(items)
    }

    /// The items of a list, for a function that takes no set.
    fn as_ordered(&self, node: &Node) -> Outcome<Vec<Node>> {
        self.expect(node, "a list", |node| node.items().filter(|_| !node.is_set()))
    }

    /// The items of an argument that must be a list of this type.
    fn list_of(&self, index: usize, item: Type) -> Outcome<Vec<Node>> {
        self.list(index)?;
        self.as_list(&types::convert(self.argument(index)?, &Type::List(item.into()), self.place)?)
    }

    /// An argument as a list, a set or a map of one type.
    fn collected(&self, index: usize, kind: fn(Rc<Type>) -> Type) -> Outcome {
        types::collect(self.argument(index)?, kind, self.place)
    }

    fn text(&self, index: usize) -> Outcome<String> {
        self.as_text(&self.argument(index)?)
    }

    fn number(&self, index: usize) -> Outcome<Number> {
        self.as_number(&self.argument(index)?)
    }

    fn whole(&self, index: usize) -> Outcome<i64> {
        let number = Some(self.number(index)?).filter(|number| number.exact.is_integer());
        Ok(number.ok_or_else(|| self.invalid("needs a whole number"))?.near as i64)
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

    fn made_number(&self, number: &Number) -> Outcome {
        operator::result(number, &self.arguments, self.context, self.place)
    }

    fn made_whole(&self, number: i64) -> Outcome {
        Ok(Node { bits: 64, ..self.made(Value::Number(number as f64))? })
    }

    fn made_text(&self, text: impl Into<Rc<str>>) -> Outcome {
        self.made(Value::Text(text.into()))
    }

    fn made_texts(&self, texts: impl IntoIterator<Item = impl Into<Rc<str>>>) -> Outcome {
        let items = texts.into_iter().map(|text| Node::new(Value::Text(text.into()), self.place));
        Ok(self.made(Value::List(items.collect()))?.typed(Type::List(Type::Text.into())))
    }

    /// A result that only rearranges parts of the arguments, each a secret or not as before.
    fn holding(&self, value: Value) -> Outcome {
        Ok(Node { secret: false, ..self.made(value)? })
    }

    fn holding_tuple(&self, items: impl IntoIterator<Item = Node>) -> Outcome {
        self.holding(Value::List(items.into_iter().collect()))
    }

    /// Items of `whole`: a list if that has one type for its items, and otherwise a tuple.
    fn holding_items_of(&self, whole: &Node, items: impl IntoIterator<Item = Node>) -> Outcome {
        let tuple = self.holding_tuple(items)?;
        Ok(match types::of(whole) {
            Type::List(item) | Type::Set(item) | Type::Map(item) => tuple.typed(Type::List(item)),
            Type::Unsure => tuple.typed(Type::Unsure),
            _ => tuple,
        })
    }
}
