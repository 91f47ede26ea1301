//! Reads the scenario that a command was given.

mod needed;
mod redact;

use std::fmt::Arguments;
use std::path::{Path, PathBuf};

use super::definition::DefinitionArgs;
use super::exit::{Failure, say};
use super::files::{self, TableArgs, folder_name};
use super::shell::{path_word, repeated};
use crate::experiment::fingerprint;
use crate::import::{Files as _, Variables, is_definition};
use crate::model::Needed;
use crate::scenario::{Definition, Files, Override, Reference, Scenario, ScenarioError, Source};

#[derive(clap::Args, Clone)]
pub(super) struct ScenarioArgs {
    /// A scenario file, or a group's real definition (a Terraform directory, the service's YAML or
    /// JSON); `-` for standard input
    #[arg(value_name = "SCENARIO")]
    pub path: PathBuf,
    /// Change a key of the scenario, as in health_check.interval=5s (repeatable)
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub changes: Vec<String>,
    /// How many runs to make [default: the scenario's, or 1000]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub runs: Option<String>,
    /// The same seed gives the same results [default: the scenario's, or 1]
    #[arg(long, value_name = "S", allow_negative_numbers = true)]
    pub seed: Option<String>,
    #[command(flatten)]
    pub tables: TableArgs,
    #[command(flatten)]
    pub definition: DefinitionArgs,
    /// Whether `load` keeps its notes and warnings to itself.
    #[arg(skip)]
    pub is_quiet: bool,
    /// The arguments as they were typed, if a scenario has supplied any of these.
    #[arg(skip)]
    pub typed: Option<Box<ScenarioArgs>>,
    /// The scenarios whose `while_down` has led to this one, the outermost first.
    #[arg(skip)]
    pub needed_by: Vec<PathBuf>,
}

impl From<ScenarioError> for Failure {
    fn from(error: ScenarioError) -> Self {
        Self::bad_input(error)
    }
}

impl ScenarioArgs {
    /// The same flags, for another file.
    pub fn with_path(&self, path: &Path) -> Self {
        Self { path: path.to_owned(), typed: None, ..self.clone() }
    }

    /// What names the results, and is repeated in printed commands.
    pub fn as_typed(&self) -> &Self {
        self.typed.as_deref().unwrap_or(self)
    }

    /// Reads the scenario and prints its warnings.
    pub fn load(&self) -> Result<Scenario, Failure> {
        let warn = |warning: &String| self.say(format_args!("warning: {warning}"));
        let (label, definition) = (files::label(&self.path), &self.definition);
        let text = (!self.path.is_dir()).then(|| definition.files.read(&self.path));
        let text = text.transpose().map_err(Failure::BadInput)?.unwrap_or_default();
        let files = ScenarioFiles(self.clone());
        let imported = self.path.is_dir() || is_definition(&self.path, &text);
        let scenario = if imported {
            let group = definition.read(&self.path).map_err(Failure::BadInput)?;
            group.warnings.iter().for_each(warn);
            self.say(format_args!(
                "note: {label} is a group's definition{}, so the default {}timings are used; \
                 `mendsim import` prints them",
                if self.is_terraform(None) { " in Terraform" } else { "" },
                if self.sets_events() { "" } else { "events and " }
            ));
            Scenario::of_definition(&group.definition, files, self.overrides()?)?
        } else {
            let source = Source { label: &label, name: &self.stem(), text: &text, files };
            Scenario::read(source, self.overrides()?)?
        };
        scenario.warnings().iter().for_each(warn);
        if !imported && scenario.definition().is_none() && self.definition.is_given() {
            warn(&format!(
                "--group, --var and --var-file do nothing to {label}, which has no `group.from`; \
                 --set changes a key of a scenario"
            ));
        }
        Ok(scenario)
    }

    /// Whether `--set` replaces the whole list of events.
    pub fn sets_events(&self) -> bool {
        self.changes.iter().any(|change| change.starts_with("events="))
    }

