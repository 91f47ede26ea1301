//! Layout on awkward data. The charts of runs and sweeps are tested through the program.

use super::canvas::{Align, Area, Mark};
use super::*;
use crate::report::sli::Sli;
use crate::stats::{Estimate, Interval};

const LONG: &str = "проверка_состояния.порог_неработоспособности=5 max_unavailable=100 \
                    max_expansion=100 max_creating=100 <b>&\u{1b}";

fn estimate(mean: f64, margin: Option<f64>) -> Estimate {
    let interval = margin.map(|margin| Interval { low: mean - margin, high: mean + margin });
    Estimate { mean, interval, nonzero_runs: if mean == 0.0 { 0 } else { 50 }, rough: mean > 100.0 }
}

fn difference(label: &str, mean: f64, margin: Option<f64>) -> Difference {
    Difference { label: label.to_owned(), seconds: estimate(mean, margin) }
}

fn input(name: &str, ends: [(&str, f64); 2]) -> Input {
    let end = |(label, mean)| End {
        difference: difference(label, mean, Some(25.0)),
        failure: (mean > 0.0).then_some("another is better"),
    };
    Input { name: name.to_owned(), ends: ends.map(end).into() }
}

fn candidates(count: u32, scale: f64) -> Vec<Candidate> {
    let candidate = |n: u32| Candidate {
        label: if n == 7 { LONG.to_owned() } else { format!("max_unavailable={n}") },
        price: 8_640.0 + f64::from(n * n % 37) * scale / 100.0,
        harm: estimate(scale * f64::from(n % 11).powi(2) / 9.0, Some(scale * 0.3)),
        acceptable: n % 11 < 5,
        recommended: n == 2 % count,
        current: n == 7 % count,
    };
    (0..count).map(candidate).collect()
}

fn awkward_charts() -> Vec<Chart> {
    let runs: Vec<_> = (0..900).map(|run| f64::from(run % 97 - 70) * f64::from(run % 5)).collect();
    let inputs = [
        input("timings.boot", [("10s", -40.0), ("10m", -420.0)]),
        input(LONG, [("3d", 130.0), ("300d", -2.0)]),
    ];
    let requests = Sli::BadRequests { duration_s: 2_592_000.0 };
    vec![
        differences(requests, "", &[difference("size=7", -44.0, Some(9.0))], &runs, 10.0),
        sensitivity(requests, "", &difference("as given", -95.0, Some(20.0)), &inputs, 10.0),
        trade_off(requests, "", Against::RolloutTime, candidates(50, 1e-4), ""),
        differences(
            Sli::Downtime,
            "shop",
            &[difference("max_unavailable=3", -44.0, Some(9.0))],
            &runs,
            10.0,
        ),
        differences(
            Sli::Downtime,
            LONG,
            &[difference(LONG, 2_592_000.0, None)],
            &[2_592_000.0],
            10.0,
        ),
        differences(Sli::Downtime, "", &[difference("", 0.0, None)], &[0.0; 50], 0.0),
        sensitivity(
            Sli::Downtime,
            "shop",
            &difference("as given", -95.0, Some(20.0)),
            &inputs,
            10.0,
        ),
        trade_off(Sli::Downtime, "shop", Against::Cost("VM-hours"), candidates(50, 100.0), LONG),
        trade_off(Sli::Downtime, "shop", Against::Cost("Cost"), candidates(1, 0.0), ""),
    ]
}

fn text_boxes(canvas: &Canvas) -> Vec<(&str, Area)> {
    let boxes = canvas.marks.iter().filter_map(|mark| {
        let Mark::Text { text, at: (x, y), align, font } = mark else { return None };
        let width = font.width(text);
        let left = match align {
            Align::Left => *x,
            Align::Centre => x - width / 2,
            Align::Right => x - width,
        };
        let (top, bottom) = (y - font.size / 2, y + font.size / 2);
        Some((text.as_str(), Area { left, top, right: left + width, bottom }))
    });
    boxes.collect()
}

#[test]
fn no_text_is_cut_off_or_covers_other_text() {
    for (chart, width) in
        awkward_charts().iter().flat_map(|chart| [(chart, 390), (chart, FULL_WIDTH)])
    {
        let canvas = chart.lay_out(width);
        let boxes = text_boxes(&canvas);
        assert!(boxes.len() > 5);
        for (index, (text, a)) in boxes.iter().enumerate() {
            assert!(
                a.left >= 0 && a.right <= width && a.bottom <= canvas.height(),
                "{text} at {width}"
            );
            for (other, b) in &boxes[..index] {
                let apart = a.right <= b.left
                    || b.right <= a.left
                    || a.bottom <= b.top
                    || b.bottom <= a.top;
                assert!(apart, "{text} covers {other} at {width}");
            }
        }
    }
}

#[test]
fn the_input_that_matters_most_comes_first_and_only_a_failing_end_says_so() {
    let inputs = [
        input("noise", [("5s", -90.0), ("1m", -99.0)]),
        input("stop", [("5s", -60.0), ("1m", -130.0)]),
        input("boot", [("10s", -40.0), ("10m", 130.0)]),
    ];
    let svg = sensitivity(Sli::Downtime, "", &difference("as given", -95.0, None), &inputs, 10.0)
        .lay_out(FULL_WIDTH)
        .svg();
    assert!(svg.contains("\n+2m 10s; another is better\n") && svg.contains("\n-40s\n"), "{svg}");
    assert!(svg.find("\nboot\n").unwrap() < svg.find("\nstop\n").unwrap());
    assert!(!svg.contains("noise"));
    assert!(svg.contains("too few runs affected for an interval"));
}

#[test]
fn the_trade_off_names_its_frontier_and_says_how_little_the_costs_differ() {
    let candidate = |label: &str, price, downtime| Candidate {
        label: label.to_owned(),
        price,
        harm: estimate(downtime, None),
        acceptable: true,
        recommended: false,
        current: false,
    };
    let all = [
        candidate("safe", 1_001.0, 9.0),
        candidate("cheap", 1_000.0, 90.0),
        candidate("worse", 1_000.5, 99.0),
    ];
    let svg = trade_off(Sli::Downtime, "", Against::Cost("Cost"), all.into(), "")
        .lay_out(FULL_WIDTH)
        .svg();
    assert!(
        svg.contains("unbeaten: cheap") && svg.contains("unbeaten: safe") && !svg.contains("worse")
    );
    assert!(svg.contains("costs 0.1% more than the cheapest"));
}

#[test]
fn a_name_that_is_too_long_keeps_both_its_ends() {
    let short = Font::LABEL.shorten("health_check.unhealthy_threshold=5", 120);
    assert!(short.starts_with("health") && short.contains('…') && short.ends_with("=5"), "{short}");
    assert!(Font::LABEL.width(&short) <= 120);
}
