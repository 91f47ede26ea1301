//! Writes changes back into a definition, as a diff. No file is edited.
//!
//! A change is one `task` or a few, and `search` offers edits for each. Nothing here understands an
//! expression: `splice` makes an edit in a `draft`, which is read again, and the first edit is taken
//! that gives the value, changes nothing else, and makes a safe `diff`. With none, it is by hand.

mod check;
mod diff;
mod draft;
mod literal;
mod outline;
mod privacy;
mod search;
mod splice;
mod task;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::field::Diagnostics;
use super::terraform::{Configuration, is_terraform_file};
use super::{Request, Variables};
use crate::change::{Change, Holder, Key};
use crate::model::Check;
use draft::Draft;
use search::{Candidate, Search};
use splice::Edit;
use task::Task;

/// The new text of each file that is edited or added.
pub(crate) type Texts = BTreeMap<PathBuf, String>;

/// The files that the diff is for.
pub(crate) trait Folder {
    /// A file's path from the folder in which the diff is applied.
    fn name(&self, file: &Path) -> Result<String, Obstacle>;

    /// With its byte order mark. None if the diff adds the file.
    fn original(&self, file: &Path) -> Option<String>;
}

/// Why changes are left to be made by hand.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// The value is computed, or its place is not found.
    NoPlace,
    /// With the flag or the variable of the environment that gives the value.
    Flag(String),
    Placeholder,
    /// An edit would also change the argument at this address, or the groups and arguments listed.
    SideEffect(String),
    /// It would also change this root, or this environment of one.
    Environment(String),
    /// The repository could not be searched for those, for this reason.
    Unsearched(String),
    /// The line has a comment, or text that may be secret.
    Private,
    /// The lines that may be shown do not tell where the hunk belongs.
    Ambiguous,
    Outside,
    /// By `terraform init`.
    Downloaded,
    Link,
    NotUtf8,
    NotInTerraform,
    ReplacesGroup,
    /// The provider ignores a change of `application_load_balancer`.
    NeverSent,
    /// The scenario or `--set` takes the place of the definition's value for this key.
    Overridden(&'static str),
    /// Nothing tells where the application answers.
    NoEndpoint,
    /// A zone that is to be added may be the one that the group has.
    UnnamedZone,
    NoSpareZone,
    NoSubnet,
    /// The group has one VM and no balancer.
    MayRunOnce,
    /// Without the changes that are by hand, these would do this harm.
    Unsafe(String),
}

/// A change as the user would make it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    /// A file and its line, before any edit.
    pub place: String,
    pub work: Work,
}

/// Names and values are as the definition writes them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Work {
    Set {
        name: String,
        now: Option<String>,
        new: String,
    },
    Zones {
        now: String,
        new: String,
        added: Vec<String>,
    },
    /// Keep a group in each of these zones.
    Groups(Vec<String>),
    /// Add an HTTP check. What is unknown must be asked for.
    Check {
        numbers: Vec<String>,
        port: Option<u32>,
        path: Option<String>,
        is_second: bool,
    },
    BalancerCheck,
}

/// What came of changes that belong together.
pub(crate) struct Attempt {
    pub entries: Vec<Entry>,
    pub obstacles: Vec<Obstacle>,
    /// With all of them made, if there is no obstacle.
    pub texts: Texts,
}

/// Tells which other environment differs between two sets of edits.
pub(crate) type Others<'a> = &'a dyn Fn([&Texts; 2]) -> Option<Obstacle>;

pub(crate) struct Editor<'a> {
    request: &'a Request<'a>,
    folder: &'a dyn Folder,
    others: Others<'a>,
    search: Search,
}

impl<'a> Editor<'a> {
    /// A pipe, a plan and a state have none.
    pub fn new(request: &'a Request, folder: &'a dyn Folder, others: Others<'a>) -> Option<Self> {
        let draft = Draft::new(request, Texts::new());
        let reading = draft.reading(request).filter(|_| !request.is_piped)?;
        let variable_file = request.variables.iter().rev().find_map(|it| match it {
            Variables::File(path) => Some(path.to_string_lossy().into_owned()),
            Variables::One { .. } => None,
        });
        Some(Self { request, folder, others, search: Search { draft, reading, variable_file } })
    }

    /// Terraform's address for the group, or for its copies.
    pub fn address(&self) -> Option<String> {
        let Search { draft, reading, .. } = &self.search;
        let address = &reading.resource().address;
        let repeated = address.split('[').next().filter(|_| reading.copies > 1);
        draft.is_terraform.then(|| repeated.unwrap_or(address).to_owned())
    }

