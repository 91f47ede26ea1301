//! The charts of one recorded run.

use super::lanes::Lanes;
use super::levels::{Clock, Serving, Traffic};
use super::{Chart, plain};
use crate::experiment::summary::Setup;
use crate::metrics::replay::{Incident, Recording};
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::timeline::moment;
use crate::report::words::{count, counted, duration};

/// `subject` names the scenario, and the setting if there are several.
pub(crate) fn of_recording(subject: &str, setup: &Setup, recording: &Recording) -> Vec<Chart> {
    let Recording { run, whole, incident } = recording;
    let subtitle = format!("{subject}: run {run}, the worst of {}", count(setup.runs));
    let fewest = counted(whole.serving.lowest() as u64, "VM");
    let serving = Chart::new("serving", "Serving VMs over the worst run", &subtitle)
        .plot(Serving { levels: whole.clone(), clock: Clock::of_run(whole) })
        .notes([format!("At the lowest, {fewest} served. Every dip is drawn, however brief, so brief ones look longer than they were.")]);
    let no_load =
        "The scenario has no load, so demand is taken to be constant and capacity unlimited.";
    let traffic = Chart::new("lost-traffic", "Lost traffic over the worst run", &subtitle)
        .plot(Traffic { levels: whole.clone(), has_load: setup.has_load })
        .notes((!setup.has_load).then(|| no_load.to_owned()));
    let incident = incident.as_ref().map(|incident| lanes(&subtitle, setup, incident, whole.to));
    incident.into_iter().chain([serving, traffic]).collect()
}

fn lanes(subtitle: &str, setup: &Setup, incident: &Incident, run_end: Millis) -> Chart {
    let Incident { began, ended, levels, .. } = incident;
    let (kind, title) = if levels.down.highest() > 0.0 {
        ("longest outage", "Time since the outage began")
    } else {
        ("deepest dip", "Time since the dip began")
    };
    let length = duration(seconds(ended.saturating_sub(*began)));
    let ending = if *ended >= run_end {
        format!("was still going on {length} later, when the run ended")
    } else {
        format!("lasted {length}")
    };
    let mut note = format!("The {kind} began at {} and {ending}.", moment(*began));
    if levels.to < *ended {
        note += " Only its start is drawn.";
    }
    if incident.left_out > 0 {
        let (drawn, all) =
            (incident.lanes.len() as u64, incident.lanes.len() as u64 + incident.left_out);
        note += &format!(
            " The lanes are an even sample: {drawn} of the {} affected.",
            counted(all, "VM")
        );
    }
    if incident.untouched > 0 {
        note +=
            &format!(" Not drawn: {} that served throughout.", counted(incident.untouched, "VM"));
    }
    let lanes = Lanes {
        serving: Serving { levels: levels.clone(), clock: Clock::since(levels, *began, title) },
        lanes: incident.lanes.clone(),
        notes: incident.notes.clone(),
        zones: setup.zones.iter().map(|zone| plain(zone)).collect(),
    };
    Chart::new("incident", &format!("Each VM around the {kind}"), subtitle)
        .plot(lanes)
        .notes([note])
}
