//! `compare`, `tune` and `check`.
