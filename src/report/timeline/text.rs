//! A trace for a person: what was simulated, a line for each change, and how the run came out.

use std::io::{self, Write};

use super::{Selection, Timeline, crowd, exact_moment, moment};
use crate::experiment::summary::Setup;
use crate::input::printable;
use crate::metrics::replay::{Window, is_initial_row};
use crate::metrics::{Figures, Finding, GroupSnapshot, TraceEntry, TraceRow};
use crate::model::time::{MINUTE, exact, seconds};
use crate::model::{Config, Millis};
use crate::report::nodes::Wording;
use crate::report::phrases::causes::opening;
use crate::report::phrases::settings;
use crate::report::words::{count, counted, duration, percent, zones};
use crate::report::wrap::paragraph;
use crate::scenario::ListedEvent;

/// After this long with no row, a blank line sets the next incident apart.
const LULL: Millis = 5 * MINUTE;
/// Of AWAITING_STARTUP_DURATION, the longest status.
const CHANGE_WIDTH: usize = 25;
/// Rows of one moment: enough for the largest group.
const MOST_PENDING: usize = 100_000;

pub(crate) struct Text<'a, W> {
    out: W,
    config: &'a Config,
    selection: Selection,
    zones: Vec<String>,
    wording: Wording,
    /// The rows of the present moment.
    pending: Vec<TraceRow>,
    time_width: usize,
    vm_width: usize,
    /// 0 if there is only one zone, and so no column for it.
    zone_width: usize,
    last_line: Option<Millis>,
    down_since: Option<Millis>,
}

impl<'a, W: Write> Text<'a, W> {
    /// `title` names the scenario and the run. `guesses` are whole lines.
    pub fn begin(
        mut out: W,
        title: &str,
        guesses: &str,
        incident: Option<&Window>,
        config: &'a Config,
        selection: Selection,
    ) -> io::Result<Self> {
        let wording = Wording::new(config.group.kind, []);
        let [start, limits] = setting(config).map(|line| wording.of(&line));
        writeln!(out, "{}\n{guesses}{start}\n{limits}\n", printable(title))?;
        let events = ListedEvent::all(config);
        if let Some(text) = incident.and_then(|it| opening(&it.onsets, it.spell.start, &events)) {
            writeln!(out, "{}", paragraph(&wording.of(&text)))?;
        }
        let zones: Vec<_> = config.group.zones.iter().map(|zone| printable(zone)).collect();
        let longest = zones.iter().map(|zone| zone.chars().count().max("zone".len())).max();
        let mut text = Self {
            out,
            config,
            selection,
            time_width: exact_moment(config.duration - 1).len(),
            vm_width: config.group.size.to_string().len().max(wording.of("VM").len()) + 1,
            zone_width: longest.filter(|_| zones.len() > 1).unwrap_or(0),
            zones,
            wording,
            pending: Vec::new(),
            last_line: None,
            down_since: None,
        };
        text.columns(["time", &text.wording.of("VM"), "zone", "what", "why"])?;
        Ok(text)
    }

    fn columns(&mut self, [time, vm, zone, what, why]: [&str; 5]) -> io::Result<()> {
        let Self { out, time_width, vm_width, zone_width, .. } = self;
        write!(out, "{time:>time_width$} {vm:>vm_width$}  ")?;
        if *zone_width > 0 {
            write!(out, "{zone:zone_width$}  ")?;
        }
        writeln!(out, "{what:CHANGE_WIDTH$}  {why}")
    }

    fn line(&mut self, time: Millis, [vm, zone, what, why]: [&str; 4]) -> io::Result<()> {
        if self.last_line.replace(time).is_some_and(|last| time - last >= LULL) {
            writeln!(self.out)?;
        }
        self.columns([&exact_moment(time), vm, zone, what, &self.wording.of(why)])
    }

    fn row(&mut self, row: TraceRow) -> io::Result<()> {
        let is_later = self.pending.first().is_some_and(|first| first.time < row.time);
        if is_later || self.pending.len() == MOST_PENDING {
            self.write_pending()?;
        }
        self.pending.push(row);
        Ok(())
    }

    fn write_pending(&mut self) -> io::Result<()> {
        for crowd in crowd::gather(&std::mem::take(&mut self.pending)) {
            let TraceRow { time, change, .. } = crowd.first();
            let zone = crowd.zone().map(|zone| self.zones[zone].clone()).unwrap_or_default();
            self.line(time, [&crowd.vm(), &zone, &change.to_string(), &crowd.why()])?;
        }
        Ok(())
    }

    fn level(&mut self, time: Millis, level: GroupSnapshot) -> io::Result<()> {
        self.write_pending()?;
        let GroupSnapshot { serving, required, .. } = level;
        let by_requests = self.config.slo.requests_alone;
        let (is_down, [begins, ends]) = match by_requests {
            true => (level.bad_share() > 0.0, ["** bad requests begin", "** bad requests end"]),
            false => (serving < required, ["** downtime begins", "** downtime ends"]),
        };
        let (what, lasted) = match (self.down_since, is_down) {
            (None, true) => (begins, String::new()),
            (Some(since), false) => (ends, format!(", after {}", duration(seconds(time - since)))),
            _ => return Ok(()),
        };
        self.down_since = is_down.then_some(time);
        if !self.selection.period.contains(&time) {
            return Ok(());
        }
        let state = match by_requests {
            true => format!("{} of requests bad", percent(level.bad_share())),
            false => format!("{required} needed"),
        };
        self.line(time, ["", "", what, &format!("{serving} serving, {state}{lasted}")])
    }
}

