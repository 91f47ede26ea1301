//! Readers of what a team already has: definitions, logs and histories.
