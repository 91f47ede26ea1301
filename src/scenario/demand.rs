//! The demand in a file: its only series, the one that is asked for, or their sum.

use super::series::{self, Series, SeriesFile, Unit};
use crate::input::{MOST_SERIES, listed, printable, quoted};
use crate::model::time::{DAY, exact};
use crate::model::{Demand, Millis};

/// A shorter series may well rise all the way.
const SHORTEST_COUNTER: usize = 20;

pub(super) struct DemandFile {
    /// In the file's own unit.
    pub demand: Demand,
    pub unit: Unit,
    pub multiplier: f64,
    /// That of the series.
    pub name: String,
    /// Whether a series only rises, as a running total does.
    pub is_counter: bool,
    pub warnings: Vec<String>,
}

/// Each value holds until the next, and the last for the usual gap between rows.
pub(super) fn read(name: &str, text: &str, wanted: Option<&str>) -> Result<DemandFile, String> {
    let SeriesFile { mut all, is_dated, mut warnings } =
        series::read(name, text, wanted.is_some())?;
    all.retain(|series| !series.points.is_empty());
    if all.len() > MOST_SERIES {
        return Err(format!("{name}: it is over the limit of {MOST_SERIES} series"));
    }
    let mut chosen = choose(&all, wanted).map_err(|problem| format!("{name}: {problem}"))?;
    if let Some(index) = total_among(&chosen) {
        let total = quoted(&chosen.remove(index).name);
        warnings
            .push(format!("{total} is the sum of the other series, so it is not added to them"));
    }
    let first = chosen[0];
    if let Some(other) =
        chosen.iter().find(|it| (it.unit, it.multiplier) != (first.unit, first.multiplier))
    {
        let [first, other] = [first, other].map(|it| quoted(&it.name));
        return Err(format!("{name}: {first} and {other} cannot be added, as their units differ"));
    }
    let (mut steps, gaps) = match chosen[..] {
        [only] => (only.points.clone(), missing_rows(only)),
        _ => sum(&chosen),
    };
    warnings.extend(gaps);
    if is_dated {
        warnings.extend(fill_gaps(&mut steps));
    }
    if let count @ 1.. = chosen.iter().map(|it| it.repeated_rows).sum::<usize>() {
        warnings.push(format!(
            "{count} of its rows repeat the time and the demand of another, and are not added to it"
        ));
    }
    let resets = chosen.iter().filter_map(|it| resets_as_a_counter(&it.points)).min();
    if resets.is_some_and(|resets| resets > 0) {
        let problem = "it only rises between a few sudden falls, as a counter of all requests does \
                       between restarts; if it is one, export its rate";
        warnings.push(problem.to_owned());
    }
    let period = steps[steps.len() - 1].0 + usual_gap(&steps).unwrap_or(DAY);
    steps[0].0 = 0;
    Ok(DemandFile {
        demand: Demand::new(steps, period),
        unit: first.unit,
        multiplier: first.multiplier,
        name: if chosen.len() == 1 { first.name.clone() } else { SUM.to_owned() },
        is_counter: resets == Some(0),
        warnings,
    })
}

const SUM: &str = "sum";

/// At least one. A part of a name will do, such as a label's value, if no other name has it.
fn choose<'a>(all: &'a [Series], wanted: Option<&str>) -> Result<Vec<&'a Series>, String> {
    let such_as =
        |fits: &dyn Fn(&str) -> bool| Vec::from_iter(all.iter().filter(|it| fits(&it.name)));
    let Some(wanted) = wanted.filter(|_| !all.is_empty()) else {
        return match all {
            [] => Err("no row has a demand".to_owned()),
            [only] => Ok(vec![only]),
            _ => Err(format!("it has {} series; {}", all.len(), choices(all))),
        };
    };
    let mut found = such_as(&|name| name == wanted);
    if found.is_empty() && wanted.eq_ignore_ascii_case(SUM) {
        return Ok(all.iter().collect());
    } else if found.is_empty() {
        found = such_as(&|name| words(name).contains(&words(wanted)));
    }
    match found.len() {
        1 => Ok(found),
        0 => Err(format!("it has no series {}; {}", quoted(wanted), choices(all))),
        count => Err(format!("it has {count} series {}; {}", quoted(wanted), choices(all))),
    }
}

/// Each between spaces, so that `web-1` is no part of `web-12`.
fn words(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || "{}=,\"".contains(c));
    let words = words.filter(|word| !word.is_empty());
    words.fold(" ".to_owned(), |text, word| text + &word.to_lowercase() + " ")
}

fn choices(all: &[Series]) -> String {
    const LONGEST: usize = 200;
    let name = |it: &Series| printable(&it.name.chars().take(LONGEST).collect::<String>());
    let names = listed(all.iter().map(|it| format!("`{}`", name(it))).collect());
    format!("set load.series to `{SUM}`, or to one of {names}")
}

