//! Every argument of a configuration with its value, to show all that an edit changes.

use std::collections::BTreeMap;
use std::rc::Rc;

use hcl_edit::expr::Expression;
use hcl_edit::visit::{self, Visit};

use super::Configuration;
use super::block::{self, Instances};
use super::expression::Context;
use super::scope::Scope;
use super::source::Declaration;
use crate::import::tree::Node;

#[derive(Default, PartialEq)]
pub(in crate::import) struct Survey {
    /// By address, as in `kind.name.deploy_policy[0].max_unavailable`. Nulls are left out.
    pub values: BTreeMap<String, String>,
}

impl Configuration {
    pub fn survey(&self) -> Survey {
        let mut survey = Survey::default();
        survey.module(&self.root);
        survey
    }
}

impl Survey {
    /// The addresses whose values differ.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a String> {
        let addresses = self.values.keys().chain(other.values.keys());
        addresses.filter(|it| self.values.get(*it) != other.values.get(*it))
    }

    fn module(&mut self, scope: &Rc<Scope>) {
        let context = Context::new(scope);
        for (name, declaration) in &scope.module.declarations {
            let address = format!("{}{name}", scope.prefix);
            let kind = name.split('.').next().unwrap_or_default();
            match (kind, Instances::of(&context, declaration)) {
                ("var", _) => self.variable(&context, name, declaration),
                ("output", _) if scope.caller.is_none() => {}
                ("local" | "output", _) => self.arguments(&context, declaration, &address, false),
                (_, Err(_)) => {
                    self.repetition(&context, declaration, &address);
                    self.body(&context, declaration, &address);
                }
                (_, Ok(instances)) => {
                    for (suffix, context) in instances.each() {
                        let address = format!("{address}{suffix}");
                        self.values.insert(address.clone(), String::new());
                        let call = || scope.call(name, &suffix, context.clone()).ok();
                        match (kind == "module").then(call).flatten() {
                            Some(inner) => {
                                self.arguments(&context, declaration, &address, false);
                                self.module(&inner);
                            }
                            None => self.body(&context, declaration, &address),
                        }
                    }
                }
            }
        }
    }

    fn variable(&mut self, context: &Context, name: &str, declaration: &Declaration) {
        for (index, rule) in declaration.blocks.get("validation").into_iter().flatten().enumerate()
        {
            if let Some(Ok(holds)) = context.argument(rule, "condition") {
                let address = format!("{}{name}#{index}", context.scope.prefix);
                self.values.insert(address, describe(&holds));
            }
        }
    }

    fn body(&mut self, context: &Context, declaration: &Declaration, address: &str) {
        self.arguments(context, declaration, address, true);
        for (kind, written) in &declaration.blocks {
            let mut blocks = Vec::new();
            for block in written {
                blocks.extend(block::expand(context, kind, block).unwrap_or_else(|_| {
                    self.repetition(context, block, &format!("{address}.{kind}"));
                    vec![(context.clone(), block.clone())]
                }));
            }
            for (index, (context, block)) in blocks.iter().enumerate() {
                self.body(context, block, &format!("{address}.{kind}[{index}]"));
            }
        }
    }

    /// A local or a module's argument only passes values on, and is no end in itself.
    fn arguments(&mut self, context: &Context, of: &Declaration, address: &str, is_end: bool) {
        for name in of.attributes.keys().filter(|name| !REPETITION.contains(&name.as_str())) {
            self.argument(context, of, [address, name], is_end);
        }
    }

    fn repetition(&mut self, context: &Context, of: &Declaration, address: &str) {
        REPETITION.iter().for_each(|name| self.argument(context, of, [address, name], true));
    }

    fn argument(
        &mut self,
        context: &Context,
        of: &Declaration,
        [address, name]: [&str; 2],
        is_end: bool,
    ) {
        let Some(attribute) = of.attributes.get(name) else { return };
        let mut known =
            KnownParts { context: context.reading(attribute), counts: is_end, text: String::new() };
        known.visit_expr(&attribute.expression);
        if !known.text.is_empty() {
            self.values.insert(format!("{address}.{name}"), known.text);
        }
    }
}

const REPETITION: [&str; 2] = ["count", "for_each"];

/// A value that only the cloud knows is taken to change with any known value that goes into it.
struct KnownParts {
    context: Context,
    counts: bool,
    text: String,
}

impl Visit for KnownParts {
    fn visit_expr(&mut self, expression: &Expression) {
        let (value, counted) = (self.context.evaluate(expression), self.counts);
        if counted {
            self.text.extend(value.iter().map(describe));
        }
        if !value.as_ref().is_ok_and(|it| it.wholly_known().is_ok()) {
            self.counts |= value.is_err();
            visit::visit_expr(self, expression);
            self.counts = counted;
        }
    }
}

fn describe(node: &Node) -> String {
    match node.text() {
        Some(text) => format!("{text:?}"),
        None if node.is_null() => String::new(),
        None => {
            let keys = if node.parts().next().is_some() { node.keys() } else { Vec::new() };
            format!("{keys:?}{:?}", Vec::from_iter(node.parts().map(describe)))
        }
    }
}
