//! A folder of results, which changes from the old set of files to the new one or not at all.
//!
//! New files are written to a hidden draft. Renaming that to `READY` commits them; then the old
//! files go and the new ones move in. If that is cut short, the next command here completes it.
//! Only files on the folder's `Manifest`, and unchanged since, are ever replaced or deleted,
//! and only by the same command on the same input. Other results are set aside.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::earlier::make_way;
use super::list::{Manifest, checksum, looks_like_result};
use super::saved::SUMMARY;
use crate::cli::exit::{Failure, shown, warn};
use crate::cli::files::{InputFiles, LIST};
use crate::experiment::fingerprint;
use crate::report::words::counted;

const LOCK: &str = ".mendsim.lock";
const DRAFT: &str = ".mendsim.draft";
const READY: &str = ".mendsim.ready";
/// Starts the name of a draft that outlives its command.
const UNFINISHED: &str = ".mendsim.unfinished-";

/// Results that took longer are forced to the disk. Others are not worth the wait.
const WORTH_SYNCING: Duration = Duration::from_secs(60);

/// Where results go, and the inputs that they must not replace.
#[derive(Default)]
pub(in crate::cli) struct Destination {
    pub path: PathBuf,
    pub inputs: InputFiles,
    /// Tells the command's input from any other.
    pub subject: String,
}

pub(in crate::cli) struct Folder {
    path: PathBuf,
    inputs: InputFiles,
    pub subject: String,
    draft: PathBuf,
    /// The file names of the new results.
    names: Vec<String>,
    opened: Instant,
    _lock: File,
}

impl Folder {
    /// Locks the folder for results that have a summary.
    pub fn open(destination: &Destination) -> Result<Self, Failure> {
        let folder = Self::lock_for(destination)?;
        folder.make_sure_of([SUMMARY])?;
        Ok(folder)
    }

    /// For a command that reads only saved results.
    pub fn lock(path: &Path) -> Result<Self, Failure> {
        Self::lock_for(&Destination { path: path.to_owned(), ..Destination::default() })
    }

