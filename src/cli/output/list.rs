//! The hidden list of a folder's results, which tells mendsim's files from the user's.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::cli::files::LIST;
use crate::experiment::hexadecimal;

/// Starts the line of the origin. No file can have this name.
const ORIGIN: &str = "/origin";

/// A line for each result: its name, a tab and its SHA-256. Version 0.1.0 wrote only the names.
#[derive(Default)]
pub(super) struct Manifest {
    pub files: BTreeMap<String, Option<String>>,
    /// A hash of the command and the input that made them, if that is known.
    pub origin: Option<String>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Self {
        let text = fs::read_to_string(folder.join(LIST)).unwrap_or_default();
        let entries = text.lines().map(|line| match line.split_once('\t') {
            Some((name, sum)) => (name.to_owned(), Some(sum.to_owned())),
            None => (line.to_owned(), None),
        });
        let mut files = BTreeMap::from_iter(entries);
        let origin = files.remove(ORIGIN).flatten();
        files.retain(|name, _| Path::new(name).file_name().is_some_and(|it| it == name.as_str()));
        Self { files, origin }
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let files = self.files.iter().map(|(name, sum)| match sum {
            Some(sum) => format!("{name}\t{sum}\n"),
            None => format!("{name}\n"),
        });
        let origin = self.origin.iter().map(|origin| format!("{ORIGIN}\t{origin}\n"));
        fs::write(folder.join(LIST), String::from_iter(files.chain(origin)))
    }

    /// Fails unless the file is absent, or is a result that may be replaced or deleted.
    pub fn may_replace(&self, folder: &Path, name: &str, inputs: &[PathBuf]) -> io::Result<()> {
        let path = folder.join(name);
        let is_this =
            |it: &PathBuf| it.canonicalize().is_ok_and(|it| path.canonicalize().ok() == Some(it));
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        let cause = match self.files.get(name) {
            _ if metadata.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            _ if inputs.iter().any(is_this) => "is an input of this command",
            None => "is not on the list of results that mendsim wrote there",
            Some(Some(sum)) if metadata.is_file() && checksum(&path)? == *sum => return Ok(()),
            Some(None) if metadata.is_file() && looks_like_result(&path) => return Ok(()),
            Some(_) => "has changed since mendsim wrote it",
        };
        Err(io::Error::other(format!(
            "{name} {cause}, so it will not be replaced; move it away, or use another folder"
        )))
    }
}

/// Whether a file begins as mendsim's of that type do. Used where there is no checksum.
pub(super) fn looks_like_result(path: &Path) -> bool {
    let mut head = Vec::new();
    if !path.is_file()
        || File::open(path).and_then(|it| it.take(4096).read_to_end(&mut head)).is_err()
    {
        return false;
    }
    let marks: &[&[u8]] = match path.extension().and_then(|it| it.to_str()) {
        Some("json") => &[b"\"format_version\":"],
        Some("csv") => &[
            b"run,availability,downtime_s,",
            b",availability,availability_low,",
            b",stage,slo.target,runs,",
            b"cause,stage,downtime_s,",
            b"run,start_s,length_s,",
        ],
        Some("yaml") => &[b"# What `mendsim tune` recommends"],
        Some("patch") => &[b"# What `mendsim tune` recommends"],
        Some("html") => &[b": mendsim "],
        Some("md") => &[b"### mendsim: "],
        Some("xml") => &[b"<testsuite name=\"mendsim "],
        Some("svg") => &[b"<svg width=\"880\" "],
        // The width, 1,760 pixels.
        Some("png") => &[b"IHDR\0\0\x06\xe0"],
        _ => &[],
    };
    marks.iter().any(|mark| head.windows(mark.len()).any(|bytes| bytes == *mark))
}

pub(in crate::cli) fn checksum(path: &Path) -> io::Result<String> {
    let (mut reader, mut hasher) = (BufReader::new(File::open(path)?), Sha256::new());
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.is_empty() {
            return Ok(hexadecimal(hasher));
        }
        hasher.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
}
