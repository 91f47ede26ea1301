//! Evaluates an expression, and no more of the configuration than it refers to.
//!
//! hcl-rs has an evaluator, but it has no types, wants every name bound beforehand, and fails as a
//! whole on one unknown part, while a real map holds a size beside an image id that only the cloud
//! knows.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::expr::{Conditional, Expression, ForExpr, Object, ObjectKey};

use super::block::pairs;
use super::number::LARGEST;
use super::scope::Scope;
use super::source::{Attribute, Declaration, Source};
use super::{functions, operator, template, traversal, types};
use crate::import::tree::{Entries, Node, Place, Type, Value};
use crate::import::unknown::{Outcome, Unknown};

/// Where an expression stands: its module, its file, and the names that loops have bound.
#[derive(Clone)]
pub(super) struct Context {
    pub scope: Rc<Scope>,
    source: Rc<Source>,
    bound: Option<Rc<Binding>>,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Ordinary,
    /// Inside `try` or `can`.
    Trying,
    /// In the value of a variable, which may refer to nothing.
    Input,
}

struct Binding {
    name: String,
    value: Node,
    outer: Option<Rc<Binding>>,
}

impl Context {
    pub fn new(scope: &Rc<Scope>) -> Self {
        let source = Source::without_lines("");
        Self { scope: scope.clone(), source, bound: None, mode: Mode::Ordinary }
    }

    pub fn in_mode(&self, mode: Mode) -> Self {
        Self { mode, ..self.clone() }
    }

    /// A word that is meant as text may be a password, so the message does not repeat it.
    pub fn allow_names(&self, place: &Place) -> Outcome<()> {
        let cause = || format!("{place} must give a plain value, with text in quotes");
        if self.mode == Mode::Input { Err(Unknown::refused(cause())) } else { Ok(()) }
    }

    pub fn reading(&self, attribute: &Attribute) -> Self {
        Self { source: attribute.source.clone(), ..self.clone() }
    }

    pub fn with(&self, name: &str, value: Node) -> Self {
        let binding = Binding { name: name.into(), value, outer: self.bound.clone() };
        Self { bound: Some(Rc::new(binding)), ..self.clone() }
    }

    pub fn bound(&self, name: &str) -> Option<Node> {
        let mut chain =
            std::iter::successors(self.bound.as_deref(), |inner| inner.outer.as_deref());
        chain.find(|binding| binding.name == name).map(|binding| binding.value.clone())
    }

    pub fn argument(&self, declaration: &Declaration, name: &str) -> Option<Outcome> {
        declaration.attributes.get(name).map(|attribute| self.attribute(attribute))
    }

    pub fn attribute(&self, attribute: &Attribute) -> Outcome {
        self.reading(attribute).evaluate(&attribute.expression)
    }

    pub fn place(&self, expression: &Expression) -> Place {
        self.source.place(expression)
    }

    /// The result is known, though parts of it may not be.
    pub fn evaluate(&self, expression: &Expression) -> Outcome {
        self.scope.workspace.nested(|| self.reduce(expression, &self.place(expression))?.known())
    }

    /// For a part of a collection, which may be unknown without harm to the rest.
    pub fn part(&self, expression: &Expression) -> Outcome {
        let cannot_fail = traversal::is_bare_reference(expression, self);
        self.keep(self.evaluate(expression), cannot_fail, &self.place(expression))
    }

    /// An error in a part fails the collection. Inside `try`, so does an unknown that may be an error.
    pub fn keep(&self, part: Outcome, cannot_fail: bool, place: &Place) -> Outcome {
        match part {
            Err(error) if error.is_catchable() => Err(error),
            Err(unknown) if self.mode == Mode::Trying && !cannot_fail => Err(unknown),
            part => Ok(Node::or_unknown(part, place)),
        }
    }

    pub fn condition(&self, expression: &Expression) -> Outcome<bool> {
        let node = self.evaluate(expression)?;
        node.truth().ok_or_else(|| {
            let (place, kind) = (self.place(expression), node.kind());
            Unknown::invalid(format!("the condition at {place} is {kind}, not true or false"))
        })
    }

    fn reduce(&self, expression: &Expression, place: &Place) -> Outcome {
        let literal = |value| Ok(Node::new(value, place));
        match expression {
            Expression::Null(_) => literal(Value::Null),
            Expression::Bool(flag) => literal(Value::Bool(*flag.value())),
            Expression::Number(number) => match number.as_f64() {
                Some(number) if number.abs() <= LARGEST => literal(Value::Number(number)),
                _ => Err(operator::overflow(place)),
            },
            Expression::String(text) => literal(Value::Text(text.as_str().into())),
            Expression::Array(items) => literal(Value::List(
                items.iter().map(|item| self.part(item)).collect::<Outcome<_>>()?,
            )),
            Expression::Object(object) => self.object(object, place),
            Expression::StringTemplate(_) | Expression::HeredocTemplate(_)
                if template::strips_across_lines(&expression.to_string()) =>
            {
                let cause =
                    format!("`~` in the template of many lines at {place} is not supported");
                Err(Unknown::missing(cause, super::USE_A_PLAN.into()))
            }
            Expression::StringTemplate(text) => template::render(text, self, place),
            Expression::HeredocTemplate(text) => template::render(&text.template, self, place),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(_) => traversal::follow(expression, &[], self),
            Expression::Traversal(path) => traversal::follow(&path.expr, &path.operators, self),
            Expression::Conditional(choice) => self.choose(choice, place),
            Expression::FuncCall(call) => functions::call(call, self, place),
            Expression::UnaryOp(operation) => operator::unary(operation, self, place),
            Expression::BinaryOp(operation) => operator::binary(operation, self, place),
            Expression::ForExpr(each) => self.comprehension(each, place),
        }
    }

