//! Writes new settings back into a definition, as a diff. No file is edited.
//!
//! `keys` says where a definition holds a key, and `search` finds the edit for it. `splice` makes
//! that in a `draft`, by the `outline` of the text, and `diff` shows what `privacy` allows.

mod check;
mod diff;
mod draft;
mod keys;
mod literal;
mod outline;
mod privacy;
mod search;
mod splice;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::{Files, Request, Variables, per_zone, zones};
use crate::model::BalancerKind;
use draft::{Draft, Reading};
use keys::Holder;
use literal::Literal;
use privacy::Privacy;
use search::{Search, Update};
use splice::Edit;

const DEADLINE: &str = "max_checking_health_duration";

/// The folder in which the diff is to be applied.
pub(crate) trait Folder {
    /// A file's path from there.
    fn name(&self, file: &Path) -> Result<String, Barred>;
    /// What comes before a file's text: its byte order mark, or nothing.
    fn preamble(&self, file: &Path) -> &'static str;
}

/// Why a diff must not change a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Barred {
    Outside,
    /// By `terraform init`.
    Downloaded,
    /// With other configurations.
    Shared,
    Link,
    NotUtf8,
}

/// Why a key cannot be written. Each text is a file and a line, unless it says otherwise.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// It is a key of scenarios alone.
    NoSuchKey,
    NotInTerraform,
    ReplacesGroup,
    /// The scenario or `--set` takes the place of the definition's value.
    Overridden,
    NoPlace,
    /// With the flag or the variable of the environment that gives the value.
    Flag(String),
    Placeholder(String),
    File(String, Barred),
    Shared(String),
    /// The line may hold a secret.
    Private(String),
    /// Nothing tells where the application answers.
    NoEndpoint,
    NeedsCheck,
    /// A zone that is to be added may be the one that the group has.
    UnnamedZone,
}

/// What the user must do beside applying the diff.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Chore {
    /// In these new zones.
    Subnets(Vec<String>),
    /// Give these new variables their values.
    Variables(Vec<String>),
    /// Let the new check through to its port.
    SecurityGroups(Option<u32>),
    Unwritten {
        key: String,
        value: Json,
        obstacle: Obstacle,
    },
}

#[derive(Default)]
pub(crate) struct Patch {
    /// The text of each file that it changes, once it is applied.
    pub texts: BTreeMap<PathBuf, String>,
    pub chores: Vec<Chore>,
    privacy: Privacy,
}

#[derive(Default)]
struct Written {
    edits: Vec<Edit>,
    chores: Vec<Chore>,
}

/// `changes` are keys without `group.`. A pipe, a plan and a state have no patch.
pub(crate) fn write(
    request: &Request,
    changes: &[(String, Json)],
    folder: &dyn Folder,
) -> Option<Patch> {
    let mut draft = Draft::new(request);
    let before = draft.reading(request).filter(|_| !request.is_piped)?;
    let variable_file = request.variables.iter().rev().find_map(|it| match it {
        Variables::File(path) => Some(path.to_string_lossy().into_owned()),
        Variables::One { .. } => None,
    });
    let privacy = Privacy { secrets: before.survey.secrets.clone() };
    let search = Search { request, folder, draft: draft.clone(), before, privacy, variable_file };

    // The deadline needs the check. Long keys come first, so that the others can align with them.
    let own = |(key, value): &(String, Json)| {
        Some((key.clone(), per_zone::for_each(search.before.copies, key, value)?))
    };
    let mut changes: Vec<_> = changes.iter().map(own).collect::<Option<_>>()?;
    changes.sort_by_key(|(key, _)| (key == DEADLINE, usize::MAX - key.len()));
    let (mut chores, mut has_check) = (Vec::new(), !search.before.checks().is_empty());
    for (key, value) in changes {
        let written = if key == DEADLINE && !has_check {
            Err(Obstacle::NeedsCheck)
        } else {
            search.key(&key, &value)
        };
        match written
            .and_then(|it| Ok((draft.with(&it.edits).ok_or(Obstacle::NoPlace)?, it.chores)))
        {
            Ok((edited, more)) => {
                (draft, has_check) = (edited, has_check || key == "health_check");
                chores.extend(more);
            }
            Err(obstacle) => chores.push(Chore::Unwritten { key, value, obstacle }),
        }
    }

    let is_shown = search.may_show(&draft);
    is_shown.then_some(Patch { texts: draft.edited, chores, privacy: search.privacy })
}

impl Patch {
    /// Adds a patch that was made for the files as this one leaves them.
    pub fn append(&mut self, later: Self) {
        self.texts.extend(later.texts);
        self.privacy.secrets.extend(later.privacy.secrets);
    }

    /// Empty if nothing could be written.
    pub fn diff(&self, originals: &dyn Files, folder: &dyn Folder) -> Option<String> {
        let of_file = |(path, new): (&PathBuf, &String)| {
            let texts = [&originals.read(path).ok()?, new];
            let [old, new] = texts.map(|it| folder.preamble(path).to_owned() + it);
            Some(diff::unified(&folder.name(path).ok()?, [&old, &new], &self.privacy))
        };
        self.texts.iter().map(of_file).collect()
    }
}

