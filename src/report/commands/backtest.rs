//! What `backtest` found, in words.

use std::collections::BTreeMap;

use crate::backtest::COVERAGE;
use crate::backtest::summary::{
    Aspect, Backtest, Comparison, Difference, LeftOut, Measure, Obstacle, Outcome, Parting, Phase,
    Shorter, Verdict,
};
use crate::input::printable;
use crate::metrics::replay::Recording;
use crate::report::charts::log_beside_model;
use crate::report::document::Role::{Answer, Detail};
use crate::report::document::{Body, Document, Tone};
use crate::report::table::Shown::{Text, WithSmallPrint};
use crate::report::table::{Cell, Table};
use crate::report::words::{
    count, counted, duration, listed, number, percent, signed, time_of_day,
};
use crate::stats::Estimate;

const ASPECTS: [(Aspect, &str); 3] = [
    (Aspect::Order, "the order of actions"),
    (Aspect::AtOnce, "the number of VMs affected at once"),
    (Aspect::Times, "the times to recover"),
];

pub(crate) fn document(backtest: &Backtest, _: Option<&Recording>) -> Document {
    let Backtest { about, incidents, lines_understood, runs, seed, shorter, .. } = backtest;
    let mut it = Document {
        command: "backtest",
        name: printable(&about.name),
        extent: format!(
            "{} from {} of the log, {} of each, seed {seed}",
            counted(*incidents as u64, "incident"),
            counted(*lines_understood as u64, "line"),
            counted(*runs, "run"),
        ),
        verdict: verdict(backtest),
        tone: match backtest.verdict {
            Verdict::Agrees => Tone::Good,
            Verdict::Disagrees => Tone::Bad,
            Verdict::TooThin => Tone::Unsure,
        },
        ..Document::default()
    };
    it.add(Answer, "", Body::Cautions(findings(backtest)));
    it.add(Answer, "Faults", faults(backtest));
    it.add(Answer, "Left out", left_out(&backtest.left_out));
    if backtest.verdict == Verdict::Disagrees {
        it.add(Answer, "They part", parting(backtest));
        it.add(Answer, "What to check", remedies(backtest));
    }
    let is_told = backtest.verdict != Verdict::TooThin;
    it.add(Answer, "Healing rule", is_told.then(|| healing(backtest)));
    it.add(Answer, "Shorter", shorter.as_ref().map(|it| advice(it, backtest)));
    let title =
        "One incident is not enough to choose by. Try the change on all the scenario's events";
    it.add(
        Answer,
        title,
        Body::Code(shorter.as_ref().and_then(|it| it.compare.clone()).unwrap_or_default()),
    );
    it.add_charts(backtest.picture.as_ref().zip(backtest.drawn.as_ref()).map(
        |(picture, drawn)| {
            let subtitle = format!("{}: the incident of {}", about.name, drawn.began);
            log_beside_model(&subtitle, picture, drawn.parting.as_ref().map(|it| it.at_s))
        },
    ));
    if is_told {
        it.add(Detail, "The log and the model", measures(backtest));
    }
    if let Some(shorter) = shorter.as_ref().filter(|it| !it.alternatives.is_empty()) {
        it.add(Detail, "The same faults under other settings", settings(shorter));
    }
    it.close(about, &[])
}

fn fits(backtest: &Backtest, aspect: Aspect) -> bool {
    backtest.measures.iter().all(|it| it.within || it.measure.aspect() != aspect)
}

fn verdict(backtest: &Backtest) -> String {
    let [within, outside] = [true, false].map(|wanted| {
        let aspects = ASPECTS.iter().filter(|(aspect, _)| fits(backtest, *aspect) == wanted);
        listed(&aspects.map(|(_, name)| (*name).to_owned()).collect::<Vec<_>>())
    });
    match backtest.verdict {
        Verdict::Agrees => format!("The model agrees with the log on {within}."),
        Verdict::Disagrees if within.is_empty() => {
            format!("The model disagrees with the log on {outside}.")
        }
        Verdict::Disagrees => {
            format!("The model disagrees with the log on {outside}. It agrees on {within}.")
        }
        Verdict::TooThin => {
            "The log is too thin to tell. It must show a fault in a whole group, and a \
                             VM that is then restarted or replaced, until it is running."
                .to_owned()
        }
    }
}

