//! The results of runs and sweeps, in words and for programs.

pub(crate) mod causes;
pub(crate) mod cautions;
mod findings;
pub(crate) mod guesses;
pub(crate) mod layout;
pub(crate) mod phrases;
mod ranking;
mod run;
pub(crate) mod service;
mod sweep;
pub(crate) mod tables;
mod verdict;

pub(crate) use findings::{findings, stalls, sweep_findings};
pub(crate) use run::{
    STATE_IT, run_advice, run_causes, run_facts, run_guess, run_text, run_verdict,
};
pub(crate) use sweep::{
    dry_run_text, skipped_lines, sweep_causes, sweep_sides, sweep_slo, sweep_text,
};
pub(crate) use verdict::sweep_verdict;
