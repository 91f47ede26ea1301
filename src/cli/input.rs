//! Reads the scenario that a command was given.
