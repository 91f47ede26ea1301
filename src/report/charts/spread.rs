//! The spread of downtime over runs, as the share of runs that had at least so much.

use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, PALE_VERMILION, VERMILION};
use super::ruler::Ruler;
use super::{Chart, Plot};
use crate::experiment::summary::{Outcome, RunSummary, Setup};
use crate::report::phrases::needed;
use crate::report::sli::Sli;
use crate::report::words::{count, counted, duration, percent};
use crate::stats::{CONFIDENCE, Proportion};

struct Spread {
    sli: Sli,
    /// Those with some harm: how much, and the runs with at least as much.
    points: Vec<(f64, u64)>,
    runs: u64,
    allowed: f64,
    slo: String,
    landmarks: Vec<(Symbol, String, f64)>,
}

pub(crate) fn downtime_spread(summary: &RunSummary) -> Chart {
    let RunSummary { about, setup, outcome, .. } = summary;
    let (sli, worst) = (Sli::of(setup), outcome.worst_run);
    let quantiles = outcome.bad_request_quantiles_s.unwrap_or(outcome.downtime_quantiles_s);
    let points = sli.pick(&summary.downtime_spread, &summary.bad_request_spread).iter();
    let points = points.map(|point| (sli.amount(point.downtime_s), point.runs));
    let points: Vec<_> = points.filter(|&(harm, _)| harm > 0.0).collect();
    let mut landmarks = Vec::new();
    if setup.runs >= 2 {
        landmarks.push((Symbol::Dot(BLUE), "median".to_owned(), sli.amount(quantiles.p50.value)));
    }
    if setup.runs >= 200 {
        landmarks.push((
            Symbol::Square(BLUE),
            "99th percentile".to_owned(),
            sli.amount(quantiles.p99.value),
        ));
    }
    landmarks.push((
        Symbol::Diamond(VERMILION),
        format!("worst (run {})", worst.run),
        worst.bad_request_share.unwrap_or(worst.downtime_s),
    ));
    landmarks.retain(|&(_, _, downtime)| downtime > 0.0);

    let spread = Spread {
        sli,
        points,
        runs: setup.runs,
        allowed: sli.amount(setup.allowed_downtime_s()),
        slo: percent(setup.slo.target),
        landmarks,
    };
    Chart::new(
        "downtime",
        &format!("The spread of {} over runs", sli.noun()),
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
    let (sli, missed) = (Sli::of(setup), count(outcome.missed_slo.count));
    let meaning = match sli {
        Sli::Downtime => format!("Downtime is time with fewer than {} serving", needed(setup)),
        Sli::BadRequests { .. } => {
            "A request is bad if it is lost or answered too slowly".to_owned()
        }
    };
    match sli.mean(&outcome.metrics).nonzero_runs {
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

        let mut times: Vec<_> = self.points.iter().map(|&(harm, _)| harm).collect();
        // Enough room to the left of the SLO's limit to say that no run was there.
        times.extend([self.allowed, self.allowed / 10.0].into_iter().filter(|&time| time > 0.0));
        let times = Axis::logarithmic(Unit::of(self.sli), &times);
        let limit = Ruler::along(plot, times).at(self.allowed);
        let meaning =
            format!("misses the SLO: {} allows {}", self.slo, self.sli.write(self.allowed));
        legend
            .add(Symbol::Block(PALE_VERMILION), &meaning)
            .draw(canvas, Area { left: limit, ..plot });
        let across = Ruler::across(
            canvas,
            plot,
            times,
            self.sli.pick("Downtime in a run (logarithmic)", "Bad requests in a run (logarithmic)"),
        );
        let upward = Ruler::upward(canvas, plot, shares);

        if self.points.is_empty() {
            let middle = Area { right: limit.max(plot.left + 200), ..plot }.centre();
            canvas.text(
                &format!("No {} in any run", self.sli.noun()),
                middle,
                Align::Centre,
                Font::STRONG,
            );
        } else {
            self.draw_curve(canvas, plot, &across, &upward);
        }
        for (symbol, name, downtime) in &self.landmarks {
            let point =
                self.points.iter().find(|(harm, _)| harm >= downtime).or(self.points.last());
            let y = upward.at(point.map_or(0.0, |&(_, runs)| self.share(runs)));
            let symbol = legend.add(*symbol, &format!("{name}: {}", self.sli.write(*downtime)));
            symbol.draw_at(canvas, (across.at(*downtime), y));
        }
    }
}

impl Spread {
    fn share(&self, runs: u64) -> f64 {
        runs as f64 / self.runs as f64
    }

    fn draw_curve(&self, canvas: &mut Canvas, plot: Area, across: &Ruler, upward: &Ruler) {
        const TIP_WIDTH: i32 = 12;
        let (mut path, mut from, mut tipped) = (Vec::new(), plot.left, plot.left);
        for &(harm, runs) in &self.points {
            let (x, y) = (across.at(harm), upward.at(self.share(runs)));
            path.extend([(from, y), (x, y)]);
            from = x;
            if x - tipped >= TIP_WIDTH {
                let (runs, share) = (counted(runs, "run"), percent(self.share(runs)));
                let tip = format!("{runs} ({share}) had {} or more", self.sli.write(harm));
                canvas.tip(Area { left: tipped, right: x, ..plot }, tip);
                tipped = x;
            }
        }
        path.push((from, plot.bottom));
        canvas.steps(path, BLUE, 2);
    }
}
