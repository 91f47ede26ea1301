//! The types that a column of `runs.csv` may have.

use super::{Figures, Finding, Metrics};
use crate::stats::Estimate;

pub(crate) struct Column {
    pub name: &'static str,
    /// Absent if the cell holds no number.
    pub read: fn(&Figures) -> Option<f64>,
    /// If its mean is in the summaries: its label, its unit, and where the mean is.
    pub summary: Option<(&'static str, Unit, Mean)>,
}

type Mean = fn(&Metrics) -> Option<Estimate>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Seconds,
    Number,
    Share,
    /// A share that is 1 in a run where nothing went wrong.
    NearOne,
}

pub(crate) trait Value: Copy {
    /// What a summary holds of it.
    type Mean;

    fn number(self) -> Option<f64>;
    fn mean(estimate: Option<Estimate>) -> Self::Mean;
}

macro_rules! always_present {
    ($($type:ty: $number:expr),+) => {$(
        impl Value for $type {
            type Mean = Estimate;

            fn number(self) -> Option<f64> {
                Some($number(self))
            }

            fn mean(estimate: Option<Estimate>) -> Estimate {
                estimate.expect("a setting has at least one run")
            }
        }
    )+};
}

always_present!(bool: f64::from, u32: f64::from, u64: |it| it as f64, f64: f64::from);

impl<T: Value> Value for Option<T> {
    type Mean = Option<Estimate>;

    fn number(self) -> Option<f64> {
        self?.number()
    }

    fn mean(estimate: Option<Estimate>) -> Option<Estimate> {
        estimate
    }
}

/// So that the mean of the column is a chance.
pub(super) mod zero_or_one {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(flag: &bool, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(u8::from(*flag))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
        u8::deserialize(deserializer).map(|number| number != 0)
    }
}

/// Findings as their codes, separated by spaces.
pub(super) mod codes {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Finding;

    pub fn serialize<S: Serializer>(list: &[Finding], serializer: S) -> Result<S::Ok, S::Error> {
        let codes: Vec<_> = list.iter().map(|finding| finding.code()).collect();
        serializer.serialize_str(&codes.join(" "))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Finding>, D::Error> {
        let codes = String::deserialize(input)?;
        let findings: Option<_> = codes.split_whitespace().map(Finding::from_code).collect();
        findings.ok_or_else(|| D::Error::custom("an unknown finding"))
    }
}
