//! What a reader must be told beside the figures: that healing stalled, or was never tested.

use crate::experiment::summary::{FindingCount, Outcome, Ranked, Setup, SweepSummary};
use crate::metrics::Finding;
use crate::report::words::{count, counted, duration, number};
use crate::stats::Estimate;

pub(crate) fn findings(outcome: &Outcome, setup: &Setup) -> Vec<String> {
    let overload = sustained_overload(outcome, setup).map(|it| format!("An {it}"));
    overload
        .into_iter()
        .chain(stalls(outcome, setup))
        .chain(false_scaling(outcome))
        .chain(missed_faults(outcome))
        .chain(no_faults([outcome]))
        .collect()
}

/// Root causes first, and then the most frequent.
pub(crate) fn stalls(outcome: &Outcome, setup: &Setup) -> impl Iterator<Item = String> {
    outcome.findings.iter().map(|finding| format!("Healing {}", stall(finding, setup)))
}

pub(crate) fn no_faults_in(sweep: &SweepSummary) -> Option<String> {
    no_faults(sweep.combinations.iter().map(|ranked| &ranked.outcome))
}

/// Each cause once, told of the current setting if that has it, or else of the best that does.
pub(crate) fn stalls_in(sweep: &SweepSummary) -> Vec<String> {
    let mut ranking = sweep.ranking();
    ranking.sort_by_key(|ranked| !ranked.combination.current);
    let label = |combination| super::name(sweep, combination);
    let (mut lines, mut told) = (Vec::new(), Vec::new());
    for Ranked { combination, outcome, .. } in &ranking {
        for finding in &outcome.findings {
            if told.contains(&&finding.code) {
                continue;
            }
            told.push(&finding.code);
            let has_it =
                |it: &&&Ranked| it.outcome.findings.iter().any(|it| it.code == finding.code);
            let others = match ranking.iter().filter(has_it).count() as u64 - 1 {
                0 => String::new(),
                others if others + 1 == ranking.len() as u64 => {
                    " Every setting had this.".to_owned()
                }
                others => format!(" It also happened with {}.", counted(others, "other setting")),
            };
            let label = label(combination);
            lines.push(format!(
                "With {label}, healing {}{others}",
                stall(finding, &combination.setup)
            ));
        }
    }
    let overloads = ranking.iter().filter_map(|Ranked { combination, outcome, .. }| {
        let overload = sustained_overload(outcome, &combination.setup)?;
        Some(format!("With {}, an {overload}", label(combination)))
    });
    lines.extend(overloads.take(1));
    lines
}

fn sustained_overload(outcome: &Outcome, setup: &Setup) -> Option<String> {
    let overloads = &outcome.sustained_overloads;
    let (first, runs) = (overloads.first()?, overloads.iter().map(|it| it.seen.runs).sum());
    let each = outcome.metrics.sustained_overload_s?.mean * setup.runs as f64 / runs as f64;
    let endings = overloads.iter().map(|it| match overloads.len() {
        1 => format!("It {}.", it.ended_by),
        _ => format!("In {} it {}.", count(it.seen.runs), it.ended_by),
    });
    Some(format!(
        "overload kept itself going after its cause had passed in {} of {}, for {} on average. {} \
         Run {} shows it.",
        count(runs),
        counted(setup.runs, "run"),
        duration(each),
        Vec::from_iter(endings).join(" "),
        first.seen.first_run
    ))
}

fn stall(finding: &FindingCount, setup: &Setup) -> String {
    format!(
        "{} at the end of {} of {}: {}. Run {} shows it.",
        match finding.looping {
            true => "was looping",
            false if finding.code == Finding::Paused.code() => "was paused",
            false => "had stalled",
        },
        count(finding.seen.runs),
        counted(setup.runs, "run"),
        finding.cause,
        finding.seen.first_run
    )
}

fn no_faults<'a>(outcomes: impl IntoIterator<Item = &'a Outcome>) -> Option<String> {
    let mut anything_happened = false;
    for Outcome { metrics, .. } in outcomes {
        if metrics.faults.nonzero_runs > 0 {
            return None;
        }
        let changes = [metrics.restarts, metrics.creations, metrics.serving_share];
        anything_happened |= changes.iter().any(|change| change.nonzero_runs > 0);
    }
    let consequence = if anything_happened {
        ": all that is counted here came from updates, resizes, expiry or load"
    } else {
        ", so these figures say nothing about healing. Add `events`, or lengthen `duration`"
    };
    Some(format!("No fault happened in any run{consequence}."))
}

fn false_scaling(Outcome { metrics, missed_slo, .. }: &Outcome) -> impl Iterator<Item = String> {
    let how_often = |times: Option<Estimate>| {
        let runs = times.filter(|times| times.nonzero_runs > 0)?.nonzero_runs;
        Some(format!("In {} of {}", count(runs), counted(missed_slo.runs, "run")))
    };
    let growths = how_often(metrics.false_growths).map(|runs| {
        format!(
            "{runs} the autoscaler took the CPU use of booting or cold VMs for load, and added \
             VMs: a run had {} at its peak, on average. A warmup_duration that covers the boot \
             and the warm-up prevents this.",
            number(metrics.peak_vms.mean)
        )
    });
    let shrinks = how_often(metrics.false_shrinks).map(|runs| {
        format!(
            "{runs} the autoscaler took slow VMs for idle ones, as they use less CPU, and removed \
             VMs that the load needs. A workload rule or a higher min_zone_size prevents this."
        )
    });
    growths.into_iter().chain(shrinks)
}

fn missed_faults(outcome: &Outcome) -> Option<String> {
    let missed = outcome.metrics.missed_faults;
    (missed.nonzero_runs > 0).then(|| {
        format!(
            "Scripted faults found no VM in {} ({} per run): the slot that they name had no \
             running VM.",
            counted(missed.nonzero_runs, "run"),
            number(missed.mean)
        )
    })
}
