//! The simulator against its sources and against closed forms.
