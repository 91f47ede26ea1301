//! What `mendsim run` says.

use super::{SHORT, lint};
use crate::decide::summary::{Assessment, Standing};
use crate::decide::{DEFAULT_MAX_MISS, standing};
use crate::experiment::summary::{Outcome, RecoveryTimes, RunSummary, Setup, WorstRun};
use crate::lint::Finding;
use crate::metrics::replay::Recording;
use crate::metrics::{COLUMNS, Unit};
use crate::report::charts;
use crate::report::document::Role::{Answer, Detail, Page, Start, Wanted};
use crate::report::document::{Body, Document, Tone};
use crate::report::phrases::causes::{self, Harm};
use crate::report::phrases::findings::findings;
use crate::report::phrases::{
    guesses, how_often, input_words, objective, range, service, settings, slo_record,
};
use crate::report::sli::Sli;
use crate::report::table::Shown::Text;
use crate::report::table::{Cell, Table};
use crate::report::words::{count, counted, duration, number, percent, ratio};
use crate::stats::{CONFIDENCE, Estimate, FEWEST_NONZERO};

pub(crate) fn document(
    Assessment { runs: summary, unsimulated }: &Assessment,
    worst: Option<&Recording>,
) -> Document {
    let RunSummary { about, setup, outcome, .. } = summary;
    let (runs, findings) = ((setup, outcome), findings(outcome, setup));
    let verdict = format!("The group {}.", slo_record(outcome.missed_slo));
    // A pass with a warning is not shown as one: the warning may be that no fault happened.
    let tone = match standing(outcome.missed_slo, DEFAULT_MAX_MISS, CONFIDENCE) {
        Standing::Above => Tone::Bad,
        Standing::Below if findings.is_empty() && unsimulated.is_empty() => Tone::Good,
        _ => Tone::Neutral,
    };
    let mut it =
        Document { tone, most_lines: SHORT, ..Document::of("run", about, setup, &verdict) };
    let (guess, harms) = (guesses::weightiest(outcome), Harm::all(runs));
    it.add(Answer, "", guess.map(guesses::dependence));
    it.add(Wanted, "", guess.and_then(|guess| guesses::statement(guess, setup)));
    let unseen = |it: &Finding| {
        format!("{}, which the runs do not show. {}", lint::heading(it), it.consequence)
    };
    it.add(Start, "", Body::Cautions(unsimulated.iter().map(unseen).chain(findings).collect()));
    it.add(Answer, "SLO", objective(setup));
    it.add(Answer, "Cause", causes::division(harms[0], runs));
    it.add(Wanted, "Needed group", Vec::from_iter(service::own_causes(setup)));
    it.add(Start, "Setting", causes::settings(runs));
    let (purpose, input) = match service::to_tune(setup, &outcome.causes) {
        Some((_, input)) => ("To tune the needed group that does the most harm", input),
        None if outcome.missed_slo.count == 0 => {
            ("To see whether another setting is safer or cheaper", input_words(setup))
        }
        None => ("To find the cheapest setting that keeps the SLO", input_words(setup)),
    };
    it.add(Answer, purpose, Body::Code(format!("mendsim tune {input}")));
    it.add_charts(charts::causes(&about.name, &[("", runs)]));
    it.add_charts(charts::guesses(&about.name, setup, outcome));
    it.add_charts([charts::downtime_spread(summary)]);

    it.add(Page, "In detail", Body::Heading);
    let others = harms[1..].iter().filter_map(|harm| causes::division(*harm, runs));
    it.add(Detail, "Other causes", Vec::from_iter(others));
    it.add(
        Detail,
        "Stages",
        Vec::from_iter(harms.iter().filter_map(|harm| causes::by_stage(*harm, runs))),
    );
    it.add(Detail, "Limits", settings(setup).join(" "));
    facts(setup, outcome).into_iter().for_each(|(label, fact)| it.add(Detail, label, fact));
    it.add(Detail, "To see the worst run", Body::Code(setup.replay(outcome.worst_run.run)));
    it.add(Page, "Figures per run", figures(outcome));
    it.add_worst_run(&about.name, setup, worst);
    it.close(about, &setup.events)
}

