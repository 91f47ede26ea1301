//! Works a run's row of `runs.csv` out again from its trace.

use super::group::Group;
use super::rules::Rules;
use crate::proof::harness::status::*;
use crate::proof::harness::{Figures, HOUR, SECOND, Scenario, Trace};

/// The columns that differ, each with both values.
pub fn disagreements(scenario: &Scenario, trace: &Trace, figures: &Figures) -> Vec<String> {
    let differs = |(column, traced): &(&str, f64)| (figures[column] - traced).abs() > 1e-4;
    let tell = |(column, traced)| format!("{column} is {}, traced as {traced}", figures[column]);
    columns(scenario, trace).into_iter().filter(differs).map(tell).collect()
}

/// The group for a positive time.
#[derive(Default)]
struct Span {
    length: f64,
    serving: f64,
    target: f64,
    slo_size: f64,
    powered: f64,
}

fn columns(scenario: &Scenario, trace: &Trace) -> Vec<(&'static str, f64)> {
    let rules = Rules::of(scenario);
    let mut group = Group::new(&rules);
    let (mut spans, mut peak) = (Vec::new(), 0);
    // A group that begins empty has no row at time 0.
    let first = trace.0.first().map_or(rules.duration, |row| row.time);
    spans.extend((first > 0).then(|| Span { length: first as f64, ..Span::default() }));
    for (index, row) in trace.0.iter().enumerate() {
        group.apply(row);
        peak = peak.max(group.existing().count());
        let until = trace.0.get(index + 1).map_or(rules.duration, |next| next.time);
        if until > row.time {
            spans.push(Span {
                length: (until - row.time) as f64,
                serving: group.count(|vm| vm.serving) as f64,
                target: group.target as f64,
                slo_size: group.slo_size as f64,
                powered: group.count(|vm| vm.is_powered()) as f64,
            });
        }
    }
    let total = |of: &dyn Fn(&Span) -> f64| spans.iter().map(|it| it.length * of(it)).sum::<f64>();
    let required = |span: &Span| {
        let written = scenario.get("slo.min_serving");
        let majority = (written == "majority").then(|| (span.slo_size / 2.0).floor() + 1.0);
        written.as_f64().or(majority).unwrap_or((span.slo_size * 4.0 / 5.0).floor().max(1.0))
    };
    let downtime = total(&|span| f64::from(span.serving < required(span)));
    let (duration, last) = (rules.duration as f64, spans.last().unwrap());
    let entries = |status| trace.0.iter().filter(|row| row.value == status).count() as f64;
    vec![
        ("downtime_s", downtime / SECOND as f64),
        ("availability", 1.0 - downtime / duration),
        ("serving_share", total(&|span| (span.serving / span.target).min(1.0)) / duration),
        ("min_serving", spans.iter().map(|span| span.serving).fold(f64::MAX, f64::min)),
        ("peak_vms", peak as f64),
        ("restarts", entries(STARTING)),
        ("creations", entries(CREATING)),
        ("deletions", entries(DELETED)),
        ("short_at_end", (last.target - last.serving).max(0.0)),
        ("vm_hours", total(&|span| span.powered) / HOUR as f64),
    ]
}
