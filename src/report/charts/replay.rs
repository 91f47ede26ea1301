//! The charts of one recorded run.

use super::lanes::{Lanes, ServingAndLanes};
use super::levels::{Clock, Serving, Traffic};
use super::{Chart, backlog, overload, signed};
use crate::experiment::summary::Setup;
use crate::input::printable;
use crate::metrics::replay::{Incident, Note, Recording};
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::results::causes::opening;
use crate::report::timeline::moment;
use crate::report::words::{count, counted, duration, percent};

/// `subject` names the scenario, and the setting if there are several.
pub(crate) fn of_recording(subject: &str, setup: &Setup, recording: &Recording) -> Vec<Chart> {
    let Recording { run, whole, incident, .. } = recording;
    let subtitle = match setup.runs {
        1 => format!("{subject}: run {run}, the only one"),
        runs => format!("{subject}: run {run}, the worst of {}", count(runs)),
    };
    let incident = incident.as_ref().map(|incident| lanes(&subtitle, setup, incident, whole.to));
    let others = [serving(&subtitle, recording), traffic(&subtitle, setup, recording)];
    let overload = recording.overload.as_ref().map(|it| overload::chart(&subtitle, it, whole.to));
    let backlog = recording.backlog.as_ref().map(|it| backlog::chart(&subtitle, it));
    incident.into_iter().chain(overload).chain(backlog).chain(others).collect()
}

fn serving(subtitle: &str, Recording { whole, incident, .. }: &Recording) -> Chart {
    let note = match incident {
        Some(_) => format!(
            "The fewest serving was {}. Every dip is drawn, so brief ones look longer than they \
             were.",
            count(whole.serving.lowest() as u64)
        ),
        None => "The group never had fewer VMs than its target.".to_owned(),
    };
    Chart::new("serving", "Serving VMs over the worst run", subtitle)
        .plot(Serving { levels: whole.clone(), clock: Clock::of_run(whole) })
        .notes([note])
}

fn traffic(subtitle: &str, setup: &Setup, recording: &Recording) -> Chart {
    let limit =
        setup.slo.max_lost_traffic.map(|most| format!("; the SLO allows {}", percent(most)));
    let total = recording.lost_traffic_share.filter(|&lost| lost > 0.0).map(|lost| {
        format!("In all, {} of requests were lost{}.", percent(lost), limit.unwrap_or_default())
    });
    let no_load =
        "The scenario has no load, so demand is taken to be constant and capacity unlimited.";
    let harm = if setup.slo.requests_alone { "Bad requests" } else { "Lost traffic" };
    Chart::new("lost-traffic", &format!("{harm} over the worst run"), subtitle)
        .plot(Traffic { levels: recording.whole.clone(), vm_capacity: recording.vm_capacity })
        .notes(total)
        .notes((!setup.has_load).then(|| no_load.to_owned()))
}

fn lanes(subtitle: &str, setup: &Setup, incident: &Incident, run_end: Millis) -> Chart {
    let Incident { began, ended, levels, .. } = incident;
    let (kind, title) = if levels.bad_share.as_ref().is_some_and(|bad| bad.highest() > 0.0) {
        ("worst spell of bad requests", "Time since the spell began")
    } else if levels.down.highest() > 0.0 {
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
    let clock = Clock::since(levels, *began, title);
    let lanes = Lanes {
        clock,
        lanes: incident
            .lanes
            .iter()
            .map(|lane| (format!("VM {}", lane.vm), lane.clone()))
            .collect(),
        notes: incident.notes.clone(),
        headings: setup.zones.iter().map(|zone| printable(zone)).collect(),
    };
    let chart = Chart::new("incident", &format!("Each VM around the {kind}"), subtitle);
    let chart =
        opening(&incident.onsets, *began, &setup.events).into_iter().fold(chart, Chart::plot);
    chart
        .plot(ServingAndLanes { serving: Serving { levels: levels.clone(), clock }, lanes })
        .notes([note])
        .notes(group_events(incident, &setup.zones))
}

/// The first few things that happened to the group or a zone, which have no lane to show them.
fn group_events(incident: &Incident, zones: &[String]) -> Option<String> {
    let sentence = |note: &Note| {
        let zone = note.zone.and_then(|zone| zones.get(zone)).map(|zone| format!(" in {zone}"));
        let when = signed(seconds(note.time) - seconds(incident.began), duration);
        format!("At {when}{}, {}.", zone.unwrap_or_default(), note.why)
    };
    let events = incident.notes.iter().filter(|note| note.vm.is_none());
    events.take(3).map(sentence).reduce(|all, next| format!("{all} {next}"))
}
