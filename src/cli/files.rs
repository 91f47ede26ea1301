//! Reads users' files as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use encoding_rs::{Encoding, UTF_8};

use super::exit::shown;
use crate::import;

/// The hidden list of the results in a folder.
pub(super) const LIST: &str = ".mendsim.files";

/// The most that is read of any one file, in MiB.
const LARGEST_FILE: u64 = 64;

/// How .xlsx and .ods files begin, and how .xls files do.
const WORKBOOK_SIGNATURES: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1"];

/// The user's files that one command has read. Each is read once, since it may be a pipe, and
/// clones share them. The path `-` is standard input.
#[derive(Clone, Default)]
pub(super) struct InputFiles {
    contents: Arc<Mutex<BTreeMap<PathBuf, Arc<[u8]>>>>,
    is_frozen: bool,
}

impl InputFiles {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.contents().keys().cloned().collect()
    }

    /// A copy that opens no further file: a configuration also names keys and the like.
    pub fn frozen(&self) -> Self {
        Self { contents: Arc::new(Mutex::new(self.contents().clone())), is_frozen: true }
    }

    /// A frozen copy in which these files have another text.
    pub fn with_texts(&self, texts: BTreeMap<PathBuf, String>) -> Self {
        let copy = self.frozen();
        copy.contents().extend(texts.into_iter().map(|(path, it)| (path, it.into_bytes().into())));
        copy
    }

    /// Takes the files that only `other` has read.
    pub fn absorb(&self, other: &Self) {
        let mut more = other.contents().clone();
        let mut contents = self.contents();
        more.append(&mut contents);
        *contents = more;
    }

    /// With its byte order mark.
    pub fn utf8(&self, path: &Path) -> Option<String> {
        String::from_utf8(self.bytes(path).ok()?.to_vec()).ok()
    }

    fn contents(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Arc<[u8]>>> {
        self.contents.lock().expect("nothing panics while holding it")
    }

    fn bytes(&self, path: &Path) -> Result<Arc<[u8]>, String> {
        let (name, mut contents) = (label(path), self.contents());
        if !contents.contains_key(path) {
            if self.is_frozen {
                return Err(format!("{name} was not needed for the group, and is not read"));
            }
            let bytes = bytes_of(path).map_err(|error| format!("cannot read {name}: {error}"))?;
            if bytes.len() as u64 > LARGEST_FILE << 20 {
                return Err(format!("{name} is larger than the limit of {LARGEST_FILE} MiB"));
            }
            contents.insert(path.to_owned(), bytes.into());
        }
        Ok(contents[path].clone())
    }
}

impl import::Files for InputFiles {
    fn read(&self, path: &Path) -> Result<String, String> {
        decoded(&self.bytes(path)?, UTF_8).ok_or_else(|| {
            format!("{} is not UTF-8 text; save it with the UTF-8 encoding", label(path))
        })
    }

    fn list(&self, directory: &Path) -> Result<Vec<String>, String> {
        let entries = fs::read_dir(directory).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|e| format!("cannot read {}: {e}", shown(directory)))?;
        let files = entries.iter().filter(|entry| entry.path().is_file());
        Ok(files.filter_map(|entry| entry.file_name().into_string().ok()).collect())
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf, String> {
        std::path::absolute(path).map_err(|error| format!("cannot find {}: {error}", shown(path)))
    }
}

#[derive(clap::Args, Clone, Copy)]
pub(super) struct TableArgs {
    /// The encoding of the tables and logs that are read, such as windows-1251 [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("no encoding has this name; try windows-1251, koi8-r, ibm866, utf-16le or utf-8")
}

impl TableArgs {
    /// The text of a table or a log.
    pub fn read(self, files: &InputFiles, path: &Path) -> Result<String, String> {
        let (name, bytes) = (label(path), files.bytes(path)?);
        let encoding = self.encoding.unwrap_or(UTF_8);
        let text = decoded(&bytes, encoding);
        let is_named_workbook = path.extension().is_some_and(|ending| {
            ["xlsx", "xls", "ods"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        });
        // Some programs export plain text under such a name, and that can be read.
        if WORKBOOK_SIGNATURES.iter().any(|signature| bytes.starts_with(signature))
            || is_named_workbook && text.is_none()
        {
            return Err(format!("{name} is a workbook or an archive; save the table as CSV"));
        }
        text.ok_or_else(|| {
            format!(
                "{name} is not {} text; name its encoding, as in --encoding windows-1251",
                encoding.name()
            )
        })
    }

    /// The flag, for a printed command.
    pub fn words(self) -> String {
        let flag = |name: &str| format!(" --encoding {}", name.to_lowercase());
        self.encoding.map(Encoding::name).map(flag).unwrap_or_default()
    }
}

/// A byte order mark states the encoding, and so overrules `encoding`.
fn decoded(bytes: &[u8], encoding: &'static Encoding) -> Option<String> {
    let (text, _, is_malformed) = encoding.decode(bytes);
    (!is_malformed).then(|| text.into_owned())
}

fn bytes_of(path: &Path) -> io::Result<Vec<u8>> {
    let reader: Box<dyn Read> =
        if is_stdin(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    reader.take((LARGEST_FILE << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn is_results(folder: &Path) -> bool {
    folder.join(LIST).exists()
}

/// However they are spelt, and in any order.
pub(super) fn same_files(a: &[PathBuf], b: &[PathBuf]) -> bool {
    let whole = |path: &PathBuf| path.canonicalize().unwrap_or_else(|_| path.clone());
    BTreeSet::from_iter(a.iter().map(whole)) == BTreeSet::from_iter(b.iter().map(whole))
}

pub(super) fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the file.
pub(super) fn label(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { shown(path) }
}

/// One harmless path component.
pub(super) fn folder_name(name: &str) -> String {
    let harmless = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
    let name: String = name.chars().take(60).map(harmless).collect();
    match name.trim_matches(['.', '-']) {
        "" => "scenario".to_owned(),
        name => name.to_owned(),
    }
}
