//! Follows an argument back through locals, variables and module calls, to each place that could
//! give it another value.

use std::rc::Rc;

use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::template::Element;

use super::Configuration;
use super::block::Instances;
use super::expression::Context;
use super::scope::Scope;
use super::source::{Attribute, Declaration};
use crate::import::tree::Place;

/// Bounds a cycle of locals, and a tree of conditions.
const MOST_STOPS: usize = 64;

/// Somewhere that a value is given, or could be.
pub(in crate::import) struct Slot {
    /// Of the block that holds it; of the argument itself, if `is_there`; or only a file.
    pub place: Place,
    pub name: String,
    pub is_there: bool,
    /// From the argument to the value, if that is part of a collection.
    pub keys: Vec<String>,
}

/// One copy of a resource or of a module call.
#[derive(Clone)]
struct Site {
    context: Context,
    declaration: Option<Rc<Declaration>>,
}

struct Trail<'a> {
    /// The last `--var-file`, which is meant for the values of one environment.
    variable_file: Option<&'a str>,
    slots: Vec<Slot>,
    stops: usize,
}

impl Configuration {
    /// For the argument `name` at `place` in a resource, the farthest first.
    pub fn trail(
        &self,
        address: &str,
        name: &str,
        place: &Place,
        variable_file: Option<&str>,
    ) -> Vec<Slot> {
        let mut trail = Trail { variable_file, slots: Vec::new(), stops: 0 };
        if let Some(site) = find(&self.root, address)
            && let Some(attribute) =
                site.declaration.as_ref().and_then(|it| argument(it, name, place))
        {
            trail.follow(&site, &attribute.expression, &[]);
        }
        trail.slots
    }
}

fn find(scope: &Rc<Scope>, address: &str) -> Option<Site> {
    let rest = address.strip_prefix(&scope.prefix)?;
    let name = rest.splitn(3, ['.', '[']).take(2).collect::<Vec<_>>().join(".");
    let declaration = scope.module.declarations.get(&name)?;
    let mut copies = Instances::of(&Context::new(scope), declaration).ok()?.each().into_iter();
    let (suffix, context) = copies.find(|(suffix, _)| rest[name.len()..].starts_with(suffix))?;
    match name.starts_with("module.") {
        true => find(&scope.call(&name, &suffix, context).ok()?, address),
        false => Some(Site { context, declaration: Some(declaration.clone()) }),
    }
}

fn argument(block: &Declaration, name: &str, place: &Place) -> Option<Rc<Attribute>> {
    let own = block.attributes.get(name).filter(|it| it.place == *place).cloned();
    own.or_else(|| block.blocks.values().flatten().find_map(|inner| argument(inner, name, place)))
}

impl Trail<'_> {
    /// `keys` lead from the value of `expression` to the one that is wanted.
    fn follow(&mut self, site: &Site, expression: &Expression, keys: &[String]) {
        self.stops += 1;
        if self.stops > MOST_STOPS {
            return;
        }
        let context = &site.context;
        match (expression, keys) {
            (Expression::Traversal(path), _) => drop(self.reference(site, path, keys)),
            (Expression::Parenthesis(inner), _) => self.follow(site, inner.inner(), keys),
            (Expression::ForExpr(each), _) => self.follow(site, &each.intro.collection_expr, keys),
            (Expression::StringTemplate(text), _) => {
                if let Some(Element::Interpolation(only)) = text.as_single_element() {
                    self.follow(site, &only.expr, keys);
                }
            }
            (Expression::Conditional(choice), _) => {
                let holds = context.condition(&choice.cond_expr).unwrap_or(true);
                self.follow(site, if holds { &choice.true_expr } else { &choice.false_expr }, keys);
            }
            (Expression::FuncCall(call), _) => {
                let name = call.args.get(1).and_then(|it| it.as_str());
                let name = name.filter(|_| call.name.name.as_str() == "lookup").map(str::to_owned);
                let keys = Vec::from_iter(name.into_iter().chain(keys.iter().cloned()));
                call.args.iter().for_each(|it| self.follow(site, it, &keys));
            }
            (Expression::Object(object), [key, rest @ ..]) => {
                for (name, value) in object.iter() {
                    let word = name.as_ident().map(|it| it.as_str());
                    if word.or_else(|| name.as_expr()?.as_str()) == Some(key) {
                        self.follow(site, value.expr(), rest);
                    }
                }
            }
            _ => {}
        }
    }

    fn reference(&mut self, site: &Site, path: &Traversal, keys: &[String]) -> Option<()> {
        let (context, scope) = (&site.context, &site.context.scope);
        let step = |step: &TraversalOperator| match step {
            TraversalOperator::GetAttr(name) => Some(name.as_str().to_owned()),
            TraversalOperator::LegacyIndex(index) => Some(index.value().to_string()),
            TraversalOperator::Index(key) => context.evaluate(key).ok()?.text(),
            _ => None,
        };
        let steps: Option<Vec<_>> = path.operators.iter().map(|it| step(it.value())).collect();
        let steps = [&steps?, keys].concat();
        let (name, keys) = steps.split_first()?;
        let top = Site { context: Context::new(scope), declaration: None };
        match path.expr.as_variable()?.as_str() {
            "each" if name == "value" => {
                let keys = [&[context.bound("each")?.text_at("key")?], keys].concat();
                self.stop(
                    &top,
                    site.declaration.as_ref()?.attributes.get("for_each")?,
                    "for_each",
                    &keys,
                );
            }
            "local" => {
                let local = scope.module.declarations.get(&format!("local.{name}"))?;
                self.stop(&top, local.attributes.get("value")?, name, keys);
            }
            "var" => self.variable(&top, name, keys)?,
            _ => {}
        }
        Some(())
    }

    fn variable(&mut self, top: &Site, name: &str, keys: &[String]) -> Option<()> {
        let scope = &top.context.scope;
        let default =
            scope.module.declarations.get(&format!("var.{name}"))?.attributes.get("default");
        let (given, site, holder) = match &scope.caller {
            Some(caller) => {
                let site = Site {
                    context: caller.context.clone(),
                    declaration: Some(caller.call.clone()),
                };
                (caller.call.attributes.get(name), site, Some(caller.call.place.clone()))
            }
            None => {
                let file = self.variable_file.map(|file| Place { file: file.into(), line: None });
                (scope.workspace.inputs.variables.get(name), top.clone(), file)
            }
        };
        if let Some(given) = given {
            self.stop(&site, given, name, keys);
            return Some(());
        }
        self.slots.extend(holder.map(|place| Slot {
            place,
            name: name.to_owned(),
            is_there: false,
            keys: keys.to_vec(),
        }));
        // A default is for all callers and environments, and some may be out of sight.
        if scope.caller.is_none() && self.variable_file.is_none() {
            self.stop(top, default?, "default", keys);
        }
        Some(())
    }

    fn stop(&mut self, site: &Site, attribute: &Attribute, name: &str, keys: &[String]) {
        self.follow(site, &attribute.expression, keys);
        self.slots.push(Slot {
            place: attribute.place.clone(),
            name: name.to_owned(),
            is_there: true,
            keys: keys.to_vec(),
        });
    }
}
