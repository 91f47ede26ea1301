//! The recovery policy.
