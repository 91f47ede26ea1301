//! The values given to the root module's variables, in Terraform's order of precedence.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hcl_edit::expr::Expression;

use super::module::{Module, joined};
use super::source::{self, Attribute};
use crate::import::field::Diagnostics;
use crate::import::{Request, Variables};

pub(super) struct Inputs {
    /// By the name of a variable.
    pub variables: BTreeMap<String, Rc<Attribute>>,
    /// By the address of something that only the cloud knows, such as `data.kind.name.zone`.
    pub addresses: BTreeMap<String, Rc<Attribute>>,
}

pub(super) fn read(
    request: &Request,
    root: &Module,
    notes: &Diagnostics,
) -> Result<Inputs, String> {
    let mut inputs = Inputs { variables: BTreeMap::new(), addresses: BTreeMap::new() };
    let is_declared = |name: &str| root.declarations.contains_key(&format!("var.{name}"));
    for (key, text) in request.environment {
        if let Some(name) = key.strip_prefix("TF_VAR_").filter(|name| is_declared(name)) {
            inputs.variables.insert(name.into(), from_text(key, text, root, name)?);
        } else if key.starts_with("TF_CLI_ARGS") && text.contains("-var") {
            notes
                .warn(format!("{key} is not applied; pass its variables with --var or --var-file"));
        }
    }
    let automatic = match request.is_piped {
        true => Vec::new(),
        false => automatic_files(&root.directory, request.files.list(&root.directory)?),
    };
    for given in automatic.into_iter().map(Variables::File).chain(request.variables.to_vec()) {
        match given {
            Variables::File(path) => {
                let text = request.files.read(&path)?;
                let (source, body) = source::parse(&path.to_string_lossy(), &text)?;
                for (name, value) in body.into_attributes().map(|it| Attribute::new(it, &source)) {
                    if !is_declared(&name) {
                        notes.warn(format!("{} sets {}", path.display(), undeclared(root, &name)));
                    }
                    inputs.variables.insert(name, value);
                }
            }
            Variables::One { name, value } => {
                let name = name.strip_prefix("var.").unwrap_or(&name);
                let attribute = from_text(&format!("--var {name}"), &value, root, name)?;
                if name.contains('.') {
                    inputs.addresses.insert(name.into(), attribute);
                } else if is_declared(name) {
                    inputs.variables.insert(name.into(), attribute);
                } else {
                    return Err(format!("--var {}", undeclared(root, name)));
                }
            }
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

/// A list or a map is written as in Terraform; anything else needs no quotes.
fn from_text(origin: &str, text: &str, root: &Module, name: &str) -> Result<Rc<Attribute>, String> {
    let variable = root.declarations.get(&format!("var.{name}"));
    let kind =
        variable.filter(|it| it.attributes.contains_key("type")).map(|it| it.literal("type"));
    let kind = kind.as_ref().map(Option::as_deref);
    let is_collection = text.trim_start().starts_with(['[', '{']);
    let expression = match (kind, hcl_edit::parser::parse_expr(text.trim())) {
        (Some(Some("string" | "number" | "bool")), _) => Expression::from(text),
        (_, parsed) if is_collection => parsed
            .map_err(|error| format!("{origin}: not a Terraform value: {}", error.message()))?,
        // With a type such as `any`, 3 is a number and null is nothing.
        (Some(_), Ok(parsed @ (Expression::Null(_) | Expression::Bool(_)))) => parsed,
        (Some(_), Ok(parsed @ (Expression::Number(_) | Expression::String(_)))) => parsed,
        _ => Expression::from(text),
    };
    Ok(Rc::new(Attribute::alone(expression, origin)))
}

fn undeclared(root: &Module, name: &str) -> String {
    let declared = root.names("var").map(|variable| &variable["var.".len()..]);
    let nearest = declared.min_by_key(|other| strsim::damerau_levenshtein(name, other));
    let hint = nearest.map(|other| format!("; the nearest is `{other}`")).unwrap_or_default();
    format!("{name}: the root module declares no such variable{hint}")
}
