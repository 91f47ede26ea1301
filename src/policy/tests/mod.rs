//! The policy alone: against a naive twin on every small group, and on worked examples.

mod examples;
mod shortcuts;
mod states;
mod twin;
