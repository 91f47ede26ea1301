//! Finds and reads a group's real definition.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::{env, fs, io};

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};

use super::exit::shown;
use super::files;
pub(super) use crate::import::Imported;
use crate::import::{self, Request, Variables};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading a real definition")]
struct Flags {
    /// Which group, if there are several: its resource name, its address or its name
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Set a Terraform variable, or fill a placeholder of a YAML template (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// Read Terraform variables from a .tfvars or .tfvars.json file (repeatable)
    #[arg(long = "var-file", value_name = "FILE")]
    variable_files: Vec<PathBuf>,
}

/// The flags, and what has been read with them or with any copy of them.
#[derive(Clone, Default)]
pub(super) struct DefinitionArgs {
    pub group: Option<String>,
    /// In the order of the command line, since a later flag wins.
    pub variables: Vec<Variables>,
    disk: Disk,
}

impl clap::Args for DefinitionArgs {
    fn augment_args(command: Command) -> Command {
        Flags::augment_args(command)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Flags::augment_args_for_update(command)
    }
}

impl clap::FromArgMatches for DefinitionArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let Flags { group, variables, variable_files } = Flags::from_arg_matches(matches)?;
        let indices = |flag| matches.indices_of(flag).into_iter().flatten();
        let files = variable_files.into_iter().map(Variables::File);
        let mut given: BTreeMap<_, _> = indices("variable_files").zip(files).collect();
        for (index, pair) in indices("variables").zip(variables) {
            given.insert(index, split(&pair)?);
        }
        Ok(Self { group, variables: given.into_values().collect(), disk: Disk::default() })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|args| *self = args)
    }
}

/// Unlike clap's own message, this one does not repeat the argument, which may be a secret.
fn split(pair: &str) -> Result<Variables, clap::Error> {
    let error =
        || clap::Error::raw(ErrorKind::InvalidValue, "--var takes NAME=VALUE, as in size=3");
    let (name, value) = pair.split_once('=').ok_or_else(error)?;
    Ok(Variables::One { name: name.trim().to_owned(), value: value.to_owned() })
}

impl DefinitionArgs {
    pub fn is_given(&self) -> bool {
        self.group.is_some() || !self.variables.is_empty()
    }

    /// The definitions that have been imported so far.
    pub fn imports(&self) -> BTreeMap<PathBuf, Imported> {
        self.disk.memory().imports.clone()
    }

    /// Imports `path` with other variables, and keeps no record of it.
    pub fn import(&self, path: &Path, variables: &[Variables]) -> Result<Imported, String> {
        let text = (!path.is_dir()).then(|| import::Files::read(&self.disk, path)).transpose()?;
        let request = Request {
            path,
            source: &files::label(path),
            text: text.as_deref(),
            is_piped: files::is_stdin(path) || !path.is_file() && !path.is_dir(),
            group: self.group.as_deref(),
            variables,
            environment: &terraform_environment(),
            files: Rc::new(self.disk.clone()),
        };
        import::import(&request).map_err(|refusal| refusal.to_string())
    }
}

/// Whether `path`, which holds `text` unless it is a directory, is no scenario but a definition.
pub(super) fn is_definition(path: &Path, text: &str) -> bool {
    path.is_dir() || import::is_definition(path, text)
}

/// Imports a directory, a file, or standard input for `-`.
pub(super) fn read(path: &Path, args: &DefinitionArgs) -> Result<Imported, String> {
    let imported = args.import(path, &args.variables)?;
    args.disk.memory().imports.insert(path.to_owned(), imported.clone());
    Ok(imported)
}

/// Like `read`, for a caller that has the text already.
pub(super) fn read_with_text(
    path: &Path,
    text: &str,
    args: &DefinitionArgs,
) -> Result<Imported, String> {
    args.disk.memory().texts.insert(path.to_owned(), text.to_owned());
    read(path, args)
}

fn terraform_environment() -> Vec<(String, String)> {
    let variable = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    env::vars_os().filter_map(variable).filter(|(name, _)| name.starts_with("TF_")).collect()
}

/// Reads each file once, since it may be a pipe.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<Memory>>);

#[derive(Default)]
struct Memory {
    texts: BTreeMap<PathBuf, String>,
    imports: BTreeMap<PathBuf, Imported>,
}

impl Disk {
    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.0.lock().expect("nothing panics while holding it")
    }
}

impl import::Files for Disk {
    fn read(&self, path: &Path) -> Result<String, String> {
        let texts = &mut self.memory().texts;
        if !texts.contains_key(path) {
            texts.insert(path.to_owned(), files::text_of(path)?);
        }
        Ok(texts[path].clone())
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|e| format!("cannot read {}: {e}", shown(directory)))?;
        let files = entries.iter().filter(|entry| entry.path().is_file());
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
        std::path::absolute(path).map_err(|error| format!("cannot find {}: {error}", shown(path)))
    }
}
