//! Observers that fold a run into figures, or record it as a trace.

mod bad_releases;
mod causes;
mod column;
mod detail;
mod figures;
mod meter;
mod overloads;
mod recoveries;
pub(crate) mod replay;
mod rollouts;
mod trace;
mod waits;
mod wording;

pub(crate) use causes::{Ledger, Onset, Outage, Source, outages};
pub(crate) use column::{Column, Unit};
pub(crate) use detail::Detail;
pub use figures::RunResult;
pub(crate) use figures::{COLUMNS, Figures, GUESS_COLUMN, Metrics};
pub(crate) use meter::measure;
pub(crate) use overloads::Relief;
pub(crate) use trace::{TraceEntry, TraceRow, trace};
pub(crate) use wording::event_and_value;

pub(crate) use crate::sim::{Cause, Change, Condition, Finding, GroupSnapshot, Route, Stage};