fn findings(backtest: &Backtest) -> Vec<String> {
    let Backtest { faults, calibrated_from_log, size, .. } = backtest;
    let mut findings = Vec::new();
    if !calibrated_from_log.is_empty() {
        findings.push(format!(
            "The scenario seems to be calibrated from this same log ({}). Times that agree then \
             prove nothing; test on another log.",
            calibrated_from_log.join(", ")
        ));
    }
    if backtest.agrees && faults.most_vms_hit < 2 && faults.rollouts == 0 {
        findings.push(
            "No incident hit more than one VM, so the log is too thin to test how high the limits are."
                .to_owned(),
        );
    }
    if faults.most_vms_hit > *size as usize {
        findings.push(format!(
            "One incident hit {} VMs, but the scenario has {size}. Set the size that the group had then.",
            faults.most_vms_hit
        ));
    } else if faults.missed >= 0.5
        && faults.missed > 0.1 * (faults.failed_checks + faults.power_cuts) as f64
    {
        findings.push(format!(
            "On average {} of the faults were lost in the model, as their VMs were not yet running \
             again. Its figures may be too low.",
            number(faults.missed)
        ));
    }
    if faults.relapsing_incidents > 0 {
        findings.push(format!(
            "In {}, VMs kept failing just after they came back, as under overload. That cannot be \
             replayed, so the comparison stops at the first such failure, and no setting is tried.",
            counted(faults.relapsing_incidents, "incident")
        ));
    }
    if backtest.drawn.as_ref().is_some_and(|drawn| drawn.is_cut) {
        findings.push(
            "The log ends before the incident does, so the two are compared only until then."
                .to_owned(),
        );
    }
    let mut alternatives = backtest.shorter.iter().flat_map(|it| &it.alternatives);
    if let Some(risky) = alternatives.find(|it| it.endangers_rollouts) {
        findings.push(format!(
            "With {}, every rollout would leave too few VMs for the SLO.",
            risky.changes.join(" ")
        ));
    }
    if backtest.lines_not_understood > 0 {
        let lines = counted(backtest.lines_not_understood as u64, "line");
        findings.push(format!("Not understood, and skipped: {lines} of the log."));
    }
    findings
}

fn faults(Backtest { faults, .. }: &Backtest) -> Option<String> {
    let kinds = [
        (faults.failed_checks, "failed check", ""),
        (faults.power_cuts, "power cut", ""),
        (faults.expiries, "stop", " of a healthy VM"),
        (faults.rollouts, "rollout", ""),
        (faults.shared_faults, "fault", " that no restart cured"),
        (faults.lost_zones, "lost zone", ""),
        (faults.shortages, "shortage", " of capacity"),
    ];
    let seen = kinds.iter().filter(|(number, ..)| *number > 0);
    let seen: Vec<_> = seen.map(|(number, noun, rest)| counted(*number, noun) + rest).collect();
    (!seen.is_empty())
        .then(|| format!("{}, taken from the log in place of the scenario's events", listed(&seen)))
}

fn left_out(incidents: &[LeftOut]) -> Vec<String> {
    let mut by_cause: BTreeMap<_, Vec<_>> = BTreeMap::new();
    incidents.iter().for_each(|it| by_cause.entry(it.why).or_default().push(&it.began));
    let line = |(why, times): (Obstacle, Vec<&String>)| {
        let why = match why {
            Obstacle::BeganEarlier => "the log begins in the middle",
            Obstacle::LinesMissing => {
                "a VM's statuses do not follow each other, so lines are missing"
            }
            Obstacle::LogEnds => "the log ends there",
            Obstacle::SizeChanged => "the size of the group changed",
            Obstacle::NoFault => "the log shows no fault",
        };
        let more = if times.len() > 1 {
            format!(" and {} more", count(times.len() as u64 - 1))
        } else {
            String::new()
        };
        format!("The incident of {}{more}: {why}", times[0])
    };
    by_cause.into_iter().map(line).collect()
}

