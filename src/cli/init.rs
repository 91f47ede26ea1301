//! `mendsim init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::exit::{self, Exit, Failure, shown};
use super::shell::shell_word;
use crate::input::quoted;

/// Print a commented scenario to start from
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// Which one; --list shows them
    #[arg(default_value = "starter")]
    name: String,
    /// List the scenarios, and what each is for
    #[arg(long, conflicts_with_all = ["name", "out"])]
    list: bool,
    /// Write it to this file, which must not exist yet
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  mendsim init > web.yaml
  mendsim init --list
  mendsim init rolling-update --out release.yaml";

macro_rules! shipped {
    ($($name:literal),* $(,)?) => {
        &[
            ("starter", include_str!("starter.yaml")),
            $(($name, include_str!(concat!("../../scenarios/", $name, ".yaml")))),*
        ]
    };
}

const SCENARIOS: &[(&str, &str)] = shipped![
    "bursty-web",
    "rolling-update",
    "preemptible-fleet",
    "strict-or-soft-checks",
    "retry-storm",
    "race-or-restart-first",
    "shared-dependency",
    "bad-release",
    "startup-deadline",
    "lost-zone",
    "weekday-releases",
    "mass-start",
    "quorum-catch-up",
    "front-and-store",
    "queue-workers",
];

pub(super) fn execute(args: Args) -> Result<Exit, Failure> {
    let text = if args.list { &list() } else { find(&args.name)? };
    match &args.out {
        Some(path) => create(path, text)?,
        None => exit::print(text)?,
    }
    for (name, needed) in
        SCENARIOS.iter().filter(|it| text.contains(&format!("while_down: {}.", it.0)))
    {
        let file = format!("{name}.yaml");
        match args.out.as_ref().map(|path| path.with_file_name(&file)) {
            Some(path) if path.exists() => {}
            Some(path) => create(&path, needed)?,
            None => exit::say(format_args!(
                "it needs another beside it: mendsim init {name} --out {file}"
            )),
        }
    }
    Ok(Exit::Done)
}

fn list() -> String {
    let width = SCENARIOS.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let line = |(name, text): &(&str, &str)| {
        let purpose = text.lines().next().unwrap_or_default().trim_start_matches("# ");
        format!("{name:width$}  {purpose}\n")
    };
    SCENARIOS.iter().map(line).collect()
}

fn find(typed: &str) -> Result<&'static str, Failure> {
    let wanted = typed.trim_start_matches("scenarios/").trim_end_matches(".yaml").replace('_', "-");
    let found = SCENARIOS.iter().find(|(name, _)| name.eq_ignore_ascii_case(&wanted));
    found.map(|(_, text)| *text).ok_or_else(|| {
        let (name, file) = (quoted(typed), shell_word(typed));
        Failure::bad_input(format_args!(
            "there is no scenario {name}; to write the starter to a file, use --out {file}. The scenarios are:\n{}",
            list().trim_end()
        ))
    })
}

fn create(path: &Path, text: &str) -> Result<(), Failure> {
    let name = shown(path);
    let cannot = |error| Failure::CannotWrite(format!("cannot write {name}: {error}"));
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            Failure::bad_input(format_args!("{name} exists already, and is left as it is"))
        }
        _ => cannot(error),
    })?;
    file.write_all(text.as_bytes()).map_err(|error| {
        // A half-written scenario could be mistaken for a whole one.
        let _ = fs::remove_file(path);
        cannot(error)
    })?;
    exit::say(format_args!("wrote {name}; next: mendsim run {}", shell_word(&name)));
    Ok(())
}
