//! The trace, the charts and the page.

mod charts;
mod trace;
