//! One run as a timeline.
