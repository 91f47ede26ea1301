//! Many runs, in parallel, reduced in run order.

mod causes;
mod grid;
mod library;
mod needs;
mod parallel;
mod plan;
mod rank;
mod store;
pub(crate) mod summary;
mod tally;
mod thirds;
mod workload;

pub(crate) use causes::{CauseTotals, identify};
pub(crate) use grid::{Case, Grid, fingerprint, hexadecimal};
pub use library::{Error, Skipped, SweepResult, run, skipped, sweep};
pub(crate) use needs::{NeededGroup, leading_events};
pub(crate) use parallel::{Batch, Halt, Job, Progress, simulate, simulate_and_prepare};
pub(crate) use plan::{Plan, Shard, Worst};
pub(crate) use store::{Rates, Run, RunStore};
pub(crate) use tally::Tally;
pub(crate) use thirds::misses_by_third;
pub(crate) use workload::fewer_runs;
