//! Refuses a run that its rates alone would make too long.

use super::Context;
use crate::model::time::{DAY, HOUR};
use crate::model::{Config, Event, EventKind, Trigger, Victims};
use crate::scenario::{ScenarioError, limits};

/// The events expected in one run, counting one for each VM that is struck.
pub(super) struct EventCount {
    duration: f64,
    size: f64,
    events: f64,
}

impl EventCount {
    pub fn new(
        config: &Config,
        largest_size: u32,
        context: &Context,
    ) -> Result<Self, ScenarioError> {
        let mut count =
            Self { duration: config.duration as f64, size: largest_size.into(), events: 0.0 };
        if config.group.preemptible {
            count.count("group.preemptible", count.size * count.duration / DAY as f64, context)?;
        }
        if let Some(demand) = config.load.as_ref().map(|load| &load.demand) {
            let changes = demand.steps().len() as f64 * count.duration / demand.period() as f64;
            count.count("load", changes, context)?;
        }
        Ok(count)
    }

    pub fn add(
        &mut self,
        key: &str,
        event: &Event,
        context: &Context,
    ) -> Result<(), ScenarioError> {
        let occurrences = match &event.trigger {
            Trigger::At(_) | Trigger::AfterBoot(_) | Trigger::WhileDown(_) => 1.0,
            Trigger::Schedule(times) => times.len() as f64,
            Trigger::Every(period) | Trigger::MeanInterval(period) | Trigger::Mtbf(period) => {
                self.duration / *period as f64
            }
            Trigger::Hazard(steps) => {
                let highest = steps.iter().map(|step| step.per_hour).fold(0.0, f64::max);
                highest * self.duration / HOUR as f64
            }
        };
        let victims = match &event.kind {
            EventKind::Fault(fault) => match &fault.victims {
                Victims::All => self.size,
                Victims::Slots(slots) => slots.len() as f64,
                Victims::Count(count) => self.size.min(f64::from(*count)),
                Victims::Share(share) => (share * self.size).max(1.0),
            },
            EventKind::Update { .. } | EventKind::ZoneOutage { .. } => self.size,
            _ => 1.0,
        };
        self.count(key, occurrences * victims, context)
    }

    fn count(&mut self, key: &str, events: f64, context: &Context) -> Result<(), ScenarioError> {
        self.events += events;
        if self.events <= limits::EVENTS {
            return Ok(());
        }
        let [expected, limit] = [self.events, limits::EVENTS].map(|count| (count / 1e6).ceil());
        Err(context.refuse(key, format!(
            "one run would have about {expected} million events, over the limit of {limit} million; make them rarer, or the duration shorter"
        )))
    }
}
