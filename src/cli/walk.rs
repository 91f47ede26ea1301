//! Finds the definitions and the scenarios under a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::exit::shown;
use super::files::{InputFiles, is_results, same_files};
use super::shell::path_word;
use crate::import::{self, Files as _, Outline, TERRAGRUNT, joined};
use crate::input::yaml;
use crate::scenario::{Reference, limits};

/// Files and folders.
pub(super) const MOST_ENTRIES: usize = 200_000;
/// For a look around that the user did not ask for.
pub(super) const A_GLANCE: usize = 20_000;
/// Ends the name of a scenario that stands in for a group of its folder.
pub(super) const TEAM_SCENARIO: &str = ".mendsim.yaml";
/// In bytes. No specification or scenario comes near it.
const LARGEST_DOCUMENT: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Tree {
    /// The folders of Terraform files, or why they do not parse.
    pub modules: BTreeMap<PathBuf, Result<Outline, String>>,
    /// The folders that have a `terragrunt.hcl`, with the module that each deploys if that is plain.
    pub terragrunt: BTreeMap<PathBuf, Option<PathBuf>>,
    pub specifications: Vec<PathBuf>,
    /// Plans and states.
    pub snapshots: Vec<PathBuf>,
    pub scenarios: Vec<ScenarioFile>,
    variable_files: Vec<PathBuf>,
    /// Whether the walk ended at its limit.
    pub is_partial: bool,
}

#[derive(Clone)]
pub(super) struct ScenarioFile {
    pub path: PathBuf,
    /// Its `group.from`.
    pub from: Option<Reference>,
    pub name: Option<String>,
}

