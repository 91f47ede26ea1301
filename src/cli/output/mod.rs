//! The folder that results go to.