    /// Whether the group's own definition can state the key.
    pub fn holds(&self, key: &Key) -> bool {
        self.search.path_of(key).is_some() && matches!(key.holder, Holder::Group | Holder::Check)
    }

    pub fn may_block_probes(&self) -> bool {
        self.search.may_block_probes()
    }

    /// Makes all the changes on top of `texts`. `check` has the numbers for a check that is added.
    pub fn attempt(&self, texts: &Texts, changes: &[Change], check: Option<Check>) -> Attempt {
        let mut tasks = Vec::from_iter(changes.iter().flat_map(|it| self.search.tasks(it, check)));
        // A new block comes first, and then long keys, so that the others can align with them.
        let mut order = Vec::from_iter(&mut tasks);
        order.sort_by_key(|task| match &task.entry.work {
            Work::Set { name, .. } => usize::MAX - name.len(),
            _ => 0,
        });
        let (mut draft, mut obstacles) = (Draft::new(self.request, texts.clone()), Vec::new());
        for task in order {
            match self.carry_out(task, &draft) {
                Ok(edited) => draft = edited,
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        let mut entries = Vec::from_iter(tasks.into_iter().map(|task| task.entry));
        entries.dedup();
        Attempt { entries, obstacles, texts: draft.edited }
    }

    /// The task's entry gets the place of the best edit that gives the value.
    fn carry_out(&self, task: &mut Task, draft: &Draft) -> Result<Draft, Obstacle> {
        let before = draft.reading(self.request).ok_or(Obstacle::NoPlace)?;
        if (task.is_done)(&before) {
            return Ok(draft.clone());
        }
        let mut obstacle = None;
        for Candidate { edit, place } in task.candidates.as_ref().map_err(Obstacle::clone)? {
            let Some(edited) = draft.with(edit) else { continue };
            let Some(after) = edited.reading(self.request).filter(&task.is_done) else { continue };
            let file = Path::new(&*edit.file);
            let found = (task.flaw)(&after)
                .or_else(|| after.side_effect(&before, &task.paths).map(Obstacle::SideEffect))
                .or_else(|| self.folder.name(file).err())
                .or_else(|| (self.others)([&draft.edited, &edited.edited]));
            let outcome = found.map_or_else(|| self.shown(draft, edit), Err);
            if obstacle.is_none() || outcome.is_ok() {
                task.entry.place = place.to_string();
            }
            match outcome {
                Ok(edited) => return Ok(edited),
                Err(found) => obstacle = obstacle.or(Some(found)),
            }
        }
        Err(obstacle.unwrap_or(Obstacle::NoPlace))
    }

    /// With the edit made so that a diff can show it. What is added may go after any neighbour.
    fn shown(&self, draft: &Draft, edit: &Edit) -> Result<Draft, Obstacle> {
        let file = Path::new(&*edit.file);
        let places = [None].into_iter().chain((0..).map(Some));
        let drafts = places.map_while(|after| draft.with(&Edit { after, ..edit.clone() }));
        let mut outcomes =
            drafts.map(|it| of_file(file, &it.edited[file], self.folder).map(|_| it));
        let first = outcomes.next().unwrap_or(Err(Obstacle::NoPlace));
        first.or_else(|obstacle| outcomes.flatten().last().ok_or(obstacle))
    }
}

/// For texts that attempts gave, and new files.
pub(crate) fn diff(texts: &Texts, folder: &dyn Folder) -> Result<String, Obstacle> {
    texts.iter().map(|(file, text)| of_file(file, text, folder)).collect()
}

fn of_file(file: &Path, text: &str, folder: &dyn Folder) -> Result<String, Obstacle> {
    const MARK: &str = "\u{feff}";
    let old = folder.original(file);
    let mark = if old.as_ref().is_some_and(|it| it.starts_with(MARK)) { MARK } else { "" };
    let may_show = |line: &str| privacy::may_show(line, is_terraform_file(file));
    diff::unified(&folder.name(file)?, old.as_deref(), &format!("{mark}{text}"), &may_show)
}

/// Whether any argument of a Terraform root differs between two readings of its files.
pub(crate) fn differs(requests: [&Request; 2]) -> bool {
    let survey =
        |request| Some(Configuration::load(request, &Diagnostics::default()).ok()?.survey());
    survey(requests[0]) != survey(requests[1])
}

#[cfg(test)]
mod tests;
