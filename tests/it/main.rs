//! Tests of the program and the library as their users meet them, in one binary.

mod backtest;
mod decide;
mod import;
mod input;
mod layers;
mod nodes;
#[cfg(unix)]
mod patch;
mod pictures;
mod proof;
mod repository;
mod results;
mod snapshots;
mod support;
