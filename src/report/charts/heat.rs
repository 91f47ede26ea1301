//! A grid of two keys' values, the darker the more downtime.

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{self, BLUE, FAINT, PALE_BLUE};
use super::ruler::Ruler;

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
    pub down_share: f64,
    /// The most important first.
    pub lines: Vec<String>,
    pub current: bool,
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
        let pitch = if self.cells.len() > 16 { 18 } else { 46 };
        let mut grid = canvas.panel(&self.rows.key, pitch * self.cells.len() as i32);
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
                draw_cell(canvas, legend, self.column(strip, column), cell.as_ref(), scale);
            }
        }
        self.draw_column_labels(canvas, grid);
        if !shares.is_empty() {
            draw_scale(canvas, grid, scale);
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
        let key = Font::NOTE.shorten(&self.columns.key, band.width());
        canvas.text(&key, band.centre(), Align::Centre, Font::NOTE);
    }
}

fn draw_cell(
    canvas: &mut Canvas,
    legend: &mut Legend,
    area: Area,
    cell: Option<&Cell>,
    scale: Axis,
) {
    let Some(cell) = cell else {
        return legend.add(Symbol::Hatched(FAINT), "not a valid combination").draw(canvas, area);
    };
    let colour = if cell.down_share > 0.0 {
        palette::heat(scale.share(cell.down_share))
    } else {
        legend.add(Symbol::Block(PALE_BLUE), "no downtime seen");
        PALE_BLUE
    };
    canvas.fill(area, colour);
    let ink = palette::legible_on(colour);
    if cell.uncertain && cell.down_share > 0.0 {
        legend.add(Symbol::Corner(palette::INK), "too few runs affected for an interval");
        Symbol::Corner(ink).draw(canvas, area);
    }
    if cell.current {
        legend.add(Symbol::Outline(BLUE), "current").draw(canvas, area);
    }
    let fonts = if area.width() > 110 { [Font::STRONG, Font::LABEL] } else { [Font::SMALL; 2] };
    let lines = cell.lines.iter().zip(fonts).take(if area.height() > 36 { 2 } else { 1 });
    let lines: Vec<_> =
        lines.take_while(|(line, font)| font.width(line) + 6 <= area.width()).collect();
    let (x, y) = area.centre();
    for (index, (line, font)) in (0..).zip(&lines) {
        let y = y + 16 * index - 8 * (lines.len() as i32 - 1);
        canvas.text(line, (x, y), Align::Centre, font.coloured(ink));
    }
    canvas.tip(area, cell.tip.clone());
}

fn draw_scale(canvas: &mut Canvas, grid: Area, scale: Axis) {
    canvas.band(14);
    let bar = Area { left: grid.left, right: grid.right.min(grid.left + 460), ..canvas.band(16) };
    let ruler = Ruler::across(canvas, bar, scale, "Mean availability");
    for left in (bar.left..bar.right).step_by(4) {
        let colour = palette::heat(scale.share(ruler.value_at(left + 2)));
        canvas.fill(
            Area { left, right: (left + 5).min(bar.right), bottom: bar.bottom - 4, ..bar },
            colour,
        );
    }
}
