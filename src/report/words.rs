//! Numbers and users' text, as every report writes them.
