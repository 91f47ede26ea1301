//! Downtime against cost, with a point for each setting.

use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas, Point};
use super::font::Font;
use super::intervals::reach;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, FAINT, INK, MUTED, PAPER, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::input::printable;
use crate::report::sli::Sli;
use crate::report::words::{number, ratio};
use crate::stats::Estimate;

#[derive(Clone)]
pub(crate) struct Candidate {
    pub label: String,
    pub cost: f64,
    /// In the unit of the SLI.
    pub harm: Estimate,
    /// Whether its chance of missing the SLO is low enough.
    pub acceptable: bool,
    pub recommended: bool,
    pub current: bool,
}

struct Scatter {
    sli: Sli,
    candidates: Vec<Candidate>,
    cost_title: String,
}

/// `cost_title` gives the unit, as in `VM-hours per run`. `note` says where the figures came from.
pub(crate) fn trade_off(
    sli: Sli,
    subtitle: &str,
    cost_title: &str,
    candidates: &[Candidate],
    note: &str,
) -> Chart {
    let mut candidates = candidates.to_vec();
    candidates.sort_by(|a, b| a.cost.total_cmp(&b.cost).then(a.harm.mean.total_cmp(&b.harm.mean)));
    // The axis does not start at zero, which makes any gap look large.
    let range = match &candidates[..] {
        [cheapest, .., dearest] if cheapest.cost > 0.0 => Some(format!(
            "The most expensive one costs {} more than the cheapest.",
            ratio(dearest.cost / cheapest.cost - 1.0)
        )),
        _ => None,
    };
    Chart::new(
        "trade-off",
        sli.pick("Downtime against cost", "Bad requests against cost"),
        subtitle,
    )
    .plot(Scatter { sli, candidates, cost_title: printable(cost_title) })
    .notes(range)
    .notes([note.to_owned()])
}

impl Scatter {
    /// Those with less downtime than any that is cheaper, the cheapest first.
    fn efficient(&self) -> Vec<&Candidate> {
        let mut efficient: Vec<_> = self.candidates.iter().collect();
        efficient.dedup_by(|next, kept| next.harm.mean >= kept.harm.mean);
        efficient
    }
}

impl Plot for Scatter {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let shown = self.candidates.iter().flat_map(|candidate| match candidate.is_marked() {
            true => reach(candidate.harm).map(|downtime| downtime.max(0.0)),
            false => [candidate.harm.mean; 3],
        });
        let downtimes = Axis::logarithmic(Unit::of(self.sli), &shown.collect::<Vec<_>>());
        let costs =
            Axis::linear(Unit::Number, self.candidates.iter().map(|candidate| candidate.cost));
        let mut plot = canvas.panel(
            self.sli
                .pick("Mean downtime per run (logarithmic)", "Share of bad requests (logarithmic)"),
            320,
        );
        plot.left += Ruler::label_room(downtimes, plot.height());
        let across = Ruler::across(canvas, plot, costs, &self.cost_title);
        let upward = Ruler::upward(canvas, plot, downtimes);
        let place =
            |candidate: &Candidate| (across.at(candidate.cost), upward.at(candidate.harm.mean));

        let efficient = self.efficient();
        let mut frontier: Vec<Point> = Vec::new();
        for (x, y) in efficient.iter().copied().map(place) {
            frontier.extend(frontier.last().map(|&(_, before)| (x, before)));
            frontier.push((x, y));
        }
        if frontier.len() > 1 {
            legend.add(
                Symbol::Line(FAINT),
                self.sli.pick(
                    "of these, the least downtime for the cost",
                    "of these, the fewest bad requests for the cost",
                ),
            );
            canvas.steps(frontier, FAINT, 2);
        }
        let mut in_order: Vec<_> = self.candidates.iter().collect();
        in_order.sort_by_key(|candidate| {
            (candidate.is_marked(), candidate.current, candidate.acceptable)
        });
        for candidate in in_order {
            candidate.draw(canvas, legend, place(candidate), &upward);
            let (downtime, cost) = (self.sli.write(candidate.harm.mean), number(candidate.cost));
            let tip = format!(
                "{}\n{}: {downtime}\n{}: {cost}",
                printable(&candidate.label),
                self.sli.heading(),
                self.cost_title
            );
            canvas.tip(Area::around(place(candidate), 8), tip);
        }
        name(canvas, legend, efficient.into_iter().map(|candidate| (candidate, place(candidate))));
    }
}

/// Letters a few points that the legend does not name already, where there is room.
fn name<'a>(
    canvas: &mut Canvas,
    legend: &mut Legend,
    points: impl Iterator<Item = (&'a Candidate, Point)>,
) {
    const ROOM: i32 = 16;
    let mut letters = 'A'..='F';
    let mut last: Option<Point> = None;
    for (candidate, (x, y)) in points {
        let is_clear = last.is_none_or(|last| x - last.0 >= ROOM || y - last.1 >= ROOM);
        if is_clear && !candidate.is_marked() {
            let Some(letter) = letters.next() else { return };
            canvas.text(&letter.to_string(), (x + 7, y - 10), Align::Left, Font::STRONG);
            legend.add(candidate.symbol(), &format!("{letter}: {}", printable(&candidate.label)));
        }
        if is_clear || candidate.is_marked() {
            last = Some((x, y));
        }
    }
}

impl Candidate {
    fn is_marked(&self) -> bool {
        self.recommended || self.current
    }

    fn symbol(&self) -> Symbol {
        if self.acceptable { Symbol::Dot(BLUE) } else { Symbol::Ring(MUTED) }
    }

    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend, at: Point, upward: &Ruler) {
        if !self.is_marked() {
            let meaning = match self.acceptable {
                true => "meets the SLO often enough",
                false => "not shown to meet the SLO often enough",
            };
            return legend.add(self.symbol(), meaning).draw_at(canvas, at);
        }
        if let Some(interval) = self.harm.interval {
            legend.add(Symbol::Tick(INK), "interval");
            canvas.line([interval.low, interval.high].map(|end| (at.0, upward.at(end))), INK, 2);
        }
        let label = printable(&self.label);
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
