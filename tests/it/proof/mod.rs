//! The simulator against its sources and against closed forms.

mod cases;
mod checker;
mod guide;
mod harness;
mod properties;
mod random_scenarios;
