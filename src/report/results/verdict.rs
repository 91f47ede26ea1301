//! What a sweep comes to, in two sentences: which settings are best, and how the current one fares.

use super::phrases::{how_often, slo_record};
use crate::experiment::summary::{Criterion, Outcome, Ranked, SweepSummary};
use crate::report::sli::Sli;
use crate::report::words::{counted, duration, percent};

pub(crate) fn sweep_verdict(sweep: &SweepSummary) -> String {
    let best: Vec<_> = sweep.combinations.iter().filter(|ranked| ranked.rank == 1).collect();
    let sli = Sli::of_sweep(sweep);
    let label = |ranked: &Ranked| sweep.label(&ranked.combination.values);
    let span = |figure: fn(&Outcome) -> f64, write: fn(f64) -> String| {
        let figures = best.iter().map(|ranked| figure(&ranked.outcome));
        let low = write(figures.clone().fold(f64::INFINITY, f64::min));
        let high = write(figures.fold(0.0, f64::max));
        if low == high { low } else { format!("{low} to {high}") }
    };
    let misses = span(|outcome| outcome.missed_slo.share, percent);
    let shared_record = match best.iter().all(|ranked| ranked.outcome.missed_slo.count == 0) {
        true => "met the SLO in every run".to_owned(),
        false => format!("miss the SLO in {misses} of runs"),
    };
    let first = match best[..] {
        [only] if sweep.combinations.len() == 1 => {
            return format!("The only setting, {}, {}.", label(only), record(sli, &only.outcome));
        }
        _ if best.len() == sweep.combinations.len() => {
            return format!("These runs cannot tell the settings apart: they {shared_record}.");
        }
        [only] => format!("The best is {}, which {}.", label(only), record(sli, &only.outcome)),
        _ => {
            let how_many = counted(best.len() as u64, "setting");
            format!("{how_many} share the first rank, and {shared_record}.")
        }
    };
    let current = sweep.combinations.iter().find(|ranked| ranked.combination.current);
    let current = match (current, sweep.current_behind_on) {
        (None, _) => "The current setting was not among those tried.".to_owned(),
        (Some(_), None) if best.len() == 1 => "It is the current setting.".to_owned(),
        (Some(_), None) => "The current setting is one of them.".to_owned(),
        (Some(Ranked { rank, outcome, .. }), Some(criterion)) => {
            let against = |figure: fn(&Outcome) -> f64, write: fn(f64) -> String| {
                format!("{} against {}", write(figure(outcome)), span(figure, write))
            };
            let shortcoming = match criterion {
                Criterion::MissedSlo => {
                    format!("it misses the SLO in {}", how_often(outcome.missed_slo))
                }
                Criterion::Downtime => format!(
                    "it has more downtime per run, {}",
                    against(|it| it.metrics.downtime_s.mean, duration)
                ),
                Criterion::BadRequests => format!(
                    "it has more bad requests, {}",
                    against(
                        |it| it.metrics.good_request_share.map_or(0.0, |it| 1.0 - it.mean),
                        percent
                    )
                ),
                Criterion::LostTraffic => format!(
                    "it loses more traffic, {}",
                    against(|it| it.lost_traffic.mean, percent)
                ),
            };
            format!("The current setting has rank {rank}: {shortcoming}.")
        }
    };
    format!("{first} {current}")
}

fn record(sli: Sli, outcome: &Outcome) -> String {
    let harm = sli.mean(&outcome.metrics);
    let harm = match harm.nonzero_runs {
        0 => format!("no {} seen", sli.noun()),
        _ => {
            format!("{} of {}", sli.write(harm.mean), sli.pick("downtime per run", "requests bad"))
        }
    };
    format!("{}, with {harm}", slo_record(outcome.missed_slo))
}
