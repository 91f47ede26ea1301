//! Downtime against cost or rollout time, with a point for each setting.

use super::axis::{Axis, Unit};
use super::canvas::{Area, Canvas, Point};
use super::intervals::reach;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, FAINT, INK, MUTED, PAPER, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::input::printable;
use crate::report::sli::Sli;
use crate::report::words::{duration, number, ratio};
use crate::stats::Estimate;

pub(crate) struct Candidate {
    pub label: String,
    /// What it pays for its downtime, in the unit of `Against`.
    pub price: f64,
    /// In the unit of the SLI.
    pub harm: Estimate,
    /// Whether its chance of missing the SLO is low enough.
    pub acceptable: bool,
    pub recommended: bool,
    pub current: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Against {
    /// `Cost` or `VM-hours`.
    Cost(&'static str),
    RolloutTime,
}

struct Scatter {
    sli: Sli,
    against: Against,
    /// The lowest price first.
    candidates: Vec<Candidate>,
}

/// `note` says where the figures came from.
pub(crate) fn trade_off(
    sli: Sli,
    subtitle: &str,
    against: Against,
    mut candidates: Vec<Candidate>,
    note: &str,
) -> Chart {
    candidates
        .sort_by(|a, b| a.price.total_cmp(&b.price).then(a.harm.mean.total_cmp(&b.harm.mean)));
    // The axis of costs does not start at zero, which makes any gap look large.
    let range = match (against, &candidates[..]) {
        (Against::Cost(_), [cheapest, .., dearest]) if cheapest.price > 0.0 => Some(format!(
            "The most expensive one costs {} more than the cheapest.",
            ratio(dearest.price / cheapest.price - 1.0)
        )),
        _ => None,
    };
    let price = if matches!(against, Against::Cost(_)) { "cost" } else { "rollout time" };
    let title = format!("{} against {price}", sli.pick("Downtime", "Bad requests"));
    Chart::new("trade-off", &title, subtitle)
        .plot(Scatter { sli, against, candidates })
        .notes(range)
        .notes([note.to_owned()])
}

impl Scatter {
    /// Those with less downtime than any that has a lower price.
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
        let prices = Vec::from_iter(self.candidates.iter().map(|candidate| candidate.price));
        let (prices, title, write): (_, _, fn(f64) -> String) = match self.against {
            Against::Cost(unit) => {
                (Axis::linear(Unit::Number, prices), format!("{unit} per run"), number)
            }
            Against::RolloutTime => (
                Axis::logarithmic(Unit::Seconds, &prices),
                "Mean rollout time (logarithmic)".to_owned(),
                duration,
            ),
        };
        let mut plot = canvas.panel(
            self.sli
                .pick("Mean downtime per run (logarithmic)", "Share of bad requests (logarithmic)"),
            320,
        );
        plot.left += Ruler::label_room(downtimes, plot.height());
        let across = Ruler::across(canvas, plot, prices, &title);
        let upward = Ruler::upward(canvas, plot, downtimes);
        let place =
            |candidate: &Candidate| (across.at(candidate.price), upward.at(candidate.harm.mean));

        let efficient = self.efficient();
        let mut frontier: Vec<Point> = Vec::new();
        for (x, y) in efficient.iter().copied().map(place) {
            frontier.extend(frontier.last().map(|&(_, before)| (x, before)));
            frontier.push((x, y));
        }
        if frontier.len() > 1 {
            legend.add(Symbol::Line(FAINT), "the settings that no other beats on both axes");
            canvas.steps(frontier, FAINT, 2);
        }
        let mut in_order: Vec<_> = self.candidates.iter().collect();
        in_order.sort_by_key(|candidate| {
            (candidate.is_marked(), candidate.current, candidate.acceptable)
        });
        for candidate in in_order {
            candidate.draw(canvas, legend, place(candidate), &upward);
            let (harm, price) = (self.sli.write(candidate.harm.mean), write(candidate.price));
            let price = format!("{}: {price}", title.trim_end_matches(" (logarithmic)"));
            let tip =
                format!("{}\n{}: {harm}\n{price}", printable(&candidate.label), self.sli.heading());
            canvas.tip(Area::around(place(candidate), 8), tip);
        }
        name(canvas, legend, efficient.into_iter().map(|candidate| (candidate, place(candidate))));
    }
}

/// Letters the points that no other beats, unless the legend names them already or one would cover another.
fn name<'a>(
    canvas: &mut Canvas,
    legend: &mut Legend,
    points: impl Iterator<Item = (&'a Candidate, Point)>,
) {
    const ROOM: i32 = 19;
    let (marked, others): (Vec<_>, Vec<_>) = points.partition(|it| it.0.is_marked());
    let (mut taken, mut letters) = (Vec::from_iter(marked.iter().map(|it| it.1)), 'A'..='Z');
    for (candidate, (x, y)) in others {
        if taken.iter().all(|other| (x - other.0).abs().max((y - other.1).abs()) >= ROOM)
            && let Some(letter) = letters.next()
        {
            let (colour, doubt) = match candidate.acceptable {
                true => (BLUE, ""),
                false => (MUTED, ", but not shown to meet the SLO"),
            };
            let symbol = Symbol::Letter(letter, colour);
            legend
                .add(symbol, &format!("unbeaten{doubt}: {}", printable(&candidate.label)))
                .draw_at(canvas, (x, y));
            taken.push((x, y));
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
