//! Charts. Each lays itself out for the width that it is given, and plotters paints it.

mod axis;

mod backtest;
mod canvas;
mod causes;
mod decision;
mod font;
mod groups;
mod guesses;
mod heat;
mod histogram;
mod intervals;
mod lanes;
mod legend;
mod levels;
mod measure;

mod paint;
mod palette;
mod prices;
mod replay;
mod ruler;
mod scatter;
mod spread;
mod sweep;
#[cfg(test)]
mod tests;

pub(crate) use backtest::log_beside_model;
pub(crate) use canvas::Canvas;
pub(crate) use causes::causes;
pub(crate) use decision::{Difference, End, Input, differences, sensitivity};
pub(crate) use groups::groups;
pub(crate) use guesses::guesses;
pub(crate) use prices::{Price, prices};
pub(crate) use replay::of_recording;
pub(crate) use scatter::{Against, Candidate, trade_off};
pub(crate) use spread::{downtime_spread, extent_of};
pub(crate) use sweep::of_sweep;

use font::Font;
use legend::Legend;

use super::nodes::Wording;

/// Of a chart in a file, and of one on a laptop or on paper.
pub(crate) const FULL_WIDTH: i32 = 880;

pub(crate) struct Chart {
    /// Of its file, without the extension. Letters, digits, `-` and `_` only.
    name: String,
    pub title: String,
    /// What was simulated.
    subtitle: String,
    pub wording: Wording,
    plots: Vec<Box<dyn Plot>>,
    /// What a reader must know in order not to be misled.
    notes: Vec<String>,
}

/// A part of a chart. It takes the bands that it needs, and names the symbols that it uses.
trait Plot {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend);
}

/// Text that must be read before the plots.
impl Plot for String {
    fn draw(&self, canvas: &mut Canvas, _: &mut Legend) {
        canvas.paragraph(self, Font::LABEL);
    }
}

impl Chart {
    fn new(name: &str, title: &str, subtitle: &str) -> Self {
        let (name, title, subtitle) = (name.to_owned(), title.to_owned(), subtitle.to_owned());
        Self {
            name,
            title,
            subtitle,
            wording: Wording::default(),
            plots: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn plot(mut self, plot: impl Plot + 'static) -> Self {
        self.plots.push(Box::new(plot));
        self
    }

    fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// The name and the bytes of the chart's file.
    pub fn file(&self, png: bool) -> (String, Vec<u8>) {
        let canvas = self.lay_out(FULL_WIDTH);
        let (extension, bytes) =
            if png { ("png", canvas.png()) } else { ("svg", canvas.svg().into()) };
        (format!("{}.{extension}", self.name), bytes)
    }

    pub fn lay_out(&self, width: i32) -> Canvas {
        let mut canvas = Canvas::new(width, self.wording.clone());
        canvas.paragraph(&self.title, Font::TITLE);
        canvas.paragraph(&self.subtitle, Font::NOTE);
        let mut legend = Legend::default();
        for plot in &self.plots {
            canvas.band(8);
            plot.draw(&mut canvas, &mut legend);
        }
        legend.draw(&mut canvas);
        for note in &self.notes {
            canvas.band(6);
            canvas.paragraph(note, Font::NOTE);
        }
        canvas
    }
}
