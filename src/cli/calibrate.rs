//! `mendsim calibrate`.

use std::path::PathBuf;

use super::exit::{self, Exit, Failure};
use super::{files, values};
use crate::calibrate::{Options, calibrate};
use crate::model::Millis;
use crate::report::commands::calibration;

/// Measure timings and failure rates from the group's log, or preemption from VM lifetimes
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The group's log (copied from the console, or as JSON or YAML), or a CSV file of lifetimes;
    /// `-` for standard input
    file: PathBuf,
    /// How many VMs the group has. Without it no rates are given
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    size: Option<u32>,
    /// How long a working application takes to pass the check, which is taken off `boot`:
    /// (healthy_threshold - 0.5) x interval
    #[arg(long, value_name = "DURATION", default_value = "3s", value_parser = values::duration)]
    passing: Millis,
    /// YAML to paste into a scenario, or JSON with every sample
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    tables: files::TableArgs,
}

const EXAMPLES: &str = "\
Examples:
  mendsim calibrate console.log --size 12
  yc compute instance-group list-logs web --limit 100000 --format json |
    mendsim calibrate - --size 12
  mendsim calibrate lifetimes.csv";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let text = args.tables.read(&Default::default(), &args.file).map_err(Failure::BadInput)?;
    let options = Options { size: args.size, passing: args.passing };
    let found = calibrate(&files::label(&args.file), &text, &options).map_err(Failure::BadInput)?;
    exit::print(match args.format {
        Format::Text => calibration::yaml(&found),
        Format::Json => calibration::json(&found),
    })?;
    Ok(Exit::Done)
}
