//! Measured timings and rates, as lines of a scenario.
