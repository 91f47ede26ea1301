//! The summary of `mendsim sweep`.

use std::iter::repeat;

use super::causes::{self, Runs};
use super::findings::{no_faults_in, stalls_in};
use super::layout::{bullet, labelled, paragraph, unbroken};
use super::phrases::{extent, objective, settings, small_print};
use super::ranking::ranking;
use super::run::worst_run;
use super::{cautions, sweep_verdict};
use crate::experiment::Plan;
use crate::experiment::summary::{Axis, Ranked, Setup, Skipped, SweepSummary, assignments};
use crate::input::printable;
use crate::report::words::counted;

pub(crate) fn sweep_text(sweep: &SweepSummary) -> String {
    let Ranked { combination, outcome, .. } = &sweep.combinations[sweep.featured];
    let no_faults = no_faults_in(sweep).map(|line| bullet(&line)).unwrap_or_default();
    let cautions: String = cautions::of_sweep(sweep).iter().map(|it| bullet(it)).collect();
    let stalls: String = stalls_in(sweep).iter().map(|stall| bullet(stall)).collect();
    let worst =
        format!("with {}, {}", sweep.label(&combination.values), worst_run(&outcome.worst_run));
    let mut blocks = vec![
        heading(sweep),
        paragraph(&sweep_verdict(sweep)) + &no_faults + &cautions,
        sweep_causes(sweep).iter().map(|(label, line)| labelled(label, line)).collect(),
        ranking(sweep) + &stalls,
        labelled("SLO", &sweep_slo(sweep))
            + &labelled("Worst run", &worst)
            + &labelled("", &unbroken(&combination.setup.replay(outcome.worst_run.run)))
            + &small_print(&sweep.about.assumptions),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

pub(crate) fn sweep_slo(sweep: &SweepSummary) -> String {
    common(sweep, objective).unwrap_or_else(|| "differs between the settings".to_owned())
}

/// The setting to start from, and a better one if there is any. Each comes with a word for it.
pub(crate) fn sweep_sides(sweep: &SweepSummary) -> Vec<(&'static str, &Ranked)> {
    let ranking = sweep.ranking();
    let own = match ranking.iter().find(|ranked| ranked.combination.current) {
        Some(current) => ("current", *current),
        None => ("worst", ranking[ranking.len() - 1]),
    };
    [own].into_iter().chain((own.1.rank > 1).then_some(("best", ranking[0]))).collect()
}

/// The main cause, those that the best setting shrinks, and those that no setting does.
pub(crate) fn sweep_causes(sweep: &SweepSummary) -> Vec<(&'static str, String)> {
    let sides = sweep_sides(sweep);
    let label = |ranked: &Ranked| match ranked.combination.current {
        true => "the current setting".to_owned(),
        false => sweep.label(&ranked.combination.values),
    };
    let (own, mut facts) = (sides[0].1, Vec::new());
    let cause = causes::main_cause(runs_of(own));
    facts.push(("Cause", Vec::from_iter(cause.map(|it| format!("With {}, {it}", label(own))))));
    if let Some((_, best)) = sides.get(1) {
        let [(_, shrunk), _, (_, worse)] = causes::effects(runs_of(own), runs_of(best));
        let of_best = |lines: Vec<String>| {
            let heading = (!lines.is_empty()).then(|| format!("by {}:", label(best)));
            heading.into_iter().chain(lines).collect()
        };
        facts.extend([("Shrunk", of_best(shrunk)), ("Made worse", of_best(worse))]);
    }
    if sweep.combinations.len() > 1 {
        let lines = causes::untouched(runs_of(own), sweep.combinations.iter().map(runs_of));
        let heading = (!lines.is_empty()).then(|| "by any setting tried:".to_owned());
        facts.push(("Not touched", heading.into_iter().chain(lines).collect()));
    }
    let lines = |(label, lines): (_, Vec<_>)| [label].into_iter().chain(repeat("")).zip(lines);
    facts.into_iter().flat_map(lines).collect()
}

fn runs_of(ranked: &Ranked) -> Runs<'_> {
    (&ranked.combination.setup, &ranked.outcome)
}

/// What `--dry-run` prints.
pub(crate) fn dry_run_text(plan: &Plan, files: &[String]) -> String {
    let combinations = counted(plan.combinations.len() as u64, "combination");
    labelled("Would run", &format!("{combinations}, {} in all", counted(plan.rows(), "run")))
        + &labelled("Reads", &files.join(", "))
}

/// One line for each reason that combinations were skipped for, up to a screenful.
pub(crate) fn skipped_lines(axes: &[Axis], skipped: &[Skipped]) -> Vec<String> {
    const MOST_LINES: usize = 10;
    let (mut lines, mut rest) = (Vec::new(), Vec::from_iter(skipped));
    while let Some(Skipped { values, reason }) = rest.first().copied()
        && lines.len() < MOST_LINES
    {
        let before = rest.len();
        rest.retain(|other| other.reason != *reason);
        let more = match before - rest.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let setting = assignments(axes, values).join(" ");
        lines.push(printable(&format!("skipped {setting}{more}: {reason}")));
    }
    if !rest.is_empty() {
        lines.push(format!("skipped {} more, which summary.json lists", rest.len()));
    }
    lines
}

/// What `describe` says of every combination, if it says the same of them all.
fn common(sweep: &SweepSummary, describe: impl Fn(&Setup) -> String) -> Option<String> {
    let mut all = sweep.combinations.iter().map(|ranked| describe(&ranked.combination.setup));
    all.next().filter(|first| all.all(|other| other == *first))
}

fn heading(sweep: &SweepSummary) -> String {
    let keys: Vec<_> = sweep.axes.iter().map(|axis| axis.key.as_str()).collect();
    let tried = counted(sweep.combinations.len() as u64, "combination");
    let size =
        common(sweep, extent).or_else(|| common(sweep, |setup| format!("seed {}", setup.seed)));
    let fixed = (0..5).filter_map(|index| common(sweep, |setup| settings(setup)[index].clone()));
    let shared: Vec<_> = size.into_iter().chain([fixed.collect::<Vec<_>>().join(" ")]).collect();
    let title = format!("{}: {tried} of {}", sweep.about.name, keys.join(", "));
    paragraph(&title) + &shared.iter().map(|line| paragraph(line)).collect::<String>()
}
