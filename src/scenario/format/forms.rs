//! Numbers, shares, durations and text, as people type them.

use std::marker::PhantomData;

use schemars::{Schema, json_schema};

use super::field::{Form, ValueError};
use crate::input::{self, printable};
use crate::model::time::{LONGEST, exact};
use crate::model::{GroupSpec, Millis, MinServing};

const NUMBER_PATTERN: &str = r"^\s*\+?[0-9.][0-9._eE+-]*\s*$";
const SHARE_PATTERN: &str = r"^\s*\+?[0-9.][0-9._eE+-]*\s*%?\s*$";

fn number(text: &str) -> Result<f64, ValueError> {
    if text.contains(',') {
        return Err("has a comma: write a decimal point, and no separator of thousands".into());
    }
    let number = text.replace('_', "").parse::<f64>().ok().filter(|number| number.is_finite());
    // Adding zero turns -0 into 0.
    number.map(|number| number + 0.0).ok_or("is not a number".into())
}

/// Shifts the decimal point in the text, so that `99.9%` is exactly `0.999`.
fn hundredths(text: &str) -> Result<f64, ValueError> {
    number(&format!("{}e-2", number(text.trim())?))
}

fn within<T: PartialOrd>(value: T, min: T, max: T) -> Result<T, ValueError> {
    if min <= value && value <= max { Ok(value) } else { Err(ValueError::OutOfRange) }
}

/// A whole number. `T` holds all of its range.
pub(crate) struct Whole<const MIN: u64, const MAX: u64, T = u32>(PhantomData<T>);

pub(crate) const MAX_SIZE: u64 = GroupSpec::MAX_SIZE as u64;
pub(crate) type Size = Whole<1, MAX_SIZE>;

impl<const MIN: u64, const MAX: u64, T: TryFrom<u64>> Form for Whole<MIN, MAX, T> {
    type Value = T;

    fn read(text: &str) -> Result<T, ValueError> {
        let whole = match (text.replace('_', "").parse(), number(text)) {
            (Ok(whole), _) => whole,
            (_, Ok(number)) if number.fract() == 0.0 => within(number, 0.0, 2f64.powi(53))? as u64,
            _ => return Err("is not a whole number".into()),
        };
        within(whole, MIN, MAX)?.try_into().map_err(|_| ValueError::OutOfRange)
    }

    fn allowed() -> String {
        if MIN == MAX { MIN.to_string() } else { format!("a whole number from {MIN} to {MAX}") }
    }

    fn schema() -> Schema {
        json_schema!({
            "type": ["integer", "string"], "minimum": MIN, "maximum": MAX, "pattern": NUMBER_PATTERN
        })
    }
}

/// A threshold of the group's own check.
pub(crate) struct Threshold;

impl Form for Threshold {
    type Value = u32;

    fn read(text: &str) -> Result<u32, ValueError> {
        match Whole::<0, 10>::read(text)? {
            0 => Ok(2),
            count => within(count, 2, 10),
        }
    }

    fn allowed() -> String {
        "a whole number from 2 to 10, or 0, which the service takes as 2".to_owned()
    }

    fn schema() -> Schema {
        let mut schema = Whole::<0, 10>::schema();
        schema.insert("not".to_owned(), serde_json::json!({ "const": 1 }));
        schema
    }
}

pub(crate) struct Number<const ZERO: bool, const MAX: u64 = 1_000_000_000_000>;

pub(crate) type Positive = Number<false>;
pub(crate) type NotNegative = Number<true>;

impl<const ZERO: bool, const MAX: u64> Form for Number<ZERO, MAX> {
    type Value = f64;

    fn read(text: &str) -> Result<f64, ValueError> {
        within(number(text)?, if ZERO { 0.0 } else { 1e-9 }, MAX as f64)
    }

    fn allowed() -> String {
        format!("a number {} {MAX}", if ZERO { "from 0 to" } else { "above 0, up to" })
    }

    fn schema() -> Schema {
        let minimum = if ZERO { "minimum" } else { "exclusiveMinimum" };
        json_schema!({
            "type": ["number", "string"], minimum: 0, "maximum": MAX, "pattern": NUMBER_PATTERN
        })
    }
}

/// A share or a chance.
pub(crate) struct Share;

impl Form for Share {
    type Value = f64;

