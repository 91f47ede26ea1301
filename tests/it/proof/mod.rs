//! The simulator against its sources and against closed forms.

mod cases;
mod checker;
mod closed_forms;
mod common_random_numbers;
mod guide;
mod harness;
mod incidents;
mod properties;
mod random_scenarios;
mod shipped;
mod todays_service;
mod worked_examples;
