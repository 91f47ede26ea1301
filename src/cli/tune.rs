//! `mendsim tune`: the cheapest setting that keeps the SLO.

use super::decision::{self, ToleranceArgs, duration_word};
use super::exit::{Exit, Failure, warn};
use super::input::ScenarioArgs;
use super::output::{Folder, OutputArgs, Results, TerminalProgress, ThreadArgs};
use super::patch::Patcher;
use super::repository::{self, AllArgs, Round};
use super::shell::{path_word, repeated};
use super::{handover, values};
use crate::decide::tuning::Tuning;
use crate::decide::{DEFAULT_MAX_MISS, Goal, Request, Space, tune};
use crate::experiment::summary::lacks_release;
use crate::model::time::seconds;
use crate::report::commands::audit;
use crate::report::commands::tune::{self as words, PATCH, RECOMMENDED, document, settings_table};
use crate::scenario::{Scenario, percentage};

pub(super) const SETTINGS: &str = "settings.csv";
/// Each takes a search of its own.
const MOST_TARGETS: usize = 10;

/// Find what causes the downtime, and the cheapest safe change that keeps the SLO
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The highest chance of missing the SLO that is accepted [default: 5%]
    #[arg(long, value_name = "CHANCE", value_parser = values::chance)]
    #[arg(allow_hyphen_values = true)]
    max_miss: Option<f64>,
    /// The longest that a rollout may take on average
    #[arg(long, value_name = "DURATION", value_parser = values::duration)]
    max_rollout: Option<u64>,
    /// Change only the four limits, and the keys of --vary
    #[arg(long)]
    limits_only: bool,
    /// Recommend a cheaper setting that keeps the stated SLO, even if it has more downtime
    #[arg(long)]
    cheapest: bool,
    /// Try only these values of a key, as in size=10..14 or max_expansion=0 (repeatable)
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Also give the cheapest design for each of these values of slo.target, or of an
    /// slo.requests that stands alone, as in 99.9%,99.99%
    #[arg(long, value_name = "TARGETS", value_delimiter = ',', value_parser = values::chance)]
    targets: Vec<f64>,
    /// Leave out the analysis of the guesses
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
    #[command(flatten)]
    all: AllArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim tune infra/
  mendsim tune --all .
  mendsim tune web.yaml --max-miss 1% --max-rollout 45m
  mendsim tune web.yaml --targets 99.9%,99.95%,99.99%
  mendsim tune web.yaml --limits-only --vary max_expansion=0 --format json

The results include recommended.yaml, settings.csv and, for a real definition, change.patch.";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let Args { input, output, all, .. } = &args;
    args.threads.start()?;
    if !all.all {
        let input = &repository::resolve(input)?;
        return tune_one(&args, input, output, &Patcher::default()).map(|_| Exit::Done);
    }
    let mut round = Round::start("tune", input, all)?;
    let flags = args.search_flags(&args.targets()?);
    let mut folder = round.open(output, &[PATCH])?;
    let (mut patcher, mut left_to_do) = (Patcher::sharing(round.shared_files()), Vec::new());
    round.each(|mut turn| {
        let (tuning, recommended) =
            tune_one(&args, turn.input, &turn.output(output, &folder), &patcher)?;
        let by_hand = patcher.gather(turn.input, [turn.scenario, &recommended], &tuning);
        let by_hand = words::left_to_do(&by_hand);
        left_to_do.extend(by_hand.iter().map(|it| format!("{}: {it}", turn.entry.name)));
        turn.entry.take_tuning(&tuning, words::advised(&tuning, by_hand));
        turn.entry.cause =
            tuning.current().outcome().and_then(|it| audit::cause((&tuning.current().setup, it)));
        Ok(())
    })?;
    let limit =
        args.max_miss.map(|it| format!(" --max-miss {}", percentage(it))).unwrap_or_default();
    let mut summary = round.sum_up(&format!("{flags}{limit}{}", args.tolerance.flag()));
    if let Some(diff) = patcher.gathered() {
        summary.patch = words::patch_heading(&left_to_do) + &diff;
        folder.write(PATCH, summary.patch.as_bytes())?;
        summary.apply = Some(format!("patch -p1 < {}", path_word(&folder.path().join(PATCH))));
    }
    repository::finish(output, folder, &summary)
}

