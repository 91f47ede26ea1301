//! The summary of `mendsim run`.

use super::causes::{self, Harm};
use super::layout::{bullet, labelled, paragraph, unbroken};
use super::phrases::{extent, how_often, objective, range, settings, slo_record, small_print};
use super::{findings, guesses, service};
use crate::experiment::summary::{Outcome, RecoveryTimes, RunSummary, Setup, WorstRun};
use crate::report::sli::Sli;
use crate::report::words::{count, counted, duration, number, percent, ratio};
use crate::stats::{Estimate, FEWEST_NONZERO};

pub(crate) const STATE_IT: &str = "It is a guess. State your own value, as in";

pub(crate) struct Fact {
    pub label: &'static str,
    pub text: String,
}

pub(crate) fn run_text(summary: &RunSummary) -> String {
    let RunSummary { about, setup, outcome, .. } = summary;
    let list = |facts: Vec<Fact>| facts.iter().map(|it| labelled(it.label, &it.text)).collect();
    let mut facts: String = list(run_facts(summary));
    let (advice, command) = run_advice(summary);
    facts += &labelled("", &unbroken(&setup.replay(outcome.worst_run.run)));
    let findings: String = findings(outcome, setup).iter().map(|finding| bullet(finding)).collect();
    let guess = run_guess(summary).map(|(dependence, flag)| {
        paragraph(&dependence) + &paragraph(&format!("{STATE_IT} {}", unbroken(&flag)))
    });
    let mut blocks = vec![
        paragraph(&format!("{}: {}", about.name, extent(setup)))
            + &paragraph(&settings(setup).join(" ")),
        paragraph(&run_verdict(summary)) + &guess.unwrap_or_default(),
        list(run_causes(summary)) + &findings,
        labelled("What to do", &format!("{advice}:")) + &labelled("", &unbroken(&command)),
        facts,
        small_print(&about.assumptions),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

pub(crate) fn run_verdict(summary: &RunSummary) -> String {
    format!("The group {}.", slo_record(summary.outcome.missed_slo))
}

/// The guess that the misses depend on most, and the flag that states it.
pub(crate) fn run_guess(
    RunSummary { setup, outcome, .. }: &RunSummary,
) -> Option<(String, String)> {
    let guess = guesses::weightiest(outcome)?;
    Some((guesses::dependence(guess), guesses::statement(guess, setup)?))
}

pub(crate) fn run_causes(RunSummary { setup, outcome, .. }: &RunSummary) -> Vec<Fact> {
    let harms = Harm::all((setup, outcome)).into_iter();
    let lines = harms
        .flat_map(|harm| causes::division(harm, (setup, outcome)))
        .chain(service::own_causes(setup));
    let labels = |first| [first].into_iter().chain(std::iter::repeat(""));
    let settings = labels("Setting").zip(causes::settings((setup, outcome)));
    labels("Cause").zip(lines).chain(settings).map(|(label, text)| Fact { label, text }).collect()
}

/// What a command is for, and the command.
pub(crate) fn run_advice(RunSummary { setup, outcome, .. }: &RunSummary) -> (&'static str, String) {
    if let Some((_, command)) = service::to_tune(setup, &outcome.causes) {
        return ("To tune the needed group that does the most harm", command);
    }
    let input = setup.trace.trim_start_matches("mendsim trace");
    let input = input.strip_suffix(&format!(" --seed {}", setup.seed)).unwrap_or(input);
    let purpose = match outcome.missed_slo.count {
        0 => "To see whether another setting is safer or cheaper",
        _ => "To find the cheapest setting that keeps the SLO",
    };
    (purpose, format!("mendsim tune{input}"))
}

/// The last is the worst run.
pub(crate) fn run_facts(summary: &RunSummary) -> Vec<Fact> {
    let RunSummary { setup, outcome, .. } = summary;
    let counts_vms = !setup.slo.requests_alone;
    let backlog = service::backlog(outcome);
    let facts = [
        ("SLO", Some(objective(setup))),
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
    ];
    facts.into_iter().filter_map(|(label, text)| Some(Fact { label, text: text? })).collect()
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