fn parting(backtest: &Backtest) -> Option<String> {
    let drawn = backtest.drawn.as_ref()?;
    let Some(Parting { at_s, phase, nth, vm, difference }) = &drawn.parting else {
        return Some("At no single step: small differences add up.".to_owned());
    };
    let step = format!("{} number {nth}", action(*phase));
    let vm = vm.as_ref().map(|vm| format!(" ({vm})")).unwrap_or_default();
    let how = match difference {
        Difference::Early { model_at_s } => {
            format!(
                "The log has {step}{vm}. No run of the model has it before {}",
                time_of_day(*model_at_s)
            )
        }
        Difference::NeverInModel => {
            format!("The log has {step}{vm}. No run of the model has it at all")
        }
        Difference::Late { log_at_s } => format!(
            "Every run of the model has had {step} by then. The log has it at {}{vm}",
            time_of_day(*log_at_s)
        ),
        Difference::NeverInLog => {
            format!("Every run of the model has had {step} by then. The log never has it")
        }
    };
    let incident = if backtest.incidents > 1 {
        format!(", in the incident of {}", drawn.began)
    } else {
        String::new()
    };
    Some(format!("At {}{incident}. {how}.", time_of_day(*at_s)))
}

fn remedies(backtest: &Backtest) -> Vec<String> {
    if !backtest.would_fit.is_empty() {
        let changes = backtest.would_fit.join(", or with ");
        return vec![format!(
            "The log fits the model with {changes}. Did the group run with that?"
        )];
    }
    let mut lines = Vec::new();
    let is_abandoned_start = |it: &Comparison| {
        it.measure == Measure::Move { from: Phase::Starting, to: Phase::Deleted } && !it.within
    };
    if backtest.measures.iter().any(is_abandoned_start) {
        lines.push("The service gave up a start and deleted the VM. The model never does that, under any setting.");
    } else if !fits(backtest, Aspect::Order) || !fits(backtest, Aspect::AtOnce) {
        lines.push("Did the group have this scenario's size, limits and checks at the time?");
    }
    if !fits(backtest, Aspect::Times) {
        lines.push(
            "The timings may be wrong; `mendsim calibrate` measures them. Or a restart did not cure \
             the fault, as after a bad release.",
        );
    }
    lines.into_iter().map(str::to_owned).collect()
}

fn healing(backtest: &Backtest) -> String {
    match &backtest.healing_that_fits[..] {
        [] => "Neither `race` nor `restart-first` fits the log, with the rest of this scenario."
            .to_owned(),
        [rule] if *rule == backtest.healing => {
            format!("Only `{rule}` fits the log, and the scenario has it.")
        }
        [rule] => format!(
            "Only `{rule}` fits the log. The scenario has `{}`; set `healing: {rule}`.",
            backtest.healing
        ),
        _ => "The log cannot tell `race` from `restart-first`: both fit.".to_owned(),
    }
}

fn advice(shorter: &Shorter, backtest: &Backtest) -> String {
    let incident = match backtest.incidents {
        1 => "the incident".to_owned(),
        _ => format!("the largest incident ({})", shorter.began),
    };
    let doubt = if backtest.agrees {
        ""
    } else {
        " The log does not confirm the model, so trust this less."
    };
    let Some(best) = shorter.alternatives.first() else {
        return format!(
            "None of the values tried for the four limits would have shortened {incident}.{doubt}"
        );
    };
    let by = |change: Estimate, less: &str, more: &str| {
        let is_sure = change.interval.is_some_and(|it| it.low > 0.0 || it.high < 0.0);
        let word = if change.mean < 0.0 { less } else { more };
        (is_sure && change.mean.abs() >= 0.5)
            .then(|| format!("{} {word}", duration(change.mean.abs())))
    };
    let length = match (shorter.current.stuck_runs, best.outcome.stuck_runs) {
        (0, 0) => by(best.until_whole_change_s, "shorter", "longer")
            .map_or("have been about as long".to_owned(), |change| format!("have been {change}")),
        (_, 0) => format!("have been over in {}", duration(best.outcome.until_whole_s)),
        (_, stuck) => {
            format!("never have ended in {} of {}", count(stuck), counted(backtest.runs, "run"))
        }
    };
    let downtime = by(best.downtime_change_s, "less", "more")
        .map(|change| format!(", with {change} downtime"));
    format!(
        "With {}, {incident} would {length}{}.{doubt}",
        best.changes.join(" "),
        downtime.unwrap_or_default()
    )
}

