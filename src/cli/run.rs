//! `mendsim run`: many runs of one scenario.

use super::exit::{Exit, Failure};
use super::input::ScenarioArgs;
use super::output::runs::RunsFile;
use super::output::saved::Stamp;
use super::output::{Folder, OutputArgs, Results, ThreadArgs};
use crate::experiment::Grid;
use crate::report::{html, results};

/// Run a scenario many times, and say how available the group is and why it is down
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: ScenarioArgs,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim run web.yaml
  mendsim run web.yaml --set max_unavailable=3 --runs 10000
  mendsim run infra/ --no-charts --format json";

pub(super) fn execute(Args { input, threads, output }: Args) -> Result<Exit, Failure> {
    threads.start()?;
    let scenario = input.load()?;
    let grid = Grid::new(&scenario, &[]).map_err(Failure::bad_input)?;
    let (words, runs, seed) = (input.words(&scenario), scenario.runs(), scenario.seed());
    let reproduce = format!("mendsim run {words} --runs {runs} --seed {seed}");
    let plan = grid.plan(reproduce, |_| format!("mendsim trace {words} --seed {seed}"));

    let mut folder = Folder::open(&output.path(&input))?;
    output.make_sure_of(&folder, &[], &["downtime"])?;
    let mut tallies = plan.tallies();
    RunsFile::open(&mut folder, &plan, 0..runs, |_, _| {})?
        .complete(&grid, |combination, row| tallies[combination].add(row))?;
    let summary = plan.sum_up_run(tallies);

    let worst = (!output.no_charts).then(|| grid.record(0, summary.outcome.worst_run.run));
    let results = Results {
        stamp: Stamp::new("run", grid.hash()),
        summary: &summary,
        recording: worst.transpose()?,
        text: results::run_text,
        page: html::of_run,
    };
    output.finish(folder, results)?;
    Ok(Exit::Done)
}
