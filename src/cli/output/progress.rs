//! Threads, the progress bar, and the signals that ask work to stop.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Once};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::cli::exit::{Failure, say};
use crate::experiment::{Halt, Progress};
use crate::report::words::{counted, duration};

/// Shorter work shows no bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// Of the whole command, which may have many bars.
static PULSE: LazyLock<(Instant, Pulse)> = LazyLock::new(|| (Instant::now(), Pulse::default()));

/// Once this is first used, Ctrl-C and SIGTERM set it, and a second one ends the process.
static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let interrupted = Arc::default();
    for signal in [SIGINT, SIGTERM] {
        // Without a handler a signal ends the process, which loses no saved result either.
        let _ = flag::register_conditional_shutdown(signal, 130, Arc::clone(&interrupted));
        let _ = flag::register(signal, Arc::clone(&interrupted));
    }
    interrupted
});

#[derive(clap::Args)]
pub(in crate::cli) struct ThreadArgs {
    /// How many threads to use; the results do not depend on it [default: one for each core]
    #[arg(long, value_name = "T", allow_negative_numbers = true)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl ThreadArgs {
    /// Call it once, before any parallel work.
    pub fn start(&self) -> Result<(), Failure> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from));
        pool.build_global().map_err(|error| {
            Failure::BadInput(format!("cannot start the threads: {error}; try fewer --threads"))
        })
    }
}

/// Shows a log, where no bar can be drawn, that the work goes on.
#[derive(Default)]
struct Pulse {
    runs: AtomicU64,
    beats: AtomicU64,
}

impl Pulse {
    /// A line after 15, 30 and 45 seconds, and then one a minute.
    fn after(&self, runs: u64, elapsed: Duration) -> Option<String> {
        let (runs, seconds) = (self.runs.fetch_add(runs, Relaxed) + runs, elapsed.as_secs());
        let beats = (seconds / 15).min(3) + seconds / 60;
        (self.beats.fetch_max(beats, Relaxed) < beats).then(|| {
            format!("working: {} in {}", counted(runs, "run"), duration(elapsed.as_secs_f64()))
        })
    }
}

/// A bar on standard error if that is a terminal. It goes when this is dropped.
pub(in crate::cli) struct TerminalProgress {
    bar: ProgressBar,
    reveal: Once,
}

impl TerminalProgress {
    /// For work that grows as it goes, or that is only a part of its command.
    pub fn start() -> Self {
        Self::new(false)
    }

    /// From now on Ctrl-C and SIGTERM stop the work cleanly, and a second one stops it at once.
    pub fn new(knows_its_end: bool) -> Self {
        LazyLock::force(&INTERRUPTED);
        LazyLock::force(&PULSE);
        let style = ProgressStyle::with_template(match knows_its_end {
            true => "{bar:40} {human_pos} of {human_len} runs, {eta} left",
            false => "{spinner} {human_pos} runs in {elapsed} {msg}",
        });
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
        let bar = bar.with_style(style.expect("a valid template"));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), reveal: Once::new() }
    }

    /// Says which stage the work is at.
    pub fn label(&self, stage: &str) {
        self.bar.set_message(format!("({stage})"));
    }
}

impl Progress for TerminalProgress {
    fn expect(&self, runs: u64) {
        self.bar.inc_length(runs);
    }

    fn advance(&self, runs: u64) {
        if !self.reveal.is_completed() && self.bar.elapsed() > PATIENCE {
            self.reveal.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
        }
        self.bar.inc(runs);
        if let Some(line) = PULSE.1.after(runs, PULSE.0.elapsed())
            && !io::stderr().is_terminal()
        {
            say(format!("{line} {}", self.bar.message()).trim_end());
        }
    }

    fn interrupted(&self) -> bool {
        INTERRUPTED.load(Relaxed)
    }
}

impl From<Halt> for Failure {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Interrupted => Self::Interrupted("interrupted; no result was changed".to_owned()),
            Halt::Runaway { .. } => Self::bad_input(halt),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_work_says_now_and_then_how_far_it_is() {
        let pulse = Pulse::default();
        let lines =
            [1, 14, 16, 17, 70, 110].map(|seconds| pulse.after(10, Duration::from_secs(seconds)));
        let lines = Vec::from_iter(lines.into_iter().flatten());
        assert_eq!(lines, ["working: 30 runs in 16s", "working: 50 runs in 1m 10s"]);
    }
}
