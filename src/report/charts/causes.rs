//! A bar for each cause, divided into stages, for one setting or two.

use std::collections::{BTreeMap, BTreeSet};

use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{self, PAPER};
use super::ruler::Ruler;
use super::{Chart, Plot, extent_of};
use crate::input::printable;
use crate::metrics::Stage;
use crate::report::phrases::causes::{self, Harm, Runs, rounded};
use crate::report::words::counted;

/// The smaller causes share the last row.
const MOST_ROWS: usize = 6;
const OTHERS: &str = "all other causes";

/// One harm.
struct Bars {
    harm: Harm,
    /// Of the settings, if there are two.
    names: Vec<String>,
    /// A label, and each setting's stages.
    rows: Vec<(String, Vec<BTreeMap<Stage, f64>>)>,
    /// Every stage of the chart, for the legend.
    stages: BTreeSet<Stage>,
}

/// Each side comes with a word for it. There is no chart of results that were saved without causes.
pub(crate) fn causes(subject: &str, sides: &[(&str, Runs)]) -> Option<Chart> {
    if !sides.iter().all(|(_, runs)| causes::are_known(*runs)) {
        return None;
    }
    let subtitle = format!("{subject}: {}", extent_of(sides.last()?.1.0));
    let harms = Harm::all(sides[0].1);
    let mut panels = Vec::from_iter(harms.iter().map(|harm| Bars::new(*harm, sides)));
    let stages = panels.iter().flat_map(|bars| &bars.rows).flat_map(|(_, sides)| sides);
    let stages: BTreeSet<_> = stages.flat_map(|stages| stages.keys().copied()).collect();
    panels.iter_mut().for_each(|bars| bars.stages.clone_from(&stages));
    let note = match stages.is_empty() {
        true if !harms.contains(&Harm::Downtime) => "No run had a bad request.",
        true => "No run had downtime or lost a request.",
        false => {
            "A missing VM is charged to the event that took it out, until it or its replacement \
             serves. The colours show what it was doing. The bars are means, with no intervals."
        }
    };
    let title = match (harms.len(), harms.contains(&Harm::BadRequests)) {
        (1, _) => "Where the bad requests come from",
        (_, true) => "Where the downtime and the bad requests come from",
        (_, false) => "Where the downtime and the lost traffic come from",
    };
    let fewer = sides.iter().find(|it| it.1.0.runs < sides[sides.len() - 1].1.0.runs).map(
        |(name, (setup, _))| {
            format!(
                "The {name} setting had only {}, so small differences may be chance.",
                counted(setup.runs, "run")
            )
        },
    );
    let chart = Chart::new("causes", title, &subtitle);
    let panels = panels.into_iter().filter(|bars| !bars.rows.is_empty());
    Some(panels.fold(chart, Chart::plot).notes([note.to_owned()]).notes(fewer))
}

impl Bars {
    fn new(harm: Harm, sides: &[(&str, Runs)]) -> Self {
        let mut rows = BTreeMap::new();
        for (side, (_, runs)) in sides.iter().enumerate() {
            for cause in harm.causes(*runs) {
                let label = if sides.len() == 1 { cause.label() } else { cause.subject };
                let row = rows.entry(printable(&label));
                row.or_insert(vec![BTreeMap::new(); sides.len()])[side] = cause.stages;
            }
        }
        let mut rows = Vec::from_iter(rows);
        let longest = |sides: &[_]| sides.iter().map(total).fold(0.0, f64::max);
        rows.sort_by(|a, b| longest(&b.1).total_cmp(&longest(&a.1)));
        if rows.len() > MOST_ROWS {
            let mut others = vec![BTreeMap::new(); sides.len()];
            for (side, stages) in
                rows.drain(MOST_ROWS - 1..).flat_map(|it| it.1.into_iter().enumerate())
            {
                stages
                    .into_iter()
                    .for_each(|(stage, it)| *others[side].entry(stage).or_default() += it);
            }
            rows.push((OTHERS.to_owned(), others));
        }
        let names = sides.iter().filter(|_| sides.len() > 1).map(|(name, _)| (*name).to_owned());
        Self { harm, names: names.collect(), rows, stages: BTreeSet::new() }
    }

