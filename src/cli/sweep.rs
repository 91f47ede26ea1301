//! `mendsim sweep`: every combination of some settings, whole or a shard of it.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;

use serde_json::json;

use super::exit::{self, Exit, Failure, say, shown, warn};
use super::input::ScenarioArgs;
use super::output::runs::{self, RUNS, RunsFile, saved_length};
use super::output::saved::{SUMMARY, Saved, Stamp, WORST_RUN};
use super::output::shard::{SHARD, SavedShard, ShardFile, plan_with_checksum, same_plan};
use super::output::{
    Folder, Format, OutputArgs, Results, TerminalProgress, ThreadArgs, cannot_write, checksum,
};
use super::repository;
use super::shell::repeated;
use crate::experiment::summary::{SweepSummary, assignments};
use crate::experiment::{Case, CauseTotals, Grid, Plan, Shard, Worst};
use crate::metrics::Figures;
use crate::metrics::replay::Recording;
use crate::report::commands::sweep::{document, dry_run_text, skipped_lines};
use crate::report::csv::sweep_table;
use crate::report::words::{count, counted};
use crate::scenario::{Axis, Scenario};

pub(super) const SWEEP_TABLE: &str = "sweep.csv";

/// Run every combination of some settings on the same faults, and rank them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: ScenarioArgs,
    /// A key and its values, as in max_unavailable=0..3 or health_check.interval=2s,10s
    /// (repeatable) [default: the scenario's `sweep` section]
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Finish an interrupted sweep from the runs that it saved; with none, start it
    #[arg(long)]
    resume: bool,
    /// Make only part I of N, counted from 0, for `mendsim merge`
    #[arg(long, value_name = "I/N", allow_hyphen_values = true)]
    shard: Option<Shard>,
    /// Check the sweep, and say how large it is and which files it reads, without running it
    #[arg(long, conflicts_with_all = ["resume", "shard"])]
    dry_run: bool,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim sweep web.yaml --vary max_unavailable=0..3 --vary max_expansion=0..3
  mendsim sweep web.yaml --vary events.0.mtbf=60d,240d --runs 100000 --resume
  mendsim sweep web.yaml --vary max_unavailable=1..3 --shard 0/4 --out parts/0";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let args = Args { input: repository::resolve(&args.input)?, ..args };
    args.threads.start()?;
    let scenario = super::workload::fit(args.input.load()?, None)?;
    let grid = Grid::new(&scenario, &args.axes(&scenario)?).map_err(Failure::bad_input)?;
    grid.warnings.iter().for_each(warn);
    skipped_lines(&grid.axes, &grid.skipped).iter().for_each(warn);
    let plan = args.plan(&scenario, &grid);
    let sweep = Sweep { stamp: Stamp::new("sweep", grid.hash()), args, grid };
    match sweep.args.shard {
        None if sweep.args.dry_run => sweep.describe(&plan)?,
        None => sweep.whole(plan)?,
        Some(shard) => sweep.part(plan, shard)?,
    }
    Ok(Exit::Done)
}

/// Writes and prints a sweep whose `runs.csv` is in the folder.
pub(super) fn finish(
    mut folder: Folder,
    output: &OutputArgs,
    stamp: Stamp,
    summary: &SweepSummary,
    recording: Option<Recording>,
) -> Result<(), Failure> {
    folder.write(SWEEP_TABLE, &sweep_table(summary))?;

    output.finish(folder, Results { stamp, summary, recording, document })
}

impl Args {
    fn axes(&self, scenario: &Scenario) -> Result<Vec<Axis>, Failure> {
        if !self.vary.is_empty() {
            if scenario.written("sweep").is_some() {
                say("note: --vary takes the place of the scenario's `sweep` section");
            }
            return self.vary.iter().map(|assignment| Ok(scenario.axis(assignment)?)).collect();
        }
        Some(scenario.sweep()?).filter(|axes| !axes.is_empty()).ok_or_else(|| {
            Failure::bad_input(
                "there is nothing to vary: give the scenario a `sweep` section, or add flags such \
                 as --vary max_unavailable=0..3 --vary max_expansion=0..3",
            )
        })
    }