    fn read(text: &str) -> Result<f64, ValueError> {
        match text.strip_suffix('%') {
            Some(percent) => within(hundredths(percent)?, 0.0, 1.0),
            None if number(text)? > 1.0 => Err("is above 1: add % if it is a percentage".into()),
            None => within(number(text)?, 0.0, 1.0),
        }
    }

    fn allowed() -> String {
        "a share from 0% to 100%, written as 10% or 0.1".to_owned()
    }

    fn schema() -> Schema {
        json_schema!({ "type": ["number", "string"], "minimum": 0, "maximum": 1, "pattern": SHARE_PATTERN })
    }
}

/// A share given to a flag. An error continues a sentence about the text.
pub(crate) fn read_share(text: &str) -> Result<f64, String> {
    Share::read(text).map_err(|error| match error {
        ValueError::Unreadable(why) => why,
        ValueError::OutOfRange => format!("is not {}", Share::allowed()),
    })
}

/// A share that the service writes as a percentage without the sign.
pub(crate) struct Percent<const MIN: u8>;

impl<const MIN: u8> Form for Percent<MIN> {
    type Value = f64;

    fn read(text: &str) -> Result<f64, ValueError> {
        let share = match number(text) {
            Ok(1.0) => return Err("is ambiguous: write 1% or 100%".into()),
            Ok(percent) if percent > 1.0 => hundredths(text)?,
            _ => Share::read(text)?,
        };
        within(share, f64::from(MIN) / 100.0, 1.0)
    }

    fn allowed() -> String {
        format!("a percentage from {MIN}% to 100%, written as 50%, 50 or 0.5")
    }

    fn schema() -> Schema {
        json_schema!({ "type": ["number", "string"], "minimum": 0, "maximum": 100, "pattern": SHARE_PATTERN })
    }
}

impl Form for MinServing {
    type Value = Self;

    fn read(text: &str) -> Result<Self, ValueError> {
        match number(text) {
            _ if text.eq_ignore_ascii_case("majority") => Ok(Self::Majority),
            Ok(1.0) if text.contains('.') => {
                Err("is ambiguous: write 1 for one VM, or 100%".into())
            }
            Ok(count) if count >= 1.0 => Size::read(text).map(Self::Count),
            _ => within(Share::read(text)?, f64::MIN_POSITIVE, 1.0).map(Self::Share),
        }
    }

    fn allowed() -> String {
        format!(
            "a number of VMs from 1 to {MAX_SIZE}, a share of the target such as 80%, or majority"
        )
    }

    fn schema() -> Schema {
        json_schema!({ "anyOf": [
            { "type": ["number", "string"], "exclusiveMinimum": 0, "maximum": MAX_SIZE, "pattern": SHARE_PATTERN },
            { "enum": ["majority"] }
        ] })
    }
}

pub(crate) struct Time<const MIN: Millis = 0, const MAX: Millis = LONGEST>;

/// A positive duration.
pub(crate) type Period = Time<1>;

impl<const MIN: Millis, const MAX: Millis> Form for Time<MIN, MAX> {
    type Value = Millis;

    fn read(text: &str) -> Result<Millis, ValueError> {
        within(input::duration(text)?, MIN, MAX)
    }

    fn allowed() -> String {
        format!("a duration with a unit, from {} to {}", exact(MIN), exact(MAX))
    }

    fn schema() -> Schema {
        json_schema!({
            "type": ["string", "integer"], "minimum": 0, "maximum": 0,
            "pattern": r"^\s*(0|([0-9.]+\s*[A-Za-z]+\s*)+)\s*$"
        })
    }
}

/// A name or a path.
pub(crate) struct Text;

impl Text {
    const LONGEST: usize = 1_000;
}

impl Form for Text {
    type Value = String;

    fn read(text: &str) -> Result<String, ValueError> {
        within(text.chars().count(), 1, Self::LONGEST).map(|_| printable(text))
    }

    fn allowed() -> String {
        format!("text of 1 to {} characters", Self::LONGEST)
    }

    fn schema() -> Schema {
        json_schema!({ "type": ["string", "number"], "minLength": 1, "maxLength": Self::LONGEST })
    }
}

impl Form for bool {
    type Value = Self;

    fn read(text: &str) -> Result<bool, ValueError> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err("is neither true nor false".into()),
        }
    }

    fn allowed() -> String {
        "true or false".to_owned()
    }

    fn schema() -> Schema {
        json_schema!({ "type": ["boolean", "string"], "pattern": r"^(true|false|yes|no|on|off|[TFYNO][A-Za-z]+)$" })
    }
}
