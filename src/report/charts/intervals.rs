//! A row for each estimate: its name, its mean with its interval, and its value in words.

use plotters::style::RGBColor;

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, FAINT, INK, PALE_BLUE, PAPER, WASH};
use super::ruler::Ruler;
use crate::report::phrases::shown_interval;
use crate::stats::{Estimate, Interval, Proportion};

const LINE: i32 = 26;
const GAP: i32 = 12;

pub(super) struct Intervals {
    pub rows: Vec<Row>,
    pub axis: Axis,
    pub title: &'static str,
    /// A value to judge the rows by, and what it is.
    pub reference: Option<(f64, String)>,
    /// How far either side of zero a value is too small to matter, and that in words.
    pub tolerance: Option<(f64, String)>,
}

#[derive(Default)]
pub(super) struct Row {
    /// Stands on a line of its own above the row.
    pub heading: Option<String>,
    pub label: String,
    pub strong: bool,
    pub point: Option<Point>,
    /// Values to compare the point with, and what they are.
    pub others: Option<(Vec<f64>, &'static str)>,
    pub value: String,
    pub tip: String,
}

pub(super) struct Point {
    pub estimate: Estimate,
    pub colour: RGBColor,
    /// Of the colour.
    pub meaning: &'static str,
}

impl Point {
    pub fn of_share(runs: Proportion, meaning: &'static str) -> Option<Self> {
        let interval = Some(shown_interval(runs));
        let estimate =
            Estimate { mean: runs.share, interval, nonzero_runs: runs.count, rough: false };
        Some(Self { estimate, colour: BLUE, meaning })
    }
}

/// Where the parts of a row go.
struct Places {
    heading: Vec<(String, Area)>,
    words: Area,
    point: Area,
}

impl Plot for Intervals {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let label_room = Font::STRONG.widest(self.rows.iter().map(|row| &row.label)) + GAP;
        let value_room = Font::STRONG.widest(self.rows.iter().map(|row| &row.value)) + GAP;
        let stacked = canvas.inner_width() - label_room - value_room < canvas.inner_width() / 2;

        let mut plot = canvas.band(if stacked { 0 } else { 4 });
        let places: Vec<_> = self.rows.iter().map(|row| row.place(canvas, stacked)).collect();
        plot.bottom = canvas.band(4).bottom;
        if !stacked {
            plot = Area { left: plot.left + label_room, right: plot.right - value_room, ..plot };
        }
        let ruler = Ruler::across(canvas, plot, self.axis, self.title);
        for (row, places) in self.rows.iter().zip(&places) {
            self.draw_references(canvas, &ruler, places.point);
            row.draw_words(canvas, places, plot, stacked);
            row.draw_point(canvas, legend, &ruler, places.point.centre().1);
            canvas.tip(Area { top: places.words.top, ..places.point }, row.tip.clone());
        }
        if let Some((_, meaning)) = &self.reference {
            legend.add(Symbol::Dashes(INK), meaning);
        }
        if let Some((_, meaning)) = &self.tolerance {
            legend.add(Symbol::Block(PALE_BLUE), meaning);
        }
    }
}

impl Intervals {
    /// Of shares of runs that miss the SLO.
    pub fn of_misses(rows: Vec<Row>, reference: Option<(f64, String)>) -> Self {
        let axis = Axis::linear(Unit::Share, rows.iter().flat_map(Row::extent).chain([0.0]));
        Self { axis, rows, title: "Runs that miss the SLO", reference, tolerance: None }
    }

    /// Row by row, so that they never cross a row's words.
    fn draw_references(&self, canvas: &mut Canvas, ruler: &Ruler, row: Area) {
        if let Some((tolerance, _)) = self.tolerance {
            canvas.fill(
                Area { left: ruler.at(-tolerance), right: ruler.at(tolerance), ..row },
                PALE_BLUE,
            );
        }
        if let Some((value, _)) = self.reference {
            let x = ruler.at(value);
            canvas.dashes(&[(x, row.top + 1), (x, row.bottom - 1)], INK);
        }
    }
}

impl Row {
    /// Every value that the axis must reach.
    pub fn extent(&self) -> impl Iterator<Item = f64> {
        let others = self.others.iter().flat_map(|(values, _)| values.iter().copied());
        self.point.iter().flat_map(|point| reach(point.estimate)).chain(others)
    }

    fn place(&self, canvas: &mut Canvas, stacked: bool) -> Places {
        let heading = self.heading.as_deref().unwrap_or_default();
        let lines = Font::STRONG.wrap(heading, canvas.inner_width());
        let heading = lines.into_iter().map(|line| (line, canvas.band(LINE - 2))).collect();
        let words = canvas.band(if stacked { LINE - 6 } else { LINE });
        Places { heading, words, point: if stacked { canvas.band(LINE) } else { words } }
    }

    fn draw_words(&self, canvas: &mut Canvas, places: &Places, plot: Area, stacked: bool) {
        for (line, area) in &places.heading {
            canvas.fill(*area, WASH);
            canvas.text(line, (area.left, area.centre().1), Align::Left, Font::STRONG);
        }
        let font = if self.strong { Font::STRONG } else { Font::LABEL };
        let (words, y) = (places.words, places.words.centre().1);
        if stacked {
            canvas.fill(words, PAPER);
            canvas.line([(words.left, words.top), (words.right, words.top)], FAINT, 1);
            let value = font.shorten(&self.value, words.width() * 2 / 3);
            let label = font.shorten(&self.label, words.width() - font.width(&value) - GAP);
            canvas.text(&label, (words.left, y), Align::Left, font);
            canvas.text(&value, (words.right, y), Align::Right, font);
        } else {
            canvas.text(&self.label, (plot.left - GAP, y), Align::Right, font);
            canvas.text(&self.value, (plot.right + GAP, y), Align::Left, font);
        }
    }

    fn draw_point(&self, canvas: &mut Canvas, legend: &mut Legend, ruler: &Ruler, y: i32) {
        if let Some((others, meaning)) = &self.others {
            let mut places: Vec<_> = others.iter().map(|&value| ruler.at(value)).collect();
            places.sort_unstable();
            places.dedup();
            for x in places {
                legend.add(Symbol::Tick(FAINT), meaning).draw_at(canvas, (x, y));
            }
        }
        let Some(Point { estimate, colour, meaning }) = self.point else { return };
        let symbol = if let Some(Interval { low, high }) = estimate.interval {
            let ends = [low, high].map(|end| ruler.at(end));
            canvas.line(ends.map(|x| (x, y)), colour, 2);
            for x in ends {
                canvas.line([(x, y - 4), (x, y + 4)], colour, 2);
            }
            let quality = if estimate.rough {
                "a rough interval: a few runs dominate"
            } else {
                "its interval"
            };
            let symbol = if estimate.rough { Symbol::Square(colour) } else { Symbol::Dot(colour) };
            legend.add(symbol, &format!("{meaning}, with {quality}"))
        } else {
            legend.add(
                Symbol::Ring(colour),
                &format!("{meaning}; too few runs affected for an interval"),
            )
        };
        symbol.draw_at(canvas, (ruler.at(estimate.mean), y));
    }
}

pub(super) fn reach(estimate: Estimate) -> [f64; 3] {
    let Estimate { mean, interval, .. } = estimate;
    interval.map_or([mean; 3], |Interval { low, high }| [low, mean, high])
}