fn measures(backtest: &Backtest) -> Body {
    let write = |it: &Comparison, value| match it.measure.aspect() {
        Aspect::Times => duration(value),
        _ => number(value),
    };
    let range = |it: &&Comparison| match (write(it, it.low), write(it, it.high)) {
        (low, high) if low == high => Cell::text(low),
        (low, high) => Cell::text(format!("{low} to {high}")),
    };
    // Where a kind of action is missing on one side, its place in the order says nothing more.
    let moves_differ =
        backtest.measures.iter().any(|it| matches!(it.measure, Measure::Move { .. }) && !it.within);
    let is_shown = |it: &&Comparison| match it.measure {
        Measure::Move { to: Phase::Starting | Phase::Creating, .. } => it.log + it.high > 0.0,
        Measure::Move { .. } => !it.within,
        Measure::Before { .. } => !it.within && !moves_differ,
        _ => true,
    };
    let rows = Vec::from_iter(backtest.measures.iter().filter(is_shown));
    Table::of(&rows, |it| !it.within)
        .column(Text, "Measure", |it| Cell::text(label(it.measure, backtest.incidents)))
        .column(Text, "Log", |it| Cell::text(write(it, it.log)))
        .column(Text, "Model", range)
        .column(Text, "Fits", |it| Cell::text(if it.within { "yes" } else { "no" }))
        .note(format!(
            "{} of the model's runs lie within all its ranges. A time may be off by 5s or 5%.",
            percent(COVERAGE)
        ))
        .into()
}

fn settings(shorter: &Shorter) -> Body {
    let others = shorter.alternatives.iter().map(|it| (&it.outcome, Some(it)));
    let rows = Vec::from_iter([(&shorter.current, None)].into_iter().chain(others));
    let length = |it: &Outcome| {
        Cell::text(format!(
            "{}{}",
            if it.stuck_runs > 0 { "over " } else { "" },
            duration(it.until_whole_s)
        ))
    };
    let change = |change: Estimate| Cell::estimate(change, |it| signed(it.round(), duration));
    Table::of(&rows, |it| it.1.is_none())
        .column(Text, "Setting", |it| Cell::text(it.1.map_or("The current setting".to_owned(), |it| it.changes.join(" "))))
        .column(Text, "Until whole", |it| length(it.0))
        .column(WithSmallPrint, "Change", |it| Some(change(it.1?.until_whole_change_s)))
        .column(Text, "Downtime", |it| Cell::number(it.0.downtime_s, duration))
        .column(WithSmallPrint, "Change", |it| Some(change(it.1?.downtime_change_s)))
        .note("These are the model's means, with no load. Downtime is the time with too few VMs for the SLO.")
        .into()
}

fn label(measure: Measure, incidents: usize) -> String {
    match measure {
        Measure::MostOut => "Most VMs out at once".to_owned(),
        Measure::MostExtra => "Most extra VMs at once".to_owned(),
        Measure::MostStarting => "Most VMs being created or started at once".to_owned(),
        Measure::MostStopping => "Most VMs being stopped at once".to_owned(),
        Measure::MeanRecovery => "Mean time to recover a VM".to_owned(),
        Measure::UntilWhole if incidents > 1 => "Longest time until the group was whole".to_owned(),
        Measure::UntilWhole => "Time until the group was whole".to_owned(),
        Measure::Move { from: Phase::Deleted, to: Phase::Creating } => "Creations".to_owned(),
        Measure::Move { from: Phase::Stopped, to: Phase::Starting } => "Starts".to_owned(),
        Measure::Move { from, to } => format!("Moves from {} to {}", state(from), state(to)),
        Measure::Before { first, then } => {
            format!("Incidents with the first {} before the first {}", action(first), action(then))
        }
    }
}

fn state(phase: Phase) -> &'static str {
    match phase {
        Phase::Stopping => "stopping",
        Phase::Stopped => "stopped",
        Phase::Updating => "updating",
        Phase::Starting => "starting",
        Phase::Creating => "creating",
        Phase::Booting => "booting",
        Phase::Running => "running",
        Phase::Deleted => "deleted",
    }
}

/// What it is to enter a phase.
fn action(phase: Phase) -> &'static str {
    match phase {
        Phase::Stopping => "stop",
        Phase::Stopped => "power-off",
        Phase::Updating => "update",
        Phase::Starting => "start",
        Phase::Creating => "creation",
        Phase::Booting => "boot",
        Phase::Running => "recovery",
        Phase::Deleted => "deletion",
    }
}
