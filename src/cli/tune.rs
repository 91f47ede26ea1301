//! `mendsim tune`: the cheapest setting that keeps the SLO.

use super::decision::{self, DEFAULT_MAX_MISS, ToleranceArgs};
use super::exit::{Exit, Failure, warn};
use super::input::ScenarioArgs;
use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs};
use super::shell::repeated;
use super::values;
use crate::decide::{Goal, Request, Space, tune};
use crate::report::decision::{paste, tune_page, tune_text};

/// Find the cheapest setting that keeps the SLO, and say when that stops being true
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The highest chance of missing the SLO that will do [default: 5%]
    #[arg(long, value_name = "CHANCE", value_parser = values::chance)]
    #[arg(allow_hyphen_values = true)]
    max_miss: Option<f64>,
    /// Search another key beside the four limits, as in size=10..14, or only these values of a
    /// limit (repeatable)
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Do not try the recommendation with other rates, timings and rules
    #[arg(long)]
    no_sensitivity: bool,
    #[command(flatten)]
    tolerance: ToleranceArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    input: ScenarioArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim tune web.yaml
  mendsim tune web.yaml --max-miss 1% --vary size=10..14
  mendsim tune infra/ --vary max_expansion=0 --format json";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let Args { input, output, tolerance, vary, .. } = &args;
    args.threads.start()?;
    let scenario = input.load()?;
    let axes = vary.iter().map(|it| scenario.axis(it)).collect::<Result<Vec<_>, _>>()?;
    let space = Space::new(&scenario, &axes).map_err(Failure::BadInput)?;
    space.warnings.iter().for_each(warn);
    let (words, max_miss) = (input.words(&scenario), args.max_miss.unwrap_or(DEFAULT_MAX_MISS));
    let reproduce = format!(
        "mendsim tune {words}{}{} {}",
        repeated("--vary", vary),
        if args.no_sensitivity { " --no-sensitivity" } else { "" },
        tolerance.closing_flags(Some(max_miss), &scenario)
    );
    let question = (vary, max_miss, tolerance.seconds(), args.no_sensitivity);
    let stamp = decision::stamp("tune", &[&scenario], question);

    let folder = Folder::open(&output.path(input))?;
    output.make_sure_of(&folder, &[], &["trade-off", "sensitivity"])?;
    let progress = TerminalProgress::start();
    let request = Request {
        goal: Goal { max_miss, tolerance_s: tolerance.seconds() },
        with_sensitivity: !args.no_sensitivity,
        reproduce,
        trace: decision::trace_command(words),
        announce: &|stage| progress.label(stage),
    };
    let (mut summary, recommended) = tune(&space, request, &progress)?;
    drop(progress);
    summary.paste = paste(recommended.config(), &summary.changes());
    let (summary, recommended) = (&summary, &recommended);
    let recording = decision::record_worst(output, recommended, &summary.best().outcome)?;
    output
        .finish(folder, Results { stamp, summary, recording, text: tune_text, page: tune_page })?;
    Ok(Exit::Done)
}
