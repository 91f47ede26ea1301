//! `runs.csv`, written as the runs are made. It is also what a sweep resumes and merges from.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::mem::take;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};

use super::folder::cannot_write;
use super::{Folder, TerminalProgress};
use crate::cli::exit::{Failure, warn};
use crate::experiment::summary::{Setup, assignments};
use crate::experiment::{Batch, Grid, Halt, Plan, simulate_and_prepare};
use crate::input::printable;
use crate::metrics::{Figures, Ledger};
use crate::report::csv::RunsTable;

pub(in crate::cli) const RUNS: &str = "runs.csv";

/// Beside the rows of a draft that can be resumed: a `line_sum` for each line. Version 0.1.0 had none.
const SUMS: &str = "runs.sums";

/// Also beside them: the causes of each row.
const CAUSES: &str = "runs.causes";

/// New rows wait in memory until there are this many bytes of them, or the last write is this old.
const MOST_UNSAVED: (usize, Duration) = (64 << 10, Duration::from_millis(200));

pub(in crate::cli) struct RunsFile<'a> {
    plan: &'a Plan,
    file: File,
    sums: Option<File>,
    causes: Option<File>,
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
    /// up to the first that is cut short or changed. The rest are cut off.
    pub fn open(
        folder: &mut Folder,
        plan: &'a Plan,
        rows: Range<u64>,
        receive: impl FnMut(usize, &Figures),
    ) -> Result<Self, Failure> {
        let (draft, target) = (folder.add(RUNS)?, folder.path().join(RUNS));
        let file = appendable(&draft).map_err(cannot_write(&target))?;
        let mut runs =
            Self { plan, file, sums: None, causes: None, target: target.clone(), missing: rows };
        let is_begun =
            folder.is_resumable() && runs.resume(&draft, receive).map_err(cannot_write(&target))?;
        if !is_begun {
            runs.append(&RunsTable::new(plan).header(), &[], 0)?;
        }
        Ok(runs)
    }

    /// Returns whether anything is left of the file.
    fn resume(
        &mut self,
        draft: &Path,
        mut receive: impl FnMut(usize, &Figures),
    ) -> io::Result<bool> {
        let (plan, path) = (self.plan, draft.with_file_name(SUMS));
        let mut saved_sums = File::open(&path).ok().map(BufReader::new);
        let has_sums = saved_sums.is_some();
        let mut lines = BufReader::new(File::open(draft)?).split(b'\n').map_while(Result::ok);
        let mut matches_sum = |line: &[u8]| {
            let mut sum = [0; 8];
            saved_sums
                .as_mut()
                .is_none_or(|it| it.read_exact(&mut sum).is_ok() && sum == line_sum(line))
        };
        let header = RunsTable::new(plan).header();
        let is_header = |line: Vec<u8>| line == header.trim_ascii_end() && matches_sum(&line);
        let causes = self.causes.insert(appendable(&draft.with_file_name(CAUSES))?);
        let mut saved_causes = BufReader::new(&*causes);
        let (mut length, mut causes_length, mut kept) = (0, 0, 0);
        let mut new_sums = line_sum(header.trim_ascii_end()).to_vec();
        if lines.next().is_some_and(is_header) {
            for ((combination, row, end), line) in
                read(&self.file, plan, self.missing.clone()).zip(lines)
            {
                let is_right = has_sums || fits(&row, &plan.combinations[combination].setup);
                if !matches_sum(&line) || !is_right {
                    warn(format_args!(
                        "line {} of the unfinished {RUNS} has been changed, so the runs from there on are made again",
                        kept + 2
                    ));
                    break;
                }
                let Some(causes) = Ledger::read(&mut saved_causes) else { break };
                causes_length = saved_causes.stream_position()?;
                new_sums.extend((!has_sums).then(|| line_sum(&line)).into_iter().flatten());
                receive(combination, &Figures { causes, ..row });
                (length, kept) = (end, kept + 1);
            }
        }
        self.missing.start += kept;
        // Truncating, even by nothing, makes some file systems flush the file when it is closed.
        for (file, length) in [(&self.file, length), (causes, causes_length)] {
            if file.metadata()?.len() != length {
                file.set_len(length)?;
            }
        }
        let sums = self.sums.insert(appendable(&path)?);
        if kept == 0 {
            sums.set_len(0)?;
        } else if has_sums {
            sums.set_len(8 * (kept + 1))?;
        } else {
            warn("the saved runs have no checksums, so not every edit in them can be noticed");
            sums.write_all(&new_sums)?;
        }
        Ok(kept > 0)
    }

    pub fn append(&mut self, lines: &[u8], causes: &[u8], rows: usize) -> Result<(), Failure> {
        // The sums go first, so that every row that reaches the disk has one.
        if let Some(file) = &mut self.sums {
            let each = lines.split_inclusive(|&byte| byte == b'\n');
            let sums: Vec<u8> = each.flat_map(|line| line_sum(&line[..line.len() - 1])).collect();
            file.write_all(&sums).map_err(cannot_write(&self.target))?;
        }
        // Both are tried, so that a full disk leaves as many rows with their causes as it can.
        let of_causes = self.causes.as_mut().map_or(Ok(()), |file| file.write_all(causes));
        self.file.write_all(lines).and(of_causes).map_err(cannot_write(&self.target))?;
        self.missing.start += rows as u64;
        Ok(())
    }

    /// Simulates the missing rows, and gives them to `receive` in order.
    pub fn complete(
        &mut self,
        grid: &Grid,
        progress: TerminalProgress,
        mut receive: impl FnMut(usize, &Figures) + Send,
    ) -> Result<(), Failure> {
        let (plan, mut jobs) = (self.plan, grid.jobs());
        jobs.iter_mut()
            .zip(plan.runs_in(self.missing.clone()))
            .for_each(|(job, runs)| job.runs = runs);
        let table = RunsTable::new(plan);
        let format = |batch: Batch| (table.lines(batch.job, &batch.rows), batch);
        let (mut unsaved, mut rows, mut saved_at) = (Vec::new(), 0, Instant::now());
        let mut causes = Vec::new();
        let write = |(lines, batch): (Vec<u8>, Batch)| {
            batch.rows.iter().for_each(|row| receive(batch.job, row));
            unsaved.extend(lines);
            if self.causes.is_some() {
                batch.rows.iter().for_each(|row| row.causes.write(&mut causes));
            }
            rows += batch.rows.len();
            if unsaved.len() >= MOST_UNSAVED.0 || saved_at.elapsed() >= MOST_UNSAVED.1 {
                saved_at = Instant::now();
                self.append(&take(&mut unsaved), &take(&mut causes), take(&mut rows))
                    .map_err(Stop::Failed)?;
            }
            Ok(())
        };
        let ending = simulate_and_prepare(&jobs, &progress, format, write);
        self.append(&unsaved, &causes, rows)?;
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

fn appendable(path: &Path) -> io::Result<File> {
    File::options().read(true).append(true).create(true).open(path)
}

fn line_sum(line: &[u8]) -> [u8; 8] {
    Sha256::digest(line)[..8].try_into().expect("a digest has 32 bytes")
}

/// Whether a row agrees with itself and with its setup: the test for files that have no checksum.
pub(in crate::cli) fn fits(row: &Figures, setup: &Setup) -> bool {
    const ROUNDING: f64 = 1e-12;
    let (slo, was_down) = (&setup.slo, row.downtime_s > 0.0);
    let lost_too_much = slo.max_lost_traffic.is_some_and(|most| row.lost_traffic_share > most);
    let may_move = slo.min_serving_share.is_some() || slo.majority;
    let good = row.good_request_share.unwrap_or(1.0);
    let missed = |margin: f64| {
        !slo.requests_alone && row.availability + margin < slo.target
            || slo.requests.is_some_and(|least| good + margin < least)
            || lost_too_much
    };
    (1.0 - row.downtime_s / setup.duration_s - row.availability).abs() < ROUNDING
        && [-ROUNDING, ROUNDING].into_iter().any(|margin| row.missed_slo == missed(margin))
        && (!was_down || row.outages > 0)
        && (!was_down || may_move || row.min_serving < slo.min_serving)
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
) -> impl Iterator<Item = (usize, Figures, u64)> {
    // A last line that lacks its line break could pass for whole. This spoils it.
    let table = table.chain(&b",,unended"[..]);
    let mut records = csv::Reader::from_reader(table).into_deserialize::<Figures>();
    plan.places(rows).map_while(move |(combination, run)| {
        let row = records.next()?.ok().filter(|row| row.run == run)?;
        Some((combination, row, records.reader().position().byte()))
    })
}
