//! Functions of the files in which a configuration may keep its settings.

use std::path::PathBuf;

use hcl_edit::template::StringTemplate;

use super::{Call, Function};
use crate::import::terraform::expression::{Context, Mode};
use crate::import::terraform::module::joined;
use crate::import::terraform::source::Attribute;
use crate::import::tree::{Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

pub(super) fn find(name: &str) -> Option<Function> {
    Some(match name {
        "file" => file,
        "fileexists" => |call| call.made(Value::Bool(exists(call)?)),
        "templatefile" => template_file,
        "abspath" => |call| call.made_text(call.context.scope.workspace.absolute(&call.text(0)?)?),
        _ => return None,
    })
}

fn path(call: &Call) -> Outcome<PathBuf> {
    match call.text(0)? {
        name if name.starts_with('~') => Err(call.unsupported(" for the home directory")),
        name => Ok(joined(&call.context.scope.workspace.root, &name)),
    }
}

fn exists(call: &Call) -> Outcome<bool> {
    let (path, workspace) = (path(call)?, &call.context.scope.workspace);
    if workspace.files.list(&path).is_ok() {
        return Err(call.invalid("is given a directory"));
    }
    let names = workspace.files.list(&joined(&path, "..")).unwrap_or_default();
    workspace.spend(names.len())?;
    Ok(names.iter().any(|name| path.ends_with(name)))
}

fn file(call: &Call) -> Outcome {
    let (path, workspace) = (path(call)?, &call.context.scope.workspace);
    if !exists(call)? {
        // Key files are often absent, and that must not stop the import.
        let error = call.invalid("does not find its file");
        let absent = || Unknown::missing(error.cause.clone(), "put the file in its place".into());
        return Err(if call.context.mode == Mode::Trying { error } else { absent() });
    }
    // A key or a script beside the group's settings stays unread.
    let is_data = |ending| ["json", "yaml", "yml", "tftpl"].contains(&ending);
    if !call.text(0)?.split('.').skip(1).any(is_data) {
        return Err(call.unsupported(" for other files than a configuration's JSON and YAML"));
    }
    let text =
        workspace.files.read(&path).map_err(|_| call.unsupported(": its file is unreadable"))?;
    workspace.spend_on_text(text.len())?;
    let text = call.made_text(text)?;
    let file = if call.argument(0)?.secret {
        "a sensitive path".into()
    } else {
        path.to_string_lossy().into()
    };
    Ok(Node { source: Some(Place { file, line: None }), ..text })
}

fn template_file(call: &Call) -> Outcome {
    let file = file(call)?;
    let template = hcl_edit::parser::parse_template(&call.as_text(&file)?)
        .map_err(|_| call.unsupported(": its template is unreadable"))?;
    let template = Attribute::alone(StringTemplate::from(template).into(), &file.written_at().file);
    let bind = |context: Context, (name, value): (String, Node)| context.with(&name, value);
    let context = call
        .map(1)?
        .entries()
        .into_iter()
        .fold(Context::new(&call.context.scope).in_mode(call.context.mode), bind);
    let text = context.attribute(&template)?.secret_if(file.secret);
    Ok(Node { source: file.source, ..text })
}
