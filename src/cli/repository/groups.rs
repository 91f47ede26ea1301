//! The groups under a folder, each as the input of a command.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::cli::definition::DefinitionArgs;
use crate::cli::exit::{Failure, shown};
use crate::cli::files::{self, InputFiles};
use crate::cli::input::ScenarioArgs;
use crate::cli::walk::{MOST_ENTRIES, ScenarioFile, Tree};
use crate::import::{
    self, Cause, Files as _, Member, UNDER_TERRAGRUNT, Variables, joined, short_address,
};
use crate::input::printable;
use crate::report::words::counted;

const MOST_GROUPS: usize = 1_000;

#[derive(Clone)]
pub(in crate::cli) struct Group {
    /// No other group has it.
    pub name: String,
    /// Of its definition, from the top folder.
    pub path: String,
    pub address: String,
    pub cloud_name: Option<String>,
    /// The scenario that stands in for it, from the top folder.
    pub scenario: Option<String>,
    /// Or why it cannot be imported.
    pub input: Result<ScenarioArgs, String>,
}

#[derive(Default)]
pub(in crate::cli) struct Groups {
    pub groups: Vec<Group>,
    /// What was seen and left out.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

struct Finder<'a> {
    top: &'a ScenarioArgs,
    excluded: &'a [String],
    /// Each definition that has been read, with its groups.
    definitions: BTreeMap<PathBuf, Vec<Group>>,
    /// The names given to `--var` that some definition takes.
    used: BTreeSet<String>,
    /// Why each remote module was not read. There may be many, so they get one note.
    remote: Vec<String>,
    found: Groups,
}

impl Groups {
    /// `excluded` has paths from the top folder, and names of groups.
    pub fn under(top: &ScenarioArgs, excluded: &[String]) -> Result<Self, Failure> {
        let mut finder = Finder {
            top,
            excluded,
            definitions: BTreeMap::new(),
            used: BTreeSet::new(),
            remote: Vec::new(),
            found: Self::default(),
        };
        let scenarios = if top.path.is_dir() { finder.folder()? } else { finder.file()? };
        let mut groups = finder.stand_in(&scenarios);
        let Finder { used, remote, mut found, .. } = finder;
        found.notes.extend(remote.first().map(|first| {
            let count = counted(remote.len() as u64, "remote module");
            format!("{count} could not be searched for groups. The first: {first}")
        }));
        if groups.len() > MOST_GROUPS {
            return Err(too_large(&top.path, &format!("{MOST_GROUPS} groups")));
        }
        for given in &top.definition.variables {
            if let Variables::One { name, .. } = given
                && !used.contains(name)
            {
                found.warnings.push(printable(&format!(
                    "--var {name} was not used: nothing in {} takes it",
                    shown(&top.path)
                )));
            }
        }
        tell_apart(&mut groups);
        groups.retain(|it| !excluded.contains(&it.name) && !excluded.contains(&it.address));
        Ok(Self { groups, ..found })
    }
}

fn too_large(top: &Path, limit: &str) -> Failure {
    Failure::BadInput(format!(
        "{} has more than the limit of {limit}; name a folder inside it",
        shown(top)
    ))
}

