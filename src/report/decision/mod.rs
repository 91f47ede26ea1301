//! Comparisons, recommendations and gates, in words and for programs.
