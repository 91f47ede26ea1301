//! `mendsim compare`: a change against its baseline, on the same faults.

use std::path::PathBuf;

use super::decision::{self, ToleranceArgs};
use super::exit::{Exit, Failure, warn};
use super::input::ScenarioArgs;
use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs};
use super::repository;
use super::shell::{path_word, repeated};
use crate::decide::Contender;
use crate::report::commands::compare::document;
use crate::scenario::{Scenario, split_assignment};

/// Say whether a change is better, worse or makes no difference, on the same faults
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A second scenario or definition, to compare with the first
    #[arg(index = 2, value_name = "CHANGED", required_unless_present = "with")]
    changed: Option<PathBuf>,
    /// Change a key on the changed side only; --set changes both (repeatable)
    #[arg(long, value_name = "KEY=VALUE", num_args = 1..)]
    with: Vec<String>,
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
  mendsim compare web.yaml --with max_unavailable=3
  mendsim compare web.yaml --with max_unavailable=0 max_expansion=2 --tolerance 1m
  mendsim compare before.yaml after.yaml --format json";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let args = Args { input: repository::resolve(&args.input)?, ..args };
    let Args { input, output, tolerance, .. } = &args;
    args.threads.start()?;
    let [baseline, changed] = args.sides()?;
    let second = args.changed.iter().map(|path| path_word(path) + " ");
    let reproduce = format!(
        "mendsim compare {} {}{}{}",
        input.words(&baseline.scenario),
        second.collect::<String>(),
        tolerance.closing_flags(None, &baseline.scenario),
        repeated("--with", &args.with)
    );
    let sides = [&baseline.scenario, &changed.scenario];
    let stamp = decision::stamp("compare", &sides, tolerance.seconds());
    let varied: Vec<_> = args.with.iter().filter_map(|it| Some(it.split_once('=')?.0)).collect();
    let pair = decision::pair(input, baseline, changed, &varied)?;

    let mut folder = Folder::open(&output.path(input))?;
    folder.subject.extend(args.changed.iter().map(|path| input.with_path(path).subject()));
    output.make_sure_of(&folder, &[], &["difference"])?;
    let summary = &pair.compare(tolerance.seconds(), reproduce, &TerminalProgress::start())?;
    let recording = decision::record_worst(output, pair.changed(), &summary.changed.outcome)?;
    decision::save_differences(output, &mut folder, &stamp, summary)?;

    output.finish(folder, Results { stamp, summary, recording, document })?;
    Ok(Exit::Done)
}

impl Args {
    /// The baseline, and the changed side.
    fn sides(&self) -> Result<[Contender; 2], Failure> {
        let changes = self.with.iter().map(|it| split_assignment(it, &format!("--with {it}")));
        let changes = changes.collect::<Result<Vec<_>, _>>()?;
        let mut baseline = decision::contender(&self.input)?;
        baseline.scenario = super::workload::fit(baseline.scenario, None)?;
        let other = match &self.changed {
            Some(path) => {
                decision::partner(&baseline, &repository::other_side(&self.input, path)?)?
            }
            None => baseline.clone(),
        };
        let scenario = other.scenario.with(&changes)?;
        let is_new = |warning: &&String| !other.scenario.warnings().contains(warning);
        scenario.warnings().iter().filter(is_new).for_each(warn);
        let mut label = self.with.clone();
        match self.changed {
            Some(_) => label.insert(0, other.label),
            None => baseline.label = as_it_stands(&baseline.scenario, &changes),
        }
        let assignments = self.with.clone();
        Ok([
            baseline,
            Contender { label: label.join(" "), scenario, assignments, trace: other.trace },
        ])
    }
}

/// The changed keys with their present values, if the scenario spells those out.
fn as_it_stands(scenario: &Scenario, changes: &[(&str, &str)]) -> String {
    let present = |(key, _): &(&str, &str)| Some(format!("{key}={}", scenario.written(key)?));
    let pairs: Option<Vec<_>> = changes.iter().map(present).collect();
    pairs.map_or("the current setting".to_owned(), |pairs| pairs.join(" "))
}
