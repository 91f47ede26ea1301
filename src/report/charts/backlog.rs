//! A broker's backlog around the longest wait.

use super::axis::{Axis, Unit};
use super::canvas::Canvas;
use super::legend::{Legend, Symbol};
use super::levels::Clock;
use super::palette::{BLUE, FAINT, INK, MUTED, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::metrics::replay::{Backlog, Curve};
use crate::report::timeline::moment;
use crate::report::words::duration;

const HEIGHT: i32 = 130;

pub(super) fn chart(subtitle: &str, backlog: &Backlog) -> Chart {
    let [longest, allowed] = [backlog.longest_wait_s, backlog.allowed_wait_s].map(duration);
    let at = moment(backlog.longest_at);
    Chart::new("backlog", "The backlog around the longest wait", subtitle)
        .plot(backlog.clone())
        .notes([format!("The longest wait was {longest}, at {at}. The SLO allows {allowed}.")])
}

impl Plot for Backlog {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let Self { levels, capacity, waiting, wait_s, .. } = self;
        let clock = Clock::since(levels, self.longest_at, "Time since the longest wait");
        let mut allowed = Curve::default();
        allowed.set(levels.from, self.allowed_wait_s);
        let panels = [
            (
                "Jobs a second",
                Unit::Number,
                vec![(capacity, MUTED, "capacity"), (&levels.demand, BLUE, "demand")],
            ),
            ("Jobs waiting", Unit::Number, vec![(waiting, INK, "backlog")]),
            (
                "Wait of the oldest job",
                Unit::Seconds,
                vec![(&allowed, FAINT, "allowed wait"), (wait_s, VERMILION, "wait")],
            ),
        ];
        let axes = panels.each_ref().map(|(_, unit, curves)| {
            Axis::linear(*unit, [0.0, curves.iter().map(|it| it.0.highest()).fold(1e-3, f64::max)])
        });
        let room = axes.into_iter().map(|axis| Ruler::label_room(axis, HEIGHT)).fold(0, i32::max);
        for (index, (title, _, curves)) in panels.into_iter().enumerate() {
            let mut plot = canvas.panel(title, HEIGHT);
            plot.left += room;
            let across = match index {
                2 => Ruler::across(canvas, plot, clock.axis, clock.title),
                _ => Ruler::grid_across(canvas, plot, clock.axis),
            };
            let upward = Ruler::upward(canvas, plot, axes[index]);
            for (curve, colour, name) in curves {
                legend.add(Symbol::Line(colour), name);
                canvas.steps(clock.path(curve, &across, &upward), colour, 2);
            }
            canvas.band(8);
        }
    }
}