impl Tree {
    pub fn walk(top: &Path, most_entries: usize) -> Result<Self, String> {
        let cannot_read =
            |error: &dyn std::error::Error| format!("cannot read {}: {error}", shown(top));
        let inside = top.canonicalize().map_err(|it| cannot_read(&it))?;
        let is_wanted = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0
                || !(is_hidden || entry.file_type().is_dir() && is_results(entry.path()))
        };
        let mut entries = WalkDir::new(top).sort_by_file_name().into_iter().filter_entry(is_wanted);
        let (mut tree, mut folders) = (Self::default(), BTreeSet::new());
        for entry in entries.by_ref().take(most_entries) {
            let entry = entry.map_err(|it| cannot_read(&it))?;
            let (path, folder) = (joined(entry.path(), "."), joined(entry.path(), ".."));
            let is_own = !entry.path_is_symlink()
                || path.canonicalize().is_ok_and(|it| it.starts_with(&inside));
            if !is_own || !path.is_file() {
                continue;
            }
            if import::is_terraform_file(&path) {
                folders.insert(folder);
            } else if entry.file_name() == TERRAGRUNT {
                tree.terragrunt
                    .insert(folder, import::terragrunt_module(&path, &InputFiles::default()));
            } else if is_variable_file(&path) {
                tree.variable_files.push(path);
            } else if !entry.path_is_symlink() && is_document(&path) {
                tree.add_document(path);
            }
        }
        let outline =
            |folder: PathBuf| (folder.clone(), import::outline(&folder, &InputFiles::default()));
        tree.modules = folders.into_iter().map(outline).collect();
        Ok(Self { is_partial: entries.next().is_some(), ..tree })
    }

    fn add_document(&mut self, path: PathBuf) {
        let Ok(text) = InputFiles::default().read(&path) else { return };
        if import::is_snapshot(&text) {
            self.snapshots.push(path);
        } else if import::is_definition(&path, &text) {
            self.specifications.push(path);
        } else {
            self.scenarios.extend(ScenarioFile::read(path, &text));
        }
    }

    /// The folders where `terraform` runs: those that no other folder calls or deploys.
    pub fn roots(&self) -> Vec<&PathBuf> {
        let deployed = self.terragrunt.values().flatten();
        let called: BTreeSet<_> =
            self.modules.keys().flat_map(|it| self.calls(it)).chain(deployed.clone()).collect();
        let mut roots = Vec::from_iter(self.modules.keys().filter(|it| !called.contains(it)));
        // Modules that call each other in a circle have no root, and must not go unreported.
        let reached: BTreeSet<_> =
            roots.iter().copied().chain(deployed).flat_map(|it| self.reach(it)).collect();
        roots.extend(self.modules.keys().filter(|it| !reached.contains(it)));
        roots
    }

    /// A folder, and all the modules that it calls, however indirectly.
    pub fn reach<'a>(&'a self, root: &'a PathBuf) -> BTreeSet<&'a PathBuf> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(folder) = pending.pop() {
            if reached.insert(folder) {
                pending.extend(self.calls(folder));
            }
        }
        reached
    }

    /// The variable files of each way to deploy a root: none, each of its own, and those that a
    /// scenario gives it together. Its own lie in its folder at any depth, but in no other Terraform
    /// folder, or else lie outside all such folders and set only its variables.
    pub fn environments(&self, root: &Path) -> Vec<Vec<PathBuf>> {
        let declared = self.outline(root).map_or(&[][..], |it| &it.variables);
        let is_own = |file: &&PathBuf| {
            let set = || import::variables_set(file, &InputFiles::default());
            let is_declared = |name: &String| declared.contains(name);
            let mut folders = file.ancestors().skip(1).map(|it| joined(it, "."));
            match folders.find(|it| self.modules.contains_key(it)) {
                Some(folder) if folder != root || is_automatic(file, root) => false,
                // A backend's settings are often kept under such a name.
                Some(_) => set().map_or(true, |set| set.is_empty() || set.iter().any(is_declared)),
                None => set().is_ok_and(|set| !set.is_empty() && set.iter().all(is_declared)),
            }
        };
        let own = self.variable_files.iter().filter(is_own).map(|it| vec![it.clone()]);
        let mut all = Vec::from_iter([Vec::new()].into_iter().chain(own));
        let named = self.named_environments(root);
        let is_part = |files: &Vec<PathBuf>, set: &Vec<PathBuf>| match files.is_empty() {
            true => set.iter().all(|it| is_automatic(it, root)),
            false => set.chunks(1).any(|it| same_files(it, files)),
        };
        all.retain(|files| !named.iter().any(|set| is_part(files, set)));
        for set in named {
            if !all.iter().any(|it| same_files(it, &set)) {
                all.push(set);
            }
        }
        all
    }

    /// Those that scenarios name.
    pub fn named_environments(&self, root: &Path) -> Vec<Vec<PathBuf>> {
        let own = self.scenarios.iter().filter(|it| root_of(&it.definition()) == root);
        own.map(ScenarioFile::variable_files).filter(|it| !it.is_empty()).collect()
    }

    pub fn outline(&self, folder: &Path) -> Option<&Outline> {
        self.modules.get(folder)?.as_ref().ok()
    }

    fn calls(&self, folder: &Path) -> &[PathBuf] {
        self.outline(folder).map_or(&[], |it| &it.calls)
    }

    pub fn has_group(&self, root: &PathBuf) -> bool {
        self.reach(root).into_iter().any(|it| self.outline(it).is_some_and(|it| it.has_group))
    }

    /// Where groups are defined, as far as can be told without importing them.
    pub fn places(&self) -> Vec<&PathBuf> {
        let deploys = |(_, module): &(_, &Option<PathBuf>)| {
            module.as_ref().is_some_and(|it| self.has_group(it))
        };
        let roots = self.roots().into_iter().filter(|it| self.has_group(it));
        roots
            .chain(self.terragrunt.iter().filter(deploys).map(|it| it.0))
            .chain(&self.specifications)
            .collect()
    }
}

