//! The rows of `trace --format typed`, and questions about them.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Millis;

pub mod status {
    pub const CREATING: &str = "CREATING_INSTANCE";
    pub const STARTING: &str = "STARTING_INSTANCE";
    pub const STARTUP: &str = "AWAITING_STARTUP_DURATION";
    pub const CHECKING: &str = "CHECKING_HEALTH";
    pub const OPENING: &str = "OPENING_TRAFFIC";
    pub const WARMUP: &str = "AWAITING_WARMUP_DURATION";
    pub const RUNNING: &str = "RUNNING_ACTUAL";
    pub const OUTDATED: &str = "RUNNING_OUTDATED";
    pub const CLOSING: &str = "CLOSING_TRAFFIC";
    pub const STOPPING: &str = "STOPPING_INSTANCE";
    pub const STOPPED: &str = "STOPPED";
    pub const UPDATING: &str = "UPDATING_INSTANCE";
    pub const DELETING: &str = "DELETING_INSTANCE";
    pub const DELETED: &str = "DELETED";
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Row {
    #[serde(rename = "time_s", deserialize_with = "from_seconds")]
    pub time: Millis,
    pub vm: Option<usize>,
    pub zone: String,
    pub event: String,
    pub value: String,
    /// As the simulator's own type prints, such as `Ordered(Stop, Unhealthy)`.
    pub cause: String,
    pub lasts_ms: Option<Millis>,
}

fn from_seconds<'de, D: serde::Deserializer<'de>>(cell: D) -> Result<Millis, D::Error> {
    f64::deserialize(cell).map(|seconds| (seconds * 1e3).round() as Millis)
}

/// No two events share a value, so questions name the value alone.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace(pub Vec<Row>);

impl Trace {
    pub fn parse(table: &str) -> Self {
        let rows = csv::Reader::from_reader(table.as_bytes()).into_deserialize();
        Self(rows.collect::<Result<_, _>>().unwrap())
    }

    /// The rows with this value, but for those that set the scene at time 0.
    pub fn rows(&self, value: &str) -> impl Iterator<Item = &Row> {
        self.0.iter().filter(move |row| row.time > 0 && row.value == value)
    }

    pub fn of(&self, vm: usize) -> Self {
        Self(self.0.iter().filter(|row| row.vm == Some(vm)).cloned().collect())
    }

    pub fn until(&self, time: Millis) -> Self {
        Self(self.0.iter().filter(|row| row.time <= time).cloned().collect())
    }

    pub fn after(&self, time: Millis) -> Self {
        Self(self.0.iter().filter(|row| row.time > time).cloned().collect())
    }

    pub fn count(&self, value: &str) -> usize {
        self.rows(value).count()
    }

    pub fn times(&self, value: &str) -> Vec<Millis> {
        self.rows(value).map(|row| row.time).collect()
    }

    #[track_caller]
    pub fn first(&self, value: &str) -> Millis {
        *self.times(value).first().unwrap_or_else(|| panic!("no {value} in {self:#?}"))
    }

    #[track_caller]
    pub fn last(&self, value: &str) -> Millis {
        *self.times(value).last().unwrap_or_else(|| panic!("no {value} in {self:#?}"))
    }

    /// The VMs of the rows with this value, in order of time.
    pub fn vms(&self, value: &str) -> Vec<usize> {
        self.rows(value).filter_map(|row| row.vm).collect()
    }

    pub fn sorted_vms(&self, value: &str) -> Vec<usize> {
        let mut vms = self.vms(value);
        vms.sort_unstable();
        vms
    }

    /// The values of an event after time 0.
    pub fn values(&self, event: &str) -> Vec<&str> {
        let rows = self.0.iter().filter(|row| row.time > 0 && row.event == event);
        rows.map(|row| row.value.as_str()).collect()
    }

    /// Restarts and creations.
    pub fn repairs(&self) -> (usize, usize) {
        (self.count(status::STARTING), self.count(status::CREATING))
    }

    /// The VMs whose latest row has one of these values.
    pub fn ending(&self, values: &[&str]) -> Vec<usize> {
        let rows = self.0.iter().filter(|row| row.event == event_of(values[0]));
        let latest: BTreeMap<_, _> = rows.map(|row| (row.vm.unwrap(), &*row.value)).collect();
        latest.into_iter().filter(|(_, value)| values.contains(value)).map(|(vm, _)| vm).collect()
    }

    /// The VMs that have not been deleted, each of which must be running the current template.
    #[track_caller]
    pub fn survivors(&self) -> Vec<usize> {
        let survivors = self.ending(&[status::RUNNING]);
        let made = self.0.iter().filter_map(|row| row.vm).max().unwrap() + 1;
        assert_eq!(survivors.len() + self.count(status::DELETED), made, "some VM is not at rest");
        survivors
    }

    #[track_caller]
    pub fn survivors_in<const N: usize>(&self, zones: [&str; N]) -> [usize; N] {
        let survivors = self.survivors();
        zones.map(|zone| survivors.iter().filter(|&&vm| self.of(vm).0[0].zone == zone).count())
    }

    /// How many VMs have one of these values once each instant is over.
    pub fn levels(&self, values: &[&str]) -> Vec<(Millis, usize)> {
        let mut counted = BTreeMap::new();
        let instants = self.0.chunk_by(|one, other| one.time == other.time);
        let level_after = |instant: &[Row]| {
            for row in instant.iter().filter(|row| row.event == event_of(values[0])) {
                counted.insert(row.vm, values.contains(&row.value.as_str()));
            }
            (instant[0].time, counted.values().filter(|&&counted| counted).count())
        };
        instants.map(level_after).collect()
    }

    pub fn most(&self, values: &[&str]) -> usize {
        self.levels(values).into_iter().map(|(_, level)| level).max().unwrap()
    }

    pub fn fewest(&self, values: &[&str]) -> usize {
        self.levels(values).into_iter().map(|(_, level)| level).min().unwrap()
    }
}

fn event_of(value: &str) -> &'static str {
    if value == "yes" { "serving" } else { "status" }
}
