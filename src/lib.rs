//! A discrete-event simulator of the auto-healing of Yandex Cloud Instance Groups.
//!
//! Parse a [`Scenario`], then [`run`] it or [`sweep`] its settings:
//!
//! ```
//! let scenario = "
//!     runs: 100
//!     group: {size: 4, max_unavailable: 1, health_check: {}}
//!     events: [{kind: hang, at: 1h, vms: all}]
//!     sweep: {max_unavailable: [1, 4]}";
//! let results = mendsim::sweep(&scenario.parse()?)?;
//! let downtime = |nth: usize| results[nth].runs().iter().map(|run| run.downtime_s()).sum::<f64>();
//! assert!(downtime(1) < downtime(0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The recovery [`policy`] also works alone, without the simulator.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod calibrate;
mod cli;
mod decide;
mod experiment;
mod import;
mod input;
mod lint;
mod metrics;
mod model;
pub mod policy;
mod report;
mod scenario;
mod sim;
mod stats;

#[doc(hidden)]
pub use cli::command_line;
pub use experiment::{Error, Skipped, SweepResult, run, skipped, sweep};
pub use metrics::RunResult;
pub use scenario::{Scenario, ScenarioError};
