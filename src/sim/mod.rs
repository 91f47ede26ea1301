//! The simulator. It keeps the truth about a group, and tells the policy only what a status poll
//! or a probe has revealed.

mod app;
mod autoscale;
mod calendar;
mod checks;
mod cloud;
mod diagnosis;
mod engine;
#[cfg(test)]
mod every_probe;
mod faults;
mod finding;
mod flakes;
mod lifecycle;
mod note;
mod orders;
mod preemptible;
mod probe;
mod queue;
mod random;
mod run;
mod scaling_rules;
mod slots;
mod traffic;
mod vm;

pub(crate) use diagnosis::Ending;
pub(crate) use finding::Finding;
pub(crate) use note::{Change, Level, Note, Observer, Why};
pub(crate) use run::Runaway;

use crate::model::Config;

/// A config, made ready to be run on any seed.
pub(crate) struct Simulator {
    config: Config,
    plan: calendar::Plan,
}

impl Simulator {
    pub fn new(config: &Config) -> Self {
        Self { config: config.clone(), plan: calendar::Plan::new(&config.events) }
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Plays one run to the observer.
    pub fn run<O: Observer>(
        &self,
        seed: u64,
        run: u64,
        observer: O,
    ) -> Result<(O, Ending), Runaway> {
        run::Run::<O, probe::Forecast>::new(self, seed, run, observer).play()
    }
}
