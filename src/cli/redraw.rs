//! `mendsim report`: the charts and the page again, from saved results.

use std::path::{Path, PathBuf};

use super::backtest::LANES;
use super::decision::DIFFERENCES;
use super::exit::{Exit, Failure, say, shown};
use super::output::runs::RUNS;
use super::output::saved::{JUNIT, MARKDOWN, SUMMARY, Saved, WORST_RUN};
use super::output::shard::SHARD;
use super::output::{Folder, is_chart};
use super::run::{CAUSES, OUTAGES};
use super::shell::path_word;
use super::sweep::SWEEP_TABLE;
use super::tune::SETTINGS;
use crate::backtest::summary::Backtest;
use crate::decide::audit::Audit;
use crate::decide::summary::{Comparison, EachRun, Gate};
use crate::decide::tuning::Tuning;
use crate::experiment::summary::SweepSummary;
use crate::input::printable;
use crate::metrics::replay::Recording;
use crate::report::commands::tune::{PATCH, RECOMMENDED};
use crate::report::commands::{audit, backtest, check, compare, run, sweep, tune};
use crate::report::document::Document;
use crate::report::render;

/// Redraw the charts and report.html from saved results, without running again
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A folder that run, sweep, merge, compare, tune, check or backtest wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Draw the charts as PNG in place of SVG
    #[arg(long)]
    png: bool,
}

const EXAMPLES: &str = "\
Examples:
  mendsim report outputs/web
  mendsim report outputs/web --png";

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let path = &args.folder;
    if !path.join(SUMMARY).exists() && !Folder::is_half_published(path) {
        let advice = if path.join(SHARD).exists() {
            "it is one shard, so `mendsim merge` the shards first"
        } else {
            "give a folder that run, sweep, merge, compare, tune or check has finished"
        };
        return Err(Failure::BadInput(format!("{} has no {SUMMARY}; {advice}", shown(path))));
    }
    let mut folder = Folder::lock(path)?;
    let summary = Saved::read(&path.join(SUMMARY))?;
    let worst: Option<Recording> = summary.companion(WORST_RUN)?;
    let has_worst_run =
        summary.stamp.command != "backtest" && !summary.stamp.command.ends_with(" --all");
    if worst.is_none() && has_worst_run {
        say("note: the worst run is left out: it was not recorded, as happens under --no-charts");
    }
    let mut document = document(path, &summary, worst.as_ref())?;
    if let Some(name) = name_among_many(path) {
        (document.name, document.is_one_of_many) = (printable(&name), true);
    }
    let files = render::files(&document, args.png);
    let drawn = files
        .iter()
        .flat_map(|(name, _)| [name.replace(".png", ".svg"), name.replace(".svg", ".png")]);
    folder.adopt(tables_of(&summary.stamp.command).map(str::to_owned).chain(drawn))?;
    let mut edited = files.iter().filter(|(name, _)| folder.make_sure_of([name]).is_err());
    edited.try_for_each(|(name, _)| folder.set_aside(name))?;
    for name in folder.published() {
        if !is_chart(&name) && path.join(&name).is_file() {
            folder.keep(&name);
        }
    }
    folder.write_all(files)?;
    say(folder.publish(&summary.stamp.command)?);
    Ok(Exit::Done)
}

/// What a command writes beside its charts. Any other file is the user's, even under one of these
/// names.
fn tables_of(command: &str) -> impl Iterator<Item = &'static str> {
    let own: &[&str] = match command {
        "run" => &[RUNS, CAUSES, OUTAGES],
        "sweep" => &[RUNS, SWEEP_TABLE],
        "backtest" => &[LANES],
        "compare" => &[DIFFERENCES],
        "check" => &[DIFFERENCES, MARKDOWN, JUNIT],
        "check --all" => &[MARKDOWN, JUNIT],
        "tune --all" => &[PATCH],
        "tune" => &[SETTINGS, RECOMMENDED, PATCH],
        _ => &[],
    };
    [SUMMARY, WORST_RUN].into_iter().chain(own.iter().copied())
}

/// That of its row, if the folder is one group's among those of `--all`.
fn name_among_many(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let audit: Audit = Saved::read(&path.with_file_name(SUMMARY)).ok()?.contents().ok()?;
    Some(
        audit
            .groups
            .into_iter()
            .find(|it| it.folder.as_ref().is_some_and(|it| path.ends_with(it)))?
            .name,
    )
}

fn document(path: &Path, summary: &Saved, worst: Option<&Recording>) -> Result<Document, Failure> {
    let each_run = || summary.companion(DIFFERENCES).map(Option::<EachRun>::unwrap_or_default);
    Ok(match summary.stamp.command.as_str() {
        "run" => run::document(&summary.contents()?, worst),
        "sweep" => sweep::document(&summary.sound_contents(SweepSummary::is_sound)?, worst),
        "compare" => {
            compare::document(&Comparison { each_run: each_run()?, ..summary.contents()? }, worst)
        }
        "check" => {
            let mut gate: Gate = summary.contents()?;
            if let Some(baseline) = &mut gate.baseline {
                baseline.comparison.each_run = each_run()?;
            }
            check::document(&gate, worst)
        }
        "tune" => {
            let mut tuning = summary.sound_contents(Tuning::is_sound)?;
            tuning.handover.iter_mut().for_each(|it| it.folder = path_word(&path.join("")));
            tune::document(&tuning, worst)
        }
        "backtest" => backtest::document(
            &Backtest { picture: summary.companion(LANES)?, ..summary.contents()? },
            None,
        ),
        command if command.ends_with(" --all") => audit::document(&summary.contents()?, None),
        other => {
            let (path, command) = (shown(path), printable(other));
            return Err(Failure::BadInput(format!(
                "{path} is from `{command}`, which has no page"
            )));
        }
    })
}
