//! A trace for programs and spreadsheets.

use std::io::{self, Write};

use super::{Selection, Timeline};
use crate::metrics::{Cause, Figures, TraceEntry, event_and_value};
use crate::model::time::seconds;

use crate::report::words::cell;

pub(crate) struct Csv<W: Write> {
    out: csv::Writer<W>,
    zones: Vec<String>,
    selection: Selection,
    /// For the trace checker: the typed cause and its length take the place of the reason's words.
    is_typed: bool,
}

impl<W: Write> Csv<W> {
    pub fn begin(
        out: W,
        zones: &[String],
        selection: Selection,
        is_typed: bool,
    ) -> io::Result<Self> {
        let mut out = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        let last: &[&str] = if is_typed { &["cause", "lasts_ms"] } else { &["reason"] };
        out.serialize((["time_s", "vm", "zone", "event", "value"], last)).map_err(cause)?;
        Ok(Self { out, zones: zones.iter().map(|zone| cell(zone)).collect(), selection, is_typed })
    }
}

impl<W: Write> Timeline for Csv<W> {
    fn write(&mut self, entry: TraceEntry) -> io::Result<()> {
        let TraceEntry::Row(row) = entry else { return Ok(()) };
        if !self.selection.wants(&row) {
            return Ok(());
        }
        let (time, zone) =
            (format!("{:.3}", seconds(row.time)), row.zone.map(|it| &self.zones[it]));
        let cells = (time, row.vm, zone, event_and_value(row.change));
        if !self.is_typed {
            return self.out.serialize((cells, row.cause.to_string())).map_err(cause);
        }
        let lasts = match row.cause {
            Cause::Fault { lasts, .. } => lasts,
            Cause::ConditionBegan { lasts, .. } => Some(lasts),
            _ => None,
        };
        self.out.serialize((cells, format!("{:?}", row.cause), lasts)).map_err(cause)
    }

    fn needs_outcome(&self) -> bool {
        false
    }

    fn finish(&mut self, _: &Figures) -> io::Result<()> {
        self.out.flush()
    }
}

/// The library's own conversion hides a closed pipe.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
