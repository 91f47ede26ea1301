//! Scenarios, logs and tables as commands read them.

mod calibrate;
mod exports;
mod scenarios;
mod slips;
mod starting;
mod tables;
