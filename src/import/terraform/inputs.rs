//! The values given to the root module's variables, in Terraform's order of precedence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::expr::Expression;

use super::module::{Module, joined};
use super::source::{self, Attribute};
use crate::import::Request;
use crate::import::field::Notes;

pub(super) struct Inputs {
    /// By the name of a variable.
    pub variables: BTreeMap<String, Rc<Attribute>>,
    /// By the address of something that only the cloud knows, such as `data.kind.name.zone`.
    pub addresses: BTreeMap<String, Rc<Attribute>>,
}

pub(super) fn read(request: &Request, root: &Module, notes: &Notes) -> Result<Inputs, String> {
    let mut inputs = Inputs { variables: BTreeMap::new(), addresses: BTreeMap::new() };
    let is_declared = |name: &str| root.declarations.contains_key(&format!("var.{name}"));
    for (name, text) in request.environment {
        if is_declared(name) {
            let attribute = from_text(&format!("TF_VAR_{name}"), text, is_text(root, name))?;
            inputs.variables.insert(name.clone(), attribute);
        }
    }
    let automatic = match request.is_piped {
        true => Vec::new(),
        false => automatic_files(&root.directory, request.files.list(&root.directory)?),
    };
    for path in automatic.iter().chain(request.variable_files) {
        let (source, body) = source::parse(&path.to_string_lossy(), &request.files.read(path)?)?;
        for (name, attribute) in body.into_attributes().map(|each| Attribute::new(each, &source)) {
            if !is_declared(&name) {
                notes.warn(format!("{} sets {}", path.display(), undeclared(root, &name)));
            }
            inputs.variables.insert(name, attribute);
        }
    }
    for (name, text) in request.variables {
        let name = name.strip_prefix("var.").unwrap_or(name);
        let attribute = from_text(&format!("--var {name}"), text, is_text(root, name))?;
        if name.contains('.') {
            inputs.addresses.insert(name.into(), attribute);
        } else if is_declared(name) {
            inputs.variables.insert(name.into(), attribute);
        } else {
            return Err(format!("--var {}", undeclared(root, name)));
        }
    }
    Ok(inputs)
}

fn automatic_files(directory: &Path, mut names: Vec<String>) -> Vec<PathBuf> {
    let rank = |name: &String| match name.strip_suffix(".json").unwrap_or(name) {
        "terraform.tfvars" => Some(0),
        other => other.ends_with(".auto.tfvars").then_some(1),
    };
    names.retain(|name| rank(name).is_some());
    names.sort_by_key(|name| (rank(name), name.clone()));
    names.iter().map(|name| joined(directory, name)).collect()
}

fn is_text(root: &Module, name: &str) -> bool {
    let variable = root.declarations.get(&format!("var.{name}"));
    variable.and_then(|variable| variable.literal("type")).as_deref() == Some("string")
}

/// A list or a map is written as in Terraform; anything else needs no quotes.
fn from_text(origin: &str, text: &str, is_text: bool) -> Result<Rc<Attribute>, String> {
    let expression = if !is_text && text.trim_start().starts_with(['[', '{']) {
        hcl_edit::parser::parse_expr(text.trim())
            .map_err(|error| format!("{origin}: not a Terraform value: {}", error.message()))?
    } else {
        Expression::from(text)
    };
    Ok(Rc::new(Attribute::alone(expression, origin)))
}

fn undeclared(root: &Module, name: &str) -> String {
    let declared = root.names("var").map(|variable| &variable["var.".len()..]);
    let nearest = declared.min_by_key(|other| strsim::damerau_levenshtein(name, other));
    let hint = nearest.map(|other| format!("; the nearest is `{other}`")).unwrap_or_default();
    format!("{name}: the root module declares no such variable{hint}")
}
