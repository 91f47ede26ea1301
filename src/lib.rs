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
//!
//! The default feature, `cli`, is the `mendsim` program. With `default-features = false` the API is
//! the same, and far fewer crates are built.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
// The lower modules have items that only the program uses. The default build finds dead code.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod backtest;
#[cfg(feature = "cli")]
mod calibrate;
mod change;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod decide;
mod experiment;
#[cfg(feature = "cli")]
mod import;
mod input;
#[cfg(feature = "cli")]
mod lint;
mod metrics;
mod model;
pub mod policy;
#[cfg(feature = "cli")]
mod report;
mod scenario;
mod sim;
mod stats;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::command_line;
pub use experiment::{Error, Skipped, SweepResult, run, skipped, sweep};
pub use metrics::RunResult;
pub use scenario::{Scenario, ScenarioError};
