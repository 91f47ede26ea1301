//! A discrete-event simulator of the auto-healing of Yandex Cloud Instance Groups.

mod calibrate;
mod cli;
mod decide;
mod experiment;
mod import;
mod lint;
mod metrics;
mod model;
pub mod policy;
mod report;
mod scenario;
mod sheet;
mod sim;
mod stats;

#[doc(hidden)]
pub use cli::command_line;
pub use experiment::{Error, RunResult, SweepResult, run, sweep};
pub use scenario::{Scenario, ScenarioError};