    fn plan(&self, scenario: &Scenario, grid: &Grid) -> Plan {
        let (words, runs, seed) = (self.input.words(scenario), scenario.runs(), scenario.seed());
        let vary = repeated("--vary", &self.vary);
        let trace = |case: &Case| {
            let changes = [assignments(&grid.axes, &case.values), case.held.clone()].concat();
            let changes = repeated("--set", &changes);
            format!("mendsim trace {words}{changes} --seed {}", case.seed)
        };
        grid.plan(format!("mendsim sweep {words}{vary} --runs {runs} --seed {seed}"), trace)
    }
}

struct Sweep {
    args: Args,
    grid: Grid,
    stamp: Stamp,
}

impl Sweep {
    fn describe(&self, plan: &Plan) -> Result<(), Failure> {
        let paths = self.args.input.definition.files.paths();
        let files: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        exit::print(match self.args.output.format {
            Format::Json => {
                let (runs, plan) = (plan.rows(), plan_with_checksum(plan, &self.stamp));
                self.stamp.pretty(&json!({"runs": runs, "files": files, "plan": plan}))
            }
            Format::Text => dry_run_text(plan, &files).into(),
        })
    }

    fn whole(&self, plan: Plan) -> Result<(), Failure> {
        let output = &self.args.output;
        let mut folder = Folder::lock_for(&output.path(&self.args.input))?;
        let finished = self.finished_summary(&folder, &plan)?;
        output.make_sure_of(&folder, &[RUNS, SWEEP_TABLE], &[])?;
        let summary = if let Some(summary) = finished {
            say("note: this sweep had already finished");
            folder.keep(RUNS);
            plan.relabel(summary)
        } else {
            let mut tallies = plan.tallies();
            let add = |combination: usize, row: &Figures| tallies[combination].add(row);
            self.simulate(&mut folder, &plan, 0..plan.rows(), add)?;
            plan.sum_up_sweep(tallies)
        };
        let worst = summary.combinations[summary.featured].outcome.worst_run.run;
        let recording = (!output.no_charts).then(|| self.grid.record(summary.featured, worst));
        finish(folder, output, self.stamp.clone(), &summary, recording.transpose()?)
            .map_err(|failure| resumable(failure, "all the runs"))
    }

    /// What `--resume` finds of this sweep, if that is finished and unchanged.
    fn finished_summary(
        &self,
        folder: &Folder,
        plan: &Plan,
    ) -> Result<Option<SweepSummary>, Failure> {
        let saved = self.args.resume.then(|| Saved::read(&folder.path().join(SUMMARY)).ok());
        let Some(saved) = saved.flatten().filter(|saved| saved.stamp == self.stamp) else {
            return Ok(None);
        };
        folder.adopt([SUMMARY, WORST_RUN, RUNS, SWEEP_TABLE])?;
        set_aside_edited(folder, &[RUNS, SUMMARY, SWEEP_TABLE])?;
        let summary = saved.sound_contents(SweepSummary::is_sound).ok().filter(|summary| {
            summary.combinations.len() == self.grid.cases.len()
                && [RUNS, SUMMARY].iter().all(|name| folder.path().join(name).is_file())
        });
        let Some(summary) = summary else { return Ok(None) };
        if folder.has_checksum(RUNS) || rows_add_up(folder, plan, &summary) {
            return Ok(Some(summary));
        }
        folder.set_aside(RUNS).map(|()| None)
    }

    fn part(&self, plan: Plan, shard: Shard) -> Result<(), Failure> {
        let mut destination = self.args.output.path(&self.args.input);
        if self.args.output.out.is_none() {
            destination.path.push(format!("shard-{}-of-{}", shard.index, shard.count));
        }
        let (mut folder, path) = (Folder::lock_for(&destination)?, destination.path);
        let (rows, total) = (shard.rows(&plan), plan.rows());
        let is_this = |saved: SavedShard| {
            (&saved.stamp, saved.shard) == (&self.stamp, shard)
                && saved.file().is_ok_and(|file| same_plan(&plan, file.plan))
        };
        if self.args.resume && SavedShard::check(&path).is_ok_and(is_this) {
            say("note: this shard had already finished");
        } else {
            if self.args.resume {
                set_aside_edited(&folder, &[RUNS, SHARD])?;
            }
            folder.make_sure_of([RUNS, SHARD])?;
            let mut worst = Worst::new(&plan);
            let mut causes = BTreeMap::<_, CauseTotals>::new();
            self.simulate(&mut folder, &plan, rows.clone(), |index, row| {
                worst.consider(index, row);
                causes.entry(index).or_default().add(&row.causes);
            })?;
            let worst_run = worst.place().map(|(index, run)| self.grid.record(index, run));
            let runs_sha256 = checksum(&folder.add(RUNS)?).map_err(cannot_write(&path))?;
            let (worst_run, causes) = (worst_run.transpose()?, Some(causes));
            let file = ShardFile { shard, runs_sha256, plan, worst_run, causes };
            folder.write(SHARD, &file.to_json(&self.stamp))?;
            say(folder.publish(&format!("sweep --shard {shard}"))?);
        }
        let runs = rows.end - rows.start;
        exit::print(match self.args.output.format {
            Format::Json => self.stamp.pretty(&json!({"shard": shard, "runs": runs})),
            Format::Text => {
                format!("Shard {shard} is done: {} of {}.\n", count(runs), counted(total, "run"))
                    .into()
            }
        })
    }

