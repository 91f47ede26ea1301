//! A grid of two keys' values, coloured by whether a cell keeps the SLO.

use plotters::style::RGBColor;

use super::Plot;
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{self, BLUE, FAINT, INK};
use crate::decide::DEFAULT_MAX_MISS;
use crate::decide::summary::Standing;
use crate::report::words::percent;

pub(super) struct Heat {
    pub rows: Side,
    pub columns: Side,
    /// Row by row. A combination that is not valid has none.
    pub cells: Vec<Vec<Option<Cell>>>,
}

pub(super) struct Side {
    pub key: String,
    pub values: Vec<String>,
}

pub(super) struct Cell {
    pub standing: Standing,
    /// The most important first.
    pub lines: Vec<String>,
    /// The share of runs that miss the SLO.
    pub missed: f64,
    pub current: bool,
    /// At the top of the ranking.
    pub best: bool,
    pub tip: String,
}

impl Plot for Heat {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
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
                draw_cell(canvas, legend, self.column(strip, column), cell.as_ref());
            }
        }
        self.draw_column_labels(canvas, grid);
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
}

fn draw_cell(canvas: &mut Canvas, legend: &mut Legend, area: Area, cell: Option<&Cell>) {
    let Some(cell) = cell else {
        return legend.add(Symbol::Hatched(FAINT), "not a valid combination").draw(canvas, area);
    };
    let (colour, limit) = (palette::of_standing(cell.standing), percent(DEFAULT_MAX_MISS));
    let meaning = match cell.standing {
        Standing::Below => format!("keeps the SLO: misses it in under {limit} of runs"),
        Standing::Unclear => format!("too near {limit} for these runs to tell"),
        Standing::Above => format!("misses the SLO in over {limit} of runs"),
    };
    legend.add(Symbol::Block(colour), &meaning).draw(canvas, area);
    let ink = palette::legible_on(colour);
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

/// As many lines as fit, the misses first.
fn draw_words(canvas: &mut Canvas, area: Area, cell: &Cell, ink: RGBColor) {
    let (share, room) = (percent(cell.missed), if area.height() > 36 { 3 } else { 1 });
    let is_roomy = area.width() > 150 && room > 1;
    let [strong, plain] = if is_roomy { [Font::STRONG, Font::LABEL] } else { [Font::SMALL; 2] };
    let fits = |(line, font): &(String, Font)| font.width(line) + 6 <= area.width();
    let mut misses =
        ["of runs miss", "miss"].map(|it| (format!("{share} {it}"), strong)).into_iter();
    let mut lines =
        misses.find(fits).map_or(vec![(share, plain), ("miss".to_owned(), plain)], |it| vec![it]);
    lines.extend(cell.lines.iter().map(|line| (line.clone(), plain)));
    let lines = Vec::from_iter(lines.into_iter().take_while(fits).take(room));
    let (x, y) = area.centre();
    for (index, (line, font)) in (0..).zip(&lines) {
        let y = y + 16 * index - 8 * (lines.len() as i32 - 1);
        canvas.text(line, (x, y), Align::Centre, font.coloured(ink));
    }
}
