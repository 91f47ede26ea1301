//! `--all`: one command for every group under a folder.

mod gate;
mod groups;
mod team;

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

pub(super) use gate::check;
pub(super) use team::{baseline, other_side, resolve};

use groups::{Group, Groups};

use super::exit::{Exit, Failure, say, shown, warn};
use super::input::ScenarioArgs;
use super::output::saved::Stamp;
use super::output::{Folder, OutputArgs, Results, Within, group_folder};
use super::shell::{path_word, repeated};
use crate::decide::audit::{Audit, Entry, Verdict};
use crate::experiment::fingerprint;
use crate::experiment::summary::About;
use crate::import::{EXPECTED, Variables};
use crate::lint::{self, Severity};
use crate::report::commands::audit::document;
use crate::scenario::{Assumption, Scenario};

#[derive(clap::Args)]
#[command(next_help_heading = "A whole repository")]
pub(super) struct AllArgs {
    /// Every group under the folder, at any depth, in one table
    #[arg(long, conflicts_with = "group")]
    pub all: bool,
    /// Leave out a folder, a file or a group (repeatable)
    #[arg(long, value_name = "PATH|NAME", requires = "all")]
    exclude: Vec<String>,
}

impl AllArgs {
    fn and_without(&self, path: Option<String>) -> Self {
        let path = path.filter(|it| !self.exclude.contains(it));
        Self { all: self.all, exclude: self.exclude.iter().cloned().chain(path).collect() }
    }
}

/// The work of a command on the groups under a folder.
pub(super) struct Round<'a> {
    command: &'static str,
    top: &'a ScenarioArgs,
    flags: &'a AllArgs,
    groups: Vec<Group>,
    notes: Vec<String>,
    assumptions: Vec<Assumption>,
    entries: Vec<Entry>,
    /// A warning about a shared module is given once.
    warned: BTreeSet<String>,
}

/// One group, ready for its command.
pub(super) struct Turn<'a> {
    pub input: &'a ScenarioArgs,
    pub scenario: &'a Scenario,
    pub entry: &'a mut Entry,
    /// The name of its folder of results.
    folder: String,
    /// Among the groups.
    index: usize,
}

impl<'a> Round<'a> {
    pub fn start(
        command: &'static str,
        top: &'a ScenarioArgs,
        flags: &'a AllArgs,
    ) -> Result<Self, Failure> {
        Self::of(Groups::under(top, &flags.exclude)?, command, top, flags)
    }

    fn of(
        Groups { groups, notes, warnings, .. }: Groups,
        command: &'static str,
        top: &'a ScenarioArgs,
        flags: &'a AllArgs,
    ) -> Result<Self, Failure> {
        let mut warned = BTreeSet::new();
        warnings.into_iter().filter(|it| warned.insert(it.clone())).for_each(warn);
        if groups.is_empty() {
            let reasons: String = notes.iter().map(|note| format!("\n  {note}")).collect();
            return Err(Failure::BadInput(format!(
                "{} holds no instance group; {EXPECTED}{reasons}",
                shown(&top.path)
            )));
        }
        Ok(Self {
            command,
            top,
            flags,
            groups,
            notes,
            assumptions: Vec::new(),
            entries: Vec::new(),
            warned,
        })
    }

    /// Locks the top folder of the results.
    pub fn open(&self, output: &OutputArgs, tables: &[&str]) -> Result<Folder, Failure> {
        let mut folder = Folder::open(&output.path(self.top))?;
        folder.subject += " --all";
        output.make_sure_of(&folder, tables, &["groups"])?;
        folder.make_way_for(self.command)?;
        Ok(folder)
    }

    /// The files of variables, if several definitions take them.
    pub fn shared_files(&self) -> Vec<PathBuf> {
        let is_shared = self.groups.iter().any(|it| it.path != self.groups[0].path);
        if is_shared { self.top.definition.variable_files() } else { Vec::new() }
    }

