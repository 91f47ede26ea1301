//! The part of a page that shows one run: its charts, and what happened in its worst incident.

use super::{Cell, Row, Table};
use crate::experiment::summary::Setup;
use crate::metrics::replay::{Incident, Note, Recording};
use crate::report::charts::{self, Chart};
use crate::report::timeline::moment;
use crate::report::words::counted;

pub(crate) struct WorstRun {
    pub(super) charts: Vec<Chart>,
    pub(super) timeline: Option<Table>,
    /// The command line.
    pub(super) replay: String,
}

impl WorstRun {
    /// `subject` names the scenario, and the setting if the page is about several.
    pub fn new(subject: &str, setup: &Setup, recording: &Recording) -> Self {
        Self {
            charts: charts::of_recording(subject, setup, recording),
            timeline: recording.incident.as_ref().map(|incident| timeline(incident, &setup.zones)),
            replay: setup.replay(recording.run),
        }
    }
}

fn timeline(incident: &Incident, zones: &[String]) -> Table {
    let row = |(place, note): (usize, &Note)| {
        // Sorting by place keeps a cause before its effects in the same millisecond.
        let time = Cell::number(place as f64, &moment(note.time));
        let zone = note.zone.and_then(|zone| zones.get(zone)).filter(|_| zones.len() > 1);
        let vm = note.vm.map_or(Cell::text(""), |vm| Cell::number(vm.into(), &vm.to_string()));
        let vm = vm.over(zone.map_or("", String::as_str));
        Row { cells: vec![time, vm, Cell::text(&note.what).over(&note.why)], marked: false }
    };
    Table {
        title: format!("The incident in {}", counted(incident.notes.len() as u64, "step")),
        columns: ["Time", "VM", "What happened, and why"].map(str::to_owned).into(),
        rows: incident.notes.iter().enumerate().map(row).collect(),
        note: String::new(),
    }
}
