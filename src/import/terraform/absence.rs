//! Where a configuration could have a group, but has none that can be read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::expr::{Expression, Traversal, TraversalOperator};
use hcl_edit::visit::{self, Visit};

use super::Configuration;
use super::block::Instances;
use super::expression::Context;
use super::module::{Module, joined};
use super::scope::{Scope, is_local};
use super::source::{self, Declaration};
use crate::import::tree::Node;
use crate::import::{Files, GROUP_TYPES};

/// Of a search through modules or references, which may go round in a circle.
const MOST_STOPS: usize = 200;

pub(crate) struct Absence {
    /// Why, and what to do.
    pub reason: String,
    pub cause: Cause,
}

pub(crate) enum Cause {
    /// It is switched off.
    LeftOut,
    /// The module at this address seems to deploy a group, but cannot be read.
    Unread(String),
    /// The module with this address and source has not been downloaded, and nothing suggests that
    /// it has a group.
    Remote(String),
}

impl Configuration {
    pub fn absences(&self) -> Vec<Absence> {
        let mut found = Vec::new();
        search(&self.root, &mut found);
        found
    }
}

fn search(scope: &Rc<Scope>, found: &mut Vec<Absence>) {
    let (module, context) = (&scope.module, Context::new(scope));
    let plain = |reason| Absence { reason, cause: Cause::LeftOut };
    for name in groups(module).chain(module.names("module")) {
        let (declaration, is_call) = (&module.declarations[name], name.starts_with("module."));
        let copies = Instances::of(&context, declaration)
            .unwrap_or(Instances::Single(context.clone()))
            .each();
        let holds_group =
            || scope.call(name, "", context.clone()).is_ok_and(|it| declares_group(&it, &mut 0));
        if copies.is_empty() && (!is_call || holds_group()) {
            found.push(plain(switched_off(&context, name, declaration)));
        }
        for (suffix, context) in copies.into_iter().filter(|_| is_call) {
            match scope.call(name, &suffix, context) {
                Ok(inner) => search(&inner, found),
                Err(unknown) => {
                    let source = declaration.literal("source").unwrap_or_default().to_lowercase();
                    let is_likely =
                        is_local(&source) || source.replace('_', "-").contains("instance-group");
                    let address = format!("{}{name}", scope.prefix);
                    let cause = if is_likely {
                        Cause::Unread(address)
                    } else {
                        Cause::Remote(format!("{address} {source}"))
                    };
                    found.push(Absence { reason: unknown.to_string(), cause });
                    break;
                }
            }
        }
    }
}

fn groups(module: &Module) -> impl Iterator<Item = &String> {
    GROUP_TYPES.into_iter().flat_map(|kind| module.names(kind))
}

fn declares_group(scope: &Rc<Scope>, stops: &mut usize) -> bool {
    *stops += 1;
    let mut callees =
        scope.module.names("module").flat_map(|it| scope.call(it, "", Context::new(scope)));
    groups(&scope.module).next().is_some()
        || *stops < MOST_STOPS && callees.any(|it| declares_group(&it, stops))
}

fn switched_off(context: &Context, name: &str, declaration: &Declaration) -> String {
    let (repetition, problem) = match declaration.attributes.get("count") {
        Some(count) => (Some(count), "a `count` of 0"),
        None => (declaration.attributes.get("for_each"), "an empty `for_each`"),
    };
    let mut switches = Switches { scope: context.scope.clone(), stops: 0, found: BTreeMap::new() };
    repetition.iter().for_each(|it| switches.visit_expr(&it.expression));
    // Any other value may be a secret, so only these are repeated.
    let describe = |(name, value): (&String, &Node)| match (value.truth(), value.number()) {
        (Some(flag), None) if !value.secret => {
            (format!("var.{name} is {flag}"), format!("--var {name}={}", !flag))
        }
        (_, Some(0.0)) if !value.secret => (format!("var.{name} is 0"), format!("--var {name}=1")),
        _ => (format!("var.{name} decides it"), format!("--var {name}=VALUE")),
    };
    let (states, flags): (Vec<_>, Vec<_>) = switches.found.iter().map(describe).unzip();
    let remedy = match flags.is_empty() {
        true => "; change that in the file".to_owned(),
        false => format!(", as {}; pass {}", states.join(" and "), flags.join(" or ")),
    };
    let what = if name.starts_with("module.") { "holds a group, but has" } else { "has" };
    format!("{}{name} ({}) {what} {problem}{remedy}", context.scope.prefix, declaration.place)
}

/// Finds the variables of the root module on which an expression depends.
struct Switches {
    scope: Rc<Scope>,
    stops: usize,
    found: BTreeMap<String, Node>,
}

impl Visit for Switches {
    fn visit_traversal(&mut self, path: &Traversal) {
        self.stops += 1;
        visit::visit_traversal(self, path);
        let first = path.operators.first().map(|it| it.value());
        let (Expression::Variable(kind), Some(TraversalOperator::GetAttr(name))) =
            (&path.expr, first)
        else {
            return;
        };
        let (scope, name) = (self.scope.clone(), name.as_str());
        let address = format!("{}.{name}", kind.as_str());
        let Some(declaration) =
            scope.module.declarations.get(&address).filter(|_| self.stops < MOST_STOPS)
        else {
            return;
        };
        match (kind.as_str(), &scope.caller) {
            ("local", _) => {
                declaration.attributes.values().for_each(|it| self.visit_expr(&it.expression))
            }
            ("var", None) => self
                .found
                .extend(scope.lookup(&address, &declaration.place).map(|it| (name.to_owned(), it))),
            ("var", Some(caller)) => {
                self.scope = caller.context.scope.clone();
                caller
                    .call
                    .attributes
                    .get(name)
                    .iter()
                    .for_each(|it| self.visit_expr(&it.expression));
                self.scope = scope.clone();
            }
            _ => {}
        }
    }
}

/// What a folder's Terraform declares, with nothing evaluated.
pub(crate) struct Outline {
    pub has_group: bool,
    /// The folders of the local modules that it calls.
    pub calls: Vec<PathBuf>,
    pub variables: Vec<String>,
}

pub(crate) fn outline(folder: &Path, files: &dyn Files) -> Result<Outline, String> {
    let module = Module::load(folder, files)?;
    let sources =
        module.names("module").filter_map(|name| module.declarations[name].literal("source"));
    Ok(Outline {
        has_group: groups(&module).next().is_some(),
        calls: sources
            .filter(|it| is_local(it))
            .map(|it| joined(folder, &it.replace('\\', "/")))
            .collect(),
        variables: module.names("var").map(|name| name["var.".len()..].to_owned()).collect(),
    })
}

/// The names that a `.tfvars` file sets.
pub(crate) fn variables_set(file: &Path, files: &dyn Files) -> Result<Vec<String>, String> {
    let (_, body) = source::parse(&file.to_string_lossy(), &files.read(file)?)?;
    Ok(body.attributes().map(|it| it.key.as_str().to_owned()).collect())
}

/// The folder of the module that a `terragrunt.hcl` deploys, if it is written as a plain path.
pub(crate) fn terragrunt_module(file: &Path, files: &dyn Files) -> Option<PathBuf> {
    let (source, body) = source::parse("", &files.read(file).ok()?).ok()?;
    let block = body.into_blocks().find(|it| it.has_ident("terraform"))?;
    let path = Declaration::new(block, &source).literal("source").filter(|it| is_local(it))?;
    Some(joined(&joined(file, ".."), &path))
}
