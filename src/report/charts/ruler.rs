//! An axis laid along the edge of a plot, with its grid and labels.

use super::axis::{Axis, Tick, Unit};
use super::canvas::{Align, Area, Canvas};
use super::font::Font;
use super::palette::{FAINT, GRID, WASH};

/// The room at the end of a logarithmic axis that stands for zero.
const ZERO_ACROSS: i32 = 66;
const ZERO_UPWARD: i32 = 30;
const ZERO_LABEL: &str = "none seen";

pub(super) struct Ruler {
    axis: Axis,
    /// The pixels of the axis's low and high ends, and of a zero that stands apart.
    low: i32,
    high: i32,
    zero: Option<i32>,
}

impl Ruler {
    fn new(axis: Axis, from: i32, to: i32, zero_room: i32) -> Self {
        let room = if axis.zero_apart { zero_room * (to - from).signum() } else { 0 };
        Self { axis, low: from + room, high: to, zero: axis.zero_apart.then_some(from + room / 2) }
    }

    /// Draws nothing, for what must lie under the grid.
    pub fn along(plot: Area, axis: Axis) -> Self {
        match axis.unit {
            // Availability rises to the right, as downtime falls.
            Unit::Unavailability => Self::new(axis, plot.right, plot.left, ZERO_ACROSS),
            _ => Self::new(axis, plot.left, plot.right, ZERO_ACROSS),
        }
    }

    /// Draws the grid in `plot`, and takes the next band for the labels and the title.
    pub fn across(canvas: &mut Canvas, plot: Area, axis: Axis, title: &str) -> Self {
        let ruler = Self::grid_across(canvas, plot, axis);
        canvas.line([(plot.left, plot.bottom), (plot.right, plot.bottom)], FAINT, 1);
        // Low enough to clear the label at the foot of an upward axis.
        let y = canvas.band(26).top + 16;
        for (x, label) in ruler.labels_across(canvas) {
            canvas.text(&label, (x, y), Align::Centre, Font::LABEL);
        }
        for line in Font::NOTE.wrap(title, canvas.inner_width()) {
            let y = canvas.band(Font::NOTE.line_height()).centre().1;
            let x = inside(canvas, plot.centre().0, &line);
            canvas.text(&line, (x, y), Align::Centre, Font::NOTE);
        }
        ruler
    }

    /// The grid alone, for a plot that shares its labels with one below.
    pub fn grid_across(canvas: &mut Canvas, plot: Area, axis: Axis) -> Self {
        let ruler = Self::along(plot, axis);
        if let Some(x) = ruler.zero {
            let reach = ZERO_ACROSS / 2 - 5;
            canvas.fill(Area { left: x - reach, right: x + reach, ..plot }, WASH);
        }
        for (value, _) in ruler.ticks_across(canvas) {
            let x = ruler.at(value);
            canvas.line([(x, plot.top), (x, plot.bottom)], GRID, 1);
        }
        ruler
    }

    /// The room that `upward` needs to the left of its plot.
    pub fn label_room(axis: Axis, height: i32) -> i32 {
        let ticks = ticks_upward(axis, height);
        let zero = if axis.zero_apart { Font::LABEL.width(ZERO_LABEL) } else { 0 };
        Font::LABEL.widest(ticks.iter().map(|(_, label)| label)).max(zero) + 8
    }

    pub fn upward(canvas: &mut Canvas, plot: Area, axis: Axis) -> Self {
        let ruler = Self::new(axis, plot.bottom, plot.top, ZERO_UPWARD);
        if let Some(y) = ruler.zero {
            let reach = ZERO_UPWARD / 2 - 4;
            canvas.fill(Area { top: y - reach, bottom: y + reach, ..plot }, WASH);
            canvas.text(ZERO_LABEL, (plot.left - 7, y), Align::Right, Font::LABEL);
        }
        for (value, label) in ticks_upward(axis, plot.height()) {
            let y = ruler.at(value);
            canvas.line([(plot.left, y), (plot.right, y)], GRID, 1);
            canvas.text(&label, (plot.left - 7, y), Align::Right, Font::LABEL);
        }
        ruler
    }

    pub fn at(&self, value: f64) -> i32 {
        self.zero.filter(|_| value <= 0.0).unwrap_or_else(|| self.exactly_at(value).round() as i32)
    }

    pub fn exactly_at(&self, value: f64) -> f64 {
        f64::from(self.low) + f64::from(self.high - self.low) * self.axis.share(value)
    }

    pub fn value_at(&self, pixel: i32) -> f64 {
        self.axis.value(f64::from(pixel - self.low) / f64::from(self.high - self.low))
    }

    /// As many ticks as have room for their labels.
    fn ticks_across(&self, canvas: &Canvas) -> Vec<Tick> {
        let spaced = |ticks: &Vec<Tick>| {
            let place = |(value, label): &Tick| inside(canvas, self.at(*value), label);
            ticks
                .windows(2)
                .all(|pair| apart(pair[0].1.as_str(), place(&pair[0]), &pair[1].1, place(&pair[1])))
        };
        (1..=10).rev().map(|most| self.axis.ticks(most)).find(spaced).unwrap_or_default()
    }

    fn labels_across(&self, canvas: &Canvas) -> Vec<(i32, String)> {
        let place = |(value, label): Tick| (inside(canvas, self.at(value), &label), label);
        let mut labels: Vec<_> = self.ticks_across(canvas).into_iter().map(place).collect();
        if let Some(zero) = self.zero {
            labels.retain(|(x, label)| apart(label, *x, ZERO_LABEL, zero));
            labels.push((zero, ZERO_LABEL.to_owned()));
        }
        labels
    }
}

fn ticks_upward(axis: Axis, height: i32) -> Vec<Tick> {
    axis.ticks((height / 32).clamp(5, 8) as usize)
}

fn apart(label: &str, x: i32, other: &str, other_x: i32) -> bool {
    (x - other_x).abs() >= (Font::LABEL.width(label) + Font::LABEL.width(other)) / 2 + 10
}

/// The nearest place to `x` at which a centred label is not cut off.
fn inside(canvas: &Canvas, x: i32, label: &str) -> i32 {
    let reach = Font::LABEL.width(label) / 2 + 3;
    x.min(canvas.width - reach).max(reach)
}
