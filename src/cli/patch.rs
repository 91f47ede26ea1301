//! Makes `change.patch`, and proves that it gives the recommendation.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::InputFiles;
use super::input::ScenarioArgs;
use crate::decide::tuning::{Advice, Tuning, text_of};
use crate::import::patch::{self, Barred, Chore, Folder, Obstacle};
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

/// Nothing if there is no definition that could be patched, or nothing to change.
pub(super) fn of(
    input: &ScenarioArgs,
    [current, recommended]: [&Scenario; 2],
    tuning: &Tuning,
) -> Option<Proven> {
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

    let files = input.definition.files.frozen();
    let here = WorkingFolder { path: Path::new(".").canonicalize().ok()?, files: files.clone() };
    let patch = input
        .definition
        .with_files(files.clone())
        .request(&path, |it| patch::write(it, &wanted, &here));
    let patch = patch.ok()??;
    let (diff, mut chores) = (patch.diff(&files, &here)?, patch.chores);
    let chore = |(key, value), obstacle| Chore::Unwritten { key, value, obstacle };
    chores.extend(replacing.into_iter().map(|it| chore(it, Obstacle::ReplacesGroup)));

    let definition = input.definition.with_files(files.with_texts(patch.texts));
    let patched = ScenarioArgs { definition, ..input.clone() }.load_quietly().ok()?;
    let unwritten: Vec<_> =
        changes.into_iter().filter(|(key, it)| !has(&patched, key, it)).collect();
    for (key, _) in &unwritten {
        if !chores
            .iter()
            .any(|it| matches!(it, Chore::Unwritten { key: known, .. } if known == key))
        {
            chores
                .push(chore((key.clone(), tuning.recommended[key].clone()), Obstacle::Overridden));
        }
    }
    let slo = Vec::from_iter(current.fixed_min_serving());
    let [ours, theirs] =
        [patched.with(&[&unwritten[..], &slo].concat()).ok()?, recommended.with(&slo).ok()?];
    is_same(ours.config(), theirs.config()).then_some(Proven { diff, chores, unwritten })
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

struct WorkingFolder {
    path: PathBuf,
    files: InputFiles,
}

impl Folder for WorkingFolder {
    fn name(&self, file: &Path) -> Result<String, Barred> {
        let whole = file.canonicalize().map_err(|_| Barred::Outside)?;
        let name = whole.strip_prefix(&self.path).ok().and_then(Path::to_str);
        let name = name.filter(|it| printable(it) == *it).ok_or(Barred::Outside)?;
        if file.iter().any(|step| step == ".terraform") {
            Err(Barred::Downloaded)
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
