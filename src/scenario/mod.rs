//! The scenario format: reading, overriding and validating it.
