//! The charts of one recorded run.

use super::Chart;
use super::axis::Unit;
use super::lanes::Lanes;
use super::legend::Symbol::{Dashes, Line};
use super::levels::{Clock, Panel, Panels};
use super::palette::{BLUE, FAINT, INK, MUTED, VERMILION};
use crate::experiment::summary::Setup;
use crate::input::printable;
use crate::metrics::replay::{Backlog, Curve, Incident, Levels, Note, Overload, Recording};
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::phrases::causes::opening;
use crate::report::timeline::moment;
use crate::report::words::{count, counted, duration, number, percent, signed};

/// `subject` names the scenario, and the setting if there are several.
pub(crate) fn of_recording(subject: &str, setup: &Setup, recording: &Recording) -> Vec<Chart> {
    let Recording { run, whole, incident, .. } = recording;
    let subtitle = match setup.runs {
        1 => format!("{subject}: run {run}, the only one"),
        runs => format!("{subject}: run {run}, the worst of {}", count(runs)),
    };
    let incident = incident.as_ref().map(|incident| lanes(&subtitle, setup, incident, whole.to));
    let others = [serving(&subtitle, recording), traffic(&subtitle, setup, recording)];
    let overload = recording.overload.as_ref().map(|it| overload(&subtitle, it, whole.to));
    let backlog = recording.backlog.as_ref().map(|it| backlog(&subtitle, it));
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
        .plot(Panels {
            clock: Clock::of_run(whole),
            height: 240,
            panels: vec![serving_panel(whole)],
            lanes: None,
        })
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
    let Levels { demand, lost_share, bad_share, target, .. } = &recording.whole;
    let rates = recording.vm_capacity.map(|each| target.scaled(each)).map(|capacity| {
        Panel::new("Requests a second", Unit::Number)
            .curve(&capacity, Dashes(INK), &named("capacity at the target size", &capacity))
            .curve(demand, Line(BLUE), "demand")
    });
    let state = if bad_share.is_some() { "lost or too slow" } else { "lost" };
    let peak = |name, curve: &Curve| format!("{name}: {} at the peak", percent(curve.highest()));
    let shares = Panel::new(&format!("Share of requests being {state}"), Unit::Share)
        .curve(bad_share, Line(FAINT), &peak(state, bad_share.as_ref().unwrap_or(lost_share)))
        .curve(lost_share, Line(VERMILION), &peak("lost", lost_share));
    let panels = rates.into_iter().chain([shares]).collect();
    Chart::new("lost-traffic", &format!("{harm} over the worst run"), subtitle)
        .plot(Panels { clock: Clock::of_run(&recording.whole), height: 160, panels, lanes: None })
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
    let mut note = extent(kind, [*began, *ended], levels, run_end);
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
    let (clock, noun) = (
        Clock::since(levels, *began, title),
        if setup.group_kind.is_instances() { "VM" } else { "Node" },
    );
    let lanes = Lanes {
        clock,
        lanes: incident
            .lanes
            .iter()
            .map(|lane| (format!("{noun} {}", lane.vm), lane.clone()))
            .collect(),
        notes: incident.notes.clone(),
        headings: setup.zones.iter().map(|zone| printable(zone)).collect(),
    };
    let chart = Chart::new("incident", &format!("Each VM around the {kind}"), subtitle);
    let chart =
        opening(&incident.onsets, *began, &setup.events).into_iter().fold(chart, Chart::plot);
    chart
        .plot(Panels {
            clock,
            height: 110,
            panels: vec![serving_panel(levels)],
            lanes: Some(lanes),
        })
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

fn serving_panel(levels: &Levels) -> Panel {
    let (required, harm) = match levels.bad_share {
        None => (Some(&levels.required), "downtime"),
        Some(_) => (None, "some requests are bad"),
    };
    let mut panel = Panel::new("VMs serving", Unit::Count)
        .curve(&levels.target, Line(FAINT), &named("target size", &levels.target))
        .curve(required, Dashes(INK), &named("needed for the SLO", &levels.required))
        .curve(&levels.serving, Line(BLUE), "serving");
    panel.shaded = Some((levels.down.clone(), harm));
    panel
}

/// A name for the legend, with the value if that never changes.
fn named(name: &str, curve: &Curve) -> String {
    match curve.highest() {
        value if value == curve.lowest() => format!("{name}: {}", number(value)),
        _ => name.to_owned(),
    }
}

/// When a spell began and ended, and whether `levels` have all of it.
fn extent(kind: &str, [began, ended]: [Millis; 2], levels: &Levels, run_end: Millis) -> String {
    let length = duration(seconds(ended.saturating_sub(began)));
    let ending = match ended >= run_end {
        true => format!("was still going on {length} later, when the run ended"),
        false => format!("lasted {length}"),
    };
    let cut = if levels.to < ended { " Only its start is drawn." } else { "" };
    format!("The {kind} began at {} and {ending}.{cut}", moment(began))
}

fn overload(subtitle: &str, overload: &Overload, run_end: Millis) -> Chart {
    let Overload { began, ended, levels, attempts, capacity, waiting } = overload;
    let panels = vec![
        Panel::new("Requests a second", Unit::Number)
            .curve(
                Some(attempts).filter(|it| **it != levels.demand),
                Line(FAINT),
                "demand with retries",
            )
            .curve(capacity, Line(MUTED), "capacity in rotation")
            .curve(&levels.demand, Line(BLUE), "demand"),
        Panel::new("Requests waiting", Unit::Number).curve(waiting, Line(INK), "in all the queues"),
        Panel::new("Share of requests being lost", Unit::Share).curve(
            &levels.lost_share,
            Line(VERMILION),
            "lost",
        ),
    ];
    let clock = Clock::since(levels, *began, "Time since the overload began");
    Chart::new("overload", "Demand, capacity and queues in the worst overload", subtitle)
        .plot(Panels { clock, height: 130, panels, lanes: None })
        .notes([extent("overload", [*began, *ended], levels, run_end)])
}

fn backlog(subtitle: &str, backlog: &Backlog) -> Chart {
    let Backlog { levels, capacity, waiting, wait_s, longest_at, .. } = backlog;
    let mut allowed = Curve::default();
    allowed.set(levels.from, backlog.allowed_wait_s);
    let panels =
        vec![
            Panel::new("Jobs a second", Unit::Number)
                .curve(capacity, Line(MUTED), "capacity")
                .curve(&levels.demand, Line(BLUE), "demand"),
            Panel::new("Jobs waiting", Unit::Number).curve(waiting, Line(INK), "backlog"),
            Panel::new("Wait of the oldest job", Unit::Seconds)
                .curve(&allowed, Dashes(INK), "allowed wait")
                .curve(wait_s, Line(VERMILION), "wait"),
        ];
    let [longest, allowed] = [backlog.longest_wait_s, backlog.allowed_wait_s].map(duration);
    let clock = Clock::since(levels, *longest_at, "Time since the longest wait");
    Chart::new("backlog", "The backlog around the longest wait", subtitle)
        .plot(Panels { clock, height: 130, panels, lanes: None })
        .notes([format!(
            "The longest wait was {longest}, at {}. The SLO allows {allowed}.",
            moment(*longest_at)
        )])
}
