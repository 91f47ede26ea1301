//! Runs on every thread, handed over in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rayon::prelude::*;

use crate::metrics::{Detail, Figures, measure};
use crate::model::Config;
use crate::sim::{Runaway, Simulator};

/// Enough runs to make the handing over negligible, and few enough to be saved soon.
const LARGEST_BATCH: u64 = 64;
/// Threads wait for each other after this many batches each, which bounds what is held in memory
/// behind one slow run.
const BATCHES_IN_A_ROUND: usize = 256;

/// Some runs of one config.
#[derive(Clone)]
pub(crate) struct Job<'a> {
    pub config: &'a Config,
    pub seed: u64,
    pub runs: Range<u64>,
    pub detail: Detail,
}

impl<'a> Job<'a> {
    pub fn new(config: &'a Config, seed: u64, runs: Range<u64>) -> Self {
        Self { config, seed, runs, detail: Detail::Causes }
    }
}

/// Consecutive runs of one job.
pub(crate) struct Batch {
    pub job: usize,
    pub rows: Vec<Figures>,
}

/// Whoever waits for the work. `()` is nobody.
pub(crate) trait Progress: Sync {
    /// This many more runs are to come.
    fn expect(&self, _runs: u64) {}

    fn advance(&self, _runs: u64) {}

    fn interrupted(&self) -> bool {
        false
    }
}

impl Progress for () {}

/// Why the runs were not all made.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Halt {
    #[error("interrupted")]
    Interrupted,
    #[error("{cause}")]
    Runaway { job: usize, cause: Runaway },
}

/// Gives `receive` every run with the index of its job, job by job and run by run.
pub(crate) fn simulate(
    jobs: &[Job],
    progress: &dyn Progress,
    mut receive: impl FnMut(usize, Figures) + Send,
) -> Result<(), Halt> {
    let receive_all = |batch: Batch| {
        batch.rows.into_iter().for_each(|row| receive(batch.job, row));
        Ok(())
    };
    simulate_and_prepare(jobs, progress, |batch| batch, receive_all)
}

/// Like `simulate`, but each batch first goes through `prepare`, which runs in parallel. Where
/// batches end depends on the number of threads. The error is the first in the order of the runs.
pub(crate) fn simulate_and_prepare<T: Send, E: From<Halt> + Send>(
    jobs: &[Job],
    progress: &dyn Progress,
    prepare: impl Fn(Batch) -> T + Sync,
    receive: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let total: u64 = jobs.iter().map(|job| job.runs.end - job.runs.start).sum();
    progress.expect(total);
    let round = rayon::current_num_threads() * BATCHES_IN_A_ROUND;
    let batch_size = (total / round as u64).clamp(1, LARGEST_BATCH);
    let simulators: Vec<_> = jobs.par_iter().map(|job| Simulator::new(job.config)).collect();
    let run_batch = |job: usize, runs: Range<u64>| {
        let mut rows = Vec::with_capacity(batch_size as usize);
        for run in runs {
            if progress.interrupted() {
                return Err(Halt::Interrupted);
            }
            let figures = measure(&simulators[job], jobs[job].seed, run, jobs[job].detail);
            rows.push(figures.map_err(|cause| Halt::Runaway { job, cause })?);
        }
        progress.advance(rows.len() as u64);
        Ok(prepare(Batch { job, rows }))
    };

    let failed = AtomicBool::new(false);
    let queue = Mutex::new(Queue { early: BTreeMap::new(), next: 0, receive, ending: Ok(()) });
    let mut batches = split(jobs, batch_size).enumerate().peekable();
    while batches.peek().is_some() && !failed.load(Relaxed) {
        let round = batches.by_ref().take(round).take_while(|_| !failed.load(Relaxed));
        round.par_bridge().for_each(|(place, (job, runs))| {
            let batch = run_batch(job, runs).map_err(E::from);
            if !queue.lock().expect(NO_PANIC).hand_in(place, batch) {
                failed.store(true, Relaxed);
            }
        });
    }
    queue.into_inner().expect(NO_PANIC).ending
}

const NO_PANIC: &str = "no thread has panicked";

fn split(jobs: &[Job], size: u64) -> impl Iterator<Item = (usize, Range<u64>)> + Send {
    jobs.iter().enumerate().flat_map(move |(index, job)| {
        let starts = job.runs.clone().step_by(size as usize);
        starts.map(move |start| (index, start..job.runs.end.min(start + size)))
    })
}

/// Puts finished batches back in order.
struct Queue<T, E, F> {
    early: BTreeMap<usize, Result<T, E>>,
    next: usize,
    receive: F,
    ending: Result<(), E>,
}

impl<T, E, F: FnMut(T) -> Result<(), E>> Queue<T, E, F> {
    /// Returns whether it is worth starting further batches.
    fn hand_in(&mut self, place: usize, batch: Result<T, E>) -> bool {
        let succeeded = batch.is_ok();
        self.early.insert(place, batch);
        while self.ending.is_ok()
            && let Some(batch) = self.early.remove(&self.next)
        {
            self.next += 1;
            self.ending = batch.and_then(&mut self.receive);
        }
        succeeded && self.ending.is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_are_received_in_order_up_to_the_first_failure() {
        let mut received = Vec::new();
        let receive = |batch| {
            received.push(batch);
            Ok(())
        };
        let mut queue = Queue { early: BTreeMap::new(), next: 0, receive, ending: Ok(()) };
        assert!(queue.hand_in(1, Ok('b')));
        assert!(!queue.hand_in(4, Err("later")));
        queue.hand_in(3, Ok('d'));
        queue.hand_in(2, Err("first"));
        assert!(!queue.hand_in(0, Ok('a')));
        assert_eq!(queue.ending, Err("first"));
        assert_eq!(received, ['a', 'b']);
    }
}
