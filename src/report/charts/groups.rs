//! How often each of several groups misses its SLO.

use super::Chart;
use super::intervals::{Intervals, Point, Row};
use crate::decide::audit::Entry;
use crate::input::printable;
use crate::report::words::{counted, percent};

const MOST_ROWS: usize = 30;

/// If a name is longer, each stands on a line of its own, where it need not be cut.
const LONGEST_LABEL: usize = 24;

/// `groups` has the worst first. There is no chart unless one was simulated.
pub(crate) fn groups(subject: &str, groups: &[Entry]) -> Option<Chart> {
    let is_long = groups.iter().any(|it| it.name.chars().count() > LONGEST_LABEL);
    let row = |group: &Entry| {
        let (name, misses) = (printable(&group.name), group.missed_slo?);
        let advised = group.advice.as_ref().map(|it| it.missed_slo.share);
        let value = percent(misses.share)
            + &advised.map_or(String::new(), |it| format!(" to {}", percent(it)));
        Some(Row {
            point: Point::of_share(misses, "as it is"),
            others: advised.map(|it| (vec![it], "with the advice")),
            tip: format!("{name}: {value}"),
            value,
            heading: is_long.then(|| name.clone()),
            label: if is_long { String::new() } else { name },
            strong: false,
        })
    };
    let mut rows = Vec::from_iter(groups.iter().filter_map(row));
    let all = Some(rows.len()).filter(|it| *it > 0)?;
    rows.truncate(MOST_ROWS);
    let subtitle = format!("{subject}: {}, each under its own SLO", counted(all as u64, "group"));
    let note = (all > MOST_ROWS).then(|| format!("The table has the other {}.", all - MOST_ROWS));
    let chart = Chart::new("groups", "How often each group misses its SLO", &subtitle);
    Some(chart.plot(Intervals::of_misses(rows, None)).notes(note))
}
