//! `mendsim merge`: the shards of a sweep, put together.

use std::path::{Path, PathBuf};

use super::exit::{Exit, Failure, say, shown};
use super::output::runs::{self, RunsFile};
use super::output::shard::{SavedShard, same_plan};
use super::output::{Folder, OutputArgs, TerminalProgress, ThreadArgs};
use super::sweep::{self, SWEEP_TABLE};
use crate::experiment::{CauseTotals, Halt, Plan, Progress, Shard, Tally};
use crate::metrics::Figures;
use crate::report::csv::RunsTable;

/// Put the shards of a sweep together, into the same results as one plain sweep
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("out", |out| out.required(true).help("Where to write the results")))]
pub(super) struct Args {
    /// The folders that `mendsim sweep --shard` wrote, in any order
    #[arg(value_name = "DIR", required = true)]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    threads: ThreadArgs,
    #[command(flatten)]
    output: OutputArgs,
}

const EXAMPLES: &str = "\
Example:
  mendsim sweep web.yaml --vary max_unavailable=1..3 --shard 0/2 --out parts/0
  mendsim sweep web.yaml --vary max_unavailable=1..3 --shard 1/2 --out parts/1
  mendsim merge parts/0 parts/1 --out outputs/web";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    args.threads.start()?;
    let out = args.output.out.as_deref().expect("--out is required");
    let shards = args.shards.iter().map(|folder| SavedShard::check(folder));
    let mut shards = shards.collect::<Result<Vec<_>, _>>()?;
    shards.sort_by_key(|saved| saved.shard.index);
    refuse_foreign(&shards).and(refuse_gaps(&shards)).and(refuse_overwriting(&shards, out))?;

    let plan = shards[0].file()?.plan;
    refuse_other_plans(&shards, &plan)?;
    let mut folder = Folder::lock(out)?;
    folder.subject.clone_from(&shards[0].stamp.hash);
    args.output.make_sure_of(&folder, &[SWEEP_TABLE], &[])?;
    let mut tallies = concatenate(&shards, &plan, &mut folder)?;
    add_causes(&shards, &mut tallies)?;
    let summary = plan.clone().sum_up_sweep(tallies);

    let worst = (summary.featured, summary.combinations[summary.featured].outcome.worst_run.run);
    let has_worst = |saved: &&SavedShard| {
        let runs = plan.runs_in(saved.shard.rows(&plan)).nth(worst.0);
        runs.is_some_and(|runs| runs.contains(&worst.1))
    };
    let file = shards.iter().find(has_worst).map(SavedShard::file).transpose()?;
    let recording = file.and_then(|file| file.worst_run);
    sweep::finish(folder, &args.output, shards[0].stamp.clone(), &summary, recording)?;
    Ok(Exit::Done)
}

/// The sweep is the one that most of the shards belong to.
fn refuse_foreign(shards: &[SavedShard]) -> Result<(), Failure> {
    let mut kin: Vec<_> = shards.iter().collect();
    kin.sort_by_key(|saved| (&saved.stamp.hash, saved.shard.count));
    let is_kin = |a: &&SavedShard, b: &&SavedShard| {
        (&a.stamp.hash, a.shard.count) == (&b.stamp.hash, b.shard.count)
    };
    let most = kin.chunk_by(is_kin).max_by_key(|kin| (kin.len(), kin[0].shard.index == 0));
    let ours = most.map_or(&shards[0], |kin| kin[0]);
    let Some(foreign) = shards.iter().find(|saved| !is_kin(saved, &ours)) else { return Ok(()) };
    let cause = if foreign.stamp.hash == ours.stamp.hash {
        "the sweep was cut into another number of shards"
    } else {
        "the scenario, the varied values, the seed, the number of runs or the release differs"
    };
    Err(Failure::BadInput(format!(
        "{} does not belong with {}: {cause}",
        named(foreign),
        named(ours)
    )))
}

