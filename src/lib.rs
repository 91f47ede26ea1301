//! A discrete-event simulator of the auto-healing of Yandex Cloud Instance Groups.

mod cli;
mod experiment;
mod import;
mod metrics;
mod model;
pub mod policy;
mod report;
mod scenario;
mod sim;
mod stats;
