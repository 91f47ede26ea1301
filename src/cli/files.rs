//! Reads users' files as text.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use super::exit::{Failure, shown};

/// The most that is read of any one file, in MiB.
const LARGEST_FILE: u64 = 64;

/// The text of a user's file, or of standard input if the path is `-`.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    text_of(path).map_err(Failure::BadInput)
}

pub(super) fn text_of(path: &Path) -> Result<String, String> {
    let name = label(path);
    let bytes = bytes_of(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.len() as u64 > LARGEST_FILE << 20 {
        return Err(format!("{name} is larger than the limit of {LARGEST_FILE} MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(format!("{name} is not UTF-8 text; save it with the UTF-8 encoding")),
    }
}

static FILES_READ: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Every user's file that has been read so far: what another machine needs to do the same work.
pub(super) fn files_read() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    FILES_READ.lock().expect("nothing panics while holding it")
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    files_read().insert(path.to_owned());
    let reader: Box<dyn Read> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    reader.take((LARGEST_FILE << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub(super) fn label(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { shown(path) }
}
