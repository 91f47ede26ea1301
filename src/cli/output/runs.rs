//! `runs.csv`, written as the runs are made. It is also what a sweep resumes and merges from.

use std::fs::File;
use std::io::{Read, Write};
use std::mem::take;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::folder::cannot_write;
use super::{Folder, Progress};
use crate::cli::exit::Failure;
use crate::experiment::summary::assignments;
use crate::experiment::{Batch, Grid, Halt, Plan, Row, simulate_and_prepare};
use crate::report::results::tables::{runs_header, runs_lines};
use crate::sheet::printable;

pub(in crate::cli) const RUNS: &str = "runs.csv";

/// New rows wait in memory until there are this many bytes of them, or the last write is this old.
const MOST_UNSAVED: (usize, Duration) = (64 << 10, Duration::from_millis(200));

pub(in crate::cli) struct RunsFile<'a> {
    plan: &'a Plan,
    file: File,
    /// Where it will be published.
    target: PathBuf,
    /// The rows of the plan that it is still to get.
    pub missing: Range<u64>,
}

enum Stop {
    Halted(Halt),
    Failed(Failure),
}

impl From<Halt> for Stop {
    fn from(halt: Halt) -> Self {
        Self::Halted(halt)
    }
}

impl<'a> RunsFile<'a> {
    /// Opens the draft's file for these rows of a plan. Those that it has already go to `receive`,
    /// and whatever follows them, such as half a line, is cut off.
    pub fn open(
        folder: &mut Folder,
        plan: &'a Plan,
        rows: Range<u64>,
        mut receive: impl FnMut(usize, &Row),
    ) -> Result<Self, Failure> {
        let (draft, target) = (folder.add(RUNS)?, folder.path().join(RUNS));
        let file = File::options().read(true).append(true).create(true).open(draft);
        let file = file.map_err(cannot_write(&target))?;
        let mut runs = Self { plan, file, target, missing: rows.clone() };
        let mut length = 0;
        for (combination, row, end) in read(&runs.file, plan, rows) {
            receive(combination, &row);
            runs.missing.start += 1;
            length = end;
        }
        // Truncating, even by nothing, makes some file systems flush the file when it is closed.
        if !runs.file.metadata().is_ok_and(|file| file.len() == length) {
            runs.file.set_len(length).map_err(cannot_write(&runs.target))?;
        }
        if length == 0 {
            runs.append(&runs_header(&plan.axes), 0)?;
        }
        Ok(runs)
    }

    pub fn append(&mut self, lines: &[u8], rows: usize) -> Result<(), Failure> {
        self.file.write_all(lines).map_err(cannot_write(&self.target))?;
        self.missing.start += rows as u64;
        Ok(())
    }

    /// Simulates the missing rows, and gives them to `receive` in order.
    pub fn complete(
        &mut self,
        grid: &Grid,
        mut receive: impl FnMut(usize, &Row) + Send,
    ) -> Result<(), Failure> {
        let (plan, mut jobs) = (self.plan, grid.jobs());
        jobs.iter_mut()
            .zip(plan.runs_in(self.missing.clone()))
            .for_each(|(job, runs)| job.runs = runs);
        let format =
            |batch: Batch| (runs_lines(&plan.combinations[batch.job].values, &batch.rows), batch);
        let (mut unsaved, mut rows, mut saved_at) = (Vec::new(), 0, Instant::now());
        let write = |(lines, batch): (Vec<u8>, Batch)| {
            batch.rows.iter().for_each(|row| receive(batch.job, row));
            unsaved.extend(lines);
            rows += batch.rows.len();
            if unsaved.len() >= MOST_UNSAVED.0 || saved_at.elapsed() >= MOST_UNSAVED.1 {
                saved_at = Instant::now();
                self.append(&take(&mut unsaved), take(&mut rows)).map_err(Stop::Failed)?;
            }
            Ok(())
        };
        let ending = simulate_and_prepare(&jobs, &Progress::start(), format, write);
        self.append(&unsaved, rows)?;
        ending.map_err(|stop| match stop {
            Stop::Halted(halt @ Halt::Runaway { job, .. }) if !plan.axes.is_empty() => {
                let setting = assignments(&plan.axes, &plan.combinations[job].values).join(" ");
                Failure::BadInput(format!("with {}, {halt}", printable(&setting)))
            }
            Stop::Halted(halt) => halt.into(),
            Stop::Failed(failure) => failure,
        })
    }
}

/// How much a draft has saved, in bytes.
pub(in crate::cli) fn saved_length(draft: &Path) -> u64 {
    draft.join(RUNS).metadata().map_or(0, |file| file.len())
}

/// The rows of a table, for as long as they are whole and are the expected rows of the plan. Each
/// comes between its combination and the offset at which its line ends.
pub(in crate::cli) fn read(
    table: impl Read,
    plan: &Plan,
    rows: Range<u64>,
) -> impl Iterator<Item = (usize, Row, u64)> {
    // A last line that lacks its line break could pass for whole. This spoils it.
    let table = table.chain(&b",,unended"[..]);
    let mut records = csv::Reader::from_reader(table).into_deserialize::<Row>();
    plan.places(rows).map_while(move |(combination, run)| {
        let row = records.next()?.ok().filter(|row| row.run == run)?;
        Some((combination, row, records.reader().position().byte()))
    })
}
