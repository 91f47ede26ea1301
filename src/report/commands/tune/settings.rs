//! `settings.csv`: every setting that `tune` tried, with its runs and figures.

use crate::decide::tuning::{Tried, Tuning, text_of};
use crate::metrics::COLUMNS;
use crate::report::csv::lines;
use crate::report::words::cell;

/// `written` gives a key's current value, unless it is left to its default.
pub(crate) fn settings_table(tuning: &Tuning, written: &dyn Fn(&str) -> Option<String>) -> Vec<u8> {
    let now = &tuning.current().setting;
    let mut keys: Vec<&String> = now.keys().collect();
    for (key, _) in tuning.tried.iter().flat_map(|tried| &tried.changes) {
        keys.extend((!keys.contains(&key)).then_some(key));
    }
    // The events follow from the zones and the kind of VM.
    keys.retain(|key| *key != "events");
    let current = |key: &&String| {
        now.get(*key).filter(|it| !it.is_null()).map(text_of).or_else(|| written(key))
    };
    let current: Vec<_> = keys.iter().map(current).collect();
    let means = || COLUMNS.iter().filter_map(|column| Some((column.name, column.summary?.2)));

    let names = Vec::from_iter(means().map(|(name, _)| name));
    let heads = Vec::from_iter(keys.iter().map(|key| cell(key)));
    let row = |Tried { stage, target, changes, missed_slo, metrics }: &Tried| {
        let value = |(key, current): (&&String, &Option<String>)| {
            let changed = changes.iter().find(|(changed, _)| changed == *key).map(|it| &it.1);
            changed.or(current.as_ref()).map_or(String::new(), |value| cell(value))
        };
        let values = Vec::from_iter(keys.iter().zip(&current).map(value));
        let figures =
            Vec::from_iter(means().map(|(_, mean)| mean(metrics.as_ref()?).map(|it| it.mean)));
        (values, *stage, *target, missed_slo.runs, missed_slo.share, figures)
    };
    let head = lines([(heads, ["stage", "slo.target", "runs", "missed_slo"], names)]);
    [head, lines(tuning.tried.iter().map(row))].concat()
}
