//! Timings and failure rates from a group's own history.
