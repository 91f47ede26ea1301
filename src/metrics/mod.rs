//! Observers that fold a run into figures, or record it as a trace.

mod column;
mod figures;
mod recoveries;
pub(crate) mod replay;
mod tally;
mod trace;

pub(crate) use column::{Column, Unit};
pub use figures::RunResult;
pub(crate) use figures::{COLUMNS, Figures, Metrics};
pub(crate) use tally::measure;
pub(crate) use trace::{Entry, Row, trace_explaining};

pub(crate) use crate::sim::{Change, Finding, Level, Why};
