//! A chart laid out in pixels, from the top down, before it becomes SVG or PNG.

use plotters::style::RGBColor;

use super::font::Font;
use crate::report::nodes::Wording;

pub(super) type Point = (i32, i32);

/// Between the edge of the picture and anything in it.
const MARGIN: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub(super) fn around((x, y): Point, reach: i32) -> Self {
        Self { left: x - reach, top: y - reach, right: x + reach, bottom: y + reach }
    }

    pub fn width(&self) -> i32 {
        self.right - self.left
    }

    pub fn height(&self) -> i32 {
        self.bottom - self.top
    }

    pub(super) fn centre(self) -> Point {
        (self.left.midpoint(self.right), self.top.midpoint(self.bottom))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
}

pub(super) enum Mark {
    Fill(Area, RGBColor),
    Line {
        ends: [Point; 2],
        colour: RGBColor,
        width: u32,
    },
    /// Each corner lies level with the next, or straight above or below it.
    Steps {
        corners: Vec<Point>,
        colour: RGBColor,
        width: u32,
    },
    Polygon(Vec<Point>, RGBColor),
    Disc {
        centre: Point,
        radius: u32,
        colour: RGBColor,
    },
    /// `at` is halfway up the capitals.
    Text {
        text: String,
        at: Point,
        align: Align,
        font: Font,
    },
}

/// What a page says when the reader points at a part of the chart.
pub(crate) struct Tip {
    pub area: Area,
    pub text: String,
}

pub(crate) struct Canvas {
    pub width: i32,
    /// Where the next band begins.
    cursor: i32,
    pub(super) marks: Vec<Mark>,
    pub tips: Vec<Tip>,
    /// All text goes through it.
    wording: Wording,
}

impl Canvas {
    pub(super) fn new(width: i32, wording: Wording) -> Self {
        Self { width, cursor: MARGIN, marks: Vec::new(), tips: Vec::new(), wording }
    }

    pub fn height(&self) -> i32 {
        self.cursor + MARGIN
    }

    pub(super) fn inner_width(&self) -> i32 {
        self.width - 2 * MARGIN
    }

    /// Takes the next strip of the picture, from margin to margin.
    pub(super) fn band(&mut self, height: i32) -> Area {
        let top = self.cursor;
        self.cursor += height;
        Area { left: MARGIN, top, right: self.width - MARGIN, bottom: self.cursor }
    }

    /// Takes a band for a plot, under the title of its upward axis.
    pub(super) fn panel(&mut self, title: &str, height: i32) -> Area {
        self.band(6);
        self.paragraph(title, Font::NOTE);
        self.band(10);
        self.band(height)
    }

    pub(super) fn paragraph(&mut self, text: &str, font: Font) {
        for line in font.wrap(&self.wording.of(text), self.inner_width()) {
            let band = self.band(font.line_height());
            self.text(&line, (band.left, band.centre().1), Align::Left, font);
        }
    }

    pub(super) fn text(&mut self, text: &str, at: Point, align: Align, font: Font) {
        self.marks.push(Mark::Text { text: self.wording.of(text), at, align, font });
    }

    pub(super) fn fill(&mut self, area: Area, colour: RGBColor) {
        self.marks.push(Mark::Fill(area, colour));
    }

    pub(super) fn line(&mut self, ends: [Point; 2], colour: RGBColor, width: u32) {
        self.marks.push(Mark::Line { ends, colour, width });
    }

    pub(super) fn steps(&mut self, mut corners: Vec<Point>, colour: RGBColor, width: u32) {
        corners.dedup();
        self.marks.push(Mark::Steps { corners, colour, width });
    }

    /// Like `steps`, but broken.
    pub(super) fn dashes(&mut self, points: &[Point], colour: RGBColor) {
        const DASH: i32 = 5;
        for pair in points.windows(2) {
            let [(x0, y0), (x1, y1)] = [pair[0].min(pair[1]), pair[0].max(pair[1])];
            let (across, down) = ((x1 - x0).signum(), (y1 - y0).signum());
            let length = (x1 - x0).max((y1 - y0).abs());
            for from in (0..length).step_by(2 * DASH as usize - 1) {
                let ends = [from, (from + DASH).min(length)];
                self.line(ends.map(|step| (x0 + across * step, y0 + down * step)), colour, 2);
            }
        }
    }

    pub(super) fn outline(&mut self, area: Area, colour: RGBColor, width: i32) {
        let Area { left, top, right, bottom } = area;
        self.fill(Area { bottom: top + width, ..area }, colour);
        self.fill(Area { top: bottom - width, ..area }, colour);
        self.fill(Area { right: left + width, ..area }, colour);
        self.fill(Area { left: right - width, ..area }, colour);
    }

    /// Slanted stripes, which set an area apart without relying on its colour.
    pub(super) fn hatch(&mut self, area: Area, colour: RGBColor) {
        let Area { left, top, right, bottom } = area;
        for foot in (left - area.height()..right).filter(|foot| foot.rem_euclid(7) == 0) {
            let (from, to) = (foot.max(left), (foot + bottom - top).min(right));
            if from < to {
                self.line([from, to].map(|x| (x, bottom - (x - foot))), colour, 1);
            }
        }
    }

    pub(super) fn polygon(&mut self, corners: impl Into<Vec<Point>>, colour: RGBColor) {
        self.marks.push(Mark::Polygon(corners.into(), colour));
    }

    pub(super) fn disc(&mut self, centre: Point, radius: u32, colour: RGBColor) {
        self.marks.push(Mark::Disc { centre, radius, colour });
    }

    pub(super) fn tip(&mut self, area: Area, text: String) {
        let text = Vec::from_iter(text.split('\n').map(|line| self.wording.of(line))).join("\n");
        self.tips.push(Tip { area, text });
    }
}
