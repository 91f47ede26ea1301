//! How a command speaks to the terminal, and how it ends.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use crate::input::printable;

/// The end of a command that did its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exit {
    Done = 0,
    GateFailed = 1,
    /// Of several groups. The others have their results.
    SomeUnread = 2,
    TooFewRuns = 3,
}

/// Why a command stopped early. Messages are printed after `error: `.
#[derive(Debug)]
pub(super) enum Failure {
    BadInput(String),
    CannotWrite(String),
    Interrupted(String),
    /// Nobody reads standard output any more, as after `| head`.
    ClosedPipe,
}

impl Failure {
    pub fn bad_input(cause: impl Display) -> Self {
        Self::BadInput(cause.to_string())
    }

    pub fn of_stdout(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::CannotWrite(format!("cannot write to standard output: {error}")),
        }
    }
}

/// Writes a whole result to standard output. A reader that has left changes no exit status.
pub(super) fn print(result: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(result.as_ref()).and_then(|()| stdout.flush());
    match written.map_err(Failure::of_stdout) {
        Err(Failure::ClosedPipe) => Ok(()),
        other => other,
    }
}

/// Writes a line to standard error. Unlike `eprintln!`, it survives a closed pipe.
pub(super) fn say(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

pub(super) fn warn(warning: impl Display) {
    say(format_args!("warning: {warning}"));
}

pub(super) fn shown(path: &Path) -> String {
    printable(&path.display().to_string())
}

pub(super) fn status(ending: Result<Exit, Failure>) -> ExitCode {
    let (status, message) = match ending {
        Ok(exit) => return ExitCode::from(exit as u8),
        Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::BadInput(message)) => (2, message),
        Err(Failure::CannotWrite(message)) => (4, message),
        Err(Failure::Interrupted(message)) => (130, message),
    };
    say(format_args!("error: {message}"));
    ExitCode::from(status)
}
