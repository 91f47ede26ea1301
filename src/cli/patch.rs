//! Makes `change.patch`, and proves that it gives the recommendation.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::InputFiles;
use super::input::ScenarioArgs;
use super::walk::{A_GLANCE, Tree};
use crate::decide::tuning::{Advice, Tuning, text_of};
use crate::import::joined;
use crate::import::patch::{self, Barred, Chore, Folder, Obstacle, Patch};
use crate::input::printable;
use crate::lint::replaces_the_group;
use crate::model::Config;
use crate::scenario::{NoFiles, Scenario};

#[derive(Default)]
pub(super) struct Proven {
    /// Empty if nothing can be written.
    pub diff: String,
    pub chores: Vec<Chore>,
    /// The changes that a command must still be given once the diff is applied.
    pub unwritten: Vec<(String, String)>,
}

/// Patches the groups of one command.
#[derive(Default)]
pub(super) struct Patcher {
    /// Files that definitions out of sight read too.
    shared: Vec<PathBuf>,
    /// Of the working folder.
    tree: OnceCell<Tree>,
    /// The changes to several groups, and the files as they were before any of them.
    gathered: Patch,
    originals: InputFiles,
}

impl Patcher {
    pub fn sharing(shared: Vec<PathBuf>) -> Self {
        Self { shared, ..Self::default() }
    }

    /// Nothing if there is no definition that could be patched, or nothing to change.
    pub fn one(
        &self,
        input: &ScenarioArgs,
        scenarios: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Option<Proven> {
        let files = input.definition.files.frozen();
        let (patch, unwritten) = self.prove(input, &files, scenarios, tuning)?;
        let diff = patch.diff(&files, &self.folder(&files, None)?)?;
        Some(Proven { diff, chores: patch.chores, unwritten })
    }

    /// Adds a group's changes to those of the groups before it, which may be in the same lines.
    pub fn gather(
        &mut self,
        input: &ScenarioArgs,
        scenarios: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Vec<Chore> {
        self.originals.absorb(&input.definition.files);
        let files = input.definition.files.with_texts(self.gathered.texts.clone());
        let Some((mut patch, _)) = self.prove(input, &files, scenarios, tuning) else {
            let changed = tuning
                .changes()
                .into_iter()
                .map(|(key, _)| (tuning.recommended[&key].clone(), key));
            return changed
                .map(|(value, key)| Chore::Unwritten { key, value, obstacle: Obstacle::NoPlace })
                .collect();
        };
        let chores = std::mem::take(&mut patch.chores);
        self.gathered.append(patch);
        chores
    }

    pub fn gathered(&self) -> Option<String> {
        let diff = self.gathered.diff(&self.originals, &self.folder(&self.originals, None)?);
        diff.filter(|it| !it.is_empty())
    }

    fn folder<'a>(
        &'a self,
        files: &'a InputFiles,
        root: Option<PathBuf>,
    ) -> Option<WorkingFolder<'a>> {
        Some(WorkingFolder {
            path: Path::new(".").canonicalize().ok()?,
            root,
            files,
            patcher: self,
        })
    }