    /// A group whose input is bad is reported, and the rest go on.
    pub fn each(
        &mut self,
        mut work: impl FnMut(Turn) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut folders = BTreeSet::new();
        for (index, group) in self.groups.iter().enumerate() {
            if self.command != "lint" && io::stderr().is_terminal() {
                say(format_args!("{} of {}: {}", index + 1, self.groups.len(), group.name));
            }
            let stem = group_folder(&group.name);
            let mut names =
                [stem.clone()].into_iter().chain((2..).map(|it| format!("{stem}-{it}")));
            let folder = names.find(|it| folders.insert(it.to_lowercase())).unwrap_or_default();
            let mut entry = entry(group);
            let done = group.input.as_ref().map_err(Failure::bad_input).and_then(|input| {
                let scenario = &input.load()?;
                let imported = Vec::from_iter(
                    input.definition.imports().values().flat_map(|it| it.warnings.clone()),
                );
                let warnings = imported.iter().chain(scenario.warnings());
                warnings
                    .filter(|it| self.warned.insert((*it).clone()))
                    .for_each(|it| warn(format_args!("{}: {it}", group.name)));
                for assumption in scenario.assumptions() {
                    let is_new = self.assumptions.iter().all(|it| it.key != assumption.key);
                    // The size of an SLO or of a limit is each group's own.
                    let is_common =
                        assumption.key.starts_with("timings") || assumption.key.starts_with("slo");
                    self.assumptions.extend((is_new && is_common).then(|| assumption.clone()));
                }
                entry.has_default_events = group.scenario.is_none() && !input.sets_events();
                entry.kind = scenario.config().group.kind;
                entry.findings = lint::findings(scenario);
                work(Turn { input, scenario, entry: &mut entry, folder, index })
            });
            match done {
                Err(Failure::BadInput(error)) => {
                    (entry.verdict, entry.folder) = (Verdict::Error, None);
                    entry.reasons = error.lines().map(|it| it.trim_end().to_owned()).collect();
                }
                Err(Failure::Interrupted(_)) => return Err(self.interrupted()),
                other => other?,
            }
            entry.serious =
                entry.findings.iter().filter(|it| it.severity == Severity::Serious).count();
            self.entries.push(entry);
        }
        Ok(())
    }

    fn interrupted(&self) -> Failure {
        let written = Vec::from_iter(self.entries.iter().filter_map(|it| it.folder.as_deref()));
        Failure::Interrupted(match written[..] {
            [] => "interrupted; nothing was written".to_owned(),
            _ => format!(
                "interrupted; the table was not written, but these groups have new results in \
                 their folders: {}",
                written.join(", ")
            ),
        })
    }

    /// `flags` are the command's own, each after a space.
    pub fn sum_up(self, flags: &str) -> Audit {
        let top = self.top;
        let inputs = self.groups.iter().flat_map(|it| &it.input);
        let printable = Vec::from_iter(inputs.flat_map(ScenarioArgs::printable_variables));
        // Which part of a value is no secret is known only for each group, so they must agree.
        let value_of = |wanted: &str| {
            let mut values = printable.iter().filter_map(|it| match it {
                Variables::One { name, value } if name == wanted => Some(value.as_str()),
                _ => None,
            });
            values.next().filter(|first| values.all(|it| it == *first)).unwrap_or("<value>")
        };
        let variable = |given: &Variables| match given {
            Variables::One { name, .. } => {
                repeated("--var", &[format!("{name}={}", value_of(name))])
            }
            Variables::File(file) => format!(" --var-file {}", path_word(file)),
        };
        let words = [
            repeated("--exclude", &self.flags.exclude),
            top.definition.variables.iter().map(variable).collect(),
            top.tables.words(),
            repeated("--set", &top.changes),
            repeated("--runs", top.runs.as_slice()),
            repeated("--seed", top.seed.as_slice()),
        ];
        let reproduce = format!(
            "mendsim {} --all {}{}{flags}",
            self.command,
            path_word(&top.path),
            words.concat()
        );
        let about = About { name: top.stem(), reproduce, assumptions: self.assumptions };
        Audit::new(self.command, about, self.entries, self.notes)
    }
}

impl Turn<'_> {
    /// Into the group's own folder, with nothing printed.
    pub fn output(&mut self, output: &OutputArgs, top: &Folder) -> OutputArgs {
        self.entry.folder = Some(self.folder.clone());
        let (out, within) = (
            Some(top.path().join(&self.folder)),
            Some(Within { subject: top.subject.clone(), name: self.entry.name.clone() }),
        );
        OutputArgs { out, within, ..output.clone() }
    }
}

fn entry(group: &Group) -> Entry {
    let Group { name, path, address, environment, scenario, .. } = group.clone();
    Entry { name, path, address, var_files: environment, scenario, ..Entry::default() }
}

pub(super) fn finish(
    output: &OutputArgs,
    folder: Folder,
    summary: &Audit,
) -> Result<Exit, Failure> {
    let stamp = Stamp::new(&format!("{} --all", summary.of), fingerprint(summary));

    output.finish(folder, Results { stamp, summary, recording: None, document })?;
    Ok(exit(summary))
}

pub(super) fn exit(audit: &Audit) -> Exit {
    match audit.verdict {
        Verdict::Fail => Exit::GateFailed,
        Verdict::Error => Exit::SomeUnread,
        Verdict::Undecided => Exit::TooFewRuns,
        _ => Exit::Done,
    }
}
