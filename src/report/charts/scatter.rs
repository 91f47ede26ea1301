//! Downtime against cost, with a point for each setting.

use super::axis::{Axis, Unit};
use super::canvas::{Area, Canvas};
use super::intervals::reach;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, FAINT, INK, MUTED, PAPER, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot, plain};
use crate::report::words::{duration, number};
use crate::stats::Estimate;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub label: String,
    pub cost: f64,
    pub downtime_s: Estimate,
    /// Whether its chance of missing the SLO is low enough.
    pub acceptable: bool,
    pub recommended: bool,
    pub current: bool,
}

struct Scatter {
    candidates: Vec<Candidate>,
    cost_title: String,
}

/// `cost_title` gives the unit, as in `VM-hours a run`. `note` says where the figures came from.
pub(crate) fn trade_off(
    subtitle: &str,
    cost_title: &str,
    candidates: &[Candidate],
    note: &str,
) -> Chart {
    let mut candidates = candidates.to_vec();
    candidates.sort_by(|a, b| {
        a.cost.total_cmp(&b.cost).then(a.downtime_s.mean.total_cmp(&b.downtime_s.mean))
    });
    Chart::new("trade-off", "Downtime against cost", subtitle)
        .plot(Scatter { candidates, cost_title: plain(cost_title) })
        .notes([note.to_owned()])
}

impl Plot for Scatter {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let shown = self.candidates.iter().flat_map(|candidate| match candidate.is_marked() {
            true => reach(candidate.downtime_s).map(|downtime| downtime.max(0.0)),
            false => [candidate.downtime_s.mean; 3],
        });
        let downtimes = Axis::logarithmic(Unit::Seconds, &shown.collect::<Vec<_>>());
        let costs =
            Axis::linear(Unit::Number, self.candidates.iter().map(|candidate| candidate.cost));
        let mut plot = canvas.panel("Mean downtime a run (logarithmic)", 320);
        plot.left += Ruler::label_room(downtimes, plot.height());
        let across = Ruler::across(canvas, plot, costs, &self.cost_title);
        let upward = Ruler::upward(canvas, plot, downtimes);
        let place = |candidate: &Candidate| {
            (across.at(candidate.cost), upward.at(candidate.downtime_s.mean))
        };

        let mut frontier: Vec<(i32, i32)> = Vec::new();
        for (x, y) in self.candidates.iter().map(place) {
            match frontier.last() {
                Some(&(_, best)) if y > best => frontier.extend([(x, best), (x, y)]),
                Some(_) => {}
                None => frontier.push((x, y)),
            }
        }
        if frontier.len() > 1 {
            legend.add(Symbol::Line(FAINT), "the least downtime for the cost");
            canvas.steps(frontier, FAINT, 2);
        }
        let mut in_order: Vec<_> = self.candidates.iter().collect();
        in_order.sort_by_key(|candidate| {
            (candidate.is_marked(), candidate.current, candidate.acceptable)
        });
        for candidate in in_order {
            candidate.draw(canvas, legend, place(candidate), &upward);
            let (downtime, cost) = (duration(candidate.downtime_s.mean), number(candidate.cost));
            let tip = format!(
                "{}\nDowntime a run: {downtime}\n{}: {cost}",
                plain(&candidate.label),
                self.cost_title
            );
            canvas.tip(Area::around(place(candidate), 8), tip);
        }
    }
}

impl Candidate {
    fn is_marked(&self) -> bool {
        self.recommended || self.current
    }

    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend, at: (i32, i32), upward: &Ruler) {
        if !self.is_marked() {
            let symbol = match self.acceptable {
                true => legend.add(Symbol::Dot(BLUE), "meets the SLO often enough"),
                false => legend.add(Symbol::Ring(MUTED), "misses the SLO too often"),
            };
            return symbol.draw_at(canvas, at);
        }
        if let Some(interval) = self.downtime_s.interval {
            legend.add(Symbol::Tick(INK), "interval");
            canvas.line([interval.low, interval.high].map(|end| (at.0, upward.at(end))), INK, 2);
        }
        let label = plain(&self.label);
        if self.recommended {
            canvas.disc(at, 9, PAPER);
            legend
                .add(Symbol::Diamond(VERMILION), &format!("recommended: {label}"))
                .draw_at(canvas, at);
        }
        if self.current {
            legend.add(Symbol::Outline(INK), &format!("current: {label}"));
            canvas.outline(Area::around(at, 11), INK, 2);
            if !self.recommended {
                canvas.disc(at, 4, INK);
            }
        }
    }
}
