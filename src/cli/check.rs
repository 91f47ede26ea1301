//! `mendsim check`: a gate for CI.

use std::path::PathBuf;

use super::decision::{self, ToleranceArgs};
use super::exit::{Exit, Failure};
use super::input::ScenarioArgs;
use super::output::saved::{JUNIT, MARKDOWN};
use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs};
use super::repository::{self, AllArgs};
use super::shell::path_word;
use super::values;
use crate::decide::summary::{Gate, Ruling};
use crate::decide::{DEFAULT_MAX_MISS, Pair, Question};
use crate::lint::Rule;
use crate::report::commands::check::document;
use crate::report::commands::lint::allow_flags;
use crate::scenario::percentage;

/// Check a change in CI: fail if the SLO is missed too often, or if things get worse
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The highest chance of missing the SLO that passes [default: 5%, or none with --baseline
    /// alone]
    #[arg(long, value_name = "CHANCE", value_parser = values::chance)]
    #[arg(allow_hyphen_values = true)]
    max_miss: Option<f64>,
    /// Also fail if the scenario is worse than this one, on the same faults and under its SLO
    #[arg(long, value_name = "SCENARIO")]
    baseline: Option<PathBuf>,
    /// The smaller group or the new SLO is intended: only --max-miss decides, under the
    /// scenario's own SLO
    #[arg(long, requires = "baseline")]
    accept_slo: bool,
    /// Accept the objections of a rule, such as not-simulated (repeatable, or several with commas)
    #[arg(long, value_name = "RULE", value_enum, value_delimiter = ',', ignore_case = true)]
    #[arg(requires = "baseline", hide_possible_values = true)]
    allow: Vec<Rule>,
    #[command(flatten)]
    tolerance: ToleranceArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: ScenarioArgs,
    #[command(flatten)]
    all: AllArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim check web.yaml --max-miss 5%
  mendsim check web.yaml --max-miss 5% --baseline ../main/web.yaml --out gate
  mendsim check --all . --baseline ../main

The results include check.md, Markdown for a pull request, and junit.xml, JUnit XML for a CI server.

Exit status: 0 passed, 1 failed, 3 too few runs to tell. Each verdict has 95% confidence.";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let Args { input, output, baseline, all, .. } = &args;
    args.threads.start()?;
    if all.all {
        let flags = [
            baseline.as_ref().map(|path| format!(" --baseline {}", path_word(path))),
            args.accept_slo.then(|| " --accept-slo".to_owned()),
            Some(allow_flags(&args.allow)),
            args.max_miss.map(|it| format!(" --max-miss {}", percentage(it))),
            Some(args.tolerance.flag()),
        ];
        let flags = String::from_iter(flags.into_iter().flatten());
        let one =
            |input: &_, baseline: Option<&_>, output: &_| check(&args, input, baseline, output);
        return repository::check((input, all), baseline.as_deref(), output, &flags, &one);
    }
    let input = &repository::resolve(input)?;
    let baseline = baseline.as_ref().map(|path| repository::baseline(input, path)).transpose()?;
    Ok(match check(&args, input, baseline.as_ref(), output)?.verdict {
        Ruling::Pass => Exit::Done,
        Ruling::Undecided => Exit::TooFewRuns,
        Ruling::Fail => Exit::GateFailed,
    })
}

fn check(
    args: &Args,
    input: &ScenarioArgs,
    baseline: Option<&ScenarioArgs>,
    output: &OutputArgs,
) -> Result<Gate, Failure> {
    let tolerance = &args.tolerance;
    let mut checked = decision::contender(input)?;
    checked.scenario =
        super::workload::fit(checked.scenario, args.max_miss.or(Some(DEFAULT_MAX_MISS)))?;
    let scenario = checked.scenario.clone();
    let accepts_slo = args.accept_slo && baseline.is_some();
    let needs_limit = baseline.is_none() || args.accept_slo;
    let max_miss = args.max_miss.or(needs_limit.then_some(DEFAULT_MAX_MISS));
    let question =
        Question { max_miss, tolerance_s: tolerance.seconds(), accepts_slo, allowed: &args.allow };
    let other = baseline.map(|it| decision::partner(&checked, it)).transpose()?;
    let reproduce = format!(
        "mendsim check {}{}{}{} {}",
        input.words(&scenario),
        baseline
            .map_or(String::new(), |it| format!(" --baseline {}", path_word(&it.as_typed().path))),
        if accepts_slo { " --accept-slo" } else { "" },
        baseline.map_or(String::new(), |_| allow_flags(&args.allow)),
        tolerance.closing_flags(max_miss, &scenario)
    );
    let sides = Vec::from_iter([&checked].into_iter().chain(&other).map(|it| &it.scenario));
    let stamp = decision::stamp("check", &sides, question);
    let pair = other.map(|it| decision::pair(input, it, checked.clone(), &[])).transpose()?;
    let pair = pair.map(Pair::sharing_events).transpose().map_err(Failure::BadInput)?;

    let mut folder = Folder::open(&output.path(input))?;
    output.make_sure_of(&folder, &[MARKDOWN, JUNIT], &["difference"])?;
    let summary = &match &pair {
        Some(pair) => pair.check(question, reproduce, &TerminalProgress::start()),
        None => checked.check(question, reproduce, &TerminalProgress::start()),
    }?;
    let scenario = pair.as_ref().map_or(&scenario, |pair| pair.checked(question));
    let recording = decision::record_worst(output, scenario, &summary.checked.outcome)?;
    if let Some(baseline) = &summary.baseline {
        decision::save_differences(output, &mut folder, &stamp, &baseline.comparison)?;
    }
    output.finish(folder, Results { stamp, summary, recording, document })?;
    Ok(summary.clone())
}