    /// Makes and locks the folder, and fails if it cannot be written to.
    pub fn lock_for(Destination { path, inputs, subject }: &Destination) -> Result<Self, Failure> {
        // Caught, so that a limit on the size of files is a failed write like any other.
        #[cfg(unix)]
        let _ =
            signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
        let failure = cannot_write(path);
        fs::create_dir_all(path).map_err(&failure)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK));
        let lock = lock.map_err(&failure)?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::Error(error) => failure(error),
            TryLockError::WouldBlock => failure(io::Error::other(
                "another mendsim command is using it; wait for that, or give another --out",
            )),
        })?;
        move_in(path, &inputs.paths()).map_err(&failure)?;
        let draft = path.join(DRAFT);
        if_present(fs::remove_dir_all(&draft))
            .and_then(|()| fs::create_dir(&draft))
            .map_err(&failure)?;
        let (path, inputs, subject) = (path.clone(), inputs.clone(), subject.clone());
        let (names, opened) = (Vec::new(), Instant::now());
        Ok(Self { path, inputs, subject, draft, names, opened, _lock: lock })
    }

    /// Whether `open` would find committed results that have yet to move in.
    pub fn is_half_published(path: &Path) -> bool {
        path.join(READY).is_dir()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fails if a file of the user's has one of these names.
    pub fn make_sure_of(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<(), Failure> {
        let (list, inputs) = (Manifest::read(&self.path), self.inputs.paths());
        names.into_iter().try_for_each(|name| {
            let name = name.as_ref();
            list.may_replace(&self.path, name, &inputs).map_err(cannot_write(&self.path.join(name)))
        })
    }

    /// Adds a file to the new results, and gives the path at which to write it.
    pub fn add(&mut self, name: &str) -> Result<PathBuf, Failure> {
        self.make_sure_of([name])?;
        self.keep(name);
        Ok(self.draft.join(name))
    }

    /// Writes the hidden list for a copied folder that lacks it, from the files that look like results.
    pub fn adopt(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<(), Failure> {
        if self.path.join(LIST).exists() {
            return Ok(());
        }
        let names = names.into_iter().map(|name| name.as_ref().to_owned());
        let results = names.filter(|name| looks_like_result(&self.path.join(name)));
        let list = Manifest { files: results.map(|name| (name, None)).collect(), origin: None };
        list.write(&self.path).map_err(cannot_write(&self.path))
    }

    /// Whether the list can tell if this result has changed.
    pub fn has_checksum(&self, name: &str) -> bool {
        Manifest::read(&self.path).files.get(name).is_some_and(Option::is_some)
    }

    /// Moves a result that has been edited out of the way, so that it can be made again.
    pub fn set_aside(&self, name: &str) -> Result<(), Failure> {
        let path = self.path.join(name);
        let can_be_made = is_chart(name) || name == "report.html" || looks_like_result(&path);
        if !self.published().iter().any(|it| it == name) || !can_be_made {
            return Ok(());
        }
        let aside = tempfile::Builder::new().prefix(".mendsim.edited-").tempdir_in(&self.path);
        let aside = aside.map_err(cannot_write(&self.path))?.keep().join(name);
        fs::rename(&path, &aside).map_err(cannot_write(&aside))?;
        let [path, aside] = [&path, &aside].map(|it| shown(it));
        warn(format_args!("{path} has been changed, so it is made again; yours is now {aside}"));
        Ok(())
    }

    pub fn write(&mut self, name: &str, contents: &[u8]) -> Result<(), Failure> {
        fs::write(self.add(name)?, contents).map_err(cannot_write(&self.path.join(name)))
    }

    pub fn write_all(&mut self, files: Vec<(String, Vec<u8>)>) -> Result<(), Failure> {
        files.iter().try_for_each(|(name, contents)| self.write(name, contents))
    }

    /// The names of the results that are there now.
    pub fn published(&self) -> Vec<String> {
        Manifest::read(&self.path).files.into_keys().collect()
    }

    /// Makes a file that is there now one of the new results too.
    pub fn keep(&mut self, name: &str) {
        self.names.push(name.to_owned());
    }

    /// The drafts that sweeps have left here, of those whose label starts like this.
    pub fn unfinished(&self, label: &str) -> Vec<PathBuf> {
        let prefix = format!("{UNFINISHED}{label}");
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let drafts =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
        drafts.map(|entry| entry.path()).collect()
    }

    /// Changes to a draft that stays if this command fails: one of `unfinished`, or a new one.
    /// Publishing it deletes the others.
    pub fn save_as_it_goes(&mut self, label: &str, draft: Option<PathBuf>) -> Result<(), Failure> {
        let prefix = format!("{UNFINISHED}{label}");
        let create = || Ok(tempfile::Builder::new().prefix(&prefix).tempdir_in(&self.path)?.keep());
        self.draft = draft.map_or_else(create, Ok).map_err(cannot_write(&self.path))?;
        Ok(())
    }

    /// Whether the draft stays if this command fails.
    pub fn is_resumable(&self) -> bool {
        !self.draft.ends_with(DRAFT)
    }

    /// Deletes the draft, even one that would stay.
    pub fn abandon(&self) {
        let _ = fs::remove_dir_all(&self.draft);
    }

    /// Sets aside now what `publish` would, for a command that fills folders within this one first.
    pub fn make_way_for(&self, command: &str) -> Result<(), Failure> {
        make_way(&self.path, Some(&self.origin(command)), &self.inputs.paths())
            .map_err(cannot_write(&self.path))
    }

    /// The table of `--all` has the same origin as its groups.
    fn origin(&self, command: &str) -> String {
        fingerprint(&(command.trim_end_matches(" --all"), &self.subject))
    }

    /// Puts the new results in place, and returns a line that says what was written.
    pub fn publish(mut self, command: &str) -> Result<String, Failure> {
        self.names.sort();
        self.names.dedup();
        let moved = self.commit(command).and_then(|()| move_in(&self.path, &self.inputs.paths()));
        moved.map_err(cannot_write(&self.path))?;
        if self.is_resumable() {
            for superseded in self.unfinished("") {
                let _ = fs::remove_dir_all(superseded);
            }
        }
        let first = self.names.iter().find(|it| *it == "report.html").or(self.names.first());
        let others = Some(self.names.len().saturating_sub(1) as u64).filter(|it| *it > 0);
        let others =
            others.map_or(String::new(), |it| format!(" and {}", counted(it, "more file")));
        Ok(format!("Wrote {}{others}", shown(&self.path.join(first.map_or("", String::as_str)))))
    }

    fn commit(&self, command: &str) -> io::Result<()> {
        let (mut earlier, mut list) = (Manifest::read(&self.path), Manifest::default());
        // New files beside ones that are kept are more of the same results.
        let is_new = self.names.iter().all(|name| self.draft.join(name).exists());
        list.origin = if is_new { Some(self.origin(command)) } else { earlier.origin.take() };
        for name in &self.names {
            // A file that is only kept keeps its old checksum, so that an edit still shows.
            let new = self.draft.join(name);
            let sum = if new.exists() {
                Some(checksum(&new)?)
            } else {
                earlier.files.remove(name).flatten()
            };
            list.files.insert(name.clone(), sum);
        }
        list.write(&self.draft)?;
        for entry in fs::read_dir(&self.draft)? {
            let entry = entry?;
            let name = entry.file_name();
            if name != LIST && !self.names.iter().any(|wanted| name == **wanted) {
                // An earlier attempt at this sweep drew other charts.
                fs::remove_file(entry.path())?;
            } else if self.opened.elapsed() > WORTH_SYNCING {
                File::options().append(true).open(entry.path())?.sync_all()?;
            }
        }
        fs::rename(&self.draft, self.path.join(READY))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.path.join(DRAFT));
    }
}

/// Replaces the results by the committed ones, if there are any. Every step can be taken twice.
fn move_in(folder: &Path, inputs: &[PathBuf]) -> io::Result<()> {
    let ready = folder.join(READY);
    if !Folder::is_half_published(folder) {
        return Ok(());
    }
    if ready.join(LIST).exists() {
        let Manifest { files: new, origin } = Manifest::read(&ready);
        make_way(folder, origin.as_deref(), inputs)?;
        // All the old files go before any new one comes, so the two are never seen together.
        let old = Manifest::read(folder);
        let replaced: Vec<_> = new.keys().filter(|name| ready.join(name).exists()).collect();
        replaced.iter().try_for_each(|name| old.may_replace(folder, name, inputs))?;
        let is_stale = |name: &&String| {
            !new.contains_key(*name) && old.may_replace(folder, name, inputs).is_ok()
        };
        for name in old.files.keys().filter(is_stale).chain(replaced) {
            if_present(fs::remove_file(folder.join(name)))?;
        }
        fs::rename(ready.join(LIST), folder.join(LIST))?;
    }
    let list = Manifest::read(folder);
    for name in list.files.keys().filter(|name| ready.join(name).exists()) {
        list.may_replace(folder, name, inputs)?;
        fs::rename(ready.join(name), folder.join(name))?;
    }
    fs::remove_dir_all(ready)
}

fn if_present(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub(in crate::cli) fn is_chart(name: &str) -> bool {
    Path::new(name).extension().is_some_and(|extension| extension == "svg" || extension == "png")
}

pub(in crate::cli) fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::CannotWrite(format!("cannot write to {}: {error}", shown(path)))
}
