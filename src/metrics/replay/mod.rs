//! The worst run, recorded for charts.
