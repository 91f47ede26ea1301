//! Downtime, lost requests and late ones, by source and stage.

use std::io::Read;
use std::ops::AddAssign;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::policy::Hold;
use crate::sim::Stage;

/// What harm is charged to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Source {
    /// An index in the scenario's `events`.
    Event(u32),
    Expiry,
    Demand,
    EmptyZone,
}

impl From<usize> for Source {
    fn from(event: usize) -> Self {
        Self::Event(event as u32)
    }
}

/// Seconds of downtime, lost requests and late ones, in the order of their sources and stages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ledger<T = f64>(Vec<Entry<T>>);

impl<T> Default for Ledger<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A source, a stage, and the downtime, the lost requests and the late ones.
pub(crate) type Entry<T> = (Source, Stage, [T; 3]);

pub(super) fn add_harm<T: AddAssign>(sums: &mut [T; 3], harm: [T; 3]) {
    sums.iter_mut().zip(harm).for_each(|(sum, it)| *sum += it);
}

impl<T: AddAssign + Copy> Ledger<T> {
    pub fn add(&mut self, entry @ (source, stage, harm): Entry<T>) {
        match self.0.binary_search_by_key(&(source, stage), |it| (it.0, it.1)) {
            Ok(place) => add_harm(&mut self.0[place].2, harm),
            Err(place) => self.0.insert(place, entry),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = Entry<T>> {
        self.0.iter().copied()
    }
}

/// A ledger while a run adds to it, with a place ready for every stage of a source.
#[derive(Default)]
pub(super) struct Charges(Vec<(Source, [[f64; 3]; Stage::NAMES.len()])>);

impl Charges {
    #[inline(always)]
    pub fn of(&mut self, source: Source, stage: Stage) -> &mut [f64; 3] {
        let row = self.0.iter().position(|it| it.0 == source).unwrap_or_else(|| {
            self.0.push((source, Default::default()));
            self.0.len() - 1
        });
        &mut self.0[row].1[stage.place()]
    }

    #[inline(always)]
    pub fn add(&mut self, source: Source, stage: Stage, harm: [f64; 3]) {
        add_harm(self.of(source, stage), harm);
    }

    pub fn into_ledger(self) -> Ledger {
        let mut ledger = Ledger::default();
        for (source, row) in &self.0 {
            for (&(stage, _), &harm) in Stage::NAMES.iter().zip(row).filter(|it| *it.1 != [0.0; 3])
            {
                ledger.add((*source, stage, harm));
            }
        }
        ledger
    }
}

/// A sweep saves one of these for every run, so they are far shorter than text.
impl Ledger {
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.extend((self.0.len() as u32).to_le_bytes());
        for (source, stage, harm) in self.entries() {
            let source = match source {
                Source::Expiry => 0,
                Source::Demand => 1,
                Source::EmptyZone => u32::MAX,
                Source::Event(number) => number + 2,
            };
            bytes.extend(source.to_le_bytes());
            bytes.push(stage.place() as u8);
            bytes.extend(harm.into_iter().flat_map(f64::to_le_bytes));
        }
    }

    /// None if it is cut short.
    pub fn read(from: &mut impl Read) -> Option<Self> {
        fn next<const N: usize>(from: &mut impl Read) -> Option<[u8; N]> {
            let mut bytes = [0; N];
            from.read_exact(&mut bytes).ok().map(|()| bytes)
        }
        let entries = (0..u32::from_le_bytes(next(from)?)).map(|_| {
            let source = match u32::from_le_bytes(next(from)?) {
                0 => Source::Expiry,
                1 => Source::Demand,
                u32::MAX => Source::EmptyZone,
                code => Source::Event(code - 2),
            };
            let stage = Stage::NAMES.get(usize::from(u8::from_le_bytes(next(from)?)))?.0;
            Some((source, stage, [next(from)?, next(from)?, next(from)?].map(f64::from_le_bytes)))
        });
        entries.collect::<Option<_>>().map(Self)
    }
}

impl Stage {
    const NAMES: [(Self, &str); 19] = [
        (Self::Detecting, "being detected"),
        (Self::Waiting(Hold::MaxUnavailable), "waiting for max_unavailable"),
        (Self::Waiting(Hold::MaxExpansion), "waiting for max_expansion"),
        (Self::Waiting(Hold::MaxCreating), "waiting for max_creating"),
        (Self::Waiting(Hold::MaxDeleting), "waiting for max_deleting"),
        (Self::Waiting(Hold::Capacity), "waiting for capacity"),
        (Self::Waiting(Hold::ZoneOutage), "waiting for the zone"),
        (Self::Waiting(Hold::Quota), "waiting for quota"),
        (Self::Paused, "waiting for a pause to end"),
        (Self::Rollback, "waiting for the rollback"),
        (Self::Stopping, "stopping"),
        (Self::Booting, "booting"),
        (Self::Opening, "opening traffic"),
        (Self::Warming, "warming up"),
        (Self::Overloaded, "overloaded"),
        (Self::NeverHealed, "never healed"),
        (Self::MissingDeadline, "missing its deadline"),
        (Self::Autoscaler, "waiting for the autoscaler"),
        (Self::BalancerLag, "balancer lag"),
    ];

    /// As in `causes.csv` and the JSON.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.place()].1
    }

    /// In `NAMES`.
    fn place(self) -> usize {
        let place = match self {
            Self::Detecting => 0,
            Self::Waiting(hold) => 1 + hold as usize,
            Self::Paused => 8,
            Self::Rollback => 9,
            Self::Stopping => 10,
            Self::Booting => 11,
            Self::Opening => 12,
            Self::Warming => 13,
            Self::Overloaded => 14,
            Self::NeverHealed => 15,
            Self::MissingDeadline => 16,
            Self::Autoscaler => 17,
            Self::BalancerLag => 18,
        };
        debug_assert_eq!(Self::NAMES[place].0, self);
        place
    }
}

impl Serialize for Stage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Stage {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        let found = Self::NAMES.iter().find(|(_, other)| *other == name);
        found.map(|(stage, _)| *stage).ok_or_else(|| D::Error::custom("an unknown stage"))
    }
}
