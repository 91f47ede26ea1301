//! `mendsim report`: the charts and the page again, from saved results.

use std::path::{Path, PathBuf};

use super::backtest::{self, LANES};
use super::decision::{DIFFERENCES, saved_page};
use super::exit::{Exit, Failure, say, shown};
use super::output::runs::RUNS;
use super::output::saved::{JUNIT, MARKDOWN, SUMMARY, Saved, WORST_RUN};
use super::output::shard::SHARD;
use super::output::{Folder, is_chart};
use super::run::{CAUSES, OUTAGES};
use super::sweep::SWEEP_TABLE;
use super::tune::SETTINGS;
use crate::experiment::summary::SweepSummary;
use crate::input::printable;
use crate::metrics::replay::Recording;
use crate::report::audit;
use crate::report::decision::{PATCH, RECOMMENDED};
use crate::report::html::{self, Page};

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
    let page = page(path, &summary, worst.as_ref())?;
    let files = page.files(args.png);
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

fn page(path: &Path, summary: &Saved, worst: Option<&Recording>) -> Result<Page, Failure> {
    Ok(match summary.stamp.command.as_str() {
        "run" => html::of_run(&summary.contents()?, worst),
        "sweep" => html::of_sweep(&summary.sound_contents(SweepSummary::is_sound)?, worst),
        "compare" | "check" | "tune" => saved_page(summary, worst)?,
        "backtest" => backtest::saved_page(summary)?,
        command if command.ends_with(" --all") => audit::page(&summary.contents()?),
        other => {
            let (path, command) = (shown(path), printable(other));
            return Err(Failure::BadInput(format!(
                "{path} is from `{command}`, which has no page"
            )));
        }
    })
}