    /// Gives `receive` these rows in order, the saved ones and then new ones, which it saves.
    fn simulate(
        &self,
        folder: &mut Folder,
        plan: &Plan,
        rows: Range<u64>,
        mut receive: impl FnMut(usize, &Figures) + Send,
    ) -> Result<(), Failure> {
        self.choose_draft(folder, &rows)?;
        let mut runs = RunsFile::open(folder, plan, rows.clone(), &mut receive)?;
        let saved = |runs: &RunsFile| {
            format!(
                "{} of {}",
                count(runs.missing.start - rows.start),
                counted(rows.end - rows.start, "run")
            )
        };
        if runs.missing != rows {
            say(format_args!("note: resuming after {}", saved(&runs)));
        }
        runs.complete(&self.grid, TerminalProgress::new(true), receive).map_err(|failure| {
            if let Failure::BadInput(_) = failure {
                folder.abandon();
            }
            resumable(failure, &saved(&runs))
        })
    }

    fn choose_draft(&self, folder: &mut Folder, rows: &Range<u64>) -> Result<(), Failure> {
        let label = format!("{:.16}-{}-{}-", self.stamp.hash, rows.start, rows.end);
        let own = folder.unfinished(&label).into_iter().max_by_key(|draft| saved_length(draft));
        let (any, place) = (!folder.unfinished("").is_empty(), shown(folder.path()));
        if any && !self.args.resume {
            warn(format_args!(
                "{place} holds an unfinished sweep, which is deleted when this one is done; to \
                 finish that instead, interrupt this and give its command again with --resume"
            ));
        } else if any && own.is_none() {
            return Err(Failure::BadInput(format!(
                "cannot resume: the unfinished sweep in {place} had another scenario, seed, number \
                 of runs, shard or release; give its command again, or leave out --resume to start \
                 again"
            )));
        }
        folder.save_as_it_goes(&label, own.filter(|_| self.args.resume))
    }
}

fn set_aside_edited(folder: &Folder, names: &[&str]) -> Result<(), Failure> {
    let mut edited = names.iter().filter(|name| folder.make_sure_of([name]).is_err());
    edited.try_for_each(|name| folder.set_aside(name))
}

/// Whether the finished rows give the means of their summary: the test where there is no checksum.
fn rows_add_up(folder: &Folder, plan: &Plan, summary: &SweepSummary) -> bool {
    let Ok(file) = File::open(folder.path().join(RUNS)) else { return false };
    let mut tallies = plan.tallies();
    let rows = runs::read(file, plan, 0..plan.rows());
    let count = rows.map(|(combination, row, _)| tallies[combination].add(&row)).count();
    count as u64 == plan.rows()
        && tallies.into_iter().zip(&summary.combinations).all(|(tally, saved)| {
            let (found, saved) = (tally.outcome(&saved.combination.setup), &saved.outcome);
            (found.metrics, found.missed_slo, found.recovery)
                == (saved.metrics.clone(), saved.missed_slo, saved.recovery)
        })
}

/// Adds how to carry on to a failure that allows it.
fn resumable(failure: Failure, saved: &str) -> Failure {
    let advice = format!("{saved} are saved; add --resume to finish the sweep");
    match failure {
        Failure::Interrupted(_) => Failure::Interrupted(format!("interrupted; {advice}")),
        Failure::CannotWrite(cause) => Failure::CannotWrite(format!("{cause}; {advice}")),
        hopeless => hopeless,
    }
}