impl Finder<'_> {
    fn file(&mut self) -> Result<Vec<ScenarioFile>, Failure> {
        let path = &self.top.path;
        let text = self.top.definition.files.read(path).map_err(Failure::BadInput)?;
        let scenario = ScenarioFile::read(path.clone(), &text).filter(|it| it.from.is_some());
        if scenario.is_none() {
            self.read(path, None);
        }
        Ok(scenario.into_iter().collect())
    }

    fn folder(&mut self) -> Result<Vec<ScenarioFile>, Failure> {
        let mut tree = Tree::walk(&self.top.path, MOST_ENTRIES).map_err(Failure::BadInput)?;
        if tree.is_partial {
            return Err(too_large(&self.top.path, &format!("{MOST_ENTRIES} files and folders")));
        }
        for root in tree.roots().into_iter().filter(|it| !tree.terragrunt.contains_key(*it)) {
            match &tree.modules[root] {
                Err(error) if !may_hold_group(root) => self.found.notes.push(printable(error)),
                outline => self.read(root, outline.as_ref().ok().map(|it| &it.variables[..])),
            }
        }
        tree.specifications.iter().for_each(|file| self.read(file, None));
        for (folder, module) in &tree.terragrunt {
            let plans =
                Vec::from_iter(tree.snapshots.iter().filter(|it| joined(it, "..") == *folder));
            let reason = format!("{} {UNDER_TERRAGRUNT}", shown(folder));
            plans.iter().for_each(|plan| self.read(plan, None));
            if !plans.is_empty() || self.is_excluded(folder) {
            } else if tree.has_group(module.as_ref().unwrap_or(folder)) {
                let remedy = format!("{reason}. For --all, save that output there as plan.json");
                self.definitions.insert(folder.clone(), vec![self.unreadable(folder, "", remedy)]);
            } else if module.is_none() {
                self.found.notes.push(reason);
            }
        }
        tree.scenarios.retain(|it| !self.is_excluded(&it.path));
        let (scenarios, others): (Vec<_>, Vec<_>) =
            tree.scenarios.into_iter().partition(|it| it.from.is_some());
        self.found.notes.extend(others.first().map(|first| {
            format!(
                "left out {} with no `group.from`, such as {}",
                counted(others.len() as u64, "scenario"),
                shown(&first.path)
            )
        }));
        Ok(scenarios)
    }

    /// `declared` has the variables of a root module.
    fn read(&mut self, path: &Path, declared: Option<&[String]>) {
        if self.is_excluded(path) {
            return;
        }
        let flags = self.flags(path, declared);
        let inventory =
            flags.request(path, import::inventory).and_then(|it| it.map_err(|it| it.to_string()));
        let inventory = match inventory {
            Ok(inventory) => inventory,
            Err(error) => {
                return drop(
                    self.definitions
                        .insert(path.to_owned(), vec![self.unreadable(path, "", error)]),
                );
            }
        };
        self.found.warnings.extend(inventory.warnings);
        let group = |Member { address, name, selector, imported }| {
            let input = imported.map(|imported| {
                let mut definition = flags.with_files(flags.files.clone());
                definition.group = selector;
                definition.imports().insert(path.to_owned(), imported);
                ScenarioArgs { definition, is_quiet: true, ..self.top.with_path(path) }
            });
            let group = self.unreadable(path, &address, String::new());
            Group { name: name.clone().unwrap_or(group.name), cloud_name: name, input, ..group }
        };
        let mut groups = Vec::from_iter(inventory.members.into_iter().map(group));
        for absence in inventory.absences {
            let reason = printable(&absence.reason);
            match absence.cause {
                Cause::Unread(address) => groups.push(self.unreadable(path, &address, reason)),
                Cause::LeftOut => self.found.notes.push(reason),
                Cause::Remote(_) => self.remote.push(reason),
            }
        }
        self.definitions.insert(path.to_owned(), groups);
    }

    /// With only the variables that this definition takes.
    fn flags(&mut self, path: &Path, declared: Option<&[String]>) -> DefinitionArgs {
        let mut flags = self.top.definition.clone();
        if self.top.path.is_dir() {
            flags.files = InputFiles::default();
        }
        let is_terraform = path.is_dir() || import::is_terraform_file(path);
        let text =
            if is_terraform { String::new() } else { flags.files.read(path).unwrap_or_default() };
        flags.variables.retain(|given| match given {
            Variables::File(_) => is_terraform,
            Variables::One { name, .. } if is_terraform => {
                let name = name.strip_prefix("var.").unwrap_or(name);
                name.contains('.') || declared.is_none_or(|all| all.iter().any(|it| it == name))
            }
            Variables::One { name, .. } => text.contains(name),
        });
        self.used.extend(flags.variables.iter().filter_map(|given| match given {
            Variables::One { name, .. } => Some(name.clone()),
            Variables::File(_) => None,
        }));
        flags
    }

    /// Puts each scenario in the place of the groups that it names. Of several in one definition,
    /// it means the one that has its name, or else each that has no scenario of its own.
    fn stand_in(&mut self, scenarios: &[ScenarioFile]) -> Vec<Group> {
        let (mut named, mut general, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        for scenario in scenarios {
            let from = scenario.from.as_deref().unwrap_or_default();
            let input = ScenarioArgs { is_quiet: true, ..self.top.with_path(&scenario.path) };
            let key = input.folder().join(from);
            let (path, mut candidates) = (joined(&key, "."), Vec::new());
            let is_known = self.definitions.contains_key(&path);
            if !from.is_empty() && key.exists() {
                if !is_known {
                    self.read(&path, None);
                }
                candidates = if is_known {
                    self.definitions.get(&path).cloned()
                } else {
                    self.definitions.remove(&path)
                }
                .unwrap_or_default();
            }
            if candidates.is_empty() && !self.is_excluded(&path) {
                let error = match input.load() {
                    Err(Failure::BadInput(error)) => error,
                    _ => "its `group.from` names no group".to_owned(),
                };
                groups.push(self.unreadable(&scenario.path, "", error));
            }
            let stem = input.stem();
            let is_named = |group: &Group| {
                let names =
                    [group.name.clone(), group.address.clone(), short_address(&group.address)];
                names.contains(&stem) || scenario.name.as_ref().is_some_and(|it| names.contains(it))
            };
            let is_specific = candidates.len() == 1 || candidates.iter().any(is_named);
            if candidates.len() > 1 && is_specific {
                candidates.retain(is_named);
            }
            for group in candidates {
                let input = group.input.map(|own| {
                    let imported = own.definition.imports()[&own.path].clone();
                    let definition = own.definition.with_files(own.definition.files.clone());
                    definition.imports().insert(key.clone(), imported);
                    ScenarioArgs { definition, ..input.clone() }
                });
                // A file of Terraform stands for its part of the folder.
                let path = if import::is_terraform_file(&path) {
                    self.relative(&joined(&path, ".."))
                } else {
                    group.path
                };
                let group =
                    Group { input, path, scenario: Some(self.relative(&scenario.path)), ..group };
                if is_specific { &mut named } else { &mut general }.push(group);
            }
        }
        let plain = std::mem::take(&mut self.definitions).into_values().flatten().collect();
        for rank in [named, general, plain] {
            let taken =
                BTreeSet::from_iter(groups.iter().map(|it| (it.path.clone(), it.address.clone())));
            groups.extend(
                rank.into_iter()
                    .filter(|it| !taken.contains(&(it.path.clone(), it.address.clone()))),
            );
        }
        groups.sort_by(|a, b| (&a.path, &a.address).cmp(&(&b.path, &b.address)));
        groups
    }

    fn unreadable(&self, path: &Path, address: &str, error: String) -> Group {
        let path = self.relative(path);
        let name = Some(short_address(address)).filter(|it| !it.is_empty()).unwrap_or(path.clone());
        Group {
            name,
            path,
            address: address.to_owned(),
            cloud_name: None,
            scenario: None,
            input: Err(error),
        }
    }

    fn relative(&self, path: &Path) -> String {
        let top = &self.top.path;
        let folder = joined(top, if top.is_dir() { "." } else { ".." });
        files::label(&joined(path.strip_prefix(folder).unwrap_or(path), "."))
    }

    fn is_excluded(&self, path: &Path) -> bool {
        let relative = PathBuf::from(self.relative(path));
        let mut excluded = self.excluded.iter().map(|it| joined(Path::new(it), "."));
        excluded.any(|it| relative.starts_with(&it) || path.starts_with(&it))
    }
}

/// For a folder that does not parse.
fn may_hold_group(folder: &Path) -> bool {
    let files = InputFiles::default();
    let paths = files.list(folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
    let mentions =
        |text: String| text.contains("yandex_compute_instance_group") || text.contains("module");
    paths
        .filter(|it| import::is_terraform_file(it))
        .any(|it| files.read(&it).map_or(true, mentions))
}

/// Adds to a name that is repeated the least that makes it unique.
fn tell_apart(groups: &mut [Group]) {
    let marks: [fn(&Group, usize) -> String; 4] = [
        |it, _| it.path.clone(),
        |it, _| short_address(&it.address),
        |it, _| it.scenario.clone().unwrap_or_default(),
        |_, index| (index + 1).to_string(),
    ];
    for mark in marks {
        let mut alike = BTreeMap::<_, BTreeSet<_>>::new();
        for (index, group) in groups.iter().enumerate() {
            alike.entry(group.name.clone()).or_default().insert(mark(group, index));
        }
        for (index, group) in
            groups.iter_mut().enumerate().filter(|(_, it)| alike[&it.name].len() > 1)
        {
            group.name = format!("{} ({})", group.name, mark(group, index));
        }
    }
    groups.iter_mut().for_each(|it| it.name = printable(&it.name));
}
