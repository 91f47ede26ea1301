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
mod needs;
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

use crate::model::{Config, Downtime, Millis, Needed};
use needs::Shared;
use random::{Purpose, RngKey};

/// A config, prepared to be run on any seed.
#[derive(Clone)]
pub(crate) struct Simulator {
    config: Config,
    schedule: Arc<faults::Schedule>,
    expiries: Vec<(u32, Millis)>,
    /// If another group needs this one.
    above: Option<Shared>,
}

impl Simulator {
    pub fn new(config: &Config) -> Self {
        let schedule = Arc::new(faults::Schedule::new(config));
        Self { config: config.clone(), schedule, expiries: Vec::new(), above: None }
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
            above: self.above.clone(),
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
        let mut own = self.of_run(seed, run);
        let events = Self::add_needs(&mut own, seed, run)?;
        let Self { config, schedule, expiries, .. } = &*own;
        let (observer, diagnosis) =
            run::Run::<O, checks::Forecast>::new(config, schedule, seed, run, observer)
                .with_expiries(expiries)
                .finish()?;
        Ok((observer, Diagnosis { events: diagnosis.events + events, ..diagnosis }))
    }

    /// A group that this one needs, as it is in one run, and the seed to run it with.
    pub fn of_needed(&self, needed: &Needed, seed: u64, run: u64) -> (Self, u64) {
        Self::below(&self.of_run(seed, run).shared(seed, run), needed)
    }

    fn shared(&self, seed: u64, run: u64) -> Shared {
        Shared::new(self.above.as_ref(), &self.config, &self.schedule, seed, run)
    }

    fn below(shared: &Shared, needed: &Needed) -> (Self, u64) {
        let simulator = Self::new(&shared.config_of(needed));
        (Self { above: Some(shared.clone()), ..simulator }, shared.seed_of(needed))
    }

    /// Adds the faults that needed groups bring in this run. Returns the events that those took.
    fn add_needs(own: &mut Cow<Self>, seed: u64, run: u64) -> Result<u64, Runaway> {
        let (mut shared, mut faults, mut events) = (None, Vec::new(), 0);
        for (event, needed) in own.config.needs() {
            let shared = shared.get_or_insert_with(|| own.shared(seed, run));
            let downtime = needed.downtime(shared.key(run), || {
                let ((simulator, seed), mut downtime) =
                    (Self::below(shared, needed), Downtime::default());
                downtime.events = simulator.watch(seed, run, &mut downtime)?.events;
                Ok::<_, Runaway>(downtime)
            })?;
            events += downtime.events;
            faults.extend(needs::faults(event, &downtime));
        }
        if !faults.is_empty() {
            let Self { config, schedule, .. } = own.to_mut();
            let first = config.events.len();
            config.events.extend(faults);
            *schedule = schedule.with_scripted(&config.events, first).into();
        }
        Ok(events)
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
