//! Finds the groups and balancers of a Terraform configuration, evaluating only what is asked for.

mod absence;
mod block;
mod constraint;
mod expression;
mod functions;
mod inputs;
mod json_syntax;
mod module;
mod number;
mod operator;
mod scope;
mod source;
mod survey;
mod template;
mod trail;
mod traversal;
mod types;
mod workspace;

use std::path::Path;
use std::rc::Rc;

pub(crate) use absence::{Absence, Cause, Outline, outline, terragrunt_module, variables_set};

use block::Instances;
use expression::Context;
use module::Module;
pub(crate) use module::{is_terraform_file, joined};
use scope::Scope;
pub(super) use survey::Survey;
pub(super) use trail::Slot;
use workspace::Workspace;

use super::dialect::{Dialect, TERRAFORM};
use super::field::Diagnostics;
use super::resource::{Resource, Role};
use super::tree::{Node, Value};
use super::unknown::{Kind, Outcome};
use super::{ImportError, Request, TERRAGRUNT, UNDER_TERRAGRUNT};

const USE_A_PLAN: &str = "import the output of `terraform show -json` for a plan or a state";

/// What an instance of a resource or a module costs, for the memory that it holds.
const INSTANCE_STEPS: usize = 25;

pub(super) struct Configuration {
    root: Rc<Scope>,
}

impl Configuration {
    pub fn load(request: &Request, notes: &Diagnostics) -> Result<Self, ImportError> {
        let module = match request.text {
            None => Module::load(&module::joined(request.path, "."), &*request.files)?,
            Some(text) => around_file(request, text, notes)?,
        };
        let names = request.text.is_none().then(|| request.files.list(request.path));
        if names.into_iter().flatten().flatten().any(|it| it == TERRAGRUNT) {
            let reason = format!("{} {UNDER_TERRAGRUNT}", request.source);
            if module.declarations.is_empty() {
                return Err(ImportError { has_no_group: true, ..reason.into() });
            }
            notes.warn(reason);
        }
        if module.declarations.is_empty() && request.text.is_none() {
            let heading = format!(
                "{} has no Terraform configuration; name the directory where you run `terraform`, \
                 or a file",
                request.source
            );
            return Err(ImportError { has_no_group: true, ..heading.into() });
        }
        let inputs = inputs::read(request, &module, notes)?;
        let workspace = Workspace::new(request.files.clone(), module.directory.clone(), inputs);
        let (workspace, module) = (Rc::new(workspace), Rc::new(module));
        Ok(Self { root: Rc::new(Scope { workspace, module, prefix: String::new(), caller: None }) })
    }

    /// If `file` declares or calls any groups, the rest are left out.
    pub fn resources(&self, file: Option<&str>) -> Result<Vec<Resource>, String> {
        let mut found = Vec::new();
        search(&self.root, &mut found).map_err(|unknown| unknown.to_string())?;
        let declared_in_file = |group: &Resource| {
            let name: Vec<_> = group.address.splitn(3, ['.', '[']).take(2).collect();
            let declaration = self.root.module.declarations.get(&name.join("."));
            declaration.is_some_and(|declaration| Some(&*declaration.place.file) == file)
        };
        if found.iter().any(|each| each.is_group() && declared_in_file(each)) {
            found.retain(|each| !each.is_group() || declared_in_file(each));
        }

        Ok(found)
    }

    /// The names given to `--var` whose values are marked as sensitive, where they are needed.
    pub fn sensitive_variables(&self) -> Vec<String> {
        let origins = self.root.workspace.sensitive.borrow();
        origins.iter().filter_map(|it| Some(it.strip_prefix("--var ")?.to_owned())).collect()
    }

    /// Starts the count of steps again, for the next group. Fails if the last one ran out.
    pub fn renew_limit(&self) -> Result<(), String> {
        self.root.workspace.renew().map_err(|unknown| unknown.to_string())
    }

