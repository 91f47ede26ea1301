//! What `tune` hands over to carry out its recommendation: a scenario, a patch and a gate.

use std::path;

use super::exit::Failure;
use super::input::ScenarioArgs;
use super::output::Folder;
use super::patch::{Patch, Patcher, slo_to_state};
use super::shell::path_word;
use crate::change::{self, Holder, Key};
use crate::decide::runs_to_pass;
use crate::decide::tuning::{Handover, Tuning};
use crate::report::commands::tune::{PATCH, RECOMMENDED, left_to_do, paste, patch_heading};
use crate::scenario::{Scenario, percentage, short_key};

pub(super) fn write(
    folder: &mut Folder,
    input: &ScenarioArgs,
    [current, recommended]: [&Scenario; 2],
    tuning: &mut Tuning,
    patcher: &Patcher,
) -> Result<(), Failure> {
    tuning.paste = paste(recommended.config(), &tuning.changes());

    let locate = |file: &str| {
        let path = input.folder().join(file);
        path::absolute(&path).as_deref().unwrap_or(&path).display().to_string()
    };
    let heading = "# What `mendsim tune` recommends, under the SLO that it was held to.\n";
    let held = recommended.with(&Vec::from_iter(current.fixed_min_serving()))?;
    folder.write(RECOMMENDED, (heading.to_owned() + &held.to_yaml(&locate)).as_bytes())?;

    let patch = patcher.one(input, [current, recommended], tuning);
    let left_to_do = patch.as_ref().map(|it| left_to_do(&it.to_do)).unwrap_or_default();
    let diff = patch.as_ref().map(|it| &it.diff).filter(|it| !it.is_empty());
    let text = diff.map(|diff| patch_heading(&left_to_do) + diff);
    text.iter().try_for_each(|text| folder.write(PATCH, text.as_bytes()))?;

    let is_imported =
        input.definition.imports().contains_key(&input.definition_path(Some(current)));
    let words = match is_imported || tuning.changes().is_empty() {
        true => as_changed(input, [current, recommended], tuning, patch.as_ref()).words(current),
        false => path_word(&folder.path().join(RECOMMENDED)),
    };
    let runs = runs_to_pass(tuning.best().misses(), tuning.max_miss);
    let runs = runs.unwrap_or(0).max(current.runs());
    let check =
        format!("mendsim check {words} --max-miss {} --runs {runs}", percentage(tuning.max_miss));
    let (has_patch, folder) = (diff.is_some(), path_word(&folder.path().join("")));
    tuning.handover =
        Some(Handover { has_patch, patch: text.unwrap_or_default(), left_to_do, check, folder });
    Ok(())
}

/// The input once the advice is made. A `--set` is left only for what its files cannot hold, so that
/// the gate never passes on a change that nobody made.
fn as_changed(
    input: &ScenarioArgs,
    [current, recommended]: [&Scenario; 2],
    tuning: &Tuning,
    patch: Option<&Patch>,
) -> ScenarioArgs {
    let (mut input, mut changes) = (input.clone(), tuning.changes());
    let is_changed = |given: &String| {
        let key = short_key(given.split('=').next().unwrap_or(given).trim());
        changes.iter().any(|(changed, _)| *changed == key)
    };
    input.changes.retain(|given| !is_changed(given));
    if current.definition().is_some() && patch.is_some() {
        return input;
    }
    let is_terraform = input.is_terraform(Some(current));
    let has_place = |key: &Key| match is_terraform {
        true => key.terraform.is_some() || *key == change::BALANCER_SEES,
        false => key.service.is_some() && key.holder != Holder::Backend,
    };
    changes.retain(|(key, _)| {
        !key.starts_with("health_check") && !Key::named(key).is_some_and(has_place)
    });
    if !patch.is_some_and(|it| it.adds_scenario) {
        changes.extend(slo_to_state([current, recommended]).and(current.fixed_min_serving()));
    }
    input.changes.extend(changes.iter().map(|(key, value)| format!("{key}={value}")));
    input
}