    /// The type of the result also depends on the branch that is not taken.
    fn choose(&self, choice: &Conditional, place: &Place) -> Outcome {
        let (taken, other) = match self.condition(&choice.cond_expr)? {
            true => (&choice.true_expr, &choice.false_expr),
            false => (&choice.false_expr, &choice.true_expr),
        };
        let node = self.evaluate(taken)?;
        let other = match (self.evaluate(other), other) {
            (Ok(other), _) => types::of(&other),
            (Err(error), Expression::Traversal(_) | Expression::FuncCall(_))
                if error.is_catchable() =>
            {
                Type::Any
            }
            (Err(_), Expression::StringTemplate(text)) if text.len() > 1 => Type::Text,
            // Two collections may not go together, and `try` would catch that.
            (Err(error), _) if self.mode == Mode::Trying && node.text().is_none() => {
                return Err(error.uncatchable());
            }
            (Err(_), _) => Type::Unsure,
        };
        let common = match (types::of(&node), other) {
            (_, Type::Any) => return Ok(node),
            (Type::Any, other) => other,
            (own, other) => types::common(&[own, other], place)?,
        };
        types::convert(node, &common, place).map_err(Unknown::uncatchable)
    }

    fn object(&self, object: &Object, place: &Place) -> Outcome {
        let (mut entries, mut is_secret) = (Entries::new(), false);
        for (key, value) in object.iter() {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => self.key(key, &mut is_secret)?,
            };
            entries.insert(key, self.part(value.expr())?);
        }
        Ok(Node::new(Value::map(entries), place).secret_if(is_secret))
    }

    fn key(&self, expression: &Expression, is_secret: &mut bool) -> Outcome<String> {
        let key = self.evaluate(expression)?;
        *is_secret |= key.secret;
        key.text().ok_or_else(|| {
            Unknown::invalid(format!("the key at {} is {}", self.place(expression), key.kind()))
        })
    }

    /// A context for each turn of a loop.
    pub fn turns(&self, key: Option<&str>, value: &str, over: &Expression) -> Outcome<Vec<Self>> {
        let turn = |(index, item)| match key {
            Some(key) => self.with(key, index).with(value, item),
            None => self.with(value, item),
        };
        Ok(pairs(&self.evaluate(over)?)?.into_iter().map(turn).collect())
    }

    fn comprehension(&self, each: &ForExpr, place: &Place) -> Outcome {
        let key_name = each.intro.key_var.as_ref().map(|name| name.as_str());
        // Terraform tries the condition first, and so finds its errors with no items too.
        if let Some(filter) = each.cond.as_ref().filter(|_| self.mode == Mode::Trying) {
            let item = Node::or_unknown(Err(Unknown::refused(String::new())), place);
            let names = key_name.into_iter().chain([each.intro.value_var.as_str()]);
            let trial = names.fold(self.clone(), |context, name| context.with(name, item.clone()));
            if let Some(error) = trial.condition(&filter.expr).err().filter(|it| it.is_catchable())
            {
                return Err(error);
            }
        }
        let mut turns = Vec::new();
        for turn in self.turns(key_name, &each.intro.value_var, &each.intro.collection_expr)? {
            if each.cond.as_ref().map_or(Ok(true), |filter| turn.condition(&filter.expr))? {
                turns.push(turn);
            }
        }
        let Some(key) = &each.key_expr else {
            let items = turns.iter().map(|turn| turn.part(&each.value_expr));
            return Ok(Node::new(Value::List(items.collect::<Outcome<_>>()?), place));
        };
        let (mut groups, mut is_secret) = (BTreeMap::<_, Vec<_>>::new(), false);
        for turn in turns {
            let group = groups.entry(turn.key(key, &mut is_secret)?).or_default();
            group.push(turn.part(&each.value_expr)?);
            if group.len() > 1 && !each.grouping {
                return Err(Unknown::invalid(format!("the loop at {place} makes a key twice")));
            }
        }
        let value = |mut group: Vec<Node>| match each.grouping {
            true => Node::new(Value::List(group.into()), place),
            false => group.remove(0),
        };
        let entries = groups.into_iter().map(|(key, group)| (key, value(group)));
        Ok(Node::new(Value::map(entries), place).secret_if(is_secret))
    }
}
