//! A grid of two keys' values, the darker the more downtime.

use plotters::style::RGBColor;

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{self, BLUE, FAINT, INK, PALE_BLUE};
use super::ruler::Ruler;
use crate::report::sli::Sli;
use crate::report::words::percent;

/// The bar is there even in a cell that has no room for words.
const MISSED: &str = "the share of runs that miss the SLO; a full bar is 100%";

pub(super) struct Heat {
    pub sli: Sli,
    pub rows: Side,
    pub columns: Side,
    /// Row by row. A combination that is not valid has none.
    pub cells: Vec<Vec<Option<Cell>>>,
    /// The share of downtime that the SLO allows, and that in words.
    pub allowed: Option<(f64, String)>,
}

pub(super) struct Side {
    pub key: String,
    pub values: Vec<String>,
}

pub(super) struct Cell {
    pub down_share: f64,
    /// The most important first.
    pub lines: Vec<String>,
    /// The share of runs that miss the SLO.
    pub missed: f64,
    pub current: bool,
    /// At the top of the ranking.
    pub best: bool,
    /// Too few runs had downtime for an interval.
    pub uncertain: bool,
    pub tip: String,
}

impl Plot for Heat {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let shares = self.cells.iter().flatten().flatten().map(|cell| cell.down_share);
        let shares: Vec<_> = shares.filter(|&share| share > 0.0).collect();
        let scale = Axis::logarithmic(Unit::Unavailability, &shares);

        let room = Font::LABEL.widest(&self.rows.values).min(canvas.inner_width() / 4);
        let pitch = if self.cells.len() > 16 { 18 } else { 62 };
        let mut grid =
            canvas.panel(&format!("↓ {}", self.rows.key), pitch * self.cells.len() as i32);
        grid.left += room + 8;
        for (row, (label, cells)) in (0..).zip(self.rows.values.iter().zip(&self.cells)) {
            let strip = Area {
                top: grid.top + row * pitch,
                bottom: grid.top + (row + 1) * pitch - 1,
                ..grid
            };
            let label = Font::LABEL.shorten(label, room);
            canvas.text(&label, (grid.left - 8, strip.centre().1), Align::Right, Font::LABEL);
            for (column, cell) in cells.iter().enumerate() {
                draw_cell(
                    canvas,
                    legend,
                    self.column(strip, column),
                    cell.as_ref(),
                    scale,
                    self.sli,
                );
            }
        }
        self.draw_column_labels(canvas, grid);
        if !shares.is_empty() {
            self.draw_scale(canvas, legend, grid, scale);
        }
    }
}

impl Heat {
    fn column(&self, strip: Area, index: usize) -> Area {
        let edge = |index: usize| {
            strip.left + strip.width() * index as i32 / self.columns.values.len() as i32
        };
        Area { left: edge(index), right: edge(index + 1) - 1, ..strip }
    }

    /// Labels every column or, if they are narrow, every few.
    fn draw_column_labels(&self, canvas: &mut Canvas, grid: Area) {
        let strip = Area { left: grid.left, ..canvas.band(24) };
        let width = self.column(strip, 0).width().max(1);
        let stride = if width > 60 {
            1
        } else {
            (Font::LABEL.widest(&self.columns.values).min(90) + 6) / width + 1
        };
        for (index, label) in self.columns.values.iter().enumerate().step_by(stride as usize) {
            let (x, y) = self.column(strip, index).centre();
            let room = (stride * width - 6).min(2 * x.min(canvas.width - x) - 4);
            canvas.text(&Font::LABEL.shorten(label, room), (x, y), Align::Centre, Font::LABEL);
        }
        let band = Area { left: grid.left, ..canvas.band(18) };
        let key = Font::NOTE.shorten(&format!("{} →", self.columns.key), band.width());
        canvas.text(&key, band.centre(), Align::Centre, Font::NOTE);
    }

