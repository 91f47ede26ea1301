//! Reads the values of flags as a scenario would. An error follows clap's "invalid value".

use crate::input;
use crate::model::Millis;
use crate::model::time::{LONGEST, exact};
use crate::scenario::read_share;

pub(super) fn duration(text: &str) -> Result<Millis, String> {
    match input::duration(text.trim()) {
        Ok(time) if time > LONGEST => Err(format!("it is over the limit of {}", exact(LONGEST))),
        read => read.map_err(|flaw| format!("it {flaw}")),
    }
}

pub(super) fn chance(text: &str) -> Result<f64, String> {
    // If it were read as 100%, the gate could never fail.
    if text.trim().parse() == Ok(1.0) {
        return Err("it is ambiguous: write 1% or 100%".to_owned());
    }
    read_share(text.trim()).map_err(|flaw| format!("it {flaw}"))
}