fn facts(setup: &Setup, outcome: &Outcome) -> Vec<(&'static str, Option<String>)> {
    let (counts_vms, backlog) = (!setup.slo.requests_alone, service::backlog(outcome));
    vec![
        ("Availability", counts_vms.then(|| availability(outcome))),
        ("Downtime", counts_vms.then(|| downtime(outcome))),
        ("Bad requests", setup.slo.requests.map(|good| bad_requests(outcome, setup, 1.0 - good))),
        ("Lost traffic", Some(lost_traffic(outcome))),
        ("Overload", (setup.has_load && backlog.is_none()).then(|| overload(outcome))),
        ("Backlog", backlog),
        ("Recovery", Some(recovery(&outcome.recovery))),
        ("Spent on", stages(&outcome.recovery)),
        ("Rollout time", outcome.metrics.rollout_s.map(mean_time)),
        ("Bad releases", bad_releases(outcome, setup)),
        ("Rollback time", outcome.metrics.rollback_s.map(mean_time)),
        ("Restarts", Some(restarts(outcome))),
        ("VMs created", creations(outcome)),
        ("Left unhealed", Some(unhealed(outcome))),
        ("Cost", Some(cost(outcome))),
        ("Guesses", guesses::overview(setup, outcome)),
        ("Worst run", Some(worst_run(&outcome.worst_run))),
    ]
}

fn figures(outcome: &Outcome) -> Body {
    /// Every run has these, so none is affected more than another.
    const LEVELS: [&str; 4] = ["min_serving", "peak_vms", "vm_hours", "cost"];
    let rows = Vec::from_iter(COLUMNS.iter().filter_map(|column| {
        let (label, unit, mean) = column.summary?;
        let write = match unit {
            Unit::Seconds => duration,
            Unit::Number => number,
            Unit::Share | Unit::NearOne => percent,
        };
        // The summary gives lost traffic as a ratio of totals, so the table does too.
        let is_lost_traffic = column.name == "lost_traffic_share";
        let mean = if is_lost_traffic { outcome.lost_traffic } else { mean(&outcome.metrics)? };
        Some((label, mean, write, !LEVELS.contains(&column.name)))
    }));
    Table::of(&rows, |_| false)
        .column(Text, "Figure", |it| Cell::text(it.0))
        .column(Text, "Mean", |it| Cell::estimate(it.1, it.2))
        .column(Text, "Runs affected", |it| {
            it.3.then(|| Cell::number(it.1.nonzero_runs as f64, number))
        })
        .into()
}

fn availability(outcome: &Outcome) -> String {
    let availability = outcome.metrics.availability;
    let mean = percent(availability.mean);
    match (outcome.any_downtime.count, availability.interval) {
        (0, _) => {
            "no downtime was seen; that says how rare it is, not how long it can last".to_owned()
        }
        (_, None) => {
            format!("{mean} in these runs; an interval needs {FEWEST_NONZERO} runs with downtime")
        }
        (_, Some(_)) => mean + &range(availability, percent),
    }
}

fn downtime(outcome: &Outcome) -> String {
    let (downtime, affected) = (outcome.metrics.downtime_s, outcome.any_downtime);
    if affected.count == 0 {
        return format!("in {}", how_often(affected));
    }
    let (mean, some) = (duration(downtime.mean), count(affected.count));
    let runs = counted(affected.runs, "run");
    let tail = outcome.downtime_quantiles_s.p99;
    let remark = match (downtime.interval, tail.at_most) {
        (None, _) => {
            let (low, high) = (percent(affected.interval.low), percent(affected.interval.high));
            format!(" (a chance of {low} to {high})")
        }
        (Some(_), Some(_)) => format!("; p99 {}", duration(tail.value)),
        (Some(_), None) => String::new(),
    };
    format!("{mean} per run{}; some in {some} of {runs}{remark}", range(downtime, duration))
}

fn bad_requests(outcome: &Outcome, setup: &Setup, budget: f64) -> String {
    let sli = Sli::BadRequests { duration_s: setup.duration_s };
    let bad = sli.mean(&outcome.metrics);
    if bad.nonzero_runs == 0 {
        return "none seen".to_owned();
    }
    let mut text = format!("{} lost or too slow{}", percent(bad.mean), range(bad, percent));
    if budget > 0.0 {
        text += &format!(", which is {} of the error budget", ratio(bad.mean / budget));
    }
    match outcome.bad_request_quantiles_s.filter(|it| it.p99.at_most.is_some()) {
        Some(quantiles) => format!("{text}; p99 {}", sli.write_seconds(quantiles.p99.value)),
        None => text,
    }
}

fn lost_traffic(outcome: &Outcome) -> String {
    match outcome.lost_traffic {
        lost if lost.nonzero_runs == 0 => "none seen".to_owned(),
        lost if lost.interval.is_none() => {
            format!(
                "{} of requests, all in {}",
                percent(lost.mean),
                counted(lost.nonzero_runs, "run")
            )
        }
        lost => format!("{} of requests{}", percent(lost.mean), range(lost, percent)),
    }
}

