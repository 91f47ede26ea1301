//! Intervals, quantiles and paired differences.
