//! Scenario files, overrides, sheets and logs.