fn overload(outcome: &Outcome) -> String {
    match outcome.metrics.sustained_overload_s {
        None => "a VM sheds what it cannot answer; without load.overload_latency it has a queue"
            .to_owned(),
        Some(time) if time.nonzero_runs == 0 => "never outlasted its cause".to_owned(),
        Some(time) => {
            format!(
                "outlasted its cause by {} per run{}",
                duration(time.mean),
                range(time, duration)
            )
        }
    }
}

fn recovery(times: &RecoveryTimes) -> String {
    let (mean, longest) = (duration(times.mean_s.mean), duration(times.longest_s));
    let finished = format!("{mean} on average{}, {longest} at most", range(times.mean_s, duration));
    match (times.finished, times.unfinished) {
        (0, 0) => "none took place".to_owned(),
        (0, open) => format!("none finished; {} still open when runs ended", count(open)),
        (_, 0) => finished,
        (_, open) => format!("{finished}; {} unfinished and left out", count(open)),
    }
}

fn stages(times: &RecoveryTimes) -> Option<String> {
    let stages = [
        ("detecting", times.detecting_s),
        ("waiting", times.waiting_s),
        ("stopping", times.stopping_s),
        ("booting", times.booting_s),
        ("opening traffic", times.opening_s),
    ];
    let stages = stages.map(|(stage, seconds)| format!("{stage} {}", duration(seconds)));
    (times.finished > 0).then(|| stages.join(", "))
}

fn mean_time(time: Estimate) -> String {
    format!("{} on average{}", duration(time.mean), range(time, duration))
}

fn bad_releases(Outcome { metrics, .. }: &Outcome, setup: &Setup) -> Option<String> {
    let releases = metrics.bad_releases?.mean;
    if releases == 0.0 {
        return Some("none came in any run".to_owned());
    }
    let each = |total: Option<Estimate>| total.map_or(0.0, |total| total.mean / releases);
    let requests = match each(metrics.bad_release_requests) {
        requests if setup.has_load => format!("{} bad requests", number(requests)),
        // Without a load there is one request a second.
        seconds => format!("the requests of {}", duration(seconds)),
    };
    let downtime = match setup.slo.requests_alone {
        true => String::new(),
        false => format!("{} of downtime and ", duration(each(metrics.bad_release_downtime_s))),
    };
    Some(format!(
        "{} per run. On average one reaches {} of {}, and costs {downtime}{requests}",
        number(releases),
        number(each(metrics.bad_release_vms)),
        counted(setup.size.into(), "VM"),
    ))
}

fn restarts(outcome: &Outcome) -> String {
    let (all, needless) = (outcome.metrics.restarts, outcome.metrics.needless_restarts);
    match (all.nonzero_runs, needless.nonzero_runs) {
        (0, _) => "none".to_owned(),
        (_, 0) => format!("{} per run, none of them needless", number(all.mean)),
        _ => format!(
            "{} per run; {} needless, as the fault would have passed sooner by itself",
            number(all.mean),
            number(needless.mean)
        ),
    }
}

fn creations(outcome: &Outcome) -> Option<String> {
    let (all, cancelled) = (outcome.metrics.creations, outcome.metrics.cancellations);
    let given_up = match cancelled.nonzero_runs {
        0 => String::new(),
        _ => format!("; {} deleted before they were running", number(cancelled.mean)),
    };
    (all.nonzero_runs > 0).then(|| format!("{} per run{given_up}", number(all.mean)))
}

fn unhealed(outcome: &Outcome) -> String {
    let Some(seen) = outcome.unhealed else { return "no VM in any run".to_owned() };
    let each =
        outcome.metrics.unhealed_at_end.mean * outcome.missed_slo.runs as f64 / seen.runs as f64;
    format!(
        "{} ended with VMs that nothing was healing ({} on average), first run {}",
        counted(seen.runs, "run"),
        number(each),
        seen.first_run
    )
}

fn cost(outcome: &Outcome) -> String {
    let hours = number(outcome.metrics.vm_hours.mean);
    let hours = format!("{hours} VM-hour{}", if hours == "1" { "" } else { "s" });
    match outcome.metrics.cost {
        Some(cost) => format!("{} per run, for {hours}", number(cost.mean)),
        None => format!("{hours} per run"),
    }
}

pub(super) fn worst_run(worst: &WorstRun) -> String {
    let harm = if let Some(share) = worst.bad_request_share {
        format!("{} of requests bad", percent(share))
    } else if worst.downtime_s > 0.0 {
        let (length, share) = (duration(worst.downtime_s), percent(worst.share_of_downtime));
        format!("{length} down ({share} of all downtime)")
    } else {
        format!("no downtime, {} of traffic lost", percent(worst.lost_traffic_share))
    };
    let fewest = counted(worst.min_serving.into(), "VM");
    format!("run {}: {harm}, {fewest} serving at the worst moment", worst.run)
}