impl ScenarioFile {
    pub fn read(path: PathBuf, text: &str) -> Option<Self> {
        let Ok(mut documents) = yaml::documents::<Value>(text, limits::VALUES) else {
            // A scenario that does not parse must not give way to the defaults unnoticed.
            let is_one = text.lines().any(|it| it.starts_with("group:")) && text.contains("from:");
            let from = Some(Reference::default());
            return (is_one || is_team_scenario(&path)).then_some(Self { path, from, name: None });
        };
        let document =
            documents.pop().filter(|it| it["group"].is_object() || is_team_scenario(&path))?;
        let text = |value: &Value| match value {
            Value::Number(number) => Some(number.to_string()),
            _ => Some(value.as_str()?.trim().to_owned()),
        };
        let from =
            Some(&document["group"]["from"]).filter(|it| !it.is_null()).map(|from| Reference {
                path: text(from).or(text(&from["path"])).unwrap_or_default(),
                group: text(&from["group"]),
                var_files: from["var_files"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .flat_map(text)
                    .collect(),
            });
        Some(Self { path, from, name: text(&document["name"]) })
    }

    /// Those of a folder that stand in for its groups.
    pub fn of_team(folder: &Path) -> Result<Vec<Self>, String> {
        let files = InputFiles::default();
        let names = BTreeSet::from_iter(files.list(folder).unwrap_or_default());
        let paths = names.iter().map(|it| joined(folder, it)).filter(|it| is_team_scenario(it));
        let read = |path: PathBuf| files.read(&path).map(|text| Self::read(path, &text));
        paths.map(read).filter_map(Result::transpose).collect()
    }

    /// What its `group.from` names.
    pub fn definition(&self) -> PathBuf {
        joined(&joined(&self.path, ".."), self.from.as_ref().map_or("", |it| &it.path))
    }

    pub fn variable_files(&self) -> Vec<PathBuf> {
        self.from.iter().flat_map(|it| variable_files(&joined(&self.path, ".."), it)).collect()
    }
}

/// Those of a scenario in this folder.
pub(super) fn variable_files(folder: &Path, from: &Reference) -> Vec<PathBuf> {
    from.var_files.iter().map(|file| joined(folder, file)).collect()
}

/// A file of Terraform stands for its part of the folder.
pub(super) fn root_of(definition: &Path) -> PathBuf {
    joined(definition, if import::is_terraform_file(definition) { ".." } else { "." })
}

pub(super) fn is_team_scenario(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(TEAM_SCENARIO) && !name.starts_with('.')
}

fn is_variable_file(path: &Path) -> bool {
    let name = path.to_string_lossy();
    name.ends_with(".tfvars") || name.ends_with(".tfvars.json")
}

/// Whether Terraform reads it unasked, as a part of every environment.
fn is_automatic(file: &Path, root: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_end_matches(".json");
    joined(file, "..") == root && (name == "terraform.tfvars" || name.ends_with(".auto.tfvars"))
}

fn is_document(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    [".yaml", ".yml", ".json"].iter().any(|it| name.ends_with(it))
        && !name.contains(".tfvars")
        && path.metadata().is_ok_and(|it| it.len() <= LARGEST_DOCUMENT)
}

/// Lines for the message that a folder has no group of its own.
pub(super) fn elsewhere(folder: &Path) -> String {
    const MOST_LISTED: usize = 10;
    let tree = Tree::walk(folder, A_GLANCE).unwrap_or_default();
    let mut places = tree.places();
    places.retain(|it| **it != joined(folder, "."));
    if places.is_empty() {
        return String::new();
    }
    let listed = places.iter().take(MOST_LISTED).map(|it| format!("\n  {}", path_word(it)));
    let more = (places.len() > MOST_LISTED).then(|| "\n  ...".to_owned());
    format!(
        "\nGroups are defined in the places below. Name one of them, or add --all to lint, run, \
         check or tune:{}",
        String::from_iter(listed.chain(more))
    )
}
