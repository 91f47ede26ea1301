//! One run, change by change, for a person or as CSV. Both are written as the run goes.

mod crowd;
mod csv;
mod text;

use std::io;
use std::ops::Range;

pub(crate) use csv::Csv;
pub(crate) use text::Text;

use crate::metrics::{Figures, TraceEntry, TraceRow};
use crate::model::Millis;
use crate::model::time::{DAY, SECOND, seconds};
use crate::report::words::time_of_day;

pub(crate) trait Timeline {
    fn write(&mut self, entry: TraceEntry) -> io::Result<()>;

    /// Whether the run must go on past the last row that is wanted.
    fn needs_outcome(&self) -> bool;

    fn finish(&mut self, figures: &Figures) -> io::Result<()>;
}

/// Which rows are wanted.
#[derive(Clone)]
pub(crate) struct Selection {
    pub period: Range<Millis>,
    /// All of them, if empty. Rows about the group or a zone are always wanted.
    pub vms: Vec<u32>,
}

impl Selection {
    fn wants(&self, row: &TraceRow) -> bool {
        self.period.contains(&row.time)
            && row.vm.is_none_or(|vm| self.vms.is_empty() || self.vms.contains(&vm))
    }
}

/// A moment of a run, as a clock that starts with it would show: `12d 03:04:05`.
pub(crate) fn moment(time: Millis) -> String {
    let clock = time_of_day(seconds(time));
    if time < DAY { clock } else { format!("{}d {clock}", time / DAY) }
}

/// The same for a row of a trace, where the order within a second matters: `12d 03:04:05.600`.
fn exact_moment(time: Millis) -> String {
    format!("{}.{:03}", moment(time), time % SECOND)
}