fn missing_rows(Series { empty_rows, .. }: &Series) -> Option<String> {
    (*empty_rows > 0).then(|| {
        format!("the demand is missing in {empty_rows} of its rows, so the value before is used")
    })
}

/// With a warning of gaps. A series counts as 0 in them, since the series of a VM that has gone
/// must not be added to that of its replacement.
fn sum(all: &[&Series]) -> (Vec<(Millis, f64)>, Option<String>) {
    let mut steps: Vec<_> = all.iter().flat_map(|it| &it.points).map(|it| (it.0, 0.0)).collect();
    steps.sort_by_key(|&(at, _)| at);
    steps.dedup();
    let mut with_gaps = 0;
    for Series { points, .. } in all {
        let (gap, mut covered) = (usual_gap(points).unwrap_or(1), 0);
        for (index, &(at, level)) in points.iter().enumerate() {
            let next = points.get(index + 1).map(|&(next, _)| next);
            let until = next.filter(|next| next - at <= gap + gap / 2).unwrap_or(at + gap);
            let [from, to] = [at, until].map(|time| steps.partition_point(|step| step.0 < time));
            steps[from..to].iter_mut().for_each(|step| step.1 += level);
            covered += to - from;
        }
        with_gaps += usize::from(covered < steps.len());
    }
    let warning = format!("at some times {with_gaps} of its series have no value, and count as 0");
    (steps, (with_gaps > 0).then_some(warning))
}

/// The series that is the sum of the others. A zone with half of the VMs is nearly that too, so
/// only one that is named as a total may be off by more than a rounding.
fn total_among(all: &[&Series]) -> Option<usize> {
    const NAMES: [&str; 7] =
        [" total ", " sum ", " all ", " итого ", " всего ", " сумма ", " итог "];
    let size = |it: &Series| it.points.iter().map(|point| point.1).sum::<f64>();
    let is_named = |it: &Series| NAMES.iter().any(|name| words(&it.name).contains(name));
    let rank = |it: &Series| (size(it), is_named(it));
    let index = (0..all.len()).reduce(|a, b| if rank(all[b]) > rank(all[a]) { b } else { a })?;
    let total = all[index];
    let (fewest, tolerance) = if is_named(total) { (2, 0.02) } else { (3, 1e-4) };
    if all.iter().filter(|it| size(it) > 0.0).count() < fewest {
        return None;
    }
    let (whole, _) = sum(all);
    let adds_up = |&&(at, level): &&(Millis, f64)| {
        let others = whole[whole.partition_point(|step| step.0 < at)].1 - level;
        (others - level).abs() <= tolerance * level
    };
    // A part may lack a value here and there.
    let busy = total.points.iter().filter(|it| it.1 > 0.0);
    (2 * busy.clone().filter(adds_up).count() >= busy.count()).then_some(index)
}

/// Gives the median to each long gap in evenly spaced steps, and warns of it. The value before a
/// gap may be a spike, and often is what broke the monitoring.
fn fill_gaps(steps: &mut Vec<(Millis, f64)>) -> Option<String> {
    const LONGEST_HELD: u64 = 10;
    let step = usual_gap(steps)?;
    let spans = steps.windows(2).map(|pair| (pair[0].0, pair[1].0 - pair[0].0));
    let (gaps, others): (Vec<_>, Vec<_>) = spans.partition(|it| it.1 > LONGEST_HELD * step);
    let even = others.iter().filter(|it| it.1.abs_diff(step) <= step / 10).count();
    let longest = gaps.iter().map(|it| it.1).max()?;
    if even < 2 || 4 * even < 3 * others.len() {
        return None;
    }
    let mut levels = Vec::from_iter(steps.iter().map(|it| it.1));
    let (_, &mut median, _) = levels.select_nth_unstable_by(steps.len() / 2, f64::total_cmp);
    steps.extend(gaps.iter().map(|(at, _)| (at + step, median)));
    steps.sort_by_key(|it| it.0);
    Some(format!(
        "its median is used where it has no value for over {LONGEST_HELD} steps; the longest such \
         gap is {}",
        exact(longest)
    ))
}

fn usual_gap(points: &[(Millis, f64)]) -> Option<Millis> {
    let mut gaps: Vec<_> = points.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    gaps.sort_unstable();
    gaps.get(gaps.len().saturating_sub(1) / 2).copied()
}

/// How often it starts again, if it looks like a counter: it is long, rises in most of its steps,
/// and falls only seldom and far.
fn resets_as_a_counter(points: &[(Millis, f64)]) -> Option<usize> {
    let steps =
        |such: fn(f64, f64) -> bool| points.windows(2).filter(|it| such(it[0].1, it[1].1)).count();
    let (rises, falls) = (steps(|old, new| new > old), steps(|old, new| new < old));
    let are_resets = falls == steps(|old, new| new < old / 2.0) && falls <= points.len() / 50;
    (points.len() >= SHORTEST_COUNTER && 2 * rises >= points.len() && are_resets).then_some(falls)
}