/// The shards must be sorted.
fn refuse_gaps(shards: &[SavedShard]) -> Result<(), Failure> {
    const MOST_NAMED: usize = 10;
    if let Some([first, second]) = shards.array_windows().find(|[a, b]| a.shard == b.shard) {
        let (shard, first, second) = (first.shard, shown(&first.folder), shown(&second.folder));
        return Err(Failure::BadInput(format!(
            "shard {shard} is repeated: in {first} and in {second}"
        )));
    }
    let count = shards[0].shard.count;
    let is_missing = |index: &u64| shards.binary_search_by_key(index, |it| it.shard.index).is_err();
    let missing: Vec<_> =
        (0..count).filter(is_missing).map(|index| Shard { index, count }.to_string()).collect();
    Err(Failure::BadInput(match missing.len() {
        0 => return Ok(()),
        1 => format!("shard {} is missing", missing[0]),
        2..=MOST_NAMED => format!("shards {} are missing", missing.join(", ")),
        all => format!(
            "shards {} and {} more are missing",
            missing[..MOST_NAMED].join(", "),
            all - MOST_NAMED
        ),
    }))
}

/// Shards without a checksum can only be compared with each other, and with their rows.
fn refuse_other_plans(shards: &[SavedShard], plan: &Plan) -> Result<(), Failure> {
    if shards.iter().all(|saved| saved.has_checksum) {
        return Ok(());
    }
    for saved in shards {
        if !same_plan(plan, saved.file()?.plan) {
            return Err(saved.contradicts(&format!("that of {}", named(&shards[0]))));
        }
        let mut rows = runs::read(saved.runs()?, plan, saved.shard.rows(plan));
        if !rows.all(|(index, row, _)| runs::fits(&row, &plan.combinations[index].setup)) {
            return Err(saved.contradicts("its rows"));
        }
    }
    Ok(())
}

fn refuse_overwriting(shards: &[SavedShard], out: &Path) -> Result<(), Failure> {
    let Ok(out) = out.canonicalize() else { return Ok(()) };
    match shards.iter().find(|saved| saved.folder.canonicalize().is_ok_and(|it| it == out)) {
        Some(saved) => Err(Failure::BadInput(format!("--out would overwrite {}", named(saved)))),
        None => Ok(()),
    }
}

fn named(saved: &SavedShard) -> String {
    format!("shard {} in {}", saved.shard, shown(&saved.folder))
}

/// Writes `runs.csv` in this release's columns, and folds its rows.
fn concatenate(
    shards: &[SavedShard],
    plan: &Plan,
    folder: &mut Folder,
) -> Result<Vec<Tally>, Failure> {
    const ROWS_AT_A_TIME: usize = 1024;
    let mut merged = RunsFile::open(folder, plan, 0..plan.rows(), |_, _| {})?;
    let (mut tallies, progress) = (plan.tallies(), TerminalProgress::start());
    let table = RunsTable::new(plan);
    progress.expect(plan.rows());
    for saved in shards {
        let stretch = saved.shard.rows(plan);
        let mut rows = runs::read(saved.runs()?, plan, stretch.clone()).peekable();
        while let Some(&(combination, ..)) = rows.peek() {
            if progress.interrupted() {
                return Err(Halt::Interrupted.into());
            }
            let alike = std::iter::from_fn(|| rows.next_if(|next| next.0 == combination));
            let batch: Vec<Figures> = alike.take(ROWS_AT_A_TIME).map(|(_, row, _)| row).collect();
            batch.iter().for_each(|row| tallies[combination].add(row));
            merged.append(&table.lines(combination, &batch), &[], batch.len())?;
            progress.advance(batch.len() as u64);
        }
        if merged.missing.start != stretch.end {
            return Err(saved.lacks_rows());
        }
    }
    Ok(tallies)
}

/// A part of the causes would mislead, so there are none unless every shard has them.
fn add_causes(shards: &[SavedShard], tallies: &mut [Tally]) -> Result<(), Failure> {
    for saved in shards {
        let Some(causes) = saved.file()?.causes else {
            say(format_args!("note: the causes are left out, as {} has none", named(saved)));
            tallies.iter_mut().for_each(|tally| tally.causes = CauseTotals::default());
            break;
        };
        for (combination, totals) in causes {
            let tally =
                tallies.get_mut(combination).ok_or_else(|| saved.contradicts("its causes"))?;
            tally.causes.merge(&totals);
        }
    }
    Ok(())
}
