//! `mendsim run`: many runs of one scenario.

use std::fs::File;
use std::io::{BufWriter, Write};

use super::exit::{Exit, Failure};
use super::input::ScenarioArgs;
use super::output::runs::RunsFile;
use super::output::saved::Stamp;
use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs, cannot_write};
use super::repository::{self, AllArgs, Round};
use crate::decide::summary::Assessment;
use crate::experiment::summary::{RunSummary, Setup};
use crate::experiment::{Grid, Progress};
use crate::lint::{self, Rule};
use crate::report::commands::{audit, run::document};
use crate::report::csv;

pub(super) const CAUSES: &str = "causes.csv";
pub(super) const OUTAGES: &str = "outages.csv";

/// Run a scenario many times, and say how available the group is and why it is down
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: ScenarioArgs,
    /// Also write outages.csv: each spell of downtime, with its cause
    #[arg(long)]
    outages: bool,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    all: AllArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim run web.yaml
  mendsim run web.yaml --set max_unavailable=3 --runs 10000
  mendsim run --all .
  mendsim run infra/ --no-charts --format json";

pub(super) fn execute(
    Args { input, outages, threads, output, all }: Args,
) -> Result<Exit, Failure> {
    threads.start()?;
    if !all.all {
        return run(&repository::resolve(&input)?, outages, &output).map(|_| Exit::Done);
    }
    let mut round = Round::start("run", &input, &all)?;
    let folder = round.open(&output, &[])?;
    round.each(|mut turn| {
        let summary = run(turn.input, outages, &turn.output(&output, &folder))?;
        turn.entry.take_outcome(&summary.setup, &summary.outcome);
        turn.entry.cause = audit::cause((&summary.setup, &summary.outcome));
        Ok(())
    })?;
    repository::finish(&output, folder, &round.sum_up(if outages { " --outages" } else { "" }))
}

fn run(input: &ScenarioArgs, outages: bool, output: &OutputArgs) -> Result<RunSummary, Failure> {
    let scenario = super::workload::fit(input.load()?, None)?;
    let grid = Grid::new(&scenario, &[]).map_err(Failure::bad_input)?;
    let (words, runs, seed) = (input.words(&scenario), scenario.runs(), scenario.seed());
    let reproduce = format!("mendsim run {words} --runs {runs} --seed {seed}");
    let plan = grid.plan(reproduce, |_| format!("mendsim trace {words} --seed {seed}"));

    let mut folder = Folder::open(&output.path(input))?;
    let own: &[&str] = if outages { &[CAUSES, OUTAGES] } else { &[CAUSES] };
    output.make_sure_of(&folder, own, &["downtime", "guesses"])?;
    let progress = TerminalProgress::new(!outages && output.within.is_none());
    let (mut tallies, mut runs_down) = (plan.tallies(), Vec::new());
    RunsFile::open(&mut folder, &plan, 0..runs, |_, _| {})?.complete(
        &grid,
        progress,
        |_, row| {
            tallies[0].add(row);
            runs_down.extend((outages && row.outages > 0).then_some(row.run));
        },
    )?;
    let summary = plan.sum_up_run(tallies);
    folder.write(CAUSES, &csv::causes_table(&summary.setup, &summary.outcome))?;
    if outages {
        write_outages(&mut folder, &grid, &summary.setup, &runs_down)?;
    }

    let worst = (!output.no_charts).then(|| grid.record(0, summary.outcome.worst_run.run));
    let mut unsimulated = lint::findings(&scenario);
    unsimulated.retain(|it| {
        matches!(it.rule, Rule::BlockedCheck | Rule::NoSuchZone | Rule::HandMadeTargets)
    });
    let (stamp, summary) =
        (Stamp::new("run", grid.hash()), Assessment { runs: summary, unsimulated });
    output.finish(
        folder,
        Results { stamp, summary: &summary, recording: worst.transpose()?, document },
    )?;
    Ok(summary.runs)
}

/// Plays these runs again, a few at a time, so that no run has to keep its spells.
fn write_outages(
    folder: &mut Folder,
    grid: &Grid,
    setup: &Setup,
    runs: &[u64],
) -> Result<(), Failure> {
    const RUNS_AT_A_TIME: usize = 256;
    let target = folder.path().join(OUTAGES);
    let failure = cannot_write(&target);
    let mut file = BufWriter::new(File::create(folder.add(OUTAGES)?).map_err(&failure)?);
    file.write_all(&csv::outages_header()).map_err(&failure)?;
    let progress = TerminalProgress::start();
    progress.expect(runs.len() as u64);
    for runs in runs.chunks(RUNS_AT_A_TIME) {
        for (run, outages) in runs.iter().zip(grid.outages(0, runs, &progress)?) {
            let lines = csv::outages_lines(*run, &outages, &setup.events);
            file.write_all(&lines).map_err(&failure)?;
        }
    }
    file.flush().map_err(failure)
}
