//! Finds and reads a group's real definition.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, fs, io};

use super::exit::shown;
use super::files;
pub(super) use crate::import::Imported;
use crate::import::{self, Request};

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading a real definition")]
pub(super) struct DefinitionArgs {
    /// Which group, if there are several: its resource name, its address or its name
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// Set a Terraform variable, or fill a placeholder of a YAML template (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE")]
    pub variables: Vec<String>,
    /// Read Terraform variables from a .tfvars or .tfvars.json file (repeatable)
    #[arg(long = "var-file", value_name = "FILE")]
    pub variable_files: Vec<PathBuf>,
}

impl DefinitionArgs {
    pub fn is_given(&self) -> bool {
        self.group.is_some() || !self.variables.is_empty() || !self.variable_files.is_empty()
    }
}

/// Whether `path`, which holds `text` unless it is a directory, is no scenario but a definition.
pub(super) fn is_definition(path: &Path, text: &str) -> bool {
    path.is_dir() || import::is_definition(path, text)
}

/// Imports a directory, a file, or standard input for `-`.
pub(super) fn read(path: &Path, args: &DefinitionArgs) -> Result<Imported, String> {
    let text = if path.is_dir() { String::new() } else { files::text_of(path)? };
    read_with_text(path, &text, args)
}

/// Like `read`, for a caller that has the text already: a pipe can be read only once.
pub(super) fn read_with_text(
    path: &Path,
    text: &str,
    args: &DefinitionArgs,
) -> Result<Imported, String> {
    let variables = args.variables.iter().map(|pair| split(pair)).collect::<Result<Vec<_>, _>>()?;
    let request = Request {
        path,
        source: &files::label(path),
        text: (!path.is_dir()).then_some(text),
        is_piped: files::is_stdin(path) || !path.is_file() && !path.is_dir(),
        group: args.group.as_deref(),
        variables: &variables,
        variable_files: &args.variable_files,
        environment: &terraform_environment(),
        files: Rc::new(Disk),
    };
    import::import(&request).map_err(|refusal| refusal.to_string())
}

fn terraform_environment() -> Vec<(String, String)> {
    let variable = |(name, value): (OsString, OsString)| {
        Some((name.to_str()?.strip_prefix("TF_VAR_")?.to_owned(), value.into_string().ok()?))
    };
    env::vars_os().filter_map(variable).collect()
}

struct Disk;

impl import::Files for Disk {
    fn read(&self, path: &Path) -> Result<String, String> {
        files::text_of(path)
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|e| format!("cannot read {}: {e}", shown(directory)))?;
        let files = entries.iter().filter(|entry| entry.path().is_file());
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }
}

/// Unlike clap's own message, this one does not repeat the argument, which may be a secret.
fn split(pair: &str) -> Result<(String, String), String> {
    let (name, value) = pair.split_once('=').ok_or("--var takes NAME=VALUE, as in size=3")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}
