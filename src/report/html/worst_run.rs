//! The part of a page that shows one run: its charts, and what happened in its worst incident.

use super::{Cell, Row, Table};
use crate::experiment::summary::Setup;
use crate::metrics::replay::{Incident, Note, Recording};
use crate::report::charts::{self, Chart};
use crate::report::results::causes::label_of;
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
            timeline: recording.incident.as_ref().map(|incident| timeline(incident, setup)),
            replay: setup.replay(recording.run),
        }
    }
}

/// What began the incident comes first, if that lies before the steps.
fn timeline(incident: &Incident, Setup { zones, events, .. }: &Setup) -> Table {
    let earlier = incident.onsets.iter().filter(|onset| onset.time < incident.levels.from);
    let earlier = Vec::from_iter(earlier.map(|onset| Note {
        time: onset.time,
        vm: None,
        zone: None,
        what: format!("{} missing until the incident", counted(onset.vms.into(), "VM")),
        why: format!("because of {}", label_of(onset.source, events)),
    }));
    let steps = Vec::from_iter(earlier.iter().chain(&incident.notes));
    let row = |(place, note): (usize, &Note)| {
        // Sorting by place keeps a cause before its effects in the same millisecond.
        let time = Cell::number(place as f64, &moment(note.time));
        let zone = note.zone.and_then(|zone| zones.get(zone)).filter(|_| zones.len() > 1);
        let vm = note.vm.map_or(Cell::text(""), |vm| Cell::number(vm.into(), &vm.to_string()));
        let vm = vm.over(zone.map_or("", String::as_str));
        Row { cells: vec![time, vm, Cell::text(&note.what).over(&note.why)], marked: false }
    };
    Table {
        title: format!("The incident in {}", counted(steps.len() as u64, "step")),
        columns: ["Time", "VM", "What happened, and why"].map(str::to_owned).into(),
        rows: steps.into_iter().enumerate().map(row).collect(),
        note: String::new(),
    }
}
