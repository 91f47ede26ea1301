//! Reads the group that a scenario's `while_down` names.

use std::path::PathBuf;

use super::ScenarioArgs;
use crate::cli::definition::{Choice, DefinitionArgs};
use crate::cli::exit::Failure;
use crate::cli::shell::{path_word, repeated};
use crate::cli::{files, walk};
use crate::import::joined;
use crate::model::Needed;
use crate::scenario::Reference;
use crate::scenario::defaults::MIN_SERVING;

const MOST_DEPTH: usize = 8;

/// `changes` are as `--set` takes them. The outer group's own flags do not reach it.
pub(super) fn read(
    outer: &ScenarioArgs,
    from: &Reference,
    changes: &[String],
) -> Result<Needed, String> {
    let path = joined(outer.folder(), &from.path);
    let needed_by = [&outer.needed_by[..], std::slice::from_ref(&outer.path)].concat();
    let chain = Vec::from_iter(needed_by.iter().chain([&path]).map(|it| files::label(it)));
    let whole = |path: &PathBuf| path.canonicalize().unwrap_or(path.clone());
    // Two groups of one definition are no circle.
    if from.group.is_none() && needed_by.iter().any(|above| whole(above) == whole(&path)) {
        return Err(format!("while_down: the groups need each other: {}", chain.join(" -> ")));
    }
    if needed_by.len() > MOST_DEPTH {
        let chain = chain.join(" -> ");
        return Err(format!("while_down: it goes more than {MOST_DEPTH} groups deep: {chain}"));
    }
    let choice =
        Choice { group: from.group.clone(), files: walk::variable_files(outer.folder(), from) };
    let variable_files = choice.files.iter().map(|file| format!(" --var-file {}", path_word(file)));
    let words = path_word(&path) + &repeated("--group", from.group.as_slice());
    let words = words + &String::from_iter(variable_files);
    let definition = DefinitionArgs::default().with_files(outer.definition.files.clone());
    let input = ScenarioArgs {
        changes: changes.to_vec(),
        runs: None,
        seed: None,
        definition: definition.choosing(choice),
        needed_by,
        ..outer.with_path(&path)
    };
    let scenario = input.load().map_err(|failure| match failure {
        Failure::BadInput(cause) => cause,
        _ => format!("cannot read {}", files::label(&path)),
    })?;
    if !outer.definition.variables.is_empty() && from.var_files.is_empty() {
        input.say(format_args!("note: --var and --var-file do not reach it; give it `var_files`"));
    }
    if scenario.written("slo.min_serving").is_none() {
        let share = MIN_SERVING.written;
        input.say(format_args!("note: it counts as down while under {share} of its VMs serve"));
    }
    Ok(Needed::new(scenario.name().to_owned(), words, scenario.config().clone()))
}
