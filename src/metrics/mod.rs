//! Observers that fold a run into figures.
