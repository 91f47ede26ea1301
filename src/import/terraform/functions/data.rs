//! Functions of the JSON and YAML files in which a configuration may keep its settings.

use std::path::PathBuf;

use hcl_edit::template::StringTemplate;

use super::{Call, Function};
use crate::import::document;
use crate::import::terraform::expression::Context;
use crate::import::terraform::module::joined;
use crate::import::terraform::source::Attribute;
use crate::import::tree::{Node, Place, Value};
use crate::import::unknown::Outcome;

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "file" => file,
        "fileexists" => |call| call.made(Value::Bool(exists(call)?)),
        "templatefile" => template_file,
        "jsondecode" | "yamldecode" => decode,
        _ => return None,
    })
}

/// Of data only. A key or a script beside the group's settings stays unread.
fn path(call: &Call) -> Outcome<PathBuf> {
    let name = call.text(0)?;
    let is_data = |ending| ["json", "yaml", "yml", "tftpl"].contains(&ending);
    if name.starts_with('~') || !name.split('.').skip(1).any(is_data) {
        return Err(call.unsupported(" for other files than a configuration's JSON and YAML"));
    }
    Ok(joined(&call.context.scope.workspace.root, &name))
}

fn exists(call: &Call) -> Outcome<bool> {
    let (path, workspace) = (path(call)?, &call.context.scope.workspace);
    let names = workspace.files.list(&joined(&path, "..")).unwrap_or_default();
    workspace.spend(names.len())?;
    Ok(names.iter().any(|name| path.ends_with(name)))
}

fn file(call: &Call) -> Outcome {
    let (path, workspace) = (path(call)?, &call.context.scope.workspace);
    if !exists(call)? {
        return Err(call.invalid("does not find its file"));
    }
    let text =
        workspace.files.read(&path).map_err(|_| call.unsupported(": its file is unreadable"))?;
    workspace.spend_on_text(text.len())?;
    let file = path.to_string_lossy().into();
    Ok(Node { source: Some(Place { file, line: None }), ..call.made_text(text)? })
}

fn template_file(call: &Call) -> Outcome {
    let file = file(call)?;
    let template = hcl_edit::parser::parse_template(&call.as_text(&file)?)
        .map_err(|_| call.invalid("cannot read its template"))?;
    let template = Attribute::alone(StringTemplate::from(template).into(), &file.spelt_at().file);
    let bind = |context: Context, (name, value): (String, Node)| context.with(&name, value);
    let context = call.map(1)?.entries().into_iter().fold(Context::new(&call.context.scope), bind);
    let text = context.attribute(&template)?.secret_if(file.secret);
    Ok(Node { source: file.source, ..text })
}

fn decode(call: &Call) -> Outcome {
    let (text, source) = (call.text(0)?, call.argument(0)?);
    let origin = source.spelt_at();
    let name =
        if origin.line.is_some() { format!("the text at {origin}") } else { origin.to_string() };
    let documents =
        document::parse(&name, &text).map_err(|_| call.invalid("cannot read its text"))?;
    let first = documents.into_iter().next().unwrap_or_else(|| Node::new(Value::Null, origin));
    Ok(first.secret_if(source.secret))
}
