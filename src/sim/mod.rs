//! The simulator. It knows the true state of a group, and tells the policy only what a status poll
//! or a probe has revealed.
//!
//! Each part owns its state. Only `run` connects them: see `docs/architecture.md`.

mod app;
mod autoscaler;
mod checks;
mod controller;
mod diagnosis;
#[cfg(test)]
mod every_probe;
mod faults;
mod finding;
mod fleet;
mod guesses;
mod observer;
mod random;
mod run;
mod timers;
mod traffic;
mod trouble;

pub(crate) use diagnosis::Diagnosis;
pub(crate) use finding::Finding;
pub(crate) use observer::{
    Activity, Cause, Change, Condition, GroupSnapshot, Inspect, Observer, Role, Route, SimEvent,
    Stage, Trouble, VmSnapshot,
};
pub(crate) use run::Runaway;

use std::borrow::Cow;
use std::sync::Arc;

use crate::model::{Config, Millis};
use random::{Purpose, RngKey};

/// A config, prepared to be run on any seed.
#[derive(Clone)]
pub(crate) struct Simulator {
    config: Config,
    schedule: Arc<faults::Schedule>,
    expiries: Vec<(u32, Millis)>,
}

impl Simulator {
    pub fn new(config: &Config) -> Self {
        let schedule = Arc::new(faults::Schedule::new(config));
        Self { config: config.clone(), schedule, expiries: Vec::new() }
    }

    /// Has the group stop the first VMs of these slots at these times, as it stops a preemptible VM
    /// whose time is up.
    pub fn with_expiries(self, expiries: Vec<(u32, Millis)>) -> Self {
        Self { expiries, ..self }
    }

    /// With the guesses and the demand of one run, for an observer that reads the config.
    pub fn of_run(&self, seed: u64, run: u64) -> Cow<'_, Self> {
        let pick = |count| RngKey::of_run(seed, run).to(Purpose::DemandStart).below(count);
        let load = self.config.load.as_ref();
        let demand = load.and_then(|load| load.demand.of_run(self.config.duration, pick));
        if self.config.guesses.is_empty() && demand.is_none() {
            return Cow::Borrowed(self);
        }
        let mut config = self.config.with_values(|guess| guess.value(seed, run));
        if let (Some(load), Some(demand)) = (&mut config.load, demand) {
            load.demand = demand;
        }
        Cow::Owned(Self {
            config,
            schedule: self.schedule.clone(),
            expiries: self.expiries.clone(),
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Simulates one run, and reports it to the observer.
    pub fn run<O: Observer>(
        &self,
        seed: u64,
        run: u64,
        observer: O,
    ) -> Result<(O, Diagnosis), Runaway> {
        let Self { config, schedule, expiries } = &*self.of_run(seed, run);
        run::Run::<O, checks::Forecast>::new(config, schedule, seed, run, observer)
            .with_expiries(expiries)
            .finish()
    }

    /// As `run`, and a little slower. All its observers share one compiled copy of the loop.
    pub fn watch(
        &self,
        seed: u64,
        run: u64,
        observer: &mut dyn Observer,
    ) -> Result<Diagnosis, Runaway> {
        Ok(self.run(seed, run, observer)?.1)
    }
}
