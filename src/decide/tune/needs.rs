//! VMs are no answer to the outages of a group that this one needs.

use super::race::{Id, Racer};
use crate::experiment::leading_events;
use crate::scenario::ListedEvent;

impl Racer<'_> {
    /// Whether such a group does the most harm to a setting.
    pub(super) fn suffers_from_a_need(&self, id: Id) -> bool {
        let (trial, config) = (&self.trials[id], self.trials[id].setting.config());
        let events = ListedEvent::all(config);
        let leading =
            leading_events(config.slo.requests_alone, &events, &trial.tally.causes(&events));
        config.needs().any(|(event, _)| event.label.name.as_deref() == leading)
    }
}
