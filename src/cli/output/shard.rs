//! `shard.json`, which with its `runs.csv` is all that `merge` needs of a shard.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::runs::RUNS;
use super::saved::{Saved, Stamp, cannot_read, damaged};
use crate::cli::exit::{Failure, shown};
use crate::experiment::{Plan, Shard, hexadecimal};
use crate::metrics::replay::Recording;

pub(in crate::cli) const SHARD: &str = "shard.json";

#[derive(Serialize, Deserialize)]
pub(in crate::cli) struct ShardFile {
    pub shard: Shard,
    pub runs_sha256: String,
    /// Of the whole sweep.
    pub plan: Plan,
    /// The run that is drawn if no other shard has a worse one.
    pub worst_run: Option<Recording>,
}

/// A finished shard whose rows are as they were written.
pub(in crate::cli) struct SavedShard {
    pub folder: PathBuf,
    pub stamp: Stamp,
    pub shard: Shard,
}

impl SavedShard {
    pub fn check(folder: &Path) -> Result<Self, Failure> {
        if folder.is_dir() && !folder.join(SHARD).exists() {
            return Err(Failure::BadInput(format!(
                "{} is not a finished shard: it has no {SHARD}. `mendsim sweep --shard I/N` makes \
                 one, and --resume finishes one",
                shown(folder)
            )));
        }
        let (stamp, file) = read(folder)?;
        let runs = folder.join(RUNS);
        if checksum(&runs).map_err(cannot_read(&runs))? != file.runs_sha256 {
            let cause =
                format!("it is not what shard {} wrote; copy or run that again", file.shard);
            return Err(damaged(&runs, &cause));
        }
        Ok(Self { folder: folder.to_owned(), stamp, shard: file.shard })
    }

    /// Not kept from the check, since there may be thousands.
    pub fn file(&self) -> Result<ShardFile, Failure> {
        Ok(read(&self.folder)?.1)
    }

    pub fn runs(&self) -> Result<File, Failure> {
        let path = self.folder.join(RUNS);
        File::open(&path).map_err(cannot_read(&path))
    }

    pub fn lacks_rows(&self) -> Failure {
        damaged(&self.folder.join(RUNS), &format!("it lacks rows of shard {}", self.shard))
    }
}

fn read(folder: &Path) -> Result<(Stamp, ShardFile), Failure> {
    let saved = Saved::read(&folder.join(SHARD))?;
    let file = saved.sound_contents(|file: &ShardFile| file.plan.is_sound())?;
    Ok((saved.stamp, file))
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
