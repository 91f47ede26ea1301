//! How a group stood over time: its serving VMs, and the traffic that it lost.

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas, Point};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, FAINT, INK, PALE_VERMILION, VERMILION};
use super::ruler::Ruler;
use crate::metrics::replay::{Curve, Levels};
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::words;

/// The time axis of the plots of one chart.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub axis: Axis,
    origin: Millis,
    pub end: Millis,
    pub title: &'static str,
}

impl Clock {
    pub fn of_run(levels: &Levels) -> Self {
        Self::new(levels, Unit::Seconds, 0, "Time since the run began")
    }

    pub fn since(levels: &Levels, origin: Millis, title: &'static str) -> Self {
        Self::new(levels, Unit::Offset, origin, title)
    }

    /// For times that count from a midnight.
    pub fn of_day(from: Millis, to: Millis) -> Self {
        let axis = Axis::between(Unit::TimeOfDay, seconds(from), seconds(to));
        Self { axis, origin: 0, end: to, title: "Time of day, as in the log" }
    }

    fn new(levels: &Levels, unit: Unit, origin: Millis, title: &'static str) -> Self {
        let [from, to] = [levels.from, levels.to].map(|time| seconds(time) - seconds(origin));
        Self { axis: Axis::between(unit, from, to), origin, end: levels.to, title }
    }

    pub fn reading(&self, time: Millis) -> f64 {
        seconds(time) - seconds(self.origin)
    }

    pub fn path(&self, curve: &Curve, across: &Ruler, upward: &Ruler) -> Vec<Point> {
        let mut path: Vec<Point> = Vec::new();
        for step in &curve.steps {
            let x = across.at(self.reading(step.time));
            path.extend(path.last().map(|&(_, y)| (x, y)));
            path.extend([step.high, step.low, step.last].map(|value| (x, upward.at(value))));
        }
        path.extend(path.last().map(|&(_, y)| (across.at(self.reading(self.end)), y)));
        path
    }
}

pub(super) struct Serving {
    pub levels: Levels,
    pub clock: Clock,
}

impl Plot for Serving {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let mut plot = canvas.panel("VMs serving", 240);
        plot.left += Ruler::label_room(self.axis(), plot.height());
        self.draw_in(canvas, legend, plot);
    }
}

impl Serving {
    pub fn axis(&self) -> Axis {
        Axis::linear(
            Unit::Count,
            [
                0.0,
                self.levels.serving.highest(),
                self.levels.target.highest(),
                self.levels.required.highest(),
            ],
        )
    }

    /// Draws in `plot`, and takes the next bands for the time axis.
    pub fn draw_in(&self, canvas: &mut Canvas, legend: &mut Legend, plot: Area) {
        let Self { levels, clock } = self;
        legend.add(Symbol::Line(BLUE), "serving");
        legend.add(Symbol::Line(FAINT), &named("target size", &levels.target));
        if levels.bad_share.is_none() {
            legend.add(Symbol::Dashes(INK), &named("needed for the SLO", &levels.required));
        }
        let harm = if levels.bad_share.is_none() { "downtime" } else { "some requests are bad" };
        let outages = self.outages(plot);
        for &outage in &outages {
            legend.add(Symbol::Block(PALE_VERMILION), harm).draw(canvas, outage);
        }
        let across = Ruler::across(canvas, plot, clock.axis, clock.title);
        let upward = Ruler::upward(canvas, plot, self.axis());
        canvas.steps(clock.path(&levels.target, &across, &upward), FAINT, 4);
        canvas.dashes(&clock.path(&levels.required, &across, &upward), INK);
        let width = if levels.serving.steps.len() > 300 { 1 } else { 2 };
        canvas.steps(clock.path(&levels.serving, &across, &upward), BLUE, width);
    }

    /// Each is wide enough to see, however short it was.
    fn outages(&self, plot: Area) -> Vec<Area> {
        let ruler = Ruler::along(plot, self.clock.axis);
        let x = |time| ruler.at(self.clock.reading(time));
        let steps = &self.levels.down.steps;
        let ends = steps.iter().skip(1).map(|step| step.time).chain([self.levels.to]);
        let spells = steps.iter().zip(ends).filter(|(step, _)| step.high > 0.0);
        spells
            .map(|(step, end)| {
                let (left, right) =
                    (x(step.time), x(if step.last > 0.0 { end } else { step.time }));
                let lacking = (6 - (right - left)).max(0) / 2;
                Area { left: left - lacking, right: right + lacking, ..plot }
            })
            .collect()
    }
}

/// A name for the legend, with the value if that never changes.
fn named(name: &str, curve: &Curve) -> String {
    match curve.highest() {
        value if value == curve.lowest() => format!("{name}: {}", words::number(value)),
        _ => name.to_owned(),
    }
}

pub(super) struct Traffic {
    pub levels: Levels,
    /// Requests a second that one VM can answer, if the scenario has a load.
    pub vm_capacity: Option<f64>,
}

impl Plot for Traffic {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let Levels { demand, lost_share, bad_share, target, .. } = &self.levels;
        let capacity = self.vm_capacity.map(|each| target.scaled(each));
        let clock = Clock::of_run(&self.levels);
        let rates = [0.0, demand.highest()].into_iter().chain(capacity.iter().map(Curve::highest));
        let rates = Axis::linear(Unit::Number, rates);
        let peak = bad_share.as_ref().unwrap_or(lost_share).highest();
        let shares = Axis::between(Unit::Share, 0.0, (peak * 1.06).clamp(0.01, 1.0));
        let room = Ruler::label_room(rates, 120).max(Ruler::label_room(shares, 200));

        if let Some(capacity) = &capacity {
            let mut plot = canvas.panel("Requests a second", 120);
            plot.left += room;
            let across = Ruler::grid_across(canvas, plot, clock.axis);
            let upward = Ruler::upward(canvas, plot, rates);
            legend.add(Symbol::Line(BLUE), "demand");
            legend.add(Symbol::Dashes(INK), &named("capacity at the target size", capacity));
            canvas.dashes(&clock.path(capacity, &across, &upward), INK);
            canvas.steps(clock.path(demand, &across, &upward), BLUE, 1);
            canvas.band(8);
        }
        let state = if bad_share.is_some() { "lost or too slow" } else { "lost" };
        let mut plot = canvas.panel(&format!("Share of requests being {state}"), 200);
        plot.left += room;
        let across = Ruler::across(canvas, plot, clock.axis, clock.title);
        let upward = Ruler::upward(canvas, plot, shares);
        let peak_of = |name, curve: &Curve| {
            format!("{name}: {} at the peak", words::percent(curve.highest()))
        };
        if let Some(bad_share) = bad_share {
            legend.add(Symbol::Line(FAINT), &peak_of(state, bad_share));
            canvas.steps(clock.path(bad_share, &across, &upward), FAINT, 4);
        }
        legend.add(Symbol::Line(VERMILION), &peak_of("lost", lost_share));
        canvas.steps(clock.path(lost_share, &across, &upward), VERMILION, 2);
        if peak == 0.0 {
            canvas.text(
                &format!("No request was {state}"),
                plot.centre(),
                Align::Centre,
                Font::STRONG,
            );
        }
    }
}
