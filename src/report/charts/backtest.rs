//! An incident as the log has it, above the same incident in the model.

use super::axis::{Axis, Unit};
use super::canvas::Canvas;
use super::lanes::Lanes;
use super::legend::{Legend, Symbol};
use super::levels::Clock;
use super::palette::{BLUE, INK, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::backtest::summary::{Picture, Side};
use crate::input::printable;
use crate::metrics::replay::{Curve, Lane};
use crate::report::words::counted;

const HEIGHT: i32 = 110;

struct LogBesideModel {
    log: Curve,
    model: Curve,
    parting_s: Option<f64>,
    lanes: Lanes,
}

pub(crate) fn log_beside_model(subtitle: &str, picture: &Picture, parting_s: Option<f64>) -> Chart {
    let Picture { from, to, log, model, notes } = picture;
    // The notes are about the model's VMs, so those of the log get a number that none has.
    let of_log =
        log.lanes.iter().map(|(name, lane)| (name, Lane { vm: u32::MAX, zone: 0, ..lane.clone() }));
    let of_model = model.lanes.iter().map(|(name, lane)| (name, Lane { zone: 1, ..lane.clone() }));
    let lanes = Lanes {
        clock: Clock::of_day(*from, *to),
        lanes: of_log.chain(of_model).map(|(name, lane)| (printable(name), lane)).collect(),
        notes: notes.clone(),
        headings: ["In the log", "In the model"].map(str::to_owned).into(),
    };
    let sample = |(side, whose): (&Side, &str)| {
        let all = counted(side.vms as u64, "VM");
        (side.lanes.len() < side.vms)
            .then(|| format!("Drawn: {} of the {whose} {all}.", side.lanes.len()))
    };
    let note = "The model's lanes are of one run, of median length. VMs to which nothing happened are \
                not drawn. The log shows a fault only from when the group noticed it.";
    Chart::new("backtest", "The log beside the model", subtitle)
        .plot(LogBesideModel {
            log: log.healthy.clone(),
            model: model.healthy.clone(),
            parting_s,
            lanes,
        })
        .notes([note.to_owned()])
        .notes([(log, "log's"), (model, "model's")].into_iter().filter_map(sample))
}

impl Plot for LogBesideModel {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let clock = self.lanes.clock;
        let axis = Axis::linear(Unit::Count, [0.0, self.log.highest(), self.model.highest()]);
        let mut plot = canvas.panel("VMs running and healthy", HEIGHT);
        plot.left += Ruler::label_room(axis, HEIGHT).max(self.lanes.label_room(canvas));
        let across = Ruler::across(canvas, plot, clock.axis, clock.title);
        let upward = Ruler::upward(canvas, plot, axis);
        legend.add(Symbol::Line(BLUE), "in the log");
        legend.add(Symbol::Dashes(INK), "in the model");
        canvas.steps(clock.path(&self.log, &across, &upward), BLUE, 3);
        canvas.dashes(&clock.path(&self.model, &across, &upward), INK);
        if let Some(x) = self.parting_s.map(|time| across.at(time)) {
            legend.add(Symbol::Tick(VERMILION), "where they first part");
            canvas.line([(x, plot.top), (x, plot.bottom)], VERMILION, 2);
        }
        self.lanes.draw(canvas, legend, plot.left);
    }
}
