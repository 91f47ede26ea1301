//! What it costs to keep each of several targets.

use super::Chart;
use super::axis::{Axis, Unit};
use super::intervals::{Intervals, Point, Row};
use super::palette::{BLUE, VERMILION};
use crate::report::words::number;
use crate::stats::Estimate;

pub(crate) struct Price {
    pub label: String,
    pub cost: Estimate,
    /// In a few words.
    pub design: String,
    pub is_kept: bool,
}

pub(crate) fn prices(
    title: &str,
    subtitle: &str,
    prices: &[Price],
    now: f64,
    is_money: bool,
) -> Chart {
    let row = |Price { label, cost, design, is_kept }: &Price| {
        let (colour, meaning, remark) = match is_kept {
            true => (BLUE, "the cheapest design that keeps the target", ""),
            false => (VERMILION, "the nearest design; none was shown to keep it", "; not kept"),
        };
        let value = format!("{}: {design}{remark}", number(cost.mean));
        let point = Some(Point { estimate: *cost, colour, meaning });
        Row {
            label: label.clone(),
            tip: format!("{label}, {value}"),
            value,
            point,
            ..Row::default()
        }
    };
    let rows: Vec<_> = prices.iter().map(row).collect();
    Chart::new("targets", title, subtitle).plot(Intervals {
        axis: Axis::linear(Unit::Number, rows.iter().flat_map(Row::extent).chain([0.0, now])),
        rows,
        title: if is_money { "Cost per run" } else { "VM-hours per run" },
        reference: Some((now, "the group as it is".to_owned())),
        tolerance: None,
    })
}
