//! An incident as the log has it, above the same incident in the model.

use super::Chart;
use super::axis::Unit;
use super::lanes::Lanes;
use super::legend::Symbol;
use super::levels::{Clock, Panel, Panels};
use super::palette::{BLUE, INK};
use crate::backtest::summary::{Picture, Side};
use crate::input::printable;
use crate::metrics::replay::Lane;
use crate::report::words::counted;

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
    let mut panel = Panel::new("VMs running and healthy", Unit::Count)
        .curve(&log.healthy, Symbol::Line(BLUE), "in the log")
        .curve(&model.healthy, Symbol::Dashes(INK), "in the model");
    panel.moment = parting_s.map(|time| (time, "where they first part"));
    Chart::new("backtest", "The log beside the model", subtitle)
        .plot(Panels { clock: lanes.clock, height: 110, panels: vec![panel], lanes: Some(lanes) })
        .notes([note.to_owned()])
        .notes([(log, "log's"), (model, "model's")].into_iter().filter_map(sample))
}
