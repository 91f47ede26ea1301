//! What can be said of a group without simulating it.
