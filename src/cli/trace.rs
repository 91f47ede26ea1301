//! `mendsim trace`: one run, and why each thing in it happened.

use std::io::{self, BufWriter};
use std::ops::{ControlFlow, Range};

use super::exit::{Exit, Failure, say};
use super::input::ScenarioArgs;
use super::{repository, values};
use crate::metrics;
use crate::metrics::replay::Window;
use crate::model::Millis;
use crate::model::time::{NEVER, exact};
use crate::report::phrases::guesses;
use crate::report::timeline::{Csv, Selection, Text, Timeline};
use crate::sim::{Runaway, Simulator};

/// Replay one run, and say what happened and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    input: ScenarioArgs,
    /// Which run, counted from 0 as in runs.csv
    #[arg(long, value_name = "K", default_value_t = 0, allow_negative_numbers = true)]
    run: u64,
    /// A timeline to read, or time_s,vm,zone,event,value,reason
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Show nothing before this time, as in 90m or "3d 04:10:00"
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Millis>,
    /// Show nothing after this time
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Millis>,
    /// Show only the time around the longest outage or, with none, the deepest dip in serving VMs
    #[arg(long, conflicts_with_all = ["from", "to"])]
    incident: bool,
    /// Show only these VMs, as in 3 or 3,12, and what concerns the whole group
    #[arg(long = "vm", value_name = "N", value_delimiter = ',')]
    vms: Vec<u32>,
}

const EXAMPLES: &str = "\
Examples:
  mendsim trace web.yaml --run 17 --incident
  mendsim trace web.yaml --from 2d --to 3d --vm 4
  mendsim trace web.yaml --format csv > trace.csv";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Csv,
    /// For the tests. Its columns may change.
    #[value(hide = true)]
    Typed,
}

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let scenario = repository::resolve(&args.input)?.load()?;
    let (config, seed) = (scenario.config(), scenario.seed());
    let simulator = Simulator::new(config);
    let incident = args.incident(&simulator, seed).map_err(Failure::bad_input)?;
    let period = match &incident {
        Some(window) => window.shown.clone(),
        None => args.period(config.duration)?,
    };
    let selection = Selection { period, vms: args.vms };
    let until = selection.period.end;

    let out = BufWriter::new(io::stdout().lock());
    let mut timeline: Box<dyn Timeline> = match args.format {
        Format::Csv | Format::Typed => {
            let (zones, is_typed) = (&config.group.zones, matches!(args.format, Format::Typed));
            Box::new(Csv::begin(out, zones, selection, is_typed).map_err(Failure::of_stdout)?)
        }
        Format::Text => {
            let title = format!("{}: run {}, seed {seed}", scenario.name(), args.run);
            let guesses = guesses::of_run(&config.guesses, seed, args.run);
            Box::new(
                Text::begin(out, &title, &guesses, incident.as_ref(), config, selection)
                    .map_err(Failure::of_stdout)?,
            )
        }
    };
    let mut written = Ok(());
    let figures = metrics::trace(0..until, &simulator, seed, args.run, &mut |entry| {
        written = timeline.write(entry);
        let goes_on = written.is_ok() && (entry.time() < until || timeline.needs_outcome());
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    written.map_err(Failure::of_stdout)?;
    timeline.finish(&figures.map_err(Failure::bad_input)?).map_err(Failure::of_stdout)?;
    Ok(Exit::Done)
}

impl Args {
    fn period(&self, duration: Millis) -> Result<Range<Millis>, Failure> {
        let from = self.from.unwrap_or(0);
        let too_late = |limit| Err(Failure::BadInput(format!("--from {} is {limit}", exact(from))));
        match self.to {
            _ if from >= duration => {
                too_late(format!("not within the run, which lasts {}", exact(duration)))
            }
            Some(to) if to < from => too_late(format!("after --to {}", exact(to))),
            to => Ok(from..to.map_or(NEVER, |to| to + 1)),
        }
    }

    fn incident(&self, simulator: &Simulator, seed: u64) -> Result<Option<Window>, Runaway> {
        if !self.incident {
            return Ok(None);
        }
        let Some(spell) =
            metrics::measure(simulator, seed, self.run, metrics::Detail::Figures)?.worst_spell
        else {
            say("note: the group was never short of VMs in this run, so all of it is shown");
            return Ok(None);
        };
        Window::around(spell, simulator, seed, self.run).map(Some)
    }
}

/// Reads a length of time, or a moment as the timeline prints it.
fn moment(text: &str) -> Result<Millis, String> {
    let length = match text.split(':').collect::<Vec<_>>()[..] {
        [hours, minutes, seconds] => format!("{hours}h {minutes}m {seconds}s"),
        [_] => text.to_owned(),
        _ => return Err("a clock time needs hours, minutes and seconds, as in 04:10:00".to_owned()),
    };
    values::duration(&length)
}
