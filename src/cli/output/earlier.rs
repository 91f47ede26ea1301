//! Sets aside the results of another command or input, in a folder of their own under `earlier`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::list::Manifest;
use super::saved::{SUMMARY, Saved};
use crate::cli::exit::{say, shown};
use crate::cli::files::{LIST, folder_name, is_results};
use crate::cli::shell::path_word;
use crate::report::commands::tune::PATCH;

pub(in crate::cli) const EARLIER: &str = "earlier";
/// Holds the files until all have left. If that is cut short, the next command goes on.
const LEAVING: &str = ".mendsim.leaving";

/// Does nothing to results of this origin. The user's files stay, and so do edited results.
pub(super) fn make_way(folder: &Path, origin: Option<&str>, inputs: &[PathBuf]) -> io::Result<()> {
    let (old, leaving) = (Manifest::read(folder), folder.join(LEAVING));
    let has_files = old.files.keys().any(|it| folder.join(it).exists());
    let is_other = has_files && old.origin.as_deref() != origin;
    if is_other || leaving.exists() && is_results(folder) {
        // The page of `--all` links to the results of its groups.
        let is_table = command(folder).is_some_and(|it| it.ends_with(" --all"));
        for entry in fs::read_dir(folder)?.filter(|_| is_table) {
            let (name, path) = entry.map(|it| (it.file_name(), it.path()))?;
            let is_group = !name.as_encoded_bytes().starts_with(b".") && is_results(&path);
            if is_group && Manifest::read(&path).origin == old.origin {
                move_results(&path, &leaving.join(name), inputs)?;
            }
        }
        move_results(folder, &leaving, inputs)?;
    }
    if is_results(&leaving) { file_away(&leaving, &folder.join(EARLIER)) } else { Ok(()) }
}

fn move_results(from: &Path, to: &Path, inputs: &[PathBuf]) -> io::Result<()> {
    let list = Manifest::read(from);
    fs::create_dir_all(to)?;
    for name in list.files.keys().filter(|name| from.join(name).exists()) {
        if list.may_replace(from, name, inputs).is_ok() {
            fs::rename(from.join(name), to.join(name))?;
        }
    }
    fs::rename(from.join(LIST), to.join(LIST))
}

/// The folders are numbered in their order, as in `1-tune` and `2-run`.
fn file_away(leaving: &Path, earlier: &Path) -> io::Result<()> {
    fs::create_dir_all(earlier)
        .map_err(|error| io::Error::other(format!("{}: {error}", shown(earlier))))?;
    let number = |name: &str| name.split('-').next()?.parse::<u32>().ok();
    let numbers =
        fs::read_dir(earlier)?.flatten().filter_map(|it| number(it.file_name().to_str()?));
    let name = folder_name(&command(leaving).unwrap_or("results".to_owned()).replace(" -", ""));
    let place = earlier.join(format!("{}-{name}", numbers.max().map_or(1, |it| u64::from(it) + 1)));
    fs::rename(leaving, &place)?;
    say(format_args!("note: the earlier results are now in {}", shown(&place)));
    if place.join(PATCH).exists() {
        say(format_args!(
            "note: if their patch is still to be applied: patch -p1 < {}",
            path_word(&place.join(PATCH))
        ));
    }
    Ok(())
}

fn command(folder: &Path) -> Option<String> {
    Some(Saved::read(&folder.join(SUMMARY)).ok()?.stamp.command)
}
