//! `shard.json`, which with its `runs.csv` is all that `merge` needs of a shard.
//!
//! The plan has a checksum inside it, and the rest of the file has another. So a driver can put in
//! the plan of `sweep --dry-run`, whose command lines name the user's paths and not a worker's.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::checksum;
use super::runs::RUNS;
use super::saved::{Saved, Stamp, cannot_read, damaged};
use crate::cli::exit::{Failure, shown};
use crate::experiment::{CauseTotals, Plan, Shard, hexadecimal};
use crate::metrics::replay::Recording;

pub(in crate::cli) const SHARD: &str = "shard.json";

const SHA256: &str = "sha256";

#[derive(Serialize, Deserialize)]
pub(in crate::cli) struct ShardFile {
    pub shard: Shard,
    pub runs_sha256: String,
    /// The plan of the whole sweep.
    pub plan: Plan,
    /// The run that is drawn if no other shard has a worse one.
    pub worst_run: Option<Recording>,
    /// Of its runs, by combination. Version 0.1.0 wrote none.
    #[serde(default)]
    pub causes: Option<BTreeMap<usize, CauseTotals>>,
}

impl ShardFile {
    pub fn to_json(&self, stamp: &Stamp) -> Vec<u8> {
        let mut file = as_read(&stamp.compact(self));
        file["plan"] = plan_with_checksum(&self.plan, stamp);
        file[SHA256] = digest(&file, stamp).into();
        format!("{file}\n").into()
    }
}

pub(in crate::cli) fn plan_with_checksum(plan: &Plan, stamp: &Stamp) -> Value {
    let mut plan = as_read(&serde_json::to_vec(plan).expect("a plan is plain data"));
    plan[SHA256] = digest(&plan, stamp).into();
    plan
}

fn as_read(json: &[u8]) -> Value {
    serde_json::from_slice(json).expect("it has just been written")
}

/// The checksum of an object's values, whatever their layout, without its own checksum and plan.
fn digest(object: &Value, stamp: &Stamp) -> String {
    let mut object = object.clone();
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| key != SHA256 && key != "plan");
    }
    object.sort_all_objects();
    hexadecimal(Sha256::new_with_prefix(format!("{}{object}", stamp.hash)))
}

/// Whether two plans are the same apart from their names, notes and command lines.
pub(in crate::cli) fn same_plan(ours: &Plan, mut theirs: Plan) -> bool {
    theirs.about = ours.about.clone();
    for (theirs, ours) in theirs.combinations.iter_mut().zip(&ours.combinations) {
        theirs.setup.trace.clone_from(&ours.setup.trace);
        theirs.setup.events.clone_from(&ours.setup.events);
        theirs.setup.drawn.clone_from(&ours.setup.drawn);
        theirs.setup.governing.clone_from(&ours.setup.governing);
    }
    theirs.skipped.clone_from(&ours.skipped);
    theirs == *ours
}

/// A finished shard whose rows are as they were written.
pub(in crate::cli) struct SavedShard {
    pub folder: PathBuf,
    pub stamp: Stamp,
    pub shard: Shard,
    /// The checksum of `shard.json`. Version 0.1.0 wrote none.
    pub has_checksum: bool,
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
        let (saved, file) = read(folder)?;
        let (whole, stamp): (Value, _) = (saved.contents()?, saved.stamp);
        let parts = [&whole, &whole["plan"]];
        let has_checksum = parts.iter().any(|part| part.get(SHA256).is_some());
        if has_checksum && parts.iter().any(|part| part[SHA256] != digest(part, &stamp)) {
            let cause = "it has changed since it was written; copy it again, or run that shard again with --resume";
            return Err(damaged(&folder.join(SHARD), cause));
        }
        let runs = folder.join(RUNS);
        if checksum(&runs).map_err(cannot_read(&runs))? != file.runs_sha256 {
            let cause = format!(
                "it is not what shard {} wrote; copy it again, or run that shard again with --resume",
                file.shard
            );
            return Err(damaged(&runs, &cause));
        }
        Ok(Self { folder: folder.to_owned(), stamp, shard: file.shard, has_checksum })
    }

    /// Reads the file again, since thousands of shards would not fit in memory.
    pub fn file(&self) -> Result<ShardFile, Failure> {
        Ok(read(&self.folder)?.1)
    }

    pub fn runs(&self) -> Result<File, Failure> {
        let path = self.folder.join(RUNS);
        File::open(&path).map_err(cannot_read(&path))
    }

    pub fn contradicts(&self, what: &str) -> Failure {
        let cause =
            format!("its plan does not agree with {what}; copy or run the edited shard again");
        damaged(&self.folder.join(SHARD), &cause)
    }

    pub fn lacks_rows(&self) -> Failure {
        damaged(&self.folder.join(RUNS), &format!("it lacks rows of shard {}", self.shard))
    }
}

fn read(folder: &Path) -> Result<(Saved, ShardFile), Failure> {
    let saved = Saved::read(&folder.join(SHARD))?;
    let file = saved.sound_contents(|file: &ShardFile| file.plan.is_sound())?;
    Ok((saved, file))
}
