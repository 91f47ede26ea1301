//! Reads the scenario that a command was given.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::definition::{self, DefinitionArgs};
use super::exit::{Failure, say, warn};
use crate::scenario::{Files, Override, Scenario, ScenarioError, Source};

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
    pub definition: DefinitionArgs,
}

impl From<ScenarioError> for Failure {
    fn from(error: ScenarioError) -> Self {
        Self::bad_input(error)
    }
}

impl ScenarioArgs {
    /// The same flags, for another file.
    pub fn of(&self, path: &Path) -> Self {
        Self { path: path.to_owned(), ..self.clone() }
    }

    /// Reads the scenario and prints its warnings.
    pub fn load(&self) -> Result<Scenario, Failure> {
        let mut label = shown(&self.path);
        let mut text = if self.path.is_dir() { String::new() } else { read_text(&self.path)? };
        let imported = definition::is_definition(&self.path, &text);
        if imported {
            let definition = definition::read_with_text(&self.path, &text, &self.definition)?;
            definition.warnings.iter().for_each(warn);
            say(format_args!(
                "note: {label} is a group's definition, so the default events and timings are \
                 used; `mendsim import` prints them"
            ));
            (label, text) = (format!("mendsim import {label}"), definition.scenario);
        }
        let files = Folder { path: self.folder().to_owned(), definition: self.definition.clone() };
        let source = Source { label: &label, name: &self.stem(), text: &text, files, imported };
        let scenario = Scenario::read(source, self.overrides()?)?;
        scenario.warnings().iter().for_each(warn);
        Ok(scenario)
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

    /// A name for the folder of results: one harmless path component.
    pub fn stem(&self) -> String {
        let whole = self.path.canonicalize().ok().filter(|path| path.is_dir());
        let name = whole.as_deref().map_or(self.path.file_stem(), Path::file_name);
        let name = name.unwrap_or_default().to_string_lossy();
        let harmless = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
        let name: String = name.chars().take(60).map(harmless).collect();
        match name.trim_matches(['.', '-']) {
            "" => "scenario".to_owned(),
            name => name.to_owned(),
        }
    }

    /// The shell words that give another command this input, apart from `--runs` and `--seed`.
    pub fn words(&self, scenario: &Scenario) -> String {
        let path = self.path.display().to_string();
        let dot = if path.starts_with('-') && !is_stdin(&self.path) { "./" } else { "" };
        let mut words = vec![shell_word(&format!("{dot}{path}"))];
        let mut add = |flag: &str, value: &str| words.push(format!("{flag} {}", shell_word(value)));
        self.definition.group.iter().for_each(|group| add("--group", group));
        for file in &self.definition.variable_files {
            add("--var-file", &file.display().to_string());
        }
        self.telling_variables(scenario).iter().for_each(|pair| add("--var", pair));
        self.changes.iter().for_each(|change| add("--set", change));
        words.join(" ")
    }

    /// The `--var`s without which the group would be another. The rest may be secrets.
    fn telling_variables(&self, scenario: &Scenario) -> Vec<String> {
        let path = scenario.definition().map_or(self.path.clone(), |from| self.folder().join(from));
        let mut args = self.definition.clone();
        // A pipe cannot be read again, so there is no telling which are which.
        if args.variables.is_empty() || is_stdin(&path) || !(path.is_file() || path.is_dir()) {
            return Vec::new();
        }
        let import =
            |args: &DefinitionArgs| definition::read(&path, args).ok().map(|it| it.scenario);
        let whole = import(&args);
        for index in (0..args.variables.len()).rev() {
            let pair = args.variables.remove(index);
            if import(&args) != whole {
                args.variables.insert(index, pair);
            }
        }
        args.variables
    }
}

/// One word for a shell, quoted only if it must be.
pub(super) fn shell_word(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    // The library would also quote these, which are in nearly every `KEY=VALUE`.
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "=,%._-/".contains(c)) {
        return text;
    }
    shlex::try_quote(&text).map_or_else(|_| text.clone(), |word| word.into_owned())
}

/// The folder of a scenario, where the files that it refers to are.
struct Folder {
    path: PathBuf,
    definition: DefinitionArgs,
}

impl Files for Folder {
    fn text(&self, path: &str) -> Result<String, String> {
        text_of(&self.path.join(path))
    }

    fn definition(&self, path: &str) -> Result<String, String> {
        let imported =
            definition::read(&self.path.join(path), &self.definition).map_err(|failure| {
                match failure {
                    Failure::BadInput(message) => message,
                    other => format!("{other:?}"),
                }
            })?;
        imported.warnings.iter().for_each(warn);
        Ok(imported.scenario)
    }
}

/// The most that is read of any one file, in MiB.
const LARGEST_FILE: u64 = 64;

/// The text of a user's file, or of standard input if the path is `-`.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    text_of(path).map_err(Failure::BadInput)
}

pub(super) fn text_of(path: &Path) -> Result<String, String> {
    let name = shown(path);
    let bytes = bytes_of(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.len() as u64 > LARGEST_FILE << 20 {
        return Err(format!("{name} is larger than the limit of {LARGEST_FILE} MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(format!("{name} is not UTF-8 text; save it with the UTF-8 encoding")),
    }
}

static FILES_READ: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Every user's file that has been read so far: what another machine needs to do the same work.
pub(super) fn files_read() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    FILES_READ.lock().expect("nothing panics while holding it")
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    files_read().insert(path.to_owned());
    let reader: Box<dyn Read> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    reader.take((LARGEST_FILE << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub(super) fn shown(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}
