//! Turns runs into a decision: comparing, tuning and gating.
