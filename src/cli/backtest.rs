//! `mendsim backtest`: the group's own log beside the model.

use std::path::PathBuf;

use super::exit::{Exit, Failure, say, warn};
use super::input::ScenarioArgs;

use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs};
use super::repository;
use super::shell::{path_word, repeated};
use super::{decision, files};

use crate::backtest::{FEWEST_RUNS, MOST_LINES, MOST_RUNS, Request, backtest};
use crate::calibrate::log;
use crate::report::commands::backtest::document;
use crate::report::words::count;
use crate::scenario::{Scenario, split_assignment};

/// What the chart needs beyond the summary.
pub(super) const LANES: &str = "lanes.json";

/// Test the model on your group's log, and find what would have shortened its incident
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The group's log, copied from the console or as JSON or YAML; `-` for standard input
    #[arg(long, value_name = "FILE")]
    log: PathBuf,
    /// Say how the incident would have gone with this change (repeatable) [default: try other
    /// values of the four limits]
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    with: Vec<String>,
    #[command(flatten)]
    input: ScenarioArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim backtest web.yaml --log tuesday.log
  mendsim backtest infra/ --log tuesday.log --with max_unavailable=3
  yc compute instance-group list-logs web --limit 100000 --format json |
    mendsim backtest web.yaml --log -

The exit status is 0 whether or not the model agrees; the JSON has `agrees`.";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let Args { input, output, with, .. } = &args;
    if files::is_stdin(&args.log) && files::is_stdin(&input.path) {
        return Err(Failure::bad_input("only one of the scenario and --log can be standard input"));
    }
    args.threads.start()?;
    let input = &repository::resolve(input)?;
    let scenario = input.load()?;
    let changed = args.changed(&scenario)?;
    let text = input.tables.read(&input.definition.files, &args.log).map_err(Failure::BadInput)?;
    let log = read_log(&files::label(&args.log), &text).map_err(Failure::BadInput)?;
    let (runs, seed) = (scenario.runs().clamp(FEWEST_RUNS, MOST_RUNS), scenario.seed());
    if input.runs.is_some() && runs != scenario.runs() {
        let [runs, fewest, most] = [runs, FEWEST_RUNS, MOST_RUNS].map(count);
        say(format_args!("note: making {runs} runs, as a backtest takes from {fewest} to {most}"));
    }
    let words = input.words(&scenario);
    let request = Request {
        scenario: &scenario,
        log: &log,
        runs,
        with: changed.as_ref().map(|changed| (&with[..], changed)),
        with_picture: !output.no_charts,
        reproduce: format!(
            "mendsim backtest {words} --log {} --runs {runs} --seed {seed}{}",
            path_word(&args.log),
            repeated("--with", with)
        ),
        compare: &|changes| format!("mendsim compare {words}{}", repeated("--with", changes)),
    };

    let mut folder = Folder::open(&output.path(input))?;
    folder.subject += &input.with_path(&args.log).subject();
    output.make_sure_of(&folder, &[LANES], &["backtest"])?;
    let summary = &backtest(request, &TerminalProgress::start())?;
    let stamp = decision::stamp("backtest", &[&scenario], (&text, with));
    if let Some(picture) = &summary.picture {
        folder.write(LANES, &stamp.compact(picture))?;
    }
    output.finish(folder, Results { stamp, summary, recording: None, document })?;
    Ok(Exit::Done)
}

impl Args {
    fn changed(&self, scenario: &Scenario) -> Result<Option<Scenario>, Failure> {
        if self.with.is_empty() {
            return Ok(None);
        }
        let changes = self.with.iter().map(|it| split_assignment(it, &format!("--with {it}")));
        let changed = scenario.with(&changes.collect::<Result<Vec<_>, _>>()?)?;
        changed.warnings().iter().filter(|it| !scenario.warnings().contains(it)).for_each(warn);
        Ok(Some(changed))
    }
}

fn read_log(name: &str, text: &str) -> Result<log::Log, String> {
    let log = log::read(name, text, None)?;
    if log.lines.len() > MOST_LINES {
        let [lines, limit] = [log.lines.len(), MOST_LINES].map(|lines| count(lines as u64));
        return Err(format!(
            "{name} has {lines} lines, and the limit is {limit}; keep the days that matter"
        ));
    }
    Ok(log)
}
