//! The input of a command for one group, once the team's scenario has had its say.

use std::path::{self, Path, PathBuf};

use super::groups::{Group, Groups};
use crate::cli::definition::Choice;
use crate::cli::exit::{Failure, shown};
use crate::cli::files::InputFiles;
use crate::cli::input::ScenarioArgs;
use crate::cli::shell::{path_word, repeated};
use crate::cli::walk::{A_GLANCE, ScenarioFile, Tree, root_of};
use crate::import::{Files as _, is_definition, is_terraform_file, joined};

/// The scenario that stands in for a definition, with the group and the variable files that any
/// scenario names.
pub(in crate::cli) fn resolve(typed: &ScenarioArgs) -> Result<ScenarioArgs, Failure> {
    let (path, flags) = (&typed.path, &typed.definition);
    let text = (!path.is_dir()).then(|| flags.files.read(path));
    let text = text.transpose().map_err(Failure::BadInput)?;
    let (path, definition) = if let Some(text) = text.filter(|text| !is_definition(path, text)) {
        let sets_from =
            |it: &String| ["group=", "group.from", "from"].iter().any(|key| it.starts_with(key));
        let from = ScenarioFile::read(path.clone(), &text).and_then(|it| it.from);
        let from = from.filter(|_| !typed.changes.iter().any(sets_from)).unwrap_or_default();
        let flags = flags.following(typed.folder(), &from);
        (path.clone(), flags.map_err(|it| Failure::BadInput(format!("{}: {it}", shown(path))))?)
    } else if let Some(found) = team_scenario(typed)? {
        let words = choice_words(&found);
        let with = if words.is_empty() { words } else { format!(", as with{words}") };
        typed.say(format_args!("note: using the scenario {}{with}", shown(&found.path)));
        (found.path, flags.choosing(found.definition.choice()))
    } else {
        return Ok(typed.clone());
    };
    Ok(ScenarioArgs { path, definition, typed: Some(Box::new(typed.clone())), ..typed.clone() })
}

/// The other side of a comparison. A folder is read for the same group and environment.
pub(in crate::cli) fn other_side(
    first: &ScenarioArgs,
    path: &Path,
) -> Result<ScenarioArgs, Failure> {
    match first.as_typed().definition.variable_files()[..] {
        [] => baseline(first, path),
        _ => resolve(&if path.is_dir() { first } else { first.as_typed() }.with_path(path)),
    }
}

/// The same at an earlier commit.
pub(in crate::cli) fn baseline(first: &ScenarioArgs, path: &Path) -> Result<ScenarioArgs, Failure> {
    resolve(&with_own_files(if path.is_dir() { first } else { first.as_typed() }, path))
}

/// A variable file may be what has changed, so the input at `path` takes its own copy, if it has one.
pub(super) fn with_own_files(first: &ScenarioArgs, path: &Path) -> ScenarioArgs {
    let whole = |path: &Path| joined(&path::absolute(path).unwrap_or_default(), ".");
    let top = whole(&folder_of(&first.as_typed().path));
    let own = |file: PathBuf| {
        let copy = top.ancestors().enumerate().find_map(|(up, above)| {
            let rest = whole(&file).strip_prefix(above).ok()?.to_owned();
            Some(joined(&folder_of(path), &"../".repeat(up)).join(rest))
        });
        copy.filter(|it| it.is_file()).unwrap_or(file)
    };
    let Choice { group, files } = first.definition.choice();
    let choice = Choice { group, files: files.into_iter().map(own).collect() };
    ScenarioArgs { definition: first.definition.choosing(choice), ..first.with_path(path) }
}

fn folder_of(path: &Path) -> PathBuf {
    joined(path, if path.is_dir() { "." } else { ".." })
}

fn team_scenario(typed: &ScenarioArgs) -> Result<Option<ScenarioArgs>, Failure> {
    let mut groups = team_groups(typed)?;
    let wanted = typed.definition.group.as_deref();
    groups.retain(|it| it.is_whole() || wanted.is_none_or(|wanted| it.is_called(wanted)));
    if groups.iter().any(|it| it.environment.is_empty() && wanted.is_some()) {
        groups.retain(|it| it.environment.is_empty());
    }
    let inputs = groups.into_iter().map(|it| it.input).collect::<Result<Vec<_>, _>>();
    let mut inputs = inputs.map_err(Failure::BadInput)?;
    if inputs.len() > 1 {
        // A misspelt key may be why.
        inputs.iter().try_for_each(|it| it.load().map(drop))?;
        let lines =
            inputs.iter().map(|it| format!("\n  {}{}", path_word(&it.path), choice_words(it)));
        return Err(Failure::BadInput(format!(
            "several scenarios or groups fit {}; pick one with its file, or with its flags:{}",
            shown(&typed.path),
            String::from_iter(lines)
        )));
    }
    Ok(inputs.pop())
}

/// The groups of a definition that have a scenario beside it.
fn team_groups(typed: &ScenarioArgs) -> Result<Vec<Group>, Failure> {
    let (path, folder) = (joined(&typed.path, "."), folder_of(&typed.path));
    if !path.is_dir() && !path.is_file() {
        return Ok(Vec::new());
    }
    let names = InputFiles::default().list(&folder).unwrap_or_default();
    let is_bare = path.is_dir() && !names.iter().any(|it| is_terraform_file(Path::new(it)));
    let mut scenarios = ScenarioFile::of_team(&folder).map_err(Failure::BadInput)?;
    scenarios.retain(|it| {
        if it.from.is_none() {
            let file = shown(&it.path);
            typed.say(format_args!("warning: {file} is not used, as it has no `group.from`"));
            return false;
        }
        let named = it.definition();
        let is_own = root_of(&named) == root_of(&path) || is_bare && joined(&named, "..") == path;
        is_own || !named.exists()
    });
    if scenarios.is_empty() {
        return Ok(Vec::new());
    }
    let mut tree = Tree::walk(&folder, A_GLANCE).unwrap_or_default();
    tree.scenarios = scenarios;
    let mut top = typed.clone();
    top.definition.group = None;
    Ok(Groups::of_scenarios(&top, tree))
}

fn choice_words(input: &ScenarioArgs) -> String {
    let Choice { group, files } = input.definition.choice();
    let files = files.iter().map(|file| format!(" --var-file {}", path_word(file)));
    repeated("--group", group.as_slice()) + &String::from_iter(files)
}
