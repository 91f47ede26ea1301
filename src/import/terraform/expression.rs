//! Evaluates an expression, and no more of the configuration than it refers to.
//!
//! hcl-rs applies the operators and renders the templates. The walk between them is here, since
//! its own wants every name bound beforehand and fails as a whole on one unknown part, while a
//! real map holds a size beside an image id that only the cloud knows.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::expr::{Expression, ForExpr, Object, ObjectKey};

use super::block::pairs;
use super::scope::Scope;
use super::source::{Attribute, Declaration, Source};
use super::{functions, operator, template, traversal};
use crate::import::tree::{Entries, Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

/// Where an expression stands: its module, its file, and the names that loops have bound.
#[derive(Clone)]
pub(super) struct Context {
    pub scope: Rc<Scope>,
    source: Rc<Source>,
    bound: Option<Rc<Binding>>,
}

struct Binding {
    name: String,
    value: Node,
    outer: Option<Rc<Binding>>,
}

impl Context {
    pub fn new(scope: &Rc<Scope>) -> Self {
        Self { scope: scope.clone(), source: Source::without_lines(""), bound: None }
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
    pub fn part(&self, expression: &Expression) -> Node {
        Node::settle(self.evaluate(expression), &self.place(expression))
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
            Expression::Number(number) => {
                literal(number.as_f64().map_or(Value::Null, Value::Number))
            }
            Expression::String(text) => literal(Value::Text(text.as_str().into())),
            Expression::Array(items) => {
                literal(Value::List(items.iter().map(|item| self.part(item)).collect()))
            }
            Expression::Object(object) => self.object(object, place),
            Expression::StringTemplate(text) => template::render(text, self, place),
            Expression::HeredocTemplate(text) => template::render(&text.template, self, place),
            Expression::Parenthesis(inner) => self.evaluate(inner.inner()),
            Expression::Variable(_) => traversal::follow(expression, &[], self),
            Expression::Traversal(path) => traversal::follow(&path.expr, &path.operators, self),
            Expression::Conditional(choice) => match self.condition(&choice.cond_expr)? {
                true => self.evaluate(&choice.true_expr),
                false => self.evaluate(&choice.false_expr),
            },
            Expression::FuncCall(call) => functions::call(call, self, place),
            Expression::UnaryOp(operation) => operator::unary(operation, self, place),
            Expression::BinaryOp(operation) => operator::binary(operation, self, place),
            Expression::ForExpr(each) => self.comprehension(each, place),
        }
    }

    fn object(&self, object: &Object, place: &Place) -> Outcome {
        let (mut entries, mut is_secret) = (Entries::new(), false);
        for (key, value) in object.iter() {
            let key = match key {
                ObjectKey::Ident(name) => name.as_str().to_owned(),
                ObjectKey::Expression(key) => self.key(key, &mut is_secret)?,
            };
            entries.insert(key, self.part(value.expr()));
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
        let mut turns = Vec::new();
        for turn in self.turns(key_name, &each.intro.value_var, &each.intro.collection_expr)? {
            if each.cond.as_ref().map_or(Ok(true), |filter| turn.condition(&filter.expr))? {
                turns.push(turn);
            }
        }
        let Some(key) = &each.key_expr else {
            let items = turns.iter().map(|turn| turn.part(&each.value_expr));
            return Ok(Node::new(Value::List(items.collect()), place));
        };
        let (mut groups, mut is_secret) = (BTreeMap::<_, Vec<_>>::new(), false);
        for turn in turns {
            let group = groups.entry(turn.key(key, &mut is_secret)?).or_default();
            group.push(turn.part(&each.value_expr));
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
