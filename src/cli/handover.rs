//! What `tune` hands over to carry out its recommendation: a scenario, a patch and a gate.

use std::path;

use super::exit::Failure;
use super::input::ScenarioArgs;
use super::output::Folder;
use super::patch::{Patcher, Proven};
use super::shell::{path_word, repeated};
use crate::decide::runs_to_pass;
use crate::decide::tuning::{Handover, Tuning};
use crate::report::decision::{PATCH, RECOMMENDED, left_to_do, paste, patch_heading};
use crate::scenario::{Scenario, percentage};

pub(super) fn write(
    folder: &mut Folder,
    input: &ScenarioArgs,
    [current, recommended]: [&Scenario; 2],
    tuning: &mut Tuning,
    patcher: &Patcher,
) -> Result<(), Failure> {
    let (changes, slo) = (tuning.changes(), Vec::from_iter(current.fixed_min_serving()));
    tuning.paste = paste(recommended.config(), &changes);

    let locate = |file: &str| {
        let path = input.folder().join(file);
        path::absolute(&path).as_deref().unwrap_or(&path).display().to_string()
    };
    let heading = "# What `mendsim tune` recommends, under the SLO that it was held to.\n";
    let scenario = heading.to_owned() + &recommended.with(&slo)?.to_yaml(&locate);
    folder.write(RECOMMENDED, scenario.as_bytes())?;

    let Proven { diff, chores, unwritten } = patcher
        .one(input, [current, recommended], tuning)
        .unwrap_or(Proven { unwritten: changes, ..Proven::default() });
    let (has_patch, left_to_do) = (!diff.is_empty(), left_to_do(&chores));
    if has_patch {
        folder.write(PATCH, (patch_heading(&left_to_do) + &diff).as_bytes())?;
    }

    let assignments = unwritten.iter().chain(&slo).map(|(key, value)| format!("{key}={value}"));
    let runs = runs_to_pass(tuning.best().misses(), tuning.max_miss);
    let runs = runs.unwrap_or(0).max(current.runs());
    let check = format!(
        "mendsim check {}{} --max-miss {} --runs {runs}",
        input.words(current),
        repeated("--set", &Vec::from_iter(assignments)),
        percentage(tuning.max_miss)
    );
    let place = path_word(&folder.path().join(""));
    tuning.handover = Some(Handover { has_patch, left_to_do, check, folder: place });
    Ok(())
}
