//! A trace for programs and spreadsheets.

use std::io::{self, Write};

use super::{Selection, Timeline};
use crate::metrics::{Entry, Figures};
use crate::model::time::seconds;
use crate::report::words::cell;

pub(crate) struct Csv<W: Write> {
    out: csv::Writer<W>,
    zones: Vec<String>,
    selection: Selection,
}

impl<W: Write> Csv<W> {
    pub fn begin(out: W, zones: &[String], selection: Selection) -> io::Result<Self> {
        let mut out = csv::Writer::from_writer(out);
        out.write_record(["time_s", "vm", "zone", "event", "value", "reason"]).map_err(cause)?;
        Ok(Self { out, zones: zones.iter().map(|zone| cell(zone)).collect(), selection })
    }
}

impl<W: Write> Timeline for Csv<W> {
    fn write(&mut self, entry: Entry) -> io::Result<()> {
        match entry {
            Entry::Row(row) if self.selection.wants(&row) => {
                let time = format!("{:.3}", seconds(row.time));
                let zone = row.zone.map(|zone| &self.zones[zone]);
                let (event, value) = (row.change.event(), row.change.value());
                self.out
                    .serialize((time, row.vm, zone, event, value, row.reason.to_string()))
                    .map_err(cause)
            }
            _ => Ok(()),
        }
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
