//! Timelines, charts and the page.
