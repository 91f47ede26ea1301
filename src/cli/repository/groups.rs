//! The groups under a folder, each in each of its environments, as the input of a command.

mod stand_in;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::cli::definition::DefinitionArgs;
use crate::cli::environments::{Environment, environments};
use crate::cli::exit::{Failure, shown};
use crate::cli::files::{self, InputFiles};
use crate::cli::input::ScenarioArgs;
use crate::cli::walk::{MOST_ENTRIES, ScenarioFile, Tree, root_of};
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
    /// The variable files that it has beside the command's, from the top folder.
    pub environment: Vec<String>,
    /// All its variable files.
    files: Vec<PathBuf>,
    /// The scenario that stands in for it, from the top folder.
    pub scenario: Option<String>,
    /// Or why it cannot be imported.
    pub input: Result<ScenarioArgs, String>,
}

#[derive(Default)]
pub(in crate::cli) struct Groups {
    pub groups: Vec<Group>,
    /// One for each way to read a root that is no environment, with the reason.
    pub refused: Vec<Group>,
    /// Why each module that may hide a group was not read, by its root and its address.
    pub unread: BTreeMap<(String, String), String>,
    /// What was seen and left out.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

struct Finder<'a> {
    top: &'a ScenarioArgs,
    excluded: &'a [String],
    tree: Tree,
    /// The names given to `--var` that some definition takes.
    used: BTreeSet<String>,
    /// Why each remote module was not read. There may be many, so they get one note.
    remote: Vec<String>,
    found: Groups,
}

/// Each definition that has been read, with its groups.
type Definitions = BTreeMap<PathBuf, Vec<Group>>;

impl Groups {
    /// `excluded` has paths from the top folder, and names of groups.
    pub fn under(top: &ScenarioArgs, excluded: &[String]) -> Result<Self, Failure> {
        let mut finder = Finder::new(top, excluded, Tree::default());
        let definitions = if top.path.is_dir() { finder.folder()? } else { finder.file()? };
        let mut groups = finder.stand_in(definitions);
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
        groups.retain(|it| !excluded.contains(&it.name) && !excluded.contains(&it.address));
        tell_apart(&mut groups);
        groups.retain(|it| !excluded.contains(&it.name));
        let mut noted = BTreeSet::new();
        found.notes.retain(|note| noted.insert(note.clone()));
        Ok(Self { groups, ..found })
    }

    /// The groups that the scenarios of this tree stand in for.
    pub fn of_scenarios(top: &ScenarioArgs, tree: Tree) -> Vec<Group> {
        let mut finder = Finder::new(top, &[], tree);
        let mut groups = finder.stand_in(Definitions::new());
        if import::is_terraform_file(&top.path) {
            let own = finder.read(&top.path);
            groups.retain(|it| it.is_whole() || own.iter().any(|own| own.address == it.address));
        }
        groups
    }
}

impl Group {
    /// Whether it stands for a whole file or folder that cannot be read.
    pub fn is_whole(&self) -> bool {
        self.address.is_empty() && self.input.is_err()
    }

    /// Whether `--group` would take this for it.
    pub fn is_called(&self, wanted: &str) -> bool {
        import::is_called(&self.address, self.cloud_name.as_deref(), wanted)
    }

    pub fn place(&self) -> (&str, &str, &[String]) {
        (&self.path, &self.address, &self.environment)
    }

    /// `prod`, for `env/prod.tfvars` or `prod/terraform.tfvars`.
    pub fn environment_name(&self) -> String {
        let names = self.environment.iter().map(|file| {
            let stem = file.trim_end_matches(".json").trim_end_matches(".tfvars");
            stem.trim_end_matches("/terraform").rsplit('/').next().unwrap_or_default()
        });
        Vec::from_iter(names).join(", ")
    }
}

fn too_large(top: &Path, limit: &str) -> Failure {
    Failure::BadInput(format!(
        "{} has more than the limit of {limit}; name a folder inside it",
        shown(top)
    ))
}

impl<'a> Finder<'a> {
    fn new(top: &'a ScenarioArgs, excluded: &'a [String], tree: Tree) -> Self {
        let (used, remote, found) = Default::default();
        Self { top, excluded, tree, used, remote, found }
    }

    fn file(&mut self) -> Result<Definitions, Failure> {
        let path = &self.top.path;
        let text = self.top.definition.files.read(path).map_err(Failure::BadInput)?;
        self.tree
            .scenarios
            .extend(ScenarioFile::read(path.clone(), &text).filter(|it| it.from.is_some()));
        let own = self.tree.scenarios.is_empty().then(|| (path.clone(), self.read(path)));
        Ok(own.into_iter().collect())
    }

