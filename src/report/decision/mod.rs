//! What `compare`, `check`, `tune` and `backtest` come to: in a terminal, on a page and in CI.

mod account;
mod advice;
mod backtest;
mod cautions;
mod change;
mod ci;
mod compare;
mod gate;
mod ladder;
mod paste;
mod robustness;
mod settings;
mod targets;
mod to_do;
mod tune;

pub(crate) use advice::{PATCH, RECOMMENDED, cheaper};
pub(crate) use backtest::{backtest_page, backtest_text};
pub(crate) use cautions::cautions;
pub(crate) use ci::{junit, markdown};
pub(crate) use compare::{compare_page, compare_text};
pub(crate) use gate::{gate_page, gate_reasons, gate_text};
pub(crate) use ladder::action as step_text;
pub(crate) use paste::paste;
pub(crate) use settings::settings_table;
pub(crate) use to_do::{ToDo, left_to_do, patch_heading, team_scenario};
pub(crate) use tune::{tune_page, tune_text};
