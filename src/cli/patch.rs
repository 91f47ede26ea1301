//! Makes `change.patch` from the steps of a recommendation, and leaves the others to be made by hand.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::files::{InputFiles, folder_name};
use super::input::ScenarioArgs;
use super::others::{Other, Repository, real, top};
use super::output::group_folder;
use super::walk::TEAM_SCENARIO;
use crate::change::{self, Design, Holder, Key, Value};
use crate::decide::tuning::Tuning;
use crate::import::patch::{self, Attempt, Editor, Folder, Obstacle, Texts};
use crate::import::{Request, Variables, joined};
use crate::input::printable;

use crate::lint;
use crate::model::Config;
use crate::report::commands::tune::{ToDo, team_scenario};
use crate::scenario::{NoFiles, Reference, Scenario};

pub(super) struct Patch {
    /// Empty if nothing can be written.
    pub diff: String,
    pub to_do: Vec<ToDo>,
    pub adds_scenario: bool,
    texts: Texts,
}

/// Patches the groups of one command.
#[derive(Default)]
pub(super) struct Patcher {
    /// Variable files that the command gives to several roots.
    shared: Vec<PathBuf>,
    repository: Repository,
    /// The changes to several groups, and the files as they were before any of them.
    gathered: Texts,
    originals: InputFiles,
}

/// The work on one group.
struct Job<'a> {
    input: &'a ScenarioArgs,
    current: &'a Scenario,
    recommended: &'a Scenario,
    tuning: &'a Tuning,
    request: &'a Request<'a>,
    editor: Editor<'a>,
    folder: &'a WorkingFolder,
}

impl Patcher {
    pub fn sharing(shared: Vec<PathBuf>) -> Self {
        Self { shared, ..Self::default() }
    }

