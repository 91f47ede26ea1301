//! Curves over time, in panels that share a clock, and the VMs' lanes under them.

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Area, Canvas, Point};
use super::lanes::Lanes;
use super::legend::{Legend, Symbol};
use super::palette::{FAINT, PALE_VERMILION, VERMILION};
use super::ruler::Ruler;
use crate::metrics::replay::{Curve, Levels};
use crate::model::Millis;
use crate::model::time::seconds;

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

    fn path(&self, curve: &Curve, across: &Ruler, upward: &Ruler) -> Vec<Point> {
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

pub(super) struct Panels {
    pub clock: Clock,
    /// Of each panel.
    pub height: i32,
    pub panels: Vec<Panel>,
    pub lanes: Option<Lanes>,
}

pub(super) struct Panel {
    title: String,
    unit: Unit,
    /// Each with its line and its name. The last is on top.
    curves: Vec<(Curve, Symbol, String)>,
    /// Shades the time in which this is above zero, for this reason.
    pub shaded: Option<(Curve, &'static str)>,
    /// A reading of the clock, and what happened then.
    pub moment: Option<(f64, &'static str)>,
}

impl Panel {
    pub fn new(title: &str, unit: Unit) -> Self {
        Self { title: title.to_owned(), unit, curves: Vec::new(), shaded: None, moment: None }
    }

    pub fn curve<'a>(
        mut self,
        curve: impl Into<Option<&'a Curve>>,
        line: Symbol,
        name: &str,
    ) -> Self {
        self.curves.extend(curve.into().map(|curve| (curve.clone(), line, name.to_owned())));
        self
    }

    fn axis(&self) -> Axis {
        let highest = self.curves.iter().map(|it| it.0.highest()).fold(0.0, f64::max);
        match self.unit {
            Unit::Share => Axis::between(Unit::Share, 0.0, (highest * 1.06).clamp(0.01, 1.0)),
            unit => Axis::linear(unit, [0.0, highest]),
        }
    }
}

impl Plot for Panels {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let &Self { clock, height, ref panels, ref lanes } = self;
        let room = panels.iter().map(|it| Ruler::label_room(it.axis(), height));
        let room = room.chain(lanes.iter().map(|it| it.label_room(canvas))).fold(0, i32::max);
        let mut plot = canvas.band(0);
        for (index, panel) in panels.iter().enumerate() {
            canvas.band(if index > 0 { 8 } else { 0 });
            plot = canvas.panel(&panel.title, height);
            plot.left += room;
            if let Some((curve, meaning)) = &panel.shaded {
                for spell in spells(clock, curve, plot) {
                    legend.add(Symbol::Block(PALE_VERMILION), meaning).draw(canvas, spell);
                }
            }
            let across = match index + 1 == panels.len() {
                true => Ruler::across(canvas, plot, clock.axis, clock.title),
                false => Ruler::grid_across(canvas, plot, clock.axis),
            };
            let upward = Ruler::upward(canvas, plot, panel.axis());
            for (curve, line, name) in &panel.curves {
                let path = clock.path(curve, &across, &upward);
                match legend.add(*line, name) {
                    Symbol::Dashes(colour) => canvas.dashes(&path, colour),
                    Symbol::Line(colour) if curve.steps.len() > 300 => {
                        canvas.steps(path, colour, 1)
                    }
                    // It shows from under the next.
                    Symbol::Line(FAINT) => canvas.steps(path, FAINT, 4),
                    Symbol::Line(colour) => canvas.steps(path, colour, 2),
                    _ => {}
                }
            }
            if let Some((x, meaning)) = panel.moment.map(|(time, it)| (across.at(time), it)) {
                legend.add(Symbol::Tick(VERMILION), meaning);
                canvas.line([(x, plot.top), (x, plot.bottom)], VERMILION, 2);
            }
        }
        lanes.iter().for_each(|lanes| lanes.draw(canvas, legend, plot.left));
    }
}

/// Each is wide enough to see, however short it was.
fn spells(clock: Clock, Curve { steps, .. }: &Curve, plot: Area) -> impl Iterator<Item = Area> {
    let ruler = Ruler::along(plot, clock.axis);
    let x = move |time| ruler.at(clock.reading(time));
    let ends = steps.iter().skip(1).map(|step| step.time).chain([clock.end]);
    steps.iter().zip(ends).filter(|(step, _)| step.high > 0.0).map(move |(step, end)| {
        let (left, right) = (x(step.time), x(if step.last > 0.0 { end } else { step.time }));
        let lacking = (6 - (right - left)).max(0) / 2;
        Area { left: left - lacking, right: right + lacking, ..plot }
    })
}
