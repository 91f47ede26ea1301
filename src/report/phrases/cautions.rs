//! What a reader must know before acting on a comparison of settings.

use super::needed;
use crate::experiment::summary::{Ranked, Setup, SweepSummary};
use crate::lint::{REPLACES_THE_GROUP, replaces_the_group};
use crate::scenario::short_key;

pub(crate) fn of_sweep(sweep: &SweepSummary) -> Vec<String> {
    let (best, rest): (Vec<&Ranked>, Vec<_>) =
        sweep.combinations.iter().partition(|it| it.rank == 1);
    let limit = |ranked: &&Ranked| ranked.combination.setup.max_unavailable;
    let highest = best.iter().max_by_key(|it| limit(it)).map(|it| &it.combination.setup);
    let untested = highest.zip(rest.iter().map(limit).min());
    let untested = untested.and_then(|(ahead, lowest)| no_release(ahead, lowest));

    let setups = || sweep.combinations.iter().map(|ranked| &ranked.combination.setup);
    let extremes = setups().min_by_key(|it| it.sizes()).zip(setups().max_by_key(|it| it.sizes()));
    let sizes = extremes.and_then(|(smallest, largest)| other_size(smallest, largest));
    let keys = sweep.axes.iter().filter_map(|axis| replaced_by(&short_key(&axis.key)));
    let varies_slo = sweep.axes.iter().any(|axis| short_key(&axis.key).starts_with("slo"));
    let slo = varies_slo.then(|| {
        "The settings are held to different SLOs, so a better rank may be only a weaker promise.".to_owned()
    });
    [slo, sizes, untested].into_iter().flatten().chain(keys).collect()
}

/// `ahead` did well against a setting whose `max_unavailable` is `other`.
pub(crate) fn no_release(ahead: &Setup, other: u32) -> Option<String> {
    (ahead.lacks_release && ahead.max_unavailable > other).then(|| {
        format!(
            "The scenario has no `update` event, so it cannot show what max_unavailable={} costs \
             in a release. Add one, such as {{kind: update, every: 7d}}, and try again.",
            ahead.max_unavailable
        )
    })
}

/// Only where the SLO asks less of the smaller group.
pub(crate) fn other_size(a: &Setup, b: &Setup) -> Option<String> {
    let sizes = |setup: &Setup| match setup.sizes() {
        [least, most] if least == most => format!("{most} VMs"),
        [least, most] => format!("{least} to {most} VMs"),
    };
    let moving = [a, b]
        .into_iter()
        .find(|setup| setup.target_range.is_some() && !setup.slo.requests_alone)?;
    ((a.size, a.sizes()) != (b.size, b.sizes())).then(|| {
        let [from, to] = [a, b].map(|it| format!("{}, starting with {}", sizes(it), it.size));
        format!(
            "The groups differ in size: one has {from}, and another {to}. The SLO needs {} as the \
             target moves, so lost traffic counts too.",
            needed(moving)
        )
    })
}

pub(crate) fn replaced_by(key: &str) -> Option<String> {
    replaces_the_group(key).then(|| format!("Take care with {key}: {REPLACES_THE_GROUP}."))
}