    /// Nothing if there is no definition that could be patched.
    pub fn one(
        &self,
        input: &ScenarioArgs,
        scenarios: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Option<Patch> {
        self.on_top(Texts::new(), input.definition.files.frozen(), input, scenarios, tuning)
    }

    /// Adds a group's changes to those of the groups before it, which may be in the same lines.
    pub fn gather(
        &mut self,
        input: &ScenarioArgs,
        scenarios: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Vec<ToDo> {
        self.originals.absorb(&input.definition.files);
        let patch =
            self.on_top(self.gathered.clone(), self.originals.frozen(), input, scenarios, tuning);
        let Some(Patch { to_do, texts, .. }) = patch else { return Vec::new() };
        self.gathered = texts;
        to_do
    }

    pub fn gathered(&self) -> Option<String> {
        let diff = patch::diff(&self.gathered, &WorkingFolder(self.originals.frozen()));
        diff.ok().filter(|it| !it.is_empty())
    }

    fn on_top(
        &self,
        texts: Texts,
        files: InputFiles,
        input: &ScenarioArgs,
        [current, recommended]: [&Scenario; 2],
        tuning: &Tuning,
    ) -> Option<Patch> {
        let path = input.definition_path(Some(current));
        let definition = input.definition.imports().get(&path)?.definition.clone();
        let (flags, home) = (input.definition.with_files(files.clone()), home(&path));
        let is_root = path.is_dir() || crate::import::is_terraform_file(&path);
        let others = LazyCell::new(|| self.repository.others(is_root.then_some(&home), &flags));
        let other_change = |texts: [&Texts; 2]| {
            if let Some(file) = self.shared.iter().find(|it| texts[0].get(*it) != texts[1].get(*it))
            {
                return Some(Obstacle::Environment(format!(
                    "each root that takes {}",
                    file.display()
                )));
            }
            match &*others {
                Ok(others) => {
                    let changed = Vec::from_iter(
                        others
                            .iter()
                            .filter(|it| it.differs(&files, texts))
                            .map(|it| it.name.clone()),
                    );
                    (!changed.is_empty()).then(|| Obstacle::Environment(changed.join("; ")))
                }
                Err(reason) => Some(Obstacle::Unsearched(reason.clone())),
            }
        };
        let folder = &WorkingFolder(files.clone());
        let make = |request: &Request| {
            let editor = Editor::new(request, folder, &other_change)?;
            let job = Job { input, current, recommended, tuning, request, editor, folder };
            let written = Scenario::of_definition(&definition, NoFiles, Vec::new()).ok();
            let (mut texts, mut to_do) = job.steps(texts, written.as_ref());
            let scenario = slo_to_state([current, recommended]).and_then(|count| {
                let others = others.as_deref().ok()?;
                job.scenario(count, &texts, &to_do, others)
            });
            let adds_scenario = scenario.is_some();
            texts.extend(scenario);
            to_do.extend(job.in_scenario(adds_scenario));
            Some(Patch { diff: patch::diff(&texts, folder).ok()?, to_do, adds_scenario, texts })
        };
        flags.request(&path, make).ok()?
    }
}

/// The folder of a definition.
fn home(path: &Path) -> PathBuf {
    joined(path, if path.is_dir() { "." } else { ".." })
}

/// The `slo.min_serving` that `tune` held to, if the scenario's own would grow with the group.
pub(super) fn slo_to_state([current, recommended]: [&Scenario; 2]) -> Option<u32> {
    let is_resized = current.config().group.size != recommended.config().group.size;
    current.fixed_min_serving().filter(|_| is_resized)?.1.parse().ok()
}

impl Job<'_> {
    /// `written` is the definition's own group, with nothing laid over it.
    fn steps(&self, mut texts: Texts, written: Option<&Scenario>) -> (Texts, Vec<ToDo>) {
        let (config, mut made, mut to_do) = (self.current.config(), Design::default(), Vec::new());
        let check = self.recommended.config().group.health_checks.first().copied();
        let overridden = self.overridden(written);
        // A new check is written with its final numbers, and a key of one check among several is by hand.
        let is_of_one =
            |(key, _): &(String, String)| key.starts_with("health_check") && !is_setting(key);
        let edits_checks =
            !config.group.health_checks.is_empty() && !self.tuning.changes().iter().any(is_of_one);
        for mut step in disjoint(&self.tuning.steps) {
            step.changes.retain(|it| edits_checks || it.key.holder != Holder::Check);
            let Attempt { entries, mut obstacles, texts: edited } =
                self.editor.attempt(&texts, &step.changes, check);
            obstacles.extend(overridden.clone());
            obstacles.extend(starts_second_vm(config, &step).then_some(Obstacle::MayRunOnce));
            let with_step = made.clone().and(&step);
            if obstacles.is_empty() {
                obstacles.extend(self.objection(&edited, &with_step));
            }
            if obstacles.is_empty() {
                (texts, made) = (edited, with_step);
            } else if !entries.is_empty() {
                to_do.push(ToDo::ByHand(entries, obstacles));
            }
            let adds_check = [&change::HEALTH_CHECK, &change::CHECK_SEES]
                .iter()
                .any(|it| step.get(it).is_some());
            to_do.extend(
                (adds_check && self.editor.may_block_probes()).then_some(ToDo::SecurityGroups),
            );
        }
        (texts, to_do)
    }

    /// Advice for another group than the definition's must not be written into it.
    fn overridden(&self, written: Option<&Scenario>) -> Option<Obstacle> {
        let Some(written) = written else { return Some(Obstacle::Overridden("a key")) };
        let differences = Design::between(written.config(), self.current.config()).changes;
        let key = differences.iter().map(|it| it.key).find(|key| self.editor.holds(key))?;
        Some(Obstacle::Overridden(key.name))
    }

    /// To the files with only these changes made.
    fn objection(&self, texts: &Texts, made: &Design) -> Option<Obstacle> {
        let slo = Vec::from_iter(self.current.fixed_min_serving());
        let definition = self.input.definition.with_files(self.folder.0.with_texts(texts.clone()));
        let mut input = ScenarioArgs { definition, is_quiet: true, ..self.input.clone() };
        // The old events may not be valid in the new zones.
        let events = made.assignments(self.current).into_iter().filter(|(key, _)| key == "events");
        input
            .changes
            .extend(events.chain(slo.clone()).map(|(key, value)| format!("{key}={value}")));
        let (Ok(before), Ok(after), Ok(wanted)) =
            (self.current.with(&slo), input.load(), made.apply(self.current))
        else {
            return Some(Obstacle::Unsafe("the group would not be valid".to_owned()));
        };
        let missing = Design::between(after.config(), wanted.config()).changes;
        // Terraform holds the zones as a set, so their order is no difference.
        let counts = [&after, &wanted].map(|it| it.config().group.zones.len());
        let is_missing = |key: &&Key| {
            key.holder != Holder::Check && (**key != change::ZONES || counts[0] != counts[1])
        };
        if let Some(key) = missing.iter().map(|it| it.key).find(is_missing) {
            return Some(Obstacle::Overridden(key.name));
        }
        lint::objections(&before, &after).into_iter().next().map(|it| Obstacle::Unsafe(it.problem))
    }

    /// A file that states the SLO for this group in this environment alone, if one can.
    fn scenario(
        &self,
        count: u32,
        texts: &Texts,
        to_do: &[ToDo],
        others: &[Other],
    ) -> Option<(PathBuf, String)> {
        let (request, home) = (self.request, home(self.request.path));
        let files = self.input.definition.variable_files();
        // A scenario without `var_files` is for every environment, and none can name a `--var`.
        let is_for_others = files.is_empty() && others.iter().any(|it| it.is_of(&home));
        let is_flag = |it: &Obstacle| {
            matches!(it, Obstacle::Flag(_) | Obstacle::Placeholder | Obstacle::Overridden(_))
        };
        let has_flag =
            to_do.iter().any(|it| matches!(it, ToDo::ByHand(_, all) if all.iter().any(is_flag)));
        let is_workspace = |it: &Variables| matches!(it, Variables::One { name, .. } if name == "terraform.workspace");
        let is_stated = self.current.definition().is_some()
            || self.current.written("slo.min_serving").is_some();
        if is_stated || is_for_others || has_flag || request.variables.iter().any(is_workspace) {
            return None;
        }
        let address = self.editor.address();
        let from = Reference {
            path: relative(if address.is_some() { &home } else { request.path }, &home)?,
            group: address.clone().or(request.group.map(str::to_owned)),
            var_files: files.iter().map(|it| relative(it, &home)).collect::<Option<_>>()?,
        };
        let name = address.map_or_else(|| folder_name(self.current.name()), |it| group_folder(&it));
        let environment = files.last().and_then(|it| it.file_prefix()).unwrap_or("2".as_ref());
        let names =
            [name.clone(), format!("{name}-{}", folder_name(&environment.to_string_lossy()))];
        let mut paths =
            names.into_iter().map(|name| joined(&home, &format!("{name}{TEAM_SCENARIO}")));
        let file = paths.find(|it| it.symlink_metadata().is_err() && !texts.contains_key(it))?;
        self.folder
            .name(&file)
            .ok()
            .map(|_| (file, team_scenario(self.current.name(), &from, count)))
    }

    /// What no definition holds.
    fn in_scenario(&self, states_slo: bool) -> Vec<ToDo> {
        let changes = self.tuning.changes().into_iter().filter(|(key, _)| !is_setting(key));
        let slo = slo_to_state([self.current, self.recommended]).filter(|_| !states_slo);
        changes.map(|(key, value)| ToDo::InScenario(key, value)).chain(slo.map(ToDo::Slo)).collect()
    }
}

fn is_setting(key: &str) -> bool {
    Key::named(key).is_some() || key.ends_with(".sees")
}

/// Steps that change the same key become one, so that each key is written once.
fn disjoint(steps: &[Design]) -> Vec<Design> {
    let mut merged: Vec<Design> = Vec::new();
    for step in steps {
        let shares_key = |it: &mut Design| it.changes.iter().any(|it| step.get(it.key).is_some());
        let earlier =
            merged.extract_if(.., shares_key).fold(Design::default(), |all, it| all.and(&it));
        merged.push(earlier.and(step));
    }
    merged
}

/// Beside a lone VM that no balancer serves, even if only for a rollout.
fn starts_second_vm(config: &Config, step: &Design) -> bool {
    let group = &config.group;

    let is_above =
        |key, limit| matches!(step.get(key), Some(Value::Count(count)) if *count > limit);
    let expands = group.settings.max_expansion == 0 && is_above(&change::MAX_EXPANSION, 0);
    let grows = is_above(&change::SIZE, 1) || is_above(&change::MAX_SIZE, 1);
    group.size_at_peak() == 1
        && group.balancer.is_none()
        && !group.is_of_nodes()
        && (grows || expands)
}

/// The path of a file of the repository from one of its folders.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    let (file, folder) = (real(file), real(folder));
    let (levels, common) = folder.ancestors().enumerate().find(|(_, it)| file.starts_with(it))?;
    let rest = file.strip_prefix(common).ok().filter(|_| common.starts_with(real(&top())))?;
    let path = joined(Path::new(&"../".repeat(levels)), rest.to_str()?);
    Some(path.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// With the files as they were read.
struct WorkingFolder(InputFiles);

impl Folder for WorkingFolder {
    fn name(&self, file: &Path) -> Result<String, Obstacle> {
        let whole = real(&joined(file, "..")).join(file.file_name().unwrap_or_default());
        let name = whole.strip_prefix(real(Path::new("."))).ok().and_then(Path::to_str);
        let name = name.filter(|it| printable(it) == *it).ok_or(Obstacle::Outside)?;
        if file.iter().any(|step| step == ".terraform") {
            Err(Obstacle::Downloaded)
        } else if file.is_symlink() {
            Err(Obstacle::Link)
        } else if file.exists() && self.original(file).is_none() {
            Err(Obstacle::NotUtf8)
        } else {
            Ok(name.replace(std::path::MAIN_SEPARATOR, "/"))
        }
    }

    fn original(&self, file: &Path) -> Option<String> {
        self.0.utf8(file)
    }
}
