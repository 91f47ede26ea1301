//! The results of runs and sweeps, in words and for programs.
