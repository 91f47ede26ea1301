//! Puts each scenario in the place of the groups that it names.

use std::collections::BTreeSet;

use super::{Definitions, Finder, Group};
use crate::cli::definition::Choice;
use crate::cli::environments::environments;
use crate::cli::exit::{Failure, shown};
use crate::cli::files::same_files;
use crate::cli::input::ScenarioArgs;
use crate::cli::walk::{ScenarioFile, is_team_scenario, root_of};
use crate::import::{NODE_GROUP, is_called, short_address};

/// What a scenario is for.
enum Claim {
    Named(Vec<Group>),
    /// Those of these that have no scenario of their own.
    General(Vec<Group>),
    OtherEnvironment,
}

impl Finder<'_> {
    pub(super) fn stand_in(&mut self, definitions: Definitions) -> Vec<Group> {
        let (mut named, mut general, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        // Of the team's scenarios for a group, one that names the environment wins.
        let (mut exact, mut loose) = (Vec::new(), Vec::new());
        for scenario in &self.tree.scenarios.clone() {
            let (path, files) = (scenario.definition(), scenario.variable_files());
            if files.iter().chain([&path]).any(|it| self.is_excluded(it)) {
                continue;
            }
            let is_sound = scenario.from.as_ref().is_some_and(|it| !it.path.is_empty());
            let candidates = match definitions.get(&path) {
                _ if !is_sound || !path.exists() => Vec::new(),
                Some(known) => known.clone(),
                None => self.read(&path),
            };
            let (rank, taken) = match self.claim(scenario, candidates) {
                Claim::Named(taken) if !is_team_scenario(&scenario.path) => (&mut named, taken),
                Claim::Named(taken) if files.is_empty() => (&mut loose, taken),
                Claim::Named(taken) => (&mut exact, taken),
                Claim::General(taken) => (&mut general, taken),
                Claim::OtherEnvironment => {
                    let note = format!(
                        "left out {}, which is for another environment",
                        shown(&scenario.path)
                    );
                    self.found.notes.push(note);
                    continue;
                }
            };
            groups.extend(taken.is_empty().then(|| self.without_group(scenario)));
            rank.extend(taken.into_iter().map(|group| self.with_scenario(group, scenario)));
        }
        add_new(&mut exact, loose);
        groups.extend(named.into_iter().chain(exact));
        add_new(&mut groups, general);
        add_new(&mut groups, definitions.into_values().flatten().collect());
        groups.sort_by(|a, b| a.place().cmp(&b.place()));
        groups
    }

    /// A scenario means the group of its `from`, or else the one with its name or its file's.
    fn claim(&mut self, scenario: &ScenarioFile, mut groups: Vec<Group>) -> Claim {
        let (own, given) = (scenario.variable_files(), self.top.definition.variable_files());
        if !own.is_empty() && !given.is_empty() && !same_files(&own, &given) {
            return Claim::OtherEnvironment;
        }
        groups.retain(|it| own.is_empty() || same_files(&it.files, &own));
        let group = scenario.from.as_ref().and_then(|it| it.group.clone());
        let stem = scenario.path.file_stem().unwrap_or_default().to_string_lossy();
        let names = match &group {
            Some(_) => [group.clone(), None],
            None => [scenario.name.clone(), Some(stem.trim_end_matches(".mendsim").to_owned())],
        };
        for wanted in names.into_iter().flatten() {
            let fits = |address: &str, name: Option<&str>| match group {
                Some(_) => is_called(address, name, &wanted),
                None => {
                    [name, Some(address), Some(&short_address(address))].contains(&Some(&wanted))
                }
            };
            let is_meant =
                |it: &&Group| it.is_whole() || fits(&it.address, it.cloud_name.as_deref());
            let mut meant = Vec::from_iter(groups.iter().filter(is_meant).cloned());
            if meant.iter().any(|it| it.address == wanted) {
                meant.retain(|it| it.address == wanted);
            }
            if meant.is_empty()
                && own.is_empty()
                && !given.is_empty()
                && self.is_anywhere(scenario, fits)
            {
                return Claim::OtherEnvironment;
            } else if !meant.is_empty() || group.is_some() {
                return Claim::Named(plain_if_any(meant));
            }
        }
        // As for a single group, a node group beside an instance group must be named.
        if groups.iter().any(|it| !it.address.contains(NODE_GROUP)) {
            groups.retain(|it| !it.address.contains(NODE_GROUP));
        }
        let groups = plain_if_any(groups);
        let is_alone = groups.iter().all(|it| it.address == groups[0].address);
        if is_alone { Claim::Named(groups) } else { Claim::General(groups) }
    }

    /// Whether any environment of its definition has a group whose address and name fit.
    fn is_anywhere(
        &mut self,
        scenario: &ScenarioFile,
        fits: impl Fn(&str, Option<&str>) -> bool,
    ) -> bool {
        let path = scenario.definition();
        let flags = self.flags(&path).choosing(Choice { group: None, files: Vec::new() });
        let all = environments(&path, self.tree.environments(&root_of(&path)), &flags);
        let mut members = all.iter().flat_map(|it| &it.inventory).flat_map(|it| &it.members);
        members.any(|it| fits(&it.address, it.name.as_deref()))
    }

    fn with_scenario(&self, group: Group, scenario: &ScenarioFile) -> Group {
        let from = scenario.from.as_ref().map_or("", |it| &it.path);
        let input = group.input.map(|own| {
            let imported = own.definition.imports()[&own.path].clone();
            let definition = own.definition.with_files(own.definition.files.clone());
            let input = ScenarioArgs { definition, ..own.with_path(&scenario.path) };
            input.definition.imports().insert(input.folder().join(from), imported);
            input
        });
        let path = self.relative(&root_of(&scenario.definition()));
        Group { input, path, scenario: Some(self.relative(&scenario.path)), ..group }
    }

    fn without_group(&self, scenario: &ScenarioFile) -> Group {
        let input = ScenarioArgs { is_quiet: true, ..self.top.with_path(&scenario.path) };
        let definition = input.definition.with_files(input.definition.files.clone());
        let error = match (ScenarioArgs { definition, ..input }).load() {
            Err(Failure::BadInput(error)) => error,
            _ => format!("{}: its `group.from` names no group", shown(&scenario.path)),
        };
        self.unreadable(&scenario.path, "", error)
    }
}

/// A scenario that names no environment is for the command's own, if the group is in that.
fn plain_if_any(mut groups: Vec<Group>) -> Vec<Group> {
    if groups.iter().any(|it| it.environment.is_empty()) {
        groups.retain(|it| it.environment.is_empty());
    }
    groups
}

/// Adds those of `more` that are not there yet.
fn add_new(groups: &mut Vec<Group>, mut more: Vec<Group>) {
    let taken = BTreeSet::from_iter(groups.iter().map(Group::place));
    more.retain(|it| !taken.contains(&it.place()));
    groups.extend(more);
}