    /// The patch, and the changes that it leaves out.
    fn prove(
        &self,
        input: &ScenarioArgs,
        files: &InputFiles,
        [current, recommended]: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Option<(Patch, Vec<(String, String)>)> {
        let path = input.definition_path(Some(current));
        let definition = input.definition.imports().get(&path)?.definition.clone();
        if tuning.verdict == Advice::Keep {
            return None;
        }
        // A scenario or `--set` may differ from the definition in a key that is not to change.
        let bare = Scenario::of_definition(&definition, NoFiles, Vec::new()).ok();
        let changes = tuning.changes();
        let differs = |(key, value): &(&String, &Value)| match &bare {
            Some(bare) => !has(bare, key, &text_of(value)),
            None => changes.iter().any(|(changed, _)| changed == *key),
        };
        let wanted = tuning.recommended.iter().filter(|(key, _)| *key != "events").filter(differs);
        let is_terraform = input.is_terraform(Some(current));
        let (replacing, wanted): (Vec<_>, Vec<_>) = wanted
            .map(|(key, value)| (key.clone(), value.clone()))
            .partition(|(key, _)| is_terraform && replaces_the_group(key));

        let root = joined(&path, if path.is_dir() { "." } else { ".." }).canonicalize().ok();
        let here = self.folder(files, root)?;
        let flags = input.definition.with_files(files.clone());
        let mut patch = flags.request(&path, |it| patch::write(it, &wanted, &here)).ok()??;
        let chores = &mut patch.chores;
        let chore = |(key, value), obstacle| Chore::Unwritten { key, value, obstacle };
        chores.extend(replacing.into_iter().map(|it| chore(it, Obstacle::ReplacesGroup)));

        let definition = input.definition.with_files(files.with_texts(patch.texts.clone()));
        let mut patched = ScenarioArgs { definition, is_quiet: true, ..input.clone() };
        // The old events may not be valid in the new zones.
        let events = changes.iter().find(|(key, _)| key == "events");
        patched.changes.extend(events.map(|(key, value)| format!("{key}={value}")));
        let patched = patched.load().ok()?;
        let is_unwritten =
            |(key, it): &(String, String)| key == "events" || !has(&patched, key, it);
        let unwritten: Vec<_> = changes.into_iter().filter(is_unwritten).collect();
        for (key, _) in &unwritten {
            if !chores
                .iter()
                .any(|it| matches!(it, Chore::Unwritten { key: known, .. } if known == key))
            {
                chores.push(chore(
                    (key.clone(), tuning.recommended[key].clone()),
                    Obstacle::Overridden,
                ));
            }
        }
        let slo = Vec::from_iter(current.fixed_min_serving());
        let [ours, theirs] =
            [patched.with(&[&unwritten[..], &slo].concat()).ok()?, recommended.with(&slo).ok()?];
        is_same(ours.config(), theirs.config()).then_some((patch, unwritten))
    }
}

fn has(scenario: &Scenario, key: &str, value: &str) -> bool {
    scenario.with(&[(key, value)]).is_ok_and(|it| is_same(it.config(), scenario.config()))
}

/// Terraform holds the zones as a set, so their order is no difference.
fn is_same(a: &Config, b: &Config) -> bool {
    let sorted = |config: &Config| {
        let mut config = config.clone();
        config.group.zones.sort();
        config
    };
    sorted(a) == sorted(b)
}

struct WorkingFolder<'a> {
    path: PathBuf,
    /// The folder of the group's definition, while its edits are sought.
    root: Option<PathBuf>,
    files: &'a InputFiles,
    patcher: &'a Patcher,
}

impl WorkingFolder<'_> {
    /// Whether a file is of a module that another configuration in the working folder calls too.
    fn has_other_callers(&self, name: &str) -> bool {
        let folder = joined(Path::new(name), "..");
        let is_other = |it: &Path| {
            self.root
                .as_ref()
                .is_some_and(|root| *root != joined(&self.path, &it.to_string_lossy()))
        };
        if !is_other(&folder) {
            return false;
        }
        let tree = self
            .patcher
            .tree
            .get_or_init(|| Tree::walk(Path::new("."), A_GLANCE).unwrap_or_default());
        let mut others = tree.roots().into_iter().filter(|it| is_other(it) && **it != folder);
        others.any(|root| tree.reach(root).contains(&folder))
    }
}

impl Folder for WorkingFolder<'_> {
    fn name(&self, file: &Path) -> Result<String, Barred> {
        let whole = file.canonicalize().map_err(|_| Barred::Outside)?;
        let name = whole.strip_prefix(&self.path).ok().and_then(Path::to_str);
        let name = name.filter(|it| printable(it) == *it).ok_or(Barred::Outside)?;
        if file.iter().any(|step| step == ".terraform") {
            Err(Barred::Downloaded)
        } else if self.patcher.shared.iter().any(|it| it == file) || self.has_other_callers(name) {
            Err(Barred::Shared)
        } else if file.is_symlink() {
            Err(Barred::Link)
        } else if self.files.utf8(file).is_none() {
            Err(Barred::NotUtf8)
        } else {
            Ok(name.replace(std::path::MAIN_SEPARATOR, "/"))
        }
    }

    fn preamble(&self, file: &Path) -> &'static str {
        const MARK: &str = "\u{feff}";
        if self.files.utf8(file).is_some_and(|text| text.starts_with(MARK)) { MARK } else { "" }
    }
}
