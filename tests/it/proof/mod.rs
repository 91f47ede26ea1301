//! The simulator against its sources and against closed forms.

mod alarms;
mod application_incidents;
mod cases;
mod causes;
mod checker;
mod closed_forms;
mod common_random_numbers;
mod guide;
mod harness;
mod idle_keys;
mod incidents;
mod per_zone;
mod properties;
mod random_scenarios;
mod scaling;
mod service;
mod shipped;
mod todays_service;
mod traffic;
mod worked_examples;
