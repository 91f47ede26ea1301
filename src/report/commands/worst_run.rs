//! The part of a page that shows one run: its charts, and what happened in its worst incident.

use crate::experiment::summary::Setup;
use crate::metrics::replay::{Incident, Note, Recording};
use crate::report::charts;
use crate::report::document::Role::Page;
use crate::report::document::{Body, Document};
use crate::report::phrases::causes::label_of;
use crate::report::table::Shown::Text;
use crate::report::table::{Cell, Table};
use crate::report::timeline::moment;
use crate::report::words::counted;

impl Document {
    /// `subject` names the scenario, and the setting if the page is about several.
    pub(super) fn add_worst_run(
        &mut self,
        subject: &str,
        setup: &Setup,
        recording: Option<&Recording>,
    ) {
        let Some(recording) = recording else { return };
        self.add(Page, "The worst run", Body::Heading);
        if recording.incident.is_some() {
            let hint = "On a screen, point at a lane or touch it to see what happened and why.";
            self.add(Page, "", hint.to_owned());
        }
        self.add_charts(charts::of_recording(subject, setup, recording));
        recording.incident.iter().for_each(|incident| self.add_steps(incident, setup));
        self.add(Page, "To replay the whole run", Body::Code(setup.replay(recording.run)));
    }

    /// What began the incident comes first, if that lies before the steps.
    fn add_steps(&mut self, incident: &Incident, Setup { zones, events, .. }: &Setup) {
        let earlier = incident.onsets.iter().filter(|onset| onset.time < incident.levels.from);
        let earlier = earlier.map(|onset| Note {
            time: onset.time,
            vm: None,
            zone: None,
            what: format!("{} missing until the incident", counted(onset.vms.into(), "VM")),
            why: format!("because of {}", label_of(onset.source, events)),
        });
        let steps = Vec::from_iter(earlier.chain(incident.notes.iter().cloned()));
        let vm = |note: &Note| {
            let zone = note.zone.and_then(|zone| zones.get(zone)).filter(|_| zones.len() > 1);
            let vm = Cell::text(note.vm.map_or(String::new(), |vm| vm.to_string()));
            vm.over(zone.map_or("", String::as_str))
        };
        let table = Table::of(&steps, |_| false)
            .column(Text, "Time", |it| Cell::text(moment(it.time)))
            .column(Text, "VM", vm)
            .column(Text, "What happened, and why", |it| Cell::text(&it.what).over(&it.why));
        let part = if incident.levels.to < incident.ended { "start of the " } else { "" };
        self.add(
            Page,
            &format!("The {part}incident in {}", counted(steps.len() as u64, "step")),
            table,
        );
    }
}
