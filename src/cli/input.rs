//! Reads the scenario that a command was given.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::exit::Failure;

/// The most that is read of any one file, in MiB.
const LARGEST_FILE: u64 = 64;

/// The text of a user's file, or of standard input if the path is `-`.
pub(super) fn read_text(path: &Path) -> Result<String, Failure> {
    text_of(path).map_err(Failure::BadInput)
}

fn text_of(path: &Path) -> Result<String, String> {
    let name = shown(path);
    let bytes = bytes_of(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    if bytes.len() as u64 > LARGEST_FILE << 20 {
        return Err(format!("{name} is larger than the limit of {LARGEST_FILE} MiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, _, true) => Err(format!("{name} is not UTF-8 text; save it with the UTF-8 encoding")),
    }
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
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
pub(super) fn shown(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}
