//! One instance of a module, and what the names in it refer to.

use std::path::PathBuf;
use std::rc::Rc;

use super::block::{self, Instances};
use super::expression::{Context, Mode};
use super::module::{Module, joined};
use super::source::Declaration;
use super::workspace::Workspace;
use super::{USE_A_PLAN, constraint};
use crate::import::document;
use crate::import::tree::{Block, Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

const DEEPEST_MODULE: usize = 32;

pub(super) struct Scope {
    pub workspace: Rc<Workspace>,
    pub module: Rc<Module>,
    /// What begins each address in it: nothing in the root, else like `module.web["a"].`.
    pub prefix: String,
    pub caller: Option<Caller>,
}

pub(super) struct Caller {
    pub context: Context,
    pub call: Rc<Declaration>,
    /// The names of the calls from the root to here, as `terraform init` records them.
    key: String,
}

impl Scope {
    /// The value of `var.size`, `local.zones`, `module.web` and the like.
    pub fn lookup(self: &Rc<Self>, name: &str, from: &Place) -> Outcome {
        let Some(declaration) = self.module.declarations.get(name) else {
            return Err(Unknown::refused(format!("`{name}` ({from}) is not declared")));
        };
        let place = &declaration.place;
        if let Some(repeat) = self.module.repeats.get(name) {
            let cause = format!("`{name}` is declared twice, at {place} and {repeat}");
            return Err(Unknown::refused(cause));
        }
        let compute = || {
            Node::or_unknown(self.evaluate(name, declaration).map_err(Unknown::uncatchable), place)
        };
        self.workspace.once(format!("{}{name}", self.prefix), compute)?.known()
    }

    fn evaluate(self: &Rc<Self>, name: &str, declaration: &Rc<Declaration>) -> Outcome {
        let (context, place) = (Context::new(self), &declaration.place);
        let is_set = |mark| declaration.literal(mark).as_deref() == Some("true");
        let marked = |node| match is_set("sensitive") || is_set("ephemeral") {
            true => self.workspace.mark_sensitive(node),
            false => node,
        };
        match name.split_once('.').unwrap_or_default() {
            ("var", variable) => self.variable(variable, declaration).map(marked),
            ("local" | "output", _) => {
                let value = context.argument(declaration, "value");
                let no_value = || Unknown::refused(format!("`{name}` ({place}) has no value"));
                value.ok_or_else(no_value)?.map(marked)
            }
            ("module", _) => {
                Instances::of(&context, declaration)?.gather(place, |suffix, context| {
                    let callee = self.call(name, suffix, context);
                    let address = format!("{}{name}{suffix}", self.prefix);
                    Value::Block(Rc::new(Call { callee, address, caller: self.clone() }))
                })
            }
            _ => Instances::of(&context, declaration)?.gather(place, |suffix, context| {
                block::resource(context, declaration, format!("{}{name}{suffix}", self.prefix))
            }),
        }
    }

    fn variable(self: &Rc<Self>, name: &str, declaration: &Declaration) -> Outcome {
        let own = Context::new(self);
        let given = match &self.caller {
            Some(caller) => caller.context.argument(&caller.call, name),
            None => self
                .workspace
                .inputs
                .variables
                .get(name)
                .map(|given| own.in_mode(Mode::Input).attribute(given)),
        };
        let takes_null = declaration.literal("nullable").as_deref() != Some("false");
        let given = given.filter(|given| takes_null || !given.as_ref().is_ok_and(Node::is_null));
        let Some(value) = given.or_else(|| own.argument(declaration, "default")) else {
            let remedy = match &self.caller {
                Some(caller) => format!("set it in the module block at {}", caller.call.place),
                None => format!("pass --var {name}=VALUE or --var-file FILE"),
            };
            let cause = format!("var.{name} ({}) has no value", declaration.place);
            return Err(Unknown::missing(cause, remedy));
        };
        match declaration.attributes.get("type") {
            Some(kind) => constraint::apply(value?, &kind.expression, &own.reading(kind)).known(),
            None => value,
        }
    }

    /// The instance of the module that the block `name` calls. Fails as missing if the module's
    /// files cannot be had.
    pub fn call(&self, name: &str, suffix: &str, context: Context) -> Outcome<Rc<Self>> {
        let call = self.module.declarations[name].clone();
        let outer = self.caller.as_ref().map(|caller| format!("{}.", caller.key));
        let key = outer.unwrap_or_default() + &name["module.".len()..];
        let unavailable = |cause, remedy: &str| {
            Unknown::missing(format!("{name} ({}) {cause}", call.place), remedy.into())
        };
        let directory = self.directory_of(&call, &key).ok_or_else(|| {
            unavailable("is a remote module".into(), "run `terraform init` to download it")
        })?;
        let callers = || std::iter::successors(Some(self), |scope| scope.outer());
        if callers().any(|scope| scope.module.directory == directory) {
            let (place, directory) = (&call.place, directory.display());
            let cause =
                format!("there is a cycle of modules: {name} ({place}) leads back to {directory}");
            return Err(Unknown::refused(cause));
        }
        if callers().count() > DEEPEST_MODULE {
            let cause = format!("modules nest deeper than the limit of {DEEPEST_MODULE}");
            return Err(Unknown::refused(cause));
        }
        let module = self.workspace.module(&directory);
        let module =
            module.map_err(|error| unavailable(format!("is unreadable: {error}"), USE_A_PLAN))?;
        Ok(Rc::new(Self {
            workspace: self.workspace.clone(),
            module,
            prefix: format!("{}{name}{suffix}.", self.prefix),
            caller: Some(Caller { context, call, key }),
        }))
    }

    /// Its directory as the root module would name it.
    pub fn path(&self) -> PathBuf {
        let source = self.caller.as_ref().and_then(|caller| caller.call.literal("source"));
        match (self.outer(), source) {
            (Some(outer), Some(source)) if is_local(&source) => joined(&outer.path(), &source),
            _ => joined(
                self.module
                    .directory
                    .strip_prefix(&self.workspace.root)
                    .unwrap_or(&self.module.directory),
                ".",
            ),
        }
    }

    fn outer(&self) -> Option<&Self> {
        self.caller.as_ref().map(|caller| &*caller.context.scope)
    }

    fn directory_of(&self, call: &Declaration, key: &str) -> Option<PathBuf> {
        let source = call.literal("source")?;
        if is_local(&source) {
            return Some(joined(&self.module.directory, &source.replace('\\', "/")));
        }
        let root = &self.workspace.root;
        let manifest = self.workspace.files.read(&root.join(".terraform/modules/modules.json"));
        let modules =
            document::parse("", &manifest.ok()?).ok()?.first()?.get("Modules")?.items()?;
        let module = modules.iter().find(|module| module.text_at("Key").as_deref() == Some(key))?;
        Some(joined(root, &module.text_at("Dir")?))
    }

    /// The value of `--var ADDRESS=...`, which stands in for what the files cannot tell.
    pub fn supplied(self: &Rc<Self>, address: &str) -> Option<Outcome> {
        let attribute = self.workspace.inputs.addresses.get(address)?;
        self.workspace.supplied.borrow_mut().insert(address.into());
        Some(Context::new(self).in_mode(Mode::Input).attribute(attribute))
    }
}

pub(super) fn is_local(source: &str) -> bool {
    source.starts_with(['.', '/'])
}

/// An instance of a `module` block, whose keys are its outputs.
struct Call {
    callee: Outcome<Rc<Scope>>,
    caller: Rc<Scope>,
    address: String,
}

impl Block for Call {
    fn keys(&self) -> Vec<String> {
        let outputs = self.callee.iter().flat_map(|scope| scope.module.names("output"));
        outputs.map(|name| name["output.".len()..].to_owned()).collect()
    }

    fn get(&self, key: &str) -> Option<Node> {
        let (scope, name) = (self.callee.as_ref().ok()?, format!("output.{key}"));
        let place = &scope.module.declarations.get(&name)?.place;
        Some(Node::or_unknown(scope.lookup(&name, place), place))
    }

    fn unwritten(&self, key: &str) -> Outcome {
        let address = format!("{}.{key}", self.address);
        self.caller.supplied(&address).unwrap_or_else(|| {
            Err(match &self.callee {
                Ok(_) => Unknown::invalid(format!("{} has no output `{key}`", self.address)),
                Err(unknown) => {
                    let flag = |remedy| format!("{remedy}, or pass --var {address}=VALUE");
                    let remedy = unknown.remedy.as_ref().map(flag);
                    Rc::new(Unknown { remedy, ..Unknown::clone(unknown) })
                }
            })
        })
    }
}