impl Search<'_> {
    fn key(&self, name: &str, value: &Json) -> Result<Written, Obstacle> {
        let steps: Vec<_> = name.split('.').collect();
        let (checks, field) = match steps[..] {
            ["zones"] => return self.zones(value),
            ["balancer", "locality"] if value == "none" => return self.any_zone(),
            ["balancer", "locality"] => return Err(Obstacle::NoPlace),
            ["health_check"] => return self.new_check(value),
            ["health_check", field] => (0..self.before.checks().len().max(1), field),
            ["health_check", index, field] => {
                let index: usize = index.parse().map_err(|_| Obstacle::NoSuchKey)?;
                (index..index + 1, field)
            }
            _ => {
                return self
                    .setting(name, value, None)
                    .map(|edits| Written { edits, chores: Vec::new() });
            }
        };
        if field == "sees" {
            return if value == "application" {
                self.http_check(checks.start)
            } else {
                Err(Obstacle::NoPlace)
            };
        }
        let mut edits = Vec::new();
        for index in checks {
            let own =
                self.setting(&format!("health_check.{field}"), value, Some(Holder::Check(index)))?;
            edits.extend(Vec::from_iter(own.into_iter().filter(|it| !edits.contains(it))));
        }
        Ok(Written { edits, chores: Vec::new() })
    }

    fn setting(
        &self,
        name: &str,
        value: &Json,
        holder: Option<Holder>,
    ) -> Result<Vec<Edit>, Obstacle> {
        let key = keys::find(name).ok_or(Obstacle::NoSuchKey)?;
        let (holder, is_terraform) =
            (holder.unwrap_or(key.holder), self.before.resource().dialect.is_terraform);
        let path = Some(key.paths[usize::from(!is_terraform)]).filter(|it| !it.is_empty());
        let path = path.ok_or(Obstacle::NotInTerraform)?;
        let wanted = key.form.read(value, is_terraform).ok_or(Obstacle::NoPlace)?;
        let is_done =
            |it: &Reading| it.holder(holder).is_some_and(|(_, it)| wanted.is_in(&it.at(path)));
        if is_done(&self.before) {
            return Ok(Vec::new());
        }
        let is_application = holder == Holder::Backend
            && matches!(self.before.backend(), Some((BalancerKind::Application, ..)));
        let literal = wanted.literal(!is_terraform || is_application).ok_or(Obstacle::NoPlace)?;
        let candidates = self.candidates(holder, path, &Update::Set(literal))?;
        self.first(candidates, path.rsplit('.').next().unwrap_or(path), &is_done)
    }

    /// Strict locality hides the percentage, which would hold once it is off.
    fn any_zone(&self) -> Result<Written, Obstacle> {
        let (_, backend) = self.before.holder(Holder::Backend).ok_or(Obstacle::NoPlace)?;
        let mut edits = Vec::new();
        if backend.at(keys::STRICT).flag() == Some(true) {
            edits = self.setting(keys::STRICT, &false.into(), None)?;
        }
        if backend.at(keys::LOCAL_PERCENT).exists() {
            edits.extend(self.setting(keys::LOCAL_PERCENT, &0.into(), None)?);
        }
        Ok(Written { edits, chores: Vec::new() })
    }

    fn zones(&self, value: &Json) -> Result<Written, Obstacle> {
        let wanted: Vec<String> =
            serde_json::from_value(value.clone()).map_err(|_| Obstacle::NoPlace)?;
        if zones::has_stand_in(&self.before.group().at("allocation_policy")) {
            return Err(Obstacle::UnnamedZone);
        }
        let of =
            |it: &Reading| BTreeSet::from_iter(zones::read(&it.group().at("allocation_policy")).0);
        let (old, new) = (of(&self.before), BTreeSet::from_iter(wanted.iter().cloned()));
        let added: Vec<_> = wanted.iter().filter(|it| !old.contains(*it)).cloned().collect();
        let item = |zone: &String| match self.before.resource().dialect.is_terraform {
            true => Literal::Text(zone.clone()),
            false => Literal::Map(vec![(self.spelt("zone_id"), Literal::Text(zone.clone()))]),
        };
        let update = match old.is_subset(&new) {
            true => Update::Append(added.iter().map(item).collect()),
            false => Update::Set(Literal::List(wanted.iter().map(item).collect())),
        };
        let ways = |update| self.candidates(Holder::Group, "allocation_policy.zones", update);
        // The list may be the first so many of a longer one.
        let count = Update::Set(Literal::Bare(new.len().to_string()));
        let counts = ways(&count)?.into_iter().filter(|it| !it.is_at_use);
        let candidates = counts.chain(ways(&update)?).collect();
        let edits = self.first(candidates, "zones", &|after| of(after) == new)?;
        Ok(Written {
            edits,
            chores: Vec::from_iter((!added.is_empty()).then_some(Chore::Subnets(added))),
        })
    }
}

#[cfg(test)]
mod tests;
