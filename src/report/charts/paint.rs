//! Turns a canvas into SVG or PNG, through plotters.

use plotters::prelude::{
    BitMapBackend, Circle, Color, DrawingAreaErrorKind, DrawingBackend, IntoDrawingArea,
    PathElement, Polygon, Rectangle, SVGBackend,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::canvas::{Align, Canvas, Mark, Point};
use super::font::{Font, GLYPH_HEIGHT};
use super::palette::PAPER;

/// How a backend differs from the canvas. Each of the two sizes and places text in its own way.
struct Device {
    zoom: i32,
    /// The backend's font size for an em of one pixel.
    font_units: fn(Font) -> f64,
    /// How far below its anchor the backend puts the baseline, in ems.
    baseline: f64,
    /// Whether a line must be drawn piece by piece. The bitmap backend fills a thick line's
    /// outline, which cancels out where the line doubles back, as it does in every brief dip.
    in_pieces: bool,
}

const VECTOR: Device = Device { zoom: 1, font_units: |_| 1.24, baseline: 0.76, in_pieces: false };

/// Twice the size, for dense screens. Glyphs share a baseline only at an even font size.
const RASTER: Device = Device {
    zoom: 2,
    font_units: |font| 2.0 * (f64::from(font.size) * GLYPH_HEIGHT).round() / f64::from(font.size),
    baseline: GLYPH_HEIGHT / 2.0,
    in_pieces: true,
};

const HALF_A_CAPITAL: f64 = 0.36;

impl Canvas {
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        let backend = SVGBackend::with_string(&mut svg, VECTOR.size(self));
        VECTOR.paint(self, backend).expect("drawing into memory cannot fail");
        svg
    }

    pub(super) fn png(&self) -> Vec<u8> {
        let (width, height) = RASTER.size(self);
        let mut pixels = vec![0; 3 * width as usize * height as usize];
        let backend = BitMapBackend::with_buffer(&mut pixels, (width, height));
        RASTER.paint(self, backend).expect("drawing into memory cannot fail");

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let written = encoder.write_header().and_then(|mut image| image.write_image_data(&pixels));
        written.expect("the pixels fill the image");
        file
    }
}

impl Device {
    fn size(&self, canvas: &Canvas) -> (u32, u32) {
        ((canvas.width * self.zoom) as u32, (canvas.height() * self.zoom) as u32)
    }

    fn paint<B: DrawingBackend>(
        &self,
        canvas: &Canvas,
        backend: B,
    ) -> Result<(), DrawingAreaErrorKind<B::ErrorType>> {
        let zoom = self.zoom as u32;
        let place = |&(x, y): &Point| (x * self.zoom, y * self.zoom);
        let path = |points: &[Point]| points.iter().map(place).collect::<Vec<_>>();
        let sheet = backend.into_drawing_area();
        sheet.fill(&PAPER)?;
        for mark in &canvas.marks {
            match mark {
                Mark::Fill(area, colour) => {
                    let corners = [(area.left, area.top), (area.right, area.bottom)];
                    sheet.draw(&Rectangle::new(corners.each_ref().map(place), colour.filled()))
                }
                Mark::Line { ends, colour, width } => {
                    sheet.draw(&PathElement::new(path(ends), colour.stroke_width(width * zoom)))
                }
                Mark::Steps { corners, colour, width } if self.in_pieces => {
                    let reach = (width * zoom / 2) as i32;
                    path(corners).windows(2).try_for_each(|pair| {
                        let (from, to) = (pair[0].min(pair[1]), pair[0].max(pair[1]));
                        let piece =
                            [(from.0 - reach, from.1 - reach), (to.0 + reach, to.1 + reach)];
                        sheet.draw(&Rectangle::new(piece, colour.filled()))
                    })
                }
                Mark::Steps { corners, colour, width } => {
                    sheet.draw(&PathElement::new(path(corners), colour.stroke_width(width * zoom)))
                }
                Mark::Polygon(corners, colour) => sheet.draw(&Polygon::new(path(corners), colour)),
                Mark::Disc { centre, radius, colour } => {
                    sheet.draw(&Circle::new(place(centre), radius * zoom, colour.filled()))
                }
                Mark::Text { text, at, align, font } => {
                    let style = font.described((self.font_units)(*font)).color(&font.colour);
                    let (x, y) = place(at);
                    let rise = f64::from(font.size * self.zoom) * (self.baseline - HALF_A_CAPITAL);
                    sheet.draw_text(text, &style.pos(anchor(*align)), (x, y - rise.round() as i32))
                }
            }?;
        }
        sheet.present()
    }
}

fn anchor(align: Align) -> Pos {
    let across = match align {
        Align::Left => HPos::Left,
        Align::Centre => HPos::Center,
        Align::Right => HPos::Right,
    };
    Pos::new(across, VPos::Top)
}
