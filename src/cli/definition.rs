//! Finds and reads a group's real definition.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};

use clap::error::ErrorKind;
use clap::{ArgMatches, Command};

use super::files::{self, InputFiles, same_files};
use super::walk;
use crate::import::{self, Files, Imported, Request, Variables};
use crate::scenario::Reference;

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
    pub files: InputFiles,
    imports: Arc<Mutex<BTreeMap<PathBuf, Imported>>>,
    /// How each of them was read, since the two sides of a comparison may differ in that.
    choices: Arc<Mutex<BTreeMap<PathBuf, Choice>>>,
}

/// One group of a definition, in one environment.
#[derive(Clone, PartialEq)]
pub(super) struct Choice {
    pub group: Option<String>,
    pub files: Vec<PathBuf>,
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
        Ok(Self { group, variables: given.into_values().collect(), ..Self::default() })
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

    pub fn variable_files(&self) -> Vec<PathBuf> {
        let file = |given: &Variables| match given {
            Variables::File(file) => Some(file.clone()),
            Variables::One { .. } => None,
        };
        self.variables.iter().filter_map(file).collect()
    }

    pub fn choice(&self) -> Choice {
        Choice { group: self.group.clone(), files: self.variable_files() }
    }

    /// The same `--var`s and records. The files take the places of its own, or else go first.
    pub fn choosing(&self, Choice { group, files }: Choice) -> Self {
        let mut files = files.into_iter().map(Variables::File);
        let own = Vec::from_iter(self.variables.iter().filter_map(|given| match given {
            Variables::File(_) => files.next(),
            one => Some(one.clone()),
        }));
        Self { group, variables: files.chain(own).collect(), ..self.clone() }
    }

    /// With the group and the variable files of a scenario's `group.from`, where it has none.
    pub fn following(&self, folder: &Path, from: &Reference) -> Result<Self, String> {
        let (given, own) = (self.variable_files(), walk::variable_files(folder, from));
        if !given.is_empty() && !own.is_empty() && !same_files(&given, &own) {
            return Err(format!(
                "the scenario is only for {}; leave out --var-file, or change its `var_files`",
                Vec::from_iter(own.iter().map(|it| files::label(it))).join(" with ")
            ));
        }
        let group = self.group.clone().or(from.group.clone());
        Ok(self.choosing(Choice { group, files: if given.is_empty() { own } else { given } }))
    }

    fn choices(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Choice>> {
        self.choices.lock().expect("nothing panics while holding it")
    }

    /// The definitions that have been imported so far.
    pub fn imports(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Imported>> {
        self.imports.lock().expect("nothing panics while holding it")
    }

    /// Imports a directory, a file, or standard input for `-`.
    pub fn read(&self, path: &Path) -> Result<Imported, String> {
        let last = self.choices().insert(path.to_owned(), self.choice());
        let known = self.imports().get(path).cloned();
        if let Some(imported) = known.filter(|_| last.is_none_or(|it| it == self.choice())) {
            return Ok(imported);
        }
        let imported = self.import(path, &self.variables)?;
        self.imports().insert(path.to_owned(), imported.clone());
        Ok(imported)
    }

    /// The same flags for other files, with no record of imports.
    pub fn with_files(&self, files: InputFiles) -> Self {
        Self { files, imports: Arc::default(), choices: Arc::default(), ..self.clone() }
    }

    /// Imports the group that was read from `path` again, with other `--var`s.
    pub fn import_again(&self, path: &Path, variables: &[Variables]) -> Result<Imported, String> {
        let choice = self.choices().get(path).cloned().unwrap_or_else(|| self.choice());
        let flags = Self { variables: variables.to_vec(), ..self.clone() }.choosing(choice);
        flags.import(path, &flags.variables)
    }

    /// Imports `path` with other variables, and keeps no record of it.
    pub fn import(&self, path: &Path, variables: &[Variables]) -> Result<Imported, String> {
        let import = |request: &Request| import::import(&Request { variables, ..request.clone() });
        self.request(path, import)?.map_err(|refusal| match refusal.has_no_group && path.is_dir() {
            true => refusal.to_string() + &walk::elsewhere(path),
            false => refusal.to_string(),
        })
    }

    pub fn request<T>(&self, path: &Path, serve: impl FnOnce(&Request) -> T) -> Result<T, String> {
        let text = (!path.is_dir()).then(|| self.files.read(path)).transpose()?;
        let request = Request {
            path,
            source: &files::label(path),
            text: text.as_deref(),
            is_piped: files::is_stdin(path) || !path.is_file() && !path.is_dir(),
            group: self.group.as_deref(),
            variables: &self.variables,
            environment: &terraform_environment(),
            files: Rc::new(self.files.clone()),
        };
        Ok(serve(&request))
    }
}

fn terraform_environment() -> Vec<(String, String)> {
    let variable = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.into_string().ok()?))
    };
    env::vars_os().filter_map(variable).filter(|(name, _)| name.starts_with("TF_")).collect()
}
