//! Runs the model on an incident's faults, and writes down what its log would have shown.

use std::ops::{ControlFlow, Range};

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::faults::{Faults, HitKind};
use super::incident::Incident;
use super::measures::{Measures, measure};
use super::step::{State, Step};
use crate::experiment::{Halt, Progress};
use crate::metrics::{self, Change, Figures, TraceEntry, TraceRow};
use crate::model::time::{HOUR, LONGEST, SECOND};
use crate::model::{
    Affects, Config, Cure, Distribution, Event, EventKind, Events, Fault, FaultKind, Millis,
    Status, Trigger, Victims,
};
use crate::sim::Simulator;

/// An incident that can be replayed.
pub(super) struct Case {
    pub incident: Incident,
    pub faults: Faults,
    pub observed: Measures,
}

/// One case under one setting.
#[derive(Clone, Copy)]
pub(super) struct Replay<'a> {
    pub case: &'a Case,
    pub config: &'a Config,
    pub seed: u64,
    /// Whether to stop where the log does.
    pub ends_with_log: bool,
}

pub(super) struct Run {
    pub steps: Vec<Step>,
    pub measures: Measures,
    pub downtime_s: f64,
    pub missed_faults: u64,
}

impl Replay<'_> {
    /// Gives what `keep` takes from each run, in order.
    pub fn runs<T: Send>(
        self,
        runs: u64,
        progress: &dyn Progress,
        keep: impl Fn(Run) -> T + Sync,
    ) -> Result<Vec<T>, Halt> {
        let kept = (0..runs).into_par_iter().map(|run| match progress.interrupted() {
            true => Err(Halt::Interrupted),
            false => self.run(run).map(&keep),
        });
        let kept = kept.collect();
        progress.advance(runs);
        kept
    }

    pub fn run(self, run: u64) -> Result<Run, Halt> {
        let mut states = vec![State::of(Status::RunningActual); self.config.group.size as usize];
        let mut steps = Vec::new();
        let figures = metrics::trace(0..0, &self.simulator(run), self.seed, run, &mut |entry| {
            if let TraceEntry::Row(TraceRow { time, vm: Some(vm), change, .. }) = entry {
                let vm = vm as usize;
                states.resize(states.len().max(vm + 1), State::of(Status::Deleted));
                let before = states[vm];
                match change {
                    Change::Status(status) => states[vm] = before.entering(status),
                    Change::Health(healthy) => states[vm].healthy = healthy,
                    _ => {}
                }
                let step = Step { at: time / SECOND * SECOND, vm, before, after: states[vm] };
                steps.extend(Some(step).filter(|step| step.before != step.after));
            }
            ControlFlow::Continue(())
        });
        let Figures { downtime_s, missed_faults, .. } =
            figures.map_err(|cause| Halt::Runaway { job: 0, cause })?;
        let measures = measure(&steps, self.case.incident.began()..self.horizon());
        Ok(Run { steps, measures, downtime_s, missed_faults })
    }

    /// A group that is not whole by then is taken to be stuck.
    pub fn horizon(self) -> Millis {
        let incident = &self.case.incident;
        let generous = incident.ended() + 6 * HOUR + (incident.ended() - incident.began());
        incident.cut_at.filter(|_| self.ends_with_log).unwrap_or(generous.min(LONGEST))
    }

    /// The log already shows whatever the scenario's events, load and expiries would have caused.
    pub fn simulator(self, run: u64) -> Simulator {
        let (slots, guesses) = (self.slots(run), self.config.guesses.iter());
        let mut config = Config {
            duration: self.horizon(),
            events: Events(self.events(&slots).into()),
            load: None,
            guesses: guesses.filter(|it| it.place.events.is_empty()).cloned().collect(),
            ..self.config.clone()
        };
        config.group.preemptible = false;
        let expiries = self.case.faults.hits.iter().filter(|hit| hit.kind == HitKind::Expires);
        Simulator::new(&config)
            .with_expiries(expiries.map(|hit| (slots[hit.place], hit.at)).collect())
    }

    /// The slot of each place. A log names no zones, so each run deals the VMs out anew.
    pub fn slots(self, run: u64) -> Vec<u32> {
        let (faults, group) = (&self.case.faults, &self.config.group);
        let mut free: Vec<u32> = (0..group.size.max(faults.places.len() as u32)).collect();
        free.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ run));
        let lost = faults.blockage.as_ref().and_then(|it| Some((it.zone?, &it.places)));
        let zones = group.zones.len();
        let deal = |place: usize| {
            let suits = |&slot: &u32| {
                lost.is_none_or(|(zone, held)| {
                    held.contains(&place) == (slot as usize % zones == zone % zones)
                })
            };
            free.swap_remove(free.iter().position(suits).unwrap_or(0))
        };
        (0..faults.places.len()).map(deal).collect()
    }

    fn events(self, slots: &[u32]) -> Vec<Event> {
        let (faults, group) = (&self.case.faults, &self.config.group);
        let length = |period: &Range<Millis>| Distribution::Constant(period.end - period.start);
        let fault = |kind, victims, lasts, cured_by| {
            EventKind::Fault(Fault { kind, victims, zone: None, lasts, cured_by })
        };
        let outage = faults.blockage.as_ref().filter(|it| it.is_outage);
        let mut events = Vec::new();
        let mut add = |at, kind| {
            let (item, label) = (events.len(), Default::default());
            events.push(Event { kind, trigger: Trigger::At(at), item, label });
        };
        for hit in &faults.hits {
            let is_of_outage = outage
                .is_some_and(|it| it.places.contains(&hit.place) && it.period.contains(&hit.at));
            let (kind, lasts) = match hit.kind {
                // Every kind of check sees an exit, and with no wait for a timeout.
                HitKind::Fails { lasts } => (FaultKind::Exit, lasts.map(Distribution::Constant)),
                HitKind::LosesPower if !is_of_outage => (FaultKind::Crash, None),
                HitKind::LosesPower | HitKind::Expires => continue,
            };
            add(hit.at, fault(kind, Victims::Slots(vec![slots[hit.place]]), lasts, Cure::Restart));
        }
        let action = faults.update_action.max(group.minimal_action.unwrap_or_default());
        for &at in &faults.rollouts {
            add(at, EventKind::Update { action, broken: false, bad: None });
        }
        if let Some(period) = &faults.shared {
            let lasts = Some(length(period));
            add(period.start, fault(FaultKind::Exit, Victims::All, lasts, Cure::Nothing));
        }
        if let Some(blockage) = &faults.blockage {
            let lasts = length(&blockage.period);
            let kind = match blockage.zone.map(|zone| zone % group.zones.len()) {
                Some(zone) if blockage.is_outage => EventKind::ZoneOutage { zone, lasts },
                zone => EventKind::NoCapacity { zone, lasts, affects: Affects::All },
            };
            add(blockage.period.start, kind);
        }
        events
    }
}
