//! The command line: files, the terminal, signals and exit statuses.

mod backtest;
mod calibrate;
mod check;
mod compare;
mod decision;
mod definition;
mod environments;
mod exit;
mod files;
mod handover;
mod import;
mod init;
mod input;
mod lint;
mod merge;
mod others;
mod output;
mod patch;
mod redraw;
mod repository;
mod run;
mod schema;
mod shell;
mod sweep;
mod trace;
mod tune;
mod values;
mod walk;
mod workload;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use exit::{Exit, Failure};

/// Simulates the auto-healing of a Yandex Cloud instance group, to choose its deploy policy.
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  mendsim init > web.yaml
  mendsim run web.yaml
  mendsim sweep web.yaml --vary max_unavailable=0..3 --vary max_expansion=0..3
  mendsim tune infra/

Exit status: 0 done, 1 a gate or lint failed, 2 bad input or usage, 3 too few runs to tell,
4 could not write a result, 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Import(import::Args),
    Lint(lint::Args),
    Calibrate(calibrate::Args),
    Backtest(backtest::Args),
    Run(run::Args),
    Trace(trace::Args),
    Sweep(sweep::Args),
    Compare(compare::Args),
    Tune(tune::Args),
    Check(check::Args),
    Merge(merge::Args),
    Report(redraw::Args),
    Schema(schema::Args),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  source <(mendsim completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The `mendsim` program. It is public only so that the binary can call it.
pub fn command_line() -> ExitCode {
    exit::status(match Cli::parse().command {
        Command::Init(args) => init::execute(args),
        Command::Import(args) => import::execute(args),
        Command::Lint(args) => lint::execute(args),
        Command::Calibrate(args) => calibrate::execute(args),
        Command::Backtest(args) => backtest::execute(args),
        Command::Run(args) => run::execute(args),
        Command::Trace(args) => trace::execute(args),
        Command::Sweep(args) => sweep::execute(args),
        Command::Compare(args) => compare::execute(args),
        Command::Tune(args) => tune::execute(args),
        Command::Check(args) => check::execute(args),
        Command::Merge(args) => merge::execute(args),
        Command::Report(args) => redraw::execute(args),
        Command::Schema(args) => schema::execute(args),
        Command::Completions { shell } => completions(shell),
    })
}

fn completions(shell: clap_complete::Shell) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "mendsim", &mut script);
    exit::print(script)?;
    Ok(Exit::Done)
}
