//! Saved JSON files. Each begins with a stamp that says what it belongs to.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cli::exit::{Failure, shown};
use crate::input::printable;

pub(in crate::cli) const SUMMARY: &str = "summary.json";
pub(in crate::cli) const WORST_RUN: &str = "worst-run.json";
pub(in crate::cli) const MARKDOWN: &str = "check.md";
pub(in crate::cli) const JUNIT: &str = "junit.xml";

/// Raised when a release writes something that earlier ones would misread.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::cli) struct Stamp {
    format_version: u32,
    pub command: String,
    /// A hash of everything that decides the results: see `experiment::fingerprint`.
    pub hash: String,
}

#[derive(Serialize)]
struct Stamped<'a, T> {
    #[serde(flatten)]
    stamp: &'a Stamp,
    #[serde(flatten)]
    contents: &'a T,
}

impl Stamp {
    pub fn new(command: &str, hash: String) -> Self {
        Self { format_version: FORMAT_VERSION, command: command.to_owned(), hash }
    }

    /// One object, with the stamp's fields and then those of `contents`, which is a struct.
    pub fn pretty(&self, contents: &impl Serialize) -> Vec<u8> {
        ended(serde_json::to_vec_pretty(&Stamped { stamp: self, contents }))
    }

    pub fn compact(&self, contents: &impl Serialize) -> Vec<u8> {
        ended(serde_json::to_vec(&Stamped { stamp: self, contents }))
    }
}

fn ended(json: serde_json::Result<Vec<u8>>) -> Vec<u8> {
    let mut json = json.expect("results are plain data");
    json.push(b'\n');
    json
}

/// A stamped file in a format that this release knows.
pub(in crate::cli) struct Saved {
    pub stamp: Stamp,
    path: PathBuf,
    json: Vec<u8>,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Version {
            format_version: u32,
        }
        let json = fs::read(path).map_err(cannot_read(path))?;
        match parse(path, &json)? {
            Version { format_version: 1..=FORMAT_VERSION } => {
                Ok(Self { stamp: parse(path, &json)?, path: path.to_owned(), json })
            }
            Version { format_version } => Err(Failure::BadInput(format!(
                "{} is in format {format_version}, and this release reads up to {FORMAT_VERSION}; \
                 use the mendsim that wrote it, or a later one",
                shown(path)
            ))),
        }
    }

    pub fn contents<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        parse(&self.path, &self.json)
    }

    /// The contents of a file beside this one, if it is there and of the same results.
    pub fn companion<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, Failure> {
        let path = self.path.with_file_name(name);
        let saved = path.exists().then(|| Self::read(&path)).transpose()?;
        saved.filter(|saved| saved.stamp == self.stamp).map(|saved| saved.contents()).transpose()
    }

    /// The contents, if they also keep the promises that `is_sound` checks.
    pub fn sound_contents<T: DeserializeOwned>(
        &self,
        is_sound: fn(&T) -> bool,
    ) -> Result<T, Failure> {
        Some(self.contents()?)
            .filter(is_sound)
            .ok_or_else(|| damaged(&self.path, "its parts do not agree"))
    }
}

fn parse<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T, Failure> {
    serde_json::from_slice(json).map_err(|error| damaged(path, &error.to_string()))
}

pub(super) fn damaged(path: &Path, cause: &str) -> Failure {
    Failure::BadInput(format!("{} is truncated or damaged: {}", shown(path), printable(cause)))
}

pub(super) fn cannot_read(path: &Path) -> impl Fn(std::io::Error) -> Failure {
    move |error| Failure::BadInput(format!("cannot read {}: {error}", shown(path)))
}
