//! In how many runs a change took downtime away or added to it, and how much.

use std::collections::BTreeMap;

use super::Plot;
use super::axis::{Axis, Unit};
use super::canvas::{Area, Canvas};
use super::font::Font;
use super::legend::{Legend, Symbol};
use super::palette::{BLUE, INK, VERMILION};
use super::ruler::Ruler;
use crate::report::sli::Sli;
use crate::report::words;

pub(super) struct Histogram {
    pub sli: Sli,
    /// One for each run that differed.
    pub differences: Vec<f64>,
}

impl Plot for Histogram {
    fn draw(&self, canvas: &mut Canvas, legend: &mut Legend) {
        let runs = self.differences.len() as u64;
        let mut plot =
            canvas.panel(&format!("Runs that differed ({} in all)", words::count(runs)), 170);
        plot.left += Font::LABEL.width(&words::count(runs)) + 10;
        let axis =
            Axis::linear(Unit::of_change(self.sli), self.differences.iter().copied().chain([0.0]));
        let across = Ruler::across(
            canvas,
            plot,
            axis,
            &format!("Change in the {} of one run", self.sli.noun()),
        );
        let width = (plot.width() / 50).max(8);
        let counts = self.counts(&across, width);
        let tallest = counts.values().max().map_or(1.0, |&count| count as f64);
        let upward = Ruler::upward(canvas, plot, Axis::linear(Unit::Count, [0.0, tallest]));

        let zero = across.at(0.0);
        for (bin, count) in counts {
            let [left, right] =
                [bin, bin + 1].map(|edge| (zero + edge * width).clamp(plot.left, plot.right));
            // A single run among thousands must still show.
            let top = upward.at(count as f64).min(plot.bottom - 3);
            let symbol = match bin {
                ..0 => legend.add(Symbol::Block(BLUE), &format!("runs with {}", self.sli.less())),
                0.. => legend
                    .add(Symbol::Block(VERMILION), &format!("runs with more {}", self.sli.noun())),
            };
            symbol.draw(canvas, Area { left: left + 1, right: right.max(left + 3), top, ..plot });
            let [from, to] =
                [left, right].map(|x| words::signed(across.value_at(x), self.sli.writer()));
            let tip = format!("{}: {from} to {to}", words::counted(count, "run"));
            canvas.tip(Area { left, right, ..plot }, tip);
        }
        canvas.dashes(&[(zero, plot.top), (zero, plot.bottom)], INK);
    }
}

impl Histogram {
    /// Bars are counted from zero, so that none holds both gains and losses.
    fn counts(&self, across: &Ruler, width: i32) -> BTreeMap<i32, u64> {
        let zero = across.exactly_at(0.0);
        let mut counts = BTreeMap::new();
        for &difference in &self.differences {
            let bin = (across.exactly_at(difference) - zero) / f64::from(width);
            *counts.entry(bin.floor() as i32).or_default() += 1;
        }
        counts
    }
}