    fn folder(&mut self) -> Result<Definitions, Failure> {
        let mut tree = Tree::walk(&self.top.path, MOST_ENTRIES).map_err(Failure::BadInput)?;
        if tree.is_partial {
            return Err(too_large(&self.top.path, &format!("{MOST_ENTRIES} files and folders")));
        }
        let (mut paths, mut definitions) = (Vec::new(), Definitions::new());
        for root in tree.roots().into_iter().filter(|it| !tree.terragrunt.contains_key(*it)) {
            match &tree.modules[root] {
                Err(error) if !may_hold_group(root) => self.found.notes.push(printable(error)),
                _ => paths.push(root.clone()),
            }
        }
        paths.extend(tree.specifications.iter().cloned());
        for (folder, module) in &tree.terragrunt {
            let plans =
                Vec::from_iter(tree.snapshots.iter().filter(|it| joined(it, "..") == *folder));
            let reason = format!("{} {UNDER_TERRAGRUNT}", shown(folder));
            paths.extend(plans.iter().copied().cloned());
            if !plans.is_empty() || self.is_excluded(folder) {
            } else if tree.has_group(module.as_ref().unwrap_or(folder)) {
                let remedy = format!("{reason}. For --all, save that output there as plan.json");
                definitions.insert(folder.clone(), vec![self.unreadable(folder, "", remedy)]);
            } else if module.is_none() {
                self.found.notes.push(reason);
            }
        }
        tree.scenarios.retain(|it| !self.is_excluded(&it.path));
        let others = Vec::from_iter(tree.scenarios.extract_if(.., |it| it.from.is_none()));
        self.found.notes.extend(others.first().map(|first| {
            format!(
                "left out {} with no `group.from`, such as {}",
                counted(others.len() as u64, "scenario"),
                shown(&first.path)
            )
        }));
        self.tree = tree;
        definitions.extend(paths.into_iter().map(|path| (path.clone(), self.read(&path))));
        Ok(definitions)
    }

    /// In the environment that the command is given, or else in each.
    fn read(&mut self, path: &Path) -> Vec<Group> {
        if self.is_excluded(path) {
            return Vec::new();
        }
        let flags = self.flags(path);
        let is_open = is_terraform(path) && flags.variable_files().is_empty();
        let mut sets =
            if is_open { self.tree.environments(&root_of(path)) } else { vec![Vec::new()] };
        sets.retain(|set| !set.iter().any(|file| self.is_excluded(file)));
        let named = self.tree.named_environments(&root_of(path));
        let (mut groups, mut refused) = (Vec::new(), Vec::new());
        for Environment { files, flags, inventory, refusal } in environments(path, sets, &flags) {
            let environment = Vec::from_iter(files.iter().map(|file| self.relative(file)));
            let place = |it| Group {
                environment: environment.clone(),
                files: flags.variable_files(),
                ..it
            };
            match (refusal.filter(|_| !named.contains(&files)), inventory) {
                (Some(reason), _) => refused.push(place(self.unreadable(path, "", reason))),
                (_, Err(error)) => groups.push(place(self.unreadable(path, "", error))),
                (_, Ok(it)) => groups.extend(self.members(path, &flags, it).into_iter().map(place)),
            }
        }
        for group in refused.iter().filter(|it| !it.files.is_empty() && !groups.is_empty()) {
            let reason = group.input.as_ref().err().into_iter().flat_map(|it| it.lines().take(2));
            self.found.notes.push(format!(
                "left out {}, since {} does not import with it: {}",
                shown(&group.files[0]),
                shown(path),
                Vec::from_iter(reason.map(str::trim)).join(" ")
            ));
        }
        self.found.refused.extend(refused);
        groups
    }

    fn members(
        &mut self,
        path: &Path,
        flags: &DefinitionArgs,
        inventory: import::Inventory,
    ) -> Vec<Group> {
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
            let (root, reason) = (self.relative(path), printable(&absence.reason));
            match absence.cause {
                Cause::LeftOut => self.found.notes.push(reason),
                Cause::Unread(address) => {
                    groups.push(self.unreadable(path, &address, reason.clone()));
                    self.found.unread.insert((root, address), reason);
                }
                Cause::Remote(module) => {
                    if self.found.unread.insert((root, module), reason.clone()).is_none() {
                        self.remote.push(reason);
                    }
                }
            }
        }
        groups
    }

    /// With only the variables that this definition takes, and its own record of files.
    fn flags(&mut self, path: &Path) -> DefinitionArgs {
        let given = &self.top.definition;
        // One may be a pipe, which gives its text once.
        given.variable_files().iter().for_each(|file| drop(given.files.read(file)));
        let mut flags = given.with_files(InputFiles::default());
        flags.files.absorb(&given.files);
        let declared = self.tree.outline(path).map(|it| &it.variables);
        let is_terraform = is_terraform(path);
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

    fn unreadable(&self, path: &Path, address: &str, error: String) -> Group {
        let path = self.relative(path);
        let name = Some(short_address(address)).filter(|it| !it.is_empty()).unwrap_or(path.clone());
        Group {
            name,
            path,
            address: address.to_owned(),
            cloud_name: None,
            environment: Vec::new(),
            files: Vec::new(),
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

fn is_terraform(path: &Path) -> bool {
    path.is_dir() || import::is_terraform_file(path)
}

/// For a folder that does not parse.
fn may_hold_group(folder: &Path) -> bool {
    let files = InputFiles::default();
    let paths = files.list(folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
    let mentions = |text: String| {
        import::GROUP_TYPES.iter().any(|it| text.contains(it)) || text.contains("module")
    };
    paths
        .filter(|it| import::is_terraform_file(it))
        .any(|it| files.read(&it).map_or(true, mentions))
}

/// Adds its environment to a name, and to one that is still repeated the least that makes it unique.
fn tell_apart(groups: &mut [Group]) {
    for group in groups.iter_mut().filter(|it| !it.environment.is_empty()) {
        group.name = format!("{} ({})", group.name, group.environment_name());
    }
    let marks: [fn(&Group, usize) -> String; 5] = [
        |it, _| it.path.clone(),
        |it, _| short_address(&it.address),
        |it, _| it.environment.join(", "),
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
