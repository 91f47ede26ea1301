//! What a key can hold.

use std::fmt;

use crate::model::time::exact;
use crate::model::{Check, Millis};
use crate::scenario::{flow_list, percentage};

/// A key's type, with the least and the most that the service takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Count(u32, u32),
    /// In whole per cent.
    Percent(u32, u32),
    Time(Millis, Millis),
    Flag,
    /// A definition has it in capitals.
    Word,
    /// The same, but for Terraform.
    LowerWord,
    Zones,
    Check,
}

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub(crate) enum Value {
    Count(u32),
    /// From 0 to 1.
    Share(f64),
    /// A deadline of 0 is none.
    Time(Millis),
    Flag(bool),
    /// As a scenario spells it.
    Word(&'static str),
    Zones(Vec<String>),
    Check(Check),
}

/// As `--set` takes it.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::Share(share) => f.write_str(&percentage(*share)),
            Self::Time(time) => f.write_str(&exact(*time).replace(' ', "")),
            Self::Flag(flag) => flag.fmt(f),
            Self::Word(word) => f.write_str(word),
            Self::Zones(zones) => f.write_str(&flow_list(zones)),
            Self::Check(check) => write!(
                f,
                "{{interval: {}, timeout: {}, unhealthy_threshold: {}, healthy_threshold: {}}}",
                Self::Time(check.interval),
                Self::Time(check.timeout),
                check.unhealthy_threshold,
                check.healthy_threshold
            ),
        }
    }
}
