//! Finds and reads a group's real definition.
