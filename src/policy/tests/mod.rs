//! The policy alone: against a naive twin on every small group, and on worked examples.

mod examples;
mod states;
mod twin;
