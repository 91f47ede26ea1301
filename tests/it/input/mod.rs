//! Scenarios, logs and tables as commands read them.

mod calibrate;
mod scenarios;
mod slips;
mod starting;
mod tables;
