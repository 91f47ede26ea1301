//! `run`, `sweep` and what they save.
