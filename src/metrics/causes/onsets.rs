//! Plays a run again up to a moment, to find what had taken out the VMs that were missing then.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::blame::Blame;
use super::{Causes, Source};
use crate::model::Millis;
use crate::sim::{GroupSnapshot, Inspect, Observer, Role, Runaway, SimEvent, Simulator};

/// Part of a saved recording.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Onset {
    /// When it took the first of them out.
    pub time: Millis,
    pub source: Source,
    pub vms: u32,
}

/// The earliest first. A span must begin at `moment`.
pub(crate) fn onsets(
    moment: Millis,
    simulator: &Simulator,
    seed: u64,
    run: u64,
) -> Result<Vec<Onset>, Runaway> {
    let causes = Causes::new(simulator.config());
    let mut census = Census { causes, moment, missing: Vec::new() };
    simulator.watch(seed, run, &mut census)?;
    let mut onsets = BTreeMap::new();
    for (Blame { since, source }, vms) in census.missing {
        // A VM that has never served has been missing from the start.
        let time = if since > moment { 0 } else { since };
        let onset = onsets.entry(source).or_insert(Onset { time, source, vms: 0 });
        (onset.time, onset.vms) = (onset.time.min(time), onset.vms + vms);
    }
    let mut onsets = Vec::from_iter(onsets.into_values());
    onsets.sort_by_key(|onset| onset.time);
    Ok(onsets)
}

struct Census {
    causes: Causes,
    moment: Millis,
    missing: Vec<(Blame, u32)>,
}

impl Observer for Census {
    fn wants_a_look(&self) -> bool {
        true
    }

    fn on_event(&mut self, now: Millis, event: SimEvent) {
        self.causes.on_event(now, event);
    }

    fn on_harm(&mut self, from: Millis, to: Millis, group: &GroupSnapshot, sim: &dyn Inspect) {
        self.causes.on_harm(from, to, group, sim);
        if from < self.moment {
            return;
        }
        let Causes { blames, roster, backlogs, .. } = &mut self.causes;
        let is_missing = |vm: &usize| {
            sim.trouble(*vm).is_some_and(|it| it.role == Role::Member && !it.activity.is_serving())
        };
        self.missing.extend((0..roster.vms()).filter(is_missing).map(|vm| (blames.of(vm), 1)));
        for zone in 0..backlogs.len() {
            self.missing.extend(blames.of_vacancies(zone, sim.vacancies(zone)));
        }
    }

    fn on_span(&mut self, from: Millis, _: Millis, _: &GroupSnapshot) -> ControlFlow<()> {
        if from < self.moment { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}
