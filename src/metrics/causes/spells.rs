//! Plays a run again to find the cause of each spell of downtime.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::{Causes, Source};
use crate::model::Millis;
use crate::sim::{GroupSnapshot, Inspect, Observer, Runaway, SimEvent, Simulator};

/// A spell of downtime.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outage {
    pub from: Millis,
    pub to: Millis,
    pub min_serving: u32,
    /// The one that is charged with the most of it.
    pub source: Source,
}

pub(crate) fn outages(simulator: &Simulator, seed: u64, run: u64) -> Result<Vec<Outage>, Runaway> {
    let causes = Causes::new(simulator.config());
    let mut log = OutageLog { causes, all: Vec::new() };
    simulator.watch(seed, run, &mut log)?;
    log.close_last();
    Ok(log.all)
}

struct OutageLog {
    causes: Causes,
    all: Vec<Outage>,
}

impl OutageLog {
    fn close_last(&mut self) {
        let mut totals = BTreeMap::new();
        for (source, _, [downtime, ..]) in self.causes.take().entries() {
            *totals.entry(source).or_insert(0.0) += downtime;
        }
        let largest = totals.into_iter().rev().max_by(|a, b| f64::total_cmp(&a.1, &b.1));
        if let Some((outage, (source, _))) = self.all.last_mut().zip(largest) {
            outage.source = source;
        }
    }
}

impl Observer for OutageLog {
    fn wants_a_look(&self) -> bool {
        self.causes.wants_a_look()
    }

    fn on_event(&mut self, now: Millis, event: SimEvent) {
        self.causes.on_event(now, event);
    }

    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        match self.all.last_mut() {
            _ if group.serving >= group.required => {}
            Some(last) if last.to == from => {
                (last.to, last.min_serving) = (to, last.min_serving.min(group.serving));
            }
            _ => {
                self.close_last();
                let (min_serving, source) = (group.serving, Source::Demand);
                self.all.push(Outage { from, to, min_serving, source });
            }
        }
        self.causes.on_harm(from, to, group, sim);
    }

    fn on_span(&mut self, _: Millis, _: Millis, _: &GroupSnapshot) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}