    /// Past the limit everything is unknown, so that nothing read until then can be trusted.
    pub fn finish(&self, notes: &Diagnostics) -> Result<(), String> {
        let workspace = &self.root.workspace;
        for file in workspace.tofu_files().into_iter().chain(self.root.module.tofu_file.clone()) {
            notes.warn(format!(
                "{file} is read as OpenTofu reads it, in place of any .tf file of the same name; \
                 Terraform would ignore it"
            ));
        }
        let supplied = workspace.supplied.borrow();
        for address in workspace.inputs.addresses.keys().filter(|name| !supplied.contains(*name)) {
            notes.warn(format!(
                "--var {address} was not used: nothing needed is missing by that name"
            ));
        }
        workspace.spend(0).map_err(|unknown| format!("{}: {unknown}", workspace.root.display()))
    }
}

impl Drop for Configuration {
    fn drop(&mut self) {
        self.root.workspace.forget();
    }
}

/// A file is part of its directory, which may hold its variables. Since it may as well lie among
/// unrelated files, its own declarations come first, and a neighbour that is broken is skipped.
fn around_file(request: &Request, text: &str, notes: &Diagnostics) -> Result<Module, String> {
    let directory = request.path.parent().filter(|_| !request.is_piped).unwrap_or(Path::new(""));
    let mut module = Module::empty(module::joined(directory, "."));
    module.add(request.source, text)?;
    if request.is_piped {
        return Ok(module);
    }
    let (own, repeats) = (module.declarations.clone(), module.repeats.clone());
    for path in module::terraform_files(&module.directory, &*request.files)? {
        if path.file_name() != request.path.file_name() {
            let added =
                request.files.read(&path).and_then(|t| module.add(&path.to_string_lossy(), &t));
            added.unwrap_or_else(|error| {
                notes.warn(format!("skipped a neighbouring file: {error}"))
            });
        }
    }
    module.repeats.retain(|name, _| !own.contains_key(name));
    module.repeats.extend(repeats);
    Ok(module)
}

/// Adds the resources of a module and of those that it calls.
fn search(scope: &Rc<Scope>, found: &mut Vec<Resource>) -> Outcome<()> {
    for (kind, role) in Role::KINDS {
        for name in scope.module.names(kind) {
            let instances = instances(scope, name, role);
            scope.workspace.spend(1 + INSTANCE_STEPS * instances.len())?;
            found.extend(instances);
        }
    }
    for name in scope.module.names("module") {
        let (context, first) = (Context::new(scope), found.len());
        let calls = Instances::of(&context, &scope.module.declarations[name]);
        let doubt = calls.as_ref().err().cloned();
        for (suffix, context) in calls.unwrap_or(Instances::Single(context)).each() {
            scope.workspace.spend(INSTANCE_STEPS)?;
            match scope.call(name, &suffix, context) {
                Ok(inner) => search(&inner, found)?,
                // A module that cannot be read may add a rule to any security group.
                Err(unknown) if unknown.kind == Kind::Missing => found.push(Resource {
                    role: Role::SecurityRule,
                    address: format!("{}{name}{suffix}", scope.prefix),
                    node: Node::or_unknown(Err(unknown), &scope.module.declarations[name].place),
                    dialect: &TERRAFORM,
                }),
                Err(unknown) => return Err(unknown),
            }
        }
        // With an unknown `count`, it is unknown whether they exist.
        if let Some(unknown) = doubt {
            for resource in &mut found[first..] {
                resource.node = Node::or_unknown(Err(unknown.clone()), &resource.node.place);
            }
        }
    }
    Ok(())
}

fn instances(scope: &Rc<Scope>, name: &str, role: Role) -> Vec<Resource> {
    let place = &scope.module.declarations[name].place;
    let whole = Node::or_unknown(scope.lookup(name, place), place);
    let resource = |suffix: String, node| Resource {
        role,
        address: format!("{}{name}{suffix}", scope.prefix),
        node,
        dialect: Dialect::of(name.split('.').next().unwrap_or_default()),
    };
    match (whole.items(), &whole.value) {
        (Some(all), _) => {
            (0..).zip(all).map(|(i, node)| resource(format!("[{i}]"), node)).collect()
        }
        (_, Value::Map(all)) => {
            all.iter().map(|(key, node)| resource(format!("[{key:?}]"), node.clone())).collect()
        }
        _ => vec![resource(String::new(), whole)],
    }
}
