//! Results in words, as several commands need them.

pub(super) mod causes;
pub(super) mod cautions;
pub(super) mod change;
pub(super) mod findings;
pub(crate) mod guesses;
pub(super) mod service;

use super::words::{assigned, count, counted, duration, percent, zones};
use crate::experiment::summary::{Combination, Setup, SweepSummary};
use crate::stats::{CONFIDENCE, Estimate, Interval, Proportion};

/// ` (4m 50s to 6m 30s, rough)`, or nothing if there is no interval or it has no width.
pub(crate) fn range(estimate: Estimate, write: fn(f64) -> String) -> String {
    match estimate.interval {
        Some(Interval { low, high }) if write(low) != write(high) => {
            let rough = if estimate.rough { ", rough" } else { "" };
            format!(" ({} to {}{rough})", write(low), write(high))
        }
        _ => String::new(),
    }
}

/// What never happened gets the one-sided bound that the sentences give, so that the two agree.
pub(crate) fn shown_interval(proportion: Proportion) -> Interval {
    match proportion.count {
        0 => Interval { low: 0.0, high: proportion.upper_bound(CONFIDENCE) },
        _ => proportion.interval,
    }
}

/// `3.1% of runs (2.2% to 4.4%)`, or `none of 1,000 runs (a chance of at most 0.3%)`.
pub(crate) fn how_often(proportion: Proportion) -> String {
    let Proportion { count, runs, share, interval: Interval { low, high } } = proportion;
    if count == 0 {
        let bound = percent(proportion.upper_bound(CONFIDENCE));
        return format!("none of {} (a chance of at most {bound})", counted(runs, "run"));
    }
    format!("{} of runs ({} to {})", percent(share), percent(low), percent(high))
}

/// What follows the name of a group or a setting: `misses the SLO in 3.1% of runs (2.2% to 4.4%)`.
pub(super) fn slo_record(missed: Proportion) -> String {
    if missed.count > 0 {
        return format!("misses the SLO in {}", how_often(missed));
    }
    let (runs, bound) = (counted(missed.runs, "run"), percent(missed.upper_bound(CONFIDENCE)));
    format!(
        "met the SLO in {} of {runs} (the chance of a miss is at most {bound})",
        count(missed.runs)
    )
}

/// `12 VMs in 3 zones, 1,000 runs of 30d, seed 1`.
pub(crate) fn extent(setup: &Setup) -> String {
    format!(
        "{} in {}, {} of {}, seed {}",
        counted(setup.size.into(), "VM"),
        zones(setup.zones.len(), setup.per_zone),
        counted(setup.runs, "run"),
        duration(setup.duration_s),
        setup.seed
    )
}

/// The four limits and the healing rule, each with its key.
pub(crate) fn settings(setup: &Setup) -> [String; 5] {
    let pairs = [
        ("max_unavailable", setup.max_unavailable.to_string()),
        ("max_expansion", setup.max_expansion.to_string()),
        ("max_creating", setup.max_creating.to_string()),
        ("max_deleting", setup.max_deleting.to_string()),
        ("healing", setup.healing.clone()),
    ];
    pairs.map(|pair| assigned([pair]))
}

/// The shell words that give another command the same input, apart from the seed.
pub(crate) fn input_words(setup: &Setup) -> &str {
    let words = setup.trace.trim_start_matches("mendsim trace ");
    words.strip_suffix(&format!(" --seed {}", setup.seed)).unwrap_or(words)
}

/// How many VMs must serve.
pub(crate) fn needed(setup: &Setup) -> String {
    let vms = counted(setup.slo.min_serving.into(), "VM");
    if setup.slo.majority && setup.target_range.is_some() {
        return "more than half of the target size".to_owned();
    }
    setup
        .slo
        .min_serving_share
        .map_or(vms, |share| format!("{} of the target size", percent(share)))
}

/// What the SLO asks of a run.
pub(crate) fn objective(setup: &Setup) -> String {
    let slo = setup.slo;
    let traffic = slo.max_lost_traffic.map(percent);
    let on_vms = format!(
        "at least {} serving {} of the time, which allows {} of downtime",
        needed(setup),
        percent(slo.target),
        duration(setup.allowed_downtime_s()),
    );
    let parts = [
        (!slo.requests_alone).then_some(on_vms),
        slo.requests.map(|good| {
            let (good, bad) = (percent(good), percent(1.0 - good));
            format!("{good} of requests answered in time and without error, so {bad} may be bad")
        }),
        traffic.map(|most| format!("at most {most} of traffic lost")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join("; ")
}

/// Of a sweep, by its varied keys.
pub(crate) fn label(sweep: &SweepSummary, combination: &Combination) -> String {
    assigned(sweep.axes.iter().map(|axis| &axis.key).zip(&combination.values))
}

/// The same, unless it is the current one.
pub(crate) fn name(sweep: &SweepSummary, combination: &Combination) -> String {
    if combination.current { "the current setting".to_owned() } else { label(sweep, combination) }
}
