//! The page that holds a whole result.
