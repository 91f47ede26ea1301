//! The spread of downtime over runs, as the share of runs that had at least so much.

use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, PALE_VERMILION, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::experiment::summary::{Outcome, RunSummary, Setup, SpreadPoint};
use crate::report::results::phrases::needed;
use crate::report::words::{count, counted, duration, percent};
use crate::stats::{CONFIDENCE, Proportion};

struct Spread {
    /// Those with some downtime.
    points: Vec<SpreadPoint>,
    runs: u64,
    allowed_s: f64,
    slo: String,
    landmarks: Vec<(Symbol, String, f64)>,
}

pub(crate) fn downtime_spread(summary: &RunSummary) -> Chart {
    let RunSummary { about, setup, outcome, downtime_spread } = summary;
    let (quantiles, worst) = (outcome.downtime_quantiles_s, outcome.worst_run);
    let mut landmarks = Vec::new();
    if setup.runs >= 2 {
        landmarks.push((Symbol::Dot(BLUE), "median".to_owned(), quantiles.p50.value));
    }
    if setup.runs >= 200 {
        landmarks.push((Symbol::Square(BLUE), "99th percentile".to_owned(), quantiles.p99.value));
    }
    landmarks.push((
        Symbol::Diamond(VERMILION),
        format!("worst (run {})", worst.run),
        worst.downtime_s,
    ));
    landmarks.retain(|&(_, _, downtime)| downtime > 0.0);

    let spread = Spread {
        points: downtime_spread.iter().copied().filter(|point| point.downtime_s > 0.0).collect(),
        runs: setup.runs,
        allowed_s: setup.allowed_downtime_s(),
        slo: percent(setup.slo.target),
        landmarks,
    };
    Chart::new(
        "downtime",
        "The spread of downtime over runs",
        &format!("{}: {}", about.name, extent_of(setup)),
    )
    .plot(spread)
    .notes([affected(outcome, setup)])
}

/// How much was simulated, for a subtitle.
pub(crate) fn extent_of(setup: &Setup) -> String {
    format!("{} of {}, seed {}", counted(setup.runs, "run"), duration(setup.duration_s), setup.seed)
}

/// All that so many runs can show if none came to harm.
pub(super) fn none_seen(runs: u64) -> String {
    let bound = percent(Proportion::new(0, runs).upper_bound(CONFIDENCE));
    format!(
        "the chance of any in a run is at most {bound}, with {} confidence. \
         That says how often, not how much",
        percent(CONFIDENCE)
    )
}

fn affected(outcome: &Outcome, setup: &Setup) -> String {
    let (any_downtime, missed) = (outcome.any_downtime, count(outcome.missed_slo.count));
    let meaning = format!("Downtime is time with fewer than {} serving", needed(setup));
    match any_downtime.count {
        0 => format!("{meaning}. No run had any, so {}.", none_seen(setup.runs)),
        some => format!(
            "{meaning}. Of {}, {} had some and {missed} missed the SLO.",
            counted(setup.runs, "run"),
            count(some)
        ),
    }
}

impl Plot for Spread {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let rarest = (1.0 / self.runs as f64).min(0.1);
        let shares = Axis::logarithmic(Unit::Share, &[rarest, 1.0]);
        let mut plot = canvas.panel("Share of runs with at least this much (logarithmic)", 260);
        plot.left += Ruler::label_room(shares, plot.height());

        let mut times: Vec<_> = self.points.iter().map(|point| point.downtime_s).collect();
        // Enough room to the left of the SLO's limit to say that no run was there.
        times
            .extend([self.allowed_s, self.allowed_s / 10.0].into_iter().filter(|&time| time > 0.0));
        let times = Axis::logarithmic(Unit::Seconds, &times);
        let limit = Ruler::along(plot, times).at(self.allowed_s);
        let meaning = format!("misses the SLO: {} allows {}", self.slo, duration(self.allowed_s));
        legend
            .add(Symbol::Block(PALE_VERMILION), &meaning)
            .draw(canvas, Area { left: limit, ..plot });
        let across = Ruler::across(canvas, plot, times, "Downtime in a run (logarithmic)");
        let upward = Ruler::upward(canvas, plot, shares);

        if self.points.is_empty() {
            let middle = Area { right: limit.max(plot.left + 200), ..plot }.centre();
            canvas.text("No downtime in any run", middle, Align::Centre, Font::STRONG);
        } else {
            self.draw_curve(canvas, plot, &across, &upward);
        }
        for (symbol, name, downtime) in &self.landmarks {
            let point = self.points.iter().find(|point| point.downtime_s >= *downtime);
            let y = upward.at(point.map_or(0.0, |point| self.share(point)));
            let symbol = legend.add(*symbol, &format!("{name}: {}", duration(*downtime)));
            symbol.draw_at(canvas, (across.at(*downtime), y));
        }
    }
}

impl Spread {
    fn share(&self, point: &SpreadPoint) -> f64 {
        point.runs as f64 / self.runs as f64
    }

    fn draw_curve(&self, canvas: &mut Canvas, plot: Area, across: &Ruler, upward: &Ruler) {
        const TIP_WIDTH: i32 = 12;
        let (mut path, mut from, mut tipped) = (Vec::new(), plot.left, plot.left);
        for point in &self.points {
            let (x, y) = (across.at(point.downtime_s), upward.at(self.share(point)));
            path.extend([(from, y), (x, y)]);
            from = x;
            if x - tipped >= TIP_WIDTH {
                let (runs, share) = (counted(point.runs, "run"), percent(self.share(point)));
                let tip = format!("{runs} ({share}) had {} or more", duration(point.downtime_s));
                canvas.tip(Area { left: tipped, right: x, ..plot }, tip);
                tipped = x;
            }
        }
        path.push((from, plot.bottom));
        canvas.steps(path, BLUE, 2);
    }
}