    fn draw_scale(&self, canvas: &mut Canvas, legend: &mut Legend, grid: Area, scale: Axis) {
        canvas.band(18);
        let bar = Area { left: grid.left, ..canvas.band(16) };
        let ruler =
            Ruler::across(canvas, bar, scale, self.sli.pick("Mean availability", "Good requests"));
        for left in (bar.left..bar.right).step_by(4) {
            let colour = palette::heat(scale.share(ruler.value_at(left + 2)));
            let right = (left + 5).min(bar.right);
            canvas.fill(Area { left, right, bottom: bar.bottom - 4, ..bar }, colour);
        }
        let on_scale = |(share, _): &&(f64, String)| (scale.low..=scale.high).contains(share);
        if let Some((share, meaning)) = self.allowed.as_ref().filter(on_scale) {
            legend.add(Symbol::Tick(INK), meaning);
            let x = ruler.at(*share);
            canvas.line([(x, bar.top - 5), (x, bar.bottom + 1)], INK, 2);
        }
    }
}

fn draw_cell(
    canvas: &mut Canvas,
    legend: &mut Legend,
    area: Area,
    cell: Option<&Cell>,
    scale: Axis,
    sli: Sli,
) {
    let Some(cell) = cell else {
        return legend.add(Symbol::Hatched(FAINT), "not a valid combination").draw(canvas, area);
    };
    let colour = if cell.down_share > 0.0 {
        palette::heat(scale.share(cell.down_share))
    } else {
        legend.add(Symbol::Block(PALE_BLUE), &format!("no {} seen", sli.noun()));
        PALE_BLUE
    };
    canvas.fill(area, colour);
    let ink = palette::legible_on(colour);
    if cell.uncertain && cell.down_share > 0.0 {
        legend.add(Symbol::Corner(INK), "too few runs affected for an interval");
        Symbol::Corner(ink).draw(canvas, area);
    }
    if cell.missed > 0.0 {
        let inset = if cell.current { 4 } else { 0 };
        let (left, bottom) = (area.left + inset, area.bottom - inset);
        let length = (cell.missed * f64::from(area.width() - 2 * inset)) as i32;
        let bar = Area { left, right: left + length.max(2), bottom, ..area };
        legend.add(Symbol::Underline, MISSED).draw(canvas, bar);
    }
    if cell.current {
        legend.add(Symbol::Outline(BLUE), "current").draw(canvas, area);
    }
    canvas.tip(area, cell.tip.clone());
    let mut free = area;
    if cell.best {
        legend.add(Symbol::Star(INK), "first rank");
        let inset = if cell.current { 12 } else { 9 };
        Symbol::Star(ink)
            .draw_at(canvas, (area.left + inset, area.top + inset.min(area.height() / 2)));
        // In a flat cell the words have to move over.
        free.left += if area.height() > 36 { 0 } else { inset + 5 };
    }
    draw_words(canvas, free, cell, ink);
}

/// As many lines as fit. Misses are the last to go, or the worst cells would look clean.
fn draw_words(canvas: &mut Canvas, area: Area, cell: &Cell, ink: RGBColor) {
    let roomy = area.width() > 150 && area.height() > 36;
    let fonts = if roomy { [Font::STRONG, Font::LABEL, Font::LABEL] } else { [Font::SMALL; 3] };
    let fits = |(line, font): &(String, Font)| font.width(line) + 6 <= area.width();
    let wordings = ["of runs miss the SLO", "miss the SLO", "miss"].into_iter();
    let mut misses = wordings.map(|words| (format!("{} {words}", percent(cell.missed)), fonts[2]));
    let stacked = [percent(cell.missed), "miss".to_owned()].map(|line| (line, Font::SMALL));
    let room = if area.height() > 36 { 3 } else { 1 };
    let misses = match misses.find(fits) {
        _ if cell.missed == 0.0 => Vec::new(),
        Some(line) => vec![line],
        None if room > 1 && stacked.iter().all(fits) => stacked.into(),
        None => return,
    };
    let others = cell.lines.iter().cloned().zip(fonts).take_while(fits);
    let lines = Vec::from_iter(others.take(room - misses.len()).chain(misses));
    let (x, y) = area.centre();
    for (index, (line, font)) in (0..).zip(&lines) {
        let y = y + 16 * index - 8 * (lines.len() as i32 - 1);
        canvas.text(line, (x, y), Align::Centre, font.coloured(ink));
    }
}
