//! The demand, the capacity and the queues around an overload.

use super::axis::{Axis, Unit};
use super::canvas::Canvas;
use super::legend::{Legend, Symbol};
use super::levels::Clock;
use super::palette::{BLUE, FAINT, INK, MUTED, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::metrics::replay::Overload;
use crate::model::Millis;
use crate::model::time::seconds;
use crate::report::timeline::moment;
use crate::report::words::duration;

const HEIGHT: i32 = 130;

pub(super) fn chart(subtitle: &str, overload: &Overload, run_end: Millis) -> Chart {
    let Overload { began, ended, levels, .. } = overload;
    let length = duration(seconds(ended.saturating_sub(*began)));
    let ending = match *ended >= run_end {
        true => format!("was still going on {length} later, when the run ended"),
        false => format!("lasted {length}"),
    };
    let cut = if levels.to < *ended { " Only its start is drawn." } else { "" };
    Chart::new("overload", "Demand, capacity and queues in the worst overload", subtitle)
        .plot(overload.clone())
        .notes([format!("The overload began at {} and {ending}.{cut}", moment(*began))])
}

impl Plot for Overload {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let Self { levels, attempts, capacity, waiting, .. } = self;
        let clock = Clock::since(levels, self.began, "Time since the overload began");
        let rates = Axis::linear(Unit::Number, [0.0, attempts.highest(), capacity.highest()]);
        let queues = Axis::linear(Unit::Number, [0.0, waiting.highest().max(1.0)]);
        let shares = Axis::between(Unit::Share, 0.0, 1.0);
        let room = [rates, queues, shares].map(|axis| Ruler::label_room(axis, HEIGHT));

        let mut loads = vec![(capacity, MUTED, "capacity in rotation")];
        if *attempts != levels.demand {
            loads.push((attempts, FAINT, "demand with retries"));
        }
        loads.push((&levels.demand, BLUE, "demand"));
        let panels = [
            ("Requests a second", rates, loads),
            ("Requests waiting", queues, vec![(waiting, INK, "in all the queues")]),
            ("Share of requests being lost", shares, vec![(&levels.lost_share, VERMILION, "lost")]),
        ];
        for (index, (title, axis, curves)) in panels.into_iter().enumerate() {
            let mut plot = canvas.panel(title, HEIGHT);
            plot.left += room.into_iter().fold(0, i32::max);
            let across = match index {
                2 => Ruler::across(canvas, plot, clock.axis, clock.title),
                _ => Ruler::grid_across(canvas, plot, clock.axis),
            };
            let upward = Ruler::upward(canvas, plot, axis);
            for (curve, colour, name) in curves {
                legend.add(Symbol::Line(colour), name);
                canvas.steps(clock.path(curve, &across, &upward), colour, 2);
            }
            canvas.band(8);
        }
    }
}
