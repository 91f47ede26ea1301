//! Timings and rates from a team's own records: the group's log, and the lifetimes of its VMs.

mod lifetimes;
pub(crate) mod log;
mod rate;
mod stages;

use serde::Serialize;

pub(crate) use lifetimes::Preemption;
pub(crate) use rate::Rate;
pub(crate) use stages::{Observed, Samples, observe};

use crate::model::Millis;

pub(crate) struct Options {
    /// How many VMs the group has. Without it, those that the log names.
    pub size: Option<u32>,
    /// How long a working application takes to pass its check.
    pub passing: Millis,
}

#[derive(Serialize)]
#[serde(tag = "source", rename_all = "snake_case")]
pub(crate) enum Calibration {
    Log {
        lines_understood: usize,
        lines_not_understood: usize,
        #[serde(flatten)]
        observed: Observed,
    },
    Lifetimes(Preemption),
}

/// Errors are whole messages, which call the text `name`.
pub(crate) fn calibrate(name: &str, text: &str, options: &Options) -> Result<Calibration, String> {
    if lifetimes::is_table(text) {
        return lifetimes::estimate(name, text).map(Calibration::Lifetimes);
    }
    let table = "a CSV file of lifetimes, with the columns lifetime_s and ended_by";
    let log = log::read(name, text, Some(table))?;
    Ok(Calibration::Log {
        lines_understood: log.lines.len(),
        lines_not_understood: log.not_understood,
        observed: observe(&log, options),
    })
}