/// With the recommended scenario.
fn tune_one(
    args: &Args,
    input: &ScenarioArgs,
    output: &OutputArgs,
    patcher: &Patcher,
) -> Result<(Tuning, Scenario), Failure> {
    let scenario = super::workload::fit(input.load()?, args.max_miss.or(Some(DEFAULT_MAX_MISS)))?;
    let axes = args.vary.iter().map(|it| scenario.axis(it)).collect::<Result<Vec<_>, _>>()?;
    let space = Space::new(&scenario, &axes, args.limits_only).map_err(Failure::BadInput)?;
    space.warnings.iter().for_each(warn);
    let (goal, targets) = (args.goal(&scenario)?, args.targets()?);

    let (words, flags) = (input.words(&scenario), args.flags(goal, &targets, &scenario));
    let stamp = decision::stamp("tune", &[&scenario], &flags);
    let mut folder = Folder::open(&output.path(input))?;
    let charts = ["trade-off", "sensitivity", "targets", "causes"];
    output.make_sure_of(&folder, &[SETTINGS, RECOMMENDED, PATCH], &charts)?;
    let progress = TerminalProgress::start();
    let request = Request {
        goal,
        cheapest: args.cheapest,
        with_sensitivity: !args.no_sensitivity,
        targets: &targets,
        reproduce: format!("mendsim tune {words}{flags}"),
        trace: decision::trace_command(words),
        announce: &|stage| progress.label(stage),
    };
    let (mut tuning, recommended) = tune(&space, request, &progress)?;
    drop(progress);

    handover::write(&mut folder, input, [&scenario, &recommended], &mut tuning, patcher)?;
    folder.write(SETTINGS, &settings_table(&tuning, &|key| scenario.written(key)))?;
    let as_confirmed = recommended.with(&[("seed", tuning.best().setup.seed.to_string())])?;
    let recording =
        tuning.best().outcome().map(|it| decision::record_worst(output, &as_confirmed, it));
    let recording = recording.transpose()?.flatten();

    output.finish(folder, Results { stamp, summary: &tuning, recording, document })?;
    Ok((tuning, recommended))
}

impl Args {
    fn goal(&self, scenario: &Scenario) -> Result<Goal, Failure> {
        if self.max_rollout.is_some() && lacks_release(scenario.config()) {
            return Err(Failure::bad_input(
                "--max-rollout needs a rollout to measure; add an event such as {kind: update, \
                 every: 7d} that happens within the run",
            ));
        }
        Ok(Goal {
            max_miss: self.max_miss.unwrap_or(DEFAULT_MAX_MISS),
            tolerance_s: self.tolerance.seconds(),
            max_rollout_s: self.max_rollout.map(seconds),
        })
    }

    fn targets(&self) -> Result<Vec<f64>, Failure> {
        let mut targets = self.targets.clone();
        targets.sort_by(f64::total_cmp);
        targets.dedup();
        match targets.len() {
            ..=MOST_TARGETS => Ok(targets),
            _ => Err(Failure::BadInput(format!("--targets takes at most {MOST_TARGETS} values"))),
        }
    }

    /// Those that decide the results, each after a space.
    fn flags(&self, goal: Goal, targets: &[f64], scenario: &Scenario) -> String {
        let closing = self.tolerance.closing_flags(Some(goal.max_miss), scenario);
        format!("{} {closing}", self.search_flags(targets))
    }

    fn search_flags(&self, targets: &[f64]) -> String {
        let targets = Vec::from_iter(targets.iter().copied().map(percentage)).join(",");
        let flags = [
            self.limits_only.then(|| " --limits-only".to_owned()),
            self.cheapest.then(|| " --cheapest".to_owned()),
            self.max_rollout.map(|most| format!(" --max-rollout {}", duration_word(most))),
            (!targets.is_empty()).then(|| format!(" --targets {targets}")),
            self.no_sensitivity.then(|| " --no-sensitivity".to_owned()),
        ];
        repeated("--vary", &self.vary) + &String::from_iter(flags.into_iter().flatten())
    }
}