    fn value(&self, side: usize, stages: &BTreeMap<Stage, f64>) -> String {
        let whole: f64 = self.rows.iter().map(|(_, sides)| total(&sides[side])).sum();
        match total(stages) {
            0.0 => "none seen".to_owned(),
            amount if self.names.is_empty() => {
                format!("{} ({})", self.harm.write(amount), rounded(amount / whole))
            }
            amount => self.harm.write(amount),
        }
    }
}

fn total(stages: &BTreeMap<Stage, f64>) -> f64 {
    stages.values().sum()
}

impl Plot for Bars {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        const GAP: i32 = 8;
        let bars = || self.rows.iter().flat_map(|(_, sides)| sides.iter().enumerate());
        let values = Vec::from_iter(bars().map(|(side, stages)| self.value(side, stages)));
        let (unit, heading, title) = match self.harm {
            Harm::Downtime => (Unit::Seconds, "Downtime", "Downtime per run"),
            Harm::BadRequests => (Unit::Share, "Bad requests", "Share of all requests"),
            Harm::LostRequests => (Unit::Share, "Lost traffic", "Share of all requests"),
        };
        canvas.band(6);
        canvas.paragraph(heading, Font { size: 14, ..Font::STRONG });
        let axis = Axis::linear(unit, bars().map(|(_, stages)| total(stages)).chain([0.0]));

        let mut plot = canvas.band(0);
        let mut place = |(_, sides): &(_, Vec<_>)| {
            (canvas.band(24), Vec::from_iter(sides.iter().map(|_| canvas.band(18))))
        };
        let places = Vec::from_iter(self.rows.iter().map(&mut place));
        plot.bottom = canvas.band(6).bottom;
        plot.left += if self.names.is_empty() { 4 } else { Font::NOTE.widest(&self.names) + GAP };
        plot.right -= Font::NOTE.widest(&values) + GAP;
        let ruler = Ruler::across(canvas, plot, axis, title);

        for ((label, sides), (heading, strips)) in self.rows.iter().zip(places) {
            let shown = Font::LABEL.shorten(label, heading.width());
            let right = heading.left + Font::LABEL.width(&shown) + 4;
            canvas.fill(Area { top: heading.top + 6, right, ..heading }, PAPER);
            canvas.text(&shown, (heading.left, heading.centre().1 + 3), Align::Left, Font::LABEL);
            for (side, (stages, strip)) in sides.iter().zip(strips).enumerate() {
                let (y, mut sum) = (strip.centre().1, 0.0);
                if let Some(name) = self.names.get(side) {
                    canvas.text(name, (strip.left, y), Align::Left, Font::NOTE);
                }
                for (stage, amount) in stages {
                    let [left, right] = [sum, sum + amount].map(|it| ruler.at(it));
                    let area = Area { left, right: right.max(left + 1), top: y - 7, bottom: y + 7 };
                    symbol(*stage).draw(canvas, area);
                    let amount_written = self.harm.write(*amount);
                    canvas.tip(area, format!("{label}, {}: {amount_written}", stage.name()));
                    sum += amount;
                }
                let at = (ruler.at(sum) + GAP, y);
                canvas.text(&self.value(side, stages), at, Align::Left, Font::NOTE);
            }
        }
        self.stages.iter().for_each(|stage| _ = legend.add(symbol(*stage), stage.name()));
    }
}

/// Waits are hatched, so that there are few colours to tell apart.
fn symbol(stage: Stage) -> Symbol {
    match stage {
        Stage::Waiting(_) | Stage::Paused | Stage::Rollback | Stage::Autoscaler => {
            Symbol::Hatched(palette::of_stage(stage))
        }
        _ => Symbol::Block(palette::of_stage(stage)),
    }
}
