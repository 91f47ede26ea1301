//! The other environments of a repository, which a patch must leave as they are.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::definition::DefinitionArgs;
use super::environments::environments;
use super::exit::shown;
use super::files::InputFiles;
use super::walk::{MOST_ENTRIES, Tree};
use crate::import::patch::{self, Texts};
use crate::import::{Files, Request, Variables, is_terraform_file, joined};

#[derive(Default)]
pub(super) struct Repository {
    tree: OnceCell<Result<Tree, String>>,
    /// Those of each root, read once for all the groups of a command.
    environments: RefCell<BTreeMap<PathBuf, Vec<Other>>>,
}

/// A Terraform root with its variable files.
#[derive(Clone)]
pub(super) struct Other {
    pub name: String,
    root: PathBuf,
    flags: DefinitionArgs,
}

/// Git's top folder, or else the working one.
pub(super) fn top() -> PathBuf {
    let here = real(Path::new("."));
    let levels = here.ancestors().position(|it| it.join(".git").exists()).unwrap_or(0);
    joined(Path::new("."), &"../".repeat(levels))
}

/// With no link in it, so that a file has one name.
pub(super) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Repository {
    /// All but the one in which `flags` read the Terraform folder `own`.
    pub fn others(&self, own: Option<&Path>, flags: &DefinitionArgs) -> Result<Vec<Other>, String> {
        let tree = self.tree.get_or_init(|| Tree::walk(&top(), MOST_ENTRIES)).as_ref()?;
        if tree.is_partial {
            return Err(format!("it has over {MOST_ENTRIES} files and folders"));
        }
        let is_own = |root: &Path| own.is_some_and(|own| real(own) == real(root));
        let given = flags.variable_files();
        let (mut others, roots) = (Vec::new(), tree.roots());
        for root in tree.modules.keys().filter(|it| roots.contains(it) || is_own(it)) {
            let mut cache = self.environments.borrow_mut();
            let read = |sets| read(tree, root, sets, flags);
            let mut all =
                cache.entry(root.clone()).or_insert_with(|| read(tree.environments(root))).clone();
            if is_own(root) {
                all.retain(|it| !is_part_of(&it.flags.variable_files(), &given));
                // The files before the last may be common to all environments.
                if let [common @ .., _, _] = &given[..] {
                    let common = &given[..=common.len()];
                    let sets = tree.environments(root).into_iter();
                    let sets = sets.filter(|it| !it.is_empty() && !is_part_of(it, &given));
                    all.extend(read(sets.map(|it| [common, &it].concat()).collect()));
                }
            }
            others.extend(all);
        }
        for (folder, module) in &tree.terragrunt {
            let deployed = module.iter().flat_map(|it| read(tree, it, vec![Vec::new()], flags));
            others.extend(deployed.map(|it| Other { name: shown(folder), ..it }));
        }
        Ok(others)
    }
}

/// The variable files of a command make one environment together.
fn is_part_of(files: &[PathBuf], given: &[PathBuf]) -> bool {
    let is_given = |file: &PathBuf| given.iter().any(|it| real(it) == real(file));
    files.is_empty() == given.is_empty() && files.iter().all(is_given)
}

/// With each `--var` of the command that the root declares.
fn read(tree: &Tree, root: &Path, sets: Vec<Vec<PathBuf>>, flags: &DefinitionArgs) -> Vec<Other> {
    let declared = tree.outline(root).map_or(&[][..], |it| &it.variables);
    let mut flags = flags.with_files(InputFiles::default());
    flags.variables.retain(|given| {
        matches!(given, Variables::One { name, .. } if name.contains('.') || declared.contains(name))
    });
    let deployed = environments(root, sets, &flags).into_iter().filter(|it| it.refusal.is_none());
    let other = |files: &[PathBuf], flags| {
        let files = Vec::from_iter(files.iter().map(|it| shown(it))).join(" and ");
        let files = if files.is_empty() { "no --var-file" } else { &files };
        Other { name: format!("{} with {files}", shown(root)), root: root.to_owned(), flags }
    };
    deployed.map(|it| other(&it.files, it.flags)).collect()
}

impl Other {
    pub fn is_of(&self, root: &Path) -> bool {
        real(&self.root) == real(root)
    }

    /// Whether it differs between two sets of edits to `files`.
    pub fn differs(&self, files: &InputFiles, [before, after]: [&Texts; 2]) -> bool {
        let read = BTreeSet::from_iter(self.flags.files.paths().iter().map(|it| real(it)));
        // Any resource may take a value from a JSON or YAML file, though no group does.
        let may_read = |file: &PathBuf| {
            let is_terraforms =
                is_terraform_file(file) || file.to_string_lossy().contains(".tfvars");
            !is_terraforms || read.contains(&real(file))
        };
        if !after.keys().any(|file| before.get(file) != after.get(file) && may_read(file)) {
            return false;
        }
        let overlay = |texts: &Texts| {
            let text = |file: &PathBuf| texts.get(file).cloned().or_else(|| files.read(file).ok());
            let texts = after.keys().filter_map(|file| Some((real(file), text(file)?)));
            Rc::new(Overlay { files: self.flags.files.frozen(), texts: texts.collect() })
        };
        let differs = |request: &Request| {
            let [old, new] =
                [before, after].map(|it| Request { files: overlay(it), ..request.clone() });
            patch::differs([&old, &new])
        };
        self.flags.request(&self.root, differs).unwrap_or(false)
    }
}

/// Files in which some have another text, by whatever path or link they are reached.
struct Overlay {
    files: InputFiles,
    texts: Texts,
}

impl Files for Overlay {
    fn read(&self, path: &Path) -> Result<String, String> {
        self.texts.get(&real(path)).cloned().map_or_else(|| self.files.read(path), Ok)
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        self.files.list(directory)
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
        self.files.absolute(path)
    }
}