impl<W: Write> Timeline for Text<'_, W> {
    fn write(&mut self, entry: TraceEntry) -> io::Result<()> {
        match entry {
            TraceEntry::Row(row) if is_initial_row(&row) && self.pending.is_empty() => Ok(()),
            TraceEntry::Row(row) if self.selection.wants(&row) => self.row(row),
            TraceEntry::Row(_) | TraceEntry::WaitEnded(..) => Ok(()),
            TraceEntry::Group(time, level) => self.level(time, level),
        }
    }

    fn needs_outcome(&self) -> bool {
        true
    }

    fn finish(&mut self, figures: &Figures) -> io::Result<()> {
        self.write_pending()?;
        if self.last_line.is_none() {
            writeln!(self.out, "(nothing happened)")?;
        }
        writeln!(self.out, "\nThe whole run, {}:", exact(self.config.duration))?;
        for (label, text) in outcome(figures, self.config) {
            let [label, text] = [label, &text].map(|it| self.wording.of(it));
            writeln!(self.out, "  {label:<12}  {text}")?;
        }
        self.out.flush()
    }
}

fn setting(config: &Config) -> [String; 2] {
    let setup = Setup::new(config, 0, 1, String::new());
    let slo = match setup.slo.requests_alone {
        true => "is on requests".to_owned(),
        false => format!("needs {}", count(setup.slo.min_serving.into())),
    };
    let (vms, zones) = (counted(setup.size.into(), "VM"), zones(setup.zones.len(), setup.per_zone));
    let start =
        format!("At the start: {vms} in {zones}, RUNNING_ACTUAL and serving; the SLO {slo}.");
    [start, settings(&setup).join(" ")]
}

fn outcome(figures: &Figures, config: &Config) -> Vec<(&'static str, String)> {
    let verdict = if figures.missed_slo { "missed" } else { "met" };
    let slo = config.slo;
    let demands = [
        (!slo.requests_alone).then(|| format!("{} availability", percent(slo.target))),
        slo.requests.map(|least| format!("{} good requests", percent(least))),
        slo.max_lost_traffic.map(|most| format!("at most {} of traffic lost", percent(most))),
    ];
    let demands = Vec::from_iter(demands.into_iter().flatten()).join(" and ");
    let mut lines = vec![("SLO", format!("{verdict} (it asks for {demands})"))];
    if !slo.requests_alone {
        lines.extend([
            ("Availability", percent(figures.availability)),
            ("Downtime", downtime(figures)),
        ]);
    }
    let good = slo.requests.and(figures.good_request_share);
    lines.extend(good.map(|good| ("Bad requests", percent(1.0 - good))));
    lines.extend([
        ("Lost traffic", percent(figures.lost_traffic_share)),
        (
            "VMs",
            format!(
                "{} serving at the worst moment, {} in existence at the peak",
                figures.min_serving, figures.peak_vms
            ),
        ),
        ("Healing", healing(figures)),
    ]);
    if let Some((relief, time)) = figures.overload_ended_by.zip(figures.sustained_overload_s) {
        lines
            .push(("Overload", format!("outlasted its cause by {}, and {relief}", duration(time))));
    }
    if figures.missed_faults > 0 {
        lines.push((
            "Missed",
            format!("{} found no running VM", counted(figures.missed_faults, "scripted fault")),
        ));
    }
    if figures.short_at_end > 0 || figures.unhealed_at_end > 0 {
        let short = counted(figures.short_at_end.into(), "VM");
        lines.push((
            "At the end",
            format!(
                "{short} short of the target, {} that nothing was healing",
                figures.unhealed_at_end
            ),
        ));
    }
    let mut findings = figures.findings.clone();
    findings.sort_by_key(|finding| finding.is_consequence());
    lines.extend(findings.into_iter().map(|finding| {
        let label = match finding {
            Finding::Paused => "Paused",
            _ if finding.is_loop() => "Looping",
            _ => "Stalled",
        };
        (label, finding.to_string())
    }));
    lines
}

fn downtime(figures: &Figures) -> String {
    match figures.worst_spell.filter(|_| figures.outages > 0) {
        Some((began, _)) if figures.outages == 1 => {
            format!("{} in 1 outage, from {}", duration(figures.downtime_s), moment(began))
        }
        Some((began, ended)) => format!(
            "{} in {}; the longest was {}, from {}",
            duration(figures.downtime_s),
            counted(figures.outages, "outage"),
            duration(seconds(ended - began)),
            moment(began),
        ),
        None => "none".to_owned(),
    }
}

fn healing(figures: &Figures) -> String {
    let of_which = |some: u64, quality: &str| match some {
        0 => String::new(),
        _ => format!(" ({} {quality})", count(some)),
    };
    format!(
        "{}, {}{}, {}{}, {}",
        counted(figures.faults, "fault"),
        counted(figures.restarts, "restart"),
        of_which(figures.needless_restarts, "needless"),
        counted(figures.creations, "creation"),
        of_which(figures.cancellations, "cancelled"),
        counted(figures.deletions, "deletion"),
    )
}