    pub fn say(&self, line: Arguments) {
        match self.needed_by[..] {
            _ if self.is_quiet => {}
            [] => say(line),
            _ => say(format_args!("{}: {line}", files::label(&self.path))),
        }
    }

    fn overrides(&self) -> Result<Vec<Override>, ScenarioError> {
        let changes = self.changes.iter().map(|change| Override::of_flag("--set", change));
        let flags = [("runs", &self.runs), ("seed", &self.seed)].into_iter();
        let flags = flags.filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let flags =
            flags.map(|(key, value)| Override::new(key, value, &format!("--{key} {value}")));
        changes.chain(flags).collect()
    }

    /// What the paths in the scenario are relative to.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// A name for the folder of results.
    pub fn stem(&self) -> String {
        let path = &self.as_typed().path;
        let whole = path.canonicalize().ok().filter(|path| path.is_dir());
        let name = whole.as_deref().map_or(path.file_stem(), Path::file_name);
        folder_name(&name.unwrap_or_default().to_string_lossy())
    }

    /// Tells this input from another: its path, its group and its variable files.
    pub fn subject(&self) -> String {
        let files = self.definition.variable_files();
        let identity = |path: &PathBuf| match path.canonicalize() {
            Ok(whole) if !files::is_stdin(path) && (whole.is_file() || whole.is_dir()) => {
                whole.display().to_string()
            }
            // A pipe is known only by what came through it.
            _ => self.definition.files.utf8(path).unwrap_or_default(),
        };
        let paths = Vec::from_iter([&self.as_typed().path].into_iter().chain(&files).map(identity));
        fingerprint(&(paths, &self.definition.group))
    }

    /// Whether the group that `load` read is defined in Terraform. Pass the scenario, if there is
    /// one yet, for its `group.from`.
    pub fn is_terraform(&self, scenario: Option<&Scenario>) -> bool {
        let path = self.definition_path(scenario);
        self.definition.imports().get(&path).is_some_and(|imported| imported.is_terraform)
    }

    /// What the scenario's `group.from` names, or else the input itself.
    pub fn definition_path(&self, scenario: Option<&Scenario>) -> PathBuf {
        let from = scenario.and_then(Scenario::definition);
        from.map_or(self.path.clone(), |from| self.folder().join(&from.path))
    }

    /// Those that the groups loaded so far need, without their secrets.
    pub fn printable_variables(&self) -> Vec<Variables> {
        redact::variables(&self.definition)
    }

    /// The shell words that give another command this input, apart from `--runs` and `--seed`.
    /// They have the variables that every definition loaded so far needs, so load a baseline first.
    pub fn words(&self, _: &Scenario) -> String {
        let typed = self.as_typed();
        let flag = |given| match given {
            Variables::One { name, value } => repeated("--var", &[format!("{name}={value}")]),
            Variables::File(_) if typed.definition.variable_files().is_empty() => String::new(),
            Variables::File(file) => format!(" --var-file {}", path_word(&file)),
        };
        [
            path_word(&typed.path),
            repeated("--group", typed.definition.group.as_slice()),
            self.printable_variables().into_iter().map(flag).collect(),
            self.tables.words(),
            repeated("--set", &self.changes),
        ]
        .concat()
    }
}

/// The files that a scenario refers to, which are in its folder.
struct ScenarioFiles(ScenarioArgs);

impl Files for ScenarioFiles {
    fn text(&self, path: &str) -> Result<String, String> {
        self.0.tables.read(&self.0.definition.files, &self.0.folder().join(path))
    }

    fn definition(&self, from: &Reference) -> Result<Definition, String> {
        let folder = self.0.folder();
        let imported = self.0.definition.following(folder, from)?.read(&folder.join(&from.path))?;
        imported.warnings.iter().for_each(|warning| self.0.say(format_args!("warning: {warning}")));
        Ok(imported.definition)
    }

    fn needed(&self, from: &Reference, changes: &[String]) -> Result<Needed, String> {
        needed::read(&self.0, from, changes)
    }
}
